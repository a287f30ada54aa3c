//! `plugpen dev`.

use serde_json::json;

use super::{Dev, edit, new_project};
use crate::support::{Scratch, assert_has, write};

const FAULTY: &str = r#"use plugpen_sdk::{export, log, tool};

fn give_up() -> String {
    std::process::abort()
}

/// Greet somebody.
#[tool]
fn greet(name: String) -> String {
    log::info("greeting \x1b[2J");
    match &*name {
        "abort" => give_up(),
        path => std::fs::read_to_string(path).unwrap(),
    }
}

export!(greet);
"#;

#[test]
fn each_save_reaches_a_running_server_and_faults_are_traced_to_their_lines() {
    let scratch = Scratch::new();
    let folder = new_project(&scratch, "watched", "tool");
    let source = folder.join("src/lib.rs");
    let mut server = scratch.serve();
    let mut dev = Dev::start(&scratch, &mut scratch.author_command("dev", &folder, &[]));
    // A server corrects a client that has not listed the tools since they changed.
    let mut greet =
        |name: &str| (server.tools(), server.call("watched_greet", json!({"name": name}))).1;
    dev.says("Ready");
    assert_eq!(greet("you").text(), "Hello, you!");

    edit(&source, "Hello,", "Goodbye,");
    dev.says("Ready");
    assert_eq!(greet("you").text(), "Goodbye, you!");

    edit(&source, "is_empty", "is_void");
    dev.says("is_void").says("Waiting for the next save");
    assert_eq!(greet("you").text(), "Goodbye, you!");

    write(&source, FAULTY);
    dev.says("Ready");
    assert_has(&greet("abort").error(), "crashed");
    dev.says("[greet] info: greeting \\").says("trap: at src/lib.rs:4 in plugin_watched::give_up");
    dev.says("4 | std::process::abort()").says("trap: at src/lib.rs:12 in").says("crashed");
    greet("/srv/notes.txt").error();
    dev.says("13 | path => std::fs::read_to_string(path).unwrap(),");
    dev.says("refused reading /srv/notes.txt").says("plugpen grant watched --read");
}

#[test]
fn its_options_agree_only_to_the_first_version() {
    let scratch = Scratch::new();
    let asking = |origin: &str| json!({"permissions": {"network": [origin]}});
    let fetch = crate::support::example("fetch");
    let folder = scratch.package(fetch, asking("https://a.example"));
    scratch.author("dev", &folder, &[]).exits(3).says("--allow");
    assert_eq!(scratch.run(&["list", "--json"]).json(), json!([]));

    let mut dev = Dev::start(&scratch, &mut scratch.author_command("dev", &folder, &["--trust"]));
    dev.says("Ready");
    edit(&folder.join("kimi.plugin.json"), "a.example", "b.example");
    dev.says("NEW").says("b.example").says("The earlier version keeps running");
    scratch.run(&["info", "fetch"]).says("a.example").never_says("b.example");
}
