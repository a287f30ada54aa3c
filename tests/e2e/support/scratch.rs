//! Temporary folders that stand for one user's machine, and the binary run inside them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Guest, Run, guest, run};

/// The same in every scratch home, so that one home accepts what another compiled.
const CACHE_KEY: [u8; 32] = [7; 32];

pub struct Scratch {
    /// Holds the folders below side by side. Its path has no links in it.
    pub root: PathBuf,
    /// `PLUGPEN_HOME`.
    pub home: PathBuf,
    /// `HOME`.
    pub user_home: PathBuf,
    /// The current directory of every command.
    pub workspace: PathBuf,
    /// Out of every plugin's reach.
    pub sibling: PathBuf,
    _temporary: TempDir,
}

/// Writes a file, and the folders above it.
pub fn write(path: impl Into<PathBuf>, content: impl AsRef<[u8]>) -> PathBuf {
    let path = path.into();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn write_private(path: PathBuf, content: &[u8]) {
    let path = write(path, content);
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    fs::set_permissions(path.parent().unwrap(), Permissions::from_mode(0o700)).unwrap();
}

impl Scratch {
    pub fn new() -> Self {
        let temporary = tempfile::Builder::new().prefix("plugpen-e2e-").tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let [home, user_home, workspace, sibling] =
            ["home", "user", "workspace", "sibling"].map(|name| {
                fs::create_dir(root.join(name)).unwrap();
                root.join(name)
            });
        write_private(home.join("cache.key"), &CACHE_KEY);
        Self { root, home, user_home, workspace, sibling, _temporary: temporary }
    }

    /// A new scratch with the guest `name` installed as it is, and on.
    pub fn with(name: &str) -> Self {
        let scratch = Self::new();
        scratch.install(guest(name), json!({}));
        scratch
    }

    /// Writes a file in the workspace.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        write(self.workspace.join(path), content)
    }

    /// The binary, with nothing of the tester's environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_plugpen"));
        command.args(arguments);
        command
    }

    /// Another program, in the binary's surroundings.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PLUGPEN_HOME", &self.home).env("HOME", &self.user_home);
        command.current_dir(&self.workspace);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.command(arguments), "")
    }

    /// `plugpen info --json`.
    #[track_caller]
    pub fn info(&self, id: &str) -> Value {
        self.run(&["info", id, "--json"]).succeeds().json()
    }

    /// `plugpen call`.
    pub fn call(&self, id: &str, tool: &str, arguments: Value) -> Run {
        run(&mut self.command(&["call", id, tool, "-"]), arguments.to_string())
    }

    /// `plugpen call --json`, whatever its exit status.
    pub fn call_json(&self, id: &str, tool: &str, arguments: Value) -> Value {
        run(&mut self.command(&["call", "--json", id, tool, "-"]), arguments.to_string()).json()
    }

    /// Writes `guest` as a package in a folder named after the plugin, and returns the folder.
    ///
    /// `patch` is merged into the manifest, where its keys `permissions`, `limits`, `settings`
    /// and `tools` go under `x-plugpen`.
    pub fn package(&self, guest: &Guest, patch: Value) -> PathBuf {
        let mut manifest = guest.manifest.clone();
        for (key, value) in patch.as_object().unwrap() {
            match key.as_str() {
                "permissions" | "limits" | "settings" | "tools" => {
                    manifest["x-plugpen"][key] = value.clone();
                }
                _ => manifest[key] = value.clone(),
            }
        }
        let folder = self.root.join("sources").join(manifest["name"].as_str().unwrap());
        write(folder.join("kimi.plugin.json"), format!("{manifest:#}"));
        write(folder.join("plugin.wasm"), &guest.component);
        self.seed_cache(guest);
        folder
    }

    /// Installs what [`Self::package`] writes, with consent, and turns it on.
    #[track_caller]
    pub fn install(&self, guest: &Guest, patch: Value) -> PathBuf {
        let folder = self.package(guest, patch);
        self.install_from(&folder, &["--allow", "--enable"]).succeeds();
        folder
    }

    /// Writes `files` as the package `id`, and returns its folder.
    pub fn files(&self, id: &str, files: &[(&str, &str)]) -> PathBuf {
        let folder = self.root.join("sources").join(id);
        files.iter().for_each(|(path, content)| drop(write(folder.join(path), content)));
        folder
    }

    pub fn install_from(&self, source: &Path, options: &[&str]) -> Run {
        run(self.command(&["install"]).arg(source).args(options), "")
    }

    pub fn seed_cache(&self, guest: &Guest) {
        for (name, content) in &guest.compiled {
            let path = self.home.join("cache").join(name);
            // A running server may have the file mapped.
            if !path.exists() {
                write_private(path, content);
            }
        }
    }
}
