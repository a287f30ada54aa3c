//! JSON as JavaScript reads it.

use std::borrow::Cow;

/// The length of `\uD83D`.
const ESCAPE: usize = 6;

/// `bytes` as text in which a bad byte, and half of an emoji, each become U+FFFD.
pub fn repaired(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
    let mut from = 0;
    while let Some(found) = text.as_bytes()[from..].iter().position(|byte| *byte == b'\\') {
        let at = from + found;
        let length = match (unit(&text, at), unit(&text, at + ESCAPE)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 2 * ESCAPE,
            (Some(0xD800..0xE000), _) => {
                text.to_mut().replace_range(at + 2..at + ESCAPE, "FFFD");
                ESCAPE
            }
            _ => 2,
        };
        from = text.len().min(at + length);
    }
    text
}

fn unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix("\\u")?, 16).ok()
}
