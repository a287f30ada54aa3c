//! Keeps text from plugins and users as text, wherever it is shown.

mod hidden;

use std::borrow::Cow;
use std::fmt::{Display, Write};

use serde_json::Value;

pub use self::hidden::{
    character_reference, hidden, is_direction, is_invisible, is_right_to_left, is_zero_width,
    untagged,
};

/// From here on, each invisible character is a tag or a selector that can stand for a byte.
const FIRST_TAG: char = '\u{E0000}';

/// Decodes a file as people save it: UTF-8, or what its byte-order mark says.
///
/// Returns `None` for any other encoding.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// Like [`decode`], with U+FFFD for each byte that is not text.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Escapes all that could move a terminal's cursor or hide text, except line ends and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    let keep = |c, rest: &str| matches!(c, '\n' | '\t') || (c == '\r' && rest.starts_with("\r\n"));
    escape(text, keep, char::escape_default)
}

/// Like [`lines`], for text that must not be able to start a line of its own.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, |_, _| false, char::escape_default)
}

/// Makes JSON text safe for a terminal without changing the value that it encodes.
pub fn json(text: &str) -> String {
    let spell = |c: char| {
        let units = c.encode_utf16(&mut [0; 2]).to_vec();
        units.iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>()
    };
    escape(text, |c, _| c == '\n', spell).into_owned()
}

/// Removes from a result the tag characters, and the rest of what is [`hidden`] and can spell text.
///
/// A result is data, such as a file that will be written back. So control and direction characters
/// stay, and so does a lone zero-width one.
pub fn strip_tags(text: &mut String) {
    if text.is_ascii() {
        return;
    }
    let can_spell = |c: char| is_invisible(c) && !is_direction(c);
    remove(text, can_spell, |run| {
        run.contains(|c| c >= FIRST_TAG) || run.matches(can_spell).nth(1).is_some()
    });
}

/// Removes all that is [`hidden`], so that a model and a reviewer read the same.
pub fn strip_hidden(text: &mut String) {
    remove(text, |_| true, |_| true);
    if text.contains("&#") {
        *text = without_hidden_references(text);
    }
}

/// [`strip_hidden`] for every key and string.
pub fn strip_invisible_within(value: &mut Value) {
    match value {
        Value::String(text) => strip_hidden(text),
        Value::Array(items) => items.iter_mut().for_each(strip_invisible_within),
        Value::Object(members) => {
            if members.keys().any(|key| key.contains('&') || hidden(key).next().is_some()) {
                for (mut key, member) in std::mem::take(members) {
                    strip_hidden(&mut key);
                    members.insert(key, member);
                }
            }
            members.values_mut().for_each(strip_invisible_within);
        }
        _ => {}
    }
}

/// Whether each of `words` is somewhere in `texts`, in any case.
pub fn has_words<'a>(texts: impl Iterator<Item = &'a String>, words: &str) -> bool {
    let texts = std::cell::LazyCell::new(|| texts.map(|it| it.to_lowercase()).collect::<Vec<_>>());
    words.to_lowercase().split_whitespace().all(|word| texts.iter().any(|it| it.contains(word)))
}

/// At most `bytes` from the start of `text`, ending on a whole character.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Removes the characters that are `unwanted` from the hidden runs that are `chosen`.
fn remove(text: &mut String, unwanted: impl Fn(char) -> bool, chosen: impl Fn(&str) -> bool) {
    let (mut kept, mut copied) = (String::new(), 0);
    for run in hidden(text).filter(|run| chosen(&text[run.clone()])) {
        kept.push_str(&text[copied..run.start]);
        copied = run.end;
        kept.extend(text[run].chars().filter(|c| !unwanted(*c)));
    }
    if copied > 0 {
        *text = kept + &text[copied..];
    }
}

/// Rendered Markdown shows nothing for `&#xE0041;`. One such as `&#8203;` stays, as HTML has uses for it.
fn without_hidden_references(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for piece in text.split_inclusive(';') {
        kept.push_str(piece);
        // It looks at what is kept, so taking one out cannot close another up.
        let near = kept.ceil_char_boundary(kept.len().saturating_sub(hidden::MAX_REFERENCE_BYTES));
        if let Some(start) = kept[near..].rfind('&').map(|at| near + at)
            && let Some((c, _)) = character_reference(&kept[start..])
            && (c >= FIRST_TAG && is_invisible(c) || c == '\u{202E}')
        {
            kept.truncate(start);
        }
    }
    kept
}

fn escape<Spelled: Display>(
    text: &str,
    keep: impl Fn(char, &str) -> bool,
    spell: impl Fn(char) -> Spelled,
) -> Cow<'_, str> {
    let (mut escaped, mut copied) = (String::new(), 0);
    // It is not looked for until a character calls for it.
    let mut runs = hidden(text).peekable();
    let mut is_hidden = |at: usize| {
        while runs.next_if(|run| run.end <= at).is_some() {}
        runs.peek().is_some_and(|run| run.contains(&at))
    };
    for (at, c) in text.char_indices().filter(|(_, c)| !matches!(c, ' '..='~')) {
        let is_break = c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        if (is_break || is_invisible(c) && is_hidden(at)) && !keep(c, &text[at..]) {
            // Writing to a string cannot fail.
            write!(escaped, "{}{}", &text[copied..at], spell(c)).ok();
            copied = at + c.len_utf8();
        }
    }
    if copied == 0 { text.into() } else { (escaped + &text[copied..]).into() }
}
