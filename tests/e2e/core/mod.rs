//! A tool's way from source to an agent's call, and the limits that it runs under.

mod attachments;
mod cache;
mod calls;
mod components;
mod concurrency;
mod consent;
mod file_arguments;
mod install;
mod limits;
mod manage;
mod plain;
mod protocol;
mod schemas;
mod served_tools;
mod table_audit;
mod wasm_limits;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Scratch, Server, guest};

/// The text under `key` in each item of a JSON array.
fn each<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

impl Scratch {
    /// A new scratch with the guest `greedy` under these limits.
    fn with_limits(limits: Value) -> Self {
        let scratch = Self::new();
        scratch.install(guest("greedy"), json!({"limits": limits}));
        scratch
    }

    fn list(&self) -> Value {
        self.run(&["list", "--json"]).succeeds().json()
    }

    /// What is in a folder of the home, which need not exist.
    fn files_in(&self, folder: &str) -> BTreeSet<PathBuf> {
        let entries = fs::read_dir(self.home.join(folder)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    #[track_caller]
    fn assert_nothing_is_installed(&self) {
        assert_eq!(self.list(), json!([]));
        assert_eq!(self.files_in("packages"), BTreeSet::new());
    }

    /// Checks that the guest `basics`, installed as `id`, runs.
    #[track_caller]
    fn assert_echoes(&self, id: &str) {
        assert_eq!(self.call(id, "echo", json!({"text": "hello"})).text(), "hello");
    }
}

impl Server {
    /// Checks that the guest `basics` runs.
    #[track_caller]
    fn assert_echoes(&mut self) {
        assert_eq!(self.call("basics_echo", json!({"text": "hello"})).text(), "hello");
    }

    /// Checks that the guest `greedy` runs.
    #[track_caller]
    fn assert_pongs(&mut self) {
        assert_eq!(self.call("greedy_ping", json!({})).text(), "pong");
    }

    #[track_caller]
    fn tool(&mut self, name: &str) -> Value {
        let found = self.tools().into_iter().find(|tool| tool["name"] == name);
        found.unwrap_or_else(|| panic!("{name} is not served"))
    }

    fn tool_names(&mut self) -> Vec<String> {
        each(&self.tools().into(), "name").into_iter().map(Into::into).collect()
    }
}
