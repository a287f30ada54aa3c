//! Reads one file: parses it, and works out what it imports and uses.
//!
//! The parser recurses, and can take any time and memory. Whoever calls [`scan`] must bound all three.

mod apis;
mod calls;
mod expressions;
mod hoisting;
mod library;
mod methods;
mod notes;
mod patterns;
mod pieces;
mod processes;
mod scopes;
mod statements;
mod targets;
#[cfg(test)]
mod tests;
mod uses;
mod value;

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_ast_visit::VisitJs;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{SourceType, Span};

use self::notes::Notes;
pub(super) use self::notes::{Note, Noted};
use self::pieces::Piece;
use self::scopes::Scopes;
use self::value::{Value, Worth};

/// The tree of a file this long fits in memory however dense the code is.
const MAX_WHOLE_BYTES: usize = 2 << 20;
const PIECE_BYTES: usize = 256 << 10;
/// Each further pass sees one more step of names that are used above where they are set.
const MAX_PASSES: usize = 3;
const PLACEHOLDER: &str = "$piece$";

struct Scanner<'s> {
    /// In the package.
    path: &'s str,
    source: &'s str,
    source_type: SourceType,
    allocators: &'s mut Vec<Allocator>,
    scopes: Scopes,
    notes: Notes,
    /// Of the text whose tree is being walked.
    layout: Layout<'s>,
    is_in_pieces: bool,
    /// Those that parsed, and whose own pieces were all read.
    pieces_read: usize,
    /// By the function that is being walked, so far.
    returned: Value,
    /// What the next function's first parameter will be given.
    handed: Value,
}

/// How a text that was put together for the parser lies in the source.
#[derive(Default)]
struct Layout<'s> {
    /// Offsets in the text and in the source, from which on the two are alike.
    alike: Vec<(usize, usize)>,
    /// Those not read yet, by their placeholders' offsets.
    pieces: Vec<(usize, Option<&'s Piece>)>,
}

/// `allocators` are kept from one file to the next, which saves faulting their pages in again.
pub(super) fn scan(path: &str, source: &str, allocators: &mut Vec<Allocator>) -> Vec<Noted> {
    let pieces = match source.len() > MAX_WHOLE_BYTES {
        true => pieces::cut(source, PIECE_BYTES),
        false => Vec::new(),
    };
    scan_pieces(path, source, &pieces, allocators)
        .or_else(|| scan_pieces(path, source, &[], allocators))
        .unwrap_or_default()
}

pub(super) fn source_type(path: &str) -> SourceType {
    let by_name = SourceType::from_path(path).unwrap_or(SourceType::unambiguous());
    by_name.with_jsx(by_name.is_javascript())
}

/// `None` if the pieces were cut wrongly.
fn scan_pieces(
    path: &str,
    source: &str,
    pieces: &[Piece],
    allocators: &mut Vec<Allocator>,
) -> Option<Vec<Noted>> {
    let mut scanner = Scanner {
        path,
        source,
        source_type: source_type(path),
        allocators,
        scopes: Scopes::default(),
        notes: Notes::default(),
        layout: Layout::default(),
        is_in_pieces: !pieces.is_empty(),
        pieces_read: 0,
        returned: Value::Nothing,
        handed: Value::Unknown,
    };
    let is_read = scanner.read(0..source.len(), pieces, None);
    (is_read || pieces.is_empty()).then(|| scanner.notes.fold(source))
}

impl<'s> Scanner<'s> {
    /// Reads the piece that a name stands for, if it does, as a part of what `wrapper` begins and ends.
    fn read_piece(&mut self, name: &str, span: Span, wrapper: (&str, &str)) -> bool {
        if name != PLACEHOLDER {
            return false;
        }
        let pieces = &mut self.layout.pieces;
        let index = pieces.binary_search_by_key(&(span.start as usize), |&(offset, _)| offset);
        let Some(piece) = index.ok().and_then(|index| pieces[index].1.take()) else { return false };
        let (hindsight, pieces_read) = (self.scopes.begin_piece(), self.pieces_read);
        let wrapper = if piece.is_statements && wrapper.0 == "[" { ("{", "}") } else { wrapper };
        let is_read = self.read(piece.range.clone(), &piece.inner, Some(wrapper));
        (self.scopes.hindsight, self.pieces_read) = (hindsight, pieces_read + usize::from(is_read));
        true
    }

