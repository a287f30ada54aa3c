//! A position in a diagram, and the reading that both languages share.

use super::{Fault, Parsed};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.at += bytes;
        taken
    }

    pub fn take_char(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !wanted(c)).unwrap_or(self.rest().len()))
    }

    /// The rest of the line, without its end.
    pub fn take_line(&mut self) -> &'a str {
        self.take_while(|c| c != '\n')
    }

    /// The text before `mark`, if that is on this line. The cursor stops at the mark.
    pub fn take_in_line_until(&mut self, marks: &[&str]) -> Option<&'a str> {
        let rest = self.rest();
        let mut places = rest.char_indices().take_while(|(_, c)| *c != '\n');
        let (end, _) = places.find(|(at, _)| marks.iter().any(|m| rest[*at..].starts_with(m)))?;
        Some(self.take(end))
    }

    /// Moves past the next `mark`, on whichever line it is.
    pub fn skip_past(&mut self, mark: &str) -> Parsed<()> {
        let missing = || self.fault(format!("this is never closed; add {}", mark.trim()));
        self.at += self.rest().find(mark).ok_or_else(missing)? + mark.len();
        Ok(())
    }

    pub fn eat(&mut self, start: &str) -> bool {
        let found = self.rest().starts_with(start);
        if found {
            self.at += start.len();
        }
        found
    }

    /// Moves over spaces, within the line.
    pub fn skip_spaces(&mut self) {
        self.take_while(|c| c != '\n' && c.is_whitespace());
    }

    /// Moves to the start of the next statement, if there is one.
    pub fn next_statement(&mut self) -> bool {
        self.take_while(|c| c == ';' || c.is_whitespace());
        !self.rest().is_empty()
    }

    /// The text between the quote at the cursor and its partner.
    pub fn quoted(&mut self) -> Parsed<String> {
        let unclosed = self.fault("a quote is never closed; add its partner");
        let quote = self.take_char();
        let mut text = String::new();
        loop {
            match (self.take_char(), self.peek()) {
                (None, _) => return Err(unclosed),
                (c, _) if c == quote => return Ok(text),
                (Some('\\'), Some('\n')) => self.at += 1,
                (Some('\\'), Some('n')) => {
                    self.at += 1;
                    text.push('\n');
                }
                // Before a letter it is part of a path or a pattern.
                (Some('\\'), Some(next)) if !next.is_alphanumeric() => {
                    text.extend(self.take_char())
                }
                (Some(c), _) => text.push(c),
            }
        }
    }

    pub fn fault(&self, problem: impl Into<String>) -> Fault {
        Fault::at(self.at, problem)
    }
}
