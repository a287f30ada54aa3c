//! `history`: importing other tools' conversations. Every input that is written here is constructed.

mod claude;
mod codex;
mod component;
mod continuing;
mod custom;
mod faults;
mod grok;
mod kimi;
mod node;
mod opencode;
mod pi;
mod reading;
mod stored;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Run, Scratch, write};

/// A home, and a folder of one format's files.
pub struct Folder {
    pub scratch: Scratch,
    pub format: String,
    pub path: PathBuf,
}

impl Folder {
    pub fn new(format: &str) -> Self {
        let scratch = Scratch::new();
        let path = scratch.sibling.join("their files");
        std::fs::create_dir_all(&path).unwrap();
        Self { scratch, format: format.into(), path }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write(self.path.join(name), content)
    }

    /// Writes one value to a line.
    pub fn rows(&self, name: &str, rows: &[Value]) -> PathBuf {
        self.write(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>())
    }

    /// Runs `history VERB FORMAT HOME MORE…`.
    pub fn run(&self, verb: &str, more: &[&str]) -> Run {
        let words = ["history", verb, &self.format, self.path.to_str().unwrap()];
        self.scratch.run(&[&words, more].concat())
    }

    pub fn import(&self, name: &str, options: &[&str]) -> Run {
        self.run("import", &[&[name, "--yes", "--json"], options].concat())
    }

    #[track_caller]
    pub fn show(&self, id: &Value) -> Value {
        self.scratch.run(&["history", "show", id.as_str().unwrap(), "--json"]).succeeds().json()
    }

    /// Imports it as a session, and returns what `show` prints.
    #[track_caller]
    pub fn session(&self, name: &str) -> Value {
        self.show(&self.import(name, &[]).succeeds().json()["id"])
    }

    #[track_caller]
    pub fn archive(&self, name: &str) -> Value {
        self.show(&self.import(name, &["--archive"]).succeeds().json()["id"])
    }
}

/// Each record as `role: text`.
pub fn turns(shown: &Value) -> Vec<String> {
    let line = |record: &Value| {
        format!("{}: {}", record["role"].as_str().unwrap(), record["text"].as_str().unwrap())
    };
    shown["records"].as_array().unwrap().iter().map(line).collect()
}

/// How many of this kind were lost.
pub fn lost(shown: &Value, code: &str) -> u64 {
    let mut losses = shown["losses"].as_array().unwrap().iter();
    losses.find(|loss| loss["code"] == code).map_or(0, |loss| loss["count"].as_u64().unwrap())
}
