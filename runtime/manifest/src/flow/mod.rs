//! Flow skills: a diagram in Mermaid or D2, and the walk through it.
//!
//! A statement that is not understood is an error, never skipped: a missing arrow would send a
//! model down the wrong path. Nothing here keeps state, so the caller remembers where a walk is.

mod cursor;
mod d2;
mod graph;
mod mermaid;
mod walk;

use std::fmt;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use self::graph::{Graph, Node};
pub use self::walk::{Step, StepError};
use crate::text;

/// Room for a page of instructions in each of a hundred steps.
const MAX_DIAGRAM_BYTES: usize = 256 << 10;
/// How much of a faulty line a message repeats.
const QUOTED_BYTES: usize = 60;

/// A valid flow: it has one BEGIN, from which its one END can be reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    nodes: Vec<Node>,
    begin: usize,
    end: usize,
}

/// Why a skill's text holds no usable flow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowError {
    /// The line at fault, if one is: its number within the diagram, from 1, and how it starts.
    pub line: Option<(usize, String)>,
    /// The cause and the fix.
    pub problem: String,
}

/// A problem at a byte of the diagram. Lines are counted only once something has failed.
struct Fault {
    at: Option<usize>,
    problem: String,
}

type Parsed<T> = Result<T, Fault>;
type Language = fn(&str) -> Parsed<Graph>;

impl Flow {
    /// Reads the first fenced block of `markdown` that is tagged `mermaid` or `d2`.
    pub fn parse(markdown: &str) -> Result<Self, FlowError> {
        let whole = |problem| FlowError { line: None, problem };
        let (language, diagram) = first_diagram(markdown).ok_or_else(|| {
            whole("there is no diagram; add a fenced block tagged mermaid or d2".into())
        })?;
        if diagram.len() > MAX_DIAGRAM_BYTES {
            let limit = MAX_DIAGRAM_BYTES >> 10;
            return Err(whole(format!("the diagram is over the limit of {limit} KiB; split it")));
        }
        language(&diagram).and_then(Graph::finish).map_err(|fault| fault.locate(&diagram))
    }
}

fn first_diagram(markdown: &str) -> Option<(Language, String)> {
    let mut events = Parser::new(markdown);
    let language = events.find_map(|event| {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return None };
        let tag = info.split_whitespace().next()?.trim_matches(['{', '}']);
        match tag.to_lowercase().as_str() {
            "mermaid" => Some(mermaid::parse as Language),
            "d2" => Some(d2::parse),
            _ => None,
        }
    })?;
    let lines = events.map_while(|event| match event {
        Event::Text(line) => Some(line.into_string()),
        _ => None,
    });
    Some((language, lines.collect()))
}

impl Fault {
    fn at(at: usize, problem: impl Into<String>) -> Self {
        Self { at: Some(at), problem: problem.into() }
    }

    fn locate(self, diagram: &str) -> FlowError {
        let line = self.at.map(|at| {
            let index = diagram[..at].matches('\n').count();
            let line = diagram.lines().nth(index).unwrap_or_default();
            (index + 1, excerpt(line.trim()))
        });
        FlowError { line, problem: self.problem }
    }
}

/// The start of some text from a diagram, fit for a message.
fn excerpt(whole: &str) -> String {
    let more = if whole.len() > QUOTED_BYTES { "…" } else { "" };
    format!("{}{more}", text::line(text::head(whole, QUOTED_BYTES)))
}

impl fmt::Display for FlowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((number, line)) = &self.line {
            write!(f, "line {number} of the diagram (`{line}`): ")?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for FlowError {}
