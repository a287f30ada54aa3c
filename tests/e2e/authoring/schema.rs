//! `plugpen schema`.

use std::path::Path;
use std::{env, fs};

use jsonschema::Validator;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Scratch, repository};

fn validator() -> Validator {
    jsonschema::validator_for(&Scratch::new().run(&["schema"]).succeeds().json()).unwrap()
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Returns how many manifests it checked.
fn accept_all(folder: &Path, is_manifest: fn(&Path) -> bool) -> usize {
    let validator = validator();
    let walk =
        WalkDir::new(folder).into_iter().filter_entry(|it| it.file_name() != ".plugpen-build");
    let paths: Vec<_> =
        walk.map(|entry| entry.unwrap().into_path()).filter(|it| is_manifest(it)).collect();
    let problems = paths.iter().filter_map(|path| {
        let error = validator.validate(&read(path)).err()?.instance_path().to_string();
        Some(format!("{}: {error}", path.display()))
    });
    assert_eq!(problems.collect::<Vec<_>>(), [""; 0]);
    paths.len()
}

#[test]
fn it_accepts_our_manifests() {
    for folder in ["plugins-examples", "runtime/author/kit/templates", "tests/guests"] {
        assert!(accept_all(&repository().join(folder), |it| it.ends_with("kimi.plugin.json")) >= 5);
    }
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_the_schema_accepts_real_manifests() {
    let corpus = env::var_os("PLUGPEN_CORPUS").expect("PLUGPEN_CORPUS is set");
    let is_manifest = |path: &Path| path.extension().is_some_and(|ending| ending == "json");
    assert!(accept_all(&Path::new(&corpus).join("manifests"), is_manifest) >= 18);
}

#[test]
fn it_refuses_what_plugpen_refuses() {
    let (validator, cases) = (validator(), repository().join("runtime/manifest/tests/manifest/ui"));
    let case = |name: &str| read(&cases.join(name).with_extension("json"));
    assert!(validator.is_valid(&case("complete")));
    for name in [
        "component-missing",
        "extension-newer",
        "extension-not-an-object",
        "extension-unknown-key",
        "folder-as-text",
        "folder-unknown-access",
        "hooks-with-faults",
        "limit-too-high",
        "limit-unknown",
        "name-missing",
        "name-with-a-path",
        "network-not-a-list",
        "tool-description-missing",
        "version-not-text",
    ] {
        assert!(!validator.is_valid(&case(name)), "{name}");
    }
    let depending =
        json!({"name": "a", "x-plugpen": {"component": "a.wasm", "dependencies": {"b": "^1"}}});
    assert!(validator.is_valid(&depending));
}
