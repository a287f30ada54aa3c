//! Every running server tells its client when the tools have changed, and only then.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::machine::{Machine, described, served};
use crate::support::Server;

/// Long enough for a server to look at its home a few times.
const QUIET_SPELL: Duration = Duration::from_millis(600);

fn is_change(message: &Value) -> bool {
    message["method"] == "notifications/tools/list_changed"
}

fn stateless() -> Value {
    json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }})
}

fn listening(machine: &Machine, wanted: Value) -> Server {
    let mut server = Server::start(&mut machine.command(&["serve"]));
    let mut params = stateless();
    params["notifications"] = wanted;
    let id = server.send("subscriptions/listen", params);
    let first = server.receive(|message| message["id"] == id || message["method"].is_string());
    assert_eq!(first["method"], "notifications/subscriptions/acknowledged", "{first}");
    server
}

/// The answer to a request comes after any notification that was already sent.
#[track_caller]
fn assert_was_not_told(server: &mut Server, params: Value) {
    server.result("tools/list", params);
    assert!(!server.unclaimed.iter().any(is_change), "{:?}", server.unclaimed);
}

#[test]
fn every_server_tells_of_each_change_to_its_tools() {
    let machine = Machine::with(&["tool"]);
    let mut first = Server::start(&mut machine.command(&["serve"]));
    assert_eq!(first.initialize("2024-11-05")["capabilities"]["tools"]["listChanged"], true);
    let mut servers =
        [first, machine.serve(), listening(&machine, json!({"toolsListChanged": true}))];
    let added = machine.release("added", 1);
    machine.release_with("tool", 2, described("Changed."));
    for change in [
        &["install", added.to_str().unwrap(), "--enable"][..],
        &["update", "tool"],
        &["rollback", "tool"],
        &["disable", "tool", "--scope", "workspace"],
        &["remove", "added", "--yes"],
    ] {
        machine.run(change).succeeds();
        for server in &mut servers {
            server.receive(is_change);
        }
    }
    assert!(!served(&mut servers[1]).iter().any(|name| name.ends_with("_run")));
    assert_was_not_told(&mut servers[1], json!({}));
    assert_was_not_told(&mut servers[2], stateless());
}

#[test]
fn a_change_that_leaves_the_tools_as_they_were_is_not_told() {
    let machine = Machine::with(&["tool"]);
    let mut legacy = machine.serve();
    let mut listener = listening(&machine, json!({"toolsListChanged": true}));
    machine.update_to("tool", 2);
    machine.update_to("off", 1);
    machine.run(&["reload"]).succeeds();
    machine.run(&["disable", "tool", "--scope", "session", "--session", "another"]).succeeds();
    thread::sleep(QUIET_SPELL);
    assert_was_not_told(&mut legacy, json!({}));
    assert_was_not_told(&mut listener, stateless());

    machine.run(&["enable", "off"]).succeeds();
    legacy.receive(is_change);
    listener.receive(is_change);
}

#[test]
fn a_stateless_client_that_did_not_ask_is_not_told() {
    let machine = Machine::with(&["tool"]);
    let mut silent = Server::start(&mut machine.command(&["serve"]));
    silent.result("tools/list", stateless());
    let mut uninterested = listening(&machine, json!({}));
    let mut listener = listening(&machine, json!({"toolsListChanged": true}));
    machine.run(&["disable", "tool"]).succeeds();
    listener.receive(is_change);
    thread::sleep(QUIET_SPELL);
    assert_was_not_told(&mut silent, stateless());
    assert_was_not_told(&mut uninterested, stateless());
}
