//! A user's machine, with tiny packages that say which release they are.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, Server, run, write};

pub struct Machine(Scratch);

impl Deref for Machine {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self(Scratch::new());
        write(machine.marketplace(), r#"{"plugins": []}"#);
        machine
    }

    /// A new machine with release 1 of each plugin installed and on.
    pub fn with(ids: &[&str]) -> Self {
        let machine = Self::new();
        for id in ids {
            machine.install(&machine.release(id, 1), &["--enable"]).succeeds();
        }
        machine
    }

    /// Local, so that a source that has gone can never be looked up on the internet.
    fn marketplace(&self) -> PathBuf {
        self.root.join("marketplace.json")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.0.command(arguments);
        command.env("PLUGPEN_MARKETPLACE_URL", self.marketplace());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.command(arguments), "")
    }

    pub fn install(&self, source: &Path, options: &[&str]) -> Run {
        run(self.command(&["install"]).arg(source).args(options), "")
    }

    /// Installs release `number` of `id`, which needs no consent.
    #[track_caller]
    pub fn update_to(&self, id: &str, number: u32) {
        self.install(&self.release(id, number), &[]).succeeds();
    }

    pub fn source(&self, id: &str) -> PathBuf {
        self.root.join("sources").join(id)
    }

    /// Writes version `number`.0.0 of `id`, whose tool `run` returns `number`.
    pub fn release(&self, id: &str, number: u32) -> PathBuf {
        self.release_with(id, number, json!({}))
    }

    /// Like [`Self::release`], with `patch` merged into the manifest.
    pub fn release_with(&self, id: &str, number: u32, patch: Value) -> PathBuf {
        let component = format!(
            r#"(component
                (core module $main (func (export "run") (result i32) (i32.const {number})))
                (core instance $main (instantiate $main))
                (func (export "run") (result u32) (canon lift (core func $main "run"))))"#
        );
        let folder = self.wat_package(id, &component, json!({}));
        patch_manifest(&folder, json!({"version": format!("{number}.0.0")}));
        patch_manifest(&folder, patch);
        folder
    }

    /// Writes version `number`.0.0 of `id`, with one skill and `patch` merged into its manifest.
    pub fn text_release(&self, id: &str, number: u32, patch: Value) -> PathBuf {
        let folder = self.source(id);
        let manifest =
            json!({"name": id, "version": format!("{number}.0.0"), "skills": "./skills/"});
        write(folder.join("kimi.plugin.json"), manifest.to_string());
        write(
            folder.join("skills/greet/SKILL.md"),
            "---\nname: greet\ndescription: Greets.\n---\nHi.\n",
        );
        patch_manifest(&folder, patch);
        folder
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<String> {
        texts(&self.run(&["list", "--json"]).succeeds().json(), "id")
    }

    /// Checks that `id` is recorded as release `number`, and that this is the code that runs.
    #[track_caller]
    pub fn assert_runs(&self, id: &str, number: u32) {
        assert_eq!(self.call_run(id).text(), number.to_string());
        assert_eq!(self.info(id)["version"], format!("{number}.0.0"));
    }

    /// The folder of the managed copy that new calls use.
    pub fn copy_of(&self, id: &str) -> PathBuf {
        self.home.join("packages").join(self.info(id)["digest"].as_str().unwrap())
    }

    /// How many managed copies there are, finished or not.
    pub fn copies(&self) -> usize {
        fs::read_dir(self.home.join("packages")).map_or(0, Iterator::count)
    }

    #[track_caller]
    pub fn assert_is_empty(&self) {
        assert_eq!((self.ids(), self.copies()), (Vec::new(), 0));
    }
}

pub fn patch_manifest(folder: &Path, patch: Value) {
    edit_json(&folder.join("kimi.plugin.json"), |manifest| merge(manifest, patch));
}

pub fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut value);
    write(path, format!("{value:#}"));
}

fn merge(target: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) if target.is_object() => {
            fields.into_iter().for_each(|(key, value)| merge(&mut target[key], value));
        }
        other => *target = other,
    }
}

/// The text under `key` in each item of a JSON array.
#[track_caller]
pub fn texts(items: &Value, key: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().into()).collect()
}

pub fn served(server: &mut Server) -> Vec<String> {
    texts(&server.tools().into(), "name")
}

/// A manifest's patch for a hook that runs `command`.
pub fn hook(command: &str) -> Value {
    json!({"hooks": [{"event": "SessionStart", "command": command}]})
}

/// A manifest's patch that asks for these origins.
pub fn reaching(origins: &[&str]) -> Value {
    json!({"x-plugpen": {"permissions": {"network": origins}}})
}

/// A manifest's patch that describes the tool `run`.
pub fn described(description: &str) -> Value {
    json!({"x-plugpen": {"tools": [{"name": "run", "description": description}]}})
}
