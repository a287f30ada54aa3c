//! The pattern that narrows a hook to some tools, prompts or sources.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// A list of every tool that an agent has is a tenth of this.
const MAX_BYTES: usize = 4096;
/// A few milliseconds. Only look-around and back-references backtrack at all.
const MAX_BACKTRACKS: usize = 100_000;
const MAX_COMPILED_BYTES: usize = 1 << 20;

/// An unanchored, case-sensitive regular expression in JavaScript's style. `*` and the empty one
/// match everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Matcher {
    pattern: String,
    compiled: OnceLock<Option<Box<Regex>>>,
}

impl Matcher {
    /// For a pattern that has been checked before. One that is invalid matches everything.
    pub fn unchecked(pattern: String) -> Self {
        Self { pattern, compiled: OnceLock::new() }
    }

    /// Whether it narrows nothing.
    pub fn matches_all(&self) -> bool {
        matches!(self.pattern.as_str(), "" | "*")
    }

    /// Whether it matches anywhere in `subject`. A search that takes too many steps counts as a
    /// match, so that no subject can be built to get past a guard.
    pub fn is_match(&self, subject: &str) -> bool {
        if self.matches_all() {
            return true;
        }
        // `.*` stops at the end of a line.
        if self.is_simple() && !(self.pattern.contains('*') && subject.contains('\n')) {
            return self.pattern.split('|').any(|choice| {
                let (start, end) = (choice.strip_prefix('^'), choice.ends_with('$'));
                let pieces = start.unwrap_or(choice).trim_end_matches('$').split(".*");
                let open = |is_anchored: bool| (!is_anchored).then_some("");
                fits(open(start.is_some()).into_iter().chain(pieces).chain(open(end)), subject)
            });
        }
        let compiled = self.compiled.get_or_init(|| self.compile().ok().map(Box::new));
        compiled.as_ref().and_then(|regex| regex.is_match(subject).ok()).unwrap_or(true)
    }

    /// As Claude Code reads it: a plain list, with `|` or `,`, names whole subjects.
    pub fn is_match_of_whole_names(&self, subject: &str) -> bool {
        if self.matches_all()
            || !self.pattern.chars().all(|c| c == '|' || is_literal(c) && c != ':')
        {
            return self.is_match(subject);
        }
        self.pattern.split(['|', ',']).any(|name| name.trim() == subject)
    }

    /// Whether it is only literals, `.*` and anchors between bars, which need no compiling.
    fn is_simple(&self) -> bool {
        self.pattern.split('|').all(|choice| {
            let choice = choice.strip_prefix('^').unwrap_or(choice);
            let choice = choice.strip_suffix('$').unwrap_or(choice);
            choice.split(".*").all(|piece| piece.chars().all(is_literal))
        })
    }

    fn compile(&self) -> Result<Regex, fancy_regex::Error> {
        RegexBuilder::new(&self.pattern)
            .backtrack_limit(MAX_BACKTRACKS)
            .delegate_size_limit(MAX_COMPILED_BYTES)
            .build()
    }
}

fn is_literal(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ' ' | ',' | ':')
}

/// Whether all of `subject` fits `pattern`, in which `*` stands for any text.
pub fn fits_wildcards(pattern: &str, subject: &str) -> bool {
    fits(pattern.split('*'), subject)
}

/// Whether `subject` is these pieces in order, with anything between them.
fn fits<'a>(mut pieces: impl Iterator<Item = &'a str>, subject: &str) -> bool {
    let Some(rest) = subject.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let mut inner: Vec<_> = pieces.collect();
    let Some(last) = inner.pop() else { return rest.is_empty() };
    rest.strip_suffix(last)
        .and_then(|rest| inner.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

impl TryFrom<String> for Matcher {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.len() > MAX_BYTES {
            return Err(format!("must have at most {MAX_BYTES} bytes"));
        }
        let matcher = Self::unchecked(pattern);
        if !matcher.matches_all() && !matcher.is_simple() {
            matcher.compile().map_err(|error| {
                format!(
                    "is not a regular expression such as \"Edit|Write\" or \"mcp__.*\" ({error})"
                )
            })?;
        }
        Ok(matcher)
    }
}

impl From<Matcher> for String {
    fn from(matcher: Matcher) -> Self {
        matcher.pattern
    }
}

impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }
}

impl Eq for Matcher {}

impl Deref for Matcher {
    type Target = str;

    fn deref(&self) -> &str {
        &self.pattern
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pattern.fmt(f)
    }
}
