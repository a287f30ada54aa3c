//! Gives a waiting session to one new session of an agent, and reminds that one after a compaction.
//!
//! A hook is the channel wherever hooks run, as only a hook is told whether a session is new.

use super::excerpt::{self, Room};
use super::ledger::{Handed, Ledger, put_first};
use crate::error::{Error, Result};
use crate::{Client, Host};

/// What an event in an agent's own conversation, and not a subagent's, means for a handover.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// The conversation begins, with no turns of its own.
    pub is_start: bool,
    pub is_prompt: bool,
    pub is_compacted: bool,
    /// The model gets what the hook prints.
    pub is_shown: bool,
}

impl Host {
    /// The earlier turns that are due in this session, if any. Otherwise it costs one `open`.
    pub(crate) fn earlier_turns(&self, agent: Client, moment: Moment) -> Result<Option<String>> {
        let session = self.0.session.id();
        let due = Ledger::change(&self.0.home, self.workspace(), |ledger| {
            let taken = ledger.take(agent, &session, moment).map(|it| (it, Room::hook(agent)));
            taken.or_else(|| Some((ledger.remind(&session, moment)?, Room::REMINDER)))
        })?;
        due.map(|(handed, room)| self.excerpt(&handed, room)).transpose()
    }

    /// The session that waits here, for the instructions of a server whose agent runs no hooks.
    /// Only one caller gets it.
    pub fn handed_instructions(&self) -> Result<Option<String>> {
        let Some(agent) = self.client().filter(|_| self.has_history()) else { return Ok(None) };
        let session = self.0.session.id();
        let due = Ledger::change(&self.0.home, self.workspace(), |ledger| {
            let pending = ledger.pending.clone().filter(|it| it.without_hooks.contains(&agent))?;
            ledger.give(&pending.id, &session)
        })?;
        due.map(|handed| self.excerpt(&handed, Room::instructions(agent))).transpose()
    }

    fn excerpt(&self, handed: &Handed, room: Room) -> Result<String> {
        let stored = handed.open(self)?.ok_or_else(|| {
            Error::NotFound(format!(
                "the session {} was to be continued, and is removed",
                handed.id
            ))
        })?;
        excerpt::of(&stored, handed, room)
    }
}

impl Ledger {
    /// It goes with a prompt, so an agent that is opened and closed again does not use it up.
    fn take(&mut self, agent: Client, session: &str, moment: Moment) -> Option<Handed> {
        let pending =
            self.pending.as_mut().filter(|it| it.agent.is_none_or(|only| only == agent))?;
        let is_new = pending.started.iter().any(|started| started == session);
        if moment.is_start && !is_new {
            put_first(&mut pending.started, session.into());
        }
        let id = (is_new && moment.is_prompt && moment.is_shown).then(|| pending.id.clone())?;
        self.give(&id, session)
    }

    fn remind(&mut self, session: &str, moment: Moment) -> Option<Handed> {
        let taker = self.takers.iter_mut().find(|taker| taker.session == session)?;
        taker.has_forgotten |= moment.is_compacted;
        let id = (taker.has_forgotten && moment.is_shown).then(|| taker.id.clone())?;
        taker.has_forgotten = false;
        self.find(&id).cloned()
    }
}