    /// Returns whether it parsed, and each of its pieces too.
    fn read(
        &mut self,
        range: Range<usize>,
        pieces: &'s [Piece],
        wrapper: Option<(&str, &str)>,
    ) -> bool {
        let (text, layout) = self.put_together(range, pieces, wrapper);
        let outer_layout = mem::replace(&mut self.layout, layout);
        let mut allocator = self.allocators.pop().unwrap_or_default();
        let parsed = parse(&allocator, &text, self.source_type);
        // A piece lacks its surroundings, so it may well have a stray `await` or `super`.
        if let Some(error) = parsed.diagnostics.first().filter(|_| wrapper.is_none()) {
            let offset = error.labels.first().map_or(0, |label| label.offset());
            let cause = format!("it does not parse as JavaScript: {}", error.message);
            self.note(Span::empty(offset), Note::Unread(cause));
        }
        self.pieces_read = 0;
        self.walk(&parsed.program, wrapper.is_some());
        let is_wrapped = wrapper.is_none() || parsed.program.body.len() == 1;
        let is_read = !parsed.panicked && is_wrapped && self.pieces_read == pieces.len();
        drop(parsed);
        allocator.reset();
        self.allocators.push(allocator);
        self.layout = outer_layout;
        is_read
    }

    fn put_together(
        &self,
        range: Range<usize>,
        pieces: &'s [Piece],
        wrapper: Option<(&str, &str)>,
    ) -> (Cow<'s, str>, Layout<'s>) {
        let mut layout = Layout::default();
        if wrapper.is_none() && pieces.is_empty() {
            return (self.source.into(), layout);
        }
        // No line ends before the wrapper does, so a piece that was cut within a comment fails to parse.
        let (before, after) = wrapper.unwrap_or_default();
        let (mut text, mut start) = (before.to_owned(), range.start);
        for piece in pieces {
            layout.alike.push((text.len(), start));
            text.extend([&self.source[start..piece.range.start], "\n"]);
            layout.pieces.push((text.len(), Some(piece)));
            text.extend([PLACEHOLDER, if piece.is_statements { ";" } else { "" }]);
            start = piece.range.end;
        }
        layout.alike.push((text.len(), start));
        text.extend([&self.source[start..range.end], after]);
        (text.into(), layout)
    }

    fn walk(&mut self, program: &Program<'_>, is_piece: bool) {
        let passes = if self.layout.pieces.is_empty() { MAX_PASSES } else { 1 };
        let before = self.notes.checkpoint();
        for pass in 0..passes {
            self.notes.go_back_to(&before);
            let statements = match program.body.first() {
                Some(Statement::BlockStatement(block)) if is_piece => &block.body,
                _ => &program.body,
            };
            if !is_piece {
                self.scopes.enter();
            }
            self.hoist_variables(statements, !is_piece);
            self.visit_statements(statements);
            if !is_piece {
                self.scopes.leave();
            }
            let worth_a_pass =
                if self.is_in_pieces || pass > 0 { Worth::Danger } else { Worth::Detail };
            if self.scopes.hindsight.take_gain() < worth_a_pass {
                break;
            }
        }
    }

    fn note(&mut self, span: Span, note: Note) {
        let (offset, alike) = (span.start as usize, &self.layout.alike);
        let last = alike[..alike.partition_point(|&(in_text, _)| in_text <= offset)].last();
        let start = last.map_or(offset, |(in_text, in_source)| offset - in_text + in_source);
        self.notes.add(start..start + span.size() as usize, note);
    }
}

fn parse<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}
