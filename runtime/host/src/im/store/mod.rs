//! What is kept of chats, in SQLite. Each change is on the disk when it returns.

mod accounts;
mod messages;
mod sends;
mod waiting;

pub(super) use self::accounts::{Seen, advance, note_target};
pub(super) use self::messages::{Addition, Recorder};
pub(super) use self::sends::RequestKey;
pub(super) use self::waiting::{Stage, Waiting};
use crate::database::{Database, Layout, Tables, from_json, to_json};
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

pub(super) struct Store(Database);

impl Tables for Store {
    fn open(home: &Home) -> Result<Self> {
        create_private_folder(&home.im())?;
        let database = Database::open(home, home.im().join("im.sqlite"), &LAYOUT)?;
        database.connection.set_prepared_statement_cache_capacity(STATEMENTS);
        Ok(Self(database))
    }

    fn database(&self) -> &Database {
        &self.0
    }
}

impl Store {
    /// `None` if no adapter has ever been connected or bound.
    pub fn existing(home: &Home) -> Result<Option<Self>> {
        home.im().exists().then(|| Self::open(home)).transpose()
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}
