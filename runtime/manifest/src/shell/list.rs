//! Reads a list of commands: its operators, redirections and here-documents.

use std::mem::{replace, take};

use super::compound::Group;
use super::word::mark;
use super::{Command, KEYWORDS, Reader, eat, is_in_name, skip, whole_stream};

/// Far more than fits in a model's turn.
const MAX_COMMANDS: usize = 100_000;
/// Substitutions and shells within one another. People stop at three or four.
const MAX_DEPTH: usize = 24;
/// `if`, `case`, loops and braces within one another.
const MAX_GROUPS: usize = 64;

/// A list, part of the way through.
#[derive(Default)]
pub(super) struct List {
    pub end: Option<char>,
    pub command: Command,
    /// The place of the first command that this stage of a pipeline has added.
    pub stage: usize,
    /// The stream that this stage reads, if not that of the list.
    pub piped: Option<usize>,
    pub groups: Vec<Group>,
    /// The function whose body comes next.
    pub function: Option<String>,
    /// After `local` or the like, words are variables.
    pub is_declaring: bool,
    /// The number before the redirection that comes next.
    descriptor: Option<u8>,
    /// Those of this command's here-documents.
    delimiters: Vec<Delimiter>,
    /// Here-documents start after the line. Each has its command's place.
    documents: Vec<(usize, Delimiter)>,
}

struct Delimiter {
    word: String,
    is_quoted: bool,
}

