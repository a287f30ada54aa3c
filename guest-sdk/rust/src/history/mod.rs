//! Session sources: readers of another tool's conversations, for `plugpen history`.
//!
//! ```
//! use std::path::{Path, PathBuf};
//!
//! use plugpen_sdk::history::{Items, Listed, Message, Mode, Outline, Role, Source};
//! use plugpen_sdk::{Result, export};
//!
//! struct Diary(PathBuf);
//!
//! impl Source for Diary {
//!     const ID: &str = "diary";
//!     const LABEL: &str = "My diary";
//!     const FORMAT_VERSION: &str = "diary-v1";
//!
//!     fn open(folder: &Path) -> Result<Self> {
//!         Ok(Self(folder.join("diary.txt")))
//!     }
//!
//!     fn list(&mut self) -> Result<Vec<Listed>> {
//!         Ok(vec![Listed { external_id: "diary".into(), title: "Diary".into() }])
//!     }
//!
//!     fn probe(&mut self, _id: &str) -> Result<Outline> {
//!         let file = self.0.metadata()?;
//!         let revision = format!("{} {:?}", file.len(), file.modified()?);
//!         Ok(Outline { title: "Diary".into(), revision, bytes: file.len() })
//!     }
//!
//!     fn read(&mut self, _id: &str, _: Mode) -> Result<Items> {
//!         let text = std::fs::read_to_string(&self.0)?;
//!         Ok(text.lines().map(|line| Message::new(Role::User, line).into()).collect())
//!     }
//! }
//!
//! export!(sources = Diary);
//! # fn main() {}
//! ```
//!
//! Pages, cursors, the splitting of long messages and the cutting of long titles are done here.

pub(crate) mod definition;
mod pages;

use std::path::Path;

pub use crate::__private::source_bindings::exports::plugpen::plugin::session_sources::{
    Listed, Mode, Role,
};
use crate::Result;

/// A reader of one format. One value serves a whole command, so it may keep an index.
pub trait Source: Sized + 'static {
    /// Users name it as `PLUGIN/ID`. It has up to 64 lower-case letters, digits and `-`.
    const ID: &str;
    /// What people call it.
    const LABEL: &str;
    /// The version of the format that it reads.
    const FORMAT_VERSION: &str;

    /// Starts on the folder that the user chose, which is all that it can read.
    fn open(folder: &Path) -> Result<Self>;

    /// Every conversation in the folder.
    fn list(&mut self) -> Result<Vec<Listed>>;

    /// What a conversation is now. This is asked before an import and after it.
    fn probe(&mut self, id: &str) -> Result<Outline>;

    /// Its messages in order, and all that is left out. The same revision must give the same items,
    /// since an import that was stopped skips those that it has.
    fn read(&mut self, id: &str, mode: Mode) -> Result<Items>;
}

/// What is known of a conversation before it is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// Its name for people.
    pub title: String,
    /// Up to 200 characters that change whenever the content does, such as a hash.
    pub revision: String,
    /// Its size, for the progress bar, or 0 if that is unknown.
    pub bytes: u64,
}

/// A message of any length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Whose it is. A session takes no `System` or `Metadata`, and plugpen counts those as lost.
    pub role: Role,
    /// What was said, or a tool's input or output.
    pub text: String,
    /// ISO 8601.
    pub timestamp: Option<String>,
    /// For a tool's call or result.
    pub tool_name: Option<String>,
    /// It ties a result to its call.
    pub tool_call_id: Option<String>,
}

impl Message {
    /// With no time and no tool.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), timestamp: None, tool_name: None, tool_call_id: None }
    }
}

/// One kind of thing that is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    /// For scripts, such as `attachment_not_imported`.
    pub code: &'static str,
    /// For people, such as "Images and other files, which are not copied".
    pub detail: &'static str,
}

/// What reading a conversation gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// Something that is kept.
    Message(Message),
    /// So many things that are not. The counts of one code are added up.
    Lost(Loss, u64),
}

impl From<Message> for Item {
    fn from(message: Message) -> Self {
        Self::Message(message)
    }
}

/// A conversation's items. Collect them, or [`stream`](Self::stream) them if they may not fit in memory.
pub struct Items(Box<dyn Iterator<Item = Result<Item>>>);

impl Items {
    /// Takes from `items` only as each page needs them.
    pub fn stream(items: impl Iterator<Item = Result<Item>> + 'static) -> Self {
        Self(Box::new(items))
    }
}

impl From<Vec<Item>> for Items {
    fn from(items: Vec<Item>) -> Self {
        Self::stream(items.into_iter().map(Ok))
    }
}

impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl Iterator for Items {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Result<Item>> {
        self.0.next()
    }
}
