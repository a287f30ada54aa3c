//! Seeing a conversation is a permission, and the manifest must fit the component.

use std::fs;

use serde_json::{Value, json};

use super::{block, hooked, package, shell};
use crate::support::{Scratch, example, guest};

fn on_calls(matcher: &str) -> Value {
    json!({"event": "PreToolUse", "name": "shell", "matcher": matcher})
}

#[test]
fn the_preview_says_what_each_hook_sees() {
    let scratch = Scratch::new();
    let folder = package(&scratch, guest("hooked"), json!({"permissions": {}}));
    (scratch.install_from(&folder, &[]).exits(3))
        .says("see, and block, each tool call that matches Bash")
        .says("see every prompt that you write")
        .says("make it go on working")
        .says("add text to the conversation")
        .says("--allow")
        .never_says("--trust");
    assert_eq!(scratch.run(&["list", "--json"]).json(), json!([]));

    scratch.install_from(&folder, &["--allow"]).succeeds();
    let info = scratch.info("hooked");
    assert_eq!(info["access"], "sandboxed");
    assert_eq!(info["hooks"].as_array().unwrap().len(), 5);
}

#[test]
fn a_matcher_on_prompts_is_not_shown_as_a_limit() {
    let scratch = Scratch::new();
    let hooks = json!([{"event": "UserPromptSubmit", "matcher": "e"}]);
    let folder = package(&scratch, guest("hooked"), json!({"hooks": hooks}));
    scratch.install_from(&folder, &[]).exits(3).says("see every prompt that you write");
}

#[test]
fn an_update_that_sees_more_waits_and_one_that_sees_less_does_not() {
    let narrow = json!({"hooks": [on_calls("Bash")]});
    for (hooks, new) in [
        (json!([on_calls("Bash|Edit")]), "matches Bash|Edit"),
        (json!([on_calls("*")]), "every tool call"),
        (json!([on_calls("Bash"), {"event": "UserPromptSubmit"}]), "every prompt"),
    ] {
        let scratch = hooked(narrow.clone());
        let agreed = scratch.info("hooked")["permissions"].clone();
        package(&scratch, guest("hooked"), json!({"hooks": hooks}));
        let preview = scratch.run(&["update", "hooked"]).exits(3).stdout;
        let marked: Vec<_> = preview.lines().filter(|line| line.contains("NEW")).collect();
        assert!(matches!(marked[..], [only] if only.contains(new)), "{preview}");
        assert_eq!(scratch.info("hooked")["permissions"], agreed);
        assert_eq!(block(shell(&scratch, "block still on")), "still on");

        scratch.run(&["update", "hooked", "--allow"]).succeeds();
        package(&scratch, guest("hooked"), narrow.clone());
        scratch.run(&["update", "hooked"]).succeeds();
        assert_eq!(scratch.info("hooked")["permissions"], agreed);
    }
}

#[test]
fn a_first_hook_in_a_plugin_of_tools_waits() {
    let scratch = hooked(json!({"hooks": []}));
    package(&scratch, guest("hooked"), json!({"hooks": [on_calls("Bash")]}));
    scratch.run(&["update", "hooked"]).exits(3).says("add text to the conversation");
    assert_eq!(shell(&scratch, "block too soon").text(), "");
}

#[test]
fn the_lock_file_records_what_is_seen() {
    let scratch =
        hooked(json!({"hooks": [on_calls("Bash"), {"event": "Stop"}], "permissions": {}}));
    scratch.run(&["sync", "--write"]).succeeds();
    let lock = fs::read(scratch.workspace.join("plugpen.lock")).unwrap();
    let lock: Value = serde_json::from_slice(&lock).unwrap();
    let keys = json!(["sees:PreToolUse:Bash", "sees:Stop", "context"]);
    assert_eq!(lock["plugins"][0]["permissions"], keys);
}

#[test]
fn a_manifest_that_does_not_fit_its_component_is_refused() {
    let scratch = Scratch::new();
    let stop = json!({"hooks": [{"event": "Stop"}]});
    for (guest, extension, problem) in [
        (guest("basics"), stop.clone(), "exports no hooks"),
        (guest("plain"), stop, "exports no hooks"),
        (example("guard"), json!({"hooks": []}), "lists none of the component's hooks"),
        (
            example("guard"),
            json!({"tools": [{"name": "a", "description": "A."}]}),
            "exports no tools",
        ),
        (example("guard"), json!({"hooks": [{"event": "pretooluse"}]}), "PreToolUse"),
        (example("guard"), json!({"hooks": [on_calls("(")]}), "hooks[0].matcher"),
        (example("guard"), json!({"hooks": [{"event": "Stop", "command": "ls"}]}), "`command`"),
        (example("guard"), json!({"hooks": vec![on_calls("a"); 65]}), "over 64 hooks"),
    ] {
        let folder = package(&scratch, guest, extension);
        scratch.install_from(&folder, &["--allow"]).fails().says(problem);
    }
    assert_eq!(scratch.run(&["list", "--json"]).json(), json!([]));
}
