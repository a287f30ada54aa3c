//! People write `description: Use when: …` and `argument-hint: [a] [b]`, whose meaning is clear.

use std::collections::HashSet;

use serde_json::Value;

use super::{names_after, parse_yaml};

/// The YAML of `lines`, with quotes around each value that cannot be read without them.
pub(super) fn quoted(mut lines: &[&str]) -> String {
    let anchors: HashSet<_> = lines.iter().flat_map(|line| names_after('&', line)).collect();
    // The column of the key or the dash that the next value belongs to.
    let (mut yaml, mut parent) = (String::new(), 0);
    while let [line, rest @ ..] = lines {
        let mut content = line.trim_start();
        while let Some(item) = content.strip_prefix("- ") {
            (parent, content) = (line.len() - content.len(), item.trim_start());
        }
        let column = line.len() - content.len();
        let value = value_of(content, column > 0);
        parent = if value.is_some() { column } else { parent };
        // A value's later lines are its text, even where they look like keys.
        let count = if is_blank(value.unwrap_or(content)) { 0 } else { continuation(rest, parent) };
        let entry = lines[..=count].concat();
        let is_alias = |value: &str| value.strip_prefix('*').is_some_and(|it| anchors.contains(it));
        let text = value
            .filter(|value| !is_alias(value) && parse_yaml(&entry).is_err())
            .and_then(|value| Some((content.split_once(": ")?.0, folded(value, &rest[..count])?)));
        yaml += &match text {
            Some((key, text)) => format!("{}{key}: {}\n", &line[..column], Value::from(text)),
            None => entry,
        };
        lines = &rest[count..];
    }
    yaml
}

/// What follows the key that `content` starts with. Under another key, several words may be a sentence.
fn value_of(content: &str, is_nested: bool) -> Option<&str> {
    let (key, value) =
        content.split_once(": ").or_else(|| Some((content.trim_end().strip_suffix(':')?, "")))?;
    let is_key = key.starts_with(char::is_alphabetic) && !(is_nested && key.contains(' '));
    is_key.then(|| value.trim())
}

fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// How many of `lines` go on with the value of a key at `column`.
fn continuation(lines: &[&str], column: usize) -> usize {
    let (mut count, mut is_example) = (0, false);
    for (at, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        let is_inside = line.len() - text.len() > column || text.starts_with([']', '}']);
        if !(is_within_example(text, &mut is_example) || is_inside || text.is_empty()) {
            break;
        }
        // One that is never closed would take the keys after it.
        if !is_example || is_inside && count == at {
            count = at + 1;
        }
    }
    count
}

/// Agents' descriptions often go on with `<example>` elements, indented or not.
fn is_within_example(text: &str, is_open: &mut bool) -> bool {
    let is_within = *is_open || text.starts_with("<example>");
    *is_open = is_within && !text.contains("</example>");
    is_within
}

/// The text of a plain value, unless a later line may be a key that was indented by mistake.
fn folded(first: &str, more: &[&str]) -> Option<String> {
    let (mut text, mut is_example) = (first.to_owned(), false);
    for line in more.iter().map(|line| line.trim()) {
        if is_within_example(line, &mut is_example) {
            text.extend(["\n", line]);
        } else if !is_blank(line) {
            if first.starts_with(['|', '>', '[', '{', '&']) || value_of(line, true).is_some() {
                return None;
            }
            text.extend([" ", line]);
        }
    }
    Some(text)
}
