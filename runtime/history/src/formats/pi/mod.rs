//! Pi's sessions: a header, then entries that form a tree. Version 1 has no ids or branches.

mod entry;
mod tree;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use self::tree::{Fate, Tree};
use super::fields::{filled, first_bytes, has_ending, is_in_package};
use super::{Format, Opened, Rows};
use crate::error::{Result, refuse};
use crate::lines::Lines;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Mode, json};

pub(super) static FORMAT: Format = Format {
    id: "pi",
    label: "Pi",
    version: "pi-jsonl-v3",
    usual_home,
    depth: 20,
    lists: |path| has_ending(path, ".jsonl") && !is_in_package(path),
    main_file: |path| path.into(),
    companions: |_| Vec::new(),
    glance,
    recognises: |sample| {
        sample.rows.iter().take(2).any(|row| row["type"] == "session" && row["id"].is_string())
    },
    open,
};

fn usual_home(user_home: &Path) -> Option<PathBuf> {
    let folder = |variable| {
        let path = PathBuf::from(env::var_os(variable).filter(|value| !value.is_empty())?);
        Some(path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| user_home.join(rest)))
    };
    let agent = folder("PI_CODING_AGENT_DIR").unwrap_or_else(|| user_home.join(".pi/agent"));
    folder("PI_CODING_AGENT_SESSION_DIR").or_else(|| Some(agent.join("sessions")))
}

fn glance(path: &Path) -> Option<String> {
    let bytes = first_bytes(path)?;
    let mut rows = bytes.split(|byte| *byte == b'\n').flat_map(|line| json::objects(line).0);
    rows.find_map(|row| name(&row).or_else(|| entry::title(&row)))
}

/// The name that a row gives to the session. Only the oh-my-pi fork writes `title`.
fn name(row: &Value) -> Option<String> {
    let key = match row["type"].as_str()? {
        "session_info" => "name",
        "title" | "session" => "title",
        _ => return None,
    };
    filled(&row[key]).map(String::from)
}

fn open(path: &Path, mode: Mode) -> Result<Opened> {
    let (mut lines, mut tree) = (Lines::hashing(path, Sha256::new())?, Tree::default());
    let mut torn = None;
    while let Some(line) = lines.next()? {
        // Only the last line can be one that Pi is still writing. Any other may have held a turn.
        if let Some(number) = torn {
            refuse!("line {number} is not a JSON object; mend or delete it in a copy of the file");
        }
        let (rows, bad) = json::objects(line.bytes);
        rows.iter().try_for_each(|row| tree.add(row, line.number))?;
        torn = (bad > 0).then_some(line.number);
    }
    let (fates, title, mut losses) = tree.finish(mode)?;
    losses.lose(Lost::BAD_ROW, torn.iter().len());
    let total_bytes = lines.offset();
    let rows = Box::new(Branch { lines: Lines::open(path)?, fates: fates.into_iter() });
    let revision = hex::encode(lines.into_hasher().finalize());
    Ok(Opened { revision, title, total_bytes, losses, rows })
}

struct Branch {
    lines: Lines,
    /// Of the rows that are still to come.
    fates: std::vec::IntoIter<Fate>,
}

impl Rows for Branch {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        let Some(line) = self.lines.next()? else { return Ok(None) };
        for (mut row, fate) in json::objects(line.bytes).0.into_iter().zip(&mut self.fates) {
            match (fate, row.pointer_mut("/message/content")) {
                (Fate::Counted, _) => continue,
                (Fate::Edited(edited), Some(content)) => *content = *edited,
                _ => {}
            }
            entry::emit(row, output);
        }
        Ok(Some(self.lines.offset()))
    }
}
