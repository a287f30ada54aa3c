//! JSON that anyone can write: an array of messages, or `{title, messages}`.

use std::path::Path;

use serde_json::Value;

use super::document::{self, Document};
use super::fields::{filled, has_ending, prompt_title, take};
use super::{Format, Opened, Sample};
use crate::error::Result;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Error, Losses, Mode, Role};

const MESSAGE: Lost =
    Lost("custom_message_not_imported", "Messages without a known role and a string of text");

pub(super) static FORMAT: Format = Format {
    id: "custom",
    label: "Custom JSON",
    version: "custom-records-v1",
    usual_home: |_| None,
    depth: 1,
    lists: |path| has_ending(path, ".json"),
    main_file: |path| path.into(),
    companions: |_| Vec::new(),
    glance: |path| document::glance(path, &["title"]),
    recognises,
    open,
};

struct Message {
    role: Role,
    text: String,
    /// Its other fields.
    rest: Value,
}

fn recognises(Sample { rows, start }: &Sample) -> bool {
    let has_messages = start.starts_with("[{") || start.contains(r#""messages":[{"#);
    // What other formats wrap around a role.
    let is_wrapped = [r#""info":{"#, r#""data":{"#].iter().any(|key| start.contains(key))
        || rows.iter().any(|row| row["role"].is_null() && row["messages"].is_null());
    has_messages && start.contains(r#""role":""#) && !is_wrapped
}

fn open(path: &Path, _: Mode) -> Result<Opened> {
    let mut document = Document::load(path)?;
    let title = filled(&document.value["title"]).map(String::from);
    let all = match document.value.is_array() {
        true => document.value.take(),
        false => take(&mut document.value, "messages"),
    };
    let Value::Array(all) = all else {
        return Err(Error::Empty(
            "it is neither an array of messages nor an object with one in `messages`".into(),
        ));
    };
    let (count, mut losses) = (all.len(), Losses::default());
    let messages: Vec<_> = all.into_iter().filter_map(message).collect();
    if messages.is_empty() {
        return Err(Error::Empty(
            "it has no message with a string in `text` or `content`, and a `role` of user, assistant, system, tool_call, tool or metadata".into(),
        ));
    }
    losses.lose(MESSAGE, count - messages.len());
    let mut prompts = messages.iter().filter(|message| message.role == Role::User);
    let title = title.or_else(|| prompts.find_map(|prompt| prompt_title(&prompt.text)));
    Ok(document.opened(title, losses, messages, emit))
}

fn message(mut rest: Value) -> Option<Message> {
    let role = serde_json::from_value(rest["role"].as_str()?.to_ascii_lowercase().into()).ok()?;
    let key = if rest["text"].is_null() { "content" } else { "text" };
    let Value::String(text) = take(&mut rest, key) else { return None };
    Some(Message { role, text, rest })
}

fn emit(Message { role, text, rest }: Message, output: &mut Output) {
    output.at(rest["timestamp"].as_str());
    let (name, id) = (rest["toolName"].as_str(), rest["toolCallId"].as_str());
    match role {
        Role::ToolCall => output.tool_call(name, id, text),
        Role::Tool => output.tool_result(name, id, text),
        _ => output.message(role, text),
    }
    // Chat APIs put calls beside the text.
    output.lose(Lost::UNKNOWN_BLOCK, rest["tool_calls"].as_array().map_or(0, Vec::len));
}
