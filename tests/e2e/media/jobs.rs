//! A job's ordinary life.

use std::fs;

use serde_json::json;

use super::{GATED, Studio, content, image};
use crate::support::{assert_has, run, write};

#[test]
fn a_job_is_submitted_polled_saved_and_recorded() {
    let studio = Studio::new();
    let code = "return later(`return {...done(file('a b.TXT', 'pear')), usage: {cents: 4}}`)";
    let job = studio.generate(image(code), "--model big --session s").succeeds().json();
    assert_eq!(
        [&job["state"], &job["provider"], &job["owner_session_id"]],
        ["succeeded", "studio/paint", "s"]
    );
    assert_eq!((&job["usage"]["cents"], &job["artifacts"][0]["bytes"]), (&json!(4), &json!(4)));
    assert_eq!(content(&job), "pear");
    assert_eq!(studio.steps("submit")[0]["input"], json!({"request": image(code), "model": "big"}));
    assert_eq!(fs::read_dir(studio.home.join("media/staging")).unwrap().count(), 0);
    studio.run(&["audit", "studio"]).succeeds().says("media:paint:submit").says("media:paint:poll");
    assert_eq!(studio.media("jobs --json").json(), json!([job]));
    assert_eq!(studio.media("jobs --json --session other").json(), json!([]));

    studio.with_job("remove", &job).exits(3);
    studio.with_job("remove --yes", &job).succeeds();
    assert!(!fs::exists(job["artifacts"][0]["saved_to"].as_str().unwrap()).unwrap());
    studio.with_job("jobs", &job).fails().says("no media job");
}

#[test]
fn a_request_id_gives_one_job_and_other_input_is_a_conflict() {
    let studio = Studio::new();
    let request = json!({"kind": "image", "prompt": "A pear", "images": [{"path": "in.png"}]});
    studio.write("in.png", "one");
    let at_once: Vec<_> = std::thread::scope(|scope| {
        let start =
            || scope.spawn(|| studio.generate(request.clone(), "--request-id r").succeeds().json());
        [start(), start(), start()].map(|thread| thread.join().unwrap()).into()
    });
    assert!(at_once.iter().all(|job| *job == at_once[0]));
    studio.media("sources disable paint").succeeds();
    assert_eq!(
        studio.generate(request.clone(), "--request-id r --provider paint").json(),
        at_once[0]
    );
    studio.media("sources enable paint").succeeds();

    studio.generate(image(""), "--request-id r").fails().says("conflict");
    studio.generate(request.clone(), "--request-id r --model other").fails().says("conflict");
    studio.write("in.png", "two");
    studio.generate(request.clone(), "--request-id r").fails().says("conflict");
    assert_eq!(studio.steps("submit").len(), 1);
    studio.generate(request, "--request-id r --session other").succeeds();
    assert_eq!(studio.steps("submit").len(), 2);
}

#[test]
fn inputs_are_copies_from_the_workspace_or_the_session() {
    let studio = Studio::new();
    let edit = |reference, options| {
        let mut request = image(
            "return done(file('b.txt', fs.readFileSync(input.request.images[0].path) + '!'))",
        );
        request["images"] = json!([reference]);
        studio.generate(request, options)
    };
    studio.write("in.png", "one");
    let first = edit(json!({"path": "in.png"}), "").succeeds().json();
    let made = json!({"file_id": first["artifacts"][0]["file_id"]});
    assert_eq!(content(&edit(made.clone(), "").succeeds().json()), "one!!");
    assert_has(&studio.steps("submit")[0]["input"].to_string(), "/media/staging/");

    edit(made, "--session other").fails().says("no file with the file_id");
    studio.write(".env", "KEY=1");
    edit(json!({"path": ".env"}), "").fails().says("hold secrets");
    edit(json!({"path": write(studio.sibling.join("a.png"), "x")}), "")
        .fails()
        .says("no permission");
    edit(json!({"path": "none.png"}), "").fails().says("none.png");
    edit(json!({"url": "file:///etc/hostname"}), "").fails().says("not https:");
    assert_eq!(studio.steps("submit").len(), 2);
    assert_eq!(fs::read_dir(studio.home.join("media/staging")).unwrap().count(), 0);
}

