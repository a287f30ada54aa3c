//! The client against agents that follow a script.

use std::collections::VecDeque;
use std::future::{pending, ready};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use plugpen_acp::{Agent, Answer, Error, Limits, Part, Permission, Wire};
use serde_json::{Value, json};

const LIMITS: Limits =
    Limits { start: Duration::from_secs(30), silence: Duration::from_millis(20), answer_bytes: 24 };

/// Prints the next group of lines each time that it is sent one.
struct Script {
    groups: VecDeque<Vec<Value>>,
    printed: VecDeque<Value>,
    heard: Sender<Value>,
}

impl Wire for Script {
    fn send(&mut self, message: &Value) {
        self.heard.send(message.clone()).ok();
        self.printed.extend(self.groups.pop_front().unwrap_or_default());
    }

    async fn receive(&mut self) -> Result<Vec<u8>, String> {
        match self.printed.pop_front() {
            Some(Value::String(noise)) => Ok(noise.into()),
            Some(message) => Ok(message.to_string().into()),
            None => pending().await,
        }
    }
}

fn script(groups: Vec<Vec<Value>>) -> (Script, Receiver<Value>) {
    let (heard, sent) = channel();
    (Script { groups: groups.into(), printed: VecDeque::new(), heard }, sent)
}

fn result(id: u8, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn error(id: u8, code: i32) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}})
}

fn greeting(capabilities: Value) -> Vec<Value> {
    vec![result(1, json!({"protocolVersion": 1, "agentCapabilities": capabilities}))]
}

fn update(update: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn chunk(kind: &str, text: &str) -> Value {
    update(
        json!({"sessionUpdate": format!("agent_{kind}_chunk"), "content": {"type": "text", "text": text}}),
    )
}

fn call(arguments: &str) -> Value {
    let content = json!([{"type": "content", "content": {"type": "text", "text": arguments}}]);
    update(
        json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Edit", "content": content}),
    )
}

fn asks(id: &str, kinds: &[&str]) -> Value {
    let options: Vec<_> =
        kinds.iter().map(|kind| json!({"optionId": kind, "name": kind, "kind": kind})).collect();
    let diff = json!({"type": "diff", "path": "/f", "oldText": "a\nb\nc", "newText": "a\nB\nc"});
    let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "c", "content": [diff]}, "options": options});
    json!({"jsonrpc": "2.0", "id": id, "method": "session/request_permission", "params": params})
}

fn end() -> Value {
    result(3, json!({"stopReason": "end_turn"}))
}

/// An agent with an open session, and what it is sent from then on.
async fn opened(turn: Vec<Vec<Value>>) -> (Agent<Script>, Receiver<Value>) {
    let start = vec![greeting(json!({})), vec![result(2, json!({"sessionId": "s"}))]];
    let (wire, sent) = script([start, turn].concat());
    let mut agent = Agent::greet(wire, LIMITS).await.unwrap();
    agent.open(Path::new("/"), &[], None).await.unwrap();
    let offered = &sent.try_iter().collect::<Vec<_>>()[0]["params"]["clientCapabilities"];
    assert!(!offered.to_string().contains("true"), "{offered}");
    (agent, sent)
}

async fn answer_to(mut lines: Vec<Value>) -> Answer {
    lines.push(end());
    opened(vec![lines]).await.0.prompt(Vec::new(), |_| ready(false)).await.unwrap()
}

#[tokio::test]
async fn an_answer_is_the_messages_without_thoughts_or_noise() {
    let (noise, stale) = (json!("Welcome!"), result(2, json!({})));
    let [a, b, c] = ["Let me ", "see.", "Done."].map(|text| chunk("message", text));
    let answer = answer_to(vec![noise, chunk("thought", "Hm."), a, stale, b, call(""), c]).await;
    assert_eq!((&*answer.text, answer.is_cut), ("Let me see.\n\nDone.", false));
}

#[tokio::test]
async fn a_long_answer_keeps_the_start_of_its_last_message() {
    let long = chunk("message", &format!("x{}", "é".repeat(20)));
    let answer =
        answer_to(vec![chunk("message", "First."), call(""), long, chunk("message", "y")]).await;
    assert_eq!((answer.text, answer.is_cut), (format!("x{}", "é".repeat(11)), true));
}

#[tokio::test]
async fn text_is_never_a_command_of_the_agent() {
    let (mut agent, sent) = opened(vec![vec![end()]]).await;
    let parts = [" ", "\n/yolo", "/tmp"].map(|text| Part::Text(text.into()));
    agent.prompt(parts.into(), |_| ready(false)).await.unwrap();
    let prompt = &sent.recv().unwrap()["params"]["prompt"];
    assert_eq!([&prompt[1]["text"], &prompt[2]["text"]], ["Message: \n/yolo", "/tmp"]);
}

