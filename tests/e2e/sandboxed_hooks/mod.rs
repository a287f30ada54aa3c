//! Hooks in components, through `plugpen hook`.

mod answers;
mod consent;
mod failures;
mod guard;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Guest, Run, Scratch, guest, run};

/// Like `Scratch::package`, with `extension` merged into `x-plugpen`.
fn package(scratch: &Scratch, guest: &Guest, extension: Value) -> PathBuf {
    let mut merged = guest.manifest["x-plugpen"].clone();
    merged.as_object_mut().unwrap().extend(extension.as_object().unwrap().clone());
    scratch.package(guest, json!({"x-plugpen": merged}))
}

/// A scratch with the guest `hooked` on, which does what a prompt or a shell command tells it.
fn hooked(extension: Value) -> Scratch {
    let scratch = Scratch::new();
    let folder = package(&scratch, guest("hooked"), extension);
    scratch.install_from(&folder, &["--allow", "--enable"]).succeeds();
    scratch
}

fn fire(scratch: &Scratch, agent: &str, event: &str, mut payload: Value) -> Run {
    payload["hook_event_name"] = json!(event);
    payload["session_id"] = json!("one");
    payload["cwd"] = json!(scratch.workspace);
    run(&mut scratch.command(&["hook", event, "--agent", agent]), payload.to_string())
}

/// Tells the hooks that Claude Code is about to run `command`. Nothing runs it.
fn shell(scratch: &Scratch, command: &str) -> Run {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    fire(scratch, "claude", "PreToolUse", call)
}

#[track_caller]
fn block(answer: Run) -> String {
    answer.exits(2).stderr.trim_end().to_owned()
}

#[track_caller]
fn context(answer: Run) -> String {
    let output = answer.succeeds().json();
    output["hookSpecificOutput"]["additionalContext"].as_str().expect("context").to_owned()
}

fn records(scratch: &Scratch) -> Vec<Value> {
    let lines = scratch.run(&["audit", "--json"]).text();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn last_record(scratch: &Scratch) -> Value {
    records(scratch).pop().expect("a hook is recorded")
}
