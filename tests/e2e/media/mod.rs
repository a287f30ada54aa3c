//! Media sources and their jobs.

mod component;
mod faults;
mod jobs;
mod openai;
mod scripts;
mod sources;
mod tools;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, wait_until, write};

/// A poll that is pending until [`Studio::open_gate`].
const GATED: &str =
    "return later(`return isOpen() ? done(file('a.txt')) : later(input.data.poll)`)";

impl Scratch {
    /// `plugpen media`, with words that are a space apart.
    fn media(&self, words: &str) -> Run {
        self.media_with(words, &[])
    }

    fn media_with(&self, words: &str, more: &[&str]) -> Run {
        let words =
            ["media"].into_iter().chain(words.split_whitespace()).chain(more.iter().copied());
        self.run(&words.collect::<Vec<_>>())
    }

    fn generate(&self, request: Value, options: &str) -> Run {
        self.media_with(&format!("generate {options}"), &[&request.to_string()])
    }

    /// Does `verb` to a job.
    fn with_job(&self, verb: &str, job: &Value) -> Run {
        self.media_with(verb, &[job["job_id"].as_str().unwrap()])
    }

    #[track_caller]
    fn job_until(&self, job: &Value, key: &str, value: &str) -> Value {
        let now = || self.with_job("jobs", job).succeeds().json();
        wait_until(value, || now()[key] == value);
        now()
    }
}

fn speech(text: &str) -> Value {
    json!({"kind": "tts", "text": text, "voice": "ann"})
}

/// A request that the studio answers by running `code`.
fn image(code: &str) -> Value {
    json!({"kind": "image", "prompt": "A pear", "options": {"code": code}})
}

#[track_caller]
fn content(job: &Value) -> String {
    let path = job["artifacts"][0]["saved_to"].as_str().unwrap_or_else(|| panic!("{job}"));
    fs::read_to_string(path).unwrap()
}

/// A home with the Node plugin `studio`: the provider `paint`, and the group `acme` with `acme-talk`.
struct Studio(Scratch);

impl std::ops::Deref for Studio {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Studio {
    fn new() -> Self {
        let studio = Self(crate::node::scratch_with(""));
        studio.install_as("studio", json!({}));
        studio
    }

    /// `patch` goes under `x-kiki`.
    fn install_as(&self, id: &str, patch: Value) {
        let (text, secret) = (json!({"type": "string"}), json!({"type": "string", "secret": true}));
        let tool = |name, takes_media| {
            let parameters = json!({"type": "object", "properties": {"code": text, "request": {"type": "object"}}});
            json!({"schemaVersion": 1, "name": name, "description": "Runs code.", "parameters": parameters, "mediaInputs": takes_media})
        };
        let provider = |id, kind| json!({"schemaVersion": 1, "id": id, "label": id, "kinds": [kind], "resumeVersion": 1});
        let properties = json!({
            "colour": text,
            "scriptSources": text,
            "acme__apiKey": secret,
            "acme__baseUrl": {"type": "string", "default": "https://acme.example"},
            "acme__model": text,
        });
        let mut kiki = json!({
            "engines": {"kiki": ">=0.4.0"},
            "entry": "./entry.mjs",
            "permissions": {"secrets": true},
            "settings": {"schemaVersion": 1, "schema": {"type": "object", "properties": properties}},
            "tools": [tool("run", false), tool("generate", true)],
            "mediaProviders": [provider("paint", "image"), provider("acme-talk", "tts")],
            "mediaSources": [{"id": "acme", "label": "Acme", "providerIds": ["acme-talk"], "settingsPrefix": "acme__", "legacyPluginId": "old-acme", "required": ["apiKey"]}],
        });
        kiki.as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
        let manifest = json!({"name": id, "version": "1.0.0", "description": self.root.join("steps"), "x-kiki": kiki});
        let files = [
            ("kimi.plugin.json", &*manifest.to_string()),
            ("entry.mjs", include_str!("studio.mjs")),
        ];
        self.install_from(&self.files(id, &files), &["--trust", "--enable"]).succeeds();
    }

    /// Each time that a provider's `method` ran.
    fn steps(&self, method: &str) -> Vec<Value> {
        let notes = fs::read_to_string(self.root.join("steps")).unwrap_or_default();
        let steps = notes.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        steps.filter(|step| step["method"] == method).collect()
    }

    #[track_caller]
    fn wait_for(&self, method: &str) -> Value {
        wait_until(method, || !self.steps(method).is_empty());
        self.steps(method).remove(0)
    }

    #[track_caller]
    fn start(&self, code: &str) -> Value {
        self.generate(image(code), "--background").succeeds().json()
    }

    fn open_gate(&self) {
        write(self.root.join("steps.gate"), "");
    }
}
