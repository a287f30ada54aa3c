//! A project's `plugpen.lock`, written on one machine and followed on another.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::machine::{Machine, edit_json, hook, reaching, texts};
use crate::support::{assert_lacks, run, write};

const ORIGIN: &str = "https://api.example.com";

fn lock(machine: &Machine) -> PathBuf {
    machine.workspace.join("plugpen.lock")
}

/// One project, checked out on two machines.
struct Team {
    author: Machine,
    member: Machine,
}

impl Team {
    fn sharing(patch: Value) -> Self {
        let team = Self { author: Machine::new(), member: Machine::new() };
        team.publish(1, patch);
        team
    }

    /// The author locks a release of `tool` that is kept in the project, and the member pulls.
    fn publish(&self, number: u32, patch: Value) {
        let Self { author, member } = self;
        let vendored = author.workspace.join("tools/tool");
        copy_files(&author.release_with("tool", number, patch), &vendored);
        author.install(&vendored, &["--trust", "--enable"]).succeeds();
        author.run(&["sync", "--write"]).succeeds();
        copy_files(&author.workspace, &member.workspace);
    }
}

fn copy_files(from: &Path, to: &Path) {
    let entries = WalkDir::new(from).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        write(to.join(file.path().strip_prefix(from).unwrap()), fs::read(file.path()).unwrap());
    }
}

#[test]
fn a_second_home_gets_the_same_files_and_only_in_that_workspace() {
    let Team { author, member } = Team::sharing(reaching(&[ORIGIN]));
    let written = fs::read_to_string(lock(&author)).unwrap();
    assert_lacks(&written, author.root.to_str().unwrap());
    member.run(&["sync"]).exits(3).says(ORIGIN).says("--allow");
    member.assert_is_empty();

    member.run(&["sync", "--allow"]).succeeds();
    member.assert_runs("tool", 1);
    assert_eq!(member.info("tool")["digest"], author.info("tool")["digest"]);
    member.run(&["call", "tool", "run", "{}", "--workspace", "../sibling"]).fails().says("off");
    member.run(&["sync"]).succeeds();
    member.run(&["sync", "--write"]).succeeds();
    assert_eq!(fs::read_to_string(lock(&member)).unwrap(), written);
}

#[test]
fn every_change_is_asked_about_even_with_no_permissions() {
    let team = Team::sharing(json!({}));
    let member = &team.member;
    member.run(&["sync"]).exits(3);
    member.assert_is_empty();
    member.run(&["sync", "--allow"]).succeeds();

    team.publish(2, json!({}));
    assert_eq!(texts(&member.run(&["sync", "--json"]).exits(3).json(), "result"), ["waiting"]);
    member.assert_runs("tool", 1);
    member.run(&["sync", "--allow"]).succeeds();
    member.assert_runs("tool", 2);

    member.run(&["disable", "tool", "--scope", "workspace"]).succeeds();
    member.run(&["sync"]).exits(3);
    member.call_run("tool").fails();
    member.run(&["sync", "--allow"]).succeeds();
    member.assert_runs("tool", 2);
}

#[test]
fn check_reports_each_difference_and_changes_nothing() {
    let team = Team::sharing(json!({}));
    let member = &team.member;
    let drift = || texts(&member.run(&["sync", "--check", "--json"]).fails().json(), "drift");
    assert_eq!(drift(), ["missing"]);
    member.assert_is_empty();
    member.run(&["sync", "--allow"]).succeeds();
    member.update_to("personal", 1);
    member.run(&["sync", "--check"]).succeeds();
    member.run(&["disable", "tool", "--scope", "workspace"]).succeeds();
    assert_eq!(drift(), ["off"]);
    team.publish(2, json!({}));
    assert_eq!(drift(), ["different"]);
    assert_eq!(member.info("tool")["version"], "1.0.0");
    member.run(&["sync", "--check", "--write"]).exits(2);
}

#[test]
fn write_names_only_what_is_on_here_and_warns_of_outside_sources() {
    let machine = Machine::with(&["b", "off", "a"]);
    machine.run(&["disable", "off", "--scope", "workspace"]).succeeds();
    machine.run(&["sync", "--write"]).succeeds().says("outside the project");
    let written: Value = serde_json::from_slice(&fs::read(lock(&machine)).unwrap()).unwrap();
    assert_eq!(texts(&written["plugins"], "id"), ["a", "b"]);
}

#[test]
fn files_with_another_digest_are_refused() {
    let Team { member, .. } = Team::sharing(json!({}));
    let extra = member.write("tools/tool/extra.txt", "unreviewed");
    member.run(&["sync", "--trust"]).fails().says("digest");
    member.assert_is_empty();
    fs::remove_file(extra).unwrap();
    member.run(&["sync", "--allow"]).succeeds();
}

#[test]
fn the_locks_permissions_and_level_are_a_ceiling() {
    let team = Team::sharing(json!({}));
    for (patch, key, lower, named) in [
        (reaching(&[ORIGIN]), "permissions", json!([]), ORIGIN),
        (hook("true"), "access", json!("sandboxed"), "full"),
    ] {
        team.publish(1, patch);
        for machine in [&team.member, &team.author] {
            edit_json(&lock(machine), |lock| lock["plugins"][0][key] = lower.clone());
        }
        team.member.run(&["sync", "--trust"]).fails().says(named);
        team.member.assert_is_empty();
        team.author.run(&["sync", "--check"]).fails().says(named);
    }
}

