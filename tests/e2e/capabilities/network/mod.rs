//! Network grants, tried by the guest `net` against servers that the tests start.

mod bounds;
mod connections;
mod names;
mod origins;
mod websocket;

use serde_json::{Value, json};

use crate::support::site::Site;
use crate::support::{Scratch, Server, ToolResult, assert_has, guest};

/// The guest, installed and served.
pub struct Net {
    pub server: Server,
    pub scratch: Scratch,
}

/// The manifest patch that grants these sites.
pub fn reaching(sites: &[&Site]) -> Value {
    json!({"permissions": {"network": Vec::from_iter(sites.iter().map(|site| &site.origin))}})
}

/// What the guest saw. It returns that backwards, so that the host cannot mask it on the way out.
pub fn seen(result: &str) -> String {
    result.chars().rev().collect()
}

impl Net {
    pub fn patched(patch: Value) -> Self {
        let scratch = Scratch::new();
        scratch.install(guest("net"), patch);
        Self { server: scratch.serve(), scratch }
    }

    /// Starts the server afresh with these variables.
    pub fn serve_with(&mut self, variables: &[(&str, &str)]) {
        self.server = Server::start(self.scratch.command(&["serve"]).envs(variables.to_owned()));
        self.server.initialize("2025-11-25");
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        self.server.call(&format!("net_{tool}"), arguments)
    }

    /// The status, headers and body of the response.
    #[track_caller]
    pub fn send(&mut self, request: Value) -> String {
        seen(&self.call("send", request).text())
    }

    #[track_caller]
    pub fn reaches(&mut self, url: &str) {
        assert_has(&self.send(json!({"url": url})), "\n\nhello");
    }

    /// Expects a request for `url` to fail, and the result to name `origin` as refused.
    #[track_caller]
    pub fn is_refused(&mut self, url: &str, origin: &str) {
        let error = self.call("send", json!({"url": url})).error();
        assert_has(&error, &format!("refused contacting {origin}"));
    }

    /// The guest's settings, environment and arguments.
    #[track_caller]
    pub fn surroundings(&mut self) -> Value {
        serde_json::from_str(&seen(&self.call("surroundings", json!({})).text())).unwrap()
    }

    #[track_caller]
    pub fn set(&self, key: &str, value: &str) {
        self.scratch.run(&["settings", "net", "set", key, value]).succeeds();
    }
}
