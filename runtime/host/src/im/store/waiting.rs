//! Which messages wait for an agent, and which it has had.

use rusqlite::{OptionalExtension, Result as Sql};

use super::messages::keyed;
use super::{Store, now};
use crate::error::Result;
use crate::im::ChatMessage;

/// Up to this many waiting messages get a turn each. More are answered together.
const FEW: usize = 8;
const MAX_TURN_MESSAGES: usize = 100;
const MAX_TURN_BYTES: usize = 256 << 10;
const MAX_BACKGROUND: u32 = 20;

/// The numbers are stored.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::im) enum Stage {
    Recorded = 0,
    Waiting = 1,
    Taken = 2,
    Finished = 3,
}

pub(in crate::im) struct Waiting {
    /// Its place among the channels that were asked about.
    pub channel: usize,
    pub keys: Vec<i64>,
    /// At least one, all in one topic.
    pub messages: Vec<ChatMessage>,
    /// What was only recorded there since the last turn.
    pub background: Vec<ChatMessage>,
}

impl Store {
    /// The oldest messages at `stage`, of the channel that has gone longest without a turn.
    pub fn waiting(&self, channels: &[String], stage: Stage) -> Result<Option<Waiting>> {
        let served = "SELECT served FROM channels WHERE name = ?1 AND EXISTS (
            SELECT 1 FROM messages WHERE channel = ?1 AND stage IN (1, 2) AND stage = ?2)";
        let oldest =
            "SELECT key, body FROM messages WHERE channel = ? AND stage IN (1, 2) AND stage = ?
            ORDER BY key LIMIT ?";
        self.0.with(|connection| {
            let _snapshot = connection.unchecked_transaction()?;
            let mut due = Vec::new();
            for (index, channel) in channels.iter().enumerate() {
                let served = connection
                    .prepare_cached(served)?
                    .query_row((channel, stage as u8), |row| row.get::<_, i64>(0));
                due.extend(served.optional()?.map(|served| (served, index)));
            }
            let Some((_, channel)) = due.into_iter().min() else { return Ok(None) };
            let (name, mut statement) = (&channels[channel], connection.prepare_cached(oldest)?);
            let (mut rows, mut bytes): (Vec<(i64, ChatMessage)>, _) = (Vec::new(), 0);
            for row in statement.query_map((name, stage as u8, MAX_TURN_MESSAGES as i64), keyed)? {
                let (key, message) = row?;
                let topic = &rows.first().map_or(&message, |(_, first)| first).identity.topic_id;
                if *topic == message.identity.topic_id && bytes < MAX_TURN_BYTES {
                    bytes += message
                        .parts
                        .iter()
                        .flat_map(|it| &it.text)
                        .map(String::len)
                        .sum::<usize>();
                    rows.push((key, message));
                }
            }
            if stage == Stage::Waiting && rows.len() <= FEW {
                rows.truncate(1);
            }
            let Some((first, message)) = rows.first() else { return Ok(None) };
            let background = self.background(name, *first, &message.identity.topic_id)?;
            let (keys, messages) = rows.into_iter().unzip();
            Ok(Some(Waiting { channel, keys, messages, background }))
        })
    }

    fn background(&self, channel: &str, before: i64, topic: &str) -> Sql<Vec<ChatMessage>> {
        let query = "SELECT key, body, stage FROM messages WHERE channel = ? AND key < ?
            AND body NOT NULL AND NOT own ORDER BY key DESC LIMIT ?";
        let (mut statement, mut found) = (self.0.connection.prepare_cached(query)?, Vec::new());
        let mut rows = statement.query((channel, before, MAX_BACKGROUND))?;
        while let Some(row) = rows.next()? {
            match keyed(row)?.1 {
                message if message.identity.topic_id != topic || message.retracted => {}
                _ if row.get::<_, u8>(2)? != Stage::Recorded as u8 => break,
                message => found.insert(0, message),
            }
        }
        Ok(found)
    }

    /// Moves all of `keys` on, or none if one is no longer at `from`.
    pub fn promote(&self, channel: &str, keys: &[i64], from: Stage, to: Stage) -> Result<bool> {
        self.0.change(|connection| {
            let mut is_at =
                connection.prepare_cached("SELECT 1 FROM messages WHERE key = ? AND stage = ?")?;
            for key in keys {
                if !is_at.exists((key, from as u8))? {
                    return Ok(false);
                }
            }
            let mut update =
                connection.prepare_cached("UPDATE messages SET stage = ? WHERE key = ?")?;
            keys.iter().try_for_each(|key| update.execute((to as u8, key)).map(drop))?;
            connection
                .execute("UPDATE channels SET served = ? WHERE name = ?", (now(), channel))?;
            Ok(true)
        })
    }

    /// What was admitted under an earlier binding must not wake the agent of a later one.
    pub fn stop_waiting(&self, channel: &str) -> Result<()> {
        let update = "UPDATE messages SET stage = 0 WHERE channel = ? AND stage IN (1, 2)";
        self.0.with(|connection| connection.execute(update, [channel]).map(drop))
    }

    pub fn agent_note(&self, session: &str) -> Result<Option<String>> {
        let query = "SELECT note FROM agents WHERE session = ?";
        self.0.with(|it| it.query_row(query, [session], |row| row.get(0)).optional())
    }

    pub fn set_agent_note(&self, session: &str, note: &str) -> Result<()> {
        self.0.with(|it| it.execute("REPLACE INTO agents VALUES (?, ?)", (session, note)).map(drop))
    }
}
