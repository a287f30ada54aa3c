//! Cuts a large file into runs of statements or of list items, since a syntax tree takes many times the
//! memory of its text.
//!
//! This only skims, and can be wrong. The parser has the last word: each piece must parse by itself, and
//! its placeholder must turn up in the tree around it, or the file is parsed whole after all.

use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memmem};

#[derive(Debug)]
pub struct Piece {
    pub range: Range<usize>,
    /// Otherwise it is items with commas between them.
    pub is_statements: bool,
    pub inner: Vec<Piece>,
}

/// What the last token lets follow it.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Operator,
    Operand,
    Dot,
    /// `if`, `while`, `for` or `with`.
    Condition,
    Semicolon,
    Brace,
}

/// Where a run began: in the file, and among the bytes that are in no piece.
#[derive(Clone, Copy)]
struct Start(usize, usize);

struct Bracket {
    opener: u8,
    before: After,
    statements: Option<Start>,
    items: Option<Start>,
}

struct Skimmer<'t> {
    text: &'t [u8],
    piece_bytes: usize,
    bytes_in_pieces: usize,
    brackets: Vec<Bracket>,
    pieces: Vec<Piece>,
}

pub fn cut(text: &str, piece_bytes: usize) -> Vec<Piece> {
    let (text, brackets, pieces) = (text.as_bytes(), Vec::new(), Vec::new());
    let mut skimmer = Skimmer { text, piece_bytes, bytes_in_pieces: 0, brackets, pieces };
    skimmer.skim();
    skimmer.pieces
}

