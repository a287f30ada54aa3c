//! Reads a stored conversation back, a message at a time.

use std::ops::ControlFlow;

use plugpen_history::{Mode, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::chunk::{self, Packed};
use super::{Conversation, Store};
use crate::Host;
use crate::database::failure;
use crate::error::{Error, Result};
use crate::stored::damaged;

/// One message, with its parts joined.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// Its place in the conversation, from 0.
    pub index: u64,
    /// As its source gave it.
    pub id: String,
    /// In a session it is `user` or `assistant`.
    pub role: Role,
    /// What it says.
    pub text: String,
    /// In a session: the tool's call or result that this text tells of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Role>,
    /// As its source spelled it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// For a tool's call or result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    /// It ties a result to its call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
}

/// A conversation that is open. It stays whole while this lives, even if it is removed meanwhile.
pub struct Stored {
    /// What it is.
    pub conversation: Conversation,
    store: Store,
    key: i64,
}

impl Host {
    /// Opens the conversation with this id, or with an id that starts with these four or more digits.
    /// `revision_number` chooses an archive's earlier revision.
    pub fn conversation(&self, id: &str, revision_number: Option<u32>) -> Result<Stored> {
        let (store, revisions) = Store::revisions(Store::snapshot(self)?, id)?;
        let mut revisions = revisions.into_iter();
        let found = revisions
            .find(|(_, it)| revision_number.is_none_or(|number| number == it.revision_number));
        let (key, conversation) =
            found.ok_or_else(|| Error::NotFound(format!("{id} has no such revision")))?;
        Ok(Stored { conversation, store, key })
    }
}

impl Stored {
    /// Visits the messages from index `from` on, until `visit` breaks.
    pub fn read<B>(
        &self,
        from: u64,
        visit: impl FnMut(Message) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        self.store.read((self.key, self.conversation.mode), from, visit)
    }
}

impl Store {
    /// It goes on seeing the database as it first does.
    pub fn snapshot(host: &Host) -> Result<Option<Self>> {
        let store = Self::existing(&host.0.home)?;
        store.iter().try_for_each(|store| store.with(|it| it.execute_batch("BEGIN")))?;
        Ok(store)
    }

    pub fn read<B>(
        &self,
        (key, mode): (i64, Mode),
        from: u64,
        mut visit: impl FnMut(Message) -> ControlFlow<B>,
    ) -> Result<Option<B>> {
        let query = "SELECT first, records FROM chunks WHERE import = ?1 AND first >=
            (SELECT max(first) FROM chunks WHERE import = ?1 AND first <= ?2) ORDER BY first, rowid";
        let failed = |error| failure(&self.path, error);
        let mut statement = self.connection.prepare(query).map_err(failed)?;
        let from_here = (key, i64::try_from(from).unwrap_or(i64::MAX));
        let chunks = statement
            .query_map(from_here, |row| <(i64, Vec<u8>)>::try_from(row))
            .map_err(failed)?;
        let mut open: Option<Message> = None;
        for row in chunks {
            let (first, frame) = row.map_err(failed)?;
            let bytes = zstd::decode_all(&frame[..]).map_err(|error| damaged(&self.path, error))?;
            let mut index = first as u64;
            for record in chunk::unpack(&bytes).map_err(|error| damaged(&self.path, error))? {
                if !record.starts {
                    open.iter_mut().for_each(|message| message.text += record.text);
                    continue;
                }
                if let Some(ControlFlow::Break(value)) = open.take().map(&mut visit) {
                    return Ok(Some(value));
                }
                open = (index >= from).then(|| Message::new(index, &record, mode));
                index += 1;
            }
        }
        Ok(open.and_then(|message| visit(message).break_value()))
    }
}

impl Message {
    fn new(index: u64, record: &Packed, mode: Mode) -> Self {
        let was = Some(record.role)
            .filter(|role| mode == Mode::Session && matches!(role, Role::ToolCall | Role::Tool));
        let name = record.tool_name.map(|name| format!(": {name}"));
        let label = was.map(|role| format!("[Historical {role}{}]\n", name.unwrap_or_default()));
        Self {
            index,
            id: record.id.into(),
            role: was.map_or(record.role, |_| Role::Assistant),
            text: label.unwrap_or_default() + record.text,
            was,
            timestamp: record.timestamp.map(Into::into),
            tool_name: record.tool_name.map(Into::into),
            tool_call_id: record.tool_call_id.map(Into::into),
        }
    }
}
