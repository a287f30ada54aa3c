//! Follows a hook's command as the shell reads it, to know how a variable is written at each point.
//!
//! Text that the command hands to another shell is followed too. There the variable is left for
//! the innermost shell to expand, since any other would make its value a part of a script.

use std::collections::VecDeque;
use std::mem::{replace, take};

use plugpen_manifest::shell::{KEYWORDS, is_line_option, is_shell};

/// Shells within one another. People stop at two.
const MAX_SHELLS: usize = 8;

/// There is no way to keep the value from being read as code at this point.
pub(super) struct Unsafe;

/// A shell, part of the way through its script.
#[derive(Default)]
pub(super) struct Reader {
    level: Level,
    /// The levels that `level` is a substitution or a subshell in.
    around: Vec<Level>,
    previous: char,
    is_escaped: bool,
    depth: usize,
}

#[derive(Default)]
struct Level {
    end: Option<char>,
    is_arithmetic: bool,
    within: Within,
    role: Role,
    target: Option<Target>,
    /// Without its quotes. In a here-document it is the line.
    word: String,
    is_quoted: bool,
    documents: VecDeque<Document>,
    /// The shell that will run the text that is being read.
    inner: Option<Box<Reader>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Code,
    Comment,
    SingleQuotes,
    DoubleQuotes,
    Document,
    QuotedDocument,
}

/// What the word after a redirection is.
#[derive(Clone, Copy)]
enum Target {
    File,
    Delimiter,
    Input,
}

struct Document {
    delimiter: String,
    within: Within,
    is_script: bool,
}

/// What the next word of a command is.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Program,
    Argument,
    ShellOption,
    ShellOptionValue,
    /// An argument of `sh -s`.
    ShellArgument,
    /// The script of `sh -c`.
    Script,
    Evaluated,
}

impl Role {
    pub fn after(self, word: &str) -> Self {
        use Role::*;
        match self {
            Program if matches!(word, "eval" | "trap") => Evaluated,
            Program if KEYWORDS.contains(&word) || word.contains('=') => Program,
            Program | Argument if is_shell(word) || matches!(word, "$SHELL" | "${SHELL}") => {
                ShellOption
            }
            ShellOption if is_line_option(word) => Script,
            ShellOption if word == "-s" => ShellArgument,
            ShellOption if word.starts_with(['-', '+']) && word.ends_with(['o', 'O']) => {
                ShellOptionValue
            }
            ShellOption | Script if word.starts_with('-') => self,
            ShellOptionValue => ShellOption,
            ShellArgument | Evaluated => self,
            _ => Argument,
        }
    }

    fn runs_its_input(self) -> bool {
        matches!(self, Self::ShellOption | Self::ShellArgument)
    }
}

impl Reader {
    pub fn is_escaped(&self) -> bool {
        self.is_escaped
    }

    /// What to write here for `value`, which the exported `variable` holds. `None` if no shell
    /// would expand a reference here, and it is not `required` all the same.
    pub fn reference(
        &mut self,
        variable: &str,
        value: &str,
        required: bool,
    ) -> Result<Option<String>, Unsafe> {
        use Within::*;
        let (within, level) = (self.level.within, &mut self.level);
        let required = required || !matches!(within, SingleQuotes | QuotedDocument);
        // This means the same to every shell, and so also gets through `sudo` or into a container.
        let is_plain =
            !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        if !is_plain && (self.is_escaped || level.is_arithmetic || self.depth == MAX_SHELLS) {
            return Err(Unsafe);
        }
        if !is_plain && let Some(inner) = level.inner(self.depth) {
            let text = inner.reference(variable, value, required)?;
            return Ok(text.map(|text| within.literal(&text)));
        }
        // A shell that was not given the variable must stop, and not go on with half of a path.
        let reference = format!("${{{variable}?}}");
        Ok(Some(match within {
            _ if !required => return Ok(None),
            _ if level.is_arithmetic => reference,
            Code | Comment => format!("\"{reference}\""),
            DoubleQuotes | Document => reference,
            SingleQuotes => format!("'\"{reference}\"'"),
            QuotedDocument => {
                let is_part = |delimiter: &str| !value.is_empty() && delimiter.contains(value);
                if value.contains('\n') || is_part(&level.documents[0].delimiter) {
                    return Err(Unsafe);
                }
                value.to_owned()
            }
        }))
    }

