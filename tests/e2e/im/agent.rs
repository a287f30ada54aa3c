//! Agents that a binding starts, played by a script.

use std::fs;

use serde_json::{Value, json};

use super::{Chat, group, private, with};
use crate::node::{NODE, is_alive};
use crate::support::{assert_has, assert_lacks, wait_until, write};

impl Chat {
    /// `config` goes into `config.toml`.
    pub(super) fn configured(config: &str) -> Self {
        let chat = Self::installed(json!({}), json!({}));
        let path = chat.scratch.home.join("config.toml");
        write(&path, format!("{}\n{config}", fs::read_to_string(&path).unwrap()));
        chat.scratch.im("connect chat/bot").succeeds();
        chat
    }

    fn with_agent() -> Self {
        let chat = Self::connected();
        chat.bind_agent("ann --sender ann --session s");
        chat
    }

    fn agent_command(&self) -> String {
        let script = write(self.service.join("agent.mjs"), include_str!("agent.mjs"));
        format!("{:?} {script:?} {:?}", NODE.trim(), self.service)
    }

    pub(super) fn bind_agent(&self, words: &str) {
        self.bind_command(words, &self.agent_command());
    }

    fn bind_command(&self, words: &str, command: &str) {
        let workspace = self.scratch.workspace.to_str().unwrap();
        let more = ["--agent", command, "--workspace", workspace, "--trust"];
        self.scratch.im_with(&format!("bind chat/bot {words}"), &more).succeeds();
    }

    /// The note of that number, counting from 1, once it is there.
    #[track_caller]
    pub(super) fn nth(&self, name: &str, number: usize) -> Value {
        wait_until(&format!("there are {number} of {name}"), || self.notes(name).len() >= number);
        self.notes(name).swap_remove(number - 1)
    }

    #[track_caller]
    pub(super) fn sent_text(&self, number: usize) -> String {
        self.nth("sent", number)["text"].as_str().unwrap().into()
    }

    /// The next text that is sent after Ann writes `text`.
    #[track_caller]
    fn reply_to(&self, text: &str) -> String {
        let number = self.notes("sent").len() + 1;
        self.post(&[private("ann", text)]);
        self.sent_text(number)
    }

    fn prompted(&self) -> Vec<String> {
        self.notes("prompts").iter().map(|it| it["said"].as_str().unwrap().into()).collect()
    }
}

#[track_caller]
fn wait_for_end(pid: &Value) {
    wait_until("the process has ended", || !is_alive(&pid.to_string()));
}

#[test]
fn the_first_message_starts_the_agent_and_gets_its_answer() {
    let chat = Chat::with_agent();
    chat.deliver(&[private("eve", "unbound")]).unwrap();
    assert!(chat.notes("sessions").is_empty());
    assert_eq!(chat.reply_to("hello"), "heard hello");
    chat.post(&[private("ann", "quiet")]);
    assert_eq!(chat.reply_to("again"), "heard again");
    assert_eq!(chat.prompted(), ["hello", "quiet", "again"]);
    assert_eq!(chat.nth("sent", 1)["code"], "answer");

    let [session] = &chat.notes("sessions")[..] else { panic!("one process serves every turn") };
    let workspace = json!(chat.scratch.workspace);
    assert_eq!([&session["cwd"], &session["folder"]], [&workspace; 2]);
    assert_eq!(session["variable"], "s");
    let program = fs::canonicalize(env!("CARGO_BIN_EXE_plugpen")).unwrap();
    assert_eq!(session["mcpServers"][0]["command"], json!(program));
    assert_eq!(session["mcpServers"][0]["args"], json!(["serve", "--session=s"]));
    chat.scratch.im("unbind chat/bot ann").succeeds();
    wait_for_end(&session["pid"]);
}

#[test]
fn parts_reach_the_agent_in_their_order() {
    let chat = Chat::with_agent();
    let media = |kind, name, media_type| json!({"kind": kind, "media": {"name": name, "mediaType": media_type, "text": "abc"}});
    let text = |text| json!({"kind": "text", "text": text});
    let parts = [
        text("before"),
        media("image", "a.png", "image/png"),
        text("between"),
        media("file", "b.pdf", "application/pdf"),
        text("after"),
    ];
    let identity = &private("ann", "")["identity"];
    chat.post(&[
        json!({"kind": "message", "sourceMessageId": "m", "identity": identity, "parts": parts}),
    ]);
    assert_eq!(chat.sent_text(1), "heard after");
    let prompt = &chat.nth("prompts", 1)["prompt"];
    assert_has(prompt[0]["text"].as_str().unwrap(), "before");
    assert_eq!(prompt[1], json!({"type": "image", "data": "YWJj", "mimeType": "image/png"}));
    assert_has(prompt[2]["text"].as_str().unwrap(), "between");
    let path = prompt[3]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "abc");
}

