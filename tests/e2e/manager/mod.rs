//! The manager for the terminal: the real binary in tmux, at 80 by 24.

mod consent;
mod installed;
mod marketplace;
mod terminal;
mod text;
mod tmux;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Scratch;
use tmux::Tmux;

/// Writes a package of nothing but a manifest with these further keys, and returns its folder.
fn package(scratch: &Scratch, id: &str, mut manifest: Value) -> PathBuf {
    manifest["name"] = id.into();
    scratch.files(id, &[("kimi.plugin.json", &manifest.to_string())])
}

fn install(scratch: &Scratch, id: &str, description: &str) {
    let folder = package(scratch, id, json!({"version": "1.0.0", "description": description}));
    scratch.install_from(&folder, &[]).succeeds();
}

fn installed(scratch: &Scratch) -> Vec<String> {
    let list = scratch.run(&["list", "--json"]).succeeds().json();
    list.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().into()).collect()
}

#[test]
fn with_no_terminal_it_prints_the_help() {
    let scratch = Scratch::new();
    for options in [&[][..], &["--session", "hook"], &["--json"]] {
        let run = scratch.run(options).exits(2).says("Usage: plugpen").says("opens the manager");
        assert_eq!(run.stdout, "");
    }
}
