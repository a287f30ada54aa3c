//! Sources, jobs and their files.

use serde_json::{Value, json};

use super::{INVALID, NOT_FOUND, Web, each};
use crate::support::{Scratch, assert_lacks, wait_until};

fn add_script(scratch: &Scratch, id: &str, mime: &str, code: &str) {
    let words = ["media", "sources", "add-script", id, "--kind", "tts", "--mime", mime, "--trust"];
    let command = ["--", "/bin/sh", "-c", code, "sh", "{text}", "{output}"];
    scratch.run(&[&words[..], &command].concat()).succeeds();
}

fn speech(provider: Option<&str>) -> Value {
    json!({"request": {"kind": "tts", "text": "Hi", "voice": "ann"}, "provider": provider})
}

fn path_of(job: &Value) -> String {
    format!("/media/jobs/{}", job["job_id"].as_str().unwrap())
}

/// The type and the bytes of the file that a new job makes.
fn make(web: &Web, provider: Option<&str>) -> (String, String) {
    let path = path_of(&web.post("/media/jobs", speech(provider)).data());
    wait_until("the job ends", || web.get(&path).data()["state"] == "succeeded");
    let file = web.get(&path).data()["artifacts"][0]["file_id"].take();
    let reply = web.server.get(&format!("/api{path}/files/{}", file.as_str().unwrap())).is(200);
    let outside = web.server.get(&format!("/api{path}/files/..%2F..%2Fsecrets.json"));
    assert_eq!(outside.json()["code"], NOT_FOUND);
    (reply.header("content-type").unwrap().into(), reply.text())
}

#[test]
fn a_source_is_configured_and_its_files_are_served_inert() {
    let scratch = Scratch::new();
    add_script(&scratch, "say", "audio/mpeg", r#"printf %s "$1$KEY" > "$2""#);
    add_script(&scratch, "draw", "image/svg+xml", r#"printf %600000s "<svg/>" > "$2""#);
    let web = scratch.web();
    let details = web.post("/media/jobs", speech(None)).fails(INVALID, "several providers");
    assert_eq!(details["providers"], json!(["script-say", "script-draw"]));

    let configure = |environment| {
        web.post(
            "/media/sources",
            json!({"source": "script-say", "values": {"environment": environment}}),
        )
    };
    assert!(configure("KEY=1").fails(INVALID, "JSON")["fields"]["environment"].is_string());
    assert_eq!(configure(r#"{"KEY": "-hunter22"}"#).data()["settings"][0]["set"], true);
    web.post("/media/defaults", json!({"kind": "tts", "provider": "script-say"})).data();
    assert_lacks(&web.get("/media/sources").data().to_string(), "hunter22");
    assert_eq!(make(&web, None), ("audio/mpeg".into(), "Hi-hunter22".into()));
    let (kind, drawing) = make(&web, Some("script-draw"));
    assert_eq!((&*kind, drawing.len()), ("application/octet-stream", 600_000));

    web.post("/media/sources", json!({"source": "script-draw", "switch": "off"})).data();
    web.post("/media/jobs", speech(Some("script-draw"))).fails(INVALID, "turned it off");
}

#[test]
fn a_job_is_cancelled_and_removed() {
    let scratch = Scratch::new();
    add_script(&scratch, "slow", "audio/mpeg", "exec /bin/sleep 60");
    let web = scratch.web();
    let path = path_of(&web.post("/media/jobs", speech(None)).data());
    let jobs = || each(&web.get("/media/jobs").data()["jobs"], "state");
    assert_eq!(jobs(), json!(["running"]));
    web.post(&format!("{path}/remove"), json!({})).fails(INVALID, "cancel");
    let stopped = web.post(&format!("{path}/cancel"), json!({})).data();
    assert_eq!((&stopped["can_resume"], stopped["state"] == "running"), (&json!(false), false));
    web.post(&format!("{path}/resume"), json!({})).fails(INVALID, "resume");
    web.post(&format!("{path}/remove"), json!({})).data();
    assert_eq!(jobs(), json!([]));
    web.get(&path).fails(NOT_FOUND, "job");
}
