//! Fills in arguments and variables in one pass, so that nothing inserted is read again.

use std::collections::BTreeSet;

use super::positions::{self, Numbering, word_at};

/// Room for a pasted log.
pub const MAX_ARGUMENT_BYTES: usize = 256 << 10;
/// A text that repeats a placeholder would otherwise multiply its arguments without end.
const MAX_EXPANDED_BYTES: usize = 4 << 20;
const ALL: &str = "ARGUMENTS";

/// What to fill a text's placeholders with.
#[derive(Clone, Copy, Debug)]
pub struct Expansion<'a> {
    /// As the user typed them. With `None`, their placeholders stay.
    pub arguments: Option<&'a str>,
    /// The names of the first positions.
    pub names: &'a [String],
    /// What `$1` means.
    pub numbering: Numbering,
    /// The values of `${NAME}`. The first of a name counts, and other names stay as written.
    pub variables: &'a [(&'a str, String)],
}

enum Placeholder<'a> {
    All,
    Position(usize),
    /// `$n`, which may be no placeholder at all.
    Number(usize),
    Variable(&'a str),
}

impl<'a> Expansion<'a> {
    /// `text`, filled in. If an argument found no place, all are added as a last line.
    /// An error completes "the text …".
    pub fn apply(&self, text: &str) -> Result<String, String> {
        self.apply_to_step(text, "")
    }

    /// Like [`apply`](Self::apply), for a step of `flow`, whose other steps may use other arguments.
    pub fn apply_to_step(&self, text: &str, flow: &str) -> Result<String, String> {
        let all = self.arguments.unwrap_or_default().trim();
        if all.len() > MAX_ARGUMENT_BYTES {
            return Err(format!(
                "takes at most {} KiB of arguments; pass a file's path",
                MAX_ARGUMENT_BYTES >> 10
            ));
        }
        let tokens = split_arguments(all);
        let numbered = if tokens.is_empty() { BTreeSet::new() } else { self.numbered(text, flow) };
        let (mut filled, mut copied) = (String::with_capacity(text.len()), 0);
        let (mut placed, mut placed_all) = (BTreeSet::new(), false);
        for (at, length, placeholder) in self.placeholders(text) {
            let value = match placeholder {
                Placeholder::Variable(value) => value,
                _ if self.arguments.is_none() => continue,
                Placeholder::All => {
                    placed_all = true;
                    all
                }
                Placeholder::Number(index) if index >= tokens.len() || !numbered.contains(&at) => {
                    continue;
                }
                Placeholder::Position(index) | Placeholder::Number(index) => {
                    placed.insert(index);
                    tokens.get(index).map_or("", String::as_str)
                }
            };
            filled.extend([&text[copied..at], value]);
            copied = at + length;
            if filled.len() > MAX_EXPANDED_BYTES {
                return Err(format!(
                    "is over the limit of {} MiB with these arguments",
                    MAX_EXPANDED_BYTES >> 20
                ));
            }
        }
        filled += &text[copied..];
        if !placed_all && (0..tokens.len()).any(|index| !placed.contains(&index)) {
            filled.extend(["\n\n", ALL, ": ", all]);
        }
        Ok(filled)
    }

    fn numbered(&self, text: &str, flow: &str) -> BTreeSet<usize> {
        let all = self.placeholders(text).chain(self.placeholders(flow));
        let others = all.filter_map(|(.., placeholder)| match placeholder {
            Placeholder::Position(index) => Some(index),
            _ => None,
        });
        let in_flow = positions::mentions(flow).map(|(_, number)| number);
        positions::placeholders(text, self.numbering, others.chain(in_flow))
    }

    /// The start, length and meaning of each. None has a second `$`, so none overlap.
    fn placeholders(&self, text: &str) -> impl Iterator<Item = (usize, usize, Placeholder<'a>)> {
        text.match_indices('$').filter_map(|(at, _)| {
            let (length, placeholder) = self.placeholder(&text[at + 1..])?;
            Some((at, length + 1, placeholder))
        })
    }

    fn placeholder(&self, text: &str) -> Option<(usize, Placeholder<'a>)> {
        if let Some(braced) = text.strip_prefix('{') {
            let (name, value) = self.variables.iter().find(|(name, _)| {
                braced.strip_prefix(name).is_some_and(|after| after.starts_with('}'))
            })?;
            return Some((name.len() + 2, Placeholder::Variable(value)));
        }
        let word = word_at(text);
        if word == ALL {
            let indexed = text[ALL.len()..].strip_prefix('[').and_then(|inner| {
                let digits = word_at(inner);
                let index =
                    digits.parse().ok().filter(|_| inner[digits.len()..].starts_with(']'))?;
                Some((ALL.len() + digits.len() + 2, Placeholder::Position(index)))
            });
            return indexed.or(Some((ALL.len(), Placeholder::All)));
        }
        if let Ok(number) = word.parse::<usize>() {
            let index = match self.numbering {
                Numbering::None => None,
                Numbering::FromZero => Some(number),
                Numbering::FromOne => number.checked_sub(1),
            };
            return Some((word.len(), Placeholder::Number(index?)));
        }
        let is_here = |name: &str| {
            let after = text.strip_prefix(name).filter(|_| !name.contains('$'));
            after.is_some_and(|after| word_at(after).is_empty() && !after.starts_with('['))
        };
        let names = self.names.iter().enumerate().filter(|(_, name)| is_here(name));
        let (index, name) = names.max_by_key(|(_, name)| name.len())?;
        Some((name.len(), Placeholder::Position(index)))
    }
}

/// Splits at white space. Either quote groups if it is closed, and a backslash is an ordinary character.
pub fn split_arguments(arguments: &str) -> Vec<String> {
    let (mut tokens, mut token, mut quote) = (Vec::new(), None::<String>, None);
    for (at, c) in arguments.char_indices() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') if arguments[at + 1..].contains(c) => {
                quote = Some(c);
                token.get_or_insert_default();
            }
            (None, _) if c.is_whitespace() => tokens.extend(token.take()),
            _ => token.get_or_insert_default().push(c),
        }
    }
    tokens.extend(token);
    tokens
}

/// The text that [`split_arguments`] splits into `tokens`.
pub fn join_arguments(tokens: &[String]) -> String {
    let quoted = |token: &String| {
        let is_plain = |c: char| !c.is_whitespace() && c != '"' && c != '\'';
        if !token.is_empty() && token.chars().all(is_plain) {
            token.clone()
        } else if token.contains('"') && !token.contains('\'') {
            format!("'{token}'")
        } else {
            format!("\"{}\"", token.replace('"', "\"'\"'\""))
        }
    };
    tokens.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
