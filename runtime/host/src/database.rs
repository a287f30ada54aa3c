//! A versioned SQLite file that several processes share.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::error::{Error, Result};
use crate::home::Home;
use crate::stored::damaged;

pub(crate) const VERSION: i32 = 1;
/// Another process holds the lock for one write at a time, or for one removal.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
}

/// How one kind of file is made and opened.
pub(crate) struct Layout {
    /// For each connection.
    pub pragmas: &'static str,
    pub page_bytes: u32,
    pub schema: &'static str,
}

impl Database {
    pub fn open(home: &Home, path: PathBuf, layout: &Layout) -> Result<Self> {
        let Layout { pragmas, page_bytes, schema } = layout;
        let connection = Connection::open(&path).map_err(|error| failure(&path, error))?;
        let database = Self { connection, path };
        let version = || {
            database
                .with(|it| it.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0)))
        };
        database.with(|connection| {
            connection.busy_timeout(PATIENCE)?;
            connection.execute_batch(&format!("PRAGMA secure_delete = ON; {pragmas}"))
        })?;
        if version()? == 0 {
            // SQLite does not wait for another process that is switching to a write-ahead log.
            let _lock = home.lock()?;
            if version()? == 0 {
                database.with(|connection| {
                    connection.execute_batch(&format!(
                        "PRAGMA page_size = {page_bytes}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                        BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT"
                    ))
                })?;
            }
        }
        match version()? {
            VERSION => Ok(database),
            other => {
                Err(damaged(&database.path, format_args!("version {other} needs a newer plugpen")))
            }
        }
    }

    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| failure(&self.path, error))
    }

    /// Does all of `work` or none of it.
    pub fn change<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        })
    }
}

/// Gives the pages of deleted rows back to the disk.
pub(crate) fn shrink(connection: &Connection) -> rusqlite::Result<()> {
    // It frees one page for each row that is taken.
    connection.prepare("PRAGMA incremental_vacuum")?.query_map((), |_| Ok(()))?.collect()
}

pub(crate) fn failure(path: &std::path::Path, error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(path, error),
        _ => Error::Io { action: "use", path: path.into(), cause: std::io::Error::other(error) },
    }
}