impl Skimmer<'_> {
    fn skim(&mut self) {
        let text = self.text;
        let mut at = if text.starts_with(b"#!") { self.line_end(0) } else { 0 };
        let (mut after, mut is_on_new_line) = (After::Operator, false);
        self.open(b'{', after, at);
        while let Some(&byte) = text.get(at) {
            let start = at;
            at += 1;
            match (byte, text.get(at)) {
                (b'\n', _) => is_on_new_line = true,
                (b' ' | b'\t' | b'\r', _) => {}
                (b'/', Some(b'/')) => at = self.line_end(at),
                (b'/', Some(b'*')) => {
                    at = memmem::find(&text[at + 1..], b"*/").map_or(text.len(), |n| at + n + 3);
                }
                _ if is_in_word(byte) => {
                    at += text[at..].iter().take_while(|&&byte| is_in_word(byte)).count();
                    after = self.word(start..at, after, is_on_new_line);
                    is_on_new_line = false;
                }
                _ => {
                    // Scripts that were joined are often nothing but wrapped functions.
                    if after == After::Semicolon && b"(![+-~".contains(&byte) {
                        self.boundary(start, true);
                    }
                    (at, after) = self.punctuation(byte, at, after);
                    is_on_new_line = false;
                }
            }
        }
    }

    fn word(&mut self, range: Range<usize>, after: After, is_on_new_line: bool) -> After {
        if after == After::Dot {
            return After::Operand;
        }
        let word = &self.text[range.clone()];
        let begins_statement =
            matches!(word, b"function" | b"var" | b"let" | b"const" | b"class" | b"if" | b"export");
        let ended_one = after == After::Brace || (after == After::Operand && is_on_new_line);
        if (after == After::Semicolon && !matches!(word, b"else" | b"while"))
            || (ended_one && begins_statement)
        {
            self.boundary(range.start, true);
        }
        let Some(bracket) = self.brackets.last_mut() else { return After::Operand };
        match word {
            b"case" | b"default" => bracket.statements = None,
            b"if" | b"while" | b"for" | b"with" => return After::Condition,
            b"var" | b"let" | b"const" | b"return" | b"throw" | b"else" | b"do" => {
                bracket.items = None;
            }
            b"typeof" | b"void" | b"delete" | b"in" | b"instanceof" | b"new" | b"yield"
            | b"await" | b"export" => {}
            _ => return After::Operand,
        }
        After::Operator
    }

    /// `at` is just past `byte`. Returns where the token ends.
    fn punctuation(&mut self, byte: u8, at: usize, after: After) -> (usize, After) {
        let next = match byte {
            b'"' | b'\'' => return (self.string_end(at, byte), After::Operand),
            b'`' => return self.template(at),
            b'/' if after != After::Operand => return (self.regex_end(at), After::Operand),
            b'(' | b'[' | b'{' => {
                self.open(byte, after, at);
                After::Operator
            }
            b')' | b']' | b'}' => match self.brackets.pop() {
                Some(Bracket { opener: b'`', .. }) => return self.template(at),
                Some(Bracket { opener: b'{', .. }) => After::Brace,
                Some(Bracket { before: After::Condition, .. }) => After::Operator,
                _ => After::Operand,
            },
            b';' => {
                if let Some(bracket) = self.brackets.last_mut() {
                    bracket.items = None;
                }
                After::Semicolon
            }
            b',' => {
                self.boundary(at - 1, false);
                After::Operator
            }
            b'.' if !self.text[..at].ends_with(b"..") => After::Dot,
            b'+' | b'-' if self.text.get(at) == Some(&byte) => return (at + 1, after),
            _ => After::Operator,
        };
        (at, next)
    }

    fn open(&mut self, opener: u8, before: After, at: usize) {
        let statements = (opener == b'{').then_some(Start(at, at - self.bytes_in_pieces));
        self.brackets.push(Bracket { opener, before, statements, items: None });
    }

    /// A statement begins at `at`, or a comma stands there.
    fn boundary(&mut self, at: usize, is_statements: bool) {
        let Some(bracket) = self.brackets.last_mut() else { return };
        let run = match is_statements {
            true if bracket.opener != b'{' => return,
            true => {
                bracket.items = None;
                &mut bracket.statements
            }
            false => &mut bracket.items,
        };
        if let Some(Start(start, uncut_start)) = *run {
            let bytes = at - self.bytes_in_pieces - uncut_start;
            if bytes < self.piece_bytes {
                return;
            }
            self.bytes_in_pieces += bytes;
            let pieces = &mut self.pieces;
            let inner = pieces.split_off(pieces.partition_point(|piece| piece.range.start < start));
            pieces.push(Piece { range: start..at, is_statements, inner });
        }
        let next = at + usize::from(!is_statements);
        *run = Some(Start(next, next - self.bytes_in_pieces));
    }

    fn line_end(&self, at: usize) -> usize {
        memchr(b'\n', &self.text[at..]).map_or(self.text.len(), |length| at + length)
    }

    fn string_end(&self, mut at: usize, quote: u8) -> usize {
        while let Some(length) = self.text.get(at..).and_then(|rest| memchr2(quote, b'\\', rest)) {
            at += length + 1;
            if self.text[at - 1] == quote {
                return at;
            }
            at += 1;
        }
        self.text.len()
    }

    /// Goes to the template's end, or into its next `${`.
    fn template(&mut self, mut at: usize) -> (usize, After) {
        let text = self.text;
        while let Some(length) = text.get(at..).and_then(|rest| memchr3(b'`', b'$', b'\\', rest)) {
            at += length + 1;
            match (text[at - 1], text.get(at)) {
                (b'`', _) => return (at, After::Operand),
                (b'$', Some(b'{')) => {
                    self.open(b'`', After::Operator, at);
                    return (at + 1, After::Operator);
                }
                (b'\\', _) => at += 1,
                _ => {}
            }
        }
        (text.len(), After::Operand)
    }

    fn regex_end(&self, mut at: usize) -> usize {
        let mut is_in_class = false;
        while let Some(&byte) = self.text.get(at) {
            at += 1;
            match byte {
                b'\\' => at += 1,
                b'[' | b']' => is_in_class = byte == b'[',
                b'/' if is_in_class => {}
                b'/' | b'\n' => break,
                _ => {}
            }
        }
        at
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'#' | 0x80..)
}
