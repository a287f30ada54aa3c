//! The built-in formats. Each has a reader that first looks through a conversation, to hash it and to
//! choose its live rows, and then goes through it again to emit them.

mod claude;
mod codex;
mod custom;
mod document;
mod fields;
mod grok;
mod kimi;
mod opencode;
mod pi;
mod replay;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::Result;
use crate::output::Output;
use crate::{Losses, Mode};

/// Every built-in format.
pub static FORMATS: [&Format; 7] = [
    &claude::FORMAT,
    &codex::FORMAT,
    &pi::FORMAT,
    &grok::FORMAT,
    &opencode::FORMAT,
    &kimi::FORMAT,
    &custom::FORMAT,
];

/// The files of one tool.
pub struct Format {
    /// What commands call it.
    pub id: &'static str,
    /// What people call it.
    pub label: &'static str,
    /// The contract's `formatVersion`.
    pub version: &'static str,
    /// Its usual folder, from the user's home and the environment.
    pub usual_home: fn(user_home: &Path) -> Option<PathBuf>,
    /// How many levels of a folder are searched, from 1.
    pub(crate) depth: usize,
    /// Whether to list the file at this absolute path. It goes by names, and opens nothing.
    pub(crate) lists: fn(&Path) -> bool,
    /// The file that is listed, if the user named its folder or a file that belongs to it.
    pub(crate) main_file: fn(&Path) -> PathBuf,
    /// The other files whose change is a change of the conversation. They need not exist.
    pub(crate) companions: fn(&Path) -> Vec<PathBuf>,
    /// A title for a list, in tens of microseconds however large the file is.
    pub(crate) glance: fn(&Path) -> Option<String>,
    /// Whether a file that starts so is of this format and of no other.
    pub(crate) recognises: fn(&Sample) -> bool,
    pub(crate) open: fn(&Path, Mode) -> Result<Opened>,
}

/// The start of a file.
pub(crate) struct Sample {
    /// The objects that fill one of its first lines each.
    pub rows: Vec<Value>,
    /// Its first bytes without white space, for a document that spans lines or is cut off here.
    pub start: String,
}

/// A conversation that has been looked through once.
pub(crate) struct Opened {
    /// A SHA-256 in hex.
    pub revision: String,
    /// Without one, it is the file's name.
    pub title: Option<String>,
    pub total_bytes: u64,
    /// What the first look found to be left out. `rows` does not count these again.
    pub losses: Losses,
    pub rows: Box<dyn Rows>,
}

pub(crate) trait Rows: Send {
    /// Emits the next row or few, which may give no message. Returns how many bytes are done, or
    /// `None` once all is emitted.
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>>;
}
