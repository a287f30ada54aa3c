//! Checks a script by its tokens, in one pass.
//!
//! Each bracket gathers what is known of the values within it, and hands that to the call or the
//! assignment around it. So a string counts only where it reaches a call that runs it.

mod effects;
mod functions;
mod lexer;

use std::collections::HashMap;
use std::mem::take;
use std::rc::Rc;

use self::functions::{Effect, effect};
use self::lexer::{Token, tokens};
use super::flow::{Flow, Secret, host_of};
use super::language::Syntax;
use super::paths::UNKNOWN;
use super::python::imports;
use super::walk::{Place, Walk};
use crate::finding::Lines;

const MAX_BRACKETS: usize = 256;
/// Of a list or a call. The last stands for the rest.
const MAX_ITEMS: usize = 64;
/// Of a value, which is copied at each use of its variable.
const MAX_VALUE_BYTES: usize = 4096;
/// Stands for the rest of a longer one.
const CUT: &str = "${_cut}";
/// Stands for the first parameter of the function that is being defined.
const PARAMETER: &str = "${_1}";
/// Named arguments whose values are not what a call runs or sends.
const SETTINGS: [&str; 6] = ["env", "headers", "auth", "cwd", "cert", "timeout"];

#[derive(Clone, Default)]
struct Value {
    flow: Flow,
    /// As far as it is spelled out. A list is a space and a quoted word for each item.
    text: String,
}

#[derive(Default)]
struct Bracket<'a> {
    sign: char,
    callee: &'a str,
    offset: usize,
    /// What stood before the dot, if the callee is a method.
    receiver: String,
    items: Vec<Value>,
    value: Value,
    /// The name that the value is for.
    target: Option<&'a str>,
    /// The same, while Python's annotation stands between it and `=`.
    annotated: Option<&'a str>,
    /// A call with no brackets, whose arguments are the rest of the statement.
    bare: Option<(Effect, usize)>,
}

struct Scan<'a, 'w, 't> {
    walk: &'w mut Walk<'t>,
    code: &'a str,
    syntax: Syntax,
    place: &'a Place,
    input: &'a Flow,
    lines: Lines<'a>,
    outer: Vec<Bracket<'a>>,
    bracket: Bracket<'a>,
    variables: HashMap<&'a str, Value>,
    function: &'a str,
    /// The script's own functions, and whether each runs its first parameter as a command.
    functions: HashMap<&'a str, bool>,
    /// All that has been seen so far.
    seen: Flow,
    host: Option<Rc<str>>,
    has_request: bool,
    /// A command that would save the latest download where the script has.
    saving: String,
    /// The file that was last opened for writing.
    opened: String,
}

impl Walk<'_> {
    pub fn tokens(&mut self, code: &str, syntax: Syntax, input: &Flow, place: &Place) {
        if syntax == Syntax::Python {
            self.script_dependencies(code, place);
            imports(code).for_each(|module| self.import(&module, place));
        }
        let (
            outer,
            bracket,
            variables,
            function,
            functions,
            seen,
            host,
            has_request,
            saving,
            opened,
        ) = Default::default();
        let lines = Lines::new(code);
        #[rustfmt::skip]
        let mut scan = Scan {
            walk: self, code, syntax, place, input, lines, outer, bracket, variables, function, functions, seen, host, has_request,
            saving, opened,
        };
        scan.run();
    }
}

