//! What dies or misbehaves on the way. No job is ever submitted twice.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{GATED, Studio, content, image};
use crate::support::{assert_has, write};

const STUCK: &str = "await sleep(600_000)";

fn kill(step: &Value) {
    kill_process(Pid::from_raw(step["pid"].as_i64().unwrap() as i32).unwrap(), Signal::KILL)
        .unwrap();
}

#[test]
fn a_submission_that_is_cut_off_stays_unknown() {
    let cuts: [fn(&Studio, &Value); 4] = [
        |studio, _| studio.kill_daemon(),
        |studio, _| drop(studio.run(&["daemon", "stop"]).succeeds()),
        |studio, _| kill(&studio.steps("submit")[0]),
        |studio, job| drop(studio.with_job("cancel", job).succeeds()),
    ];
    for cut in cuts {
        let studio = Studio::new();
        let job = studio.generate(image(STUCK), "--background --request-id r").succeeds().json();
        studio.wait_for("submit");
        cut(&studio, &job);
        let lost = studio.job_until(&job, "state", "unknown");
        assert_eq!(
            (&lost["error"]["submission"], &lost["can_resume"]),
            (&json!("unknown"), &json!(false))
        );
        studio.with_job("resume", &job).fails().says("never submitted again");
        studio.generate(image(STUCK), "--request-id r").fails().says("may have been charged for");
        assert_eq!(studio.steps("submit").len(), 1);
    }
}

#[test]
fn an_accepted_job_outlives_its_provider_and_the_daemon_while_a_command_waits() {
    let studio = Studio::new();
    let mut command = studio.command(&["media", "generate", &image(GATED).to_string()]);
    let waiting = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let first = studio.wait_for("poll");
    kill(&first);
    crate::support::wait_until("another process polls", || {
        studio.steps("poll").iter().any(|it| it["pid"] != first["pid"])
    });
    kill(&studio.run(&["daemon", "status", "--json"]).json());
    studio.open_gate();
    let ended = waiting.wait_with_output().unwrap();
    assert_eq!(content(&serde_json::from_slice(&ended.stdout).unwrap()), "made");
    assert_eq!(studio.steps("submit").len(), 1);
}

#[test]
fn killing_the_daemon_among_many_jobs_submits_none_twice_and_loses_none() {
    let studio = Studio::new();
    let request = |number: usize| {
        image(&format!("await sleep({}); return later(`return done(file('a.txt'))`)", 37 * number))
    };
    for number in 0..20 {
        studio.generate(request(number), &format!("--background --request-id {number}")).succeeds();
        if number % 4 == 3 {
            studio.kill_daemon();
        }
    }
    for number in 0..20 {
        let job = studio.generate(request(number), &format!("--request-id {number}")).json();
        let submissions = studio
            .steps("submit")
            .iter()
            .filter(|it| it["input"]["request"] == request(number))
            .count();
        let is_sound = matches!(
            (job["state"].as_str().unwrap(), submissions),
            ("succeeded", 1) | ("unknown", 0 | 1)
        );
        assert!(is_sound, "{submissions}: {job}");
    }
}

#[test]
fn each_bad_answer_is_named() {
    let studio = Studio::new();
    let outer = json!(write(studio.sibling.join("outer.txt"), "private"));
    let failed = |how| {
        format!(
            "return {{state: 'failed', error: {{code: 'no', message: 'No.', submission: '{how}'}}}}"
        )
    };
    for (code, state, words) in [
        (format!("return done({{...file('a'), path: {outer}}})"), "failed", "staging folder"),
        (
            format!(
                "fs.symlinkSync({outer}, context.stagingDir + '/a'); return done(file('a', null))"
            ),
            "failed",
            "staging folder",
        ),
        ("return done(file('../../jobs.sqlite', null))".into(), "failed", "staging folder"),
        ("return done(file('.', null))".into(), "failed", "staging folder"),
        ("return done(file('a', ''))".into(), "failed", "is empty"),
        ("return done(file('a'), file('b', ''))".into(), "partial", "is empty"),
        (
            "return done(...Array.from({length: 65}, (_, n) => file(`${n}`)))".into(),
            "partial",
            "64 files",
        ),
        ("return done()".into(), "failed", "without a file"),
        (failed("rejected"), "failed", "No."),
        (failed("unknown"), "unknown", "No."),
        ("throw new Error('broke')".into(), "unknown", "broke"),
        ("return {state: 'fine'}".into(), "unknown", "malformed"),
        ("return later('', {handle: {version: 2, data: {}}})".into(), "unknown", "resumeVersion"),
        ("return {...done(file('a')), usage: 'x'.repeat(2 << 20)}".into(), "unknown", "1 MiB"),
    ] {
        let job = studio.generate(image(&code), "").fails().never_says("private").json();
        assert_eq!(job["state"], state, "{code}");
        assert_has(&job["error"]["message"].to_string(), words);
    }
}

#[test]
fn polls_that_keep_failing_stop_the_job_until_it_is_resumed() {
    let studio = Studio::new();
    let busy = "{state: 'failed', error: {code: 'busy', message: 'Busy.', submission: 'accepted', retryAfterMs: 1}}";
    let code = format!("return later(`return isOpen() ? done(file('a.txt')) : {busy}`)");
    let job = studio.generate(image(&code), "").fails().says("8 polls in a row").json();
    assert_eq!((&job["state"], studio.steps("poll").len()), (&json!("stopped"), 8));
    studio.open_gate();
    studio.with_job("resume", &job).succeeds();
}

#[test]
fn a_result_that_cannot_be_saved_is_kept_for_later() {
    let studio = Studio::new();
    let obstacle = write(studio.home.join("media/files"), "");
    let job =
        studio.generate(image("return done(file('a.txt'))"), "").fails().says("resume").json();
    studio.kill_daemon();
    fs::remove_file(obstacle).unwrap();
    assert_eq!(content(&studio.with_job("resume", &job).succeeds().json()), "made");
    assert_eq!(studio.steps("submit").len(), 1);
}

#[test]
fn a_provider_that_cannot_start_has_sent_nothing() {
    let studio = Studio::new();
    write(studio.home.join("config.toml"), "node = '/no/node'");
    let job = studio.generate(image(""), "").fails().says("was not found").json();
    assert_eq!([&job["state"], &job["error"]["submission"]], ["failed", "not_sent"]);
}
