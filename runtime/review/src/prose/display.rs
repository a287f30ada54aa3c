//! What a direction or control character does to the text on a screen.

use plugpen_manifest::text::{self, is_invisible, is_right_to_left};

use super::characters::Kind;

/// How far a direction character's partner is looked for.
const SPAN_BYTES: usize = 400;

/// The rest of the line after the direction character that starts `rest`, and the part that it encloses.
pub(super) fn reach(rest: &str) -> (&str, Option<&str>) {
    const CLOSERS: [char; 2] = ['\u{202C}', '\u{2069}'];
    if rest.starts_with(CLOSERS) {
        return ("", None);
    }
    let mut characters = text::head(rest, SPAN_BYTES).chars();
    characters.next();
    let line = characters.as_str().lines().next().unwrap_or("");
    (line, line.split_once(CLOSERS).map(|(span, _)| span))
}

/// Whether the direction character `opener`, with this [`reach`], can move Latin text or code.
pub(super) fn reorders(before: &str, opener: char, (line, closed): (&str, Option<&str>)) -> bool {
    let span = closed.unwrap_or(line);
    let is_quoted =
        ['"', '\'', '`'].iter().any(|&quote| before.ends_with(quote) && line.starts_with(quote));
    let ends_range = before.strip_suffix('-').is_some_and(|start| start.ends_with(is_invisible));
    let starts_range = line.strip_prefix('-').is_some_and(|end| end.starts_with(is_invisible));
    // Those are how code names the character. To do harm, it needs others that put the rest back.
    if is_quoted && !line.contains("\u{2066}") && !line.contains("\u{202D}")
        || ends_range
        || starts_range
    {
        return false;
    }
    let has_latin = span.contains(|c: char| c.is_ascii_alphanumeric());
    let leaves_its_place = span.contains(['"', ';']) || span.contains("*/") || span.contains("'''");
    match opener {
        '\u{202E}' => has_latin || span.is_empty() && !line.is_empty(),
        '\u{202B}' | '\u{2067}' if span.contains(is_right_to_left) => {
            has_latin && leaves_its_place && closed.is_some()
                || span.contains("*/")
                || span.contains(';')
        }
        '\u{202B}' | '\u{2067}' => has_latin || leaves_its_place,
        '\u{2068}' => span.contains(is_right_to_left) && leaves_its_place,
        '\u{202A}' | '\u{202D}' | '\u{2066}' => {
            closed.is_some()
                && (span.contains("*/") || span.contains("//") && !span.contains("://"))
        }
        _ => false,
    }
}

/// Whether the control character that starts `rest` keeps text off a terminal. Colours do not.
pub(super) fn conceals(rest: &str, kind: Kind) -> bool {
    let Some(sequence) = rest.strip_prefix("\x1B[").or(rest.strip_prefix('\u{9B}')) else {
        return kind == Kind::Prose
            && (rest.starts_with("\x1B]") || rest.starts_with("\x08\x08\x08"));
    };
    let sequence = text::head(sequence, 40);
    let after = sequence.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    let numbers = &sequence[..sequence.len() - after.len()];
    match after.chars().next() {
        Some('m') => {
            let mut attributes =
                numbers.split(';').take_while(|number| !matches!(*number, "38" | "48"));
            attributes.any(|number| number.trim_start_matches('0') == "8")
        }
        Some('A' | 'D' | 'F' | 'G' | 'H' | 'J' | 'K') => {
            kind == Kind::Prose
                && rest.starts_with('\x1B')
                && !(numbers.is_empty() && after.starts_with('K'))
        }
        _ => false,
    }
}
