//! Checks a session's header and links, and finds the branch that ends at its last entry.

use std::collections::HashMap;
use std::iter::successors;

use serde_json::Value;

use super::{entry, name};
use crate::error::{Result, refuse};
use crate::formats::fields::filled;
use crate::losses::Lost;
use crate::{Error, Losses, Mode};

const INACTIVE: Lost = Lost("inactive_pi_branch", "Entries on branches that were left");
const EDITED: Lost =
    Lost("pi_context_edited", "Messages that Pi later left out of the context, or replaced there");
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
    /// The first prompt of each branch, with its entry.
    prompts: Vec<(usize, String)>,
    edits: Vec<Edit>,
    losses: Losses,
}

struct Entry {
    /// Always an earlier one, so there is no cycle.
    parent: Option<usize>,
    first_prompt: Option<usize>,
}

/// A later entry that changes what the model sees of an earlier one.
struct Edit {
    entry: usize,
    target: usize,
    /// Null leaves the target out.
    content: Value,
}

/// What becomes of a row.
#[derive(Clone)]
pub(super) enum Fate {
    Counted,
    Emitted,
    /// Emitted with this content in place of its own.
    Edited(Box<Value>),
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
        if row["type"] == "context_edit"
            && let Some(&target) = row["targetId"].as_str().and_then(|id| self.by_id.get(id))
        {
            let content = row["replacement"]["content"].clone();
            self.edits.push(Edit { entry: self.entries.len(), target, content });
        }
        let parent = match version {
            ..=1 => self.entries.len().checked_sub(1),
            _ => self.link(row, line)?,
        };
        let inherited = parent.and_then(|parent| self.entries[parent].first_prompt);
        let first_prompt = inherited.or_else(|| {
            self.prompts.push((self.entries.len(), entry::title(row)?));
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

    /// The fate of each row, the title, and the count of the rows that are not emitted.
    pub fn finish(mut self, mode: Mode) -> Result<(Vec<Fate>, Option<String>, Losses)> {
        self.version.ok_or_else(no_session)?;
        let mut rows = vec![Fate::Counted; self.opening_rows + self.entries.len()];
        let (fates, mut inactive) = (&mut rows[self.opening_rows..], self.entries.len());
        for index in successors(inactive.checked_sub(1), |index| self.entries[*index].parent) {
            fates[index] = Fate::Emitted;
            inactive -= 1;
        }
        self.losses.lose(Lost::STATE, self.opening_rows);
        self.losses.lose(INACTIVE, inactive);
        // What was taken from the model's sight must not come back as context. The latest edit holds.
        for Edit { entry, target, content } in self.edits.into_iter().rev() {
            if mode == Mode::Session
                && matches!((&fates[entry], &fates[target]), (Fate::Emitted, Fate::Emitted))
            {
                fates[target] =
                    if content.is_null() { Fate::Counted } else { Fate::Edited(content.into()) };
                self.losses.lose(EDITED, 1);
            }
        }
        let title = self.name.or_else(|| {
            let (entry, prompt) = self.prompts.swap_remove(self.entries.last()?.first_prompt?);
            matches!(fates[entry], Fate::Emitted).then_some(prompt)
        });
        Ok((rows, title, self.losses))
    }
}

fn no_session() -> Error {
    Error::Empty("it is no session of Pi, which starts with a `session` header".into())
}
