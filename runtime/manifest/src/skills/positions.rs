//! Tells a `$1` that stands for an argument from one in code or in a price.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use serde::{Deserialize, Serialize};

const BEFORE_PRICE: [&str; 12] = [
    "cost", "costs", "costing", "price", "priced", "pay", "pays", "fee", "charge", "charges",
    "spend", "worth",
];
const AFTER_PRICE: [&str; 12] = [
    "per", "each", "apiece", "usd", "dollar", "dollars", "million", "billion", "month", "mo",
    "year", "hour",
];

/// What `$1` means in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Numbering {
    /// Nothing, as in Kimi's commands.
    None,
    /// The second argument, as in all skills.
    FromZero,
    /// The first argument. Claude Code once counted so, and its guide to commands still does.
    FromOne,
}

impl Numbering {
    /// That of a command for Claude Code: from one, unless it has a form that came with `$0`.
    pub(super) fn of_claude_command(text: &str, has_names: bool) -> Self {
        let is_newer = has_names
            || text.contains("$ARGUMENTS[")
            || candidates(text, Self::FromZero).iter().any(|(_, number)| *number == 0);
        if is_newer { Self::FromZero } else { Self::FromOne }
    }
}

/// Where each `$n` that stands for an argument starts. `others` are the positions that `text`
/// refers to in other ways.
pub(super) fn placeholders(
    text: &str,
    numbering: Numbering,
    others: impl Iterator<Item = usize>,
) -> BTreeSet<usize> {
    let found = candidates(text, numbering);
    // A `$5` with no `$3` or `$4` beside it is money.
    let used: BTreeSet<_> = found.iter().map(|(_, number)| *number).chain(others).collect();
    let highest = used.iter().fold(1, |reach, &next| if next <= reach { next + 2 } else { reach });
    found.into_iter().filter(|(_, number)| *number <= highest).map(|(at, _)| at.start).collect()
}

/// Each `$n` that is not worded as a price, in code or not.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
    numbers(text).filter(|(at, _)| !is_price(text, at.clone()))
}

/// The [`mentions`] that do not belong to code.
fn candidates(text: &str, numbering: Numbering) -> Vec<(Range<usize>, usize)> {
    let mut found: Vec<_> = mentions(text).collect();
    if !found.is_empty() {
        let mut code = code(text);
        // These commands are written for an agent that fills in code too, as in `legacy/$1`.
        if numbering == Numbering::FromOne {
            code = code.into_iter().flat_map(|range| quoted_programs(text, range)).collect();
        }
        found.retain(|(at, _)| {
            let next = code.partition_point(|range| range.end <= at.start);
            !code.get(next).is_some_and(|range| range.contains(&at.start))
        });
    }
    found
}

fn numbers(text: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
    text.match_indices('$').filter_map(|(at, _)| {
        let word = word_at(&text[at + 1..]);
        let number = word.parse().ok().filter(|_| !text[..at].ends_with('\\'))?;
        Some((at..at + 1 + word.len(), number))
    })
}

/// The ASCII letters, digits and underscores that `text` starts with.
pub(super) fn word_at(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

fn is_price(text: &str, at: Range<usize>) -> bool {
    let (before, after) = (&text[..at.start], &text[at.end..]);
    let has_more_digits = after
        .strip_prefix(['.', ','])
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_one_of = |words: &[&str], word: &str| words.iter().any(|w| w.eq_ignore_ascii_case(word));
    let last_word = before.trim_end_matches([' ', ':']).rsplit(|c: char| !c.is_alphabetic()).next();
    let after = after.trim_start_matches([' ', '/']);
    has_more_digits
        || is_one_of(&BEFORE_PRICE, last_word.unwrap_or_default())
        || is_one_of(&AFTER_PRICE, word_at(after.strip_prefix("a ").unwrap_or(after)))
}

/// In order. A `` !`command` `` is left out, as it is there to take arguments, unless it quotes a
/// program such as awk's.
fn code(text: &str) -> Vec<Range<usize>> {
    // Markdown would not look for code inside the tags that skills are often divided by.
    let plain = text.replace('<', "x");
    let is_code = |event: &Event, at: &Range<usize>| match event {
        Event::Code(code) => !text[..at.start].ends_with('!') || code.contains('\''),
        event => matches!(event, Event::Start(Tag::CodeBlock(_))),
    };
    let events = Parser::new(&plain).into_offset_iter();
    events.filter(|(event, at)| is_code(event, at)).map(|(_, at)| at).collect()
}

/// What is between single quotes in this code, unless it is only a word or a path.
fn quoted_programs(text: &str, code: Range<usize>) -> Vec<Range<usize>> {
    // A quote after a letter is an apostrophe, except after an option such as `-F`.
    let opens = |at: &usize| {
        let before = text[..*at].strip_suffix(char::is_alphanumeric);
        before.is_none_or(|before| before.ends_with('-'))
    };
    let is_plain = |c: char| c.is_alphanumeric() || "$/._-*~".contains(c);
    let mut quotes = text[code.clone()].match_indices('\'').map(|(at, _)| code.start + at);
    let quoted = std::iter::from_fn(|| Some(quotes.find(opens)? + 1..quotes.next()?));
    quoted.filter(|range| !text[range.clone()].chars().all(is_plain)).collect()
}
