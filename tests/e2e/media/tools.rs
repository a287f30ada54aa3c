//! A Node tool's `context.media`, and what becomes of a job's files.

use serde_json::{Value, json};

use super::{GATED, Studio, content, image, speech};
use crate::support::{Run, example, run};

fn call(studio: &Studio, session: &str, tool: &str, arguments: Value) -> Run {
    studio.run(&["call", "studio", tool, &arguments.to_string(), "--session", session])
}

#[test]
fn a_tool_calls_back_into_its_own_plugin_whether_or_not_that_is_an_app() {
    for patch in [json!({}), json!({"activation": "app"})] {
        let studio = Studio::new();
        studio.install_as("studio", patch);
        let code = "const first = await context.media.generate({request: input.request});
            return [first, await context.media.generate({request: input.request})]";
        let request = image("return done(file('a.txt'))");
        let jobs = call(&studio, "s", "generate", json!({"code": code, "request": request}))
            .succeeds()
            .json();
        assert_eq!((content(&jobs[0]), &jobs[0]), ("made".into(), &jobs[1]));
    }
}

#[test]
fn a_tool_gets_only_the_request_that_was_admitted_or_speech() {
    let studio = Studio::new();
    studio.media("sources set acme apiKey the-key").succeeds();
    let generate =
        |request: Value| format!("return context.media.generate({{request: {request}}})");
    let admitted = json!({"kind": "image", "prompt": "A pear"});
    call(&studio, "s", "generate", json!({"code": generate(image("")), "request": admitted}))
        .fails()
        .says("unchanged");
    call(&studio, "s", "run", json!({"code": generate(admitted)})).fails().says("mediaInputs");
    let secret =
        json!({"kind": "image", "prompt": "a", "mask": {"path": studio.write(".env", "KEY=1")}});
    call(&studio, "s", "generate", json!({"code": "return 1", "request": secret}))
        .fails()
        .says("hold secrets");
    assert!(studio.steps("submit").is_empty());
    call(&studio, "s", "run", json!({"code": generate(speech("Hi"))})).succeeds().says("succeeded");
}

#[test]
fn a_tool_follows_only_its_sessions_jobs() {
    let studio = Studio::new();
    let manage = |session, errand: Value| {
        call(
            &studio,
            session,
            "run",
            json!({"code": format!("return context.media.media({errand})")}),
        )
    };
    let code = "return context.media.generate({request: input.request, execution: 'background'})";
    let job = call(&studio, "s", "generate", json!({"code": code, "request": image(GATED)}))
        .succeeds()
        .json();
    studio.wait_for("poll");
    let about = |action| json!({"action": action, "job_id": job["job_id"]});
    manage("other", about("cancel")).fails().says("no media job");
    assert_eq!(manage("s", about("get")).json()["state"], "pending");
    assert_eq!(manage("s", about("cancel")).json()["state"], "stopped");
    studio.open_gate();
    assert_eq!(manage("s", about("resume")).json()["state"], "succeeded");

    let listed = manage("s", json!({"action": "capabilities", "kind": "image"})).json();
    assert_eq!(listed["providers"][0]["definition"]["kinds"], json!(["image"]));
    assert!(studio.steps("describe").is_empty());
    manage("s", json!({"action": "capabilities", "provider": "studio/paint"}))
        .succeeds()
        .says("one");
}

/// Has the example `make-media` speak `text` into a bound chat with `command`, and returns what the chat got.
fn speak_into_a_chat(command: &[&str], text: &str) -> Vec<u8> {
    let chat = crate::im::Chat::bound(json!({}));
    let scratch = &chat.scratch;
    scratch.install(example("make-media"), json!({}));
    scratch.add_script("voice --kind tts --format wav --trust", command).succeeds();
    let say = |session| {
        let arguments = json!({"text": text, "voice": "en", "request_id": "r"}).to_string();
        run(
            &mut scratch.command(&["call", "make-media", "say", "-", "--session", session]),
            arguments,
        )
    };
    say("unbound").fails().says("no chat is bound");
    let spoken = say("s").succeeds().never_says("saved_to").json();
    assert_eq!(say("s").succeeds().json()["receipts"][0]["deduplicated"], true);
    let sent = chat.notes("sent");
    assert_eq!((sent.len(), &spoken["receipts"][0]["delivery"]), (1, &json!("delivered")));
    let encoded = sent[0]["base64"].as_str().unwrap();
    base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded).unwrap()
}

#[test]
fn a_tool_sends_what_a_script_made_to_a_bound_chat() {
    let echo = ["/bin/sh", "-c", r#"printf %s "$1" > "$2""#, "sh", "{text}", "{output}"];
    assert_eq!(speak_into_a_chat(&echo, "Hello"), b"Hello");
}

#[test]
#[ignore = "needs ESPEAK_NG"]
fn peer_espeak_ng_speaks_audibly_into_a_bound_chat() {
    const HEADER_BYTES: usize = 44;
    let espeak = std::env::var("ESPEAK_NG").unwrap();
    let wave = speak_into_a_chat(
        &[&espeak, "-w", "{output}", "{text}"],
        "-5 degrees, and the pears are ripe.",
    );
    assert_eq!((&wave[..4], &wave[8..12]), (&b"RIFF"[..], &b"WAVE"[..]));
    let rate = u32::from_le_bytes(wave[24..28].try_into().unwrap()) as usize;
    let samples = wave[HEADER_BYTES..].chunks_exact(2).map(|it| i16::from_le_bytes([it[0], it[1]]));
    let loud = samples.filter(|sample| sample.unsigned_abs() > 1000).count();
    assert!(loud > rate / 2, "only {loud} loud samples at {rate} a second");
}
