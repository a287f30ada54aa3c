//! Checks a session's header and links, and finds the branch that ends at its last entry.

use std::collections::HashMap;
use std::iter::successors;

use serde_json::Value;

use super::{entry, name};
use crate::error::{Result, refuse};
use crate::formats::fields::filled;
use crate::losses::Lost;
use crate::{Error, Losses};

const INACTIVE: Lost = Lost("inactive_pi_branch", "Entries on branches that were left");
const NEWEST_VERSION: u64 = 3;

#[derive(Default)]
pub(super) struct Tree {
    /// From the header.
    version: Option<u64>,
    /// The header, and any title ahead of it.
    opening_rows: usize,
    entries: Vec<Entry>,
    by_id: HashMap<Box<str>, usize>,
    /// The latest, from any branch, as in Pi.
    name: Option<String>,
    /// The first prompt of each branch.
    prompts: Vec<String>,
    losses: Losses,
}

struct Entry {
    /// Always an earlier one, so there is no cycle.
    parent: Option<usize>,
    first_prompt: Option<usize>,
}

impl Tree {
    pub fn add(&mut self, row: &Value, line: u64) -> Result<()> {
        let Some(version) = self.version else { return self.add_opening(row, line) };
        if row["type"] == "session" {
            refuse!("line {line} starts a second session; give each a file of its own");
        }
        if row["type"] == "session_info" {
            self.name = name(row);
        }
        let parent = match version {
            ..=1 => self.entries.len().checked_sub(1),
            _ => self.link(row, line)?,
        };
        let inherited = parent.and_then(|parent| self.entries[parent].first_prompt);
        let first_prompt = inherited.or_else(|| {
            self.prompts.push(entry::title(row)?);
            Some(self.prompts.len() - 1)
        });
        self.entries.push(Entry { parent, first_prompt });
        Ok(())
    }

    fn add_opening(&mut self, row: &Value, line: u64) -> Result<()> {
        self.opening_rows += 1;
        self.name = self.name.take().or_else(|| name(row));
        match row["type"].as_str() {
            Some("title") => return Ok(()),
            Some("session") => {}
            Some(kind) if kind == "message" || row.get("parentId").is_some() => {
                refuse!("line {line} comes before any `session` header; import the whole file")
            }
            _ => return Err(no_session()),
        }
        if let Some(key) = ["id", "cwd", "timestamp"].iter().find(|key| !row[key].is_string()) {
            refuse!("the header on line {line} has no `{key}`; add it in a copy of the file");
        }
        self.version = row.get("version").map_or(Some(1), Value::as_u64);
        if self.version.is_none_or(|version| version > NEWEST_VERSION) {
            refuse!(
                "the header on line {line} has a version other than 1 to {NEWEST_VERSION}; a newer plugpen may read it"
            );
        }
        let has_origin = ["parentSession", "branchedFrom"].iter().any(|key| row[key].is_string());
        self.losses.lose(Lost::INHERITED, has_origin.into());
        Ok(())
    }

    /// Notes the entry's id, and returns its parent.
    fn link(&mut self, row: &Value, line: u64) -> Result<Option<usize>> {
        const FIX: &str = "so its branch is not known; mend it in a copy of the file";
        let Some(id) = filled(&row["id"]) else { refuse!("line {line} has no `id`, {FIX}") };
        let parent = match row.get("parentId") {
            Some(Value::Null) => None,
            None if self.entries.is_empty() => None,
            parent => match parent.and_then(Value::as_str).and_then(|id| self.by_id.get(id)) {
                Some(parent) => Some(*parent),
                None => refuse!("line {line} has no `parentId` that names an earlier entry, {FIX}"),
            },
        };
        if self.by_id.insert(id.into(), self.entries.len()).is_some() {
            refuse!("line {line} repeats the `id` of an earlier entry, {FIX}");
        }
        Ok(parent)
    }

    /// For each row whether it is on the branch, then the title, and the count of the other rows.
    pub fn finish(mut self) -> Result<(Vec<bool>, Option<String>, Losses)> {
        self.version.ok_or_else(no_session)?;
        let mut live = vec![false; self.opening_rows + self.entries.len()];
        let mut inactive = self.entries.len();
        for index in successors(inactive.checked_sub(1), |index| self.entries[*index].parent) {
            live[self.opening_rows + index] = true;
            inactive -= 1;
        }
        self.losses.lose(Lost::STATE, self.opening_rows);
        self.losses.lose(INACTIVE, inactive);
        let prompt = self.entries.last().and_then(|leaf| leaf.first_prompt);
        let title = self.name.or_else(|| Some(self.prompts.swap_remove(prompt?)));
        Ok((live, title, self.losses))
    }
}

fn no_session() -> Error {
    Error::Empty("it is no session of Pi, which starts with a `session` header".into())
}
