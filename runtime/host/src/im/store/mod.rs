//! What is kept of chats, in SQLite. Each change is on the disk when it returns.

mod accounts;
mod messages;
mod sends;
mod waiting;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Row;
use rusqlite::types::Type;
use serde::de::DeserializeOwned;

pub(super) use self::accounts::{Seen, advance, note_target};
pub(super) use self::messages::{Addition, Recorder};
pub(super) use self::sends::RequestKey;
pub(super) use self::waiting::{Stage, Waiting};
use crate::Host;
use crate::database::{Database, Layout};
use crate::error::Result;
use crate::home::{Home, create_private_folder};

/// More than there are.
const STATEMENTS: usize = 64;
const LAYOUT: Layout = Layout {
    pragmas: "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216",
    page_bytes: 4 << 10,
    schema: "
    CREATE TABLE accounts (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        adapter TEXT NOT NULL,
        id TEXT NOT NULL,
        cursor TEXT,
        started INTEGER NOT NULL,
        UNIQUE (adapter, id)
    );
    -- Who has written where, and nothing of what they wrote.
    CREATE TABLE targets (
        account INTEGER NOT NULL,
        chat TEXT NOT NULL,
        topic TEXT NOT NULL,
        sender TEXT NOT NULL,
        identity TEXT NOT NULL,
        seen INTEGER NOT NULL,
        PRIMARY KEY (account, chat, topic, sender)
    ) WITHOUT ROWID;
    CREATE INDEX targets_by_time ON targets (account, seen);
    CREATE TABLE channels (
        name TEXT PRIMARY KEY,
        messages INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        -- When it last had a turn.
        served INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    CREATE TABLE messages (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        channel TEXT NOT NULL,
        account INTEGER NOT NULL,
        -- Null for what plugpen sent.
        event TEXT,
        source_id TEXT,
        own INTEGER NOT NULL,
        stage INTEGER NOT NULL,
        received INTEGER NOT NULL,
        size INTEGER NOT NULL,
        -- Null for an edit or a retraction, whose row only keeps it from being applied twice.
        body TEXT,
        UNIQUE (account, event)
    );
    CREATE INDEX messages_by_channel ON messages (channel);
    CREATE INDEX messages_by_source ON messages (channel, source_id);
    CREATE INDEX messages_by_stage ON messages (channel, stage) WHERE stage IN (1, 2);
    CREATE TABLE sends (
        key INTEGER PRIMARY KEY,
        owner TEXT NOT NULL,
        session TEXT NOT NULL,
        request TEXT NOT NULL,
        payload TEXT NOT NULL,
        receipt TEXT NOT NULL,
        UNIQUE (owner, session, request)
    );
    -- What an agent calls its conversation.
    CREATE TABLE agents (session TEXT PRIMARY KEY, note TEXT NOT NULL) WITHOUT ROWID;",
};

/// With the inode of its file.
pub(super) struct Store(Database, Option<u64>);

impl Store {
    pub fn open(home: &Home) -> Result<Self> {
        create_private_folder(&home.im())?;
        let database = Database::open(home, home.im().join("im.sqlite"), &LAYOUT)?;
        database.connection.set_prepared_statement_cache_capacity(STATEMENTS);
        let inode = inode(&database.path);
        Ok(Self(database, inode))
    }

    /// SQLite would go on writing to a file that has been removed.
    fn is_in_place(&self) -> bool {
        inode(&self.0.path) == self.1
    }

    /// `None` if no adapter has ever been connected or bound.
    pub fn existing(home: &Home) -> Result<Option<Self>> {
        home.im().exists().then(|| Self::open(home)).transpose()
    }
}

/// One connection, opened on first use and used off the event loop.
#[derive(Clone)]
pub(super) struct SharedStore {
    host: Host,
    store: Arc<Mutex<Option<Store>>>,
}

impl SharedStore {
    pub fn new(host: Host) -> Self {
        Self { host, store: Arc::default() }
    }

    /// `work` goes on to its end even if the future is dropped.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let slot = self.store.clone();
        let working = self.host.on_own_thread(move |host| match &mut *slot.lock() {
            Some(store) if store.is_in_place() => work(store),
            other => work(other.insert(Store::open(&host.0.home)?)),
        });
        working.await
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
