//! Holds what a plugin answers against Kiki's limits, which count UTF-16 units as JavaScript does.

/// An error completes "the plugin …".
pub type Checked = Result<(), String>;

/// The longest start of `text` with at most `units` UTF-16 units.
pub fn start(text: &str, units: usize) -> &str {
    if text.len() <= units {
        return text;
    }
    if text.as_bytes()[..units].is_ascii() {
        return &text[..units];
    }
    let mut used = 0;
    let over = text.char_indices().find(|(_, c)| {
        used += c.len_utf16();
        used > units
    });
    over.map_or(text, |(end, _)| &text[..end])
}

/// At most `most` of `what`.
pub fn count(what: &str, count: usize, most: usize) -> Checked {
    (count <= most)
        .then_some(())
        .ok_or_else(|| format!("gave {count} {what}, and the limit is {most}"))
}

/// At most `most` units.
pub fn length(what: &str, text: &str, most: usize) -> Checked {
    let fits = start(text, most).len() == text.len();
    fits.then_some(())
        .ok_or_else(|| format!("gave a {what} that is over the limit of {most} characters"))
}

/// From 1 to `most` units.
pub fn filled(what: &str, text: &str, most: usize) -> Checked {
    if text.is_empty() { Err(format!("gave an empty {what}")) } else { length(what, text, most) }
}
