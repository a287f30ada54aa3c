//! A call gets exactly the files that its arguments name.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, assert_lacks, guest, write};

const MARKER: &str = "must stay unread";

/// The workspace holds `named.txt` and `beside.txt`, and the sibling folder `outside.txt`.
fn furnished() -> Scratch {
    let scratch = Scratch::with("basics");
    scratch.write("named.txt", "named");
    scratch.write("beside.txt", MARKER);
    write(scratch.sibling.join("outside.txt"), MARKER);
    scratch
}

fn read(scratch: &Scratch, arguments: Value) -> Run {
    scratch.call("basics", "read", arguments)
}

#[track_caller]
fn assert_refused(call: Run) {
    call.fails().says("plugpen refused").never_says(MARKER);
}

#[test]
fn the_named_file_is_readable_however_it_is_spelled() {
    let scratch = furnished();
    scratch.write("deep/季度 report.txt", "named");
    symlink("named.txt", scratch.workspace.join("link")).unwrap();
    let absolute = scratch.workspace.join("named.txt");
    for file in [
        "named.txt",
        "./deep/../named.txt",
        absolute.to_str().unwrap(),
        "link",
        "deep/季度 report.txt",
    ] {
        assert_eq!(read(&scratch, json!({"file": file})).text(), "named");
    }
    assert_eq!(read(&scratch, json!({"file": absolute, "instead": "named.txt"})).text(), "named");
}

#[test]
fn no_other_file_is() {
    let scratch = furnished();
    let absolute = scratch.workspace.join("beside.txt");
    for other in ["beside.txt", absolute.to_str().unwrap(), "../sibling/outside.txt", "absent.txt"]
    {
        assert_refused(read(&scratch, json!({"file": "named.txt", "instead": other})));
    }
}

