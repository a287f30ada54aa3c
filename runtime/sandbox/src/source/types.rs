//! The types of `session-sources` in the WIT, which documents them. Nothing in them is checked yet.

#![expect(missing_docs, reason = "the fields and cases are the WIT's own")]

use wasmtime::component::{ComponentType, Lift, Lower};

#[derive(Clone, Copy, Debug, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
pub enum Mode {
    #[component(name = "session")]
    Session,
    #[component(name = "archive")]
    Archive,
}

#[derive(Clone, Copy, Debug, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
pub enum Role {
    #[component(name = "user")]
    User,
    #[component(name = "assistant")]
    Assistant,
    #[component(name = "system")]
    System,
    #[component(name = "tool-call")]
    ToolCall,
    #[component(name = "tool")]
    Tool,
    #[component(name = "metadata")]
    Metadata,
}

#[derive(Clone, Copy, Debug, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
pub enum Status {
    #[component(name = "preserved")]
    Preserved,
    #[component(name = "partial")]
    Partial,
    #[component(name = "unsupported")]
    Unsupported,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Listed {
    #[component(name = "external-id")]
    pub external_id: String,
    pub title: String,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Discovery {
    pub entries: Vec<Listed>,
    pub cursor: Option<String>,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Loss {
    pub code: String,
    pub count: u64,
    pub detail: String,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Outline {
    pub revision: String,
    pub title: String,
    pub status: Status,
    pub losses: Vec<Loss>,
    #[component(name = "total-bytes")]
    pub total_bytes: u64,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Piece {
    pub id: String,
    pub part: u32,
    pub role: Role,
    pub text: String,
    pub timestamp: Option<String>,
    #[component(name = "tool-name")]
    pub tool_name: Option<String>,
    #[component(name = "tool-call-id")]
    pub tool_call_id: Option<String>,
}

#[derive(Debug, ComponentType, Lift)]
#[component(record)]
pub struct Page {
    pub records: Vec<Piece>,
    pub cursor: Option<String>,
    pub losses: Vec<Loss>,
    #[component(name = "bytes-read")]
    pub bytes_read: u64,
}
