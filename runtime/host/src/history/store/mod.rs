//! Sessions and archives in SQLite.
//!
//! A conversation's records are kept in compressed chunks. Its row has an id only once all of them are
//! there, so a process that is killed leaves nothing half done where anybody looks.

mod chunk;
mod stored;
mod writer;

use std::fs::{File, TryLockError};
use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use plugpen_history::{Loss, Mode};
use rusqlite::Params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::stored::{Message, Stored};
pub(super) use self::writer::Writer;
use crate::Host;
use crate::database::{self, Database, Layout, VERSION};
use crate::error::{Error, IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::package::Digest;

const FILE: &str = "history.sqlite";
const RESUMABLE_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const LAYOUT: Layout = Layout {
    // A commit outlasts a kill, and `sync` makes it outlast a power cut.
    pragmas: "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL",
    page_bytes: 16 << 10,
    schema: SCHEMA,
};
const SCHEMA: &str = "
    CREATE TABLE imports (
        key INTEGER PRIMARY KEY,
        identity TEXT NOT NULL,
        revision TEXT NOT NULL,
        -- `id` and `about` are null until it is whole. The highest `recency` is what an id means.
        id TEXT,
        recency INTEGER,
        about TEXT,
        -- How far it is, until then.
        progress TEXT,
        UNIQUE (identity, revision)
    );
    CREATE INDEX imports_by_id ON imports (id);
    CREATE TABLE chunks (
        import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
        -- How many messages start before it.
        first INTEGER NOT NULL,
        records BLOB NOT NULL
    );
    CREATE INDEX chunks_by_import ON chunks (import, first);";

/// A session or an archive.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    /// What commands call it.
    pub id: String,
    /// As its source gave it.
    pub title: String,
    /// Whether it can be continued.
    pub mode: Mode,
    /// The built-in format, or `PLUGIN/SOURCE`.
    pub format: String,
    /// The folder that it was read from.
    pub home: String,
    /// What names it to its source.
    pub external_id: String,
    /// The workspace that a session belongs to.
    pub workspace: Option<String>,
    /// As its source gave it.
    pub revision: String,
    /// Which of the conversation's imported revisions it is, from 1.
    pub revision_number: u32,
    /// When it was stored.
    #[schemars(with = "String")]
    pub imported_at: Timestamp,
    /// How many messages it has.
    pub messages: u64,
    /// Their size.
    pub text_bytes: u64,
    /// What was left out.
    pub losses: Vec<Loss>,
}

pub(super) struct Store(Database);

impl Deref for Store {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.0
    }
}

impl Store {
    /// `None` if nothing was ever imported.
    pub fn existing(home: &Home) -> Result<Option<Self>> {
        home.history().join(FILE).exists().then(|| Self::open(home)).transpose()
    }

    pub fn open(home: &Home) -> Result<Self> {
        create_private_folder(&home.history().join("locks"))?;
        Database::open(home, home.history().join(FILE), &LAYOUT).map(Self)
    }

    /// Waits until nobody else imports this conversation. `None` if `gives_up` first.
    pub fn turn(
        home: &Home,
        identity: &Digest,
        gives_up: impl Fn() -> bool,
    ) -> Result<Option<File>> {
        let path = home.history().join("locks").join(&identity.as_str()[..2]);
        let file = File::options().create(true).append(true).open(&path).doing("open", &path)?;
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if gives_up() => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
                locked => return locked.doing("lock", &path).map(|()| Some(file)),
            }
        }
    }

    /// The whole conversations that meet `condition`, each with its key, the latest first.
    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<(i64, Conversation)>> {
        let query = format!(
            "SELECT key, about FROM imports WHERE id NOT NULL AND {condition} ORDER BY recency DESC"
        );
        let rows: Vec<(i64, String)> = self.with(|connection| {
            connection.prepare(&query)?.query_map(values, |row| row.try_into())?.collect()
        })?;
        let parse = |about: &str| {
            serde_json::from_str(about).map_err(|error| crate::stored::damaged(&self.path, error))
        };
        rows.into_iter().map(|(key, about)| Ok((key, parse(&about)?))).collect()
    }

    pub fn finished(&self, identity: &Digest, revision: &str) -> Result<Option<Conversation>> {
        let mut found =
            self.select("identity = ? AND revision = ?", (identity.as_str(), revision))?;
        Ok(found.pop().map(|(_, conversation)| conversation))
    }

    /// Like [`finished`](Self::finished), and makes an archive's id mean this revision again.
    pub fn reuse(&self, identity: &Digest, revision: &str) -> Result<Option<Conversation>> {
        let Some(conversation) = self.finished(identity, revision)? else { return Ok(None) };
        let promote = "UPDATE imports SET recency = latest + 1
            FROM (SELECT max(recency) AS latest FROM imports WHERE id = ?1)
            WHERE id = ?1 AND revision = ?2 AND recency < latest";
        self.with(|connection| connection.execute(promote, (&conversation.id, revision)))?;
        Ok(Some(conversation))
    }

    /// No command shows an unfinished import, so its text must not stay for ever.
    pub fn drop_abandoned(&self) -> Result<()> {
        let before = Timestamp::now().as_microsecond() - RESUMABLE_FOR.as_micros() as i64;
        let delete = "DELETE FROM imports WHERE id IS NULL AND recency < ?";
        self.with(|connection| connection.execute(delete, [before])).map(drop)
    }

    /// Returns when every commit so far is on the disk.
    pub fn sync(&self) -> Result<()> {
        // A checkpoint would wait for readers. This commit syncs the log that holds all the others.
        let commit = format!(
            "PRAGMA synchronous = FULL; PRAGMA user_version = {VERSION}; PRAGMA synchronous = NORMAL"
        );
        self.with(|connection| connection.execute_batch(&commit))
    }

    /// The latest revision of each id, with its key.
    pub fn latest(&self) -> Result<Vec<(i64, Conversation)>> {
        self.select(
            "recency = (SELECT max(recency) FROM imports AS same WHERE same.id = imports.id)",
            (),
        )
    }

    /// The revisions of the one conversation whose id starts so.
    fn revisions(store: Option<Self>, id: &str) -> Result<(Self, Vec<(i64, Conversation)>)> {
        let start = id.trim().to_lowercase();
        let found = store.as_ref().filter(|_| start.len() >= 4);
        let found =
            found.map(|it| it.select("id >= ?1 AND id < ?1 || 'g'", [&start])).transpose()?;
        match store.zip(found.filter(|found| !found.is_empty())) {
            Some((_, found)) if found.iter().any(|(_, it)| it.id != found[0].1.id) => {
                Err(Error::Invalid(format!("several ids start with {id}; write more of it")))
            }
            found => found.ok_or_else(|| {
                Error::NotFound(format!(
                    "no imported conversation has the id {id:?}; `plugpen history list` shows them"
                ))
            }),
        }
    }
}

impl Host {
    /// Removes a session, or an archive with all its revisions, and overwrites its text. Its source stays.
    pub fn remove_conversation(&self, id: &str) -> Result<Conversation> {
        let (store, mut revisions) = Store::revisions(Store::existing(&self.0.home)?, id)?;
        let (_, conversation) = revisions.swap_remove(0);
        store.drop_abandoned()?;
        store.change(|connection| {
            let delete = "DELETE FROM imports WHERE id = ?1
                OR id IS NULL AND identity IN (SELECT identity FROM imports WHERE id = ?1)";
            connection.execute(delete, [&conversation.id])?;
            database::shrink(connection)
        })?;
        store.sync().map(|()| conversation)
    }
}
