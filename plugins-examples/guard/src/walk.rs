//! Goes through a script as a shell would, keeping what can be known without running it: the
//! current folder, the values of variables, and roughly what each command prints.

use std::mem;

use crate::arguments::assignment;
use crate::places::Places;
use crate::shell::{self, Command, MAX_DEPTH, Piece, Script, Word};
use crate::{Checked, UNKNOWN, rules};

/// Far more than an agent writes. It stops variables that double from using up the memory.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
/// What a text counts as beside its bytes, so that empty ones are bounded too.
const OVERHEAD_BYTES: usize = 16;
/// Marks where an unquoted value falls apart into words.
const GAP: char = '\u{2}';

pub struct Walk {
    pub places: Places,
    /// Every value that a variable is given, since any branch may be the one that runs.
    variables: Vec<(String, String)>,
    depth: usize,
    spent: usize,
}

impl Walk {
    pub fn new(workspace: &str) -> Self {
        Self { places: Places::new(workspace), variables: Vec::new(), depth: 0, spent: 0 }
    }

    /// Checks `text` as a script that reads `input`, and returns what it prints.
    pub fn text(&mut self, text: &str, input: &str) -> Checked<String> {
        self.spend(text.len())?;
        self.script(&shell::parse(text, self.depth)?, input)
    }

    /// Checks something that another command runs.
    pub fn within<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth >= MAX_DEPTH {
            return Err(format!("it is nested over {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        result
    }

    /// The same in a process of its own, whose `cd` does not outlast it.
    pub fn apart<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let current = self.places.current.clone();
        let result = self.within(check);
        self.places.current = current;
        result
    }

    pub fn assign(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub fn spend(&mut self, bytes: usize) -> Checked {
        self.spent += bytes + OVERHEAD_BYTES;
        if self.spent > MAX_EXPANDED_BYTES {
            return Err(format!("it expands to over {} MiB", MAX_EXPANDED_BYTES >> 20));
        }
        Ok(())
    }

    fn script(&mut self, script: &Script, input: &str) -> Checked<String> {
        let mut printed = String::new();
        for pipeline in script {
            let mut passed = input.to_owned();
            for command in pipeline {
                self.spend(passed.len() + self.places.current.len())?;
                passed = match pipeline.len() {
                    1 => self.command(command, passed)?,
                    _ => self.apart(|walk| walk.command(command, passed))?,
                };
            }
            printed += &passed;
        }
        Ok(printed)
    }

    fn command(&mut self, command: &Command, mut input: String) -> Checked<String> {
        if let Some(word) = command.input.as_ref().and_then(|input| input.get()) {
            input = self.expand(word)?.join("\n").replace(GAP, " ");
        }
        for word in &command.others {
            self.expand(word)?;
        }
        for word in &command.writes {
            self.expand(word)?.iter().try_for_each(|path| rules::write(path, &self.places))?;
        }
        let mut words = Vec::new();
        for word in &command.words {
            let is_assignment =
                matches!(word.first(), Some(Piece::Text(text)) if assignment(text).is_some());
            for text in self.expand(word)? {
                match is_assignment {
                    true => words.push(text.replace(GAP, " ")),
                    false => words
                        .extend(text.split(GAP).filter(|part| !part.is_empty()).map(String::from)),
                }
            }
        }
        if command.body.is_empty() {
            return self.run(&words, &input);
        }
        self.run(&words, &input)?;
        self.apart(|walk| walk.script(&command.body, &input))
    }

    /// Each text that `word` may be.
    fn expand(&mut self, word: &Word) -> Checked<Vec<String>> {
        let mut texts = vec![String::new()];
        for piece in word {
            let (mut values, is_quoted) = match piece {
                Piece::Text(text) => (vec![text.clone()], true),
                Piece::Variable { name, is_quoted } => (self.values(name)?, *is_quoted),
                Piece::Output { script, is_quoted } => {
                    let printed = self.apart(|walk| walk.script(script, ""))?;
                    (vec![printed.trim_end_matches('\n').into()], *is_quoted)
                }
                Piece::Unknown(inside) => {
                    (self.expand(inside).map(|_| vec![UNKNOWN.into()])?, true)
                }
            };
            for value in values.iter_mut().filter(|_| !is_quoted) {
                *value =
                    value.chars().map(|c| if c.is_ascii_whitespace() { GAP } else { c }).collect();
            }
            for mut text in mem::take(&mut texts) {
                for (index, value) in values.iter().enumerate() {
                    let is_last = index + 1 == values.len();
                    self.spend(value.len() + if is_last { 0 } else { text.len() })?;
                    texts.push(if is_last { mem::take(&mut text) } else { text.clone() } + value);
                }
            }
        }
        Ok(texts)
    }

    fn values(&mut self, name: &str) -> Checked<Vec<String>> {
        self.spend(self.variables.len())?;
        let given = self.variables.iter().filter(|(known, _)| known == name);
        let mut values: Vec<_> = given.map(|(_, value)| value.clone()).collect();
        values.dedup();
        if values.is_empty() {
            values.push(match name {
                "HOME" => self.places.home.clone(),
                "PWD" => self.places.shown(),
                _ => UNKNOWN.into(),
            });
        }
        Ok(values)
    }
}
