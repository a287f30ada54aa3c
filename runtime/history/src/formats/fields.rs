//! Takes what is needed from JSON of any shape, and from file names.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::check::start;

const MAX_PROMPT_TITLE: usize = 160;

/// Moves a field out. It is null if there is none, or if `value` is no object.
pub(super) fn take(value: &mut Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or_default()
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