#[test]
fn a_malformed_request_names_its_fault_and_starts_nothing() {
    let studio = Studio::new();
    for (request, fault) in [
        (json!({"kind": "song", "prompt": "a"}), "song"),
        (json!({"kind": "image", "promt": "a"}), "promt"),
        (json!({"kind": "image", "prompt": " "}), "empty"),
        (json!({"kind": "image", "prompt": "a", "count": 0}), "nonzero"),
        (json!({"kind": "tts", "text": "a"}), "voice"),
        (json!({"kind": "image", "prompt": "a".repeat(9 << 20)}), "8 MiB"),
    ] {
        run(&mut studio.command(&["media", "generate", "-"]), request.to_string())
            .fails()
            .says(fault);
    }
    assert_eq!(studio.media("jobs --json").json(), json!([]));
    let saved =
        format!("\u{feff}{:#}\n", json!({"kind": "image", "prompt": "a"})).replace('\n', "\r\n");
    run(&mut studio.command(&["media", "generate", "-"]), saved).succeeds();
}

#[test]
fn a_cancelled_job_stops_and_resumes_without_a_second_submission() {
    let studio = Studio::new();
    let job = studio.start(GATED);
    studio.wait_for("poll");
    studio.with_job("remove --yes", &job).fails().says("cancel it first");
    let stopped = studio.with_job("cancel", &job).succeeds().json();
    assert_eq!([&stopped["state"], &stopped["cancellation"]["remote"]], ["stopped", "requested"]);
    assert_eq!(stopped["can_resume"], true);
    assert_eq!(studio.steps("cancel")[0]["input"]["version"], 1);

    studio.open_gate();
    assert_eq!(content(&studio.with_job("resume", &job).succeeds().json()), "made");
    assert_eq!(studio.with_job("cancel", &job).json()["state"], "succeeded");
    studio.with_job("resume", &job).fails().says("nothing to resume");
    assert_eq!(studio.steps("submit").len(), 1);
}

#[test]
fn a_job_is_blocked_while_its_provider_is_off_or_changed_and_then_goes_on() {
    let studio = Studio::new();
    let job = studio.start(GATED);
    studio.wait_for("poll");
    for (change, undo) in [
        ("settings studio set colour red", "settings studio unset colour"),
        ("media sources remove paint", "media sources restore paint"),
        ("disable studio", "enable studio"),
    ] {
        let words = |line: &str| studio.run(&line.split(' ').collect::<Vec<_>>()).succeeds();
        words(change);
        assert_eq!(studio.job_until(&job, "blocked_reason", "needs_provider")["state"], "pending");
        studio.with_job("resume", &job).fails().says("blocked");
        let polls = studio.steps("poll").len();
        words(undo);
        crate::support::wait_until("it is polled again", || studio.steps("poll").len() > polls);
    }
    assert!(studio.steps("poll").iter().all(|step| step["settings"] == json!({})));
    studio.open_gate();
    assert!(studio.job_until(&job, "state", "succeeded")["error"].is_null());
}

#[test]
fn a_preview_is_saved_once_and_a_file_that_grows_replaces_its_copy() {
    let studio = Studio::new();
    let last = "return done(file('p.txt', null, {role: 'preview'}), file('a.txt', 'whole'))";
    let early =
        "[file('p.txt', 'small', {role: 'preview'}), file('a.txt', 'wh', {complete: false})]";
    let job = studio
        .generate(image(&format!("return later(`{last}`, {{artifacts: {early}}})")), "")
        .succeeds()
        .json();
    let sizes: Vec<_> =
        job["artifacts"].as_array().unwrap().iter().map(|it| &it["bytes"]).collect();
    assert_eq!(sizes, [5, 5]);
    let cut =
        studio.generate(image("return done(file('a.txt', 'wh', {complete: false}))"), "").fails();
    assert_eq!(cut.json()["state"], "partial");
}
