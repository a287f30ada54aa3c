//! The first look through the updates: whose they are, and which a rewind has undone.

use std::fmt;
use std::ops::Range;

use serde_json::Value;

use super::{TITLE_KEYS, update};
use crate::Losses;
use crate::error::{Result, refuse};
use crate::formats::fields::{filled, prompt_title};
use crate::losses::Lost;

const MISSING: Lost =
    Lost("grok_updates_missing", "Updates that the summary counts, and the log does not have");

#[derive(Default)]
pub(super) struct Survey<'a> {
    session: &'a str,
    name: Option<&'a str>,
    expected_rows: usize,
    rows: usize,
    /// The first row of each surviving prompt, as Grok numbers them.
    prompts: Vec<usize>,
    /// The `promptIndex` of the last row, if that was the user's.
    run: Option<Option<u64>>,
    has_seen_index: bool,
    /// In order, and apart.
    reverted: Vec<Range<usize>>,
    /// The first surviving prompt that makes a title, and its row.
    title: Option<(usize, String)>,
}

impl<'a> Survey<'a> {
    pub fn new(summary: &'a Value) -> Result<Self> {
        let Some(session) = filled(&summary["info"]["id"]) else {
            refuse!("its summary has no `info.id` to say which session it is; use Grok's own file")
        };
        let name = TITLE_KEYS.iter().find_map(|key| filled(&summary[key]));
        let expected_rows = summary["num_messages"].as_u64().unwrap_or(0) as usize;
        Ok(Self { session, name, expected_rows, ..Self::default() })
    }

    pub fn add(&mut self, row: &Value, place: fmt::Arguments) -> Result<()> {
        if update::params(row)["sessionId"].as_str().is_some_and(|id| id != self.session) {
            refuse!(
                "{place} is of another session than the summary; keep each session's files together"
            );
        }
        let (run, fields) = (self.run.take(), update::of(row));
        match update::kind(row) {
            Some("user_message_chunk") if fields["_meta"]["hostTurn"] != true => {
                self.add_prompt_chunk(row, run);
            }
            Some("rewind_marker") => self.rewind(fields["target_prompt_index"].as_u64()),
            Some("tool_call" | "tool_call_update") if filled(&fields["toolCallId"]).is_none() => {
                refuse!("{place} has no `toolCallId`; mend or delete it in a copy of the session");
            }
            _ => {}
        }
        self.rows += 1;
        Ok(())
    }

    fn add_prompt_chunk(&mut self, row: &Value, run: Option<Option<u64>>) {
        let index = update::prompt_index(row);
        self.has_seen_index |= index.is_some();
        if run != Some(index) && index.is_some() == self.has_seen_index {
            self.prompts.push(self.rows);
        }
        self.run = Some(index);
        if self.title.is_none()
            && !update::is_synthetic(row)
            && let Some(text) = update::of(row)["content"]["text"].as_str()
            && update::imported_summary(text).is_none()
        {
            self.title = prompt_title(text).map(|title| (self.rows, title));
        }
    }

    /// A target past the last prompt cuts nothing.
    fn rewind(&mut self, target: Option<u64>) {
        let target = target.map_or(usize::MAX, |target| target as usize);
        let Some(&cut) = self.prompts.get(target) else { return };
        self.prompts.truncate(target);
        self.reverted.truncate(self.reverted.partition_point(|rows| rows.start < cut));
        self.reverted.push(cut..self.rows);
        self.title.take_if(|(row, _)| *row >= cut);
    }

    /// The rows that were undone, the title, and what the log lacks.
    pub fn finish(self) -> (Vec<Range<usize>>, Option<String>, Losses) {
        let mut losses = Losses::default();
        losses.lose(MISSING, self.expected_rows.saturating_sub(self.rows));
        let title = self.name.map(String::from).or(self.title.map(|(_, title)| title));
        (self.reverted, title, losses)
    }
}
