//! What reading one file yields. It is all that passes from the parser's process to the review.

use std::collections::HashMap;
use std::ops::Range;

use plugpen_manifest::text;
use serde::{Deserialize, Serialize};

use crate::finding::Lines;
use crate::javascript::Power;

/// Each kind of note has this much room, so that a flood of one kind hides no other.
const MAX_BYTES_OF_A_KIND: usize = 4 << 20;
/// What a note costs besides its text.
const NOTE_BYTES: usize = 100;
const EVIDENCE_BYTES: usize = 160;
const KINDS: usize = 13;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    Use {
        power: Power,
        through: String,
        target: Option<String>,
    },
    /// A specifier, or with `is_in_package` a path from the package's folder.
    Import {
        name: String,
        is_in_package: bool,
    },
    ComputedImport,
    /// An import of this path, from a folder that is not known.
    ImportEnding(String),
    /// A file of the package, from which `createRequire` resolves.
    RequiresFrom(String),
    Command(String),
    RunsHiddenCode {
        is_downloaded: bool,
        through: String,
    },
    ReadsCredentials(String),
    SerialisesEnvironment,
    /// Why the file, or a part of it, was not read.
    Unread(String),
}

/// Equal notes of one file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Noted {
    pub note: Note,
    /// That of the first, if it has one.
    pub line: Option<usize>,
    pub count: usize,
    pub evidence: String,
}

#[derive(Default)]
pub struct Notes {
    all: Vec<(Range<usize>, Note)>,
    bytes: [usize; KINDS],
}

pub struct Checkpoint(usize, [usize; KINDS]);

impl Noted {
    pub fn unread(cause: impl Into<String>) -> Self {
        Self { note: Note::Unread(cause.into()), line: None, count: 1, evidence: String::new() }
    }
}

impl Notes {
    pub fn add(&mut self, range: Range<usize>, note: Note) {
        let (kind, text) = match &note {
            Note::Import { name, .. } => (0, name.as_str()),
            Note::ComputedImport => (1, ""),
            Note::ImportEnding(ending) => (1, ending.as_str()),
            Note::RequiresFrom(path) => (2, path.as_str()),
            Note::Command(command) => (3, command.as_str()),
            Note::RunsHiddenCode { .. } => (4, ""),
            Note::ReadsCredentials(path) => (5, path.as_str()),
            Note::SerialisesEnvironment => (6, ""),
            Note::Unread(cause) => (7, cause.as_str()),
            Note::Use { power, target, .. } => {
                (8 + *power as usize, target.as_deref().unwrap_or(""))
            }
        };
        self.bytes[kind] += NOTE_BYTES + text.len();
        if self.bytes[kind] <= MAX_BYTES_OF_A_KIND {
            self.all.push((range, note));
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.all.len(), self.bytes)
    }

    pub fn go_back_to(&mut self, Checkpoint(length, bytes): &Checkpoint) {
        self.all.truncate(*length);
        self.bytes = *bytes;
    }

    pub fn fold(mut self, source: &str) -> Vec<Noted> {
        self.all.sort_by_key(|(range, _)| range.start);
        let (mut lines, mut indices) = (Lines::new(source), HashMap::new());
        let mut folded = Vec::<Noted>::new();
        for (range, note) in self.all {
            let index = *indices.entry(note).or_insert_with_key(|note| {
                let rest = source.get(range.start..).unwrap_or_default();
                let evidence = text::head(rest, range.len().min(EVIDENCE_BYTES));
                let evidence = evidence.split_whitespace().collect::<Vec<_>>().join(" ");
                let line = Some(lines.at(range.start));
                folded.push(Noted { note: note.clone(), line, count: 0, evidence });
                folded.len() - 1
            });
            folded[index].count += 1;
        }
        if self.bytes.iter().any(|&bytes| bytes > MAX_BYTES_OF_A_KIND) {
            folded.push(Noted::unread("it has more imports, commands or uses than a review lists"));
        }
        folded
    }
}
