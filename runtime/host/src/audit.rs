//! The audit log: one line of JSON for each call and each run of a hook. It holds no arguments, results or secrets.

mod narrow;
mod needs;
mod page;
mod suggest;
mod tally;

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;
use plugpen_sandbox::Target;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::narrow::Surplus;
pub use self::needs::Needs;
pub use self::suggest::{Refused, Suggestion};
use crate::catalogue::Entry;
use crate::error::{IoContext, Result};
use crate::home::Home;
use crate::host::Shared;
use crate::package::Digest;
use crate::segments::{Segments, Tail};
use crate::stored::Version;
use crate::{Denial, Host, Status};

/// How every record starts. Inside one, these quotes would be escaped.
const RECORD_START: &[u8] = b"{\"version\":";

/// What one call did.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditRecord<'a> {
    pub(crate) version: Version,
    /// When it ended.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The plugin's id.
    #[serde(borrow)]
    pub plugin: Cow<'a, str>,
    /// A digest of where it came from, which tells it from another of that id. Only calls have it.
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub source: Cow<'a, str>,
    /// The SHA-256 of the installed copy that ran.
    #[serde(borrow)]
    pub digest: Cow<'a, str>,
    /// The tool's name, or `hook:` and the event, `mcp:` and a server that was held or
    /// accepted, `source:` and a session source, or `im:` and an IM adapter.
    #[serde(borrow)]
    pub tool: Cow<'a, str>,
    /// The session that called it.
    #[serde(borrow)]
    pub session: Cow<'a, str>,
    /// How long it took, to the microsecond.
    pub duration_ms: f64,
    /// How it ended.
    pub outcome: Status,
    /// The paths and origins that it reached.
    pub used: Cow<'a, [Target]>,
    /// What it was refused.
    pub refused: Cow<'a, [Denial]>,
    /// How many more uses and refusals there were than those lists have room for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub omitted: u64,
    /// The permissions that it relied on, if it was a call to a component.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub needs: Option<Needs>,
    /// A command hook's command, as its manifest has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Why a hook failed, or why plugpen itself stopped or released something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Whether a hook answered with a block.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blocked: bool,
}

impl<'a> AuditRecord<'a> {
    /// Of something that plugpen itself did just now.
    pub(crate) fn event(plugin: &'a str, tool: &'a str, session: &'a str, cause: String) -> Self {
        Self {
            version: Version,
            time: Timestamp::now(),
            plugin: plugin.into(),
            source: "".into(),
            digest: "".into(),
            tool: tool.into(),
            session: session.into(),
            duration_ms: 0.0,
            outcome: Status::Ok,
            used: Cow::default(),
            refused: Cow::default(),
            omitted: 0,
            needs: None,
            command: None,
            cause: Some(cause),
            blocked: false,
        }
    }

    fn append_to(&self, log: &Segments, home: &Home) -> Result<()> {
        let mut line = Vec::with_capacity(512);
        serde_json::to_writer(&mut line, self).doing("write to", home.root())?;
        line.push(b'\n');
        log.append(&line)
    }
}

impl Shared {
    pub fn record(&self, record: &AuditRecord) -> Result<()> {
        record.append_to(&self.audit, &self.home)
    }

    /// Records that plugpen's own guard blocked a call.
    pub fn record_objection(&self, objection: &str) -> Result<()> {
        let session = self.session.id();
        let event = AuditRecord::event("plugpen", "hook:PreToolUse", &session, objection.into());
        self.record(&AuditRecord { blocked: true, ..event })
    }
}

/// Records what happens to an MCP server between calls. It borrows nothing.
#[derive(Clone)]
pub(crate) struct Witness {
    pub home: Home,
    log: Arc<Segments>,
    plugin: String,
    digest: Digest,
    subject: String,
    session: Arc<str>,
}

impl Witness {
    pub fn new(host: &Shared, entry: &Entry, server: &str) -> Self {
        Self {
            home: host.home.clone(),
            log: host.audit.clone(),
            plugin: entry.record.id.to_string(),
            digest: entry.record.current.digest.clone(),
            subject: format!("mcp:{server}"),
            session: entry.session.clone(),
        }
    }

    pub fn record(&self, outcome: Status, cause: String) -> Result<()> {
        let event = AuditRecord::event(&self.plugin, &self.subject, &self.session, cause);
        let record = AuditRecord { outcome, digest: self.digest.as_str().into(), ..event };
        record.append_to(&self.log, &self.home)
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Which records to read. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    /// Only this plugin's.
    pub plugin: Option<String>,
    /// Only from this time on.
    pub since: Option<Timestamp>,
    /// Only before this time.
    pub until: Option<Timestamp>,
    /// Only calls that were refused something.
    pub refused: bool,
}

impl AuditFilter {
    fn admits(&self, record: &AuditRecord) -> bool {
        self.plugin.as_ref().is_none_or(|plugin| *plugin == record.plugin)
            && self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time < until)
            && !(self.refused && record.refused.is_empty() && record.outcome != Status::Refused)
    }
}

/// The record in a line, and whether that was all of it: one that was cut short has the next joined to it.
fn parse_record(line: &[u8]) -> (Option<AuditRecord<'_>>, bool) {
    let last = || serde_json::from_slice(&line[memchr::memmem::rfind(line, RECORD_START)?..]).ok();
    serde_json::from_slice(line).map_or_else(|_| (last(), false), |record| (Some(record), true))
}

/// Reads the audit log, and remembers how far it got.
pub struct AuditReader {
    host: Host,
    filter: AuditFilter,
    tail: Tail,
    /// Records that a full disk or a crash cut short, or that are in a newer format.
    pub unreadable: u64,
}

impl Host {
    /// A reader at the start of the audit log.
    pub fn audit(&self, filter: AuditFilter) -> AuditReader {
        AuditReader { host: self.clone(), filter, tail: Tail::default(), unreadable: 0 }
    }
}

impl AuditReader {
    /// Visits the records that were added since the last time, oldest first.
    pub fn read<E: From<crate::Error>>(
        &mut self,
        mut visit: impl FnMut(&AuditRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        self.tail.read(&self.host.0.audit, |line| {
            let (record, is_whole) = parse_record(line);
            self.unreadable += u64::from(!is_whole);
            record.iter().filter(|record| self.filter.admits(record)).try_for_each(&mut visit)
        })
    }
}
