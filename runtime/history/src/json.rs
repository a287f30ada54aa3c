//! JSON as JavaScript programs write it, and as a crash leaves it.

use std::borrow::Cow;

use serde_json::Value;

/// `bytes` as text that `serde_json` takes wherever JavaScript would: a bad byte and half of a
/// surrogate pair each become U+FFFD.
pub(crate) fn repaired(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(bytes);
    let half = |text: &str, at: usize| {
        let unit = u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()?;
        (0xD800..0xE000).contains(&unit).then_some(unit < 0xDC00)
    };
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match half(&text, at) {
            None => 2,
            Some(true) if half(&text, at + 6) == Some(false) => 12,
            Some(_) => {
                text.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
        };
    }
    text
}

/// The objects on a line, and how many other values or torn remains it has.
pub(crate) fn objects(line: &[u8]) -> (Vec<Value>, usize) {
    if let Ok(object @ Value::Object(_)) = serde_json::from_slice(line) {
        return (vec![object], 0);
    }
    let (text, mut objects, mut bad) = (repaired(line), Vec::new(), 0);
    for value in serde_json::Deserializer::from_str(&text).into_iter() {
        match value {
            Ok(object @ Value::Object(_)) => objects.push(object),
            _ => bad = 1,
        }
    }
    (objects, bad)
}

/// A string as it is, and anything else as JSON.
pub(crate) fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
