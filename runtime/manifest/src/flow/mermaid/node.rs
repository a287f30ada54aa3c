//! A node in a Mermaid statement: its id, and the label inside its shape.

use crate::flow::Parsed;
use crate::flow::cursor::Cursor;
use crate::flow::graph::Graph;
use crate::frontmatter::parse_yaml;

/// What may stand between a shape's outer brackets and its label.
const INNER_BRACKETS: [(&str, &str); 6] =
    [("(((", ")))"), ("((", "))"), ("([", "])"), ("[[", "]]"), ("[(", ")]"), ("{{", "}}")];
const ESCAPES: [(&str, &str); 9] = [
    ("<br>", "\n"),
    ("<br/>", "\n"),
    ("<br />", "\n"),
    ("#quot;", "\""),
    ("&quot;", "\""),
    ("#lt;", "<"),
    ("&lt;", "<"),
    ("#gt;", ">"),
    ("&gt;", ">"),
];

/// Reads a node, and the spaces around it.
pub(super) fn parse(cursor: &mut Cursor, graph: &mut Graph) -> Parsed<usize> {
    cursor.skip_spaces();
    let (at, id) = (cursor.at, id(cursor));
    if id.is_empty() {
        return Err(cursor.fault("a node's id is expected here; use letters, digits, _ and -"));
    }
    let node = graph.node(id, id, at)?;
    skip_class(cursor);
    if let Some(label) = label(cursor)? {
        graph.label(node, &unescape(&label), at)?;
    }
    skip_class(cursor);
    Ok(node)
}

/// A dash or a dot belongs to an id only between its letters, so that `A-->B` is an arrow.
pub(super) fn id<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let rest = cursor.rest();
    let end = rest.char_indices().find(|&(at, c)| {
        let joins = at > 0 && matches!(c, '-' | '.') && rest[at + 1..].starts_with(is_letter);
        !is_letter(c) && !joins
    });
    cursor.take(end.map_or(rest.len(), |(at, _)| at))
}

fn skip_class(cursor: &mut Cursor) {
    if cursor.eat(":::") {
        id(cursor);
    }
    cursor.skip_spaces();
}

fn label(cursor: &mut Cursor) -> Parsed<Option<String>> {
    if cursor.eat("@") {
        return described(cursor);
    }
    let (open, close) = match cursor.peek() {
        Some('[' | '>') => ('[', ']'),
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        _ => return Ok(None),
    };
    let start = cursor.rest();
    let closer = close.to_string();
    let shapes = INNER_BRACKETS.into_iter().chain([(&start[..1], &*closer)]);
    let shapes: Vec<_> = shapes.filter(|(opener, _)| start.starts_with(opener)).collect();
    let mut inside = *cursor;
    inside.eat(shapes[0].0);
    if let Some(label) = quoted_label(&mut inside, |ahead| ahead.eat(shapes[0].1))? {
        *cursor = inside;
        return Ok(Some(label));
    }
    let length = bracketed(start, open, close).ok_or_else(|| {
        cursor.fault(format!("a label is never closed; add {close}, or put the label in quotes"))
    })?;
    let whole = cursor.take(length);
    let unwrap = |(opener, closer): &(&str, &str)| {
        let label = whole.strip_prefix(opener)?.strip_suffix(closer)?;
        // `[(a) or (b)]` is a plain box.
        let (open, close) = (opener.chars().last()?, closer.chars().next()?);
        let inner = &whole[opener.len() - 1..];
        (opener.len() == 1 || bracketed(inner, open, close)? == label.len() + 2).then_some(label)
    };
    let label = shapes.iter().find_map(unwrap).unwrap_or(whole);
    let slanted = label.strip_prefix(['/', '\\']).and_then(|rest| rest.strip_suffix(['/', '\\']));
    Ok(Some(slanted.filter(|_| open == '[').map_or(label, |text| text.trim_matches('"')).into()))
}

/// The length of `text` up to the bracket that closes its first character, within the line.
fn bracketed(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 1;
    let mut line = text.char_indices().skip(1).take_while(|(_, c)| *c != '\n');
    let (end, _) = line.find(|(_, c)| {
        depth += i32::from(*c == open) - i32::from(*c == close);
        depth == 0
    })?;
    Some(end + 1)
}

/// A label that is wholly in quotes, which `is_closed` tells from one that only starts with a quote.
pub(super) fn quoted_label(
    cursor: &mut Cursor,
    is_closed: impl Fn(&mut Cursor) -> bool,
) -> Parsed<Option<String>> {
    let mut ahead = *cursor;
    ahead.skip_spaces();
    if ahead.peek() != Some('"') {
        return Ok(None);
    }
    let label = ahead.quoted()?;
    ahead.skip_spaces();
    Ok(is_closed(&mut ahead).then(|| {
        *cursor = ahead;
        label
    }))
}

/// `A@{ shape: diamond, label: "Ready?" }`
fn described(cursor: &mut Cursor) -> Parsed<Option<String>> {
    let length = bracketed(cursor.rest(), '{', '}').filter(|_| cursor.peek() == Some('{'));
    let keys = length.and_then(|length| parse_yaml(cursor.take(length)).ok());
    let keys = keys.ok_or_else(|| {
        cursor.fault("@ needs keys on the same line, as in A@{ shape: rect, label: \"text\" }")
    })?;
    Ok(keys.get("label").map(|label| label.as_str().map_or_else(|| label.to_string(), Into::into)))
}

pub(super) fn unescape(label: &str) -> String {
    ESCAPES.iter().fold(label.to_owned(), |label, (escape, text)| label.replace(escape, text))
}
