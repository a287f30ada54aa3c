//! Code that knows nothing of the sandbox works inside a grant.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::UNIX_EPOCH;

use serde_json::json;

use super::{DENIED, Files, MISSING, folder};
use crate::capabilities::{contents, text};
use crate::support::{Scratch, assert_has, guest, write};

#[test]
fn relative_and_absolute_paths_mean_what_they_do_to_the_agent() {
    let mut files = Files::writer();
    let absolute = files.scratch.write("docs/naïve name.txt", "hello");
    let workspace = files.scratch.workspace.clone();
    files.gives(&["current-folder"], text(&workspace));
    for path in ["docs/naïve name.txt", "./docs/../docs//naïve name.txt", text(&absolute)] {
        files.gives(&["read", path], "hello");
        files.gives(&["canonicalize", path], text(&absolute));
    }
    files.gives(&["describe", "docs/naïve name.txt"], "file of 5");
    files.gives(&["describe", "."], "folder");
    files.gives(&["list", "."], "docs");
}

#[test]
fn files_are_written_appended_sought_and_resized() {
    let mut files = Files::writer();
    files.does(&["write", "a.txt", "0123"]);
    files.does(&["append", "a.txt", "4567"]);
    files.does(&["write-from", "a.txt", "2", "xy"]);
    assert_eq!(files.on_disk("a.txt"), "01xy4567");
    files.gives(&["read-from", "a.txt", "5"], "567");
    files.does(&["resize", "a.txt", "3"]);
    assert_eq!(files.on_disk("a.txt"), "01x");
    files.does(&["backdate", "a.txt"]);
    let modified = files.scratch.workspace.join("a.txt").metadata().unwrap().modified();
    assert_eq!(modified.unwrap(), UNIX_EPOCH);
    files.does(&["write-bytes", "large.bin", "3000000"]);
    files.does(&["copy", "large.bin", "copy.bin"]);
    assert!(files.on_disk("copy.bin") == "x".repeat(3_000_000));
}

#[test]
fn folders_are_made_listed_renamed_and_removed() {
    let mut files = Files::writer();
    files.does(&["make-folders", "site/a/b"]);
    files.does(&["make-folders", "site/a/b"]);
    let absolute = files.scratch.workspace.join("site/c/d");
    files.does(&["make-folders", text(&absolute)]);
    files.does(&["write", "site/a/b/page.html", "page"]);
    files.gives(&["list", "site"], "a c");
    files.does(&["rename", "site", "public"]);
    assert_eq!(files.on_disk("public/a/b/page.html"), "page");
    files.does(&["remove-folder", "public/c/d"]);
    files.does(&["remove-all", "public"]);
    assert!(contents(&files.scratch.workspace).is_empty());
}

#[test]
fn a_call_sees_its_own_writes_and_renames_a_temporary_file_into_place() {
    let mut files = Files::writer();
    files.scratch.write("report.txt", "old");
    let result = files.run(&[
        &["write", "report.tmp", "new"],
        &["rename", "report.tmp", "report.txt"],
        &["read", "report.txt"],
        &["write-unfinished", "report.txt", "newer"],
        &["read", "report.txt"],
        &["write-unfinished", "left-open.txt", "kept"],
    ]);
    assert_eq!(result.text(), json!(["", "", "new", "", "newer", ""]).to_string());
    assert_eq!(files.on_disk("left-open.txt"), "kept");
    assert_eq!(contents(&files.scratch.workspace).len(), 2);
}

