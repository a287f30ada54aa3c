//! Components in JavaScript and Python. Their builds install the pinned componentizers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Dev, edit, manifest};
use crate::support::{BUILD_PATIENCE, Scratch, assert_has, repository, run_within, write};

#[track_caller]
fn passes_its_cases(scratch: &Scratch, inner: &str) -> PathBuf {
    let folder = repository().join(inner);
    let committed = manifest(&folder);
    scratch.author("test", &folder, &[]).succeeds().says("ok ").says(" 0 failed");
    assert!(manifest(&folder) == committed, "{inner} has an old manifest; commit it as it is now");
    folder
}

#[test]
#[ignore = "needs Node"]
fn peer_the_javascript_sdk_passes_its_cases() {
    let scratch = Scratch::new();
    let sdk = passes_its_cases(&scratch, "tests/guests/javascript").join(".plugpen-build/sdk");
    let mut node = scratch.with_toolchains(scratch.program("node"));
    node.args(["--test", "component.test.js", "failures.test.js"]).env("PLUGPEN_SDK", sdk);
    run_within(
        BUILD_PATIENCE,
        node.current_dir(repository().join("guest-sdk/js/tests")),
        Vec::new(),
    )
    .succeeds();
}

#[test]
#[ignore = "needs Python"]
fn peer_the_python_sdk_and_its_example_pass_their_cases() {
    let scratch = Scratch::new();
    let python =
        passes_its_cases(&scratch, "tests/guests/python").join(".plugpen-build/venv/bin/python");
    let mut python = scratch.with_toolchains(scratch.program(python.to_str().unwrap()));
    python.args(["-B", "-m", "unittest"]).current_dir(repository().join("guest-sdk/python"));
    run_within(BUILD_PATIENCE, &mut python, Vec::new()).succeeds().never_says("Ran 0 tests");
    passes_its_cases(&Scratch::new(), "plugins-examples/python-outline");
}

#[test]
#[ignore = "needs Node"]
fn peer_the_node_example_gives_the_same_answers_with_no_trust() {
    let (sandboxed, trusted) = (Scratch::new(), Scratch::new());
    let folder = passes_its_cases(&sandboxed, "plugins-examples/todo-scan");
    sandboxed
        .author("pack", &folder, &["--output", "."])
        .succeeds()
        .says("entry.mjs, kimi.plugin.json, package.json, plugin.wasm");
    let archive = sandboxed.workspace.join("todo-scan-0.1.0.zip");
    sandboxed.install_from(&archive, &["--allow", "--enable"]).succeeds();
    assert_eq!(sandboxed.info("todo-scan")["access"], "sandboxed");

    // As Kiki sees it, with the same cases.
    let mut for_kiki = manifest(&folder);
    for_kiki.as_object_mut().unwrap().remove("x-plugpen").unwrap();
    let entry = trusted.files("todo-scan", &[("kimi.plugin.json", &for_kiki.to_string())]);
    for name in ["entry.mjs", "plugpen.test.toml"] {
        fs::copy(folder.join(name), entry.join(name)).unwrap();
    }
    trusted.author("test", &entry, &["--trust"]).succeeds().says("5 passed");
    assert_eq!(manifest(&entry), for_kiki);
}

/// Makes a hook and tests it, and then turns the same project into the tool, which `dev` watches.
fn from_nothing_to_an_archive(language: &str, source: &str, fault: &str) -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    let create = |folder: &Path, kind| {
        scratch
            .run(&["new", folder.to_str().unwrap(), "--language", language, "--kind", kind])
            .succeeds();
    };
    let (folder, tool) = (scratch.sibling.join("my plugins/hello"), scratch.sibling.join("hello"));
    create(&folder, "hook");
    scratch.author("test", &folder, &[]).succeeds().says("Installing").says(" 0 failed");

    // Moved in, so that the componentizer is installed only once.
    create(&tool, "tool");
    for name in [source, "kimi.plugin.json", "plugpen.test.toml"] {
        write(folder.join(name), fs::read(tool.join(name)).unwrap());
    }
    scratch.author("test", &folder, &[]).succeeds().never_says("Installing").says(" 0 failed");
    let pack = || scratch.author("pack", &folder, &["--json"]).succeeds().json();
    let packed = pack();
    assert_eq!(packed["files"], json!(["README.md", "kimi.plugin.json", "plugin.wasm"]));
    assert_eq!(pack()["sha256"], packed["sha256"]);

    let mut dev = Dev::start(&scratch, &mut scratch.author_command("dev", &folder, &[]));
    dev.says("Ready");
    let greet = |name: &str| scratch.call("hello", "greet", json!({"name": name}));
    assert_eq!(greet("you").text(), "Hello, you!");
    assert_has(&greet("").fails().stderr, "the name is empty");
    dev.says(source).says(&format!("| {fault}"));

    edit(&folder.join(source), "Hello,", "\"`Hello,");
    dev.says(source).says("Waiting for the next save");
    assert_eq!(greet("you").text(), "Hello, you!");
    (scratch, folder)
}

#[test]
#[ignore = "needs Node"]
fn peer_a_javascript_author_goes_from_nothing_to_an_archive() {
    let (scratch, folder) =
        from_nothing_to_an_archive("js", "index.js", "if (!name) throw new Error(");
    write(folder.join("credentials.json"), r#"{"token": "private"}"#);
    edit(&folder.join("index.js"), "\"`Hello,", "${keys.token}");
    let source = fs::read_to_string(folder.join("index.js")).unwrap();
    write(folder.join("index.js"), format!("import keys from './credentials.json';\n{source}"));
    scratch.build(&folder).fails().says("credentials.json is hidden or named like a secret");
}

#[test]
#[ignore = "needs Python"]
fn peer_a_python_author_goes_from_nothing_to_an_archive() {
    from_nothing_to_an_archive("python", "plugin.py", "raise ValueError(");
}
