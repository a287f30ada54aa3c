//! The audit log and plugins' logs, in pages with the newest first.

use axum::extract::State;
use jiff::Timestamp;
use plugpen_host::{AuditFilter, AuditRecord, Host, LogLine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::api::Api;
use super::extract::{Limit, Plugin, Query};
use super::reply::{Data, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/audit", records, "Show what calls used and were refused").get(
        "/plugins/{id}/logs",
        logs,
        "Show what a plugin logged and printed",
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AuditQuery {
    /// Only this plugin's, installed or not.
    plugin: Option<String>,
    /// Only from this time on, as in 2027-01-31T09:00:00Z.
    #[schemars(with = "Option<String>")]
    since: Option<Timestamp>,
    /// Only before this time.
    #[schemars(with = "Option<String>")]
    until: Option<Timestamp>,
    /// Only calls that were refused something.
    #[serde(default)]
    refused: bool,
    #[serde(default)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct AuditPage {
    #[schemars(with = "Vec<AuditRecord<'static>>")]
    records: Vec<Box<RawValue>>,
    /// There may be older ones, even if this page is empty.
    next: Option<String>,
}

async fn records(State(host): State<Host>, Query(query): Query<AuditQuery>) -> Reply<AuditPage> {
    let AuditQuery { plugin, since, until, refused, limit, cursor } = query;
    let (filter, mut records) = (AuditFilter { plugin, since, until, refused }, Vec::new());
    let next = host.audit_page(&filter, (cursor.as_deref(), limit.0), |record| {
        records.extend(to_raw_value(record));
    })?;
    Ok(Data(AuditPage { records, next }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LogQuery {
    #[serde(default)]
    limit: Limit,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct LogPage {
    lines: Vec<Line>,
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Line {
    #[schemars(with = "Option<String>")]
    time: Option<Timestamp>,
    /// The tool or other part that wrote it.
    part: String,
    text: String,
}

async fn logs(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Query(LogQuery { limit, cursor }): Query<LogQuery>,
) -> Reply<LogPage> {
    let mut lines = Vec::new();
    let next =
        host.log_page(&id, (cursor.as_deref(), limit.0), |LogLine { time, part, text }| {
            lines.push(Line { time, part: part.into(), text: text.into() });
        })?;
    Ok(Data(LogPage { lines, next }))
}
