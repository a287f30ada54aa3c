//! Grok Build's sessions: a folder with a summary and a log of updates, or a bundle of the two.

mod replay;
mod survey;
mod update;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::Digest;

use self::replay::Replay;
use self::survey::Survey;
use super::document::{self, Document};
use super::fields::{has_ending, items, take};
use super::{Format, Opened, Rows, Sample};
use crate::error::{Result, refuse};
use crate::lines::Lines;
use crate::output::Output;
use crate::{Error, Mode, json};

const SUMMARY: &str = "summary.json";
const UPDATES: &str = "updates.jsonl";
const BUNDLE_SCHEMA: &str = "session-migrate.grok.v1";
/// The best first.
const TITLE_KEYS: [&str; 2] = ["generated_title", "session_summary"];

pub(super) static FORMAT: Format = Format {
    id: "grok",
    label: "Grok Build",
    version: "grok-acp-v1",
    usual_home: |user_home| {
        let home = env::var_os("GROK_HOME").filter(|value| !value.is_empty());
        Some(home.map_or_else(|| user_home.join(".grok"), PathBuf::from).join("sessions"))
    },
    depth: 20,
    // Updates that have lost their summary are listed, so that they are not passed over in silence.
    lists: |path| {
        path.ends_with(SUMMARY)
            || has_ending(path, ".grok.json")
            || path.ends_with(UPDATES) && main_file(path) == path
    },
    main_file,
    companions: |path| {
        path.ends_with(SUMMARY).then(|| path.with_file_name(UPDATES)).into_iter().collect()
    },
    glance: |path| document::glance(path, &TITLE_KEYS),
    recognises,
    open,
};

fn main_file(path: &Path) -> PathBuf {
    let named = if path.is_dir() { path.join(UPDATES) } else { path.into() };
    let summary = named.with_file_name(SUMMARY);
    let is_log = named.ends_with(UPDATES) || named.ends_with("chat_history.jsonl");
    if is_log && summary.exists() { summary } else { named }
}

fn recognises(Sample { rows, start }: &Sample) -> bool {
    let has = |key: &str| start.contains(&format!("\"{key}\":"));
    rows.iter().any(|row| update::kind(row).is_some())
        || start.contains(&format!(r#""schema":"{BUNDLE_SCHEMA}""#))
        || has("info") && (has("num_messages") || TITLE_KEYS.into_iter().any(has))
}

fn open(path: &Path, _: Mode) -> Result<Opened> {
    if has_ending(path, ".jsonl") {
        refuse!(
            "it has no {SUMMARY} to say which session it is; keep that and {UPDATES} in one folder"
        );
    }
    let document = Document::load(path)?;
    if path.ends_with(SUMMARY) { open_folder(document, path) } else { open_bundle(document) }
}

fn open_folder(
    Document { value: summary, mut hasher, bytes }: Document,
    path: &Path,
) -> Result<Opened> {
    let updates = path.with_file_name(UPDATES);
    if !updates.exists() {
        // A run that ends before its first update leaves a summary alone.
        if summary["info"]["id"].is_null() || summary["num_messages"] == 0 {
            return Err(Error::Empty(format!("it counts no message, and has no {UPDATES}")));
        }
        refuse!("it has no {UPDATES}, which holds the conversation; keep the two in one folder");
    }
    hasher.update([0]);
    let (mut lines, mut survey) = (Lines::hashing(&updates, hasher)?, Survey::new(&summary)?);
    while let Some(line) = lines.next()? {
        let place = format_args!("line {} of {UPDATES}", line.number);
        rows_of(line.bytes).try_for_each(|row| survey.add(&row, place))?;
    }
    let (reverted, title, losses) = survey.finish();
    let total_bytes = bytes + lines.offset();
    let rows = Box::new(Log { lines: Lines::open(&updates)?, replay: Some(Replay::new(reverted)) });
    let revision = hex::encode(lines.into_hasher().finalize());
    Ok(Opened { revision, title, total_bytes, losses, rows })
}

/// What is torn comes as null, since it still ends a run of chunks.
fn rows_of(line: &[u8]) -> impl Iterator<Item = Value> {
    let (rows, bad) = json::objects(line);
    rows.into_iter().chain(vec![Value::Null; bad])
}

struct Log {
    lines: Lines,
    /// `None` once all is emitted.
    replay: Option<Replay>,
}

impl Rows for Log {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        let Some(replay) = &mut self.replay else { return Ok(None) };
        match self.lines.next()? {
            Some(line) => rows_of(line.bytes).for_each(|row| replay.add(row, output)),
            None => {
                replay.finish(output);
                self.replay = None;
            }
        }
        Ok(Some(self.lines.offset()))
    }
}

fn open_bundle(mut bundle: Document) -> Result<Opened> {
    let updates = take(&mut bundle.value, "updates");
    if bundle.value["schema"] != BUNDLE_SCHEMA || !updates.is_array() {
        refuse!(
            "it is neither a session's {SUMMARY} nor a bundle with `updates` and the schema `{BUNDLE_SCHEMA}`; name the session's folder"
        );
    }
    let (updates, mut survey) = (items(updates), Survey::new(&bundle.value["summary"])?);
    for (row, number) in updates.iter().zip(1_u64..) {
        survey.add(row, format_args!("update {number}"))?;
    }
    let (reverted, title, losses) = survey.finish();
    let (mut replay, mut left) = (Replay::new(reverted), updates.len());
    Ok(bundle.opened(title, losses, updates, move |row, output| {
        replay.add(row, output);
        left -= 1;
        if left == 0 {
            replay.finish(output);
        }
    }))
}
