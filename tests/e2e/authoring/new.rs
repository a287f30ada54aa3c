//! `plugpen new`.

use std::fs;

use serde_json::json;

use super::{manifest, new_project};
use crate::support::{Scratch, write};

#[test]
fn each_kind_passes_its_own_cases() {
    let scratch = Scratch::new();
    // Cargo would take a project that is below this for one of its members.
    write(scratch.sibling.join("Cargo.toml"), "[workspace]\n");
    for kind in ["tool", "hook", "im", "source", "skill"] {
        let folder = new_project(&scratch, &format!("1-new_{kind}"), kind);
        scratch.author("test", &folder, &[]).succeeds().says("ok ").says(" 0 failed");
        assert_eq!(manifest(&folder)["name"], format!("1-new_{kind}"));
        scratch.author("build", &folder, &[]).succeeds().never_says("warn");
    }
    assert_eq!(scratch.run(&["list", "--json"]).json(), json!([]));
}

#[test]
fn a_clone_gets_its_sdk_back_and_installs_with_no_question() {
    let scratch = Scratch::new();
    let folder = new_project(&scratch, "cloned", "tool");
    fs::remove_dir_all(folder.join(".plugpen-build")).unwrap();
    scratch.build(&folder).succeeds().says("greet");
    assert!(folder.join(manifest(&folder)["$schema"].as_str().unwrap()).is_file());
    scratch.install_from(&folder, &["--enable"]).succeeds().never_says("left out");
    assert_eq!(scratch.call("cloned", "greet", json!({"name": "you"})).text(), "Hello, you!");
}

#[test]
fn nothing_is_overwritten_and_a_refusal_leaves_nothing() {
    let scratch = Scratch::new();
    let notes = scratch.write("taken/README.md", "mine");
    scratch.write("file", "mine");
    fs::create_dir(scratch.workspace.join("empty")).unwrap();
    for name in ["taken", "taken/", "file", "empty"] {
        scratch.run(&["new", name]).fails().says("exists already");
    }
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
    assert_eq!(fs::read_dir(scratch.workspace.join("taken")).unwrap().count(), 1);

    for name in ["My Plugin", ".", ".."] {
        scratch.run(&["new", name]).fails().says("is not a plugin name");
    }
    for (language, kind) in [("js", "im"), ("python", "source")] {
        let words = ["new", "other", "--language", language, "--kind", kind];
        scratch.run(&words).fails().says("--language rust");
    }
    scratch.run(&["new", "other", "--language", "go"]).exits(2).says("rust, js or python");
    assert_eq!(fs::read_dir(&scratch.workspace).unwrap().count(), 3);
}
