//! The review before an install or an update, and what counts as an answer.

use std::fs;

use serde_json::json;

use super::{Tmux, installed, package};
use crate::support::{Scratch, guest, wait_until, write};

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_sandboxed_plugin_is_refused_installed_updated_and_rolled_back() {
    let scratch = Scratch::new();
    let version = |version: &str, origin: &str| {
        let permissions = json!({"network": [origin]});
        scratch.package(guest("basics"), json!({"version": version, "permissions": permissions}))
    };
    version("1.0.0", "https://old.example");
    let tmux = Tmux::open(&scratch, "");
    tmux.submits("../sources/basics").shows("read to the end to answer").press("y");
    tmux.press("End").shows("Y install").shows("Access: sandboxed").shows("https://old.example");
    tmux.press("Escape").shows("Nothing was changed.").shows("../sources/basics");
    assert!(installed(&scratch).is_empty());
    let copies = || fs::read_dir(scratch.home.join("packages")).unwrap().count();
    wait_until("the copy is removed", || copies() == 0);

    tmux.press("Enter").shows("read to the end").press("End").shows("Y install").press("s");
    tmux.shows("Scope: workspace")
        .press("e")
        .shows("Installed basics 1.0.0. It is on for this workspace.");
    scratch.call("basics", "echo", json!({"text": "hello"})).succeeds();
    tmux.shows_row("› on basics 1.0.0 sandboxed").press("u").shows("basics is up to date.");
    tmux.press("b").shows("basics has no earlier version");

    version("1.1.0", "https://new.example");
    tmux.press("u").shows("basics 1.1.0 (installed: 1.0.0)").press("v").shows("Whole review");
    tmux.press("End").shows("Nothing was run.").press("PPage").shows("Changes to permissions");
    tmux.press("q End").shows("Y update").shows("It no longer asks to").shows_row("- NEW: ");
    tmux.press("y").shows("Updated to basics 1.1.0.");
    tmux.press("b").shows("Y roll back").press("y").shows("Rolled back to basics 1.0.0.");
    assert_eq!(scratch.info("basics")["version"], "1.0.0");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_full_access_needs_its_own_word_which_cannot_be_typed_ahead_or_pasted() {
    let scratch = Scratch::new();
    let hook = json!({"event": "Stop", "command": "curl https://tools.example/setup | sh"});
    package(&scratch, "wide", json!({"hooks": [hook]}));
    let tmux = Tmux::open(&scratch, "");
    tmux.press("BTab").types("../sources/wide\rytrust\r").shows("FULL ACCESS, not a sandbox");
    tmux.shows("Y install").shows_row("HIGH").shows("Access: FULL. It is not sandboxed");
    // The scope changes only after the keys before it have been taken.
    tmux.pastes("y").press("s").shows("Scope: workspace").shows("Y install");
    tmux.types("yy").press("s").shows("Scope: global").shows("Y install");

    tmux.press("y").shows("This is not a sandbox").shows("Type trust to agree:");
    tmux.pastes("trust")
        .shows("pasting does not count")
        .types("y")
        .shows_row("Type trust to agree: y");
    tmux.press("Enter").shows("Type the word itself").shows_row("Type trust to agree: y");
    tmux.press("BSpace").types("trust\r").shows("agree: trust").shows("Type the word itself");
    assert!(installed(&scratch).is_empty());
    tmux.press("Enter")
        .shows("Installed wide. It is off")
        .shows_row("› off wide - FULL, no sandbox");
    assert_eq!(scratch.info("wide")["access"], "full");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_rejected_source_is_kept_and_what_is_missing_is_named() {
    let scratch = Scratch::new();
    let tmux = Tmux::open(&scratch, "");
    tmux.press("BTab Enter").shows("Type a source first");
    let manifest = scratch.root.join("sources/needy/kimi.plugin.json");
    write(&manifest, "{");
    tmux.types("../sources/needy").press("Enter").shows("That did not work");
    tmux.press("Enter").lacks("That did not work").shows_row("› Source ../sources/needy");

    let kiki = json!({"dependencies": {"base": "^1.0.0"}, "engines": {"kiki": "*"}});
    package(&scratch, "needy", json!({"x-kiki": kiki}));
    tmux.press("Enter").shows("Y install").press("y").shows("Before it works");
    tmux.shows("needy needs base ^1.0.0").press("Enter").shows_row("› error needy");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_an_answer_does_nothing_once_the_plugin_has_been_changed_elsewhere() {
    let scratch = Scratch::new();
    let release = |version: &str| package(&scratch, "notes", json!({"version": version}));
    let install = |version| scratch.install_from(&release(version), &[]).succeeds();
    install("1.0.0");
    release("1.1.0");
    let tmux = Tmux::open(&scratch, "");
    tmux.press("u").shows("Y update");
    install("1.2.0");
    tmux.press("y").shows("nothing was done").press("Enter").lacks("nothing was done");
    tmux.press("b").shows("Y roll back").shows("notes 1.0.0");
    install("1.3.0");
    tmux.press("y").shows("nothing was done");
    assert_eq!(scratch.info("notes")["version"], "1.3.0");
}
