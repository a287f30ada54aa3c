//! The served tool that pages through a session which the user has handed to this workspace.

use std::ops::ControlFlow;

use plugpen_manifest::text;
use serde::Deserialize;
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::markup;
use crate::error::{Error, Result};
use crate::history::Stored;
use crate::{Client, Host, ServedTool};

/// Its served name.
pub const HISTORY_TOOL: &str = "plugpen_read_history";
/// Of a page's turns. With the wrapper, it passes uncut through each agent.
const PAGE_BYTES: usize = 30_000;
/// Codex cuts the middle out of a result of over about 12,000 characters.
const CODEX_PAGE_BYTES: usize = 9_000;
/// With less room, a page ends.
const LEAST_BYTES: usize = 600;
/// The most that a turn's tags take.
const TAG_BYTES: usize = 150;

const ABOUT: &str = "Read the earlier conversation that the user imported from another tool to carry on with \
                     here, a page at a time. Use it for turns that were left out, cut or compacted away.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    id: Option<String>,
    turn: Option<u64>,
    offset: Option<usize>,
}

impl Host {
    /// [`HISTORY_TOOL`], in a home that has history, unless the served agent may not use it.
    pub fn history_tool(&self) -> Option<ServedTool> {
        (self.has_history() && self.check_tool_limits(HISTORY_TOOL).is_ok()).then(|| {
            let properties = json!({
                "id": {"type": "string", "description": "The conversation's id. The default is the one that this session carries on with."},
                "turn": {"type": "integer", "minimum": 0, "description": "The number of the turn to start at. The default is 0."},
                "offset": {"type": "integer", "minimum": 0, "description": "The byte within that turn to start at."},
            });
            crate::texts::reading_tool(HISTORY_TOOL, ABOUT.into(), properties)
        })
    }

    /// Answers a call of [`HISTORY_TOOL`].
    pub async fn read_history(&self, arguments: Value) -> Result<String> {
        self.check_tool_limits(HISTORY_TOOL)?;
        let Request { id, turn, offset } = Request::deserialize(arguments).map_err(|error| {
            Error::Invalid(format!("invalid arguments: {}", text::head(&error.to_string(), 500)))
        })?;
        let room = if self.client() == Some(Client::Codex) { CODEX_PAGE_BYTES } else { PAGE_BYTES };
        self.on_own_thread(move |host| {
            let stored = host.handed_session(id.unwrap_or_default().trim())?;
            page(&stored, turn.unwrap_or(0), offset.unwrap_or(0), room)
        })
        .await
    }

    /// Its error is the same whether or not the home has such a conversation.
    fn handed_session(&self, id: &str) -> Result<Stored> {
        let (ledger, session) =
            (Ledger::read(&self.0.home, self.workspace())?, self.0.session.id());
        let handed = match ledger.takers.iter().find(|taker| *taker.session == *session) {
            _ if !id.is_empty() => ledger.find(id),
            Some(taker) => ledger.find(&taker.id),
            None => ledger.handed.first(),
        };
        handed.map(|handed| handed.open(self)).transpose()?.flatten().ok_or_else(|| {
            Error::NotFound("the user has handed no such conversation to this workspace".into())
        })
    }
}

fn page(stored: &Stored, from: u64, mut offset: usize, mut room: usize) -> Result<String> {
    let about = &stored.conversation;
    if from >= about.messages {
        let last = about.messages.saturating_sub(1);
        return Err(Error::Invalid(format!("invalid arguments: its turns are 0 to {last}")));
    }
    let mut turns = String::new();
    let next = stored.read(from, |message| {
        if room < LEAST_BYTES {
            return ControlFlow::Break((message.index, 0));
        }
        // Escaping makes no text half as long again.
        let (turn, end) = message.turn(std::mem::take(&mut offset), (room - TAG_BYTES) * 2 / 3);
        room = room.saturating_sub(turn.len());
        turns += &turn;
        match end < message.text.len() {
            true => ControlFlow::Break((message.index, end)),
            false => ControlFlow::Continue(()),
        }
    })?;
    let guide = next.map_or("It ends here.".into(), |(turn, offset)| {
        let arguments = json!({"id": about.id, "turn": turn, "offset": offset});
        format!("To read on, call {HISTORY_TOOL} with {arguments}")
    });
    Ok(markup::history(about, &guide, &turns))
}