    pub fn read(&mut self, c: char) {
        use Within::*;
        let (previous, depth) = (replace(&mut self.previous, c), self.depth);
        let level = &mut self.level;
        if take(&mut self.is_escaped) {
            self.previous = '\\';
            if level.within != Code && !"$`\"\\\n".contains(c) {
                level.push('\\', depth);
            }
            if c != '\n' {
                level.is_quoted = true;
                level.push(c, depth);
            }
            return;
        }
        match (c, level.within) {
            ('\n', Document | QuotedDocument) => level.end_document_line(depth),
            ('\n', Code | Comment) => {
                level.end_command();
                level.start_document();
            }
            (_, Comment) => {}
            ('\'', SingleQuotes) | ('"', DoubleQuotes) => level.within = Code,
            (_, SingleQuotes | QuotedDocument) => level.push(c, depth),
            ('\\', _) => self.is_escaped = true,
            ('`', _) | (')', Code) if level.end == Some(c) => {
                self.level = self.around.pop().unwrap_or_default()
            }
            ('`', _) => self.enter('`', false),
            ('(', within) if within == Code || previous == '$' => {
                let is_arithmetic = previous == '(' || level.is_arithmetic && previous != '$';
                if !"$<>".contains(previous) {
                    level.end_command();
                }
                self.enter(')', is_arithmetic);
            }
            (_, DoubleQuotes | Document) => level.push(c, depth),
            _ if level.is_arithmetic => {}
            ('\'', _) => (level.within, level.is_quoted) = (SingleQuotes, true),
            ('"', _) => (level.within, level.is_quoted) = (DoubleQuotes, true),
            ('#', _) if !level.has_word() => level.within = Comment,
            ('&' | '-', _) if "<>".contains(previous) => {}
            ('<' | '>', _) => level.redirect(c == '<' && previous == '<'),
            (';' | '&' | '|' | ')', _) => level.end_command(),
            (' ' | '\t', _) => level.end_word(),
            _ => level.push(c, depth),
        }
    }

    fn enter(&mut self, end: char, is_arithmetic: bool) {
        let level = Level { end: Some(end), is_arithmetic, ..Level::default() };
        self.around.push(replace(&mut self.level, level));
    }
}

impl Level {
    /// `None` unless this point is in a script for another shell.
    fn inner(&mut self, depth: usize) -> Option<&mut Reader> {
        let is_script = match (self.within, self.target) {
            (Within::Document | Within::QuotedDocument, _) => self.documents[0].is_script,
            (_, None) => matches!(self.role, Role::Script | Role::Evaluated),
            (_, Some(Target::Input)) => self.role.runs_its_input(),
            _ => false,
        };
        let start = || Box::new(Reader { depth: depth + 1, ..Reader::default() });
        (is_script && depth < MAX_SHELLS).then(|| &mut **self.inner.get_or_insert_with(start))
    }

    fn push(&mut self, c: char, depth: usize) {
        self.word.push(c);
        if let Some(inner) = self.inner(depth) {
            inner.read(c);
        }
    }

    fn has_word(&self) -> bool {
        self.is_quoted || !self.word.is_empty()
    }

    fn redirect(&mut self, is_repeated: bool) {
        // That of `2>` is no argument.
        if self.word.parse::<u8>().is_ok() {
            self.word.clear();
        }
        self.end_word();
        self.target = Some(match self.target.filter(|_| is_repeated) {
            None => Target::File,
            Some(Target::File) => Target::Delimiter,
            Some(_) => Target::Input,
        });
    }

    fn end_word(&mut self) {
        if !self.has_word() {
            return;
        }
        let word = take(&mut self.word);
        let within =
            if take(&mut self.is_quoted) { Within::QuotedDocument } else { Within::Document };
        match self.target.take() {
            None => self.role = self.role.after(&word),
            Some(Target::Delimiter) => {
                self.documents.push_back(Document { delimiter: word, within, is_script: false })
            }
            Some(_) => {}
        }
        match &mut self.inner {
            Some(inner) if self.role == Role::Evaluated => inner.read(' '),
            _ => self.inner = None,
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        // Those of earlier commands too, as in `cat <<END | sh`.
        if take(&mut self.role).runs_its_input() {
            self.documents.iter_mut().for_each(|document| document.is_script = true);
        }
        (self.inner, self.target) = (None, None);
    }

    fn start_document(&mut self) {
        self.within = self.documents.front().map_or(Within::Code, |document| document.within);
        (self.inner, self.is_quoted) = (None, false);
    }

    fn end_document_line(&mut self, depth: usize) {
        if self.word.trim_start_matches('\t') == self.documents[0].delimiter {
            self.documents.pop_front();
            self.start_document();
        } else {
            self.push('\n', depth);
        }
        self.word.clear();
    }
}

impl Within {
    /// What the shell reads here as exactly `text`. Backticks would take backslashes out.
    fn literal(self, text: &str) -> String {
        let in_single_quotes = text.replace('\'', r#"'"'"'"#);
        match self {
            Self::Code | Self::Comment => format!("'{in_single_quotes}'"),
            Self::SingleQuotes => in_single_quotes,
            Self::DoubleQuotes => format!("\"'{in_single_quotes}'\""),
            Self::Document => text.replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`"),
            Self::QuotedDocument => text.to_owned(),
        }
    }
}
