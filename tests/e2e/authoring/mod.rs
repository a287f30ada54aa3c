//! What an author does: `new`, `build`, `dev`, `test` and `pack`.

mod build;
mod cases;
mod dev;
mod languages;
mod new;
mod pack;
mod schema;
mod tutorial;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{BUILD_PATIENCE, Scratch, repository, wait_within};

/// A new Rust project. It has the guests' lock file, so that their build of the SDK's libraries
/// serves here too.
fn new_project(scratch: &Scratch, name: &str, kind: &str) -> PathBuf {
    let folder = scratch.sibling.join("my plugins").join(name);
    scratch.run(&["new", folder.to_str().unwrap(), "--kind", kind]).succeeds();
    if kind != "skill" {
        fs::copy(repository().join("tests/guests/Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    }
    folder
}

fn manifest(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("kimi.plugin.json")).unwrap()).unwrap()
}

#[track_caller]
fn edit(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{} lacks {old:?}", file.display());
    fs::write(file, text.replace(old, new)).unwrap();
}

/// A running `plugpen dev`, which is killed when dropped.
struct Dev {
    process: Child,
    output: PathBuf,
    /// How much of the output has been waited for.
    seen: usize,
}

impl Dev {
    fn start(scratch: &Scratch, command: &mut Command) -> Self {
        let output = scratch.root.join("dev-output");
        let file = File::create(&output).unwrap();
        let command = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        Self { process: command.spawn().unwrap(), output, seen: 0 }
    }

    /// Waits until it prints `part`, after what it was last expected to print.
    #[track_caller]
    fn says(&mut self, part: &str) -> &mut Self {
        let mut printed = String::new();
        let has_come = wait_within(BUILD_PATIENCE, || {
            let has_ended = self.process.try_wait().unwrap().is_some();
            printed = fs::read_to_string(&self.output).unwrap();
            has_ended || printed[self.seen..].contains(part)
        });
        let place = printed[self.seen..].find(part).filter(|_| has_come);
        self.seen +=
            place.unwrap_or_else(|| panic!("dev did not say {part:?}:\n{printed}")) + part.len();
        self
    }
}

impl Drop for Dev {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
