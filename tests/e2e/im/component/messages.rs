//! The `messages` import, which only a tool with the permission can use.

use serde_json::{Value, json};

use super::{Line, SECRET, listener};
use crate::support::{Run, assert_has, run};

impl Line {
    fn tell(&self, session: &str, arguments: Value) -> Run {
        self.scratch.run(&["call", "relay", "tell", &arguments.to_string(), "--session", session])
    }

    fn last_call(&self) -> Value {
        self.audit().into_iter().rfind(|record| record["tool"] == "tell").unwrap()
    }
}

#[test]
fn a_tool_sends_to_its_own_sessions_chat_without_its_secrets() {
    let line = Line::with(json!({"messages": true, "secrets": {"token": "reveal"}}), json!({}));
    line.tell("other", json!({"text": "astray"})).fails().says("bound");
    let sent = line.tell("s", json!({"text": "<TOKEN>", "file": "[TOKEN]"}));
    assert_eq!(sent.succeeds().json(), json!([true]));
    let (mut sender, masked) = (line.site.accept(), "*".repeat(SECRET.len()));
    assert_eq!([sender.text(), sender.text()], [format!("<{masked}>"), format!("[{masked}]")]);
    assert_eq!(line.last_call()["needs"]["messages"], true);
    let suggested = line.scratch.run(&["audit", "relay", "--suggest", "--json"]).json();
    assert_eq!(suggested["permissions"]["messages"], true);
}

#[test]
fn without_the_permission_a_send_is_refused_until_it_is_granted() {
    let line = Line::new();
    let tell = || line.tell("s", json!({"text": "hello"}));
    tell().fails().says("refused sending to").says("plugpen grant relay --messages");
    assert_eq!(line.last_call()["outcome"], "refused");
    assert_eq!(line.scratch.records("s").len(), 0);

    line.scratch.run(&["grant", "relay", "--messages"]).succeeds();
    listener(&line.site);
    tell().succeeds();
    line.scratch.run(&["revoke", "relay", "--messages"]).succeeds();
    tell().fails().says("refused sending to");
    assert_eq!(line.scratch.recorded_texts("s"), ["hello"]);
}

#[test]
fn a_call_sends_at_most_16_times() {
    let line = Line::with(json!({"messages": true}), json!({}));
    line.tell("s", json!({"text": "again", "times": 17})).fails().says("limit of 16 sends");
    assert_eq!(line.scratch.records("s").len(), 16);
}

#[test]
fn hooks_and_adapters_cannot_send_even_with_the_permission() {
    let mut line = Line::with(json!({"messages": true}), json!({}));
    line.is_ended_by("tell hello", "only a tool's call");
    let event = "UserPromptSubmit";
    let payload = json!({"hook_event_name": event, "session_id": "s", "cwd": line.scratch.workspace, "prompt": "hello"});
    let hook = &mut line.scratch.command(&["hook", event, "--agent", "claude"]);
    run(hook, payload.to_string()).succeeds().says("only a tool's call");
    assert_eq!(line.scratch.records("s").len(), 0);
    let audit = line.audit();
    let refused = audit.iter().filter(|record| record["refused"][0]["reason"] == "not-a-tool");
    let parts = Vec::from_iter(refused.map(|record| record["tool"].as_str().unwrap()));
    assert_has(&parts.join(" "), "im:line hook:UserPromptSubmit");
}
