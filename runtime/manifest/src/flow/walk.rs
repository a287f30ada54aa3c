//! Moving through a flow, one step at a time.

use std::fmt;

use super::graph::Node;
use super::{Flow, excerpt};

/// What a model is to do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// Something to carry out.
    Task {
        /// The node's id, for [`Flow::next`].
        node: &'a str,
        /// The instruction.
        text: &'a str,
    },
    /// A question, whose answer picks a branch.
    Decision {
        /// The node's id, for [`Flow::next`].
        node: &'a str,
        /// The question.
        text: &'a str,
        /// The possible answers, in the diagram's order.
        branches: Vec<&'a str>,
    },
    /// The flow is over.
    End,
}

/// Why a walk cannot go on. The message is written for a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepError {
    /// The flow has no node with this id.
    UnknownNode(String),
    /// The node is a decision, and the choice is missing or is none of these branches.
    ChoiceNeeded(Vec<String>),
}

impl Flow {
    /// The step that follows BEGIN, or BEGIN itself if it has branches.
    pub fn first(&self) -> Step<'_> {
        self.step(self.begin)
    }

    /// The step at `node`, to show it again.
    pub fn at(&self, node: &str) -> Result<Step<'_>, StepError> {
        Ok(self.step(self.index(node)?))
    }

    /// The step after `node`. A decision needs the `choice` of a branch, and a task ignores it.
    ///
    /// Case, spacing and surrounding quotes do not matter, unless they alone tell two branches apart.
    pub fn next(&self, node: &str, choice: Option<&str>) -> Result<Step<'_>, StepError> {
        let index = self.index(node)?;
        let edges = &self.nodes[index].edges;
        let taken = match edges.len() {
            _ if index == self.end => return Ok(Step::End),
            0 => return Ok(Step::End),
            1 => 0,
            _ => {
                let labels = edges.iter().map(|edge| edge.label.as_str());
                (choice.and_then(|choice| position(labels.clone(), choice)))
                    .ok_or_else(|| StepError::ChoiceNeeded(labels.map(Into::into).collect()))?
            }
        };
        Ok(self.step(edges[taken].to))
    }

    fn index(&self, node: &str) -> Result<usize, StepError> {
        position(self.nodes.iter().map(|node| node.id.as_str()), node)
            .ok_or_else(|| StepError::UnknownNode(excerpt(node)))
    }

    fn step(&self, index: usize) -> Step<'_> {
        // BEGIN is no task. Its one arrow cannot lead back to it, since END is reachable.
        let index = match &self.nodes[index].edges[..] {
            [only] if index == self.begin => only.to,
            _ => index,
        };
        let Node { id: node, label: text, edges } = &self.nodes[index];
        match edges.len() {
            _ if index == self.end => Step::End,
            0 | 1 => Step::Task { node, text },
            _ => {
                let branches = edges.iter().map(|edge| edge.label.as_str()).collect();
                Step::Decision { node, text, branches }
            }
        }
    }
}

/// Which of `names` is `wanted`: exactly, or else as the only one that is alike.
fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    let plain = |name: &str| {
        let words = name.trim().trim_matches(['"', '\'', '`']).split_whitespace();
        words.collect::<Vec<_>>().join(" ").to_lowercase()
    };
    names.clone().position(|name| name == wanted.trim()).or_else(|| {
        let wanted = plain(wanted);
        let mut alike = names.enumerate().filter(|(_, name)| plain(name) == wanted);
        alike.next().filter(|_| alike.next().is_none()).map(|(index, _)| index)
    })
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownNode(node) => write!(f, "the flow has no step \"{node}\""),
            Self::ChoiceNeeded(branches) => {
                write!(f, "this step is a decision; choose one of {branches:?}")
            }
        }
    }
}

impl std::error::Error for StepError {}
