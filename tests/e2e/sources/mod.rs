//! Where plugins come from: archives, downloads, GitHub, OCI registries and marketplaces.

mod archives;
mod downloads;
mod github;
mod marketplaces;
mod oci;
mod package;
mod registry;
mod web;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Authority, Run, Scratch, run, write};
use web::Web;

/// A scratch machine whose only way out is a proxy that plays the internet.
struct Machine {
    scratch: Scratch,
    internet: Web,
    certificates: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let (scratch, authority) = (Scratch::new(), Authority::new("the test's authority"));
        let certificates = write(scratch.root.join("authority.pem"), authority.pem());
        Self { scratch, internet: Web::internet(&authority), certificates }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.scratch.command(arguments);
        command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &self.internet.site.origin)));
        command.env("SSL_CERT_FILE", &self.certificates);
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        run(&mut self.command(arguments), "")
    }

    fn install(&self, source: &str, options: &[&str]) -> Run {
        self.run(&[&["install", source, "--allow"], options].concat())
    }

    /// Expects the install to fail and to leave nothing behind.
    #[track_caller]
    fn refuses(&self, source: &str, options: &[&str]) -> Run {
        let before = self.stored();
        let refusal = self.install(source, options).fails();
        assert_eq!(self.stored(), before, "{refusal}");
        refusal
    }

    fn info(&self, id: &str) -> Value {
        self.scratch.info(id)
    }

    /// What `sync --write` pins the only plugin to.
    fn locked(&self, id: &str) -> Value {
        self.run(&["enable", id]).succeeds();
        self.run(&["sync", "--write"]).succeeds();
        let lock = fs::read(self.scratch.workspace.join("plugpen.lock")).unwrap();
        serde_json::from_slice::<Value>(&lock).unwrap()["plugins"][0].take()
    }

    /// Everything under the home's `packages`.
    fn stored(&self) -> Vec<PathBuf> {
        let walk = WalkDir::new(self.scratch.home.join("packages")).sort_by_file_name();
        walk.min_depth(1).into_iter().flatten().map(|entry| entry.into_path()).collect()
    }

    fn stored_file(&self, inner: &str) -> Option<PathBuf> {
        self.stored().into_iter().find(|path| path.ends_with(inner))
    }
}
