//! Mermaid's flowcharts: statements and arrows.

mod node;

use super::cursor::Cursor;
use super::graph::Graph;
use super::{Fault, Parsed, excerpt};

/// These start statements that affect only the drawing.
const DIRECTIVES: [&str; 7] =
    ["class", "classdef", "click", "direction", "linkstyle", "style", "subgraph"];
const DIRECTIONS: [&str; 6] = ["", "bt", "lr", "rl", "tb", "td"];

enum Link {
    /// With its label, which may be empty.
    Arrow(String),
    /// `~~~`, which only moves nodes about.
    Invisible,
}

pub(super) fn parse(diagram: &str) -> Parsed<Graph> {
    let mut cursor = Cursor::new(diagram);
    let mut graph = Graph::default();
    let mut subgraphs = Vec::new();
    // The diagram's own frontmatter, with its title and theme.
    if cursor.next_statement() && cursor.eat("---") {
        cursor.skip_past("\n---")?;
    }
    while cursor.next_statement() {
        if cursor.eat("%%{") {
            cursor.skip_past("}%%")?;
        } else if cursor.eat("%%") {
            cursor.take_line();
        } else if !directive(&mut cursor, &mut subgraphs)? {
            chain(&mut cursor, &mut graph)?;
        }
    }
    match subgraphs.into_iter().find_map(|id| Some((excerpt(id), graph.unlabelled(id)?))) {
        Some((id, at)) if !["begin", "end"].contains(&&*id.to_lowercase()) => {
            Err(Fault::at(at, format!("{id} is a subgraph, not a step; name a node inside it")))
        }
        _ => Ok(graph),
    }
}

/// Moves past the statement if it says nothing about the flow. A keyword may also be a node's id.
fn directive<'a>(cursor: &mut Cursor<'a>, subgraphs: &mut Vec<&'a str>) -> Parsed<bool> {
    let mut ahead = *cursor;
    let keyword = node::id(&mut ahead).to_lowercase();
    ahead.skip_spaces();
    match &*keyword {
        "flowchart" | "flowchart-elk" | "graph" => {
            if !DIRECTIONS.contains(&&*node::id(&mut ahead).to_lowercase()) || !at_end(&mut ahead) {
                return Ok(false);
            }
        }
        "end" if at_end(&mut ahead) => {}
        "accdescr" if ahead.eat("{") => ahead.skip_past("}")?,
        "acctitle" | "accdescr" if ahead.eat(":") => _ = ahead.take_line(),
        _ if DIRECTIVES.contains(&&*keyword) => {
            let subject = node::id(&mut ahead);
            if subject.is_empty() && ahead.peek() != Some('"') && !at_end(&mut ahead) {
                return Ok(false);
            }
            ahead.skip_spaces();
            if keyword == "subgraph" && (ahead.peek() == Some('[') || at_end(&mut ahead)) {
                subgraphs.push(subject);
            }
            skip_arguments(&mut ahead, &keyword)?;
        }
        _ => return Ok(false),
    }
    *cursor = ahead;
    Ok(true)
}

fn skip_arguments(cursor: &mut Cursor, keyword: &str) -> Parsed<()> {
    while !at_end(cursor) {
        if cursor.eat("-->") {
            let problem =
                format!("a {keyword} statement holds an arrow; give it a line of its own");
            return Err(cursor.fault(problem));
        } else if cursor.eat("\"") {
            cursor.take_in_line_until(&["\""]);
            cursor.eat("\"");
        } else {
            cursor.take_char();
        }
    }
    Ok(())
}

fn at_end(cursor: &mut Cursor) -> bool {
    cursor.skip_spaces();
    matches!(cursor.peek(), None | Some('\n' | ';')) || cursor.rest().starts_with("%%")
}

/// `A & B --> C -->|label| D`
fn chain(cursor: &mut Cursor, graph: &mut Graph) -> Parsed<()> {
    let mut sources = nodes(cursor, graph)?;
    while !at_end(cursor) {
        let at = cursor.at;
        let link = link(cursor)?;
        let targets = nodes(cursor, graph)?;
        if let Link::Arrow(label) = link {
            for from in &sources {
                targets.iter().try_for_each(|to| graph.edge(*from, *to, &label, at))?;
            }
        }
        sources = targets;
    }
    Ok(())
}

fn nodes(cursor: &mut Cursor, graph: &mut Graph) -> Parsed<Vec<usize>> {
    let mut nodes = vec![node::parse(cursor, graph)?];
    while cursor.eat("&") {
        nodes.push(node::parse(cursor, graph)?);
    }
    Ok(nodes)
}

fn link(cursor: &mut Cursor) -> Parsed<Link> {
    if cursor.take_while(|c| c == '~').len() >= 3 {
        return Ok(Link::Invisible);
    }
    if cursor.peek() == Some('<') {
        return Err(cursor.fault("an arrow points backwards; draw each direction with -->"));
    }
    let (stroke, has_head) = stroke(cursor);
    let closers: &[&str] = match stroke {
        "--" if !has_head => &["-->", "---", "--x ", "--o "],
        "==" if !has_head => &["==>", "==="],
        "-." if !has_head => &[".-"],
        _ if stroke.len() >= 3 || has_head && !stroke.is_empty() => &[],
        _ => {
            return Err(cursor.fault(
                "an arrow such as --> or the end of the line is expected after a node; \
                 put text in brackets, as in A[\"text\"]",
            ));
        }
    };
    let mut label = String::new();
    if !closers.is_empty() {
        label = link_label(cursor, closers)?;
        self::stroke(cursor);
    }
    cursor.skip_spaces();
    if label.is_empty() && cursor.eat("|") {
        label = link_label(cursor, &["|"])?;
        cursor.eat("|");
    }
    Ok(Link::Arrow(label))
}

/// The line of an arrow, and whether a head follows it.
fn stroke<'a>(cursor: &mut Cursor<'a>) -> (&'a str, bool) {
    let line = cursor.take_while(|c| matches!(c, '-' | '=' | '.'));
    (line, [">", "x ", "o "].iter().any(|head| cursor.eat(head)))
}

fn link_label(cursor: &mut Cursor, closers: &[&str]) -> Parsed<String> {
    let is_closed = |ahead: &mut Cursor| closers.iter().any(|mark| ahead.rest().starts_with(mark));
    let label = match node::quoted_label(cursor, is_closed)? {
        Some(label) => label,
        None => (cursor.take_in_line_until(closers).map(Into::into)).ok_or_else(|| {
            cursor.fault(format!("an arrow's label is never closed; end it with {}", closers[0]))
        })?,
    };
    Ok(node::unescape(&label))
}
