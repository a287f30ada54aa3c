//! An example adapter, installed and pointed at a stand-in for its service.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::support::site::respond;
use crate::support::{Scratch, example, wait_until};

pub const TOKEN: &str = "1234:stand-in-token";

/// A home where `name` has [`TOKEN`] and these settings.
pub fn installed(name: &str, settings: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.install(example(name), json!({}));
    for (key, value) in settings.iter().chain(&[("token", TOKEN)]) {
        scratch.run(&["settings", name, "set", key, value]).succeeds();
    }
    scratch
}

/// Connects `name/bot`, and binds everyone in `chat` to the session `s`.
pub fn bind(scratch: &Scratch, name: &str, chat: &str) {
    scratch.im(&format!("connect {name}/bot")).succeeds();
    scratch.im(&format!("bind {name}/bot --scope chat --session s -- {chat}")).succeeds();
}

/// The records of `s`, once the last of them says `text`.
#[track_caller]
pub fn records_until(scratch: &Scratch, text: &str) -> Vec<Value> {
    wait_until(text, || scratch.recorded_texts("s").last().is_some_and(|last| last == text));
    scratch.records("s")
}

/// What the one bound chat says of a send.
pub fn send(scratch: &Scratch, text: &str, options: &[&str]) -> Value {
    let run = scratch.im_with("send --json --session s", &[options, &["--", text]].concat());
    run.json()["channels"][0].take()
}

/// The codes of what `im list` reports for `name/bot`.
pub fn troubles(scratch: &Scratch, name: &str) -> Vec<Value> {
    let status = scratch.adapter(&format!("{name}/bot"));
    status["diagnostics"].as_array().unwrap().iter().map(|report| report["code"].clone()).collect()
}

/// Each part's kind, with its text or its file's name.
pub fn outline(record: &Value) -> Vec<String> {
    let describe = |part: &Value| {
        let words = part["text"].as_str().or(part["file"]["name"].as_str());
        format!("{} {}", part["kind"].as_str().unwrap(), words.unwrap_or_else(|| panic!("{part}")))
    };
    record["parts"].as_array().unwrap().iter().map(describe).collect()
}

pub fn answer(out: &mut dyn Write, status: u16, body: Value) -> io::Result<()> {
    respond(out, status, &["content-type: application/json"], body.to_string())
}
