//! Turns updates into messages: it joins chunks, and ties each result to its call.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use serde_json::Value;

use super::update;
use crate::Role;
use crate::formats::fields::{say, tool_text};
use crate::losses::Lost;
use crate::output::Output;

const JOINED: Lost = Lost("stream_chunks_joined", "Breaks between the chunks of one message");
const UPDATE: Lost = Lost("grok_update_not_imported", "Progress, plans and Grok's other events");
/// A longer run of chunks goes on in a new message, so that it is never all in memory.
const MAX_JOINED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Replay {
    reverted: VecDeque<Range<usize>>,
    rows: usize,
    /// The message that the next chunk may add to.
    draft: Option<Draft>,
    /// The tool's name, by the id of each call that has not ended.
    running: HashMap<String, Option<String>>,
}

struct Draft {
    role: Role,
    prompt_index: Option<u64>,
    time: Option<String>,
    text: String,
}

impl Replay {
    pub fn new(reverted: Vec<Range<usize>>) -> Self {
        Self { reverted: reverted.into(), ..Self::default() }
    }

    pub fn add(&mut self, row: Value, output: &mut Output) {
        self.reverted.pop_front_if(|rows| rows.end <= self.rows);
        let is_reverted = self.reverted.front().is_some_and(|rows| rows.contains(&self.rows));
        self.rows += 1;
        let lost = match update::kind(&row) {
            _ if !row.is_object() => Lost::BAD_ROW,
            _ if is_reverted => Lost::REVERTED,
            Some("user_message_chunk") if update::is_synthetic(&row) => Lost::SYNTHETIC,
            Some("user_message_chunk") => return self.chunk(Role::User, &row, output),
            Some("agent_message_chunk") => return self.chunk(Role::Assistant, &row, output),
            Some("tool_call" | "tool_call_update") => return self.tool(&row, output),
            Some("agent_thought_chunk") => Lost::THINKING,
            Some(_) => UPDATE,
            None => Lost::UNKNOWN_RECORD,
        };
        self.flush(output);
        output.lose(lost, 1);
    }

    pub fn finish(&mut self, output: &mut Output) {
        self.flush(output);
        output.lose(Lost::UNFINISHED_TOOL, self.running.len());
    }

    fn chunk(&mut self, role: Role, row: &Value, output: &mut Output) {
        let (content, prompt_index) = (&update::of(row)["content"], update::prompt_index(row));
        let text = content["text"].as_str();
        if let (Some(draft), Some(text)) = (&mut self.draft, text)
            && (draft.role, draft.prompt_index) == (role, prompt_index)
            && draft.text.len() < MAX_JOINED_BYTES
        {
            draft.text.push_str(text);
            return output.lose(JOINED, 1);
        }
        self.flush(output);
        let time = update::time(row);
        match (text, content["type"].as_str()) {
            (Some(text), _) => {
                self.draft = Some(Draft { role, prompt_index, time, text: text.into() })
            }
            (None, Some(kind @ ("image" | "audio" | "resource" | "resource_link"))) => {
                output.at(time.as_deref());
                let what = content["name"].as_str().or(content["mimeType"].as_str());
                output.attachment(what.unwrap_or(kind));
            }
            _ => output.lose(Lost::UNKNOWN_CONTENT, 1),
        }
    }

    fn flush(&mut self, output: &mut Output) {
        let Some(Draft { role, time, text, .. }) = self.draft.take() else { return };
        output.at(time.as_deref());
        match update::imported_summary(&text).filter(|_| role == Role::User) {
            Some(summary) => {
                output.summary(summary);
                output.lose(Lost::COMPACTION_STATE, 1);
            }
            None => say(role, text.into(), output),
        }
    }

    fn tool(&mut self, row: &Value, output: &mut Output) {
        self.flush(output);
        output.at(update::time(row).as_deref());
        let fields = update::of(row);
        let id = fields["toolCallId"].as_str().unwrap_or_default();
        let name = fields["_meta"]["x.ai/tool"]["name"].as_str().or(fields["title"].as_str());
        let is_call = fields["sessionUpdate"] == "tool_call";
        if is_call {
            output.tool_call(name, Some(id), tool_text(fields["rawInput"].clone()));
            self.running.insert(id.into(), name.map(String::from));
        }
        if matches!(fields["status"].as_str(), Some("completed" | "failed")) {
            let (called, text) = (self.running.remove(id).flatten(), result(fields, output));
            output.tool_result(called.as_deref().or(name), Some(id), text);
        } else if !is_call {
            // Most calls have one of these on the way, so it is no sign that they did not end.
            output.lose(UPDATE, 1);
        }
    }
}

fn result(fields: &Value, output: &mut Output) -> String {
    let blocks = fields["content"].as_array().map_or(&[][..], Vec::as_slice);
    let texts: Vec<_> = blocks.iter().filter_map(|it| it["content"]["text"].as_str()).collect();
    output.lose(Lost::TOOL_BLOCKS, blocks.len() - texts.len());
    match fields["rawOutput"]["session_migrate_text"].as_str() {
        Some(text) => text.into(),
        None if texts.is_empty() => tool_text(fields["rawOutput"].clone()),
        None => texts.join("\n"),
    }
}
