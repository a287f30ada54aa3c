//! `installed.json`: which plugins are installed, and what their user decided about each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use plugpen_manifest::{AccessLevel, PluginId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Rule;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::install::Provenance;
use crate::package::Digest;
use crate::scopes::Switches;
use crate::stored::{self, Version};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Records {
    version: Version,
    /// When every process was last told to read the managed copies again.
    #[serde(default, rename = "reloadedAt", skip_serializing_if = "Option::is_none")]
    pub reloaded_at: Option<Timestamp>,
    /// In the order of their first install.
    pub plugins: Vec<Record>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub id: PluginId,
    /// What consent, grants and data are tied to.
    pub source: String,
    #[serde(flatten)]
    pub current: Copy,
    /// What `rollback` returns to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<Copy>,
    #[serde(flatten)]
    pub switches: Switches,
    /// The user gave `--trust` for this source, whether or not it was needed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trusted: bool,
    pub installed_at: Timestamp,
    pub updated_at: Timestamp,
    /// The user's grants and revocations, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// The user's switches for its MCP servers, which come before the manifest's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp_servers: BTreeMap<String, bool>,
    /// What a person added is kept.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// One version that the user agreed to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Copy {
    pub version: Option<String>,
    /// Names the managed copy that was previewed.
    pub digest: Digest,
    /// The level that the user was shown.
    pub access: AccessLevel,
    #[serde(rename = "from")]
    pub provenance: Provenance,
}

impl Record {
    pub fn new(id: PluginId, source: String, current: Copy) -> Self {
        let (now, (previous, switches, rules, other)) = (Timestamp::now(), Default::default());
        Self {
            id,
            source,
            current,
            previous,
            switches,
            trusted: false,
            installed_at: now,
            updated_at: now,
            rules,
            mcp_servers: BTreeMap::new(),
            other,
        }
    }

    /// Whether its texts may make an agent run or approve something.
    pub fn is_trusted(&self) -> bool {
        self.trusted || self.current.access == AccessLevel::Full
    }

    /// Before its own code runs. Consent is checked at install, but people edit records and copies.
    pub fn check_trusted(&self) -> Result<()> {
        let refusal = || Error::Invalid(format!("{} is not trusted", self.id));
        self.is_trusted().then_some(()).ok_or_else(refusal)
    }

    pub fn switch_to(&mut self, copy: Copy) {
        let before = std::mem::replace(&mut self.current, copy);
        if before.digest != self.current.digest {
            self.previous = Some(before);
        }
        self.updated_at = Timestamp::now();
    }

    /// Its settings, secrets and storage. The same name from another source gets another folder.
    pub fn data(&self, home: &Home) -> PathBuf {
        home.data(&self.id).join(&Digest::of(self.source.as_bytes()).as_str()[..32])
    }
}

impl Records {
    pub fn read(home: &Home) -> Result<Self> {
        Ok(stored::read(&home.records())?.unwrap_or_default())
    }

    /// Applies `change` under the home's lock, and saves the result unless it fails.
    pub fn update<T>(home: &Home, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = home.lock()?;
        let mut records = Self::read(home)?;
        let result = change(&mut records)?;
        stored::write(&home.records(), &records)?;
        Ok(result)
    }

    pub fn position(&self, id: &str) -> Result<usize> {
        self.plugins
            .iter()
            .position(|record| record.id.as_str() == id)
            .ok_or_else(|| not_installed(id))
    }

    pub fn find(&mut self, id: &str) -> Result<&mut Record> {
        self.position(id).map(|index| &mut self.plugins[index])
    }
}

pub(crate) fn not_installed(id: &str) -> Error {
    Error::NotFound(format!(
        "no plugin called {id:?} is installed; `plugpen list` shows those that are"
    ))
}
