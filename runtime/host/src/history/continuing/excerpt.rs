//! As much of a session as a channel takes: all of it, or else its first prompt, its summaries and
//! its latest turns.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;

use super::HISTORY_TOOL;
use super::ledger::Handed;
use super::markup;
use crate::Client;
use crate::error::Result;
use crate::history::{Message, Stored};
use crate::texts::markup::without_mentions;

/// About 25,000 tokens, which leaves most of any model's context for the work.
const LARGE: usize = 100_000;
/// Claude Code and Codex show 10,000 of a hook's output, and plugins' hooks may need some.
const SMALL: usize = 9_000;
/// Claude Code cuts a server's instructions at 2 KB.
const TINY: usize = 1_900;
/// The least that a turn takes, and the most that a gap does.
const ELEMENT: usize = 50;
/// A turn that is cut shorter says nothing.
const LEAST_TEXT: usize = 200;

/// How much a channel takes.
#[derive(Clone, Copy)]
pub(super) struct Room {
    size: usize,
    /// Otherwise it counts bytes.
    counts_characters: bool,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Context,
    Prompt,
    Reminder,
}

impl Room {
    pub const PROMPT: Self = Self { purpose: Purpose::Prompt, ..Self::bytes(LARGE) };
    /// More would undo the compaction.
    pub const REMINDER: Self = Self { purpose: Purpose::Reminder, ..Self::bytes(SMALL / 2) };

    const fn bytes(size: usize) -> Self {
        Self { size, counts_characters: false, purpose: Purpose::Context }
    }

    pub fn hook(agent: Client) -> Self {
        match agent {
            Client::Claude => Self { counts_characters: true, ..Self::bytes(SMALL) },
            Client::Codex => Self::bytes(SMALL),
            _ => Self::bytes(LARGE),
        }
    }

    pub fn instructions(agent: Client) -> Self {
        if agent == Client::Claude { Self::bytes(TINY) } else { Self::hook(agent) }
    }

    fn cost(self, text: &str) -> usize {
        if self.counts_characters { text.encode_utf16().count() } else { text.len() }
    }

    fn turn(self, message: &Message, bytes: usize) -> String {
        self.fit_for_purpose(message.turn(0, bytes).0)
    }

    fn fit_for_purpose(self, text: String) -> String {
        if self.purpose == Purpose::Prompt { without_mentions(&text) } else { text }
    }

    fn wrap(self, stored: &Stored, is_whole: bool, turns: &str) -> String {
        let about = &stored.conversation;
        let mut guide = match self.purpose {
            Purpose::Reminder => "This session carried on from it, and has been compacted since.",
            Purpose::Prompt => {
                "The user wants to carry on from here. Say briefly where things stand."
            }
            Purpose::Context => "The user wants to carry on from here.",
        }
        .to_owned();
        guide.extend((!is_whole).then_some(" Some turns are left out or cut."));
        guide += &format!(
            " To read any part, call {HISTORY_TOOL} with {{\"id\": \"{}\", \"turn\": NUMBER}}.",
            about.id
        );
        self.fit_for_purpose(markup::history(about, &guide, turns))
    }
}

pub(super) fn of(stored: &Stored, handed: &Handed, room: Room) -> Result<String> {
    let space = room.size.saturating_sub(room.cost(&room.wrap(stored, false, "")));
    Ok(match whole(stored, room, space)? {
        Some(turns) => room.wrap(stored, true, &turns),
        None => room.wrap(stored, false, &chosen(stored, handed, room, space)?),
    })
}

fn whole(stored: &Stored, room: Room, space: usize) -> Result<Option<String>> {
    let (mut turns, mut used) = (String::new(), 0);
    let overflow = stored.read(0, |message| {
        // No character has more bytes.
        if message.text.len() > 4 * space {
            return ControlFlow::Break(());
        }
        let turn = room.turn(&message, usize::MAX);
        used += room.cost(&turn);
        turns += &turn;
        if used > space { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(overflow.is_none().then_some(turns))
}

fn chosen(stored: &Stored, handed: &Handed, room: Room, space: usize) -> Result<String> {
    let (mut turns, mut left) = (BTreeMap::new(), space.saturating_sub(ELEMENT));
    let first = handed.first_prompt.map(|index| (index, space / 10));
    // The latest summary comes first, and the others get what it leaves of their share.
    let summaries = handed.summaries.iter().map(|index| (*index, space / 3));
    for (index, most) in first.into_iter().chain(summaries) {
        let share = left.saturating_sub(space / 2);
        let bytes = most.max(LEAST_TEXT).min(share.saturating_sub(4 * ELEMENT));
        if bytes >= LEAST_TEXT
            && let Some(turn) =
                stored.read(index, |it| ControlFlow::Break(room.turn(&it, bytes)))?
        {
            left = left.saturating_sub(room.cost(&turn) + ELEMENT);
            turns.insert(index, turn);
        }
    }

    let (mut latest, mut used) = (VecDeque::new(), 0);
    let from = stored.conversation.messages.saturating_sub((left / ELEMENT) as u64);
    stored.read(from, |message| {
        if !turns.contains_key(&message.index) {
            let most = if message.was.is_some() { space / 50 } else { left / 3 };
            let turn = room.turn(&message, most.max(LEAST_TEXT));
            used += room.cost(&turn);
            latest.push_back((message.index, turn));
        }
        while used > left
            && let Some((_, oldest)) = latest.pop_front()
        {
            used -= room.cost(&oldest);
        }
        ControlFlow::<()>::Continue(())
    })?;
    turns.extend(latest);

    let (mut text, mut next) = (String::new(), 0);
    for (index, turn) in turns {
        text.extend([markup::gap(next..index), turn]);
        next = index + 1;
    }
    Ok(text + &markup::gap(next..stored.conversation.messages))
}
