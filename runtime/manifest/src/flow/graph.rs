//! Collects what a diagram says, and checks that it is a flow.

use std::collections::{HashMap, HashSet};

use super::{Fault, Flow, Parsed, excerpt};

/// Far more than anybody draws.
const MAX_NODES: usize = 1000;
const MAX_EDGES: usize = 4000;
/// A model repeats ids and branch labels to say where it is and what it chose.
const MAX_NAME_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub id: String,
    pub label: String,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub to: usize,
    /// Empty if it has none.
    pub label: String,
}

/// Where the diagram speaks of a node, for messages.
struct Mentions {
    first: usize,
    label: Option<usize>,
    edges: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    mentions: Vec<Mentions>,
    by_id: HashMap<String, usize>,
    edges_drawn: usize,
}

impl Graph {
    /// The node `id`. If it is new, it reads as `name` until it is given a label.
    pub fn node(&mut self, id: &str, name: &str, at: usize) -> Parsed<usize> {
        if let Some(known) = self.find(id) {
            return Ok(known);
        }
        within(self.nodes.len() + 1, MAX_NODES, "nodes; split the flow", at)?;
        within(id.len(), MAX_NAME_BYTES, "bytes in a node's id; shorten it", at)?;
        self.by_id.insert(id.to_owned(), self.nodes.len());
        self.nodes.push(Node { id: id.to_owned(), label: name.to_owned(), edges: Vec::new() });
        self.mentions.push(Mentions { first: at, label: None, edges: Vec::new() });
        Ok(self.nodes.len() - 1)
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// Where the node `id` first appears, if it exists and has no label.
    pub fn unlabelled(&self, id: &str) -> Option<usize> {
        let mentions = &self.mentions[self.find(id)?];
        mentions.label.is_none().then_some(mentions.first)
    }

    pub fn label(&mut self, index: usize, label: &str, at: usize) -> Parsed<()> {
        let (node, label) = (&mut self.nodes[index], label.trim());
        let problem = if label.is_empty() {
            "has an empty label; say what the step does".to_owned()
        } else if self.mentions[index].label.is_some() && node.label != label {
            let earlier = excerpt(&node.label);
            format!("already has the label \"{earlier}\"; keep one label, or use another id")
        } else {
            node.label = label.to_owned();
            self.mentions[index].label = Some(at);
            return Ok(());
        };
        Err(Fault::at(at, format!("the node {} {problem}", excerpt(&node.id))))
    }

    pub fn edge(&mut self, from: usize, to: usize, label: &str, at: usize) -> Parsed<()> {
        self.edges_drawn += 1;
        within(self.edges_drawn, MAX_EDGES, "arrows; split the flow", at)?;
        within(label.len(), MAX_NAME_BYTES, "bytes in an arrow's label; shorten it", at)?;
        let edge = Edge { to, label: label.trim().to_owned() };
        // An arrow drawn twice is still one way to go.
        if !self.nodes[from].edges.contains(&edge) {
            self.nodes[from].edges.push(edge);
            self.mentions[from].edges.push(at);
        }
        Ok(())
    }

    pub fn finish(self) -> Parsed<Flow> {
        let (begin, end) = (self.only("BEGIN")?, self.only("END")?);
        let mut reached = HashSet::from([begin]);
        let mut waiting = vec![begin];
        while let Some(index) = waiting.pop() {
            self.check_branches(index)?;
            let targets = self.nodes[index].edges.iter().map(|edge| edge.to);
            waiting.extend(targets.filter(|to| reached.insert(*to) && *to != end));
        }
        if !reached.contains(&end) {
            let problem = "no path leads from BEGIN to END; add the missing arrow";
            return Err(Fault::at(self.mentions[end].first, problem));
        }
        Ok(Flow { nodes: self.nodes, begin, end })
    }

    fn only(&self, label: &str) -> Parsed<usize> {
        let mut found =
            (0..self.nodes.len()).filter(|at| self.nodes[*at].label.eq_ignore_ascii_case(label));
        match (found.next(), found.next()) {
            (Some(index), None) => Ok(index),
            (None, _) => Err(Fault {
                at: None,
                problem: format!("the diagram has no node labelled {label}; add one"),
            }),
            (Some(first), Some(second)) => {
                let [one, other] = [first, second].map(|index| excerpt(&self.nodes[index].id));
                let Mentions { first, label: labelled, .. } = self.mentions[second];
                let problem = format!("both {one} and {other} are labelled {label}; use one node");
                Err(Fault::at(labelled.unwrap_or(first), problem))
            }
        }
    }

    fn check_branches(&self, index: usize) -> Parsed<()> {
        let Node { id, edges, .. } = &self.nodes[index];
        if edges.len() < 2 {
            return Ok(());
        }
        let mut labels = HashSet::new();
        for (Edge { label, .. }, at) in edges.iter().zip(&self.mentions[index].edges) {
            let problem = if label.is_empty() {
                "this one has no label; label it with the answer that leads there".to_owned()
            } else if !labels.insert(label) {
                format!("two are labelled \"{}\"; give each its own label", excerpt(label))
            } else {
                continue;
            };
            return Err(Fault::at(
                *at,
                format!("several arrows leave {}, and {problem}", excerpt(id)),
            ));
        }
        Ok(())
    }
}

pub(super) fn within(count: usize, limit: usize, what: &str, at: usize) -> Parsed<()> {
    if count > limit {
        return Err(Fault::at(at, format!("this is over the limit of {limit} {what}")));
    }
    Ok(())
}
