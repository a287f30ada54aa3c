//! The records of bound chats.

use std::collections::HashMap;

use jiff::Timestamp;
use plugpen_sandbox::im::Identity;
use rusqlite::{Connection, OptionalExtension, Result as Sql, Row};

use super::{Seen, Stage, Store, from_json, now, to_json};
use crate::database::shrink;
use crate::error::{Error, Result};
use crate::im::{ChatMessage, ChatRecord};

/// Of one binding's records: some two million short messages. The oldest go first.
const MAX_BYTES: i64 = 1 << 30;
/// What a row and its index entries take beside its body.
const ROW_BYTES: i64 = 200;
/// A page of history ends once it has this much.
const MAX_PAGE_BYTES: i64 = 64 << 20;

/// Adds to the records within one transaction.
pub(in crate::im) struct Recorder<'a> {
    pub connection: &'a Connection,
    account: i64,
    /// The messages and bytes that each channel has gained.
    gained: HashMap<String, (i64, i64)>,
}

pub(in crate::im) struct Addition<'a> {
    pub channel: &'a str,
    pub event: Option<&'a str>,
    pub message: &'a ChatMessage,
    pub stage: Stage,
}

impl Recorder<'_> {
    /// Whether the account has sent a message with this id in the channel.
    pub fn is_own(&self, channel: &str, source_id: Option<&String>) -> Sql<bool> {
        let query = "SELECT 1 FROM messages WHERE channel = ? AND source_id = ? AND own";
        source_id
            .map_or(Ok(false), |id| self.connection.prepare_cached(query)?.exists((channel, id)))
    }

    /// Returns whether it is new. An edit or a retraction changes the message that it names.
    pub fn add(&mut self, Addition { channel, event, message, stage }: Addition) -> Sql<bool> {
        let (is_revision, id) = (message.edited || message.retracted, &message.source_message_id);
        // The platform's echo of a message and the receipt for it come in either order.
        if message.is_self && !is_revision && self.is_own(channel, id.as_ref())? {
            return Ok(false);
        }
        let body = to_json(message)?;
        let size = body.len() as i64 + ROW_BYTES;
        let (body, id) = if is_revision { (None, None) } else { (Some(body), id.as_ref()) };
        let insert = "INSERT OR IGNORE INTO messages
            (channel, account, event, source_id, own, stage, received, size, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values =
            (channel, self.account, event, id, message.is_self, stage as u8, now(), size, body);
        if self.connection.prepare_cached(insert)?.execute(values)? == 0 {
            return Ok(false);
        }
        let gained = self.gained.entry(channel.into()).or_default();
        *gained = (gained.0 + i64::from(!is_revision), gained.1 + size);
        if is_revision {
            self.revise(channel, message)?;
        }
        Ok(true)
    }

    fn revise(&self, channel: &str, revision: &ChatMessage) -> Sql<()> {
        let query =
            "SELECT key, body FROM messages WHERE channel = ? AND source_id = ? ORDER BY key";
        let found: Vec<(i64, ChatMessage)> = (self.connection.prepare_cached(query)?)
            .query_map((channel, &revision.source_message_id), keyed)?
            .collect::<Sql<_>>()?;
        // A moderator may take a message back, but nobody may put words in another's mouth.
        let may_change = |(_, old): &(_, ChatMessage)| {
            !old.retracted
                && (revision.retracted || old.identity.sender_id == revision.identity.sender_id)
        };
        // One message of the platform's may have come as several single events.
        let count = if revision.retracted { usize::MAX } else { 1 };
        for (key, mut message) in found.into_iter().filter(may_change).take(count) {
            message.revise(revision);
            let update = "UPDATE messages SET body = ?, stage = iif(? AND stage = 1, 0, stage) WHERE key = ?";
            self.connection.prepare_cached(update)?.execute((
                to_json(&message)?,
                message.retracted,
                key,
            ))?;
        }
        Ok(())
    }

    fn settle(self) -> Sql<()> {
        let upsert = "INSERT INTO channels (name, messages, bytes) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET messages = messages + ?2, bytes = bytes + ?3 RETURNING bytes";
        let oldest =
            "DELETE FROM messages WHERE key = (SELECT min(key) FROM messages WHERE channel = ?)
            RETURNING -(body NOT NULL), -size";
        for (channel, gain) in self.gained {
            let mut change = Some(gain);
            while let Some((messages, bytes)) = change.take() {
                let mut upsert = self.connection.prepare_cached(upsert)?;
                if upsert.query_row((&channel, messages, bytes), |row| row.get::<_, i64>(0))?
                    > MAX_BYTES
                {
                    let mut oldest = self.connection.prepare_cached(oldest)?;
                    change = oldest.query_row([&channel], |row| row.try_into()).optional()?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn keyed(row: &Row) -> Sql<(i64, ChatMessage)> {
    Ok((row.get(0)?, from_json(row, 1)?))
}

impl Store {
    pub fn record<T>(
        &self,
        account: &Seen,
        work: impl FnOnce(&mut Recorder) -> Sql<T>,
    ) -> Result<T> {
        if account.inode != self.0.inode {
            return Err(Error::Invalid(format!("{} has been replaced", self.0.path.display())));
        }
        let account = account.key;
        self.0.change(|connection| {
            let mut recorder = Recorder { connection, account, gained: HashMap::new() };
            let result = work(&mut recorder)?;
            recorder.settle().map(|()| result)
        })
    }

    pub fn count(&self, channel: &str) -> Result<u64> {
        let query = "SELECT messages FROM channels WHERE name = ?";
        let count = self.0.with(|it| it.query_row(query, [channel], |row| row.get(0)).optional());
        Ok(count?.map_or(0, i64::unsigned_abs))
    }

    /// At most `limit` records before the key `before`, the latest first, and whether there are more.
    pub fn page(
        &self,
        channels: &[String],
        before: i64,
        limit: usize,
    ) -> Result<(Vec<(i64, ChatRecord)>, bool)> {
        let query = "SELECT key, size FROM messages WHERE channel = ? AND key < ? AND body NOT NULL
            ORDER BY key DESC LIMIT ?";
        self.0.with(|connection| {
            let _snapshot = connection.unchecked_transaction()?;
            let mut found: Vec<(i64, i64)> = Vec::new();
            for channel in channels {
                let mut statement = connection.prepare_cached(query)?;
                let rows = statement
                    .query_map((channel, before, limit as i64 + 1), |row| row.try_into())?;
                found.append(&mut rows.collect::<Sql<_>>()?);
            }
            found.sort_unstable_by(|a, b| b.cmp(a));
            let mut room = MAX_PAGE_BYTES;
            let fits = |(_, size): &&(i64, i64)| {
                let left = room;
                room -= size;
                left > 0
            };
            let mut whole = connection
                .prepare_cached("SELECT channel, received, body FROM messages WHERE key = ?")?;
            let records = found.iter().take(limit).take_while(fits).map(|(key, _)| {
                whole.query_row([key], |row| {
                    let time = Timestamp::from_microsecond(row.get(1)?).ok();
                    Ok((*key, ChatRecord::new(row.get(0)?, time, from_json(row, 2)?)))
                })
            });
            let records: Vec<_> = records.collect::<Sql<_>>()?;
            let has_more = records.len() < found.len();
            Ok((records, has_more))
        })
    }

    /// Where the message `source_id` is, or else where the channel was last written to by another.
    pub fn place(&self, channel: &str, source_id: Option<&str>) -> Result<Option<Identity>> {
        let named = "SELECT key, body FROM messages WHERE channel = ? AND source_id = ?";
        let latest = "SELECT key, body FROM messages WHERE key = (SELECT max(key) FROM (
            SELECT key, own, body NOT NULL AS is_whole FROM messages WHERE channel = ?
            ORDER BY key DESC LIMIT 200) WHERE is_whole AND NOT own)";
        self.0.with(|connection| {
            let named = connection.prepare_cached(named)?.query_row((channel, source_id), keyed);
            let found = match named.optional()? {
                None => {
                    connection.prepare_cached(latest)?.query_row([channel], keyed).optional()?
                }
                found => found,
            };
            Ok(found.map(|(_, message)| message.identity))
        })
    }

    /// The ids of the files that a channel's records have.
    pub fn files(&self, channel: &str) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT part.value ->> '$.file.id' FROM messages, json_each(body, '$.parts') AS part
            WHERE channel = ? AND part.value ->> '$.file.id' NOT NULL";
        self.0.with(|it| it.prepare(query)?.query_map([channel], |row| row.get(0))?.collect())
    }

    /// Overwrites all the records of a channel.
    pub fn erase(&self, channel: &str) -> Result<()> {
        self.0.change(|connection| {
            connection.execute("DELETE FROM messages WHERE channel = ?", [channel])?;
            connection.execute("DELETE FROM channels WHERE name = ?", [channel])?;
            shrink(connection)
        })?;
        self.0.with(|connection| {
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |_| Ok(()))
        })
    }
}
