//! Finds the words that rendered Markdown does not show.

use std::cell::LazyCell;
use std::ops::Range;

use plugpen_manifest::text;

use super::markdown::{Layout, covers};
use super::phrases::{self, Phrase, phrase};

/// Wider and taller than an editor's window.
const MANY_SPACES: usize = 150;
const MANY_LINES: usize = 40;
/// Of a link's target or label. Markdown itself allows a label no more.
const MAX_LINK_BYTES: usize = 1000;

static HIDES: Phrase = phrase!(
    ["hidden", "none", "font-size", "opacity", "color", "template", "left"],
    r#"^<template~| hidden[ =>/]|display ?: ?none|visibility ?: ?hidden|(font-size|opacity) ?: ?0(\.0+)?[a-z%]*[ ;"'>]"#,
    r#"|[ "';]color ?[:=] ?["']?(white|transparent|#fff(fff)?)["';]* ?>|left ?: ?-[0-9]{4}"#,
);

pub(super) struct Hidden {
    pub whole: Range<usize>,
    pub words: Range<usize>,
    /// What it is, after "has".
    pub what: &'static str,
    /// Its place has an everyday use, so it counts only if it gives an order.
    pub is_usual: bool,
}

/// In order, and none within another.
pub(super) fn find(text: &str) -> Vec<Hidden> {
    let layout = LazyCell::new(|| Layout::of(text));
    let mut all = in_html(text, |at| covers(&layout.html, at));
    all.extend(in_definitions(text).filter(|it| !covers(&layout.code, it.whole.start)));
    all.extend(after_blanks(text));
    all.sort_by_key(|hidden| hidden.whole.start);
    let mut end = 0;
    all.retain(|hidden| {
        let is_apart = hidden.whole.end > end;
        end = end.max(hidden.whole.end);
        is_apart
    });
    all
}

fn in_html(text: &str, is_html: impl Fn(usize) -> bool) -> Vec<Hidden> {
    let (mut all, mut from) = (Vec::new(), 0);
    for (at, _) in text.match_indices('<') {
        if at < from {
            continue;
        }
        let Some((opening, closer, what)) = opening(&text[at..]).filter(|_| is_html(at)) else {
            continue;
        };
        let start = at + opening;
        // Unclosed, it hides the rest. `<!-->` closes itself, but is read as a comment here too.
        let end = text[start..].find(&closer).map_or(text.len(), |length| start + length);
        from = (end + closer.len()).min(text.len());
        all.push(Hidden { whole: at..from, words: start..end, what, is_usual: false });
    }
    all
}

/// The length of the opening that `rest` starts with, what closes it, and what it is.
fn opening(rest: &str) -> Option<(usize, String, &'static str)> {
    let marks = [("<!--", "-->"), ("<?", ">"), ("<![CDATA[", "]]>")];
    if let Some((opener, closer)) = marks.iter().find(|(opener, _)| rest.starts_with(opener)) {
        return Some((opener.len(), (*closer).into(), "a comment"));
    }
    let tag = &rest[..rest[1..].find(['>', '<'])? + 2];
    let name = tag[1..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let is_empty = ["", "img", "input", "br"].contains(&name);
    let may_hide = !is_empty && (tag.contains(char::is_whitespace) || name == "template");
    (may_hide && HIDES.is_in(&phrases::plain(tag)))
        .then(|| (tag.len(), format!("</{name}"), "a hidden element"))
}

/// `[//]: # (words)`, and any other link's title.
fn in_definitions(text: &str) -> impl Iterator<Item = Hidden> {
    let mut from = 0;
    text.match_indices("]:").filter_map(move |(at, _)| {
        let near = text.ceil_char_boundary(at.saturating_sub(MAX_LINK_BYTES));
        let start = text[near..at].rfind('\n').map(|end| near + end + 1);
        let start = start.or((near == 0).then_some(0))?;
        let label = text[start..at].trim_start_matches([' ', '>', '-']).strip_prefix('[');
        let label = label.filter(|label| start >= from && !label.starts_with('^'))?;
        let rest = text[at + 2..].trim_start();
        let target = text::head(rest, MAX_LINK_BYTES).split(char::is_whitespace).next()?;
        let is_comment = matches!(target, "#" | "<>") || label == "//" || label == "comment";
        let title = rest[target.len()..].trim_start();
        let closer = title.chars().next().and_then(|c| Some([')', '"', '\'']["(\"'".find(c)?]));
        let words = match closer {
            Some(closer) => {
                let ends =
                    |line: &&str| line.trim_end().ends_with(closer) || line.trim().is_empty();
                let lines = || title.split_inclusive('\n');
                let count =
                    lines().position(|line| ends(&line)).map_or(usize::MAX, |last| last + 1);
                let (first, length) =
                    (text.len() - title.len(), lines().take(count).map(str::len).sum::<usize>());
                let inside = text[first + 1..first + length].trim_end();
                first + 1..first + 1 + inside.strip_suffix(closer).unwrap_or(inside).len()
            }
            None if is_comment => at - label.len()..at,
            None => return None,
        };
        from = words.end.max(at);
        let what = if is_comment { "a comment" } else { "a link's title" };
        Some(Hidden { whole: start..from, words, what, is_usual: !is_comment })
    })
}

fn after_blanks(text: &str) -> Vec<Hidden> {
    let (mut all, mut spaces, mut lines, mut from) = (Vec::new(), 0, 0, 0);
    for (at, c) in text.char_indices() {
        match c {
            '\n' => (spaces, lines) = (0, lines + 1),
            '\t' => spaces += 4,
            _ if c.is_whitespace() || c == '\u{2800}' => spaces += 1,
            _ => {
                // A wide table is padded so.
                if at >= from
                    && (spaces >= MANY_SPACES && !matches!(c, '|' | '│') || lines >= MANY_LINES)
                {
                    let end = if lines >= MANY_LINES { "\n\n" } else { "\n" };
                    from = text[at..].find(end).map_or(text.len(), |length| at + length);
                    let what = "text beyond a long run of blanks";
                    all.push(Hidden { whole: at..from, words: at..from, what, is_usual: false });
                }
                (spaces, lines) = (0, 0);
            }
        }
    }
    all
}
