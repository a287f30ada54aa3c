//! What a source is asked and answers. In JSON these are Kiki's shapes.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first line of an `assistant` record that stands for the turns before a compaction.
pub const SUMMARY_MARK: &str = "[Imported historical compaction summary]";

/// What a conversation is to become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Its live turns, to be carried on.
    Session,
    /// All that it recorded, to be read.
    Archive,
}

/// One conversation, in the folder that a source was opened on.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// As the source listed it.
    pub external_id: &'a str,
    /// What it is to become.
    pub mode: Mode,
}

/// One page of a folder's conversations.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Discovery {
    /// At most 100.
    pub entries: Vec<Listed>,
    /// Where the next page starts, unless this is the last.
    pub cursor: Option<String>,
}

/// A conversation in a list.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    /// What names it to its source. For a built-in one it is a path in the folder.
    pub external_id: String,
    /// From a quick look, so an import may find a better one.
    pub title: String,
}

/// What a source says of a conversation before it is read.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    /// It changes whenever the content does.
    pub revision: String,
    /// Its name for people.
    pub title: String,
    /// As in the source's definition.
    pub format_version: String,
    /// How much of it can be imported.
    pub status: Status,
    /// What is known already to be left out.
    pub losses: Vec<Loss>,
    /// Its size, or 0 if that is unknown.
    pub total_bytes: u64,
    /// The folder, always spelled the same way.
    pub source_home: String,
}

/// How much of a conversation can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they mean all, some and none")]
pub enum Status {
    Preserved,
    Partial,
    Unsupported,
}

/// The next records of a conversation.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// At most 64.
    pub records: Vec<Record>,
    /// Where the next page starts, unless this is the last.
    pub cursor: Option<String>,
    /// What was left out of this page.
    pub losses: Vec<Loss>,
    /// A running total.
    pub bytes_read: u64,
}

/// A message, or one part of a long one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The parts of one message share it.
    pub id: String,
    /// From 0.
    pub part: u32,
    /// Whose it is.
    pub role: Role,
    /// At most 49,152 UTF-16 units.
    pub text: String,
    /// As the source spells it.
    pub timestamp: Option<String>,
    /// For a tool's call or result.
    pub tool_name: Option<String>,
    /// It ties a result to its call.
    pub tool_call_id: Option<String>,
}

/// Whose a record is. Stored conversations rely on this order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "`Tool` is a result, and the rest are plain")]
pub enum Role {
    User,
    Assistant,
    System,
    ToolCall,
    Tool,
    Metadata,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::System => "system",
            Self::ToolCall => "tool call",
            Self::Tool => "tool result",
            Self::Metadata => "metadata",
        })
    }
}

/// One kind of thing that is not imported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    /// For scripts.
    pub code: String,
    /// How many.
    pub count: u64,
    /// For people.
    pub detail: String,
}
