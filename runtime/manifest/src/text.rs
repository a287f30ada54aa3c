//! Keeps text from plugins and users as text, wherever it is shown.

use std::borrow::Cow;

use serde_json::Value;

/// Decodes a file as people save it: UTF-8, or what its byte-order mark says.
///
/// Returns `None` for any other encoding.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// Escapes all that could move a terminal's cursor or hide text, except line ends and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    escape(text, |c, rest| matches!(c, '\n' | '\t') || (c == '\r' && rest.starts_with("\r\n")))
}

/// Like [`lines`], for text that must not be able to start a line of its own.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, |_, _| false)
}

/// Makes JSON text safe for a terminal without changing the value that it encodes.
pub fn json(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c != '\n' && misleads(c) {
            let units = c.encode_utf16(&mut [0; 2]).to_vec();
            safe.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Removes Unicode tag characters, which a model reads and a person does not see.
pub fn strip_tags(text: &mut String) {
    // Every tag character starts with this byte, and almost no text has it.
    if text.as_bytes().contains(&0xF3) {
        text.retain(|c| !is_tag(c));
    }
}

/// Removes tag, direction and zero-width characters, so that a model and a reviewer read the same.
pub(crate) fn strip_invisible(text: &mut String) {
    if !text.is_ascii() {
        text.retain(|c| !is_tag(c) && !is_direction(c) && !is_zero_width(c));
    }
}

/// Removes what a person would not see from prose. Joiners stay, as part of Persian, Indic scripts and emoji.
pub fn strip_hidden(text: &mut String) {
    if !text.is_ascii() {
        text.retain(|c| {
            matches!(c, '\u{200C}' | '\u{200D}')
                || !is_tag(c) && !is_direction(c) && !is_zero_width(c)
        });
    }
}

/// Removes tag, direction and zero-width characters from every key and string.
pub fn strip_invisible_within(value: &mut Value) {
    match value {
        Value::String(text) => strip_invisible(text),
        Value::Array(items) => items.iter_mut().for_each(strip_invisible_within),
        Value::Object(members) => {
            if members.keys().any(|key| !key.is_ascii()) {
                for (mut key, member) in std::mem::take(members) {
                    strip_invisible(&mut key);
                    members.insert(key, member);
                }
            }
            members.values_mut().for_each(strip_invisible_within);
        }
        _ => {}
    }
}

/// At most `bytes` from the start of `text`, ending on a whole character.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn escape(text: &str, keep: impl Fn(char, &str) -> bool) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    for (at, c) in text.char_indices() {
        if misleads(c) && !keep(c, &text[at..]) {
            escaped.push_str(&text[copied..at]);
            escaped.extend(c.escape_default());
            copied = at + c.len_utf8();
        }
    }
    if copied == 0 { text.into() } else { (escaped + &text[copied..]).into() }
}

fn misleads(c: char) -> bool {
    c.is_control() || is_tag(c) || is_direction(c) || matches!(c, '\u{2028}' | '\u{2029}')
}

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}')
}

fn is_direction(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Whether `c` takes no room on screen. Some filesystems also ignore these in names.
pub fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{061C}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}')
}
