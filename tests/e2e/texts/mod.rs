//! Skills, flows, commands and start-up text.

mod delivery;
mod files;
mod flows;
mod folders;
mod plugins;
mod start;
mod trust;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Scratch, Server};

const SKILL_TOOL: &str = "plugpen_skill";

/// A `SKILL.md` that takes its name from its folder.
fn skill(keys: &str, body: &str) -> String {
    format!("---\ndescription: Does a job.\n{keys}\n---\n{body}\n")
}

/// Writes the plugin `id`, whose manifest has `keys` and names the folders that `files` are in.
fn package(scratch: &Scratch, id: &str, mut keys: Value, files: &[(&str, &str)]) -> PathBuf {
    keys["name"] = id.into();
    for folder in ["skills", "commands"] {
        if files.iter().any(|(path, _)| path.starts_with(folder)) {
            keys[folder] = format!("./{folder}").into();
        }
    }
    scratch.files(id, &[files, &[("kimi.plugin.json", &keys.to_string())]].concat())
}

#[track_caller]
fn install(scratch: &Scratch, id: &str, keys: Value, files: &[(&str, &str)]) {
    scratch.install_from(&package(scratch, id, keys, files), &["--enable"]).succeeds();
}

/// A new scratch with `files` installed as the plugin `kit`.
#[track_caller]
fn with_kit(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    install(&scratch, "kit", json!({}), files);
    scratch
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// A server whose client calls itself `client`, and its answer to `initialize`.
fn serve_as(scratch: &Scratch, client: &str, options: &[&str]) -> (Server, Value) {
    let mut server = Server::start(scratch.command(&["serve"]).args(options));
    let client = json!({"name": client, "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let result = server.result("initialize", params);
    server.notify("notifications/initialized", json!({}));
    (server, result)
}

/// The description of the skill tool, if that is served.
fn menu(server: &mut Server) -> Option<String> {
    let tool = server.tools().into_iter().find(|tool| tool["name"] == SKILL_TOOL)?;
    Some(tool["description"].as_str().unwrap().into())
}

#[track_caller]
fn prompt(server: &mut Server, name: &str, arguments: Value) -> String {
    let result = server.result("prompts/get", json!({"name": name, "arguments": arguments}));
    result["messages"][0]["content"]["text"].as_str().unwrap().into()
}
