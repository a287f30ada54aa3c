//! An update that asks for more waits for consent, and consent covers only what was previewed.

use plugpen_host::{Consent, Error, Host, Options};
use serde_json::{Value, json};

use super::machine::{Machine, hook, patch_manifest, reaching};
use crate::support::guest;

const FIRST: &str = "https://first.example.com";
const SECOND: &str = "https://second.example.com";

/// Checks that going from `narrow` to `wide` needs `option` and shows `new`, and the way back nothing.
#[track_caller]
fn assert_widens(narrow: Value, wide: Value, new: &str, option: &str) {
    let machine = Machine::new();
    let source = machine.release_with("tool", 1, narrow.clone());
    machine.install(&source, &["--trust", "--enable"]).succeeds();

    machine.release_with("tool", 2, wide);
    let preview = machine.run(&["update", "tool"]).exits(3).says(option).stdout;
    let marked: Vec<_> = preview.lines().filter(|line| line.contains("NEW")).collect();
    assert!(matches!(marked[..], [only] if only.contains(new)), "{preview}");
    if option == "--trust" {
        machine.run(&["update", "tool", "--allow"]).exits(3);
    }
    machine.assert_runs("tool", 1);
    assert_eq!(machine.copies(), 1);

    machine.run(&["update", "tool", option]).succeeds();
    machine.assert_runs("tool", 2);
    machine.release_with("tool", 3, narrow);
    machine.run(&["update", "tool"]).succeeds();
    machine.assert_runs("tool", 3);
}

#[test]
fn a_first_hook_waits_for_trust() {
    assert_widens(json!({}), hook("echo added"), "echo added", "--trust");
}

#[test]
fn another_hook_of_a_trusted_plugin_waits_for_trust() {
    let mut both = hook("echo old");
    both["hooks"].as_array_mut().unwrap().push(hook("echo added")["hooks"][0].take());
    assert_widens(hook("echo old"), both, "echo added", "--trust");
}

#[test]
fn another_origin_waits() {
    assert_widens(reaching(&[FIRST]), reaching(&[FIRST, SECOND]), SECOND, "--allow");
}

#[test]
fn a_wildcard_over_an_agreed_origin_waits() {
    let wildcard = "https://*.example.com";
    assert_widens(reaching(&[FIRST]), reaching(&[wildcard]), wildcard, "--allow");
}

#[test]
fn a_higher_limit_waits() {
    let memory = |mib| json!({"x-plugpen": {"limits": {"memoryMiB": mib}}});
    assert_widens(memory(300), memory(400), "400 MiB", "--allow");
}

#[test]
fn a_secret_that_goes_to_another_agreed_origin_waits() {
    let machine = Machine::new();
    let sending = |number, usage: Value| {
        let source = machine.release_with("tool", number, reaching(&[FIRST, SECOND]));
        let token = json!({"token": {"type": "string", "secret": true}});
        let extension = json!({
            "settings": {"schema": {"type": "object", "properties": token}},
            "permissions": {"secrets": {"token": usage}},
        });
        patch_manifest(&source, json!({"x-plugpen": extension}));
        source
    };
    let to = |origin| json!({"origin": origin, "header": "Authorization"});
    machine.install(&sending(1, to(FIRST)), &["--allow", "--enable"]).succeeds();
    for usage in [to(SECOND), json!("reveal")] {
        machine.install(&sending(2, usage), &[]).exits(3).says("NEW").says("token");
        machine.assert_runs("tool", 1);
    }
    machine.install(&sending(2, to(FIRST)), &[]).succeeds();
    machine.assert_runs("tool", 2);
}

#[test]
fn a_wider_file_argument_waits() {
    let machine = Machine::new();
    let accessing = |operation, recursive| {
        let access = json!({"kind": "file", "operation": operation, "path": "$.file", "recursive": recursive});
        let parameters = json!({"type": "object", "properties": {"file": {"type": "string"}}});
        let tool = json!({"name": "read", "description": "Reads.", "parameters": parameters, "accesses": [access]});
        machine.package(guest("basics"), json!({"tools": [tool]}))
    };
    machine.install(&accessing("read", false), &["--allow", "--enable"]).succeeds();
    let agreed = machine.copy_of("basics");
    machine.install(&accessing("write", false), &[]).exits(3).says("NEW: read, change");
    machine.install(&accessing("read", true), &[]).exits(3).says("NEW: read any folder");
    assert_eq!(machine.copy_of("basics"), agreed);
    machine.install(&accessing("write", true), &["--allow"]).succeeds();
    machine.install(&accessing("read", false), &[]).succeeds();
}

fn open(machine: &Machine) -> Host {
    Host::open(Options::new(&machine.home, &machine.workspace)).unwrap()
}

#[tokio::test]
async fn what_is_installed_is_what_was_previewed() {
    let machine = Machine::new();
    let host = open(&machine);
    let preview = host.preview(machine.release("tool", 1)).await.unwrap();
    machine.release_with("tool", 2, hook("echo swapped"));
    // Another process tidies the home meanwhile, which must spare the previewed copy.
    machine.run(&["reload"]).succeeds();
    host.install(preview, Consent::Trusted).unwrap();
    host.set_enabled("tool", true).unwrap();
    machine.assert_runs("tool", 1);
    assert_eq!(machine.info("tool")["access"], "sandboxed");
}

#[tokio::test]
async fn consent_is_judged_against_what_is_installed_at_the_end() {
    let machine = Machine::new();
    let wide = |number| machine.release_with("tool", number, reaching(&[FIRST]));
    machine.install(&wide(1), &["--allow", "--enable"]).succeeds();
    let host = open(&machine);
    let preview = host.preview(wide(2)).await.unwrap();
    assert_eq!(preview.difference.needs(), Consent::NotGiven);
    machine.update_to("tool", 3);
    assert!(matches!(host.install(preview, Consent::NotGiven), Err(Error::ConsentNeeded(_))));
    machine.assert_runs("tool", 3);
}
