//! Splits a shell script into the simple commands that it would run, without running anything.
//!
//! It knows quotes, operators, substitutions, redirections and here-documents, which is enough to
//! tell a command from a mention of one. It is no defence against a script that means to hide.
//!
//! [`Script::read`] is the quick look that a hook can afford. [`Script::trace`] also says where each
//! command's output goes. Pipes and substitutions are *streams*, known by number, and a word holds a
//! mark where a stream's text would be, so that the mark travels through variables as the text would.

mod command;
mod compound;
mod list;
#[cfg(test)]
mod tests;
mod word;

use std::collections::HashMap;
use std::ops::Range;

pub use command::{Command, Source, is_line_option, is_shell, program_name, unwrapped};
pub use word::{is_in_name, streams_in, whole_stream, without_marks};

/// The words that a command may follow.
pub const KEYWORDS: [&str; 9] = ["!", "{", "if", "then", "elif", "else", "while", "until", "do"];
/// The stream that is a script's own standard input.
pub const STANDARD_INPUT: usize = 0;

/// What a script would run.
#[derive(Default)]
pub struct Script {
    /// In order, with those that substitutions, `eval` and `sh -c` run.
    pub commands: Vec<Command>,
    /// A part of it was not read.
    pub is_partial: bool,
    /// What is still open at its end, such as "a quote", and where that starts.
    pub unclosed: Option<(&'static str, usize)>,
    /// The number of its last stream.
    pub last_stream: usize,
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    is_tracing: bool,
    script: Script,
    variables: HashMap<String, String>,
    /// Where in `text` each function's body is.
    functions: HashMap<String, Range<usize>>,
    /// `$1` and the rest.
    arguments: Vec<String>,
    expanded_bytes: usize,
    depth: usize,
    /// The stream that a command reads, unless it follows a pipe.
    input: usize,
    /// Of the latest command that stands in `text` itself.
    offset: usize,
    is_arithmetic: bool,
    /// The latest word is as many as it has parts.
    splits: bool,
}

impl Script {
    /// Other variables than `known` and those that the script sets stay as they are written.
    pub fn read(text: &str, known: &[(&str, &str)]) -> Self {
        Reader { text, ..Reader::default() }.run(known)
    }

    /// Like [`read`](Self::read), with streams, `case`, arrays, `$'…'` and defaults of variables.
    ///
    /// A function's body is read where it is defined, and again at each call.
    pub fn trace(text: &str, known: &[(&str, &str)], arguments: &[String]) -> Self {
        let arguments = arguments.to_vec();
        Reader { text, is_tracing: true, arguments, ..Reader::default() }.run(known)
    }
}

impl Reader<'_> {
    fn run(mut self, known: &[(&str, &str)]) -> Script {
        self.variables.extend(known.iter().map(|(name, value)| ((*name).into(), (*value).into())));
        self.list(&mut { self.text }, None);
        self.script
    }

    /// Where `rest` starts, if it is a part of the script's own text.
    fn offset_of(&self, rest: &str) -> Option<usize> {
        let offset = rest.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (offset <= self.text.len()).then_some(offset)
    }

    /// Notes that `what` was not closed, if it runs from `start` to the end of the script's own text.
    fn leave_open(&mut self, what: &'static str, start: &str, rest: &str) {
        if self.offset_of(rest) == Some(self.text.len()) {
            self.script.unclosed = self.offset_of(start).map(|offset| (what, offset));
        }
    }

    /// A new stream, of all that the commands from `first` on print and nothing else has taken.
    fn capture(&mut self, first: usize) -> usize {
        self.script.last_stream += 1;
        for command in &mut self.script.commands[first..] {
            command.to.get_or_insert(self.script.last_stream);
        }
        self.script.last_stream
    }
}

fn eat(rest: &mut &str, sign: &str) -> bool {
    rest.strip_prefix(sign).map(|after| *rest = after).is_some()
}

fn skip(rest: &mut &str, bytes: usize) {
    *rest = &rest[rest.ceil_char_boundary(bytes)..];
}
