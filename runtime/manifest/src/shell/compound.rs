//! What only a trace reads: groups, functions, `case`, `[[ … ]]` and arrays.

use std::mem::replace;

use super::list::List;
use super::{Reader, eat, is_in_name, skip};

/// A compound command that has not ended yet.
pub(super) struct Group {
    /// The place of its first command.
    first: usize,
    /// The stream that was read around it.
    outer_input: usize,
    /// Its name and where its body starts, if it is a function.
    function: Option<(String, usize)>,
    /// In a `case`, whether a pattern comes next.
    expects_pattern: Option<bool>,
}

impl List {
    pub(super) fn end_case_branch(&mut self) {
        let expects = self.groups.last_mut().and_then(|group| group.expects_pattern.as_mut());
        expects.into_iter().for_each(|expects| *expects = true);
    }

    fn is_in_test(&self) -> bool {
        let words = &self.command.words;
        words.first().is_some_and(|word| word == "[[") && words.last().is_some_and(|it| it != "]]")
    }
}

impl Reader<'_> {
    /// Takes what would be an operator or a command elsewhere, and is none here.
    pub(super) fn compound_sign(&mut self, list: &mut List, rest: &mut &str) -> bool {
        if list.is_in_test() {
            let is_pattern = list.command.words.iter().rev().take(64).any(|word| word == "=~");
            return ["&&", "||", "(", ")", "<", ">"].iter().any(|sign| eat(rest, sign))
                || is_pattern && eat(rest, "|");
        }
        let expects = list.groups.last_mut().and_then(|group| group.expects_pattern.as_mut());
        let Some(expects) = expects.filter(|expects| **expects) else { return false };
        if rest.strip_prefix("esac").is_some_and(|after| !after.starts_with(is_in_name)) {
            *expects = false;
            return false;
        }
        match rest.chars().next() {
            None | Some('\n' | '#') => return false,
            Some(')') => *expects = false,
            Some('(' | '|' | ';' | '&' | '<' | '>') => {}
            Some(_) => {
                self.word(rest, None);
                return true;
            }
        }
        skip(rest, 1);
        true
    }

    /// Whether `word`, which was read from `start`, only gives the script its shape.
    pub(super) fn compound_word(
        &mut self,
        list: &mut List,
        word: &mut String,
        start: &str,
        rest: &mut &str,
    ) -> bool {
        if matches!(&list.command.words[..], [first, _] if first == "case") && word == "in" {
            list.command.words.clear();
            self.open(list, rest, Some(true));
            return true;
        }
        if !list.command.words.is_empty() {
            return false;
        }
        if word.ends_with('=') && eat(rest, "(") {
            self.array(word, rest);
        }
        match &start[..start.len() - rest.len()] {
            "{" | "if" | "while" | "until" | "for" | "select" => self.open(list, rest, None),
            "}" | "fi" | "done" | "esac" => {
                self.close(list, start);
                return true;
            }
            "export" | "local" | "declare" | "readonly" | "typeset" => list.is_declaring = true,
            _ => {}
        }
        false
    }

    /// Reads what follows `(`.
    pub(super) fn subshell(&mut self, list: &mut List, rest: &mut &str) {
        self.open(list, rest, None);
        self.parenthesised(rest);
        let end = self.offset_of(rest).and_then(|end| self.text.get(end.checked_sub(1)?..));
        self.close(list, end.unwrap_or(rest));
    }

    /// Reads up to `)`. A second `(` at once makes it arithmetic, where `<<` starts no document.
    pub(super) fn parenthesised(&mut self, rest: &mut &str) {
        let was_arithmetic = self.is_arithmetic;
        self.is_arithmetic |= rest.starts_with('(');
        self.list(rest, Some(')'));
        self.is_arithmetic = was_arithmetic;
    }

    /// Reads a function's body with these words as its name and arguments.
    pub(super) fn call(&mut self, mut words: Vec<String>) {
        // While it is out of the table, it cannot call itself.
        let Some((name, body)) = self.functions.remove_entry(&words.remove(0)) else { return };
        if self.may_expand(body.len()) {
            let arguments = replace(&mut self.arguments, words);
            let first = self.script.commands.len();
            self.list(&mut self.text.get(body.clone()).unwrap_or_default(), None);
            self.script.commands[first..].iter_mut().for_each(|it| it.is_in_call = true);
            self.arguments = arguments;
        }
        self.functions.insert(name, body);
    }

    fn open(&mut self, list: &mut List, rest: &str, expects_pattern: Option<bool>) {
        let outer_input = self.input;
        self.input = list.piped.take().unwrap_or(outer_input);
        let function = list.function.take().zip(self.offset_of(rest));
        let first = self.script.commands.len();
        list.groups.push(Group { first, outer_input, function, expects_pattern });
    }

    fn close(&mut self, list: &mut List, end: &str) {
        let Some(Group { first, outer_input, function, .. }) = list.groups.pop() else { return };
        let printed = self.capture(first);
        (self.input, list.stage) = (outer_input, first);
        match function.zip(self.offset_of(end)) {
            Some(((name, start), end)) => drop(self.functions.insert(name, start..end)),
            None => list.piped = Some(printed),
        }
    }

    /// Adds the items up to `)` to `assignment`.
    pub(super) fn array(&mut self, assignment: &mut String, rest: &mut &str) {
        let start = *rest;
        while !eat(rest, ")") {
            if rest.is_empty() {
                return self.leave_open("a parenthesis", start, rest);
            } else if rest.starts_with('#') {
                *rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
            } else if rest.starts_with([' ', '\t', '\r', '\n', ';', '&', '|', '<', '>', '(']) {
                skip(rest, 1);
            } else {
                assignment.push_str(&self.word(rest, None));
                assignment.push(' ');
            }
        }
    }
}
