//! What a package runs: its hooks' and servers' commands, and the programs among its files.

use std::collections::BTreeMap;

use plugpen_manifest::Manifest;
use serde::Serialize;

use crate::Rule;
use crate::finding::Findings;
use crate::tree::{File, Tree};

pub(crate) const RULES: &[&Rule] = &[];

/// What kind of program a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are languages and formats")]
pub enum Language {
    Native,
    Wasm,
    JavaScript,
    Python,
    Shell,
    /// Another interpreter's script, or whatever else has the executable bit.
    Other,
}

/// Who starts a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Start {
    /// Nothing that the review could see.
    Unknown,
    /// The agent, under its own approvals, when a skill tells it to.
    Agent,
    /// The plugin: an entry, a hook, a server or a tool, or a file that those run or import.
    Plugin,
}

/// A file that something starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Started {
    pub by: Start,
    /// What the command runs it as, if that says: `node setup.txt` runs JavaScript.
    pub language: Option<Language>,
}

/// By path.
pub(crate) type Reached = BTreeMap<String, Started>;

impl Language {
    /// `None` if it is no program.
    pub(crate) fn of(_file: &File, _content: &[u8]) -> Option<Self> {
        None
    }
}

/// Checks every command that the manifest declares, and follows each into the package's scripts.
pub(crate) fn check_declared(
    _manifest: &Manifest,
    _tree: &Tree,
    _findings: &mut Findings,
) -> Reached {
    Reached::new()
}

/// Checks a command that stands at `line` of `file`, and follows it likewise.
pub(crate) fn check_command(
    _command: &str,
    (_file, _line): (&str, usize),
    _by: Start,
    _tree: &Tree,
    _reached: &mut Reached,
    _findings: &mut Findings,
) {
}

/// Checks one file by itself. Every file comes here once, on any thread, after all were followed.
pub(crate) fn check_file(
    _file: &File,
    _content: &[u8],
    _language: Option<Language>,
    _by: Start,
    _findings: &mut Findings,
) {
}
