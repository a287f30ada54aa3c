//! Takes what is needed from JSON of any shape, and from a quick look at a file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use plugpen_manifest::bounds::start;
use serde_json::Value;

use crate::lines::BOM;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Role, json};

pub(super) const BLANK: Lost = Lost("empty_message_not_imported", "Messages that say nothing");
const MAX_PROMPT_TITLE: usize = 160;
/// How much of a file is searched for a title in a list.
const GLANCE_BYTES: usize = 8 << 10;

/// Moves a field out. It is null if there is none, or if `value` is no object.
pub(super) fn take(value: &mut Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The items of an array. Anything else has none.
pub(super) fn items(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

/// Emits what should be a string of text, or counts why it gives no message.
pub(super) fn say(role: Role, text: Value, output: &mut Output) {
    match text {
        Value::String(text) if text.trim().is_empty() => output.lose(BLANK, 1),
        Value::String(text) => output.message(role, text),
        _ => output.lose(Lost::UNKNOWN_CONTENT, 1),
    }
}

/// A tool's input or output as text, which is empty if there is none.
pub(super) fn tool_text(value: Value) -> String {
    if value.is_null() { String::new() } else { json::text_of(value) }
}

/// A string that is not blank.
pub(super) fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// In ISO 8601. Some tools write 0 for a time that they do not know.
pub(super) fn time_of_milliseconds(milliseconds: Option<i64>) -> Option<String> {
    Some(Timestamp::from_millisecond(milliseconds.filter(|it| *it > 0)?).ok()?.to_string())
}

/// A prompt as a title, unless it is a slash command or opens with a tag, as injected text does.
pub(super) fn prompt_title(prompt: &str) -> Option<String> {
    let prompt = start(prompt.trim_start(), 8 * MAX_PROMPT_TITLE);
    let first = prompt.split_whitespace().next()?;
    let is_command = first.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    let line = prompt.split_whitespace().collect::<Vec<_>>().join(" ");
    (!is_command && !first.starts_with('<')).then(|| start(&line, MAX_PROMPT_TITLE).into())
}

/// Whether the file's name ends so, in any case.
pub(super) fn has_ending(path: &Path, ending: &str) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
}

/// Whether the file came with a package, as the JSON in a tool's extensions does.
pub(super) fn is_in_package(path: &Path) -> bool {
    path.iter().any(|name| name == "node_modules")
}

/// The start of a file, after any byte order mark.
pub(super) fn first_bytes(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(GLANCE_BYTES);
    File::open(path).ok()?.take(GLANCE_BYTES as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes.strip_prefix(BOM).unwrap_or(&bytes).into())
}
