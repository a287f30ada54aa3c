//! Nothing leads out of a grant, or from reading to writing.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::thread;
use std::time::UNIX_EPOCH;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde_json::json;

use super::{DENIED, Files, folder};
use crate::capabilities::{contents, text};
use crate::support::{Scratch, run, wait_until, write};

#[test]
fn without_a_grant_nothing_opens() {
    let mut files = Files::with(json!({}));
    files.scratch.write("a.txt", "a");
    files.is_refused(&["read", "a.txt"]);
    files.is_refused(&["describe", "a.txt"]);
    files.is_refused(&["describe", "missing.txt"]);
    files.is_refused(&["list", "."]);
    files.is_refused(&["write", "b.txt", "b"]);
    files.gives(&["describe", "/.plugpen/package"], "folder");
}

#[test]
fn parents_absolute_paths_and_links_never_leave_the_grant() {
    let mut files = Files::with(folder("out", "write"));
    let marker = write(files.scratch.sibling.join("marker"), "outside");
    let (sibling, before) = (files.scratch.sibling.clone(), contents(&files.scratch.sibling));
    files.scratch.write("out/a.txt", "inside");
    files.scratch.write("outer/marker", "outside");
    files.link("out/relative", "../../sibling/marker");
    files.link("out/absolute", text(&marker));
    files.link("out/folder", text(&sibling));
    files.link("out/chain", "relative");
    files.link("out/dangling", "../../sibling/new");
    let ways_out = ["../sibling/marker", "out/../../sibling/marker", text(&marker), "outer/marker"];
    let links = ["out/relative", "out/absolute", "out/folder/marker", "out/chain", "out/dangling"];
    for path in ways_out.into_iter().chain(links) {
        files.is_refused(&["read", path]);
        files.is_refused(&["describe", path]);
        files.is_refused(&["write", path, "changed"]);
        files.is_refused(&["append", path, "changed"]);
        files.is_refused(&["raw", "set-times", path]);
    }
    for path in ["..", "../sibling", "out/folder"] {
        files.is_refused(&["list", path]);
    }
    files.is_refused(&["remove", "out/folder/marker"]);
    files.is_refused(&["make-folders", "out/folder/new"]);
    files.is_refused(&["rename", "out/a.txt", "out/folder/a.txt"]);
    files.is_refused(&["raw", "within", "out", "read", "../outer/marker"]);
    files.gives(&["raw", "within", "out", "read", "a.txt"], "inside");
    files.does(&["remove-all", "out"]);
    assert_eq!(contents(&sibling), before);
}

#[test]
fn swapping_a_folder_for_a_link_never_shows_what_is_outside() {
    let mut files = Files::with(folder(".", "read"));
    write(files.scratch.sibling.join("marker"), "outside");
    files.scratch.write("swapped/marker", "inside");
    files.scratch.write("marker", "inside");
    files.link("spare-folder", "../sibling");
    files.link("spare-marker", "../sibling/marker");
    let (workspace, reading) = (files.scratch.workspace.clone(), Arc::new(()));
    let still_reading = Arc::downgrade(&reading);
    let swapper = thread::spawn(move || {
        while still_reading.strong_count() > 0 {
            for pair in [["swapped", "spare-folder"], ["marker", "spare-marker"]] {
                let [one, other] = pair.map(|name| workspace.join(name));
                renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).unwrap();
            }
        }
    });
    for path in ["swapped/marker", "marker"] {
        // Both states must have been met, or the swap has proved nothing.
        let (mut reads, mut refusals) = (0, 0);
        wait_until("reads are both allowed and refused", || {
            let (seen, refused) = files.step(&["read-often", path, "50"]);
            assert!(["inside", ""].contains(&seen.as_str()), "{path} gave {seen}");
            reads += usize::from(seen == "inside");
            refusals += usize::from(refused);
            reads >= 20 && refusals >= 20
        });
    }
    drop(reading);
    swapper.join().unwrap();
}

#[test]
fn a_guest_can_neither_make_nor_move_a_symbolic_link() {
    let mut files = Files::writer();
    files.scratch.write("deep/er/a.txt", "a");
    // Harmless here, but a level higher it would lead outside.
    files.link("deep/er/link", "../../sibling");
    let before = contents(&files.scratch.workspace);
    files.is_refused(&["raw", "symlink", "../sibling", "link"]);
    files.is_refused(&["raw", "symlink", "deep", "link"]);
    files.is_refused(&["rename", "deep/er/link", "deep/link"]);
    files.is_refused(&["hard-link", "deep/er/link", "deep/link"]);
    files.is_refused(&["rename", "deep/er", "er"]);
    assert_eq!(contents(&files.scratch.workspace), before);
    files.does(&["rename", "deep/er/a.txt", "deep/a.txt"]);
}

