//! Each adapter's accounts, with their cursors and who has written to them.

use jiff::Timestamp;
use plugpen_sandbox::im::{Account, Identity};
use rusqlite::{Connection, OptionalExtension};

use super::{Store, from_json, now, to_json};
use crate::error::Result;
use crate::im::AdapterId;

/// Of one account. Strangers can make any number.
const MAX_TARGETS: u32 = 2000;

/// An account that an adapter has started as.
#[derive(Clone)]
pub(in crate::im) struct Seen {
    pub key: i64,
    pub id: String,
    pub cursor: Option<String>,
    /// Of the file in which `key` means it.
    pub(super) inode: Option<u64>,
}

impl Store {
    pub fn last_account(&self, adapter: &AdapterId) -> Result<Option<Seen>> {
        let query = "SELECT key, id, cursor FROM accounts WHERE adapter = ? ORDER BY started DESC";
        let seen = |(key, id, cursor)| Seen { key, id, cursor, inode: self.0.inode };
        self.0.with(|it| {
            it.query_row(query, [adapter.key()], |row| row.try_into().map(seen)).optional()
        })
    }

    pub fn note_start(&self, adapter: &AdapterId, account: Account) -> Result<Seen> {
        let upsert = "INSERT INTO accounts (adapter, id, started) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET started = excluded.started RETURNING key, cursor";
        self.0.change(|connection| {
            let values = (adapter.key(), &account.account_id, now());
            let (key, cursor) = connection.query_row(upsert, values, |row| row.try_into())?;
            account.targets.iter().try_for_each(|it| note_target(connection, key, it))?;
            Ok(Seen { key, id: account.account_id, cursor, inode: self.0.inode })
        })
    }

    /// The latest first.
    pub fn targets(&self, account: &Seen) -> Result<Vec<(Identity, Timestamp)>> {
        let query = "SELECT identity, seen FROM targets WHERE account = ? ORDER BY seen DESC";
        self.0.with(|connection| {
            let mut statement = connection.prepare_cached(query)?;
            let rows = statement.query_map([account.key], |row| {
                Ok((
                    from_json(row, 0)?,
                    Timestamp::from_microsecond(row.get(1)?).unwrap_or_default(),
                ))
            });
            rows?.collect()
        })
    }

    /// Forgets the cursors and targets of all the adapters of `plugin`.
    pub fn forget_accounts(&self, plugin: &str) -> Result<()> {
        let own = "FROM accounts WHERE substr(adapter, 1, length(?1)) = ?1";
        self.0.change(|connection| {
            let prefix = format!("{plugin}/");
            connection.execute(
                &format!("DELETE FROM targets WHERE account IN (SELECT key {own})"),
                [&prefix],
            )?;
            connection.execute(&format!("DELETE {own}"), [&prefix]).map(drop)
        })
    }
}

pub(in crate::im) fn advance(
    connection: &Connection,
    account: i64,
    cursor: &str,
) -> rusqlite::Result<()> {
    let update = "UPDATE accounts SET cursor = ? WHERE key = ?";
    connection.prepare_cached(update)?.execute((cursor, account)).map(drop)
}

pub(in crate::im) fn note_target(
    connection: &Connection,
    account: i64,
    who: &Identity,
) -> rusqlite::Result<()> {
    let values = (account, &who.chat_id, &who.topic_id, &who.sender_id, to_json(who)?, now());
    let update = "UPDATE targets SET identity = ?5, seen = ?6
        WHERE (account, chat, topic, sender) = (?1, ?2, ?3, ?4)";
    if connection.prepare_cached(update)?.execute(values.clone())? == 0 {
        connection
            .prepare_cached("INSERT INTO targets VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(values)?;
        let prune = "DELETE FROM targets WHERE account = ?1 AND seen <= (
            SELECT seen FROM targets WHERE account = ?1 ORDER BY seen DESC LIMIT 1 OFFSET ?2)";
        connection.prepare_cached(prune)?.execute((account, MAX_TARGETS))?;
    }
    Ok(())
}