#[test]
fn replacing_a_file_keeps_its_mode() {
    let mut files = Files::writer();
    let script = files.scratch.write("run.sh", "old");
    fs::set_permissions(&script, Permissions::from_mode(0o750)).unwrap();
    files.does(&["write", "run.sh", "new"]);
    assert_eq!(files.on_disk("run.sh"), "new");
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn ordinary_errors_keep_their_kinds_and_are_not_refusals() {
    let mut files = Files::writer();
    files.scratch.write("docs/a.txt", "a");
    files.link("circle", "circle");
    files.gives(&["read", "missing.txt"], MISSING);
    files.gives(&["write", "missing/a.txt", "a"], MISSING);
    files.gives(&["write-new", "docs/a.txt", "b"], "!AlreadyExists");
    files.gives(&["write", "docs", "b"], "!IsADirectory");
    files.gives(&["read", "docs"], "!IsADirectory");
    files.gives(&["list", "docs/a.txt"], "!NotADirectory");
    files.gives(&["remove-folder", "docs"], "!DirectoryNotEmpty");
    files.gives(&["read", "circle"], "!FilesystemLoop");
}

#[test]
fn links_that_stay_inside_are_followed() {
    let mut files = Files::writer();
    let real = files.scratch.write("real/a.txt", "a");
    files.link("folder", "real");
    files.link("relative", "folder/a.txt");
    files.link("absolute", text(&real));
    for path in ["folder/a.txt", "relative", "absolute"] {
        files.gives(&["read", path], "a");
        files.gives(&["describe", path], "file of 1");
        files.gives(&["canonicalize", path], text(&real));
    }
    files.gives(&["list", "folder"], "a.txt");
    files.gives(&["describe-link", "relative"], "link");
    files.gives(&["read-link", "relative"], "folder/a.txt");
    files.does(&["write", "relative", "b"]);
    files.gives(&["describe-link", "relative"], "link");
    files.does(&["remove", "relative"]);
    assert_eq!(files.on_disk("real/a.txt"), "b");
}

#[test]
fn a_granted_folder_is_made_on_its_first_write() {
    let mut files = Files::with(folder("out/reports", "write"));
    files.does(&["make-folders", "out/reports/2027"]);
    files.does(&["write", "out/reports/2027/a.txt", "a"]);
    assert_eq!(files.on_disk("out/reports/2027/a.txt"), "a");
    files.is_refused(&["write", "out/a.txt", "a"]);
}

#[test]
fn the_package_is_readable_and_never_writable() {
    let scratch = Scratch::new();
    write(scratch.package(guest("files"), json!({})).join("data/table.txt"), "table");
    let mut files = Files::patched(scratch, json!({"permissions": folder(".", "write")}));
    let table = "/.plugpen/package/data/table.txt";
    files.is_refused(&["write", table, "changed"]);
    files.is_refused(&["write", "/.plugpen/package/new.txt", "new"]);
    files.is_refused(&["remove", table]);
    files.is_refused(&["rename", table, "taken.txt"]);
    files.is_refused(&["hard-link", table, "linked.txt"]);
    files.is_refused(&["list", "/.plugpen/package/.."]);
    files.gives(&["list", "/.plugpen/package/data"], "table.txt");
    files.gives(&["read", table], "table");
    files.gives(&["read-bulk", "100", table], "table");
}

#[test]
fn bulk_reads_follow_the_same_rules() {
    let mut files = Files::with(folder("docs", "read"));
    for (path, content) in
        [("docs/a", "a"), ("docs/long", "123456"), ("docs/.env", "s"), ("b", "b")]
    {
        files.scratch.write(path, content);
    }
    write(files.scratch.sibling.join("marker"), "m");
    files.link("docs/inner", "a");
    files.link("docs/outer", "../../sibling/marker");
    for path in ["b", "docs/.env", "docs/outer", "../sibling/marker"] {
        let answer = files.step(&["read-bulk", "5", "docs/a", path, "docs/inner"]);
        assert_eq!(answer, (format!("a {DENIED} a"), true), "{path}");
    }
    let step = ["read-bulk", "5", "docs/long", "docs/none", "docs", "docs/a"];
    files.gives(&step, "!FileTooLarge !NotFound !IsADirectory a");
}

#[test]
fn a_bulk_read_of_many_files_keeps_their_order() {
    let mut files = Files::with(folder(".", "read"));
    let names: Vec<_> = (0..2500).map(|index| index.to_string()).collect();
    for name in &names {
        files.scratch.write(name, name);
    }
    let step: Vec<_> = ["read-bulk", "9"].into_iter().chain(names.iter().map(|n| &**n)).collect();
    files.gives(&step, &names.join(" "));
}

#[test]
fn a_bulk_read_gives_files_larger_than_it_reads_ahead() {
    let mut files = Files::with(folder(".", "read"));
    let sizes: Vec<_> =
        (0..200).map(|index| if index % 50 == 7 { 3 << 20 } else { index * 300 }).collect();
    let names: Vec<_> = (0..sizes.len()).map(|index| index.to_string()).collect();
    for (name, size) in names.iter().zip(&sizes) {
        files.scratch.write(name, vec![0; *size]);
    }
    let step: Vec<_> = ["size-bulk"].into_iter().chain(names.iter().map(|n| &**n)).collect();
    files.gives(&step, &format!("{sizes:?}"));
}

#[test]
fn bulk_reads_under_way_are_limited() {
    let mut files = Files::with(folder(".", "read"));
    files.scratch.write("a", "a");
    assert_has(&files.run(&[&["hold-bulk", "9", "a"]]).error(), "8 bulk reads at once");
    files.gives(&["hold-bulk", "8", "a"], "8");
}

#[test]
fn a_parent_step_after_a_link_starts_where_the_link_leads() {
    let mut files = Files::writer();
    files.scratch.write("store/package/index.js", "");
    files.scratch.write("store/a.txt", "beside the target");
    files.scratch.write("a.txt", "beside the link");
    files.link("package", "store/package");
    files.link("indirect", "package/../a.txt");
    for path in ["package/../a.txt", "indirect"] {
        let expected = files.on_disk(path);
        files.gives(&["read", path], &expected);
    }
}
