//! Reads one word: its quotes, variables and substitutions.

use std::borrow::Cow;

use super::{Reader, eat, program_name, skip};
use crate::text;

/// All that variables may add to one script.
const MAX_EXPANDED_BYTES: usize = 1 << 20;
/// The same for a trace, which also reads a function again at each call.
const MAX_TRACED_BYTES: usize = 8 << 20;
/// A short script gets less, so that many of them cost no more than one long one.
const MAX_TRACED_GROWTH: usize = 256;
/// It stands on both sides of a stream's number. No shell can keep it in a word.
const MARK: char = '\0';

/// Where a word is, which decides what ends it.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Command(Option<char>),
    /// The rest of a command's word, from within its double quotes.
    Quotes(Option<char>),
    Braces,
    Document,
}

/// Whether a variable's name may have `c`.
pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The streams whose text is a part of a traced word.
pub fn streams_in(word: &str) -> impl Iterator<Item = usize> {
    word.split(MARK).skip(1).step_by(2).filter_map(|number| number.parse().ok())
}

/// The stream whose text is all of a traced word.
pub fn whole_stream(word: &str) -> Option<usize> {
    word.trim().strip_prefix(MARK)?.strip_suffix(MARK)?.parse().ok()
}

/// A traced word with an unknown variable for each stream's text.
pub fn without_marks(word: &str) -> Cow<'_, str> {
    match word.contains(MARK) {
        true => word.split(MARK).step_by(2).collect::<Vec<_>>().join("${_}").into(),
        false => word.into(),
    }
}

pub(super) fn mark(stream: usize) -> String {
    format!("{MARK}{stream}{MARK}")
}

