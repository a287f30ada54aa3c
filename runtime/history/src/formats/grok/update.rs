//! The fields of one row of updates.

use serde_json::Value;

use crate::formats::fields::time_of_milliseconds;

/// Old rows are these alone, with no envelope.
pub(super) fn params(row: &Value) -> &Value {
    row.get("params").unwrap_or(row)
}

pub(super) fn of(row: &Value) -> &Value {
    &params(row)["update"]
}

/// `None` for a row that is no update.
pub(super) fn kind(row: &Value) -> Option<&str> {
    let method = row["method"].as_str().unwrap_or("session/update");
    let is_update = matches!(method, "session/update" | "_x.ai/session/update");
    of(row)["sessionUpdate"].as_str().filter(|_| is_update)
}

/// A fork rewrites the envelope's seconds, and keeps the agent's own clock.
pub(super) fn time(row: &Value) -> Option<String> {
    time_of_milliseconds(params(row)["_meta"]["agentTimestampMs"].as_i64())
        .or_else(|| time_of_milliseconds(row["timestamp"].as_i64()?.checked_mul(1000)))
}

pub(super) fn prompt_index(row: &Value) -> Option<u64> {
    of(row)["_meta"]["promptIndex"].as_u64()
}

/// Whether Grok wrote this chunk in the user's name.
pub(super) fn is_synthetic(row: &Value) -> bool {
    let metas = [&of(row)["_meta"], &of(row)["content"]["_meta"]];
    metas.iter().any(|meta| meta["hostTurn"] == true || meta["hideFromScrollback"] == true)
}

/// The rest of a prompt that a migration wrote in place of earlier turns.
pub(super) fn imported_summary(prompt: &str) -> Option<&str> {
    let (first, rest) = prompt.split_once('\n')?;
    (first.trim_end() == "[Imported conversation summary]").then_some(rest)
}