impl<'a> Scan<'a, '_, '_> {
    fn run(&mut self) {
        let mut tokens = tokens(self.code, self.syntax).peekable();
        let mut previous = Token::Sign('\n');
        while let Some((offset, token)) = tokens.next() {
            let next = tokens.peek().map(|(_, token)| *token);
            let is_comparison = |at: usize| self.code[at..].starts_with("==");
            match token {
                Token::Name(name)
                    if next == Some(Token::Sign('(')) && self.is_called(name, offset) =>
                {
                    tokens.next();
                    if previous == Token::Name("def") {
                        self.define(name, tokens.peek().map(|(_, token)| *token));
                        self.open('(', "", offset);
                    } else {
                        self.open('(', name, offset);
                    }
                }
                Token::Name(name) | Token::Text(name, _)
                    if tokens.peek().is_some_and(|(at, next)| match next {
                        Token::Sign('=') => !is_comparison(*at),
                        Token::Sign(':') => SETTINGS.contains(&name) && self.bracket.sign == '{',
                        _ => false,
                    }) =>
                {
                    self.bracket.target = Some(name);
                    self.bracket.value.text.clear();
                }
                Token::Name(name) if previous == Token::Name("as") => {
                    self.variables.insert(name, self.bracket.value.clone());
                }
                Token::Name(name)
                    if previous == Token::Sign('\n')
                        && next == Some(Token::Sign(':'))
                        && self.outer.is_empty()
                        && !matches!(name, "else" | "try" | "except" | "finally") =>
                {
                    self.bracket.annotated = Some(name)
                }
                Token::Sign('=') if self.bracket.annotated.is_some() => {
                    self.bracket.target = self.bracket.annotated.take();
                    self.bracket.value.text.clear();
                }
                Token::Name("return") => self.bracket.target = Some(self.function),
                Token::Name(name) => self.name(name, offset, previous, next),
                Token::Text(text, quote) => self.text(text, quote, offset),
                Token::Sign(sign @ ('(' | '[' | '{')) => self.open(sign, "", offset),
                Token::Sign(')' | ']' | '}') => self.close(),
                Token::Sign(',') if !self.outer.is_empty() => self.end_item(),
                Token::Sign(';') => self.end_statement(),
                Token::Sign('\n') if self.holds_statements() => self.end_statement(),
                Token::Sign('/') => self.bracket.value.text.push('/'),
                // What fills in a format is no part of its last command.
                Token::Sign('%') => self.bracket.value.text.push('\n'),
                Token::Sign(_) => {}
            }
            previous = token;
            if self.outer.len() > MAX_BRACKETS {
                return self.walk.unreadable(self.place, "its brackets nest too deeply");
            }
        }
        while !self.outer.is_empty() {
            self.close();
        }
        self.end_statement();
        // Callbacks hide where a value goes, and only short, inline JavaScript comes here.
        if self.syntax == Syntax::JavaScript && self.has_request {
            self.walk.sends(&self.seen, self.host.as_deref(), self.place);
        }
    }

    /// Where calls need no brackets, one after a space only starts the first argument.
    fn is_called(&self, name: &str, offset: usize) -> bool {
        self.syntax != Syntax::PowerShell || self.code[offset + name.len()..].starts_with('(')
    }

    fn holds_statements(&self) -> bool {
        self.outer.is_empty() || self.bracket.sign == '{' && self.syntax != Syntax::Python
    }

    fn define(&mut self, name: &'a str, parameter: Option<Token<'a>>) {
        self.function = name;
        self.functions.insert(name, false);
        if let Some(Token::Name(parameter)) = parameter {
            self.variables.insert(parameter, Value { text: PARAMETER.into(), ..Value::default() });
        }
    }

    fn name(&mut self, name: &'a str, offset: usize, previous: Token, next: Option<Token>) {
        if matches!(name, "await" | "new" | "with" | "as" | "const" | "let" | "var") {
            return;
        }
        let is_indexed = next == Some(Token::Sign('['));
        let mut value = self.variable(name, is_indexed);
        match effect(name, self.syntax) {
            Some(Effect::Input) => value.flow.add(self.input),
            Some(Effect::Environment) if !is_indexed && previous != Token::Name("in") => {
                value.flow.secret = Some(Secret::Environment)
            }
            Some(Effect::Connects) => value.flow.is_socket = true,
            Some(effect @ (Effect::Evaluates | Effect::Spawns | Effect::Requests))
                if self.syntax != Syntax::Python =>
            {
                if effect == Effect::Requests {
                    value.flow.download = Some(None);
                }
                if self.bracket.bare.is_none_or(|(known, _)| known != Effect::Evaluates) {
                    self.bracket.bare = Some((effect, offset));
                }
                value.text.clear();
            }
            _ if name == "sys.executable" => value.text = "python".into(),
            _ => {}
        }
        self.add(value);
    }

