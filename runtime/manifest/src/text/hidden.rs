//! The one definition of hidden text: what a review reports, and what is kept from a model.

use std::ops::Range;

/// What follows a black flag in the only three flags that are made of tags.
const FLAGS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];
/// How many characters a direction mark may be from the right-to-left letter that needs it.
const MARK_REACH: usize = 40;
const BLOCK_BYTES: usize = 64;
/// Of `&#x10FFFF;` and `&#1114111;`, the longest that Markdown decodes.
pub(super) const MAX_REFERENCE_BYTES: usize = 10;

/// Each run of characters that a model reads and a person does not see.
///
/// Those that emoji and writing systems need are not hidden where they are needed.
pub fn hidden(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    let runs = std::iter::from_fn(move || {
        let start = next_unseen(text, from)?;
        from = text[start..].find(|c| !is_unseen(c)).map_or(text.len(), |length| start + length);
        Some(start..from)
    });
    runs.filter(|run| !is_needed(&text[..run.start], &text[run.clone()], &text[run.end..]))
}

fn next_unseen(text: &str, mut from: usize) -> Option<usize> {
    let may_start = |byte: u8| {
        (byte < 0x20) & !matches!(byte, b'\t' | b'\n' | b'\r')
            | matches!(byte, 0x7F | 0xC2 | 0xCD | 0xD8 | 0xE1..=0xE3 | 0xEF | 0xF0 | 0xF3)
    };
    for block in text.as_bytes()[from..].chunks(BLOCK_BYTES) {
        // With no early exit, a block is tested in a few vector instructions.
        if block.iter().fold(false, |any, &byte| any | may_start(byte)) {
            let mut starts = (from..).zip(block).filter(|(_, byte)| may_start(**byte));
            if let Some((at, _)) = starts.find(|(at, _)| text[*at..].starts_with(is_unseen)) {
                return Some(at);
            }
        }
        from += block.len();
    }
    None
}

fn is_unseen(c: char) -> bool {
    is_invisible(c) || c.is_control() && !c.is_whitespace()
}

/// Unicode's default-ignorable code points, and its annotation marks, which are not drawn either.
pub fn is_invisible(c: char) -> bool {
    is_zero_width(c)
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E0FFF}')
}

/// Whether `c` takes no room on screen. Some filesystems also ignore these in names.
pub fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{061C}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}')
}

/// Whether `c` opens or closes a stretch of text with a direction of its own.
pub fn is_direction(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Whether `c` is of a script that is written from right to left.
pub fn is_right_to_left(c: char) -> bool {
    !is_invisible(c)
        && matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// The ASCII character that a tag character stands for.
pub fn untagged(c: char) -> Option<char> {
    char::from_u32(u32::from(c).checked_sub(0xE0000)?).filter(char::is_ascii)
}

/// The character and the length of the `&#8203;` or `&#x200B;` that `text` starts with.
pub fn character_reference(text: &str) -> Option<(char, usize)> {
    let (number, _) = super::head(text, MAX_REFERENCE_BYTES).strip_prefix("&#")?.split_once(';')?;
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
    Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, number.len() + "&#;".len()))
}

/// No case lets one run be longer than a flag, so none has room for a message.
fn is_needed(before: &str, run: &str, after: &str) -> bool {
    let mut characters = run.chars();
    let (Some(first), second, third) = (characters.next(), characters.next(), characters.next())
    else {
        return false;
    };
    let base = before.chars().next_back().unwrap_or(' ');
    let joins_emoji = is_emoji(base) && after.starts_with(is_emoji);
    match (first, second, third) {
        ('\u{FE0F}', Some('\u{200D}'), None) => joins_emoji,
        ('\u{200D}', None, _) => joins_emoji || has_joiners(base),
        ('\u{200C}', None, _) => has_joiners(base),
        ('\u{FE0E}' | '\u{FE0F}', None, _) => is_emoji(base) || after.starts_with('\u{20E3}'),
        // Ideographs and mathematical signs have variants, but never as many as there are selectors.
        ('\u{FE00}'..='\u{FE02}', None, _) => !base.is_ascii(),
        ('\u{E0100}'..='\u{E011F}', None, _) => is_ideograph(base),
        ('\u{180B}'..='\u{180F}', None, _) => matches!(base, '\u{1800}'..='\u{18AF}'),
        ('\u{61C}' | '\u{200E}' | '\u{200F}', None, _) => {
            let near = before.chars().rev().take(MARK_REACH);
            near.chain(after.chars().take(MARK_REACH)).any(is_right_to_left)
        }
        _ => {
            let spells =
                |flag: &&str| run.chars().map(untagged).eq(flag.chars().chain(['\x7F']).map(Some));
            base == '\u{1F3F4}' && FLAGS.iter().any(spells)
        }
    }
}

fn is_emoji(c: char) -> bool {
    matches!(c,
        '\u{A9}' | '\u{AE}' | '\u{203C}' | '\u{2049}' | '\u{2122}' | '\u{2139}'
        | '\u{2190}'..='\u{2BFF}' | '\u{3030}' | '\u{303D}' | '\u{3297}' | '\u{3299}'
        | '\u{1F000}'..='\u{1FAFF}')
}

/// Arabic and its neighbours, the scripts of India, Tibetan, Myanmar, Khmer and Mongolian.
fn has_joiners(c: char) -> bool {
    is_right_to_left(c)
        || matches!(c, '\u{900}'..='\u{DFF}' | '\u{F00}'..='\u{109F}' | '\u{1780}'..='\u{18AF}')
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}
