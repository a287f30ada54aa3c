//! What a plugin can reach once it is allowed to: files, the network, secrets and storage.

mod audit;
mod examples;
mod files;
mod grants;
mod manifests;
mod network;
mod secrets;
mod settings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::Scratch;

/// Everything beneath `folder`, with the bytes of each regular file.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = WalkDir::new(folder).min_depth(1).into_iter().map(Result::unwrap);
    let read = entries.map(|entry| {
        let bytes = entry.file_type().is_file().then(|| fs::read(entry.path()).unwrap());
        (entry.into_path(), bytes)
    });
    read.collect()
}

/// The files beneath `folder` in which `text` appears.
fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(text);
    let files = contents(folder).into_iter();
    files.filter(|(_, bytes)| bytes.as_deref().is_some_and(holds)).map(|(path, _)| path).collect()
}

/// What `plugpen audit --json` prints with these options.
#[track_caller]
fn records(scratch: &Scratch, options: &[&str]) -> Vec<Value> {
    let lines = scratch.run(&[&["audit", "--json"], options].concat()).text();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn last_record(scratch: &Scratch) -> Value {
    records(scratch, &[]).pop().expect("a call is recorded")
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
