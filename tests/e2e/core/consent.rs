//! What `install` shows, and when it waits for the user.

use std::fs;

use serde_json::json;

use super::components::returning;
use super::each;
use crate::support::{Scratch, assert_lacks, guest, run};

const ORIGIN: &str = "https://api.example.com";

#[test]
fn with_no_terminal_the_preview_is_shown_and_nothing_is_installed() {
    let scratch = Scratch::new();
    let files = json!([{"path": "reports", "access": "write"}]);
    let patch =
        json!({"permissions": {"files": files, "network": [ORIGIN]}, "limits": {"memoryMiB": 512}});
    let source = scratch.package(guest("basics"), patch);
    let mut preview = scratch.install_from(&source, &["--enable"]).exits(3);
    for part in
        ["basics 1.0.0", "echo", "sandboxed", "reports", ORIGIN, "512 MiB", "`file`", "--allow"]
    {
        preview = preview.says(part);
    }
    preview.says("any folder in the workspace");
    scratch.assert_nothing_is_installed();
    scratch.install_from(&source, &["--allow"]).succeeds().says(ORIGIN);
}

#[test]
fn a_yes_on_a_pipe_is_not_consent() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    run(scratch.command(&["install"]).arg(source), "yes\n").exits(3);
    scratch.assert_nothing_is_installed();
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_asked_and_only_yes_installs() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    let answer = |answer: &str| {
        let mut terminal = scratch.program("script");
        terminal.env("BINARY", env!("CARGO_BIN_EXE_plugpen")).env("SOURCE", &source);
        terminal.args(["-qec", r#""$BINARY" install "$SOURCE" --enable"#, "/dev/null"]);
        run(&mut terminal, answer).says("[y/N]")
    };
    for refusal in ["n\n", "\n"] {
        answer(refusal).exits(3);
        scratch.assert_nothing_is_installed();
    }
    answer("y\n").succeeds();
    scratch.assert_echoes("basics");
}

#[test]
fn trust_includes_allow() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    scratch.install_from(&source, &["--trust", "--enable"]).succeeds();
    scratch.assert_echoes("basics");
}

#[test]
fn only_a_limit_above_the_default_needs_consent() {
    let scratch = Scratch::new();
    let install = |id, seconds| {
        let source = scratch.wat_package(id, &returning(1), json!({"timeoutSeconds": seconds}));
        scratch.install_from(&source, &[])
    };
    install("usual", 30).succeeds();
    install("patient", 31).exits(3).says("31 s");
}

#[test]
fn an_update_that_asks_for_more_shows_the_difference_and_waits() {
    let scratch = Scratch::with("basics");
    let patch = json!({"version": "2.0.0", "permissions": {"network": [ORIGIN]}});
    let source = scratch.package(guest("basics"), patch);
    let preview = scratch.install_from(&source, &[]).exits(3).stdout;
    let new: Vec<_> = preview.lines().filter(|line| line.contains("NEW")).collect();
    assert!(matches!(new[..], [only] if only.contains(ORIGIN)), "{preview}");
    assert_eq!(scratch.info("basics")["version"], "1.0.0");
    scratch.assert_echoes("basics");

    scratch.install_from(&source, &["--allow"]).succeeds();
    assert_eq!(each(&scratch.list(), "version"), ["2.0.0"]);
    scratch.assert_echoes("basics");
}

#[test]
fn an_update_that_asks_for_less_needs_no_consent_and_gives_up_the_rest() {
    let scratch = Scratch::new();
    let asking = |path, access| {
        let files = json!([{"path": path, "access": access}]);
        scratch.package(guest("basics"), json!({"permissions": {"files": files}}))
    };
    scratch.install_from(&asking(".", "write"), &["--allow"]).succeeds();
    scratch.install_from(&asking("reports", "read"), &[]).succeeds();
    scratch.install_from(&asking("reports", "write"), &[]).exits(3);
    scratch.install_from(&asking("reports-old", "read"), &[]).exits(3);
}

#[test]
fn the_same_name_from_another_source_starts_afresh() {
    let scratch = Scratch::new();
    let first = scratch.install(guest("basics"), json!({}));
    scratch.write("notes/a.txt", "granted");
    scratch.run(&["grant", "basics", "--read", "notes"]).succeeds();
    let read = || scratch.call("basics", "read", json!({"instead": "notes/a.txt"}));
    assert_eq!(read().text(), "granted");

    let second = scratch.sibling.join("basics");
    fs::rename(&first, &second).unwrap();
    scratch.install_from(&second, &[]).exits(3).says(first.to_str().unwrap());
    scratch.install_from(&second, &["--allow"]).succeeds();
    assert_eq!(scratch.info("basics")["enabled"], false);
    scratch.run(&["enable", "basics"]).succeeds();
    read().fails().says("refused");
}

#[test]
fn a_plugins_own_words_cannot_act_on_the_terminal_or_fake_a_line() {
    let scratch = Scratch::new();
    let words = "seen\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}1A\r\nAccess: none";
    let tools = json!([{"name": "echo", "description": words}]);
    let patch = json!({"version": words, "description": words, "tools": tools});
    let source = scratch.package(guest("basics"), patch);
    for shown in [
        scratch.install_from(&source, &[]),
        scratch.run(&["list"]),
        scratch.run(&["info", "basics"]),
        scratch.run(&["info", "basics", "--json"]),
    ] {
        let shown = shown.succeeds().says("seen").printed();
        assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
        assert_lacks(&shown, "\nAccess: none");
    }
}

#[test]
fn taking_over_a_name_needs_consent_even_with_no_permissions() {
    let scratch = Scratch::new();
    let first = scratch.wat_package("one", &returning(1), json!({}));
    scratch.install_from(&first, &["--enable"]).succeeds();
    let second = scratch.sibling.join("one");
    fs::rename(scratch.wat_package("one", &returning(2), json!({})), &second).unwrap();
    scratch.install_from(&second, &["--enable"]).exits(3);
    assert_eq!(scratch.call_run("one").text(), "1");
    scratch.install_from(&second, &["--enable", "--allow"]).succeeds();
    assert_eq!(scratch.call_run("one").text(), "2");
}
