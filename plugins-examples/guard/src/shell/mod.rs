//! Reads POSIX shell and the common parts of Bash, as far as finding every command needs.
//!
//! Conditions and loops are not kept, since a command counts whether or not it would be reached.

mod words;

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use crate::Checked;

/// Written commands nest a few levels. This keeps the parser well within its stack.
pub const MAX_DEPTH: usize = 32;
/// Words that may stand before a command, or close one, and do nothing themselves.
const KEYWORDS: [&str; 14] = [
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "{", "}", "!", "time -p",
    "time",
];
/// A longer operator comes before one that starts it.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">|", ">&", ">"];

pub type Script = Vec<Pipeline>;
pub type Pipeline = Vec<Command>;
pub type Word = Vec<Piece>;

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// The inside of `( )`, or the arms of a `case`.
    pub body: Script,
    /// The files that its output goes to.
    pub writes: Vec<Word>,
    /// Its standard input. A here-document is filled in when its line has ended.
    pub input: Option<Rc<OnceCell<Word>>>,
    /// Words that are expanded but are not arguments.
    pub others: Vec<Word>,
}

pub enum Piece {
    Text(String),
    Variable {
        name: String,
        is_quoted: bool,
    },
    Output {
        script: Script,
        is_quoted: bool,
    },
    /// A value that is not worked out. What is inside may still run commands.
    Unknown(Word),
}

struct Document {
    end: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    /// The here-documents that start after this line.
    documents: Vec<Document>,
}

pub fn parse(text: &str, depth: usize) -> Checked<Script> {
    let mut parser = Parser { rest: text, depth, documents: Vec::new() };
    let script = parser.nested(Parser::script)?;
    match parser.rest.chars().next() {
        None => Ok(script),
        Some(stray) => unreadable(&format!("`{stray}` is out of place")),
    }
}

fn unreadable<T>(cause: &str) -> Checked<T> {
    Err(format!("it cannot be read as shell, since {cause}"))
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Checked {
        if self.eat(text) { Ok(()) } else { unreadable(&format!("a `{text}` is missing")) }
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth >= MAX_DEPTH {
            return unreadable(&format!("it is nested over {MAX_DEPTH} levels deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    fn skip_lines(&mut self) -> Checked {
        self.skip_blanks();
        while self.eat("\n") {
            mem::take(&mut self.documents).into_iter().try_for_each(|next| self.document(next))?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// Reads up to whatever closes it, and leaves that.
    fn script(&mut self) -> Checked<Script> {
        let mut script = Script::new();
        loop {
            self.skip_lines()?;
            let is_closed = [")", ";;", ";&"].iter().any(|end| self.rest.starts_with(end));
            if self.rest.is_empty() || is_closed || self.at_keyword("esac") {
                return Ok(script);
            }
            let mut pipeline = vec![self.command()?];
            while !self.eat("||") && (self.eat("|&") || self.eat("|")) {
                self.skip_lines()?;
                pipeline.push(self.command()?);
            }
            script.push(pipeline);
            if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                let _ = self.eat("&&") || self.eat("&") || self.eat(";");
            }
        }
    }

    fn command(&mut self) -> Checked<Command> {
        let mut command = Command::default();
        self.skip_blanks();
        while KEYWORDS.iter().any(|keyword| self.keyword(keyword)) {
            self.skip_blanks();
        }
        if self.keyword("case") {
            self.nested(|parser| parser.case(&mut command))?;
        } else if self.keyword("[[") {
            self.condition(&mut command)?;
        } else if self.keyword("function") {
            command.others.push(self.required_word()?);
            self.skip_blanks();
            self.eat("()");
            return Ok(command);
        } else if !self.rest.starts_with("((") && self.eat("(") {
            command.body = self.nested(Self::script)?;
            self.expect(")")?;
        }
        let is_loop = self.at_keyword("for");
        loop {
            self.skip_blanks();
            if self.redirection(&mut command)? {
                continue;
            }
            if self.eat("((") {
                command.others.push(self.arithmetic()?);
            } else if self.eat("(") {
                // A function's name. Its body follows as commands of their own.
                self.skip_blanks();
                return self.expect(")").map(|()| Command { words: Vec::new(), ..command });
            } else if is_loop && command.words.len() <= 2 && self.at_keyword("do") {
                return Ok(command);
            } else if let Some(word) = self.word()? {
                command.words.push(word);
            } else {
                return Ok(command);
            }
        }
    }

    fn case(&mut self, command: &mut Command) -> Checked {
        command.others.push(self.required_word()?);
        self.skip_lines()?;
        self.expect("in")?;
        self.skip_lines()?;
        while !self.keyword("esac") {
            self.eat("(");
            loop {
                command.others.push(self.required_word()?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            command.body.extend(self.script()?);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            self.skip_lines()?;
        }
        Ok(())
    }

    /// Within `[[ ]]`, operators and brackets are not the shell's.
    fn condition(&mut self, command: &mut Command) -> Checked {
        loop {
            self.rest = self.rest.trim_start_matches(ends_word);
            if self.keyword("]]") {
                return Ok(());
            }
            command.others.push(self.required_word()?);
        }
    }

    fn redirection(&mut self, command: &mut Command) -> Checked<bool> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operator = REDIRECTIONS.into_iter().find(|operator| rest.starts_with(operator));
        let Some(operator) = operator.filter(|_| !words::starts_process(rest)) else {
            return Ok(false);
        };
        self.rest = &rest[operator.len()..];
        self.skip_blanks();
        let before = self.rest;
        let target = self.required_word()?;
        let input = match operator {
            "<<" | "<<-" => {
                let written = &before[..before.len() - self.rest.len()];
                let end = written.replace(['\'', '"', '\\'], "");
                let (expands, body) = (end == written, Rc::default());
                command.input = Some(Rc::clone(&body));
                self.documents.push(Document {
                    end,
                    strips_tabs: operator == "<<-",
                    expands,
                    body,
                });
                return Ok(true);
            }
            "<<<" => target,
            "<" if words::starts_process(before) => target,
            "<" | "<&" => vec![Piece::Unknown(target)],
            _ => {
                command.writes.push(target);
                return Ok(true);
            }
        };
        let replaced = command.input.replace(Rc::new(input.into()));
        command.others.extend(replaced.and_then(Rc::into_inner).and_then(OnceCell::into_inner));
        Ok(true)
    }

    fn document(&mut self, Document { end, strips_tabs, expands, body }: Document) -> Checked {
        let mut text = String::new();
        loop {
            if self.rest.is_empty() {
                return unreadable(&format!("no line ends the here-document `{end}`"));
            }
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if end == if strips_tabs { line.trim_start_matches('\t') } else { line } {
                break;
            }
            text.extend([line, "\n"]);
        }
        let word = match expands {
            true => {
                Parser { rest: &text, depth: self.depth, documents: Vec::new() }.quoted(None)?
            }
            false => vec![Piece::Text(text)],
        };
        body.get_or_init(|| word);
        Ok(())
    }
}
