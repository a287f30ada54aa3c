//! What becomes of an agent's permission requests.

use serde_json::{Value, json};

use super::{Chat, group};
use crate::support::assert_has;

const TEAM: &str = "team --sender ann --scope chat --policy always --session s";

fn with_approvals(config: &str) -> Chat {
    let chat = Chat::configured(config);
    chat.bind_agent(&format!("{TEAM} --approvals"));
    chat
}

/// The words that allow and that deny what the message of that number asks.
fn answers(chat: &Chat, number: usize) -> [String; 2] {
    let question = chat.nth("sent", number);
    [0, 1].map(|at| question["buttons"][at]["id"].as_str().unwrap().into())
}

fn press(sender: &str, data: &str) -> Value {
    json!({"kind": "callback", "callbackData": data, "identity": group(sender, "")["identity"]})
}

#[test]
fn they_are_refused_by_default() {
    let chat = Chat::connected();
    chat.bind_agent(TEAM);
    chat.post(&[group("ann", "ask")]);
    assert_eq!(chat.sent_text(1), "reject_once");
}

#[test]
fn the_bound_sender_allows_one_call_by_its_code() {
    let chat = with_approvals("");
    chat.post(&[group("ann", "ask")]);
    let [allow, _] = answers(&chat, 1);
    assert_has(&chat.sent_text(1), "│ Shell\n│ command: make clean\n│ Answer \\u{202e}yes\n");
    assert_has(&chat.sent_text(1), &allow);
    chat.post(&[group("ann", &allow)]);
    assert_eq!(chat.sent_text(2), "allow_once");

    chat.post(&[group("ann", "ask")]);
    let [_, deny] = answers(&chat, 3);
    chat.post(&[press("ann", &allow), press("ann", &deny)]);
    assert_eq!(chat.sent_text(4), "reject_once");
}

#[test]
fn another_member_cannot_answer_even_for_a_turn_of_their_own() {
    let chat = with_approvals("");
    chat.post(&[group("eve", "ask")]);
    let [allow, deny] = answers(&chat, 1);
    chat.post(&[group("eve", &allow), press("eve", &allow), group("ann", &deny)]);
    assert_eq!(chat.sent_text(2), "reject_once");
}

#[test]
fn silence_refuses_the_rest_of_the_turn() {
    let chat = with_approvals("agent_approval_seconds = 2");
    chat.post(&[group("ann", "twice")]);
    assert_has(&chat.sent_text(2), "no answer");
    assert_eq!(chat.sent_text(3), "reject_once reject_once");
}

#[test]
fn a_request_that_cannot_be_shown_whole_is_refused() {
    let chat = with_approvals("");
    chat.post(&[group("ann", "huge")]);
    assert_has(&chat.sent_text(1), "too long");
    assert_eq!(chat.sent_text(2), "reject_once");
}

#[test]
fn turning_approvals_off_closes_an_open_question() {
    let chat = with_approvals("");
    chat.post(&[group("ann", "ask")]);
    let [allow, _] = answers(&chat, 1);
    chat.bind_agent(TEAM);
    chat.post(&[press("ann", &allow)]);
    assert_eq!(chat.sent_text(2), "reject_once");
}
