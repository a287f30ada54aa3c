//! Finds the events that only repeat a response. Each response cancels one, so a prompt that was typed
//! twice stays twice, and so does an event that has no response.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::entry::{Form, Message};
use crate::Role;
use crate::formats::replay::Turns;

#[derive(Default)]
pub(super) struct Mirrors {
    /// The rows of events that have their response.
    found: Vec<u64>,
    single: Vec<Seen>,
    /// The message before, unless it was the second of two.
    latest: Option<Seen>,
}

#[derive(Clone, Copy)]
struct Seen {
    row: u64,
    key: u64,
    role: Role,
    is_response: bool,
}

impl Mirrors {
    /// Whether it is a new message, and not the other form of the one before, however that is worded.
    pub fn note(&mut self, row: u64, message: &Message) -> bool {
        let (role, is_response) = (message.role, message.form == Form::Response);
        let seen = Seen { row, key: key(message), role, is_response };
        let first =
            self.latest.take().filter(|it| it.role == role && it.is_response != is_response);
        // Neighbours pair first, or an earlier event of the same words would be the one to go.
        match first {
            Some(first) if first.key == seen.key => {
                self.single.pop();
                self.found.push(if is_response { first.row } else { row });
            }
            _ => self.single.push(seen),
        }
        self.latest = first.is_none().then_some(seen);
        first.is_none()
    }

    /// What comes next is not the other form of what came before.
    pub fn interrupt(&mut self) {
        self.latest = None;
    }

    /// Their rows, in order.
    pub fn finish(mut self, turns: &Turns) -> Vec<u64> {
        let group = |seen: &Seen| (seen.key, turns.is_undone(seen.row));
        let mut responses = HashMap::<_, u64>::new();
        for response in self.single.iter().filter(|it| it.is_response) {
            *responses.entry(group(response)).or_default() += 1;
        }
        for event in self.single.iter().filter(|it| !it.is_response) {
            if let Some(left @ 1..) = responses.get_mut(&group(event)) {
                *left -= 1;
                self.found.push(event.row);
            }
        }
        self.found.sort_unstable();
        self.found
    }
}

/// Leaves out line ends, since versions differ in how they join a message's blocks.
fn key(message: &Message) -> u64 {
    let mut hasher = DefaultHasher::new();
    message.role.hash(&mut hasher);
    let lines = message.content.texts.iter().flat_map(|text| text.split(['\r', '\n']));
    lines.for_each(|line| hasher.write(line.trim().as_bytes()));
    hasher.finish()
}
