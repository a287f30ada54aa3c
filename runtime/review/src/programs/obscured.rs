//! Finds code that a person cannot read: minified, obfuscated, or with long encoded texts.

use memchr::memmem;

/// Longer than any key, digest or signature in base64.
const MIN_BLOB_BYTES: usize = 400;
/// Encoded text is wrapped at 60, 64 or 76.
const MIN_WRAPPED_BYTES: usize = 60;
const MIN_MINIFIED_LINE_BYTES: usize = 1000;
/// Names such as `_0x3f2a`, which obfuscators give.
const MIN_OBFUSCATED_NAMES: usize = 8;
/// How PNG, JPEG, GIF, WebP, SVG, icons, fonts, source maps and certificates start in base64.
#[rustfmt::skip]
const HARMLESS: [&str; 12] = [
    "iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "PHN2Zy", "PD94bWw", "AAABAA", "d09G", "AAEAAA", "T1RUTw", "eyJ2ZXJzaW9uIjoz", "MII",
];

/// What is wrong with it, to follow "is" or stand after a file's name, and where.
pub(super) fn find(content: &[u8]) -> Option<(&'static str, usize)> {
    let mut names = memmem::find_iter(content, "_0x");
    let obfuscated = names.next().filter(|_| names.nth(MIN_OBFUSCATED_NAMES).is_some());
    (obfuscated.map(|offset| ("is obfuscated", offset)))
        .or_else(|| minified(content).map(|offset| ("is minified", offset)))
        .or_else(|| blob(content).map(|offset| ("holds a long encoded text", offset)))
}

fn minified(content: &[u8]) -> Option<usize> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', content).chain([content.len()]).find_map(|end| {
        let offset = std::mem::replace(&mut start, end + 1);
        let line = Some(&content[offset..end]).filter(|it| it.len() >= MIN_MINIFIED_LINE_BYTES)?;
        // Long lines of prose, data or patterns have few statements.
        let count = |a, b| memchr::memchr2_iter(a, b, line).count();
        let is_code = count(b';', b'=') * 100 > line.len() && count(b'(', b'{') * 100 > line.len();
        let is_pattern = || memmem::find_iter(line, "(?:").count() * 200 > line.len();
        (is_code && !is_pattern() && count(b' ', b'\t') * 12 < line.len()).then_some(offset)
    })
}

fn blob(content: &[u8]) -> Option<usize> {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\\".contains(byte);
    let mut at = 0;
    // A line of a blob covers one of these probes, so most bytes are never looked at.
    while at < content.len() {
        let before =
            content[..at].iter().rev().take(MIN_WRAPPED_BYTES).take_while(|it| is_encoded(it));
        let start = at - before.count();
        let (mut end, mut bytes) = (start, 0);
        loop {
            let length = content[end..].iter().take_while(|byte| is_encoded(byte)).count();
            (end, bytes) = (end + length, bytes + length);
            let gap =
                content[end..].iter().take(24).take_while(|byte| b" \t\r\n\"'".contains(byte));
            match gap.count() {
                gap if gap > 0 && length >= MIN_WRAPPED_BYTES => end += gap,
                _ => break,
            }
        }
        let run = &content[start..end];
        if bytes >= MIN_BLOB_BYTES
            && is_varied(run)
            && !HARMLESS.iter().any(|it| run.starts_with(it.as_bytes()))
        {
            return Some(start);
        }
        at = end.max(at) + MIN_WRAPPED_BYTES;
    }
    None
}

/// Whether it is more than a rule of slashes, a number or a table of Unicode ranges.
fn is_varied(run: &[u8]) -> bool {
    run.iter().any(u8::is_ascii_digit)
        && run.iter().any(u8::is_ascii_alphabetic)
        && memmem::find(run, br"\u").is_none()
}
