//! Reads one word: its quotes, its variables, and the commands within it.

use std::mem;

use super::{Parser, Piece, Word, ends_word, parse, unreadable};
use crate::{Checked, UNKNOWN};

pub(super) fn starts_process(text: &str) -> bool {
    text.starts_with("<(") || text.starts_with(">(")
}

fn push(word: &mut Word, c: char) {
    match word.last_mut() {
        Some(Piece::Text(text)) => text.push(c),
        _ => word.push(Piece::Text(c.into())),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Parser<'a> {
    fn next(&mut self, awaited: char) -> Checked<char> {
        let mut chars = self.rest.chars();
        let Some(c) = chars.next() else { return unreadable(&format!("a {awaited} is missing")) };
        self.rest = chars.as_str();
        Ok(c)
    }

    fn name(&mut self) -> &'a str {
        let length = self.rest.find(|c| !is_in_name(c)).unwrap_or(self.rest.len());
        let name;
        (name, self.rest) = self.rest.split_at(length);
        name
    }

    pub(super) fn required_word(&mut self) -> Checked<Word> {
        self.skip_blanks();
        self.word()?.map_or_else(|| unreadable("a word is missing"), Ok)
    }

    pub(super) fn word(&mut self) -> Checked<Option<Word>> {
        let (mut word, length) = (Word::new(), self.rest.len());
        if starts_process(self.rest) {
            self.rest = &self.rest[2..];
            word.push(self.substitution(true)?);
        } else if self.eat("~") {
            let name = if self.name().is_empty() { "HOME" } else { "" };
            word.push(Piece::Variable { name: name.into(), is_quoted: true });
        }
        while self.rest.starts_with(|c| !ends_word(c)) {
            let c = self.next(' ')?;
            self.unquoted(c, &mut word)?;
            // An array, or one of Bash's extended patterns.
            if "=!@*+?".contains(c) && self.eat("(") {
                word.push(Piece::Unknown(self.group('(', ')')?));
            }
        }
        Ok((self.rest.len() < length).then_some(word))
    }

    fn unquoted(&mut self, c: char, word: &mut Word) -> Checked {
        match c {
            '\\' if self.eat("\n") || self.rest.is_empty() => {}
            '\\' => push(word, self.next(' ')?),
            '\'' => {
                let Some((text, rest)) = self.rest.split_once('\'') else {
                    return unreadable("a ' is missing");
                };
                word.push(Piece::Text(text.into()));
                self.rest = rest;
            }
            '"' => word.extend(self.quoted(Some('"'))?),
            '$' if self.eat("'") => self.escaped(word)?,
            '$' if self.rest.starts_with('"') => {}
            _ => self.expansion(c, word, false)?,
        }
        Ok(())
    }

    /// Reads to the closing quote or, in a here-document, to the end.
    pub(super) fn quoted(&mut self, end: Option<char>) -> Checked<Word> {
        let mut word = Word::new();
        while end.is_some() || !self.rest.is_empty() {
            match self.next('"')? {
                c if Some(c) == end => break,
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(|c| "$`\\".contains(c) || Some(c) == end) => {
                    push(&mut word, self.next('"')?);
                }
                c => self.expansion(c, &mut word, true)?,
            }
        }
        Ok(word)
    }

    /// The inside of `$'...'`.
    fn escaped(&mut self, word: &mut Word) -> Checked {
        loop {
            let c = match self.next('\'')? {
                '\'' => return Ok(()),
                '\\' => match self.next('\'')? {
                    'n' => '\n',
                    't' => '\t',
                    c if c.is_ascii_punctuation() => c,
                    _ => UNKNOWN,
                },
                c => c,
            };
            push(word, c);
        }
    }

    fn expansion(&mut self, c: char, word: &mut Word, is_quoted: bool) -> Checked {
        let piece = match c {
            '`' => Piece::Output { script: parse(&self.backquoted()?, self.depth)?, is_quoted },
            '$' if self.eat("((") => Piece::Unknown(self.arithmetic()?),
            '$' if self.eat("(") => self.substitution(is_quoted)?,
            '$' if self.eat("{") => {
                let name = self.name().into();
                let change = self.group('{', '}')?;
                match &change[..] {
                    [] => Piece::Variable { name, is_quoted },
                    [Piece::Text(check)] if check.starts_with(":?") => {
                        Piece::Variable { name, is_quoted }
                    }
                    _ => Piece::Unknown(change),
                }
            }
            '$' if self.rest.starts_with(is_in_name) => {
                Piece::Variable { name: self.name().into(), is_quoted }
            }
            '$' if self.rest.starts_with(['@', '*', '#', '?', '-', '$', '!']) => {
                Piece::Variable { name: self.next(' ')?.into(), is_quoted }
            }
            _ => {
                push(word, c);
                return Ok(());
            }
        };
        word.push(piece);
        Ok(())
    }

    fn backquoted(&mut self) -> Checked<String> {
        let mut text = String::new();
        loop {
            match self.next('`')? {
                '`' => return Ok(text),
                '\\' if self.rest.starts_with(['`', '\\', '$']) => text.push(self.next('`')?),
                c => text.push(c),
            }
        }
    }

    fn substitution(&mut self, is_quoted: bool) -> Checked<Piece> {
        // A line that ends in here does not start the here-documents of the command around it.
        let outer = mem::take(&mut self.documents);
        let script = self.nested(Self::script)?;
        self.documents.splice(..0, outer);
        self.expect(")").map(|()| Piece::Output { script, is_quoted })
    }

    pub(super) fn arithmetic(&mut self) -> Checked<Word> {
        let inside = self.group('(', ')')?;
        if self.eat(")") {
            Ok(inside)
        } else {
            unreadable("two subshells need a space, as in `( (`")
        }
    }

    /// Reads to the `close` that matches an `open` just read.
    fn group(&mut self, open: char, close: char) -> Checked<Word> {
        self.nested(|parser| {
            let mut word = Word::new();
            loop {
                match parser.next(close)? {
                    c if c == close => return Ok(word),
                    c if c == open => word.extend(parser.group(open, close)?),
                    c => parser.unquoted(c, &mut word)?,
                }
            }
        })
    }
}