#[test]
fn room_under_the_ceiling_grants_nothing() {
    let Team { member, .. } = Team::sharing(json!({}));
    edit_json(&lock(&member), |lock| {
        lock["plugins"][0]["permissions"] = json!([format!("network:{ORIGIN}")]);
        lock["plugins"][0]["access"] = "full".into();
    });
    member.run(&["sync", "--trust"]).succeeds();
    let info = member.info("tool");
    assert_eq!((&info["permissions"], &info["access"]), (&json!([]), &json!("sandboxed")));
}

#[test]
fn every_change_to_a_plugin_with_full_access_needs_trust() {
    let team = Team::sharing(hook("true"));
    let member = &team.member;
    member.run(&["sync", "--allow"]).exits(3).says("--trust");
    member.assert_is_empty();
    member.run(&["sync", "--trust"]).succeeds();
    assert_eq!(member.info("tool")["access"], "full");

    team.publish(2, hook("true"));
    member.run(&["sync", "--allow"]).exits(3).says("--trust");
    member.assert_runs("tool", 1);
}

#[test]
fn going_back_to_the_kept_copy_needs_consent_and_obeys_the_ceiling() {
    let Team { member, .. } = Team::sharing(hook("true"));
    member.run(&["sync", "--trust"]).succeeds();
    let vendored = member.workspace.join("tools/tool");
    copy_files(&member.release("tool", 2), &vendored);
    member.install(&vendored, &[]).succeeds();
    member.run(&["sync", "--allow"]).exits(3).says("--trust");

    let honest = fs::read(lock(&member)).unwrap();
    edit_json(&lock(&member), |lock| {
        lock["plugins"][0]["permissions"] = json!([]);
        lock["plugins"][0]["access"] = "sandboxed".into();
    });
    member.run(&["sync", "--allow"]).fails().says("full");
    member.assert_runs("tool", 2);
    write(lock(&member), honest);
    member.run(&["sync", "--trust"]).succeeds();
    member.assert_runs("tool", 1);
}

#[test]
fn sync_does_not_lift_the_master_switch() {
    let Team { member, .. } = Team::sharing(json!({}));
    member.run(&["sync", "--allow"]).succeeds();
    member.run(&["disable", "tool"]).succeeds();
    member.run(&["sync", "--trust"]).fails().says("off everywhere");
    member.call_run("tool").fails();
}

#[test]
fn a_damaged_lock_is_named_and_one_from_windows_works() {
    let Team { member, .. } = Team::sharing(json!({}));
    let whole = fs::read_to_string(lock(&member)).unwrap();
    let entry = &serde_json::from_str::<Value>(&whole).unwrap()["plugins"][0];
    let digest = entry["digest"].as_str().unwrap();
    for damaged in [
        String::new(),
        whole[..whole.len() / 2].into(),
        format!("<<<<<<< HEAD\n{whole}"),
        whole.replace(digest, "../elsewhere"),
        whole.replace("permissions", "permisions"),
        json!({"version": 99, "plugins": [entry]}).to_string(),
        json!({"version": 1, "plugins": [entry, entry]}).to_string(),
    ] {
        write(lock(&member), &damaged);
        for option in ["--trust", "--check"] {
            member.run(&["sync", option]).fails().says("plugpen.lock");
        }
        assert_eq!(fs::read_to_string(lock(&member)).unwrap(), damaged);
    }
    member.assert_is_empty();
    write(lock(&member), format!("\u{FEFF}{}", whole.replace('\n', "\r\n")));
    member.run(&["sync", "--allow"]).succeeds();
    member.assert_runs("tool", 1);
}

#[test]
fn a_lock_that_is_missing_or_not_a_file_is_refused() {
    let machine = Machine::new();
    machine.run(&["sync"]).fails().says("sync --write");
    run(Command::new("mkfifo").arg(lock(&machine)), "").succeeds();
    machine.run(&["sync"]).fails().says("plugpen.lock");
    fs::remove_file(lock(&machine)).unwrap();
    fs::create_dir(lock(&machine)).unwrap();
    for option in ["--allow", "--check", "--write"] {
        machine.run(&["sync", option]).fails().says("plugpen.lock");
    }
    fs::remove_dir(lock(&machine)).unwrap();
    machine.run(&["sync", "--write"]).succeeds();
    machine.run(&["sync"]).succeeds();
}

#[test]
fn a_lock_that_is_a_link_neither_shows_nor_changes_its_target() {
    let machine = Machine::with(&["tool"]);
    let content = r#"{"version": "private-words"}"#;
    let target = write(machine.sibling.join("private.json"), content);
    symlink(&target, lock(&machine)).unwrap();
    let refusal = machine.run(&["sync"]).fails();
    machine.run(&["sync", "--write"]).succeeds();
    assert_eq!(fs::read_to_string(target).unwrap(), content);
    machine.run(&["sync", "--check"]).succeeds();
    refusal.never_says("private-words");
}