#[test]
fn another_members_file_is_named_and_not_linked() {
    let chat = Chat::connected();
    chat.bind_agent("team --sender ann --scope chat --policy always --session s");
    let media = json!({"name": "a.txt", "mediaType": "text/plain", "text": "abc"});
    let file = |sender| with(group(sender, "read"), json!({"kind": "file", "media": media}));
    chat.post(&[file("ann"), file("eve")]);
    let [own, other] = [1, 2].map(|number| chat.nth("prompts", number)["prompt"].to_string());
    assert_has(&own, "resource_link");
    assert_has(&other, "a.txt");
    assert_lacks(&other, "resource_link");
}

#[test]
fn an_idle_agent_is_stopped_and_goes_on_with_its_session() {
    let chat = Chat::configured("agent_idle_seconds = 1");
    chat.bind_agent("ann --sender ann --session s");
    assert_eq!(chat.reply_to("one"), "heard one");
    wait_for_end(&chat.nth("sessions", 1)["pid"]);
    assert_eq!(chat.reply_to("two"), "heard two");
    assert_eq!(chat.nth("sessions", 2)["sessionId"], "own");

    chat.bind_command("ann --sender ann --session s", &(chat.agent_command() + " another"));
    assert_eq!(chat.reply_to("three"), "heard three");
    assert_eq!(chat.notes("sessions").last().unwrap()["sessionId"], Value::Null);
}

#[test]
fn a_crash_is_told_without_its_cause_and_the_agent_starts_again() {
    let chat = Chat::with_agent();
    let notice = chat.reply_to("crash");
    assert_has(&notice, "The agent failed");
    assert_lacks(&notice, "private");
    chat.scratch.im("list").succeeds().says("exit status: 3").says("/private/key");
    let log = fs::read_to_string(chat.scratch.home.join("im/agent-log/000001.log"));
    assert_has(&log.unwrap(), "/private/key");
    assert_eq!(chat.reply_to("hello"), "heard hello");
    assert_eq!(chat.prompted(), ["crash", "hello"]);
    chat.scratch.im("list").succeeds().never_says("exit status");
}

#[test]
fn a_conversation_that_keeps_failing_is_replaced() {
    let chat = Chat::with_agent();
    (0..2).for_each(|_| assert_lacks(&chat.reply_to("fail"), "private"));
    assert_has(&chat.reply_to("fail"), "new conversation");
    chat.scratch.im("list").succeeds().says("no model at /private/model");
    assert_eq!(chat.reply_to("hello"), "heard hello");
    assert_eq!(chat.nth("sessions", 2)["sessionId"], Value::Null);
}

#[test]
fn a_turn_that_the_daemon_died_in_is_told_once_and_never_prompted_again() {
    let chat = Chat::with_agent();
    chat.deliver(&[private("ann", "hang"), private("ann", "next")]).unwrap();
    let child = chat.nth("children", 1);
    chat.scratch.kill_daemon();
    wait_for_end(&chat.nth("sessions", 1)["pid"]);
    wait_for_end(&child);
    chat.scratch.run(&["daemon", "start"]).succeeds();
    assert_has(&chat.sent_text(1), "interrupted");
    assert_eq!(chat.sent_text(2), "heard next");

    chat.scratch.kill_daemon();
    chat.scratch.run(&["daemon", "start"]).succeeds();
    assert_eq!(chat.reply_to("last"), "heard last");
    assert_eq!(chat.prompted(), ["hang", "next", "last"]);
}

#[test]
fn a_flood_in_one_chat_does_not_starve_another() {
    let chat = Chat::with_agent();
    chat.bind_agent("bob --sender bob --session s");
    chat.post(&[private("ann", "hold")]);
    chat.nth("prompts", 1);
    let flood: Vec<_> = (0..250).map(|number| private("ann", &format!("m{number}"))).collect();
    chat.post(&flood);
    chat.deliver(&[private("bob", "mine")]).unwrap();
    write(chat.service.join("go"), "");
    chat.nth("sent", 5);
    assert_eq!(chat.sent_texts(), ["held", "heard mine", "heard m99", "heard m199", "heard m249"]);
    assert_eq!(chat.nth("sent", 2)["identity"]["chatId"], "bob");
}

#[test]
fn an_agent_that_prints_without_pause_does_not_hold_up_another() {
    let chat = Chat::with_agent();
    chat.bind_agent("bob --sender bob --session other");
    chat.post(&[private("bob", "babble")]);
    chat.nth("prompts", 1);
    assert_eq!(chat.reply_to("hello"), "heard hello");
}

#[test]
fn messages_wait_for_an_agent_that_cannot_start() {
    let chat = Chat::connected();
    chat.bind_command("ann --sender ann --session s", ". ./start");
    let first = with(private("ann", "withdrawn"), json!({"sourceMessageId": "m"}));
    chat.post(&[first.clone(), private("ann", "hello")]);
    assert_eq!(chat.sent_text(1), "The agent cannot start. Messages are kept until it does.");
    chat.scratch.im("list").succeeds().says("./start");
    chat.deliver(&[with(first, json!({"operation": "retract"}))]).unwrap();
    chat.scratch.write("start", chat.agent_command());
    assert_eq!(chat.sent_text(2), "heard hello");
}
