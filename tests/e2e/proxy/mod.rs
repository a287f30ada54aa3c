//! Plugins' own MCP servers: a shell script, and sites on the loopback address.

mod everything;
mod held;
mod life;
mod login;
mod mock;
mod programs;
mod remote;
mod results;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Scratch, Server, write};

const SCRIPT: &str = include_str!("server.sh");

fn tool(name: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    json!({"name": name, "description": "A tool.", "inputSchema": schema})
}

fn merged(mut base: Value, patch: Value) -> Value {
    base.as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
    base
}

/// The folder in which the script notes what happens to it, and finds what to answer.
struct Script(PathBuf);

impl Script {
    fn new(scratch: &Scratch, name: &str) -> Self {
        let script = Self(scratch.root.join("state of").join(name));
        let names = ["echo", "canned", "run", "hang", "slow", "ask"];
        script.lists(names.map(tool));
        script
    }

    /// Its entry in `mcpServers`.
    fn entry(&self, patch: Value) -> Value {
        merged(json!({"command": "sh", "args": ["server.sh", self.0]}), patch)
    }

    fn lists(&self, tools: impl IntoIterator<Item = Value>) {
        self.set("tools", json!({"tools": Vec::from_iter(tools)}));
    }

    fn set(&self, file: &str, content: impl ToString) {
        write(self.0.join(file), content.to_string());
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap_or_default()
    }

    /// The process id of each start.
    fn starts(&self) -> Vec<String> {
        self.read("starts").lines().map(str::to_owned).collect()
    }
}

/// Installs a plugin in Kimi's format with these servers, and turns it on.
#[track_caller]
fn install(scratch: &Scratch, id: &str, servers: Value) {
    let is_program =
        |server: &Value| server.get("command").or(server.get("headersHelper")).is_some();
    let needs_trust = servers.as_object().unwrap().values().any(is_program);
    let manifest = json!({"name": id, "mcpServers": servers}).to_string();
    let folder = scratch.files(id, &[("kimi.plugin.json", &manifest), ("server.sh", SCRIPT)]);
    let consent = if needs_trust { "--trust" } else { "--allow" };
    scratch.install_from(&folder, &[consent, "--enable"]).succeeds();
}

/// A home where the plugin `demo` has the script as its server `main`, whose tools are known.
fn with_script(patch: Value) -> (Scratch, Script) {
    let scratch = Scratch::new();
    let script = Script::new(&scratch, "main");
    install(&scratch, "demo", json!({"main": script.entry(patch)}));
    check(&scratch);
    (scratch, script)
}

/// Starts every server once, and returns how the first one is.
fn check(scratch: &Scratch) -> Value {
    scratch.run(&["mcp", "list", "--check", "--json"]).json()[0].take()
}

/// Accepts what the server `main` of `demo` has changed.
#[track_caller]
fn accept(scratch: &Scratch) {
    scratch.run(&["mcp", "accept", "demo", "main", "--allow"]).succeeds().says("Accepted");
}

fn remembered(scratch: &Scratch) -> Value {
    scratch.run(&["mcp", "list", "--json"]).succeeds().json()[0].take()
}

fn served(server: &mut Server) -> Vec<String> {
    let names = server.tools().into_iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
    names.filter(|name| !name.starts_with("plugpen_")).collect()
}

/// Lists again after each announcement, until the tool is there or has gone.
fn await_tool(server: &mut Server, name: &str, is_there: bool) {
    while served(server).iter().any(|served| served == name) != is_there {
        server.receive(|message| message["method"] == "notifications/tools/list_changed");
    }
}
