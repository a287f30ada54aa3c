//! The manifest parser and its pure checks. Nothing here opens a connection.

mod addresses;
mod agents;
mod claude;
mod consent;
mod contributions;
mod dependencies;
mod diagnostics;
mod flows;
mod frontmatter;
mod generated;
mod matchers;
mod origins;
mod packages;
mod skills;
mod text;

use std::fs;

use plugpen_manifest::{Diagnostics, Manifest, ManifestFile};
use serde_json::Value;
use tempfile::TempDir;

fn parse(bytes: &[u8]) -> Result<Manifest, Diagnostics> {
    ManifestFile::parse("kimi.plugin.json".into(), bytes)?.try_into()
}

/// A usable manifest with these keys and a name.
fn manifest(mut keys: Value) -> Manifest {
    keys["name"] = "example".into();
    parse(keys.to_string().as_bytes()).unwrap()
}

/// A folder with these files and their contents.
fn package(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

fn keys(manifest: &Manifest) -> Vec<String> {
    manifest.requests().into_iter().map(|request| request.key).collect()
}

/// The kind and name of all that the package adds.
fn listed(root: &TempDir) -> Vec<String> {
    let all = Manifest::load(root.path()).unwrap().contributions(root.path());
    all.iter().map(|item| format!("{:?} {}", item.kind, item.name)).collect()
}

/// A manifest with every kind of contribution outside `x-plugpen`.
const EVERY_PART: &str = include_str!("ui/every-part.json");

/// A manifest with every key under `x-plugpen`.
const COMPLETE: &str = include_str!("ui/complete.json");
