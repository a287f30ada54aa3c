//! Finds the prompts that were typed during a turn and taken into it, which have no `user` row.
//!
//! By its version, Claude Code records one as an attachment, as a `remove` with its text, as an
//! `enqueue` whose `remove` has no text, or in two of these ways.

use std::collections::VecDeque;

use super::index::{Kind, Mention, Node};
use super::row::{self, Row};
use super::title::is_injected;

/// How many rows may lie between two that record one prompt.
const WINDOW: u32 = 200;
const MAX_WAITING: usize = 100;

#[derive(Default)]
pub(super) struct Queue {
    /// Each `enqueue` that has not left the queue, with its text's hash if the user typed it.
    waiting: VecDeque<Option<Mention>>,
    /// Recent prompts that have no second row yet, and whether each is an attachment.
    taken: VecDeque<(Mention, bool)>,
}

impl Queue {
    /// Sees the last of `nodes`, and may change its kind or an earlier one's.
    pub fn see(&mut self, row: &Row, nodes: &mut [Node]) {
        let number = nodes.len() - 1;
        let typed = |text: &str| Mention::new(number as u32, text).filter(|_| !is_injected(text));
        match (row.kind, row.operation) {
            ("attachment", _) if row.is_queued() => match text(row) {
                // It has only an image.
                text if text.is_empty() => nodes[number].kind = Kind::Queued,
                text => self.take(typed(&text), true, nodes),
            },
            ("queue-operation", "enqueue") if self.waiting.len() < MAX_WAITING => {
                let text = text(row);
                // A command waits for the end of the turn, and later prompts pass it.
                self.waiting.extend((!text.starts_with('/')).then(|| typed(&text)));
            }
            ("queue-operation", "remove") => {
                let (oldest, text) = (self.waiting.pop_front().flatten(), text(row));
                if matches!(row.reason, "" | "absorbed_mid_turn") {
                    self.take(if text.is_empty() { oldest } else { typed(&text) }, false, nodes);
                }
            }
            ("queue-operation", "dequeue") => drop(self.waiting.pop_front()),
            ("queue-operation", "popAll") => self.waiting.clear(),
            // What still waits at a new turn was left by a process that has ended.
            _ if nodes[number].kind == Kind::Prompt => self.waiting.clear(),
            _ => {}
        }
    }

    /// Of two rows for one prompt, the attachment is kept.
    fn take(&mut self, prompt: Option<Mention>, is_attachment: bool, nodes: &mut [Node]) {
        let Some(prompt) = prompt else { return };
        nodes[prompt.row as usize].kind = Kind::Queued;
        self.taken.retain(|(earlier, _)| prompt.row.abs_diff(earlier.row) <= WINDOW);
        let twin = self.taken.iter().position(|it| it.0.id == prompt.id && it.1 != is_attachment);
        match twin.and_then(|twin| self.taken.remove(twin)) {
            Some((operation, false)) => nodes[operation.row as usize].kind = Kind::Copy,
            Some((_, true)) => nodes[prompt.row as usize].kind = Kind::Copy,
            None => self.taken.push_back((prompt, is_attachment)),
        }
    }
}

/// The first look reads no texts, so the row is read again.
fn text(row: &Row) -> String {
    let mut text = String::new();
    row::each(row.json, |row| text.extend(row.map(|row| row.content.text())));
    text
}
