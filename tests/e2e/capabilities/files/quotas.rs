//! A call that is stopped, by a quota or otherwise, leaves no half-written file.

use serde_json::{Value, json};

use super::{Files, folder, script};
use crate::capabilities::{contents, last_record, records};
use crate::support::{Scratch, assert_has, wait_until};

fn limited(limits: Value) -> Files {
    let patch = json!({"permissions": folder(".", "write"), "limits": limits});
    Files::patched(Scratch::new(), patch)
}

#[test]
fn every_way_to_write_counts_and_a_stopped_write_damages_nothing() {
    let mut files = limited(json!({"writeMiB": 1}));
    files.scratch.write("old.txt", "original");
    let before = contents(&files.scratch.workspace);
    let (over, largest) = ("1100000", &i64::MAX.to_string());
    let steps: [&[&str]; 8] = [
        &["write-bytes", "new.txt", over],
        &["write-bytes", "old.txt", over],
        &["append-bytes", "old.txt", over],
        &["raw", "stream", "new.txt", over],
        &["resize", "old.txt", over],
        &["resize", "old.txt", largest],
        &["write-from", "old.txt", over, "x"],
        &["raw", "write-at", "new.txt", &u64::MAX.to_string(), "x"],
    ];
    for step in steps {
        assert_has(&files.run(&[step]).error(), "writeMiB");
        assert!(contents(&files.scratch.workspace) == before, "{step:?} left a change");
    }
    assert_eq!(last_record(&files.scratch)["outcome"], "limit");
    files.does(&["write-bytes", "new.txt", "1048576"]);
}

#[test]
fn bytes_are_summed_over_a_call_and_start_afresh_with_the_next() {
    let mut files = limited(json!({"writeMiB": 1}));
    let (first, second) = (["write-bytes", "a", "600000"], ["write-bytes", "b", "600000"]);
    assert_has(&files.run(&[&first, &second]).error(), "writeMiB");
    files.gives(&["list", "."], "a");
    files.does(&second);
    files.gives(&["describe", "a"], "file of 600000");
}

#[test]
fn new_files_folders_and_links_are_counted() {
    let mut files = limited(json!({"newFiles": 2}));
    files.scratch.write("old", "old");
    let one_more: [&[&str]; 3] =
        [&["write", "c", ""], &["make-folders", "c"], &["hard-link", "old", "c"]];
    for step in one_more {
        let result = files.run(&[&["make-folders", "a/b"], &["write", "old", "again"], step]);
        assert_has(&result.error(), "newFiles");
        files.gives(&["list", "."], "a old");
        files.does(&["remove-all", "a"]);
    }
}

#[test]
fn a_crash_or_a_cancellation_undoes_unfinished_writes() {
    let mut files = Files::writer();
    files.scratch.write("replaced", "original");
    files.scratch.write("appended", "original");
    let workspace = files.scratch.workspace.clone();
    let before = contents(&workspace);
    let ending_with = |last: &str| {
        script(&[
            &["write-unfinished", "replaced", "half"],
            &["append-unfinished", "appended", "half"],
            &["write-unfinished", "created", "half"],
            &[last],
        ])
    };
    assert_has(&files.server.call("files_run", ending_with("panic")).error(), "crashed");
    assert_eq!(contents(&workspace), before);

    let call = files.server.start_call("files_run", ending_with("sleep"));
    wait_until("the guest has written", || workspace.join("created").exists());
    files.server.cancel(call);
    wait_until("the call is recorded", || records(&files.scratch, &[]).len() == 2);
    wait_until("the writes are undone", || {
        workspace.read_dir().unwrap().count() == 2 && contents(&workspace) == before
    });
    files.gives(&["read", "replaced"], "original");
}

#[test]
fn looking_at_an_unfinished_replacement_does_not_finish_it() {
    let mut files = limited(json!({"writeMiB": 1}));
    files.scratch.write("a", "original");
    let (begin, look) = (["write-unfinished", "a", "par"], ["read", "a"]);
    assert_has(&files.run(&[&begin, &look, &["write-bytes", "b", "1100000"]]).error(), "writeMiB");
    assert_eq!(files.on_disk("a"), "original");
    assert_has(&files.run(&[&begin, &look]).text(), "par");
    assert_eq!(files.on_disk("a"), "par");
}

#[test]
fn undoing_a_new_file_keeps_what_another_call_added_to_it() {
    let mut files = Files::writer();
    let log = files.scratch.workspace.join("log");
    let first = files
        .server
        .start_call("files_run", script(&[&["append-unfinished", "log", "a"], &["sleep"]]));
    wait_until("the first call has written", || log.metadata().is_ok_and(|file| file.len() == 1));
    files.does(&["append", "log", "b"]);
    files.server.cancel(first);
    assert_eq!(files.server.close(), Some(0));
    assert_eq!(std::fs::read_to_string(log).unwrap(), "ab");
}