    /// The value of `name`, or of the variable whose attribute or method it is.
    fn variable(&self, name: &str, is_indexed: bool) -> Value {
        if let Some(value) = self.variables.get(name).filter(|_| !is_indexed) {
            return value.clone();
        }
        let (owner, member) = name.split_once('.').unwrap_or((name, ""));
        let mut flow =
            self.variables.get(owner).map(|value| value.flow.clone()).unwrap_or_default();
        if is_indexed || matches!(member, "get" | "split" | "partition" | "pop") {
            flow.secret.take_if(|secret| !matches!(secret, Secret::File(_)));
        }
        Value { flow, text: if name.starts_with('.') { String::new() } else { UNKNOWN.into() } }
    }

    fn text(&mut self, text: &str, quote: char, offset: usize) {
        let mut value = Value::default();
        let is_formatted = self.code[..offset].ends_with(['f', 'F']) || quote == '`';
        let mut pieces = text.split(|c| c == '{' && is_formatted);
        value.text.extend(pieces.next());
        for piece in pieces {
            let (name, after) = piece.split_once('}').unwrap_or(("", piece));
            let inner = self.variable(name, false);
            value.flow.add(&inner.flow);
            value.text.truncate(value.text.trim_end_matches('$').len());
            value.text += if value.text.len() < MAX_VALUE_BYTES { &inner.text } else { CUT };
            value.text += after;
        }
        if value.text.contains('\\') {
            value.text = value.text.replace(r"\n", "\n").replace("\\\"", "\"").replace(r"\'", "'");
        }
        if text.len() < 256 && !text.contains(' ') {
            value.flow.secret = value.flow.secret.or(Secret::at(text));
            self.host = host_of(text).or(self.host.take());
        }
        value.flow.is_decoded |=
            self.bracket.callee == "Buffer.from" && matches!(text, "base64" | "hex");
        if quote == '`' && self.syntax == Syntax::Other {
            self.apply(Effect::Spawns, std::slice::from_ref(&value), offset);
        }
        self.add(value);
    }

    fn add(&mut self, value: Value) {
        let is_setting = |bracket: &Bracket| {
            bracket.sign != '\0' && bracket.target.is_some_and(|name| SETTINGS.contains(&name))
        };
        if is_setting(&self.bracket) {
            return;
        }
        if !self.outer.last().is_some_and(is_setting) {
            self.seen.add(&value.flow);
        }
        let own = &mut self.bracket.value;
        own.flow.add(&value.flow);
        if !(value.text == UNKNOWN && own.text.ends_with(UNKNOWN)) {
            own.text += &value.text;
            cut(&mut own.text);
        }
    }

    fn open(&mut self, sign: char, callee: &'a str, offset: usize) {
        let owner = callee.rsplit_once('.').and_then(|(owner, _)| self.variables.get(owner));
        let before = if callee.starts_with('.') { Some(&self.bracket.value) } else { owner };
        let receiver = before.map_or("", |value| &value.text).into();
        let inner = Bracket { sign, callee, offset, receiver, ..Bracket::default() };
        self.outer.push(std::mem::replace(&mut self.bracket, inner));
    }

    fn end_item(&mut self) {
        self.end_bare_call();
        self.bracket.target = None;
        let mut item = take(&mut self.bracket.value);
        if self.bracket.items.len() >= MAX_ITEMS
            && let Some(last) = self.bracket.items.pop()
        {
            item.flow.add(&last.flow);
            item.text = CUT.into();
        }
        self.bracket.items.push(item);
    }

    fn end_bare_call(&mut self) {
        if let Some((effect, offset)) = self.bracket.bare.take() {
            let argument = self.bracket.value.clone();
            self.apply(effect, &[argument], offset);
        }
    }

    fn end_statement(&mut self) {
        self.end_bare_call();
        self.bracket.annotated = None;
        let value = take(&mut self.bracket.value);
        self.variables.extend(self.bracket.target.take().map(|name| (name, value)));
    }
}

fn cut(text: &mut String) {
    if text.len() > MAX_VALUE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_VALUE_BYTES));
        *text += CUT;
    }
}
