//! Kiki's Node entries and Kimi CLI's command tools, on the Node that the tester has.

mod apps;
mod calls;
mod commands;
mod faults;
mod life;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, Server, wait_until, write};

const PROBE: &str = include_str!("probe.mjs");

pub static NODE: LazyLock<String> = LazyLock::new(|| {
    let output = Command::new("node").args(["-p", "process.execPath"]).output();
    String::from_utf8(output.expect("these tests need Node; run `make test`").stdout).unwrap()
});

/// A home that knows where Node is, with `more` in its configuration.
pub fn scratch_with(more: &str) -> Scratch {
    let scratch = Scratch::new();
    write(scratch.home.join("config.toml"), format!("node = {:?}\n{more}", NODE.trim()));
    scratch
}

/// A home with the plugin `probe` in it.
struct Probe {
    scratch: Scratch,
}

impl Probe {
    fn new() -> Self {
        Self::with("", json!({}))
    }

    /// `patch` goes under `x-kiki`.
    fn with(config: &str, patch: Value) -> Self {
        let probe = Self { scratch: scratch_with(config) };
        probe.install("probe", PROBE, patch);
        probe
    }

    fn package(&self, id: &str, entry: &str, patch: Value) -> PathBuf {
        let text = json!({"type": "string"});
        let parameters = json!({"type": "object", "properties": {"code": text, "file": text}});
        let tool = |name| json!({"schemaVersion": 1, "name": name, "description": "Runs code.", "parameters": parameters});
        let mut read = tool("read");
        read["accesses"] = json!([{"kind": "file", "operation": "read", "path": "$.file"}]);
        let properties = json!({
            "colour": {"type": "string", "default": "red"},
            "program": text,
            "token": {"type": "string", "secret": true},
        });
        let mut kiki = json!({
            "engines": {"kiki": ">=0.4.0"},
            "entry": "./entry.mjs",
            "permissions": {"secrets": true},
            "settings": {"schemaVersion": 1, "schema": {"type": "object", "properties": properties}},
            "tools": [tool("run"), read],
        });
        kiki.as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
        // The entry takes the place of its notes from the description.
        let manifest = json!({"name": id, "version": "1.0.0", "description": self.notes_path(), "x-kiki": kiki});
        self.scratch.files(id, &[("kimi.plugin.json", &manifest.to_string()), ("entry.mjs", entry)])
    }

    #[track_caller]
    fn install(&self, id: &str, entry: &str, patch: Value) {
        let folder = self.package(id, entry, patch);
        self.scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    }

    fn run(&self, code: &str) -> Run {
        self.scratch.call("probe", "run", json!({"code": code}))
    }

    fn notes_path(&self) -> PathBuf {
        self.scratch.root.join("notes")
    }

    /// What follows `word` in each note that starts with it.
    fn notes(&self, word: &str) -> Vec<String> {
        let all = fs::read_to_string(self.notes_path()).unwrap_or_default();
        all.lines().filter_map(|line| Some(line.strip_prefix(word)?.trim().to_owned())).collect()
    }

    #[track_caller]
    fn wait_for(&self, word: &str, count: usize) {
        wait_until(word, || self.notes(word).len() == count);
    }
}

#[track_caller]
fn pid(server: &mut Server) -> String {
    server.call("probe_run", json!({"code": "return process.pid"})).text()
}

/// One that nobody has waited for yet has ended too.
pub fn is_alive(pid: &str) -> bool {
    let status = fs::read_to_string(Path::new("/proc").join(pid).join("status"));
    status.is_ok_and(|status| !status.contains("(zombie)"))
}

#[track_caller]
fn wait_for_end(pid: &str) {
    wait_until("the process has ended", || !is_alive(pid));
}
