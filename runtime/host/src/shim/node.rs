//! How a Node entry is started, and what it is told of its surroundings.

use std::path::{Path, PathBuf};
use std::time::Duration;

use plugpen_manifest::kiki::{self, Kiki};
use serde_json::{Map, Value};
use tokio::process::Command;

use super::definitions::Declared;
use super::life::Launch;
use super::runner::{Runner, find_program};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::home::create_private_folder;
use crate::host::Shared;
use crate::proxy::Filter;
use crate::shell;

pub(super) const RUNNER: Runner = Runner {
    files: &[("runner.cjs", include_str!("runner.cjs")), ("im.cjs", include_str!("im.cjs"))],
};
const OLDEST_NODE: u32 = 20;
const VERSION_PATIENCE: Duration = Duration::from_secs(5);

/// What the user saved, as Kiki hands it over: with secrets in clear, and without defaults.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct EntrySettings {
    pub values: Map<String, Value>,
    pub secrets: Vec<String>,
}

impl EntrySettings {
    /// Has `filter` mask the secrets in all that the entry prints and returns.
    pub fn hide_in(&self, filter: &Filter) {
        self.secrets.iter().for_each(|secret| filter.hide(secret));
    }
}

impl Entry {
    /// Its Node entry, unless it has none or a component runs in its place.
    pub fn node(&self) -> Option<(&Kiki, &kiki::Entry)> {
        let kiki = self.plugin.package().ok()?.manifest.kiki.as_ref()?;
        Some((kiki, kiki.entry.as_ref()?))
    }

    pub(super) fn node_entry(&self) -> Result<(&Kiki, &kiki::Entry)> {
        let id = &self.record.id;
        self.plugin.package()?;
        let node = self.node().ok_or_else(|| Error::NotFound(format!("{id} has no Node entry")))?;
        self.record.check_trusted().map(|()| node)
    }

    /// Whether it is an App, which lives in the daemon.
    pub fn is_app(&self) -> bool {
        self.record.is_trusted() && self.node().is_some_and(|(_, entry)| entry.app)
    }

    /// What the entry takes for Kiki's home. Each plugin and source has its own.
    pub fn kiki_home(&self) -> PathBuf {
        self.plugin.data.join("kiki")
    }

    /// Where Kiki would put its `dataDir` in that home, since its tools work that out themselves.
    pub fn data_folder(&self) -> Result<PathBuf> {
        let folder = self.kiki_home().join("plugins/data").join(self.record.id.as_str());
        create_private_folder(&folder).map(|()| folder)
    }

    pub fn entry_settings(&self) -> Result<EntrySettings> {
        let declared = &self.node_entry()?.0.settings;
        if declared.properties.is_empty() {
            return Ok(EntrySettings::default());
        }
        Ok(self.plugin.settings.current()?.in_clear(declared))
    }

    pub(super) fn launch(&self, host: &Shared) -> Result<Launch> {
        let (kiki, module) = self.node_entry()?;
        let file = self.root().join(module.path.as_path());
        let (node, folder) = (host.node()?, file.parent().unwrap_or(&file));
        self.data_folder()?;
        let mut command = RUNNER.command(&host.home, &node)?;
        command
            .arg(&file)
            .current_dir(folder)
            .env("KIKI_HOME", self.kiki_home())
            .env("KIKI_PLUGIN_ROOT", folder);
        let filter = Filter::new("entry", crate::plugin::log(&host.home, &self.record.id));
        self.entry_settings()?.hide_in(&filter);
        let package = Some((Declared::new(kiki), self.plugin.hold()?));
        Ok(Launch { command, node, filter, package, is_app: module.app })
    }
}

impl Shared {
    pub fn node(&self) -> Result<PathBuf> {
        let name = self.config.node.as_deref().unwrap_or("node".as_ref());
        find_program(name).ok_or_else(|| {
            let is_daemon = self.viewer().sees_every_scope;
            let then = if is_daemon { ", and then run `plugpen daemon stop`" } else { "" };
            Error::NotFound(format!(
                "{} was not found; install Node {OLDEST_NODE} or later, or give its path as `node` in plugpen's config.toml{then}",
                name.display()
            ))
        })
    }
}

/// Says so if `node` is too old. It is asked only after a failure, as that would double each start.
pub(crate) async fn too_old(node: &Path) -> Option<String> {
    let mut command = Command::new(node);
    command.arg("--version");
    let output = shell::run(command, b"", VERSION_PATIENCE, 1024).await.ok()?;
    let version = String::from_utf8(output.stdout).ok()?;
    let major: u32 = version.trim().strip_prefix('v')?.split('.').next()?.parse().ok()?;
    (major < OLDEST_NODE).then(|| {
        format!(
            "{} is Node {}, which is too old; install Node {OLDEST_NODE} or later",
            node.display(),
            version.trim()
        )
    })
}
