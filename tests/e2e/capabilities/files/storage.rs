//! The private folder.

use std::fs;

use serde_json::{Value, json};

use super::{DENIED, Files, MISSING, script};
use crate::capabilities::{contents, files_holding, text};
use crate::support::{Scratch, assert_has, guest};

const NOTE: &str = "/.plugpen/storage/note";

fn with_storage() -> Value {
    json!({"storage": true})
}

#[test]
fn storage_needs_its_permission() {
    let mut files = Files::writer();
    files.is_refused(&["write", NOTE, "a"]);
    files.is_refused(&["list", "/.plugpen/storage"]);
    files.scratch.install(guest("files"), json!({"permissions": with_storage()}));
    files.does(&["write", NOTE, "a"]);
    files.does(&["make-folders", "/.plugpen/storage/a/b"]);
    files.does(&["rename", NOTE, "/.plugpen/storage/a/b/note"]);
    files.does(&["remove-all", "/.plugpen/storage/a"]);
    files.gives(&["list", "/.plugpen/storage"], "");
}

#[test]
fn storage_is_private_to_its_plugin() {
    let mut files = Files::with(with_storage());
    files.does(&["write", NOTE, "private-marker"]);
    assert!(contents(&files.scratch.workspace).is_empty());
    let [real] = files_holding(&files.scratch.home, "private-marker").try_into().unwrap();
    files.is_refused(&["list", "/.plugpen/storage/.."]);
    files.is_refused(&["read", "/.plugpen/storage/../settings.json"]);

    files.scratch.install(guest("files"), json!({"name": "other", "permissions": with_storage()}));
    let steps = script(&[&["read", NOTE], &["read", text(&real)], &["write", NOTE, "other"]]);
    let answers = files.scratch.call("other", "run", steps).json();
    assert_eq!(answers, json!([MISSING, DENIED, ""]));
    files.gives(&["read", NOTE], "private-marker");
}

#[test]
fn storage_outlives_an_update_and_a_removal_but_never_passes_to_another_source() {
    let mut files = Files::with(with_storage());
    files.does(&["write", NOTE, "kept"]);
    let update = json!({"version": "2.0.0", "permissions": with_storage()});
    let source = files.scratch.install(guest("files"), update.clone());
    files.scratch.run(&["list"]).says("2.0.0");
    files.gives(&["read", NOTE], "kept");
    files.scratch.run(&["remove", "files", "--yes"]).succeeds();
    files.scratch.install(guest("files"), update);
    files.gives(&["read", NOTE], "kept");

    let elsewhere = files.scratch.root.join("elsewhere");
    fs::rename(source, &elsewhere).unwrap();
    files.scratch.install_from(&elsewhere, &["--allow", "--enable"]).succeeds();
    files.gives(&["read", NOTE], MISSING);
}

#[test]
fn the_quota_spans_calls_and_deleting_makes_room() {
    let patch = json!({"permissions": with_storage(), "limits": {"storageMiB": 1}});
    let mut files = Files::patched(Scratch::new(), patch);
    let (other, most) = ("/.plugpen/storage/other", "700000");
    files.does(&["write-bytes", NOTE, most]);
    let steps: [&[&str]; 4] = [
        &["write-bytes", other, most],
        &["append-bytes", NOTE, most],
        &["resize", NOTE, "1100000"],
        &["write-bytes", NOTE, "1100000"],
    ];
    for step in steps {
        assert_has(&files.run(&[step]).error(), "storageMiB");
        files.gives(&["list", "/.plugpen/storage"], "note");
        files.gives(&["describe", NOTE], "file of 700000");
    }
    files.scratch.call("files", "run", script(&[steps[0]])).fails().says("storageMiB");
    files.does(&["write-bytes", NOTE, "800000"]);
    files.does(&["remove", NOTE]);
    files.does(&["write-bytes", other, most]);
}

#[test]
fn replacing_a_file_does_not_leave_room_that_is_not_there() {
    let patch = json!({"permissions": with_storage(), "limits": {"storageMiB": 1}});
    let mut files = Files::patched(Scratch::new(), patch);
    files.does(&["write-bytes", NOTE, "700000"]);
    let result = files.run(&[
        &["write-bytes", NOTE, "700000"],
        &["write-bytes", "/.plugpen/storage/other", "700000"],
    ]);
    assert_has(&result.error(), "storageMiB");
    files.gives(&["list", "/.plugpen/storage"], "note");
}

#[test]
fn files_at_paths_too_long_to_measure_are_not_free() {
    let patch = json!({"permissions": with_storage(), "limits": {"storageMiB": 1}});
    let mut files = Files::patched(Scratch::new(), patch);
    let deep = format!("/.plugpen/storage{}", format!("/{}", "d".repeat(201)).repeat(20));
    files.does(&["write-bytes", NOTE, "1000"]);
    let (first, second) = (format!("{deep}/a"), format!("{deep}/b"));
    let steps: [&[&str]; 3] = [
        &["make-folders", &deep],
        &["write-bytes", &first, "900000"],
        &["write-bytes", &second, "900000"],
    ];
    assert_has(&files.run(&steps).error(), "storageMiB");
}
