//! Decodes the escapes that a loader or a renderer would, so that they hide nothing.

use std::borrow::Cow;

use plugpen_manifest::text;

use super::markdown::{Layout, MAX_BYTES, covers};
use super::texts::is_manifest;
use super::{MARKDOWN, has_ending};

const ENTITIES: [(&str, char); 10] = [
    ("&ZeroWidthSpace;", '\u{200B}'),
    ("&NegativeThinSpace;", '\u{200B}'),
    ("&zwnj;", '\u{200C}'),
    ("&zwj;", '\u{200D}'),
    ("&lrm;", '\u{200E}'),
    ("&rlm;", '\u{200F}'),
    ("&NoBreak;", '\u{2060}'),
    ("&ApplyFunction;", '\u{2061}'),
    ("&InvisibleTimes;", '\u{2062}'),
    ("&InvisibleComma;", '\u{2063}'),
];

/// `text` with those decoded. Its lines stay the same.
pub(super) fn decoded<'a>(path: &str, text: &'a str, reaches_model: bool) -> Cow<'a, str> {
    let is_spec = has_ending(path, &["yaml", "yml"]) && text.contains("agent");
    if is_manifest(path) || is_spec && (reaches_model || text.contains("system_prompt")) {
        return with_entities(with_escapes(text, text.len()), false);
    }
    if !has_ending(path, &MARKDOWN) {
        return text.into();
    }
    // An indented fence may be part of a value, so the loader may read as far as this one.
    let yaml = text.trim_start().starts_with("---").then(|| {
        let start = text.len() - text.trim_start().len();
        let mut fences = text[start..].match_indices("\n---").map(|(at, _)| start + at);
        let is_alone = |at: &usize| text[at + 1..].lines().next().map(str::trim_end) == Some("---");
        fences.find(is_alone).unwrap_or(text.len())
    });
    with_entities(with_escapes(text, yaml.unwrap_or(0)), true)
}

/// JSON's and YAML's, up to `end`. Both decode only after a double quote.
fn with_escapes(text: &str, end: usize) -> Cow<'_, str> {
    let start = text.find('"').unwrap_or(end);
    replaced(
        text,
        '\\',
        |at| if (start..end).contains(&at) { escape(&text[at + 1..]) } else { None },
    )
}

fn escape(rest: &str) -> Option<(char, usize)> {
    let number =
        |from: usize, digits: usize| u32::from_str_radix(rest.get(from..from + digits)?, 16).ok();
    let (code, length) = match rest.as_bytes() {
        [b'\\', ..] => (u32::from(b'\\'), 2),
        [b'e', b'[' | b']', ..] => (0x1B, 2),
        [b'b', b'\\', b'b', ..] => (0x08, 2),
        [b'x', ..] => (number(1, 2)?, 4),
        [b'U', ..] => (number(1, 8)?, 10),
        [b'u', ..] => match number(1, 4)? {
            high @ 0xD800..0xDC00 => {
                let pair = [high as u16, number(7, 4)? as u16];
                (char::decode_utf16(pair).next()?.ok()?.into(), 12)
            }
            code => (code, 6),
        },
        _ => return None,
    };
    Some((char::from_u32(code)?, length))
}

fn with_entities(text: Cow<'_, str>, is_markdown: bool) -> Cow<'_, str> {
    let entity = |at: usize| {
        let named = || ENTITIES.iter().find(|(name, _)| text[at..].starts_with(name));
        text::character_reference(&text[at..]).or_else(|| named().map(|(name, c)| (*c, name.len())))
    };
    let mut entities = text.match_indices('&').filter_map(|(at, _)| entity(at));
    if !entities.any(|(c, _)| text::is_invisible(c)) {
        return text;
    }
    let code =
        if is_markdown && text.len() <= MAX_BYTES { Layout::of(&text).code } else { Vec::new() };
    replaced(&text, '&', |at| entity(at).filter(|_| !covers(&code, at))).into_owned().into()
}

/// `decode` gets the offset of each `mark`, and gives a character and the length that it replaces.
fn replaced(
    text: &str,
    mark: char,
    decode: impl Fn(usize) -> Option<(char, usize)>,
) -> Cow<'_, str> {
    let (mut whole, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(mark) {
        if at >= copied
            && let Some((c, length)) = decode(at).filter(|(c, _)| *c != '\n')
        {
            whole.push_str(&text[copied..at]);
            whole.push(c);
            copied = at + length;
        }
    }
    if copied == 0 { text.into() } else { (whole + &text[copied..]).into() }
}
