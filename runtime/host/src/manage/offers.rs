//! What could be installed: a marketplace's entries, and those that are recommended.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use plugpen_manifest::{bounds, is_newer};
use plugpen_sources::{Entry, Signals, Tier};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Error, IoContext, Result};
use crate::stored::{self, Version};

const PROJECT_FILE: &str = ".kiki/plugins.json";
/// As in Kiki.
const MAX_PROJECT_BYTES: u64 = 32 << 10;
const MAX_DISMISSED: usize = 10_000;
const MAX_ID: usize = 256;

/// A marketplace, beside what is installed.
#[derive(Serialize, JsonSchema)]
pub struct Offers {
    /// Always so, since there is a default.
    pub configured: bool,
    /// Where it was read.
    pub source: String,
    /// Entries that were skipped, and whether this is a saved copy.
    pub warnings: Vec<String>,
    /// In the catalogue's order.
    pub entries: Vec<Offer>,
}

/// A marketplace's entry.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    /// As it is listed.
    #[serde(flatten)]
    pub entry: Entry,
    /// Always so, since other entries are skipped.
    pub installable: bool,
    /// The installed plugin of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed: Option<Installed>,
    /// It states a later version than that.
    pub update_available: bool,
}

/// The plugin that has an entry's name.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "they are as in a summary")]
pub struct Installed {
    pub version: Option<String>,
    pub enabled: bool,
}

/// What a project proposes. It installs and grants nothing.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Recommendations {
    /// If the project is not trusted, its file is not read.
    #[serde(skip_deserializing)]
    pub trusted: bool,
    /// As the project lists them.
    pub recommendations: Vec<Recommendation>,
}

/// A plugin that a project proposes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Recommendation {
    pub id: String,
    pub source: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Dismissed {
    version: Version,
    ids: BTreeSet<String>,
}

impl Host {
    /// The entries of a marketplace that have all of `words`.
    pub async fn offers(&self, location: Option<&str>, words: &str) -> Result<Offers> {
        let marketplace = self.marketplace(location).await?;
        let catalogue = self.0.catalogue()?;
        let mut installed: HashMap<_, _> =
            catalogue.entries.iter().map(|entry| (entry.record.id.as_str(), entry)).collect();
        let offer = |entry: Entry| {
            let installed = installed.remove(&*entry.id).map(|it| Installed {
                version: it.record.current.version.clone(),
                enabled: it.position.is_on,
            });
            let versions =
                entry.version.as_ref().zip(installed.iter().flat_map(|it| &it.version).next());
            let update_available = versions.is_some_and(|(listed, own)| is_newer(listed, own));
            Offer { entry, installable: true, installed, update_available }
        };
        let entries =
            marketplace.entries.into_iter().filter(|it| words.is_empty() || it.matches(words));
        Ok(Offers {
            configured: true,
            source: marketplace.location,
            warnings: marketplace.warnings,
            entries: entries.map(offer).collect(),
        })
    }

    /// The official and curated entries that suit a task, and are neither installed nor dismissed.
    pub async fn recommend(&self, signals: &Signals) -> Result<Vec<Offer>> {
        signals.check().map_err(|problem| Error::Invalid(format!("the request {problem}")))?;
        let Dismissed { ids, .. } = stored::read(&self.dismissed_file())?.unwrap_or_default();
        let mut entries = self.offers(None, "").await?.entries;
        entries.retain(|Offer { entry, installed, .. }| {
            entry.tier != Tier::ThirdParty
                && installed.is_none()
                && !ids.contains(&entry.id)
                && entry.relevance.matches(signals)
        });
        Ok(entries)
    }

    /// Keeps an entry from being recommended again.
    pub fn dismiss_recommendation(&self, id: &str) -> Result<()> {
        let (_lock, file) = (self.0.home.lock()?, self.dismissed_file());
        let mut dismissed: Dismissed = stored::read(&file)?.unwrap_or_default();
        dismissed.ids.insert(id.into());
        bounds::filled("id", id, MAX_ID)
            .and(bounds::count("dismissed entries", dismissed.ids.len(), MAX_DISMISSED))
            .map_err(|problem| Error::Invalid(format!("you {problem}")))?;
        stored::write(&file, &dismissed)
    }

    fn dismissed_file(&self) -> PathBuf {
        self.0.home.root().join("dismissed.json")
    }

    /// What the project of a workspace proposes. `workspace` is its id or its absolute path.
    pub fn project_recommendations(&self, workspace: &str) -> Result<Recommendations> {
        let workspace = self.find_workspace(workspace)?;
        if !self.0.trusts(workspace.project())? {
            return Ok(Recommendations::default());
        }
        let found = match workspace.path.join(PROJECT_FILE).canonicalize() {
            Ok(path) if path.starts_with(workspace.project()) => read_recommendations(&path)?,
            _ => Recommendations::default(),
        };
        Ok(Recommendations { trusted: true, ..found })
    }
}

fn read_recommendations(path: &Path) -> Result<Recommendations> {
    let refuse = |problem: String| Error::Invalid(format!("{}: {problem}", path.display()));
    let ((file, about), mut bytes) = (stored::open_regular(path)?, Vec::new());
    if about.len() > MAX_PROJECT_BYTES {
        return Err(refuse(format!("is over the limit of {} KiB", MAX_PROJECT_BYTES >> 10)));
    }
    file.take(MAX_PROJECT_BYTES).read_to_end(&mut bytes).doing("read", path)?;
    serde_json::from_str(&plugpen_manifest::text::decode_lossy(&bytes)).map_err(|error| {
        refuse(format!(r#"{error}; write {{"recommendations": [{{"id": …, "source": …}}]}}"#))
    })
}
