//! What `install` accepts as a package, and what it says about the rest.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use serde_json::json;
use walkdir::WalkDir;

use super::components::{beside, returning};
use super::each;
use crate::support::{Scratch, assert_has, guest, write};

#[test]
fn a_folder_is_copied_so_that_its_source_can_go() {
    let scratch = Scratch::new();
    let source = scratch.install(guest("basics"), json!({}));
    fs::remove_dir_all(source).unwrap();
    scratch.assert_echoes("basics");
}

#[test]
fn a_bare_component_is_named_after_its_file_and_needs_no_consent() {
    let scratch = Scratch::new();
    scratch.write("answer.wasm", wat::parse_str(returning(42)).unwrap());
    scratch.run(&["install", "answer.wasm", "--enable"]).succeeds();
    assert_eq!(scratch.info("answer")["permissions"], json!([]));
    assert_eq!(scratch.call_run("answer").text(), "42");
}

#[test]
fn a_bare_sdk_component_is_sent_to_build() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    scratch.install_from(&source.join("plugin.wasm"), &["--allow"]).fails().says("plugpen build");
    scratch.assert_nothing_is_installed();
}

#[test]
fn a_package_with_no_code_has_no_access() {
    let scratch = Scratch::new();
    scratch.write("notes/kimi.plugin.json", r#"{"name": "notes"}"#);
    scratch.run(&["install", "notes"]).succeeds();
    assert_eq!(scratch.info("notes")["access"], "none");
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    let scratch = Scratch::new();
    let wasm = |text: &str| wat::parse_str(text).unwrap();
    let good = wasm(&returning(1));
    let unknown_import = r#"(import "acme:shell/run" (instance (export "exec" (func))))"#;
    for (bytes, cause) in [
        (wasm("(module)"), "core WebAssembly module, not a component"),
        (b"#!/bin/sh\n".to_vec(), "not WebAssembly"),
        (Vec::new(), "not WebAssembly"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (wasm(&beside(unknown_import, "", "(i32.const 1)")), "acme:shell/run"),
        (wasm("(component)"), "exports no function"),
    ] {
        scratch.write("tool.wasm", bytes);
        scratch.run(&["install", "tool.wasm"]).fails().says("tool.wasm").says(cause);
        scratch.assert_nothing_is_installed();
    }
    scratch.write("tool.wasm", good);
    scratch.run(&["install", "tool.wasm"]).succeeds();
}

#[test]
fn an_oversized_component_is_refused_before_it_is_compiled() {
    let scratch = Scratch::new();
    let source = scratch.wat_package("huge", &returning(1), json!({}));
    let component = source.join("plugin.wasm");
    File::options().write(true).open(&component).unwrap().set_len(129 << 20).unwrap();
    for source in [&component, &source] {
        scratch.install_from(source, &[]).fails().says("limit of 128 MiB");
    }
    assert!(scratch.files_in("cache").is_empty());
    scratch.assert_nothing_is_installed();
}

#[test]
fn a_missing_source_manifest_or_component_is_named() {
    let scratch = Scratch::new();
    scratch.run(&["install", "./nowhere"]).fails().says("nowhere");
    scratch.run(&["install", "."]).fails().says("kimi.plugin.json");
    let source = scratch.wat_package("unbuilt", &returning(1), json!({}));
    fs::remove_file(source.join("plugin.wasm")).unwrap();
    let refused = scratch.install_from(&source, &[]).fails();
    refused.says("x-plugpen.component").says("plugin.wasm").says("plugpen build");
    scratch.assert_nothing_is_installed();
}

#[test]
fn a_broken_manifest_is_reported_at_the_authors_own_file() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({"limits": {"memoryMB": 512}}));
    let manifest = source.join("kimi.plugin.json");
    let install = || scratch.install_from(&source, &["--allow"]).fails();
    install().says(manifest.to_str().unwrap()).says("x-plugpen.limits").says("memoryMiB");
    write(&manifest, r#"{"name": "basics",}"#);
    install().says(manifest.to_str().unwrap()).says("line 1");
    scratch.assert_nothing_is_installed();
}

#[test]
fn a_link_inside_the_package_is_copied_and_any_other_is_dropped_and_reported() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    write(source.join("data/real.txt"), "inside");
    let outside = write(scratch.sibling.join("marker.txt"), "outside");
    symlink("data/real.txt", source.join("kept")).unwrap();
    let dropped = [
        ("to-file", &outside),
        ("to-folder", &scratch.sibling),
        ("dangling", &source.join("nothing")),
        ("circular", &source),
    ];
    for (name, target) in dropped {
        symlink(target, source.join(name)).unwrap();
    }

    let preview = scratch.install_from(&source, &["--allow", "--enable", "--json"]).succeeds();
    let warnings = each(&preview.json()["diagnostics"], "message").join("\n");
    let read = |name| {
        scratch.call("basics", "read", json!({"instead": format!("/.plugpen/package/{name}")}))
    };
    assert_eq!(read("kept").text(), "inside");
    for (name, _) in dropped {
        assert_has(&warnings, name);
        read(name).fails();
    }
    for entry in WalkDir::new(scratch.home.join("packages")).into_iter().map(Result::unwrap) {
        assert!(!entry.path_is_symlink() && entry.file_name() != "marker.txt", "{entry:?}");
    }
}

#[test]
fn a_component_that_is_a_link_out_of_the_package_is_not_followed() {
    let scratch = Scratch::new();
    let source = scratch.wat_package("linked", &returning(1), json!({}));
    let (component, outside) = (source.join("plugin.wasm"), scratch.sibling.join("plugin.wasm"));
    fs::rename(&component, &outside).unwrap();
    symlink(&outside, &component).unwrap();
    scratch.install_from(&source, &[]).fails().says("plugin.wasm").says("link");
    scratch.assert_nothing_is_installed();
}

#[test]
fn an_update_that_fails_leaves_the_old_version_running() {
    let scratch = Scratch::new();
    scratch.install_wat("tool", &returning(1), json!({})).succeeds();
    scratch.install_wat("tool", "(module)", json!({})).fails();
    assert_eq!(scratch.call_run("tool").text(), "1");
    scratch.install_wat("tool", &returning(2), json!({})).succeeds();
    assert_eq!(scratch.call_run("tool").text(), "2");
    // The current copy, and the one that `rollback` returns to.
    assert_eq!(scratch.files_in("packages").len(), 2);
}

#[test]
fn installs_at_the_same_moment_are_all_recorded() {
    let scratch = Scratch::new();
    let ids = ["a", "b", "c", "d", "e", "f"];
    std::thread::scope(|scope| {
        for id in ids {
            let scratch = &scratch;
            scope.spawn(move || scratch.install_wat(id, &returning(7), json!({})).succeeds());
        }
    });
    for id in ids {
        assert_eq!(scratch.call_run(id).text(), "7");
    }
}
