//! `plugpen web` and its REST API. Each reply is also held against the OpenAPI document.

mod audit;
mod chats;
mod command;
mod history;
mod installs;
mod marketplace;
mod media;
mod panels;
mod scopes;
mod settings;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::http::Listening;
use crate::support::{Scratch, assert_has};

const INVALID: u64 = 40001;
const NOT_FOUND: u64 = 40409;
const NO_SUCH_PLUGIN: u64 = 40419;
const FEATURE_OFF: u64 = 40925;

struct Web {
    server: Listening,
    document: Value,
}

/// An envelope.
struct Answer(Value);

impl Scratch {
    /// Its marketplace is the file `marketplace.json` in the sibling folder.
    fn web_command(&self, options: &[&str]) -> Command {
        let mut command = self.command(&[&["web"], options].concat());
        command.env("PLUGPEN_MARKETPLACE_URL", self.sibling.join("marketplace.json"));
        command.stderr(Stdio::null());
        command
    }

    fn web(&self) -> Web {
        let server = Listening::start(&mut self.web_command(&["--no-open"]));
        Web { document: server.get("/api/openapi.json").is(200).json(), server }
    }

    /// A package of `manifest` and `files`.
    pub fn declare(&self, manifest: Value, files: &[(&str, &str)]) -> PathBuf {
        let text = manifest.to_string();
        let files = [&[("kimi.plugin.json", &*text)], files].concat();
        self.files(manifest["name"].as_str().unwrap(), &files)
    }
}

/// Whether `path` is one of the document's `route`.
fn is_of(route: &str, path: &str) -> bool {
    let pieces = |text: &str| -> Vec<String> { text.split(['/', ':']).map(Into::into).collect() };
    let (route, path) = (pieces(route), pieces(path.split('?').next().unwrap()));
    route.len() == path.len() && route.iter().zip(path).all(|(a, b)| a.starts_with('{') || *a == b)
}

impl Web {
    #[track_caller]
    fn get(&self, path: &str) -> Answer {
        let path = format!("/api{path}");
        self.checked("get", &path, self.server.get(&path).is(200).json())
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Answer {
        let path = format!("/api{path}");
        self.checked("post", &path, self.server.post(&path, body).is(200).json())
    }

    #[track_caller]
    fn checked(&self, method: &str, path: &str, reply: Value) -> Answer {
        let routes = self.document["paths"].as_object().unwrap().iter();
        let routes = routes.filter(|(route, item)| is_of(route, path) && item[method].is_object());
        let (_, item) = routes.min_by_key(|(route, _)| route.matches('{').count()).unwrap();
        let described = &item[method]["responses"]["200"]["content"]["application/json"]["schema"];
        let schema = json!({"allOf": [described], "components": self.document["components"]});
        if let Err(error) = jsonschema::validator_for(&schema).unwrap().validate(&reply) {
            panic!("{path} does not answer as described: {error}");
        }
        Answer(reply)
    }

    /// Previews `wanted`, and installs it with the fields of `more`.
    #[track_caller]
    fn install(&self, mut wanted: Value, more: Value) -> Answer {
        let plan = self.post("/plugins:preview", wanted.clone()).data();
        wanted["fingerprint"] = plan["fingerprint"].clone();
        wanted.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.post("/plugins", wanted)
    }
}

impl Answer {
    #[track_caller]
    fn data(mut self) -> Value {
        assert_eq!(self.0["code"], 0, "{}", self.0);
        self.0["data"].take()
    }

    /// Returns its details.
    #[track_caller]
    fn fails(mut self, code: u64, words: &str) -> Value {
        assert_eq!(self.0["code"], code, "{}", self.0);
        assert_has(self.0["msg"].as_str().unwrap(), words);
        self.0["data"].take()
    }
}

/// The field `key` of each item.
#[track_caller]
fn each(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}
