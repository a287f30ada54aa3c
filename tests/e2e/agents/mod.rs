//! Agents: where they come from, their prompts, and their files for each client.

mod clients;
mod prompts;
mod sources;

use serde_json::{Value, json};

use crate::support::Scratch;

/// Installs a plugin of text alone, and turns it on.
fn install(scratch: &Scratch, id: &str, files: &[(&str, &str)], options: &[&str]) {
    let manifest = json!({"name": id}).to_string();
    let folder = scratch.files(id, &[&[("kimi.plugin.json", &*manifest)], files].concat());
    scratch.install_from(&folder, &[&["--enable"], options].concat()).succeeds();
}

fn agent(keys: &str, prompt: &str) -> String {
    format!("---\ndescription: Helps\n{keys}\n---\n{prompt}\n")
}

#[track_caller]
fn prompt(scratch: &Scratch, name: &str) -> String {
    scratch.run(&["agent", "show", name]).text()
}

#[track_caller]
fn shown(scratch: &Scratch, name: &str) -> Value {
    scratch.run(&["agent", "show", name, "--json"]).succeeds().json()
}