impl Reader<'_> {
    /// Reads commands up to `end`, which it takes too.
    pub(super) fn list(&mut self, rest: &mut &str, end: Option<char>) {
        self.depth += 1;
        let (start, input) = (*rest, self.input);
        let list = &mut List { end, stage: self.script.commands.len(), ..List::default() };
        loop {
            if self.is_past_limits() || list.groups.len() > MAX_GROUPS {
                (self.script.is_partial, *rest) = (true, &rest[rest.len()..]);
                break;
            }
            *rest = rest.trim_start_matches([' ', '\t', '\r']);
            if self.is_tracing && self.compound_sign(list, rest) {
                continue;
            }
            let next = rest.chars().next();
            if next.is_none() && end.is_some() {
                self.leave_open("a substitution or a parenthesis", start, rest);
            }
            let is_last = next.is_none() || next == end;
            if is_last
                || matches!(next, Some('\n' | ';' | '&' | '|' | ')')) && !rest.starts_with("&>")
            {
                self.end_command(list, rest);
                if is_last {
                    break;
                }
            } else if eat(rest, "\\\n") || self.is_tracing && eat(rest, "\\\r\n") {
            } else if next == Some('#') {
                *rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
            } else if !self.redirection(list, rest) && !self.parenthesis(list, rest) {
                self.plain_word(list, rest);
            }
        }
        (self.depth, self.input) = (self.depth - 1, input);
    }

    pub(super) fn is_past_limits(&self) -> bool {
        self.depth > MAX_DEPTH || self.script.commands.len() > MAX_COMMANDS
    }

    /// Takes the operator that ends a command.
    fn end_command(&mut self, list: &mut List, rest: &mut &str) {
        let sign = *rest;
        skip(rest, 1);
        let place = self.script.commands.len();
        list.documents.extend(list.delimiters.drain(..).map(|delimiter| (place, delimiter)));
        let command = Command { depth: self.depth, ..take(&mut list.command) };
        if !self.is_tracing {
            self.add(command);
        } else {
            let is_blank = command.words.is_empty() && list.stage == place;
            let is_idle = command.assignments.is_empty() && command.writes.is_empty();
            // A pipe may end a line.
            if !(is_blank && is_idle && list.documents.last().is_none_or(|(at, _)| *at < place)) {
                let from = list.piped.take().unwrap_or(self.input);
                self.add(Command { from, ..command });
            }
            if sign.starts_with('|') && !eat(rest, "|") {
                eat(rest, "&");
                list.piped = Some(self.capture(list.stage));
            }
            list.is_declaring = false;
            if sign.starts_with(";;") || sign.starts_with(";&") {
                list.end_case_branch();
            }
        }
        if sign.starts_with('\n') {
            for (place, delimiter) in take(&mut list.documents) {
                let start = *rest;
                let text = document(rest, &delimiter.word);
                self.feed(place, text, delimiter.is_quoted);
                if text.len() == start.len() {
                    self.leave_open("a here-document", start, rest);
                }
            }
        }
        list.stage = self.script.commands.len();
    }

    fn redirection(&mut self, list: &mut List, rest: &mut &str) -> bool {
        if !rest.starts_with(['<', '>', '&']) || rest.starts_with("<(") || rest.starts_with(">(") {
            return false;
        }
        let (command, end, descriptor) = (&mut list.command, list.end, list.descriptor.take());
        if eat(rest, "<<<") {
            command.input.push_str(&self.word(rest, end));
        } else if !self.is_arithmetic && (eat(rest, "<<-") || eat(rest, "<<")) {
            let start = *rest;
            let word = self.word(rest, end);
            let is_quoted = start[..start.len() - rest.len()].contains(['\'', '"', '\\']);
            list.delimiters.push(Delimiter { word, is_quoted });
        } else if eat(rest, "<&") || !rest.starts_with("<>") && eat(rest, "<") {
            command.reads.push(self.word(rest, end));
        } else {
            ["&>>", "&>", ">>", ">|", ">&", "<>", ">"].iter().any(|sign| eat(rest, sign));
            let target = self.word(rest, end);
            if target.parse::<u8>().is_err() {
                command.is_redirected |= descriptor.is_none_or(|number| number == 1);
                command.writes.push(target);
            }
        }
        true
    }

    fn parenthesis(&mut self, list: &mut List, rest: &mut &str) -> bool {
        if eat(rest, "()") || eat(rest, "( )") {
            // That was a function's name, and its body follows.
            list.function = list.command.words.pop().or(list.function.take());
            list.command.words.clear();
        } else if self.is_tracing && eat(rest, "(") {
            self.subshell(list, rest);
        } else if !self.is_tracing && (eat(rest, "(") || eat(rest, "<(") || eat(rest, ">(")) {
            self.list(rest, Some(')'));
        } else {
            return false;
        }
        true
    }

    fn plain_word(&mut self, list: &mut List, rest: &mut &str) {
        let start = *rest;
        if self.is_tracing && list.command.words.is_empty() {
            self.offset = self.offset_of(rest).unwrap_or(self.offset);
            list.command.offset = self.offset;
            if let Some(addition) = self.addition(rest, list.end) {
                return list.command.assignments.push(addition);
            }
        }
        // What `tee >(…)` reads, it writes there.
        let input = list.piped.filter(|_| rest.starts_with(">(")).unwrap_or(self.input);
        let input = replace(&mut self.input, input);
        let mut word = self.word(rest, list.end);
        self.input = input;
        list.descriptor = word.parse().ok().filter(|_| rest.starts_with(['<', '>']));
        if list.command.words == ["function"] {
            list.command.words.clear();
            list.function = Some(word);
        } else if list.descriptor.is_some()
            || self.is_tracing && self.compound_word(list, &mut word, start, rest)
            || list.command.words.is_empty() && self.is_preamble(list, &word)
        {
        } else if self.splits {
            list.command.words.extend(word.split_whitespace().map(Into::into));
        } else {
            list.command.words.push(word);
        }
    }

    /// Whether `word` only leads up to a program. An assignment is remembered.
    fn is_preamble(&mut self, list: &mut List, word: &str) -> bool {
        let assignment = word.split_once('=').filter(|(name, _)| name.chars().all(is_in_name));
        let Some((name, value)) = assignment else {
            return KEYWORDS.contains(&word) || word == "export" || list.is_declaring;
        };
        if self.is_tracing {
            list.command.assignments.push(word.into());
        }
        // A trace takes every branch, and the one that gives up must not undo the others.
        if !(self.is_tracing && value.is_empty() && self.variables.contains_key(name)) {
            self.variables.insert(name.into(), value.into());
        }
        true
    }

    fn add(&mut self, mut command: Command) {
        if self.is_arithmetic && command.words.first().is_some_and(|it| whole_stream(it).is_some())
        {
            command.words.clear();
        }
        let inner = command.inner_script(self.is_tracing);
        let input = replace(&mut self.input, command.from);
        self.script.commands.push(command);
        if let Some(inner) = inner {
            self.list(&mut inner.as_str(), None);
        } else if self.is_tracing {
            self.builtin();
        }
        self.input = input;
    }

    /// Does what the latest command does to the shell itself.
    fn builtin(&mut self) {
        let Some(Command { words, input, from, .. }) = self.script.commands.last() else { return };
        match &words[..] {
            [name, rest @ ..] if name == "read" => {
                let value = if input.is_empty() { mark(*from) } else { input.clone() };
                self.variables.extend(rest.last().map(|name| (name.clone(), value)));
            }
            [name, variable, _, first, ..] if name == "for" => {
                self.variables.insert(variable.clone(), first.clone());
            }
            [name, ..] if name == "shift" && !self.arguments.is_empty() => {
                self.arguments.remove(0);
            }
            [name, ..] if self.functions.contains_key(name) => self.call(words.clone()),
            _ => {}
        }
    }

    fn feed(&mut self, place: usize, mut document: &str, is_quoted: bool) {
        let is_script = self.script.commands[place].runs_input(self.is_tracing);
        if self.is_tracing && !is_quoted && !is_script {
            let expanded = self.expanded_document(document);
            return self.script.commands[place].input.push_str(&expanded);
        }
        self.script.commands[place].input.push_str(document);
        if is_script {
            self.list(&mut document, None);
        }
    }
}

fn document<'a>(rest: &mut &'a str, delimiter: &str) -> &'a str {
    let lines = rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
    let (text, after) = rest.split_at(lines.map(str::len).sum());
    *rest = after.split_once('\n').map_or(&after[after.len()..], |(_, after)| after);
    text
}