impl Reader<'_> {
    pub(super) fn word(&mut self, rest: &mut &str, end: Option<char>) -> String {
        *rest = rest.trim_start_matches([' ', '\t']);
        let mut word = String::new();
        let is_tilde = rest.strip_prefix('~').is_some_and(|after| !after.starts_with(is_in_name));
        if is_tilde && let Some(home) = self.variables.get("HOME") {
            word.push_str(text::head(home, 4096));
            skip(rest, 1);
        } else if self.is_tracing && (eat(rest, "<(") || eat(rest, ">(")) {
            word = self.substitution(rest, ')');
        }
        self.splits = self.pieces(&mut word, rest, Within::Command(end));
        word
    }

    pub(super) fn expanded_document(&mut self, mut document: &str) -> String {
        let mut text = String::new();
        self.pieces(&mut text, &mut document, Within::Document);
        text
    }

    /// Takes `NAME+=…` or `NAME="$NAME…"`, and returns it as an assignment of only what is added.
    ///
    /// A function that collects its results would otherwise copy them all at each call.
    pub(super) fn addition(&mut self, rest: &mut &str, end: Option<char>) -> Option<String> {
        let (name, mut after) = split_name(rest);
        let (mut more, mut within) = (String::new(), Within::Command(end));
        if name.is_empty() {
            return None;
        }
        if !eat(&mut after, "+=") {
            after = after.strip_prefix('=').filter(|_| self.variables.contains_key(name))?;
            if eat(&mut after, "\"") {
                within = Within::Quotes(end);
            }
            after = after.strip_prefix('$')?;
            let has_braces = eat(&mut after, "{");
            after = after.strip_prefix(name).filter(|after| !after.starts_with(is_in_name))?;
            after = if has_braces { after.strip_prefix('}')? } else { after };
        }
        *rest = after;
        if within == Within::Command(end) && eat(rest, "(") {
            more.push(' ');
            self.array(&mut more, rest);
        } else {
            self.pieces(&mut more, rest, within);
        }
        self.variables.entry(name.into()).or_default().push_str(&more);
        Some(format!("{name}={more}"))
    }

    /// Adds to `word` up to its end. Returns whether the shell would then split it.
    fn pieces(&mut self, word: &mut String, rest: &mut &str, within: Within) -> bool {
        let (mut is_quoted, mut splits) =
            (matches!(within, Within::Document | Within::Quotes(_)), false);
        let mut quote = *rest;
        while let Some(c) = rest.chars().next() {
            let ends = || match within {
                Within::Command(end) | Within::Quotes(end) => {
                    " \t\r\n;&|<>()".contains(c) || Some(c) == end
                }
                _ => c == '}',
            };
            if !is_quoted && ends() {
                break;
            }
            let start = *rest;
            skip(rest, 1);
            match c {
                '"' if within != Within::Document => (is_quoted, quote) = (!is_quoted, start),
                // In a default, as in `${a:-it's}`, it may be a letter.
                '\'' if !is_quoted && (within != Within::Braces || is_pattern(word)) => {
                    let parts = rest.split_once('\'');
                    let (text, after) = parts.unwrap_or((rest, &rest[rest.len()..]));
                    word.push_str(text);
                    *rest = after;
                    if parts.is_none() {
                        self.leave_open("a quote", start, rest);
                    }
                }
                '\\' if self.is_tracing
                    && is_quoted
                    && !rest.starts_with(['$', '`', '"', '\\', '\n']) =>
                {
                    word.push(c)
                }
                '\\' => {
                    word.extend(rest.chars().next().filter(|c| *c != '\n'));
                    skip(rest, 1);
                }
                '`' | '$' if c == '`' || eat(rest, "(") => {
                    let end = if c == '`' { '`' } else { ')' };
                    if self.is_tracing {
                        word.push_str(&self.substitution(rest, end));
                    } else {
                        self.list(rest, Some(end));
                        // Enough to see what `$(which program)` stands for.
                        word.push_str(text::head(&start[..start.len() - rest.len()], 40));
                    }
                }
                '$' if self.is_tracing && !is_quoted && eat(rest, "'") => escaped(word, rest),
                '$' if self.is_tracing => {
                    let (value, is_list) = self.parameter(rest);
                    splits |= is_list || !is_quoted && value.contains(' ');
                    word.push_str(&value);
                }
                '$' => word.push_str(self.variable(rest).unwrap_or("$")),
                _ => word.push(c),
            }
        }
        if is_quoted && within != Within::Document {
            self.leave_open("a quote", quote, rest);
        }
        splits
    }

    /// Takes `NAME`, `{NAME}` or `{NAME:-default}` if the variable is known.
    fn variable(&mut self, rest: &mut &str) -> Option<&str> {
        let inner = rest.strip_prefix('{');
        let (name, after) = split_name(inner.unwrap_or(rest));
        let value =
            self.variables.get(name).filter(|_| self.expanded_bytes < MAX_EXPANDED_BYTES)?;
        self.expanded_bytes += value.len();
        *rest = if inner.is_some() {
            after.split_once('}').map_or("", |(_, after)| after)
        } else {
            after
        };
        Some(value)
    }

    /// Takes what follows `$`. Returns its value, or `${NAME}`, and whether it is a list of words.
    fn parameter(&mut self, rest: &mut &str) -> (String, bool) {
        let start = *rest;
        let has_braces = eat(rest, "{");
        let (name, after) =
            if rest.starts_with(['@', '*']) { rest.split_at(1) } else { split_name(rest) };
        *rest = after;
        let mut operation = String::new();
        if has_braces {
            self.depth += 1;
            match self.is_past_limits() {
                true => (self.script.is_partial, *rest) = (true, &rest[rest.len()..]),
                false => _ = self.pieces(&mut operation, rest, Within::Braces),
            }
            self.depth -= 1;
            if rest.is_empty() {
                self.leave_open("a substitution", start, rest);
            }
            skip(rest, 1);
        }
        let default = operation.trim_start_matches(':').strip_prefix(['-', '=']);
        let value = match (self.value(name), default) {
            (Some(path), _) if operation.ends_with("%/*") => folder_of(&path).into(),
            (Some(value), _) if !value.is_empty() => value,
            (_, Some(default)) if !default.is_empty() => default.into(),
            (Some(empty), _) => empty,
            _ if name == "IFS" => " ".into(),
            _ if name.is_empty() => "$".into(),
            _ => format!("${{{name}}}"),
        };
        if operation.starts_with(":=") {
            self.variables.insert(name.into(), value.clone());
        }
        (value, name == "@" || operation.starts_with("[@]"))
    }

    fn value(&mut self, name: &str) -> Option<String> {
        let value = match name.parse::<usize>() {
            Ok(number @ 1..) => self.arguments.get(number - 1)?.clone(),
            _ if matches!(name, "@" | "*") => {
                self.arguments.first().map(|_| self.arguments.join(" "))?
            }
            _ => self.variables.get(name)?.clone(),
        };
        if self.may_expand(value.len()) {
            return Some(value);
        }
        // Nothing large is left to be copied again.
        self.arguments.clear();
        self.variables.remove(name);
        None
    }

    pub(super) fn may_expand(&mut self, bytes: usize) -> bool {
        self.expanded_bytes += bytes;
        let most = MAX_TRACED_BYTES.min((self.text.len() + 256) * MAX_TRACED_GROWTH);
        self.script.is_partial |= self.expanded_bytes > most;
        self.expanded_bytes <= most
    }

    /// What the commands up to `end` print, where they only work out a path, and otherwise a mark.
    fn substitution(&mut self, rest: &mut &str, end: char) -> String {
        let first = self.script.commands.len();
        match end {
            ')' => self.parenthesised(rest),
            _ => self.list(rest, Some(end)),
        }
        let mut own = self.script.commands[first..].iter().filter(|it| it.depth == self.depth + 1);
        let path = own.next().filter(|command| command.to.is_none()).and_then(|command| {
            let (name, operands) = command.words.split_first()?;
            let operand = operands.iter().find(|word| !word.starts_with('-'))?;
            match name.as_str() {
                "dirname" => Some(folder_of(operand)),
                "basename" => Some(program_name(operand)),
                "cd" if own.all(|it| it.words.first().is_none_or(|name| name == "pwd")) => {
                    Some(operand)
                }
                "command" if operands[0] == "-v" => Some(operand),
                "realpath" | "readlink" | "which" | "cygpath" => Some(operand),
                _ => None,
            }
        });
        let path = path.map(str::to_owned);
        let stream = self.capture(first);
        path.unwrap_or_else(|| mark(stream))
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()))
}

/// Whether what follows a variable's name in braces is matched against its value.
fn is_pattern(operation: &str) -> bool {
    operation.starts_with(['/', '#', '%'])
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(folder, _)| folder)
}

/// Takes the rest of `$'…'`.
fn escaped(word: &mut String, rest: &mut &str) {
    while let Some(c) = rest.chars().next() {
        skip(rest, 1);
        match c {
            '\'' => return,
            '\\' => word.extend(escape(rest).filter(|c| *c != MARK)),
            _ => word.push(c),
        }
    }
}

/// Takes what follows a backslash.
fn escape(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    if !letter.is_digit(8) {
        skip(rest, 1);
    }
    let (radix, most) = match letter {
        'x' => (16, 2),
        'u' => (16, 4),
        '0'..='7' => (8, 3),
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        _ => return Some(letter),
    };
    let length = rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let (digits, after) = rest.split_at(length);
    *rest = after;
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}