#[test]
fn read_only_bars_every_kind_of_change() {
    let mut files = Files::with(folder(".", "read"));
    let file = files.scratch.write("a.txt", "original");
    File::open(&file).unwrap().set_modified(UNIX_EPOCH).unwrap();
    fs::create_dir(files.scratch.workspace.join("empty")).unwrap();
    let before = contents(&files.scratch.workspace);
    let changes: [&[&str]; 13] = [
        &["write", "a.txt", "changed"],
        &["append", "a.txt", "changed"],
        &["resize", "a.txt", "1"],
        &["backdate", "a.txt"],
        &["write", "new.txt", "new"],
        &["make-folders", "new"],
        &["remove", "a.txt"],
        &["remove-folder", "empty"],
        &["rename", "a.txt", "b.txt"],
        &["hard-link", "a.txt", "b.txt"],
        &["raw", "set-times", "a.txt"],
        &["raw", "reader-truncate", "a.txt"],
        &["raw", "reader-create", "new.txt"],
    ];
    changes.into_iter().for_each(|step| files.is_refused(step));
    for change in ["resize", "set-times", "write", "stream", "append"] {
        let (answer, _) = files.step(&["raw", &format!("reader-{change}"), "a.txt"]);
        assert_eq!(answer, DENIED, "{change} through a handle that is open for reading");
    }
    assert_eq!(contents(&files.scratch.workspace), before);
    assert_eq!(file.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
    files.gives(&["read", "a.txt"], "original");
}

fn reader_of_in_and_writer_of_out() -> Files {
    let grants = json!([{"path": "in", "access": "read"}, {"path": "out", "access": "write"}]);
    let files = Files::with(json!({"files": grants}));
    files.scratch.write("in/a.txt", "a");
    files.scratch.write("out/b.txt", "b");
    files
}

#[test]
fn rename_and_hard_link_check_both_ends() {
    let mut files = reader_of_in_and_writer_of_out();
    let before = contents(&files.scratch.workspace);
    for operation in ["rename", "hard-link"] {
        files.is_refused(&[operation, "in/a.txt", "out/a.txt"]);
        files.is_refused(&[operation, "out/b.txt", "in/b.txt"]);
    }
    files.is_refused(&["rename", "in", "out/in"]);
    files.is_refused(&["rename", "out/b.txt", "in/a.txt"]);
    assert_eq!(contents(&files.scratch.workspace), before);
    files.does(&["copy", "in/a.txt", "out/a.txt"]);
    files.does(&["rename", "out/b.txt", "out/c.txt"]);
    files.does(&["hard-link", "out/c.txt", "out/d.txt"]);
    assert_eq!(files.on_disk("out/d.txt"), "b");
}

#[test]
fn an_existing_link_does_not_make_a_read_only_file_writable() {
    let mut files = reader_of_in_and_writer_of_out();
    let workspace = files.scratch.workspace.clone();
    fs::hard_link(workspace.join("in/a.txt"), workspace.join("out/hard")).unwrap();
    files.link("out/soft", "../in/a.txt");
    for path in ["out/hard", "out/soft"] {
        files.is_refused(&["append", path, "changed"]);
        files.gives(&["read", path], "a");
    }
    files.does(&["write", "out/hard", "replaced"]);
    assert_eq!(files.on_disk("in/a.txt"), "a");
}

#[test]
fn a_fifo_or_a_socket_fails_at_once() {
    let mut files = Files::writer();
    files.scratch.write("a.txt", "a");
    run(files.scratch.program("mkfifo").arg("fifo"), "").succeeds();
    let _listener = UnixListener::bind(files.scratch.workspace.join("socket")).unwrap();
    for path in ["fifo", "socket"] {
        files.is_refused(&["read", path]);
        files.is_refused(&["read-bulk", "9", path]);
        files.is_refused(&["write", path, "x"]);
        files.is_refused(&["write-from", path, "0", "x"]);
    }
    files.gives(&["read", "a.txt"], "a");
}

#[test]
fn plugpens_home_is_outside_a_grant_of_its_parent() {
    let mut scratch = Scratch::new();
    scratch.workspace = scratch.root.join("project");
    fs::create_dir(&scratch.workspace).unwrap();
    let home = scratch.workspace.join("state");
    fs::rename(&scratch.home, &home).unwrap();
    scratch.home = home.clone();
    symlink("state", scratch.workspace.join("alias")).unwrap();
    let mut permissions = folder(".", "write");
    permissions["secrets"] = json!({"token": "reveal"});
    let token = json!({"token": {"type": "string", "secret": true}});
    let settings = json!({"schema": {"type": "object", "properties": token}});
    let patch = json!({"permissions": permissions, "settings": settings});
    let mut files = Files::patched(scratch, patch);
    files.scratch.run(&["settings", "files", "set", "token", "marker"]).succeeds();
    files.does(&["write", "a.txt", "a"]);

    let held = contents(&home);
    for part in ["installed.json", "data", "cache", "audit"] {
        assert!(
            held.iter().any(|(path, bytes)| path.starts_with(home.join(part)) && bytes.is_some())
        );
    }
    for path in held.keys() {
        files.is_refused(&["read", text(path)]);
        files.is_refused(&["write", text(path), "changed"]);
    }
    files.is_refused(&["read", "alias/installed.json"]);
    files.is_refused(&["write", "state/config.toml", ""]);
    files.is_refused(&["list", "state"]);
    files.is_refused(&["rename", "state", "moved"]);
    files.gives(&["list", "."], "a.txt alias");
    files.scratch.run(&["grant", "files", "--read", "state/installed.json"]).fails().says("home");
}

#[test]
fn a_workspace_that_is_the_users_home_honours_no_folder_grant() {
    let mut scratch = Scratch::new();
    scratch.workspace = scratch.user_home.clone();
    let mut files = Files::patched(scratch, json!({"permissions": folder(".", "write")}));
    files.scratch.write("project/a.txt", "a");
    files.is_refused(&["read", "project/a.txt"]);
    files.is_refused(&["write", "b.txt", "b"]);
    files.scratch.workspace.push("project");
    files.server = files.scratch.serve();
    files.gives(&["read", "a.txt"], "a");
}

#[test]
fn a_granted_folder_that_is_a_link_does_not_lead_outside() {
    let mut files = Files::with(folder("reports", "write"));
    write(files.scratch.sibling.join("marker"), "outside");
    files.link("reports", "../sibling");
    files.is_refused(&["read", "reports/marker"]);
    files.is_refused(&["write", "reports/new", "new"]);
    files.does(&["remove", "reports"]);
    files.does(&["write", "reports/new", "new"]);
}
