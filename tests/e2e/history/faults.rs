//! Imports that are stopped, killed, raced or written over.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Folder, turns};
use crate::support::wait_until;

const ROWS: usize = 12_000;

fn text(number: usize) -> String {
    format!("{number} {}", "word ".repeat(800))
}

/// Several times what an import holds before it saves.
fn large() -> Folder {
    let folder = Folder::new("claude-code");
    let row = |number: usize| {
        let (uuid, parent) =
            (format!("u{number}"), number.checked_sub(1).map(|it| format!("u{it}")));
        json!({"type": "user", "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": {"role": "user", "content": text(number)}})
    };
    folder.rows("large.jsonl", &(0..ROWS).map(row).collect::<Vec<_>>());
    folder.rows("small.jsonl", &[row(0)]);
    folder
}

fn start(folder: &Folder) -> Child {
    let words = [
        "history",
        "import",
        "claude-code",
        folder.path.to_str().unwrap(),
        "large.jsonl",
        "--yes",
        "--json",
    ];
    folder.scratch.command(&words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("kill").args([name, &child.id().to_string()]).status().unwrap().success());
}

/// Freezes an import that has saved a part, and has most of the way still to go.
fn frozen(folder: &Folder) -> Child {
    let (child, log) = (start(folder), folder.scratch.home.join("history/history.sqlite-wal"));
    let size = || fs::metadata(&log).map_or(0, |it| it.len());
    wait_until("a part is saved", || size() > 0);
    wait_until("that write has ended", || {
        let before = size();
        std::thread::sleep(std::time::Duration::from_millis(30));
        size() == before
    });
    signal(&child, "-STOP");
    child
}

fn titles(folder: &Folder) -> Vec<Value> {
    let all = folder.scratch.run(&["history", "list", "--json"]).succeeds().json();
    all.as_array().unwrap().iter().map(|it| it["externalId"].clone()).collect()
}

#[track_caller]
fn assert_whole(folder: &Folder, import: &Value) {
    let expected = (0..ROWS).map(|number| format!("user: {}", text(number)));
    assert!(turns(&folder.show(&import["id"])).into_iter().eq(expected));
}

#[test]
fn a_killed_or_stopped_import_shows_nothing_and_is_resumed() {
    for name in ["-KILL", "-INT"] {
        let folder = large();
        let small = folder.session("small.jsonl");
        let child = frozen(&folder);
        signal(&child, name);
        signal(&child, "-CONT");
        let output = child.wait_with_output().unwrap();
        assert!(!output.status.success());
        assert_eq!(
            String::from_utf8_lossy(&output.stderr).contains("goes on from here"),
            name == "-INT"
        );
        assert_eq!(
            (titles(&folder), folder.show(&small["id"])),
            (vec![json!("small.jsonl")], small)
        );
        let import = folder.import("large.jsonl", &[]).succeeds().json();
        assert_eq!(import["resumed"], true);
        assert_whole(&folder, &import);
    }
}

#[test]
fn a_source_that_changes_meanwhile_fails_the_import() {
    let folder = large();
    folder.session("small.jsonl");
    let child = frozen(&folder);
    File::options()
        .append(true)
        .open(folder.path.join("large.jsonl"))
        .unwrap()
        .write_all(b"\n")
        .unwrap();
    signal(&child, "-CONT");
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("changed while it was being read"));
    assert_eq!((output.status.code(), titles(&folder)), (Some(1), vec![json!("small.jsonl")]));
    assert_eq!(folder.import("large.jsonl", &[]).succeeds().json()["resumed"], false);
}

#[test]
fn several_processes_import_one_conversation_once() {
    let folder = large();
    let outputs = [start(&folder), start(&folder), start(&folder)]
        .map(|child| child.wait_with_output().unwrap());
    let imports = outputs.map(|output| serde_json::from_slice::<Value>(&output.stdout).unwrap());
    assert_eq!(imports.iter().filter(|import| import["reused"] == false).count(), 1);
    assert_eq!(titles(&folder).len(), 1);
    assert_whole(&folder, &imports[0]);
}
