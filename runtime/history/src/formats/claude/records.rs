//! Turns a row into records.

use std::collections::HashMap;

use plugpen_manifest::bounds::start;

use super::content::{Block, Content};
use super::row::Row;
use super::title::is_injected;
use super::{EXTERNAL_OUTPUT, NOT_FOR_SESSIONS, TOOL_DETAILS};
use crate::check::MAX_NAME;
use crate::losses::Lost;
use crate::output::Output;
use crate::{Mode, Role};

/// Calls that are never answered must not fill memory.
const MAX_OPEN_CALLS: usize = 10_000;

pub(super) struct Records {
    mode: Mode,
    /// The tool of each call that has no result yet.
    open_calls: HashMap<String, String>,
}

impl Records {
    pub fn new(mode: Mode) -> Self {
        Self { mode, open_calls: HashMap::new() }
    }

    /// For a session, `row` is a message or a queued prompt.
    pub fn emit(&mut self, row: &Row, output: &mut Output) {
        output.at(filled(row.timestamp));
        let is_prompt = || row.is_queued() && !is_injected(&row.content.text());
        match (row.kind, self.mode) {
            ("user" | "assistant", _) | (_, Mode::Session) => self.message(row, output),
            ("attachment", _) if is_prompt() => self.message(row, output),
            ("summary", _) if matches!(row.content, Content::Text(_)) => {
                output.message(Role::System, row.content.text())
            }
            ("summary" | "system", _) => output.message(Role::System, text(row.json)),
            (
                "custom-title"
                | "ai-title"
                | "file-history-snapshot"
                | "queue-operation"
                | "progress",
                _,
            ) => output.message(Role::Metadata, text(row.json)),
            _ => unknown(row.json, Lost::UNKNOWN_RECORD, output),
        }
    }

    fn message(&mut self, row: &Row, output: &mut Output) {
        let role = match row.kind {
            _ if row.is_compact_summary => Role::System,
            "assistant" => Role::Assistant,
            _ => Role::User,
        };
        match &row.content {
            Content::Text(_) | Content::Blocks(_)
                if row.is_compact_summary && self.mode == Mode::Session =>
            {
                output.summary(&row.content.text());
                others(&row.content, output);
            }
            Content::Text(said) => output.message(role, said),
            Content::Blocks(blocks) if !blocks.is_empty() => {
                blocks.iter().for_each(|block| self.block(block, role, output))
            }
            _ => unknown(row.json, Lost::UNKNOWN_CONTENT, output),
        }
        output.lose(TOOL_DETAILS, usize::from(!row.details.is_empty()));
        if self.mode == Mode::Session {
            return output.lose(NOT_FOR_SESSIONS, metadata_count(row));
        }
        if !row.uuid.is_empty() {
            output.message(Role::Metadata, linkage(row));
        }
        if !row.usage.is_empty() {
            output.message(Role::Metadata, format!(r#"{{"usage":{}}}"#, text(row.usage)));
        }
    }

    fn block(&mut self, block: &Block, role: Role, output: &mut Output) {
        let call = start(block.call, MAX_NAME);
        match block.kind {
            _ if block.is_thinking() && self.mode == Mode::Session => {
                output.lose(Lost::THINKING, 1)
            }
            // Only its signature was saved.
            "thinking" if block.text.is_empty() => output.lose(Lost::THINKING, 1),
            "text" | "thinking" => output.message(role, &block.text),
            _ if block.is_call() => {
                if self.open_calls.len() >= MAX_OPEN_CALLS {
                    self.open_calls.clear();
                }
                self.open_calls.insert(call.into(), start(&block.name, MAX_NAME).into());
                output.tool_call(filled(&block.name), filled(call), &block.input);
            }
            _ if block.is_result() => {
                let result = match &block.content {
                    Content::Other(json) => text(json),
                    content => content.text(),
                };
                output.lose(EXTERNAL_OUTPUT, usize::from(result.starts_with("<persisted-output>")));
                let name = self.open_calls.remove(call);
                output.tool_result(name.as_deref().and_then(filled), filled(call), result);
                others(&block.content, output);
            }
            _ => other(block, output),
        }
    }
}

/// How many `metadata` records an archive would make of a message's linkage and usage.
pub(super) fn metadata_count(row: &Row) -> usize {
    usize::from(!row.uuid.is_empty()) + usize::from(!row.usage.is_empty())
}

/// The ids are still as they were written in JSON.
fn linkage(Row { uuid, parent, session, is_sidechain, is_meta, .. }: &Row) -> String {
    let parent = filled(parent).map_or("null".into(), |parent| format!("\"{parent}\""));
    format!(
        r#"{{"uuid":"{uuid}","parentUuid":{parent},"sessionId":"{session}","isSidechain":{is_sidechain},"isMeta":{is_meta}}}"#
    )
}

/// The blocks that [`Content::text`] leaves out.
fn others(content: &Content, output: &mut Output) {
    content.blocks().iter().filter(|it| it.kind != "text").for_each(|it| other(it, output));
}

fn other(block: &Block, output: &mut Output) {
    match block.kind {
        "image" | "document" | "input_image" => {
            output.attachment(filled(block.media_type).unwrap_or(block.kind))
        }
        _ => unknown(block.json, Lost::UNKNOWN_BLOCK, output),
    }
}

fn unknown(json: &[u8], lost: Lost, output: &mut Output) {
    output.message(Role::Metadata, text(json));
    output.lose(lost, 1);
}

fn text(json: &[u8]) -> String {
    // The check alone is many times faster than the repair.
    str::from_utf8(json).map_or_else(|_| String::from_utf8_lossy(json).into(), Into::into)
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
