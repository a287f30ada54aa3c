//! D2: shapes, connections and containers.

mod label;

use super::cursor::Cursor;
use super::graph::{Graph, within};
use super::{Fault, Parsed, excerpt};

/// Each level lengthens the ids inside it.
const MAX_NESTING: usize = 16;
/// Keys that describe a shape, and are not shapes inside it.
const PROPERTIES: &str = "animated border-radius class constraint direction fill font-color \
    font-family font-size grid-columns grid-gap grid-rows height horizontal-gap icon label left link \
    multiple near opacity padding shadow shape sketch stroke style tooltip top vertical-gap width";
/// Blocks at the top that hold no shapes of this diagram.
const SETTINGS: [&str; 5] = ["classes", "layers", "scenarios", "style", "vars"];

/// What the statements between a pair of braces are about.
enum Block {
    /// The shape with this id.
    Shape(String),
    /// Only the drawing.
    Looks,
}

#[derive(Default)]
struct Reader {
    graph: Graph,
    /// The open blocks, each with where it starts.
    blocks: Vec<(Block, usize)>,
    /// What follows `->` in labels without quotes, and where.
    possible_targets: Vec<(String, usize)>,
}

pub(super) fn parse(diagram: &str) -> Parsed<Graph> {
    let mut cursor = Cursor::new(diagram);
    let mut reader = Reader::default();
    while cursor.next_statement() {
        if cursor.eat("#") {
            cursor.take_line();
        } else if cursor.eat("\"\"\"") {
            cursor.skip_past("\"\"\"")?;
        } else if cursor.eat("}") {
            reader.blocks.pop().ok_or_else(|| cursor.fault("this } closes nothing; remove it"))?;
            expect_end(&mut cursor)?;
        } else {
            reader.statement(&mut cursor)?;
        }
    }
    if let Some((_, at)) = reader.blocks.pop() {
        return Err(Fault::at(at, "this { is never closed; add }"));
    }
    let Reader { graph, possible_targets, .. } = reader;
    match possible_targets.iter().find(|(id, _)| graph.find(id).is_some()) {
        Some((_, at)) => Err(Fault::at(
            *at,
            "the label holds what may be meant as an arrow; \
             put the label in quotes, or the arrow on a line of its own",
        )),
        None => Ok(graph),
    }
}

impl Reader {
    fn statement(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let at = cursor.at;
        let mut keys = vec![label::key(cursor)?];
        let mut forwards = Vec::new();
        while let Some(forward) = arrow(cursor)? {
            forwards.push(forward);
            keys.push(label::key(cursor)?);
        }
        let value = if cursor.eat(":") { label::value(cursor)? } else { None };
        let text = value.as_ref().map(|value| value.text.as_str());
        cursor.skip_spaces();
        let opens = cursor.eat("{");
        let block = match (self.blocks.last(), &keys[..]) {
            (Some((Block::Looks, _)), _) => Block::Looks,
            (None, [key]) if opens && SETTINGS.contains(&&*key.text) => Block::Looks,
            (_, [key]) => self.shape(key, text, at)?,
            _ => self.connect(&keys, &forwards, text, at)?,
        };
        if let Some(value) = value.filter(|value| !value.is_quoted) {
            let targets = value.text.split("->").skip(1).filter_map(|rest| rest.split(':').next());
            let targets = targets.map(|name| (name.trim().to_lowercase(), at));
            self.possible_targets.extend(targets);
        }
        if !opens {
            return expect_end(cursor);
        }
        self.blocks.push((block, at));
        within(self.blocks.len(), MAX_NESTING, "nested blocks; flatten them", at)
    }

    fn shape(&mut self, key: &label::Text, label: Option<&str>, at: usize) -> Parsed<Block> {
        let (name, property) = self.split_property(key);
        match (property, label) {
            (Some("label"), Some(_)) | (None, _) if key.is_pattern() => {
                let problem = "patterns and references to arrows may only set a style; \
                               write each node and arrow out";
                if label.is_some() { Err(Fault::at(at, problem)) } else { Ok(Block::Looks) }
            }
            (Some("label"), Some(_)) | (None, _) => {
                let id = self.id(name);
                let node = self.graph.node(&id, name, at)?;
                label.map(|label| self.graph.label(node, label, at)).transpose()?;
                Ok(if property.is_none() { Block::Shape(id) } else { Block::Looks })
            }
            _ => Ok(Block::Looks),
        }
    }

    /// `a -> b -> c: label`. The label goes on the last arrow alone, as Kimi CLI reads it.
    fn connect(
        &mut self,
        keys: &[label::Text],
        forwards: &[bool],
        label: Option<&str>,
        at: usize,
    ) -> Parsed<Block> {
        let mut nodes = Vec::new();
        for key in keys {
            if key.is_pattern() || self.split_property(key).1.is_some() {
                let problem = format!("{} is not a node; use another id", excerpt(&key.text));
                return Err(Fault::at(at, problem));
            }
            nodes.push(self.graph.node(
                &self.id(&key.text),
                key.text.trim_start_matches("_."),
                at,
            )?);
        }
        for (hop, forward) in forwards.iter().enumerate() {
            let (from, to) = if *forward { (hop, hop + 1) } else { (hop + 1, hop) };
            let label = label.filter(|_| hop + 1 == forwards.len()).unwrap_or_default();
            self.graph.edge(nodes[from], nodes[to], label, at)?;
        }
        Ok(Block::Looks)
    }

    /// `a.b.style.fill` is the shape `a.b` and the property `style.fill`.
    fn split_property<'k>(&self, key: &'k label::Text) -> (&'k str, Option<&'k str>) {
        let text = key.text.as_str();
        // Outside any shape, a step may well be called `link`.
        let own = (!self.blocks.is_empty()).then_some(0);
        let mut starts = own.into_iter().chain(text.match_indices('.').map(|(at, _)| at + 1));
        let start = starts.find(|start| {
            let part = text[*start..].split('.').next();
            !key.is_quoted && PROPERTIES.split(' ').any(|property| Some(property) == part)
        });
        start.map_or((text, None), |at| (&text[..at.saturating_sub(1)], Some(&text[at..])))
    }

    /// The id of the shape that is called `name` here. D2 ignores case.
    fn id(&self, name: &str) -> String {
        let mut scope = match self.blocks.last() {
            Some((Block::Shape(id), _)) => id.as_str(),
            _ => "",
        };
        let mut name = name;
        while let Some(rest) = name.strip_prefix("_.") {
            (scope, name) = (scope.rsplit_once('.').map_or("", |(parent, _)| parent), rest);
        }
        let dot = if scope.is_empty() || name.is_empty() { "" } else { "." };
        format!("{scope}{dot}{}", name.to_lowercase())
    }
}

/// Whether the arrow at the cursor, if there is one, points to the right.
fn arrow(cursor: &mut Cursor) -> Parsed<Option<bool>> {
    let backward = cursor.eat("<");
    if cursor.take_while(|c| c == '-').is_empty() && !backward {
        return Ok(None);
    }
    if cursor.eat(">") == backward {
        return Err(cursor.fault("a connection has no single direction; use ->"));
    }
    Ok(Some(!backward))
}

fn expect_end(cursor: &mut Cursor) -> Parsed<()> {
    cursor.skip_spaces();
    match cursor.peek() {
        None | Some('\n' | ';' | '#' | '}') => Ok(()),
        _ => {
            Err(cursor
                .fault("there is text after the statement's end; put the whole label in quotes"))
        }
    }
}
