//! Lengths as the host counts them.

/// The longest start of `text` with at most `units` UTF-16 units.
pub(crate) fn cut(mut text: String, units: usize) -> String {
    text.truncate(fitting(&text, units));
    text
}

/// How many bytes that start has.
pub(crate) fn fitting(text: &str, units: usize) -> usize {
    if text.len() <= units {
        return text.len();
    }
    let mut left = units;
    let fits = |c: &char| left.checked_sub(c.len_utf16()).map(|rest| left = rest).is_some();
    text.chars().take_while(fits).map(char::len_utf8).sum()
}
