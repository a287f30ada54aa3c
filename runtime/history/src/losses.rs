//! Counts what is not imported.

use serde::{Deserialize, Serialize};

use crate::Loss;

/// A code, and what it counts in words for people.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lost(pub &'static str, pub &'static str);

/// The codes that several formats share. Each format keeps its own beside its reader.
#[rustfmt::skip]
impl Lost {
    pub const ATTACHMENT: Self = Self("attachment_not_imported", "Images and other files, which are not copied");
    pub const BAD_ROW: Self = Self("bad_jsonl", "Rows that are torn, or are not a JSON object");
    pub const COMPACTION_STATE: Self = Self("compaction_state_not_imported", "Compactions, of which only the summary is kept");
    pub const DUPLICATE: Self = Self("duplicate_message_projection", "Second copies of a message");
    pub const INHERITED: Self = Self("inherited_history_not_loaded", "Links to earlier history that is not in this file");
    pub const REVERTED: Self = Self("reverted_history_not_imported", "Messages that were undone");
    pub const STATE: Self = Self("state_rows_not_imported", "Rows that hold the tool's own state and no message");
    pub const SYNTHETIC: Self = Self("synthetic_text_not_imported", "Text that the tool added in the user's name");
    pub const THINKING: Self = Self("thinking_not_imported", "The model's reasoning");
    pub const TOOL_BLOCKS: Self = Self("tool_output_blocks_not_imported", "Parts of tool results that are not text");
    pub const UNFINISHED_TOOL: Self = Self("unfinished_tool_update_not_imported", "Tool calls that had not ended");
    pub const UNKNOWN_BLOCK: Self = Self("unknown_block", "Parts of messages of a kind that is not known");
    pub const UNKNOWN_CONTENT: Self = Self("unknown_content", "Messages of a shape that is not known");
    pub const UNKNOWN_RECORD: Self = Self("unknown_record", "Rows of a kind that is not known");
}

/// A count for each code, in the order in which they first came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses(pub Vec<Loss>);

impl Losses {
    /// Adds `count` to those of `code`.
    pub fn add(&mut self, code: &str, count: u64, detail: &str) {
        match self.0.iter_mut().find(|loss| loss.code == code) {
            Some(loss) => loss.count = loss.count.saturating_add(count),
            None if count > 0 => {
                self.0.push(Loss { code: code.into(), count, detail: detail.into() })
            }
            None => {}
        }
    }

    /// How many there are of `code`.
    pub fn count(&self, code: &str) -> u64 {
        self.0.iter().find(|loss| loss.code == code).map_or(0, |loss| loss.count)
    }

    pub(crate) fn lose(&mut self, Lost(code, detail): Lost, count: usize) {
        self.add(code, count as u64, detail);
    }
}
