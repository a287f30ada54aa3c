//! Claude Code: a file of JSON Lines for each conversation, whose rows form a tree.

mod archive;
mod content;
mod index;
mod path;
mod queue;
mod records;
mod row;
mod scan;
mod session;
#[cfg(test)]
mod tests;
mod title;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use self::archive::Archive;
use self::index::Index;
use self::session::Session;
use self::title::Titles;
use super::fields::has_ending;
use super::{Format, Opened, Rows};
use crate::error::{Result, refuse};
use crate::lines::Lines;
use crate::losses::Lost;
use crate::{Losses, Mode};

pub(super) static FORMAT: Format = Format {
    id: "claude-code",
    label: "Claude Code",
    version: "claude-jsonl-v1",
    usual_home,
    depth: 20,
    lists,
    main_file: |path| path.into(),
    companions: |_| Vec::new(),
    glance: title::glance,
    recognises: |sample| sample.rows.iter().any(is_own_row),
    open,
};

const ARCHIVE_ONLY: Lost =
    Lost("archive_only", "An archive is for reading, and cannot be continued");
const EXTERNAL_OUTPUT: Lost = Lost(
    "external_tool_output_not_loaded",
    "Long tool results in files of their own, of which only the start is kept",
);
const INACTIVE: Lost = Lost(
    "inactive_conversation_not_imported",
    "Messages that were undone, are a subagent's, or that the tool added",
);
const NOT_FOR_SESSIONS: Lost = Lost(
    "native_records_not_imported",
    "System text, metadata and placeholders, which a session does not take",
);
const TOOL_DETAILS: Lost = Lost(
    "tool_result_details_not_imported",
    "Details that the tool saved beside a result, which the model never saw",
);

fn usual_home(user_home: &Path) -> Option<PathBuf> {
    let chosen = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
    Some(chosen.map_or_else(|| user_home.join(".claude"), PathBuf::from).join("projects"))
}

fn lists(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_in = |folder: &str| path.ancestors().any(|above| above.ends_with(folder));
    // `history.jsonl` has the prompts of all projects, and `journal.jsonl` a workflow's steps.
    let is_other = || match &*name {
        "history.jsonl" => path.with_file_name("projects").is_dir(),
        "journal.jsonl" => is_in("subagents"),
        _ => {
            name.starts_with("._")
                || ["tool-results", ".claude/plugins", ".claude/skills"].into_iter().any(is_in)
        }
    };
    has_ending(path, ".jsonl") && !is_other()
}

fn is_own_row(row: &Value) -> bool {
    let has = |field: &str| row.get(field).is_some();
    match row["type"].as_str() {
        Some("user" | "assistant") if row["message"].is_object() => true,
        Some("file-history-snapshot" | "queue-operation" | "last-prompt") => true,
        Some("summary") => has("leafUuid"),
        Some(_) => has("uuid") && has("parentUuid"),
        None => false,
    }
}

fn open(path: &Path, mode: Mode) -> Result<Opened> {
    let mut lines = Lines::hashing(path, Sha256::new())?;
    let (mut titles, mut index, mut losses) =
        (Titles::default(), Index::default(), Losses::default());
    while let Some(line) = lines.next()? {
        titles.see(line.bytes);
        if mode == Mode::Session {
            index.read(&line)?;
        }
    }
    let (total_bytes, revision) = (lines.offset(), hex::encode(lines.into_hasher().finalize()));
    let (title, rows): (_, Box<dyn Rows>) = match mode {
        Mode::Session => {
            titles.of_session(Box::new(Session::new(index, Lines::open(path)?, &mut losses)?))?
        }
        Mode::Archive => {
            losses.lose(ARCHIVE_ONLY, 1);
            (titles.best(), Box::new(Archive::new(Lines::open(path)?)))
        }
    };
    Ok(Opened { revision, title, total_bytes, losses, rows })
}

fn refuse_torn() -> Result<()> {
    refuse!("none of its lines is a JSON object; name a .jsonl file that Claude Code wrote")
}
