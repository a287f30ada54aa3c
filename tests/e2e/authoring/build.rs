//! `plugpen build`, on a plugin that an author has just written.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use super::manifest;
use crate::support::{Scratch, guest, repository, run, write};

const SOURCE: &str = r#"
use plugpen_sdk::{ReadFile, Result, export, tool};

/// Count a file's lines.
#[tool]
fn count(/** The file to count. */ file: ReadFile, skip: Option<u8>) -> Result<String> {
    Ok(std::fs::read_to_string(file)?.lines().skip(skip.unwrap_or(0).into()).count().to_string())
}

export!(count);
"#;

/// With the guests' lock file and profile, so that their build of the SDK serves here too.
fn project(scratch: &Scratch, name: &str, source: &str) -> PathBuf {
    let (folder, guests) = (scratch.sibling.join(name), repository().join("tests/guests"));
    let workspace = fs::read_to_string(guests.join("Cargo.toml")).unwrap();
    let profile = &workspace[workspace.find("[profile.release]").unwrap()..];
    let sdk = repository().join("guest-sdk/rust");
    let package = format!("[package]\nname = {name:?}\nedition = \"2024\"\n");
    let dependencies = format!("[dependencies]\nplugpen-sdk.path = {sdk:?}\n");
    write(folder.join("Cargo.toml"), format!("{package}{dependencies}{profile}"));
    write(folder.join("Cargo.lock"), fs::read(guests.join("Cargo.lock")).unwrap());
    write(folder.join("src/lib.rs"), source);
    folder
}

#[test]
fn the_definitions_come_from_the_code_and_the_rest_from_the_author() {
    let scratch = Scratch::new();
    let folder = project(&scratch, "line_count", SOURCE);
    scratch.build(&folder).succeeds().says("count");
    let mut written = manifest(&folder);
    assert_eq!(written["name"], "line-count");
    let tools = written["x-plugpen"]["tools"].clone();
    assert_eq!((&tools[0]["description"], tools.get(1)), (&json!("Count a file's lines."), None));
    assert_eq!(tools[0]["parameters"]["required"], json!(["file"]));
    assert_eq!(tools[0]["parameters"]["properties"]["file"]["description"], "The file to count.");
    assert_eq!(
        tools[0]["accesses"],
        json!([{"kind": "file", "operation": "read", "path": "$.file"}])
    );

    written["license"] = json!("MIT");
    written["x-plugpen"]["limits"] = json!({"memoryMiB": 64});
    let mut stale = written.clone();
    stale["x-plugpen"]["tools"] = json!([{"name": "gone", "description": "Removed since."}]);
    write(folder.join("kimi.plugin.json"), stale.to_string());
    scratch.build(&folder).succeeds();
    assert_eq!(manifest(&folder), written);

    scratch.install_from(&folder, &["--allow", "--enable"]).succeeds();
    scratch.write("three.txt", "a\nb\nc\n");
    assert_eq!(scratch.call("line-count", "count", json!({"file": "three.txt"})).text(), "3");
}

#[test]
fn a_build_that_fails_says_why_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.build(&scratch.workspace).fails().says("Cargo.toml");

    let folder = project(&scratch, "misspelt", &SOURCE.replace("lines()", "linez()"));
    scratch.build(&folder).fails().says("linez").says("src/lib.rs");
    assert!(!folder.join("kimi.plugin.json").exists() && !folder.join("plugin.wasm").exists());

    let broken = write(folder.join("kimi.plugin.json"), "{\"name\": ");
    scratch.build(&folder).fails().says("kimi.plugin.json").says("not valid JSON");
    assert_eq!(fs::read_to_string(broken).unwrap(), "{\"name\": ");
}

#[test]
fn what_the_code_no_longer_has_leaves_the_manifest() {
    let scratch = Scratch::new();
    let hook =
        "#[plugpen_sdk::hook(Stop, fail_closed)]\nfn watch(_: plugpen_sdk::hooks::Stop) {}\n";
    let folder = project(&scratch, "changing", SOURCE);
    let defined = |source: &str| {
        write(folder.join("src/lib.rs"), source);
        scratch.build(&folder).succeeds();
        let extension = manifest(&folder)["x-plugpen"].take();
        (extension.get("tools").is_some(), extension.get("hooks").cloned())
    };
    let hooks = json!([{"event": "Stop", "failClosed": true}]);
    assert_eq!(defined(SOURCE), (true, None));
    assert_eq!(
        defined(&format!("{hook}plugpen_sdk::export!(hooks = watch);")),
        (false, Some(hooks))
    );
    assert_eq!(defined(SOURCE), (true, None));
}

#[test]
fn a_missing_or_old_toolchain_is_named_with_the_way_to_get_it() {
    let scratch = Scratch::new();
    let programs = scratch.sibling.join("bin");
    let build = |name: &str| run(scratch.command(&["build", name]).env("PATH", &programs), "");
    let provide = |name: &str, script: &str| {
        let program = write(programs.join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
    };
    for (language, advice) in
        [("rust", "rustup.rs"), ("js", "nodejs.org"), ("python", "python.org")]
    {
        scratch.run(&["new", language, "--language", language]).succeeds();
        build(language).fails().says("cannot run").says(advice);
    }
    provide("node", "echo v18.20.4");
    provide("python3", "echo Python 3.9.18");
    build("js").fails().says("v18.20.4").says("20.19 or later");
    build("python").fails().says("3.9.18").says("3.11 or later");
    provide("node", "echo v22.1.0");
    build("js").fails().says("cannot run npm");

    provide("cargo", "exit 101");
    provide("rustc", "echo /nowhere");
    build("rust").fails().says("rustup target add wasm32-wasip2");
    provide("rustc", "echo /");
    build("rust").fails().says("reports above").never_says("rustup");
}

#[test]
fn another_toolchains_component_gives_its_definitions_too() {
    let scratch = Scratch::new();
    let basics = guest("basics");
    let tools = json!([{"name": "gone", "description": "Removed since."}]);
    let folder = scratch.package(basics, json!({"tools": tools}));
    scratch.build(&folder).succeeds().says("differed from the code in tools.gone");
    assert_eq!(manifest(&folder), basics.manifest);
    scratch.build(&folder).succeeds().never_says("differed");

    let needy = r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#;
    write(folder.join("plugin.wasm"), wat::parse_str(needy).unwrap());
    scratch.build(&folder).fails().says("acme:db/query").says("drop the library");
    fs::remove_file(folder.join("plugin.wasm")).unwrap();
    scratch.build(&folder).fails().says("plugin.wasm is missing");
}

#[test]
fn a_file_that_is_no_component_is_never_replaced() {
    let scratch = Scratch::new();
    let folder = project(&scratch, "line_count", SOURCE);
    let written = json!({"name": "line-count", "x-plugpen": {"component": "./src/lib.rs"}});
    write(folder.join("kimi.plugin.json"), written.to_string());
    scratch.build(&folder).fails().says("src/lib.rs, which is not a component");
    assert_eq!(fs::read_to_string(folder.join("src/lib.rs")).unwrap(), SOURCE);
}
