//! The pieces of text in a D2 statement: keys, and values in their three forms.

use crate::flow::Parsed;
use crate::flow::cursor::Cursor;

/// How far past a `;` to look for signs of another statement.
const LOOKAHEAD_CHARACTERS: usize = 200;

pub(super) struct Text {
    pub text: String,
    pub is_quoted: bool,
}

impl Text {
    /// Whether, as a key, it stands for other things: `*.shape` or `(a -> b)[0]`.
    pub fn is_pattern(&self) -> bool {
        !self.is_quoted && self.text.starts_with(['*', '('])
    }
}

/// Reads a key, and the spaces around it.
pub(super) fn key(cursor: &mut Cursor) -> Parsed<Text> {
    skip_spaces(cursor);
    let key = quoted(cursor)?.unwrap_or_else(|| {
        let is_reference = cursor.peek() == Some('(');
        let reference = is_reference.then(|| cursor.take_in_line_until(&[")", ";"])).flatten();
        let ends = |rest: &str| {
            rest.starts_with([':', ';', '{'])
                || ["->", "--", "<-"].iter().any(|arrow| rest.starts_with(arrow))
        };
        let text = reference.unwrap_or_default().to_owned() + &bare(cursor, ends);
        Text { text, is_quoted: false }
    });
    skip_spaces(cursor);
    let is_odd = |c: char| c.is_ascii_punctuation() && !"_-./'?!,".contains(c);
    let is_plain = !key.text.contains(is_odd) && !key.text.starts_with("...");
    if key.text.trim().is_empty() || !(is_plain || key.is_quoted || key.is_pattern()) {
        return Err(cursor.fault(
            "a node's id is expected here; use letters, digits, _ and -, and put text after a colon",
        ));
    }
    Ok(key)
}

/// What follows a colon, if anything but a block does.
pub(super) fn value(cursor: &mut Cursor) -> Parsed<Option<Text>> {
    skip_spaces(cursor);
    if cursor.peek() == Some('|') {
        return block(cursor).map(|text| Some(Text { text, is_quoted: true }));
    }
    if let Some(text) = quoted(cursor)? {
        return Ok(Some(text));
    }
    // Prose has semicolons too, and a statement that is only a name would add nothing to a flow.
    let ends =
        |rest: &str| rest.starts_with('{') || rest.strip_prefix(';').is_some_and(is_statement);
    let text = bare(cursor, ends);
    Ok((!text.is_empty()).then_some(Text { text, is_quoted: false }))
}

fn is_statement(rest: &str) -> bool {
    let near = rest.chars().take(LOOKAHEAD_CHARACTERS);
    let text: String = near.take_while(|c| !matches!(c, '\n' | ';' | '#' | '}')).collect();
    text.trim().is_empty() || ["->", "<-", ":", "{"].iter().any(|mark| text.contains(mark))
}

fn skip_spaces(cursor: &mut Cursor) {
    cursor.skip_spaces();
    while cursor.eat("\\\n") {
        cursor.skip_spaces();
    }
}

fn quoted(cursor: &mut Cursor) -> Parsed<Option<Text>> {
    if !matches!(cursor.peek(), Some('"' | '\'')) {
        return Ok(None);
    }
    Ok(Some(Text { text: cursor.quoted()?, is_quoted: true }))
}

fn bare(cursor: &mut Cursor, ends: impl Fn(&str) -> bool) -> String {
    let mut text = String::new();
    while !matches!(cursor.peek(), None | Some('\n' | '#' | '}')) && !ends(cursor.rest()) {
        if cursor.eat("\\\n") {
            cursor.skip_spaces();
        } else if cursor.rest().starts_with("${") {
            text += cursor.take_while(|c| !matches!(c, '}' | '\n'));
            text.extend(cursor.eat("}").then_some('}'));
        } else {
            if ["\\#", "\\;", "\\{", "\\}"].iter().any(|escape| cursor.rest().starts_with(escape)) {
                cursor.take_char();
            }
            text.extend(cursor.take_char());
        }
    }
    text.trim().to_owned()
}

/// `|md`, lines of text, and `|`. More marks, as in `|||md`, let the text hold a lone bar.
fn block(cursor: &mut Cursor) -> Parsed<String> {
    let opener = cursor.take_while(|c| c.is_ascii_punctuation());
    let closer: String = opener.chars().rev().collect();
    let unclosed =
        cursor.fault(format!("this text is never closed; add a line with only {closer}"));
    cursor.take_while(char::is_alphanumeric);
    if let Some(text) = cursor.take_in_line_until(&[&closer]) {
        cursor.eat(&closer);
        return Ok(text.to_owned());
    }
    let first = cursor.take_line().trim();
    let mut lines = Vec::new();
    while cursor.eat("\n") {
        let mut ahead = *cursor;
        ahead.skip_spaces();
        if ahead.eat(&closer) {
            ahead.skip_spaces();
            if matches!(ahead.peek(), None | Some('\n' | '{' | ';')) {
                *cursor = ahead;
                return Ok(format!("{first}\n{}", dedent(&lines)));
            }
        }
        let line = cursor.take_line().trim_end();
        // Otherwise the next text's end would close this one, and swallow the arrows between.
        if line
            .rsplit_once(':')
            .is_some_and(|(_, rest)| rest.trim().strip_prefix(opener) == Some("md"))
        {
            break;
        }
        lines.push(line);
    }
    Err(unclosed)
}

fn dedent(lines: &[&str]) -> String {
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = lines.iter().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    lines.iter().map(|line| line.get(common..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}
