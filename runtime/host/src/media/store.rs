//! The jobs, in SQLite. Each change is on the disk when it returns.

use rusqlite::{Params, params};

use super::job::Record;
use super::order::MAIN_OWNER;
use super::{Job, request};
use crate::database::{Database, Layout, Tables, from_json, to_json};
use crate::error::{Error, Result};
use crate::home::{Home, create_private_folder};

const MAX_UNFINISHED: u32 = 10_000;
/// So that a sandboxed plugin cannot take everybody's room.
const MAX_UNFINISHED_OF_A_PLUGIN: u32 = 100;
const LAYOUT: Layout = Layout {
    pragmas: "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216",
    page_bytes: 4 << 10,
    schema: "
    CREATE TABLE jobs (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL,
        owner TEXT NOT NULL,
        request TEXT NOT NULL,
        unfinished INTEGER NOT NULL,
        record TEXT NOT NULL,
        UNIQUE (session, owner, request)
    );
    CREATE INDEX unfinished_jobs ON jobs (owner) WHERE unfinished;",
};

pub(super) struct Store(Database);

impl Tables for Store {
    fn open(home: &Home) -> Result<Self> {
        create_private_folder(&home.media())?;
        Database::open(home, home.media_jobs(), &LAYOUT).map(Self)
    }

    fn database(&self) -> &Database {
        &self.0
    }
}

/// The commands for media say what is wrong with a damaged file.
pub(crate) fn has_unfinished_jobs(home: &Home) -> bool {
    let count = || Store::open(home)?.count_unfinished(None);
    home.media_jobs().exists() && count().is_ok_and(|count| count > 0)
}

impl Store {
    fn select(&self, rest: &str, values: impl Params) -> Result<Vec<Record>> {
        self.0.with(|connection| {
            let mut query =
                connection.prepare_cached(&format!("SELECT record FROM jobs {rest}"))?;
            query.query_map(values, |row| from_json(row, 0))?.collect()
        })
    }

    pub fn get(&self, id: &str) -> Result<Record> {
        self.select("WHERE id = ?", [id])?.pop().ok_or_else(|| no_such_job(id))
    }

    pub fn unfinished(&self) -> Result<Vec<Record>> {
        self.select("WHERE unfinished ORDER BY key", [])
    }

    /// The newest first.
    pub fn latest(&self, session: Option<&str>, most: u32) -> Result<Vec<Record>> {
        self.select(
            "WHERE ?1 IS NULL OR session = ?1 ORDER BY key DESC LIMIT ?2",
            params![session, most],
        )
    }

    /// The job that has the request id of `new`. It is a conflict if that had other input.
    pub fn earlier(
        &self,
        new: &Record,
        has_provider: impl Fn(&str) -> bool,
    ) -> Result<Option<Job>> {
        let Job { owner_session_id, owner_agent_id, request_id, .. } = &new.job;
        let key = [owner_session_id, owner_agent_id, request_id];
        match self.select("WHERE session = ? AND owner = ? AND request = ?", key)?.pop() {
            Some(old) if old.fingerprint != new.fingerprint || !has_provider(&old.job.provider) => {
                Err(request::invalid(format!(
                    "is in conflict with the job {}, which has the request id {request_id:?} and other input; use a new id",
                    old.job.job_id
                )))
            }
            old => Ok(old.map(|old| old.job)),
        }
    }

    fn count_unfinished(&self, owner: Option<&str>) -> Result<u32> {
        let query = "SELECT count(*) FROM jobs WHERE unfinished AND (?1 IS NULL OR owner = ?1)";
        self.0.with(|it| it.query_row(query, [owner], |row| row.get(0)))
    }

    /// Returns the job with its request id, which may be an earlier one.
    pub fn add(&self, record: &Record) -> Result<Job> {
        let job = &record.job;
        if let Some(earlier) = self.earlier(record, |provider| provider == job.provider)? {
            return Ok(earlier);
        }
        let (owner, most) = match job.owner_agent_id.as_str() {
            MAIN_OWNER => (None, MAX_UNFINISHED),
            plugin => (Some(plugin), MAX_UNFINISHED_OF_A_PLUGIN),
        };
        if self.count_unfinished(owner)? >= most {
            let problem =
                format!("would pass the limit of {most} unfinished jobs; cancel some, or wait");
            return Err(request::invalid(problem));
        }
        self.0.with(|connection| {
            let Job { job_id, owner_session_id, owner_agent_id, request_id, .. } = job;
            connection.execute(
                "INSERT INTO jobs (id, session, owner, request, unfinished, record) VALUES (?, ?, ?, ?, 1, ?)",
                [job_id, owner_session_id, owner_agent_id, request_id, &to_json(record)?],
            )
        })?;
        Ok(job.clone())
    }

    /// It fails if the job is gone, as a job that is not on the disk must not be submitted.
    pub fn update(&self, record: &Record) -> Result<()> {
        let Job { job_id, state, .. } = &record.job;
        let changed = self.0.with(|connection| {
            let mut update = connection
                .prepare_cached("UPDATE jobs SET unfinished = ?, record = ? WHERE id = ?")?;
            update.execute(params![state.is_unfinished(), to_json(record)?, job_id])
        })?;
        if changed == 0 { Err(no_such_job(job_id)) } else { Ok(()) }
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.0
            .with(|connection| connection.execute("DELETE FROM jobs WHERE id = ?", [id]))
            .map(drop)
    }
}

pub(super) fn no_such_job(id: &str) -> Error {
    Error::NotFound(format!("there is no media job {:?}", plugpen_manifest::text::head(id, 100)))
}
