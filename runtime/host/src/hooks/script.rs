//! Splits a shell script into the simple commands that it would run, without running anything.
//!
//! It knows quotes, operators, substitutions, redirections and here-documents, which is enough to
//! tell a command from a mention of one. It is no defence against a script that means to hide.

use std::collections::HashMap;
use std::mem::take;

use plugpen_manifest::text;

/// Far more than fits in a model's turn.
const MAX_COMMANDS: usize = 100_000;
/// Substitutions and shells within one another. People stop at three or four.
const MAX_DEPTH: usize = 24;
/// All that variables may add to one script.
const MAX_EXPANDED_BYTES: usize = 1 << 20;
pub(super) const KEYWORDS: [&str; 9] =
    ["!", "{", "if", "then", "elif", "else", "while", "until", "do"];
/// Programs that run the rest of their words, and their options that take a value.
const WRAPPERS: [(&str, &[&str]); 12] = [
    ("sudo", &["-u", "-g", "-C", "-D", "-p", "--user", "--group"]),
    ("doas", &["-u", "-C"]),
    ("env", &["-u", "-C", "--unset", "--chdir"]),
    ("command", &[]),
    ("exec", &["-a"]),
    ("nohup", &[]),
    ("nice", &[]),
    ("time", &["-f", "-o"]),
    ("timeout", &["-s", "--signal"]),
    ("xargs", &["-I", "-a", "-d", "-E"]),
    ("setsid", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
];

#[derive(Default)]
pub(super) struct Command {
    /// The program and its arguments, without quotes or leading assignments.
    pub words: Vec<String>,
    /// The files after `<`.
    pub reads: Vec<String>,
    /// The files after `>`.
    pub writes: Vec<String>,
    /// Its here-documents and here-strings.
    pub input: String,
    /// How many subshells it is in, from 1.
    pub depth: usize,
}

#[derive(Default)]
pub(super) struct Script {
    /// In order, with those that substitutions, `eval` and `sh -c` run.
    pub commands: Vec<Command>,
    /// A part of it was not read.
    pub is_partial: bool,
    variables: HashMap<String, String>,
    expanded_bytes: usize,
    depth: usize,
}

pub(super) fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

pub(super) fn is_shell(word: &str) -> bool {
    matches!(program_name(word), "sh" | "ash" | "bash" | "dash" | "zsh" | "ksh" | "fish")
}

/// Whether it is a shell's `-c`, alone or among other letters.
pub(super) fn is_line_option(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains('c')
}

impl Command {
    /// Its words from the program on that `sudo`, `env` and the like would run.
    pub fn unwrapped(&self) -> &[String] {
        let mut words = &self.words[..];
        while let [first, rest @ ..] = words
            && let Some((_, valued)) =
                WRAPPERS.iter().find(|(name, _)| *name == program_name(first))
        {
            let mut is_value = false;
            let own = rest.iter().take_while(|word| {
                std::mem::replace(&mut is_value, valued.contains(&word.as_str()))
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                    || word.contains('=')
            });
            words = &rest[own.count()..];
        }
        words
    }

    /// The script that it hands to a shell.
    fn inner_script(&self) -> Option<String> {
        let (program, arguments) = self.unwrapped().split_first()?;
        if program == "eval" {
            return Some(arguments.join(" "));
        }
        let line = arguments.iter().skip_while(|word| !is_line_option(word)).nth(1);
        is_shell(program).then(|| line.unwrap_or(&self.input).clone())
    }
}

impl Script {
    /// Other variables than `known` and those that the script sets stay as they are written.
    pub fn read(text: &str, known: &[(&str, &str)]) -> Self {
        let variables = known.iter().map(|(name, value)| ((*name).into(), (*value).into()));
        let mut script = Self { variables: variables.collect(), ..Self::default() };
        script.list(&mut { text }, None);
        script
    }

    /// Reads commands up to `end`, which it takes too.
    fn list(&mut self, rest: &mut &str, end: Option<char>) {
        self.depth += 1;
        let (mut command, mut delimiters) = (Command::default(), Vec::new());
        // Here-documents start after the line. Each has its command's place, and its delimiter.
        let mut documents: Vec<(usize, String)> = Vec::new();
        loop {
            if self.depth > MAX_DEPTH || self.commands.len() > MAX_COMMANDS {
                (self.is_partial, *rest) = (true, "");
                break;
            }
            *rest = rest.trim_start_matches([' ', '\t', '\r']);
            let next = rest.chars().next();
            let is_last = next.is_none() || next == end;
            if is_last
                || matches!(next, Some('\n' | ';' | '&' | '|' | ')')) && !rest.starts_with("&>")
            {
                skip(rest, 1);
                documents.extend(delimiters.drain(..).map(|word| (self.commands.len(), word)));
                self.add(Command { depth: self.depth, ..take(&mut command) });
                if next == Some('\n') {
                    documents
                        .drain(..)
                        .for_each(|(place, word)| self.feed(place, document(rest, &word)));
                } else if is_last {
                    break;
                }
            } else if eat(rest, "\\\n") {
            } else if next == Some('#') {
                *rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
            } else if eat(rest, "<<<") {
                command.input.push_str(&self.word(rest, end));
            } else if eat(rest, "<<-") || eat(rest, "<<") {
                delimiters.push(self.word(rest, end));
            } else if eat(rest, "()") || eat(rest, "( )") {
                // That was a function's name, and its body follows.
                command.words.clear();
            } else if eat(rest, "(") || eat(rest, "<(") || eat(rest, ">(") {
                self.list(rest, Some(')'));
            } else if ["&>>", "&>", ">>", ">|", ">&", "<>", ">"].iter().any(|sign| eat(rest, sign))
            {
                let target = self.word(rest, end);
                command.writes.extend((target.parse::<u8>().is_err()).then_some(target));
            } else if eat(rest, "<&") || eat(rest, "<") {
                command.reads.push(self.word(rest, end));
            } else {
                let word = self.word(rest, end);
                let is_descriptor = word.parse::<u8>().is_ok() && rest.starts_with(['<', '>']);
                if command.words == ["function"] {
                    command.words.clear();
                } else if !(is_descriptor || command.words.is_empty() && self.is_preamble(&word)) {
                    command.words.push(word);
                }
            }
        }
        self.depth -= 1;
    }

    /// Whether `word` only leads up to a program. An assignment is remembered.
    fn is_preamble(&mut self, word: &str) -> bool {
        match word.split_once('=').filter(|(name, _)| name.chars().all(is_in_name)) {
            Some((name, value)) => self.variables.insert(name.into(), value.into()),
            None => return KEYWORDS.contains(&word) || word == "export",
        };
        true
    }

    fn add(&mut self, command: Command) {
        let inner = command.inner_script();
        self.commands.push(command);
        if let Some(inner) = inner {
            self.list(&mut inner.as_str(), None);
        }
    }

    fn feed(&mut self, place: usize, mut document: &str) {
        let command = &mut self.commands[place];
        command.input.push_str(document);
        if command.unwrapped().first().is_some_and(|program| is_shell(program)) {
            self.list(&mut document, None);
        }
    }

    fn word(&mut self, rest: &mut &str, end: Option<char>) -> String {
        *rest = rest.trim_start_matches([' ', '\t']);
        let (mut word, mut is_quoted) = (String::new(), false);
        let is_tilde = rest.strip_prefix('~').is_some_and(|after| !after.starts_with(is_in_name));
        if let Some(home) = self.variables.get("HOME").filter(|_| is_tilde) {
            word.push_str(text::head(home, 4096));
            skip(rest, 1);
        }
        while let Some(c) = rest.chars().next() {
            if !is_quoted && (" \t\r\n;&|<>()".contains(c) || Some(c) == end) {
                break;
            }
            let start = *rest;
            skip(rest, 1);
            match c {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => {
                    let (text, after) = rest.split_once('\'').unwrap_or((rest, ""));
                    word.push_str(text);
                    *rest = after;
                }
                '\\' => {
                    word.extend(rest.chars().next().filter(|c| *c != '\n'));
                    skip(rest, 1);
                }
                '`' | '$' if c == '`' || eat(rest, "(") => {
                    self.list(rest, Some(if c == '`' { '`' } else { ')' }));
                    // Enough to see what `$(which program)` stands for.
                    word.push_str(text::head(&start[..start.len() - rest.len()], 40));
                }
                '$' => match self.variable(rest) {
                    Some(value) => word.push_str(value),
                    None => word.push('$'),
                },
                _ => word.push(c),
            }
        }
        word
    }

    /// Takes `NAME`, `{NAME}` or `{NAME:-default}` if the variable is known.
    fn variable(&mut self, rest: &mut &str) -> Option<&str> {
        let inner = rest.strip_prefix('{');
        let text = inner.unwrap_or(rest);
        let (name, after) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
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
}

pub(super) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn eat(rest: &mut &str, sign: &str) -> bool {
    rest.strip_prefix(sign).map(|after| *rest = after).is_some()
}

fn skip(rest: &mut &str, bytes: usize) {
    *rest = &rest[rest.ceil_char_boundary(bytes)..];
}

fn document<'a>(rest: &mut &'a str, delimiter: &str) -> &'a str {
    let lines = rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
    let (text, after) = rest.split_at(lines.map(str::len).sum());
    *rest = after.split_once('\n').map_or("", |(_, after)| after);
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_read_to_its_end(text in r#"([ a=é~/\n#;&|<>(){}$`'"\\-]|sh -c|eval|<<){0,40}"#) {
            prop_assert_eq!(Script::read(&text, &[("HOME", "/h")]).depth, 0);
        }

        #[test]
        fn quoted_words_stay_words(words in prop::collection::vec(r#"[ a=é\n#;&|<>()$`'"\\]{0,8}"#, 0..4)) {
            let line = format!("echo {}", shlex::try_join(words.iter().map(String::as_str)).unwrap());
            let script = Script::read(&line, &[]);
            prop_assert_eq!(script.commands.len(), 1);
            prop_assert_eq!(&script.commands[0].words[1..], &words[..]);
        }
    }
}
