//! Stores one revision of one conversation. Its caller has that conversation's turn.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::{Conversation, Store, chunk};
use crate::error::{Error, IoContext, Result};
use crate::history::reading::{Piece, Tally};
use crate::package::Digest;

/// Small enough to read one for a single message.
const CHUNK_BYTES: usize = 512 << 10;
/// The most that is held in memory, and the most work that a kill undoes.
const SAVE_AFTER: (u64, Duration) = (16 << 20, Duration::from_millis(500));

#[derive(Serialize, Deserialize)]
struct Saved {
    /// Another one may cut the same conversation into other pages.
    reader: String,
    tally: Tally,
}

pub(in crate::history) struct Writer<'a> {
    store: &'a Mutex<Store>,
    path: PathBuf,
    identity: &'a str,
    revision: &'a str,
    reader: &'a str,
    /// The chunk that is being filled, and how many messages start before it.
    open: (u64, Vec<u8>),
    unsaved: Vec<(u64, Vec<u8>)>,
    /// How much text had been saved, and when.
    saved: (u64, Instant),
}

impl<'a> Writer<'a> {
    /// Also returns how far an earlier import of this revision got. One of another revision is dropped.
    pub fn begin(
        store: &'a Mutex<Store>,
        identity: &'a Digest,
        revision: &'a str,
        reader: &'a str,
    ) -> Result<(Self, Option<Tally>)> {
        let (identity, locked) = (identity.as_str(), store.lock());
        let query = "SELECT revision, progress FROM imports WHERE identity = ? AND id IS NULL";
        let earlier: Option<(String, String)> =
            locked.with(|it| it.query_row(query, [identity], |row| row.try_into()).optional())?;
        let saved = earlier.as_ref().filter(|earlier| earlier.0 == revision);
        let saved = saved.and_then(|(_, progress)| serde_json::from_str::<Saved>(progress).ok());
        let tally = saved.filter(|saved| saved.reader == reader).map(|saved| saved.tally);
        let saved = (tally.as_ref().map_or(0, |tally| tally.text_bytes), Instant::now());
        let (path, (open, unsaved)) = (locked.path.clone(), Default::default());
        drop(locked);
        let writer = Self { store, path, identity, revision, reader, open, unsaved, saved };
        if earlier.is_some() && tally.is_none() {
            writer.discard()?;
        }
        Ok((writer, tally))
    }

    /// `first` is how many messages start before `pieces`.
    pub fn add(&mut self, first: u64, pieces: &[Piece]) -> Result<()> {
        if self.open.1.is_empty() {
            self.open.0 = first;
        }
        pieces
            .iter()
            .try_for_each(|it| chunk::pack(it, &mut self.open.1))
            .doing("write", &self.path)?;
        if self.open.1.len() >= CHUNK_BYTES { self.close_chunk() } else { Ok(()) }
    }

    fn close_chunk(&mut self) -> Result<()> {
        if !self.open.1.is_empty() {
            self.unsaved
                .push((self.open.0, chunk::compress(&self.open.1).doing("write", &self.path)?));
            self.open.1.clear();
        }
        Ok(())
    }

    pub fn is_due(&self, tally: &Tally) -> bool {
        tally.text_bytes - self.saved.0 >= SAVE_AFTER.0 || self.saved.1.elapsed() >= SAVE_AFTER.1
    }

    /// Keeps what has been added, where nobody sees it yet. Past the last page there is no cursor to keep.
    pub fn save(&mut self, tally: &Tally) -> Result<()> {
        if tally.cursor.is_none() {
            return Ok(());
        }
        let saved = Saved { reader: self.reader.into(), tally: tally.clone() };
        let progress = serde_json::to_string(&saved).doing("write", &self.path)?;
        self.saved = (tally.text_bytes, Instant::now());
        self.commit(|it, key| {
            it.execute(
                "UPDATE imports SET progress = ?, recency = ? WHERE key = ?",
                (progress, jiff::Timestamp::now().as_microsecond(), key),
            )
        })
        .map(drop)
    }

    pub fn discard(&self) -> Result<()> {
        let delete = "DELETE FROM imports WHERE identity = ? AND id IS NULL";
        self.store.lock().with(|connection| connection.execute(delete, [self.identity])).map(drop)
    }

    /// Makes it visible, and numbers its revision.
    pub fn finish(mut self, mut conversation: Conversation) -> Result<Conversation> {
        let known = self
            .store
            .lock()
            .select("(identity = ? OR id = ?)", (self.identity, &conversation.id))?;
        if known.iter().any(|(_, it)| it.id == conversation.id && it.format != conversation.format)
        {
            return Err(Error::Invalid(format!(
                "another conversation has the id {}",
                conversation.id
            )));
        }
        conversation.revision_number =
            known.iter().map(|(_, it)| it.revision_number).max().unwrap_or(0) + 1;
        let about = serde_json::to_string(&conversation).doing("write", &self.path)?;
        // The clock alone could go back.
        let update = "UPDATE imports SET id = ?1, about = ?2, progress = NULL,
            recency = max(?3, (SELECT coalesce(max(recency), 0) + 1 FROM imports WHERE id = ?1)) WHERE key = ?4";
        let now = conversation.imported_at.as_microsecond();
        self.commit(|connection, key| {
            connection.execute(update, (&conversation.id, about, now, key))
        })?;
        Ok(conversation)
    }

    /// Writes the chunks and `then`, all or nothing.
    fn commit<T>(
        &mut self,
        then: impl FnOnce(&Connection, i64) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.close_chunk()?;
        let row = "INSERT INTO imports (identity, revision) VALUES (?1, ?2)
            ON CONFLICT DO UPDATE SET revision = ?2 RETURNING key";
        self.store.lock().change(|connection| {
            let key =
                connection.query_row(row, (self.identity, self.revision), |row| row.get(0))?;
            let mut insert = connection.prepare("INSERT INTO chunks VALUES (?, ?, ?)")?;
            for (first, records) in self.unsaved.drain(..) {
                insert.execute((key, first as i64, records))?;
            }
            then(connection, key)
        })
    }
}
