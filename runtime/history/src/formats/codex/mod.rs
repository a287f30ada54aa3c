//! Codex's rollouts, of three ages: bare items, legacy history and paginated history.

mod emit;
mod entry;
mod mirrors;
mod survey;
mod titles;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Format;
use super::fields::has_ending;
use super::replay::{Home, name_of};

const HOME: Home = Home { variable: "CODEX_HOME", name: ".codex" };
/// The folders of a home that hold rollouts.
const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
const INDEX: &str = "session_index.jsonl";

pub(super) static FORMAT: Format = Format {
    id: "codex",
    label: "Codex",
    version: "codex-rollout-jsonl-v1",
    usual_home: |user_home| Some(HOME.usual(user_home)),
    depth: 20,
    lists,
    main_file,
    // The index changes with every other thread, and gives only a title.
    companions: |_| Vec::new(),
    glance: survey::glance,
    recognises: |sample| sample.rows.iter().any(is_of_a_rollout),
    open: survey::open,
};

fn lists(path: &Path) -> bool {
    let is_preferred = has_ending(path, ".jsonl")
        || has_ending(path, ".jsonl.zst") && !path.with_extension("").is_file();
    let (name, folder) = (name_of(path), path.parent().map(name_of).unwrap_or_default());
    let is_another_file = || {
        name == INDEX
            || name == "history.jsonl"
            || name == "transcription-history.jsonl"
            || folder == "log"
            || HOME.holds(path) && !path.ancestors().any(|it| FOLDERS.contains(&name_of(it)))
    };
    is_preferred && (name.starts_with("rollout-") || !is_another_file())
}

/// Codex compresses an idle rollout and expands it to go on, so either name finds it.
fn main_file(path: &Path) -> PathBuf {
    let plain = if has_ending(path, ".zst") { path.with_extension("") } else { path.into() };
    let compressed = plain.with_added_extension("zst");
    [plain, compressed].into_iter().find(|file| file.is_file()).unwrap_or_else(|| path.into())
}

fn is_of_a_rollout(row: &Value) -> bool {
    match row["type"].as_str() {
        Some("session_meta" | "response_item" | "event_msg" | "turn_context") => {
            row["payload"].is_object()
        }
        Some(_) => false,
        None => {
            row["record_type"] == "state"
                || ["id", "timestamp", "instructions"].iter().all(|key| row.get(key).is_some())
        }
    }
}
