//! Where a plugin is on: a session over a workspace over the default, under a master switch.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::machine::{Machine, served};
use crate::support::{Run, Server, run};

const HERE: &[&str] = &[];
const IN_SESSION: &[&str] = &["--session", "chat"];
const ELSEWHERE: &[&str] = &["--workspace", "../sibling"];

const GLOBAL: &[&str] = &[];
const WORKSPACE: &[&str] = &["--scope", "workspace"];
const SESSION: &[&str] = &["--scope", "session", "--session", "chat"];

fn switch(machine: &Machine, verb: &str, scope: &[&str]) -> Run {
    machine.run(&[&[verb, "tool"], scope].concat())
}

fn reset(machine: &Machine, scope: &[&str]) {
    switch(machine, "disable", &[scope, &["--reset"]].concat()).succeeds();
}

/// Checks, by `list` and by a call, whether it is on in the session, here and elsewhere.
#[track_caller]
fn assert_on(machine: &Machine, expected: [bool; 3]) {
    for (place, is_on) in [IN_SESSION, HERE, ELSEWHERE].into_iter().zip(expected) {
        let list = machine.run(&[&["list", "--json"], place].concat()).json();
        assert_eq!(list[0]["enabled"], is_on, "{place:?}");
        machine.run(&[&["call", "tool", "run", "{}"], place].concat()).exits(i32::from(!is_on));
    }
}

#[test]
fn a_session_overrides_a_workspace_which_overrides_the_default() {
    let machine = Machine::with(&["tool"]);
    switch(&machine, "disable", WORKSPACE).succeeds();
    assert_on(&machine, [false, false, true]);
    switch(&machine, "enable", SESSION).succeeds();
    assert_on(&machine, [true, false, true]);
    machine.update_to("tool", 2);
    assert_on(&machine, [true, false, true]);
    reset(&machine, SESSION);
    assert_on(&machine, [false, false, true]);
    reset(&machine, WORKSPACE);
    switch(&machine, "disable", SESSION).succeeds();
    assert_on(&machine, [false, true, true]);
}

#[test]
fn a_first_install_is_off_and_can_be_turned_on_in_one_place() {
    let machine = Machine::new();
    machine.install(&machine.release("tool", 1), &[]).succeeds().says("plugpen enable tool");
    assert_on(&machine, [false; 3]);
    switch(&machine, "enable", SESSION).succeeds();
    assert_on(&machine, [true, false, false]);
    switch(&machine, "enable", WORKSPACE).succeeds();
    assert_on(&machine, [true, true, false]);
}

#[test]
fn the_master_switch_overrides_every_scope_and_keeps_their_choices() {
    let machine = Machine::with(&["tool"]);
    switch(&machine, "enable", WORKSPACE).succeeds();
    switch(&machine, "enable", SESSION).succeeds();
    switch(&machine, "disable", GLOBAL).succeeds();
    switch(&machine, "enable", SESSION).fails().says("off everywhere");
    machine.update_to("tool", 2);
    assert_on(&machine, [false; 3]);
    reset(&machine, GLOBAL);
    assert_on(&machine, [true, true, false]);
}

#[test]
fn info_says_which_scope_decided() {
    let machine = Machine::with(&["tool"]);
    let info = || machine.run(&["info", "tool", "--session", "chat"]).succeeds();
    info().says("on by default");
    switch(&machine, "disable", WORKSPACE).succeeds();
    info().says("off for this workspace").says("plugpen enable tool --scope workspace");
    switch(&machine, "enable", SESSION).succeeds();
    info().says("on for this session");
    switch(&machine, "disable", GLOBAL).succeeds();
    info().says("off everywhere");
}

#[test]
fn the_session_scope_needs_a_session_which_the_environment_may_name() {
    let machine = Machine::with(&["tool"]);
    let mut disable = machine.command(&["disable", "tool", "--scope", "session"]);
    run(&mut disable, "").exits(2).says("--session");
    run(disable.env("PLUGPEN_SESSION", "chat"), "").succeeds();
    assert_on(&machine, [false, true, true]);
}

#[test]
fn a_workspace_is_the_same_through_a_link() {
    let machine = Machine::with(&["tool"]);
    symlink(&machine.workspace, machine.root.join("link")).unwrap();
    switch(&machine, "disable", &[WORKSPACE, &["--workspace", "../link"]].concat()).succeeds();
    assert_on(&machine, [false, false, true]);
}

#[test]
fn running_servers_obey_their_own_scopes_from_the_next_call() {
    let machine = Machine::with(&["tool"]);
    let mut servers = [IN_SESSION, HERE, ELSEWHERE].map(|place| {
        let mut server = Server::start(&mut machine.command(&[&["serve"], place].concat()));
        server.initialize("2025-11-25");
        server
    });
    for (verb, scope, expected) in [
        ("disable", WORKSPACE, [false, false, true]),
        ("enable", SESSION, [true, false, true]),
        ("disable", GLOBAL, [false; 3]),
    ] {
        switch(&machine, verb, scope).succeeds();
        for (server, is_on) in servers.iter_mut().zip(expected) {
            let answer = server.request("tools/call", json!({"name": "tool_run", "arguments": {}}));
            assert_eq!(answer["result"]["content"][0]["text"] == "1", is_on, "{answer}");
            assert!(!answer.to_string().contains("plugpen enable"), "the model was told: {answer}");
            assert_eq!(served(server).contains(&"tool_run".into()), is_on);
        }
    }
}

#[test]
fn a_projects_files_enable_nothing() {
    let machine = Machine::with(&["tool"]);
    machine.run(&["sync", "--write"]).succeeds();
    let records = fs::read(machine.home.join("installed.json")).unwrap();
    for folder in [".", ".plugpen", ".kimi", ".kiki"] {
        machine.write(format!("{folder}/installed.json"), &records);
    }
    machine.write(".claude/settings.json", r#"{"enabledPlugins": {"tool": true}}"#);
    reset(&machine, GLOBAL);
    machine.run(&["reload"]).succeeds();
    assert_on(&machine, [false; 3]);
    assert!(!served(&mut machine.serve()).contains(&"tool_run".into()));
    switch(&machine, "enable", WORKSPACE).succeeds();
    machine.assert_runs("tool", 1);
}
