//! Folder grants and storage, tried by the guest `files` in a running server.

mod boundaries;
mod full_disk;
mod ordinary;
mod quotas;
mod sensitive;
mod storage;

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Scratch, Server, ToolResult, guest};

pub const DENIED: &str = "!PermissionDenied";
pub const MISSING: &str = "!NotFound";

/// The guest, installed and served. Each step is a call of its own, so every check also shows that
/// the call before it left the plugin working.
pub struct Files {
    pub server: Server,
    pub scratch: Scratch,
}

/// The manifest's `permissions` for one folder.
pub fn folder(path: &str, access: &str) -> Value {
    json!({"files": [{"path": path, "access": access}]})
}

pub fn script(steps: &[&[&str]]) -> Value {
    json!({"steps": steps})
}

impl Files {
    pub fn patched(scratch: Scratch, patch: Value) -> Self {
        scratch.install(guest("files"), patch);
        Self { server: scratch.serve(), scratch }
    }

    pub fn with(permissions: Value) -> Self {
        Self::patched(Scratch::new(), json!({"permissions": permissions}))
    }

    /// It may write the whole workspace.
    pub fn writer() -> Self {
        Self::with(folder(".", "write"))
    }

    pub fn run(&mut self, steps: &[&[&str]]) -> ToolResult {
        self.server.call("files_run", script(steps))
    }

    /// The guest's answer, and whether the result names a refusal.
    #[track_caller]
    pub fn step(&mut self, step: &[&str]) -> (String, bool) {
        let text = self.run(&[step]).text();
        let (answers, refusals) = text.split_once('\n').unwrap_or((&text, ""));
        let [answer]: [String; 1] = serde_json::from_str(answers).unwrap();
        (answer, refusals.contains("refused"))
    }

    #[track_caller]
    pub fn gives(&mut self, step: &[&str], expected: &str) {
        assert_eq!(self.step(step), (expected.into(), false), "{step:?}");
    }

    #[track_caller]
    pub fn does(&mut self, step: &[&str]) {
        self.gives(step, "");
    }

    #[track_caller]
    pub fn is_refused(&mut self, step: &[&str]) {
        assert_eq!(self.step(step), (DENIED.into(), true), "{step:?}");
    }

    /// A file of the workspace as other programs see it.
    #[track_caller]
    pub fn on_disk(&self, path: &str) -> String {
        fs::read_to_string(self.scratch.workspace.join(path)).unwrap()
    }

    /// Makes a symbolic link in the workspace, as its user would.
    pub fn link(&self, path: &str, target: &str) {
        symlink(target, self.scratch.workspace.join(path)).unwrap();
    }
}