#[test]
fn an_argument_cannot_name_a_file_outside_the_workspace() {
    let scratch = furnished();
    let outside = scratch.sibling.join("outside.txt");
    symlink(&outside, scratch.workspace.join("file-link")).unwrap();
    symlink(&scratch.sibling, scratch.workspace.join("folder-link")).unwrap();
    write(scratch.root.join("workspace-2/outside.txt"), MARKER);
    for file in [
        outside.to_str().unwrap(),
        "../sibling/outside.txt",
        "../workspace-2/outside.txt",
        "file-link",
        "folder-link/outside.txt",
    ] {
        assert_refused(read(&scratch, json!({"file": file})));
    }
    let moved =
        ["--workspace", "../sibling", "call", "basics", "read", r#"{"file": "outside.txt"}"#];
    assert_eq!(scratch.run(&moved).text(), MARKER);
}

#[test]
fn a_secret_file_cannot_be_named() {
    let scratch = furnished();
    scratch.write(".env", MARKER);
    symlink(".env", scratch.workspace.join("harmless.txt")).unwrap();
    for file in [".env", "harmless.txt"] {
        assert_refused(read(&scratch, json!({"file": file})));
    }
}

#[test]
fn a_missing_file_is_named_and_is_not_called_a_refusal() {
    let scratch = furnished();
    read(&scratch, json!({"file": "absent.txt"})).fails().says("absent.txt").never_says("refused");
    for file in ["", "named.txt\0"] {
        read(&scratch, json!({"file": file})).fails().says("`file`");
    }
}

#[test]
fn a_folder_needs_a_recursive_argument() {
    let scratch = furnished();
    scratch.write("data/deep/a.txt", "beneath");
    let as_file = read(&scratch, json!({"file": "data", "instead": "data/deep/a.txt"}));
    as_file.fails().says("folder").never_says("beneath");
    let beneath =
        |path| scratch.call("basics", "read_beneath", json!({"folder": "data", "path": path}));
    assert_eq!(beneath("deep/a.txt").text(), "beneath");
    assert_refused(beneath("../beside.txt"));
}

#[test]
fn a_write_argument_creates_or_replaces_that_one_file() {
    let scratch = furnished();
    let content = |name| fs::read_to_string(scratch.workspace.join(name)).ok();
    for file in ["new.txt", "named.txt"] {
        scratch.call("basics", "write", json!({"file": file, "text": "new"})).succeeds();
        assert_eq!(content(file).as_deref(), Some("new"));
    }
    for other in ["beside.txt", "second.txt"] {
        let arguments = json!({"file": "new.txt", "text": "new", "instead": other});
        assert_refused(scratch.call("basics", "write", arguments));
    }
    assert_refused(scratch.call("basics", "overwrite", json!({"file": "beside.txt"})));
    assert_eq!((content("beside.txt").as_deref(), content("second.txt")), (Some(MARKER), None));
}

#[test]
fn a_write_argument_cannot_create_a_file_outside_the_workspace() {
    let scratch = furnished();
    let outside = scratch.sibling.join("new.txt");
    symlink(&outside, scratch.workspace.join("dangling")).unwrap();
    for file in ["../sibling/new.txt", "dangling", "absent/../../sibling/new.txt"] {
        assert_refused(scratch.call("basics", "write", json!({"file": file, "text": "new"})));
        assert!(!outside.exists());
    }
}

#[test]
fn in_the_users_home_or_above_it_no_argument_is_honoured() {
    let scratch = furnished();
    let file = write(scratch.user_home.join("project/a.txt"), MARKER);
    let arguments = json!({"file": file}).to_string();
    let read_from = |workspace: &str| {
        scratch.run(&["--workspace", workspace, "call", "basics", "read", &arguments])
    };
    for wide in ["../user", ".."] {
        assert_refused(read_from(wide).says("home or above"));
    }
    assert_eq!(read_from("../user/project").text(), MARKER);
}

#[test]
fn a_grant_ends_with_its_call_and_an_absent_argument_grants_nothing() {
    let scratch = furnished();
    let mut server = scratch.serve();
    assert_eq!(server.call("basics_read", json!({"file": "beside.txt"})).text(), MARKER);
    let later = server.call("basics_read", json!({"instead": "beside.txt"})).error();
    assert_has(&later, "plugpen refused");
    assert_lacks(&later, MARKER);
    assert_eq!(server.call("basics_read", json!({})).text(), "no file");
}

#[test]
fn an_access_of_the_kind_all_grants_nothing() {
    let scratch = furnished();
    let tools = json!([{"name": "read", "description": "Read.", "accesses": [{"kind": "all"}]}]);
    scratch.install(guest("basics"), json!({"tools": tools}));
    assert_refused(read(&scratch, json!({"file": "beside.txt"})));
}

#[test]
fn the_user_is_told_the_command_that_lifts_a_refusal_and_the_model_is_not() {
    let scratch = furnished();
    let mut server = scratch.serve();
    for arguments in [json!({"instead": "beside.txt"}), json!({"file": "../sibling/outside.txt"})] {
        let refused = server.call("basics_read", arguments.clone());
        assert_has(&refused.error(), "side.txt");
        assert_lacks(&refused.0.to_string(), "grant");

        let told = read(&scratch, arguments.clone()).fails().stderr;
        let command = told.split_once("to allow it: plugpen ").unwrap().1;
        scratch.run(&command.split_whitespace().collect::<Vec<_>>()).succeeds();
        assert_eq!(server.call("basics_read", arguments).text(), MARKER);
    }
}

#[test]
fn a_folder_that_was_granted_and_then_revoked_is_closed_to_arguments() {
    let scratch = Scratch::with("basics");
    scratch.write("private/a.txt", "inside");
    let read = || scratch.call("basics", "read", json!({"file": "private/a.txt"}));
    scratch.run(&["grant", "basics", "--read", "private"]).succeeds();
    assert_eq!(read().text(), "inside");
    scratch.run(&["revoke", "basics", "--read", "private"]).succeeds();
    read().fails().says("revoked");
}

#[test]
fn a_new_folder_is_made_for_its_call_and_lasts_only_if_that_succeeds() {
    let with = |new: bool| {
        let access = json!({"kind": "file", "operation": "write", "path": "$.file", "recursive": true, "new": new});
        json!({"tools": [{"name": "write", "description": "Writes.", "accesses": [access]}], "limits": {"writeMiB": 1}})
    };
    let scratch = Scratch::new();
    scratch.install(guest("basics"), with(true));
    let fill = |folder: &str, inner: &str, text: &str| {
        scratch.call("basics", "write", json!({"file": folder, "instead": inner, "text": text}))
    };
    fill("out/one", "out/one/a.txt", "first").succeeds();
    scratch.write("file", "mine");
    for taken in ["out/one", "out", ".", "file"] {
        fill(taken, "out/one/a.txt", "second").fails().says("exists already");
    }
    assert_refused(fill("out/two", "out/one/a.txt", "second"));
    assert_refused(fill(".git", ".git/config", ""));
    assert_refused(fill("../sibling/new", "../sibling/new/a.txt", ""));
    fill("deep/er/three", "deep/er/three/a.txt", &"x".repeat(2 << 20)).fails().says("writeMiB");

    let left = walkdir::WalkDir::new(&scratch.workspace).min_depth(1).sort_by_file_name();
    let left: Vec<_> =
        left.into_iter().map(|entry| entry.unwrap().file_name().to_owned()).collect();
    assert_eq!(left, ["file", "out", "one", "a.txt"]);
    assert_eq!(fs::read_to_string(scratch.workspace.join("out/one/a.txt")).unwrap(), "first");
    assert!(!scratch.sibling.join("new").exists());

    // Any folder is more than a new one.
    scratch.install_from(&scratch.package(guest("basics"), with(false)), &[]).exits(3);
}
