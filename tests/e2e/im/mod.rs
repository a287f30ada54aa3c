//! Chats, through a Node adapter whose service is a folder of files, and through components.

mod agent;
mod agent_approvals;
mod bindings;
mod component;
mod connections;
mod example;
mod inbound;
mod matrix;
mod onebot;
mod outbound;
mod telegram;
mod tools;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, wait_until};

const ADAPTER: &str = include_str!("adapter.mjs");

impl Scratch {
    /// `plugpen im`, with words that are a space apart.
    pub fn im(&self, words: &str) -> Run {
        self.im_with(words, &[])
    }

    pub fn im_with(&self, words: &str, more: &[&str]) -> Run {
        let words = ["im"].into_iter().chain(words.split(' ')).chain(more.iter().copied());
        self.run(&words.collect::<Vec<_>>())
    }

    /// One adapter of `im list --json`.
    #[track_caller]
    pub fn adapter(&self, id: &str) -> Value {
        let all = self.im("list --json").succeeds().json();
        all.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone()
    }

    /// All the records of a session, the oldest first.
    #[track_caller]
    pub fn records(&self, session: &str) -> Vec<Value> {
        let page = self.im(&format!("history --json --limit 1000000 --session {session}"));
        page.succeeds().json()["messages"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn recorded_texts(&self, session: &str) -> Vec<String> {
        self.records(session).iter().map(|it| it["text"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn kill_daemon(&self) {
        let pid = self.run(&["daemon", "status", "--json"]).succeeds().json()["pid"].as_i64();
        let pid = rustix::process::Pid::from_raw(pid.unwrap() as i32).unwrap();
        rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
        wait_until("the daemon is gone", || {
            self.run(&["daemon", "status", "--json"]).stdout.contains("\"running\": false")
        });
    }
}

/// A home with the adapter `chat/bot`, whose account is `bot`. Its daemon ends with the home.
pub struct Chat {
    pub scratch: Scratch,
    service: PathBuf,
}

impl Chat {
    fn connected() -> Self {
        Self::connected_with(json!({}))
    }

    /// `patch` goes into the adapter's definition.
    fn connected_with(patch: Value) -> Self {
        let chat = Self::installed(patch, json!({}));
        chat.scratch.im("connect chat/bot").succeeds();
        chat
    }

    /// With the private chat `ann` bound to the session `s`.
    pub fn bound(patch: Value) -> Self {
        let chat = Self::connected_with(patch);
        chat.scratch.im("bind chat/bot ann --sender ann --session s").succeeds();
        chat
    }

    fn installed(patch: Value, kiki: Value) -> Self {
        let scratch = crate::node::scratch_with("");
        let chat = Self { service: scratch.root.join("service"), scratch };
        fs::create_dir(&chat.service).unwrap();
        chat.install("chat", patch, kiki);
        chat
    }

    /// `more` goes under `x-kiki`.
    fn install(&self, id: &str, patch: Value, more: Value) {
        let mut adapter = json!({
            "schemaVersion": 1, "id": "bot", "label": "Files", "inbound": true, "outbound": true,
            "listenerRealm": "files", "maxInboundBytes": 8 << 20, "supportsReply": true,
            "supportsMentions": true, "supportsHistory": true, "supportsButtons": true, "supportsEdit": true,
            "mediaCapabilities": [{"kind": "file"}, {"kind": "image", "mimeTypes": ["image/*"]}],
        });
        merge(&mut adapter, patch);
        let text = json!({"type": "string"});
        let object = |properties| json!({"type": "object", "properties": properties});
        let mut kiki = json!({
            "engines": {"kiki": ">=0.4.3"},
            "entry": "./entry.mjs",
            "settings": {"schemaVersion": 1, "schema": object(json!({"account": text, "targets": text}))},
            "tools": [{"schemaVersion": 1, "name": "run", "description": "Runs code.", "parameters": object(json!({"code": text}))}],
            "imAdapters": [adapter],
        });
        merge(&mut kiki, more);
        let manifest =
            json!({"name": id, "version": "1.0.0", "description": self.service, "x-kiki": kiki});
        let files = [("kimi.plugin.json", &*manifest.to_string()), ("entry.mjs", ADAPTER)];
        self.scratch
            .install_from(&self.scratch.files(id, &files), &["--trust", "--enable"])
            .succeeds();
    }

    /// Adds events to the service, and returns the number of the last.
    fn post(&self, events: &[Value]) -> usize {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        let inbox = File::options().create(true).append(true).open(self.service.join("inbox"));
        inbox.unwrap().write_all(lines.as_bytes()).unwrap();
        self.notes("inbox").len()
    }

    /// Like `post`, and waits until plugpen has answered for the last. An error is why it was refused.
    #[track_caller]
    fn deliver(&self, events: &[Value]) -> Result<(), String> {
        let (cursor, mut settled) = (self.post(events), None);
        wait_until("the event is settled", || {
            settled = self.notes("settled").into_iter().find(|note| note["cursor"] == cursor);
            settled.is_some()
        });
        settled.unwrap()["error"].as_str().map_or(Ok(()), |error| Err(error.into()))
    }

    /// What the adapter has noted in `sent`, `starts`, `stops`, `settled` or `callbacks`.
    pub fn notes(&self, name: &str) -> Vec<Value> {
        let all = fs::read_to_string(self.service.join(name)).unwrap_or_default();
        let whole = all.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn sent_texts(&self) -> Vec<String> {
        self.notes("sent").iter().map(|it| it["text"].as_str().unwrap_or_default().into()).collect()
    }
}

fn merge(into: &mut Value, patch: Value) {
    into.as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
}

/// A text in the private chat that is named after its sender.
fn private(sender: &str, text: &str) -> Value {
    let identity =
        json!({"chatId": sender, "senderId": sender, "topicId": "0", "chatKind": "private"});
    json!({"kind": "text", "text": text, "identity": identity})
}

/// A text in the group `team`.
fn group(sender: &str, text: &str) -> Value {
    let identity =
        json!({"chatId": "team", "senderId": sender, "topicId": "0", "chatKind": "group"});
    json!({"kind": "text", "text": text, "identity": identity})
}

fn with(mut event: Value, patch: Value) -> Value {
    merge(&mut event, patch);
    event
}
