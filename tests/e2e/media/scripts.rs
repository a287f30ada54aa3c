//! A user's command as a source.

use serde_json::json;

use super::{Studio, content, speech};
use crate::node::NODE;
use crate::support::{Run, Scratch, assert_has, write};

impl Scratch {
    pub(super) fn add_script(&self, options: &str, command: &[&str]) -> Run {
        self.media_with(&format!("sources add-script {options} --"), command)
    }
}

const ECHO: [&str; 6] =
    ["/bin/sh", "-c", r#"printf %s "$1$SUFFIX" > "$2""#, "sh", "{text}", "{output}"];

#[test]
fn a_script_needs_trust_and_its_words_stay_words() {
    let scratch = Scratch::new();
    scratch.add_script("echo --kind tts", &ECHO).exits(3).says("FULL").says("--trust");
    scratch.generate(speech("Hi"), "").fails().says("no media source");
    scratch.add_script("echo --kind tts --format TXT --trust", &ECHO).succeeds();
    let said = |text| content(&scratch.generate(speech(text), "").succeeds().json());
    assert_eq!(said("$(id) {output} 秋"), "$(id) {output} 秋");
    assert_eq!(said("-w/tmp/x"), " -w/tmp/x");

    scratch
        .media_with("sources set script-echo environment", &["SUFFIX=1"])
        .fails()
        .says("JSON object");
    scratch
        .media_with("sources set script-echo environment", &[r#"{"SUFFIX": "-key"}"#])
        .succeeds();
    assert_eq!(said("a"), "a-key");
    // A path that happens to hold a secret still leads to its file.
    let variables = json!({"SUFFIX": "-key", "PLACE": scratch.root}).to_string();
    scratch.media_with("sources set script-echo environment", &[&variables]).succeeds();
    assert_eq!(said("a"), "a-key");
    scratch.media("sources --json").succeeds().says("\"full\"").never_says("-key");

    scratch.media("sources remove script-echo").succeeds();
    scratch.add_script("echo --kind tts --trust", &ECHO).fails().says("restore");
    scratch.generate(speech("Hi"), "").fails();
    scratch.media("sources restore script-echo").succeeds();
    assert_eq!(said("b"), "b-key");
}

#[test]
fn a_script_that_could_not_work_or_would_run_words_is_not_added() {
    let scratch = Scratch::new();
    scratch.write("speak.sh", "");
    for (options, command, fault) in [
        ("a", &["/bin/sh", "-c", "echo {text}"][..], "as code"),
        ("a", &["no-such-program"], "was not found"),
        ("a", &["/bin/sh", "speak.sh"], "whole path of speak.sh"),
        ("a --format ../x", &ECHO, "plain extension"),
        ("a", &["/bin/echo", "{prompt}"], "write {text}"),
        ("A_1", &ECHO, "needs an id"),
    ] {
        scratch.add_script(&format!("{options} --kind tts --trust"), command).fails().says(fault);
    }
    scratch.add_script("a --kind tts --cwd . --trust", &["/bin/sh", "speak.sh"]).succeeds();
    scratch.generate(speech("Hi"), "").fails().says("not a file in the job's staging folder");
    scratch.write("speak.sh", "echo no voice >&2; exit 3");
    let job = scratch.generate(speech("Hi"), "").fails().says("no voice").json();
    assert_eq!(job["state"], "unknown");
}

#[test]
fn a_json_script_has_handles_voices_and_cancelling() {
    let scratch = Scratch::new();
    let bridge = r#"
        const fs = require("node:fs");
        const { action, input, output, resultFile } = JSON.parse(fs.readFileSync(process.env.KIKI_MEDIA_INPUT));
        if (action === "poll") fs.writeFileSync(output, input.data.text);
        const answers = {
          submit: { state: "pending", retryAfterMs: input.request?.options?.pause, handle: { version: 1, data: { text: input.request?.text } } },
          poll: { state: "complete", artifacts: [{ path: output, name: "a.mp3", mime: "audio/mpeg", kind: "audio", role: "original", complete: true }] },
          cancel: { remote: "cancelled", billing: "unknown" },
          voices: { voices: [{ id: process.argv[2] }] },
        };
        fs.writeFileSync(resultFile, "\ufeff" + JSON.stringify(answers[action]));"#;
    let bridge = write(scratch.sibling.join("bridge.cjs"), bridge);
    scratch
        .add_script(
            "slow --kind tts --protocol json --trust",
            &[NODE.trim(), bridge.to_str().unwrap(), "{action}"],
        )
        .succeeds();
    let request =
        |pause| json!({"kind": "tts", "text": "Hi", "voice": "a", "options": {"pause": pause}});
    assert_eq!(content(&scratch.generate(request(1), "").succeeds().json()), "Hi");
    scratch.media("voices script-slow").succeeds().says("voices");

    let job = scratch.generate(request(60_000), "--background").succeeds().json();
    scratch.job_until(&job, "state", "pending");
    assert_eq!(scratch.with_job("cancel", &job).json()["cancellation"]["remote"], "cancelled");
    scratch.with_job("resume", &job).fails();
}

#[test]
fn a_plugin_that_runs_scripts_is_given_them() {
    let studio = Studio::new();
    studio.install_as("studio", json!({"mediaScriptProvider": "paint"}));
    studio.add_script("echo --kind tts --trust", &ECHO).succeeds().says("studio/script-echo");
    studio.media_with("sources set script-echo environment", &[r#"{"A": "value"}"#]).succeeds();
    studio.media("sources").succeeds().never_says("studio/paint");
    assert_eq!(
        studio.generate(speech("-x"), "").succeeds().json()["provider"],
        "studio/script-echo"
    );
    let step = studio.wait_for("submit");
    assert_eq!([&step["provider"], &step["input"]["request"]["text"]], ["paint", " -x"]);
    assert_eq!(step["settings"]["scriptSource"]["command"], "/bin/sh");
    assert_has(step["settings"]["environment"].as_str().unwrap(), "value");
}

#[test]
fn a_default_that_went_with_its_plugin_is_not_replaced() {
    let studio = Studio::new();
    studio.add_script("other --kind tts --trust", &ECHO).succeeds();
    let text = json!({"type": "string"});
    let settings =
        json!({"schema": {"type": "object", "properties": {"defaultTtsProvider": text}}});
    studio.install_as(
        "studio",
        json!({"mediaScriptProvider": "paint", "mediaSources": [], "settings": settings}),
    );
    studio.run(&["settings", "studio", "set", "defaultTtsProvider", "studio/acme-talk"]).succeeds();
    assert_eq!(studio.generate(speech("Hi"), "").json()["provider"], "studio/acme-talk");
    studio.run(&["disable", "studio"]).succeeds();
    studio.generate(speech("Hi"), "").fails().says("studio/acme-talk");
}