#[tokio::test]
async fn only_an_option_for_once_is_chosen() {
    let all = ["allow_always", "reject_always", "allow_once", "reject_once"];
    for (kinds, is_allowed, chosen) in [
        (&all[..], true, json!("allow_once")),
        (&all[..], false, json!("reject_once")),
        (&all[..2], true, Value::Null),
    ] {
        let (mut agent, sent) = opened(vec![vec![call("{}"), asks("q", kinds)], vec![end()]]).await;
        let decide = |permission: Permission| {
            assert_eq!(permission.details, ["Edit", "/f\n- b\n+ B", "{}"]);
            async move {
                tokio::time::sleep(LIMITS.silence * 2).await;
                is_allowed
            }
        };
        agent.prompt(Vec::new(), decide).await.unwrap();
        assert_eq!(sent.try_iter().last().unwrap()["result"]["outcome"]["optionId"], chosen);
    }
}

#[tokio::test]
async fn a_decision_is_not_passed_on_to_the_next_request() {
    let withdrawal =
        json!({"jsonrpc": "2.0", "method": "$/cancel_request", "params": {"requestId": "a"}});
    let [a, b] = ["a", "b"].map(|id| asks(id, &["allow_once", "reject_once"]));
    let (mut agent, sent) = opened(vec![vec![a, b, withdrawal], vec![], vec![end()]]).await;
    let mut decisions = [true, false].into_iter();
    let decide = |_| {
        let is_allowed = decisions.next().unwrap();
        async move {
            tokio::time::sleep(LIMITS.silence).await;
            is_allowed
        }
    };
    agent.prompt(Vec::new(), decide).await.unwrap();
    let outcomes: Vec<_> =
        sent.try_iter().skip(1).map(|sent| sent["result"]["outcome"].clone()).collect();
    let refused = json!({"outcome": "selected", "optionId": "reject_once"});
    assert_eq!(outcomes, [json!({"outcome": "cancelled"}), refused]);
}

#[tokio::test]
async fn files_are_not_read_for_it_and_silence_cancels_the_turn() {
    let read =
        json!({"jsonrpc": "2.0", "id": 0, "method": "fs/read_text_file", "params": {"path": "/f"}});
    let (mut agent, sent) = opened(vec![vec![read]]).await;
    assert_eq!(agent.prompt(Vec::new(), |_| ready(true)).await, Err(Error::Silent(LIMITS.silence)));
    let sent: Vec<_> = sent.try_iter().collect();
    assert_eq!(sent[1]["error"]["code"], -32601);
    assert_eq!(sent[2]["method"], "session/cancel");
}

#[tokio::test]
async fn replayed_history_is_no_answer() {
    let load = vec![chunk("message", "Old."), result(2, Value::Null), chunk("message", "Late.")];
    let turn = vec![chunk("message", "New."), end()];
    let (wire, _) = script(vec![greeting(json!({"loadSession": true})), load, turn]);
    let mut agent = Agent::greet(wire, LIMITS).await.unwrap();
    assert_eq!(agent.open(Path::new("/"), &[], Some("s")).await.unwrap(), "s");
    assert_eq!(agent.prompt(Vec::new(), |_| ready(false)).await.unwrap().text, "New.");
}

#[tokio::test]
async fn a_lost_session_is_replaced_unless_a_login_is_needed() {
    for (code, expected) in [(-32002, Ok("new".into())), (-32000, Err(Error::NeedsLogin))] {
        let resumes = greeting(json!({"sessionCapabilities": {"resume": {}}}));
        let new = vec![result(3, json!({"sessionId": "new"}))];
        let (wire, _) = script(vec![resumes, vec![error(2, code)], new]);
        let mut agent = Agent::greet(wire, LIMITS).await.unwrap();
        assert_eq!(agent.open(Path::new("/"), &[], Some("s")).await, expected);
    }
}

#[tokio::test]
async fn another_program_is_no_agent() {
    let limits = Limits { start: LIMITS.silence, ..LIMITS };
    for printed in
        [json!("$ "), error(1, -32601), result(1, json!({"protocolVersion": "2025-06-18"}))]
    {
        let greeted = Agent::greet(script(vec![vec![printed]]).0, limits).await;
        assert!(matches!(greeted.err(), Some(Error::NotAnAgent(_))));
    }
}
