//! A versioned SQLite file that several processes share.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

use crate::Host;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::stored::damaged;

pub(crate) const VERSION: i32 = 1;
/// Another process holds the lock for one write at a time, or for one removal.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
    /// Of its file, when that was opened.
    pub inode: Option<u64>,
}

/// What is kept in one [`Database`].
pub(crate) trait Tables: Sized + Send + 'static {
    fn open(home: &Home) -> Result<Self>;
    fn database(&self) -> &Database;
}

/// One connection, opened on first use and used off the event loop.
pub(crate) struct SharedTables<T> {
    host: Host,
    tables: Arc<Mutex<Option<T>>>,
}

impl<T: Tables> SharedTables<T> {
    pub fn new(host: Host) -> Self {
        Self { host, tables: Arc::default() }
    }

    /// `work` goes on to its end even if the future is dropped.
    pub async fn with<R: Send + 'static>(
        &self,
        work: impl FnOnce(&T) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let slot = self.tables.clone();
        let working = self.host.on_own_thread(move |host| match &mut *slot.lock() {
            Some(tables) if tables.database().is_in_place() => work(tables),
            other => work(other.insert(T::open(&host.0.home)?)),
        });
        working.await
    }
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
        let database = Self { connection, inode: inode(&path), path };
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

    /// SQLite would go on writing to a file that has been removed.
    fn is_in_place(&self) -> bool {
        inode(&self.path) == self.inode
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

pub(crate) fn failure(path: &Path, error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(path, error),
        _ => Error::Io { action: "use", path: path.into(), cause: std::io::Error::other(error) },
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub(crate) fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
