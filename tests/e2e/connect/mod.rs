//! Wiring agents to plugpen.

mod configs;
mod doctor;
mod files;
mod limits;
mod packages;
mod sessions;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Scratch, write};

const AGENTS: [&str; 6] = ["kimi", "kiki", "claude", "codex", "gemini", "opencode"];

impl Scratch {
    /// Every file and folder in the user's home, and what each file holds.
    fn user_files(&self) -> BTreeMap<PathBuf, Option<String>> {
        let entries = WalkDir::new(&self.user_home).into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().into(), fs::read_to_string(entry.path()).ok())).collect()
    }

    fn write_user_file(&self, path: &str, content: &str) -> PathBuf {
        write(self.user_home.join(path), content)
    }

    #[track_caller]
    fn user_file(&self, path: &str) -> String {
        fs::read_to_string(self.user_home.join(path)).unwrap()
    }

    #[track_caller]
    fn user_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.user_file(path)).unwrap()
    }

    #[track_caller]
    fn install_files(&self, id: &str, files: &[(&str, &str)], options: &[&str]) {
        self.install_from(&self.files(id, files), &[options, &["--enable"]].concat()).succeeds();
    }
}
