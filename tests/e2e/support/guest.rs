//! Guests, each built from source by `plugpen build` once in a test process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;

use super::run::run_within;
use super::{Run, Scratch, repository};

/// Cargo may have to build the SDK first, or wait for another build.
pub const BUILD_PATIENCE: Duration = Duration::from_secs(900);

pub struct Guest {
    pub manifest: Value,
    pub component: Vec<u8>,
    /// The cache's files for it, by name, which spare each test seconds of compiling.
    pub(super) compiled: Vec<(PathBuf, Vec<u8>)>,
}

/// The guest in `tests/guests/NAME`.
pub fn guest(name: &str) -> &'static Guest {
    built_once(repository().join("tests/guests").join(name))
}

/// The plugin in `plugins-examples/NAME`.
pub fn example(name: &str) -> &'static Guest {
    built_once(repository().join("plugins-examples").join(name))
}

fn built_once(folder: PathBuf) -> &'static Guest {
    static GUESTS: Mutex<BTreeMap<PathBuf, &OnceLock<Guest>>> = Mutex::new(BTreeMap::new());
    let slot =
        *GUESTS.lock().unwrap().entry(folder.clone()).or_insert_with(|| Box::leak(Box::default()));
    slot.get_or_init(|| build(&folder))
}

fn build(folder: &Path) -> Guest {
    let scratch = Scratch::new();
    let path = folder.join("kimi.plugin.json");
    let committed = fs::read_to_string(&path).unwrap();
    scratch.build(folder).succeeds();
    let manifest = fs::read_to_string(&path).unwrap();
    assert!(manifest == committed, "{} was out of date; commit it as it is now", path.display());
    let compiled = fs::read_dir(scratch.home.join("cache")).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (entry.file_name().into(), fs::read(entry.path()).unwrap())
    });
    Guest {
        manifest: serde_json::from_str(&manifest).unwrap(),
        component: fs::read(folder.join("plugin.wasm")).unwrap(),
        compiled: compiled.collect(),
    }
}

impl Scratch {
    pub fn build(&self, folder: &Path) -> Run {
        self.author("build", folder, &[])
    }

    /// Runs one of the commands for authors.
    pub fn author(&self, verb: &str, folder: &Path, options: &[&str]) -> Run {
        run_within(BUILD_PATIENCE, &mut self.author_command(verb, folder, options), Vec::new())
    }

    pub fn author_command(&self, verb: &str, folder: &Path, options: &[&str]) -> Command {
        let mut command = self.with_toolchains(self.command(&[verb]));
        command.arg(folder).args(options);
        command
    }

    /// Gives `command` the tester's own toolchains, but none of the host's flags.
    pub fn with_toolchains(&self, mut command: Command) -> Command {
        command
            .envs(env::vars_os().filter(|(name, _)| !name.to_string_lossy().contains("RUSTFLAGS")))
            .env("PLUGPEN_HOME", &self.home)
            .env("CARGO_TARGET_DIR", repository().join("target/guests"));
        command
    }
}
