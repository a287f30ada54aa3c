//! Neither a project nor another source gets the benefit of what the user chose for a plugin.

use std::fs;

use serde_json::json;

use super::machine::{Machine, edit_json, hook};
use crate::support::site::Site;
use crate::support::write;

#[test]
fn a_bare_word_never_installs_a_projects_folder_with_full_access() {
    let machine = Machine::new();
    fs::rename(machine.text_release("notes", 1, hook("true")), machine.workspace.join("notes"))
        .unwrap();
    machine.run(&["install", "notes", "--trust"]).fails().says("./notes");
    machine.assert_is_empty();
    machine.run(&["install", "./notes", "--trust"]).succeeds();
}

#[test]
fn a_server_that_a_lock_file_names_is_contacted_only_with_consent() {
    let (machine, site) = (Machine::with(&["tool"]), Site::new());
    machine.run(&["sync", "--write"]).succeeds();
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    edit_json(&machine.workspace.join("plugpen.lock"), |lock| {
        lock["plugins"][0]["source"] = site.url("/tool.zip").into()
    });
    machine.run(&["sync"]).exits(3).says("fetch tool");
    assert_eq!(site.connections(), 0);
    machine.run(&["sync", "--allow"]).fails();
    assert_eq!(site.connections(), 1);
}

#[test]
fn another_source_keeps_the_master_switch_and_the_revocations() {
    let machine = Machine::with(&["tool"]);
    machine.write("notes/a.txt", "");
    machine.run(&["grant", "tool", "--read", "notes"]).succeeds();
    machine.run(&["revoke", "tool", "--read", "private"]).succeeds();
    machine.run(&["disable", "tool"]).succeeds();
    let other = machine.sibling.join("tool");
    fs::rename(machine.release("tool", 2), &other).unwrap();
    machine.install(&other, &["--allow"]).succeeds();
    let kept = json!([{"effect": "revoke", "permission": {"read": "private"}}]);
    assert_eq!(machine.info("tool")["rules"], kept);
    machine.run(&["enable", "tool", "--scope", "workspace"]).fails().says("off everywhere");
}

#[test]
fn an_empty_folder_is_no_part_of_a_package() {
    let machine = Machine::new();
    let source = machine.source("tools");
    write(source.join(".claude-plugin/plugin.json"), r#"{"name": "tools"}"#);
    fs::create_dir(source.join("bin")).unwrap();
    machine.install(&source, &[]).succeeds();
    write(source.join("bin/run"), "");
    machine.install(&source, &["--allow"]).exits(3).says("--trust");
}

#[test]
fn a_plugin_at_the_top_of_its_project_matches_its_own_lock_file() {
    let machine = Machine::new();
    let project = machine.release("tool", 1);
    let here = |arguments: &[&str]| {
        machine.run(&[arguments, &["--workspace", project.to_str().unwrap()]].concat())
    };
    machine.install(&project, &["--enable"]).succeeds();
    here(&["sync", "--write"]).succeeds();
    machine.run(&["remove", "tool", "--yes"]).succeeds();
    here(&["sync", "--check"]).fails();
    here(&["sync", "--allow"]).succeeds();
    here(&["sync", "--check"]).succeeds();
}

#[test]
fn a_list_that_is_moved_aside_costs_no_copy() {
    let machine = Machine::with(&["tool"]);
    let (list, aside) = (machine.home.join("installed.json"), machine.root.join("aside.json"));
    let mut server = machine.serve();
    fs::rename(&list, &aside).unwrap();
    server.receive(|message| message["method"] == "notifications/tools/list_changed");
    // The server tidies up on the turn after the one that saw the change.
    std::thread::sleep(std::time::Duration::from_millis(600));
    fs::rename(&aside, &list).unwrap();
    machine.assert_runs("tool", 1);
}
