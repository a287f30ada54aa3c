//! A provider and tools in a component.

use std::fs;

use serde_json::{Value, json};

use super::{content, speech};
use crate::support::{Scratch, assert_has, guest, write};

fn told(prompt: &str) -> Value {
    json!({"kind": "image", "prompt": prompt})
}

#[test]
fn a_provider_has_its_staging_folder_and_nothing_that_its_tools_have() {
    let scratch = Scratch::with("maker");
    scratch.run(&["settings", "maker", "set", "token", "the-key"]).succeeds();
    let made = |prompt: &str| content(&scratch.generate(told(prompt), "").succeeds().json());
    let note = scratch.write("note.txt", "private").display().to_string();
    assert_eq!(made("write /.plugpen/staging/a"), "Ok(())");
    for prompt in [
        &format!("read {note}"),
        &format!("write {note}"),
        "write /.plugpen/storage/a",
        "write /.plugpen/staging/../a",
    ] {
        assert_eq!(made(prompt), "Err(PermissionDenied)", "{prompt}");
    }
    assert_eq!(made("token"), "false");
    assert_has(&made("ask"), "only a tool's call");
    assert_eq!(made("later 1"), "later");
    let mut request = told("copy");
    request["images"] = json!([{"path": "note.txt"}]);
    assert_eq!(content(&scratch.generate(request, "").succeeds().json()), "private");

    for path in [&note, "/.plugpen/staging/../../jobs.sqlite", "/no/such/file"] {
        scratch
            .generate(told(&format!("offer {path}")), "")
            .fails()
            .says("not a file in the job's staging folder");
    }
    scratch.generate(told("flood"), "").fails().says("writeMiB");
    assert_eq!(
        scratch.generate(told("panic"), "").fails().says("told to").json()["state"],
        "unknown"
    );
    assert_eq!(fs::read_to_string(note).unwrap(), "private");

    let job = scratch.generate(told("later 60000"), "--background").succeeds().json();
    scratch.job_until(&job, "state", "pending");
    assert_eq!(scratch.with_job("cancel", &job).json()["cancellation"]["remote"], "cancelled");
}

#[test]
fn the_user_is_asked_about_each_part_and_can_revoke_it() {
    let scratch = Scratch::new();
    let folder = scratch.package(guest("maker"), json!({}));
    let preview = scratch.install_from(&folder, &[]).exits(3);
    preview
        .says("be a media source")
        .says("may cost money")
        .says("a call to `generate` names")
        .says("your media sources");
    scratch.install_from(&folder, &["--allow", "--enable"]).succeeds();
    let list = |times| {
        scratch.call(
            "maker",
            "manage",
            json!({"errand": {"action": "capabilities"}, "times": times}),
        )
    };
    list(64).succeeds().says("maker/obey");
    list(65).fails().says("64 requests for media");
    scratch.run(&["revoke", "maker", "--media"]).succeeds();
    list(1).fails().says("revoked").says("plugpen grant maker --media");
}

#[test]
fn a_tool_cannot_have_the_host_read_or_fetch_what_it_chooses() {
    let scratch = Scratch::with("maker");
    let from = |reference| json!({"kind": "image", "prompt": "copy", "images": [reference]});
    let generate = |arguments| scratch.call("maker", "generate", arguments);
    scratch.write("in.png", "one");
    let own = from(json!({"path": "in.png"}));
    let job = generate(json!({"request": own})).succeeds().never_says("saved_to").json();
    assert_eq!(content(&scratch.with_job("jobs", &job).json()), "one");

    let outer = from(json!({"path": write(scratch.sibling.join("a.png"), "private")}));
    generate(json!({"request": outer})).fails().says("no permission");
    generate(json!({"request": own, "instead": outer})).fails().says("unchanged");
    scratch.call("maker", "wish", json!({"wanted": own})).fails().says("mediaInputs");
    scratch.call("maker", "wish", json!({"wanted": speech("Hi")})).fails().says("ready for tts");
    let linked = json!({"kind": "image", "prompt": "token", "images": [{"url": "https://pictures.example/a.png"}]});
    generate(json!({"request": linked}))
        .fails()
        .says("refused contacting https://pictures.example");
    scratch.run(&["grant", "maker", "--origin", "https://pictures.example"]).succeeds();
    generate(json!({"request": linked})).succeeds().says("succeeded");
    scratch.run(&["revoke", "maker", "--read", "in.png"]).succeeds();
    generate(json!({"request": own})).fails().says("revoked");
}

#[test]
fn a_sandboxed_plugins_jobs_and_request_ids_are_its_own() {
    let scratch = Scratch::with("maker");
    let call = |tool, arguments: Value| {
        scratch.run(&["call", "maker", tool, &arguments.to_string(), "--session", "s"])
    };
    let users = scratch.generate(told("token"), "--session s --request-id r").succeeds().json();
    let own =
        call("generate", json!({"request": told("later 1"), "request_id": "r"})).succeeds().json();
    let get =
        |job: &Value| call("manage", json!({"errand": {"action": "get", "job_id": job["job_id"]}}));
    get(&own).succeeds().says("plugin:maker");
    get(&users).fails().says("no media job");
}
