//! `update`, `rollback` and `remove`, and what they keep in the home.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::json;

use super::machine::{Machine, patch_manifest, reaching, texts};
use crate::support::run;

/// Each file of native code, and when it was written.
fn compiled(machine: &Machine) -> BTreeSet<(PathBuf, SystemTime)> {
    let files = fs::read_dir(machine.home.join("cache")).unwrap().map(Result::unwrap);
    let code = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "cwasm"));
    code.map(|file| (file.path(), file.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn update_takes_one_plugin_or_all() {
    let machine = Machine::with(&["a", "b"]);
    machine.release("a", 2);
    machine.release("b", 2);
    machine.run(&["update", "a"]).succeeds().says("2.0.0");
    machine.assert_runs("a", 2);
    machine.assert_runs("b", 1);
    machine.run(&["update"]).succeeds().says("a is up to date");
    machine.assert_runs("b", 2);
    machine.run(&["update", "missing"]).fails().says("missing");
}

#[test]
fn a_plugin_that_fails_or_waits_does_not_stop_the_rest() {
    let machine = Machine::with(&["gone", "greedy", "same", "newer"]);
    fs::remove_dir_all(machine.source("gone")).unwrap();
    machine.release_with("greedy", 2, reaching(&["https://api.example.com"]));
    machine.release("newer", 2);
    let rows = machine.run(&["update", "--json"]).fails().says("sources/gone").json();
    assert_eq!(texts(&rows, "id"), ["gone", "greedy", "same", "newer"]);
    assert_eq!(texts(&rows, "result"), ["failed", "waiting", "unchanged", "changed"]);
    for (id, number) in [("gone", 1), ("greedy", 1), ("newer", 2)] {
        machine.assert_runs(id, number);
    }
    machine.run(&["update", "greedy", "same"]).exits(3);
}

#[test]
fn update_finds_a_relative_source_from_any_folder() {
    let machine = Machine::new();
    machine.release("tool", 1);
    machine.run(&["install", "../sources/tool", "--enable"]).succeeds();
    machine.release("tool", 2);
    let mut elsewhere = machine.command(&["update"]);
    run(elsewhere.current_dir(&machine.root), "").succeeds();
    machine.assert_runs("tool", 2);
}

#[test]
fn update_does_not_install_a_source_that_changed_its_name() {
    let machine = Machine::with(&["tool"]);
    machine.release_with("tool", 2, json!({"name": "renamed"}));
    machine.run(&["update", "--trust"]).fails().says("renamed");
    assert_eq!(machine.ids(), ["tool"]);
    machine.assert_runs("tool", 1);
}

#[test]
fn rollback_needs_no_source_and_one_earlier_copy_is_kept() {
    let machine = Machine::with(&["tool"]);
    machine.run(&["rollback", "tool"]).fails().says("no earlier version");
    machine.update_to("tool", 2);
    machine.update_to("tool", 3);
    // The same files again must not push the earlier version out.
    machine.update_to("tool", 3);
    assert_eq!((machine.copies(), compiled(&machine).len()), (2, 2));
    fs::remove_dir_all(machine.source("tool")).unwrap();
    for number in [2, 3] {
        machine.run(&["rollback", "tool"]).succeeds();
        machine.assert_runs("tool", number);
    }
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    machine.assert_is_empty();
    assert_eq!(compiled(&machine), BTreeSet::new());
}

#[test]
fn rollback_refuses_a_lost_copy_and_another_sources() {
    let machine = Machine::with(&["tool"]);
    let first = machine.copy_of("tool");
    machine.update_to("tool", 2);
    fs::remove_dir_all(first).unwrap();
    machine.run(&["rollback", "tool"]).fails();
    machine.assert_runs("tool", 2);

    let elsewhere = machine.sibling.join("tool");
    fs::rename(machine.release("tool", 3), &elsewhere).unwrap();
    machine.install(&elsewhere, &["--allow", "--enable"]).succeeds();
    machine.run(&["rollback", "tool"]).fails();
    machine.assert_runs("tool", 3);
}

#[test]
fn an_unchanged_component_is_not_compiled_again() {
    let machine = Machine::with(&["tool"]);
    let before = compiled(&machine);
    assert_eq!(before.len(), 1);
    for description in ["second", "third"] {
        patch_manifest(&machine.source("tool"), json!({"description": description}));
        machine.run(&["update"]).succeeds();
        assert_eq!(machine.info("tool")["description"], description);
    }
    machine.run(&["rollback", "tool"]).succeeds();
    machine.run(&["reload"]).succeeds();
    machine.update_to("twin", 1);
    machine.assert_runs("tool", 1);
    assert_eq!(compiled(&machine), before);
    machine.update_to("tool", 2);
    assert!(compiled(&machine).len() == 2 && compiled(&machine).is_superset(&before));
}

#[test]
fn settings_outlast_updates_and_removal_until_they_are_purged() {
    let machine = Machine::new();
    let schema = json!({"type": "object", "properties": {"colour": {"type": "string"}}});
    let install = |number| {
        let patch = json!({"x-plugpen": {"settings": {"schema": schema}}});
        machine.install(&machine.release_with("tool", number, patch), &[]).succeeds();
        machine.run(&["settings", "tool"]).succeeds()
    };
    let save = || machine.run(&["settings", "tool", "set", "colour", "mauve"]).succeeds();
    install(1);
    save();
    install(2).says("mauve");
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    install(2).says("mauve");
    machine.run(&["remove", "tool", "--purge"]).exits(3);
    install(2).says("mauve");
    machine.run(&["remove", "tool", "--yes", "--purge"]).succeeds();
    install(2).never_says("mauve");

    save();
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    machine.run(&["remove", "tool", "--yes", "--purge"]).succeeds();
    install(2).never_says("mauve");
}

#[test]
fn purge_takes_only_a_plugins_name() {
    let machine = Machine::with(&["tool"]);
    machine.assert_runs("tool", 1);
    fs::create_dir_all(machine.home.join("data")).unwrap();
    for name in ["missing", "", "..", "../packages"] {
        machine.run(&["remove", name, "--yes", "--purge"]).fails();
    }
    machine.assert_runs("tool", 1);
}

#[test]
fn removal_forgets_consent_and_switches() {
    let machine = Machine::new();
    let source = machine.release_with("tool", 1, reaching(&["https://api.example.com"]));
    machine.install(&source, &["--allow", "--enable"]).succeeds();
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    machine.install(&source, &[]).exits(3);
    machine.install(&source, &["--allow"]).succeeds();
    assert_eq!(machine.info("tool")["enabled"], false);
}
