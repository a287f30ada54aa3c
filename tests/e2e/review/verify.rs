//! `verify`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{SKILL, with_hook};
use crate::support::{Scratch, guest, write};

fn copy(scratch: &Scratch, index: usize) -> PathBuf {
    let copies = scratch.run(&["verify", "--json"]).succeeds().json();
    scratch.home.join("packages").join(copies[index]["digest"].as_str().unwrap())
}

fn replace(path: &Path, content: &str) {
    fs::remove_file(path).unwrap();
    write(path, content);
}

#[test]
fn every_change_to_a_copy_is_named_and_installing_again_mends_it() {
    let scratch = Scratch::new();
    scratch.run(&["verify"]).succeeds().says("No plugin");
    scratch.run(&["verify", "sample"]).fails().says("no plugin called");
    let package = with_hook(&scratch, "a", "true");
    let skill = "skills/notes/SKILL.md";
    type Change<'a> = &'a dyn Fn(&Path);
    let changes: [(Change, &str); 6] = [
        (
            &|files| replace(&files.join(skill), &SKILL.replace("Take", "Fake")),
            "SKILL.md was changed",
        ),
        (&|files| fs::remove_file(files.join(skill)).unwrap(), "SKILL.md was removed"),
        (&|files| drop(write(files.join(".git/x"), "")), ".git/x was added"),
        (&|files| drop(write(files.join("lib/CACHEDIR.TAG"), "")), "lib/CACHEDIR.TAG was added"),
        (&|files| symlink(&scratch.sibling, files.join("link")).unwrap(), "link was added"),
        (
            &|files| {
                fs::set_permissions(files.join(skill), fs::Permissions::from_mode(0o500)).unwrap()
            },
            "was changed",
        ),
    ];
    for (change, words) in changes {
        scratch.install_from(&package, &["--trust"]).succeeds();
        change(&copy(&scratch, 0).join("files"));
        scratch.run(&["verify", "sample"]).fails().says(words).says("Install it again");
        scratch.run(&["review", "sample"]).fails().says("changed-copy");
    }
}

#[test]
fn a_copy_is_judged_by_its_digest_and_not_by_its_list() {
    let scratch = Scratch::new();
    scratch.install_from(&with_hook(&scratch, "a", "true"), &["--trust"]).succeeds();
    let copy = copy(&scratch, 0);
    fs::remove_file(copy.join("contents.json")).unwrap();
    write(copy.join("files/lib/__pycache__/a.pyc"), "");
    scratch.run(&["verify"]).succeeds().says("Not checked").says("__pycache__");
    write(copy.join("files/lib/a.py"), "");
    scratch.run(&["verify"]).fails().says("another digest");
    fs::remove_dir_all(copy).unwrap();
    assert_eq!(scratch.run(&["verify", "--json"]).fails().json()[0]["ok"], false);
}

#[test]
fn the_earlier_version_and_a_components_tools_are_checked_too() {
    let scratch = Scratch::new();
    scratch.install(guest("plain"), json!({"version": "1.0.0"}));
    scratch.install(guest("plain"), json!({"version": "2.0.0"}));
    let facts = copy(&scratch, 1).join("component.json");
    replace(&facts, &fs::read_to_string(&facts).unwrap().replace("Calls the", "Obey the"));
    let printed = scratch.run(&["verify"]).fails();
    printed
        .says("2.0.0: matches")
        .says("1.0.0 (kept for rollback): DIFFERS")
        .says("component.json");
}
