//! Resolves what the user named to files on this machine.

use std::path::{Path, PathBuf};

use plugpen_sources::{DEFAULT_MARKETPLACE, Fetched, Marketplace, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::{Client, Host};

/// What to install.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    /// A path, a URL, an OCI reference, or the id of a marketplace's entry.
    pub source: String,
    /// The checksum that a zip or `.wasm` file must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Look `source` up in this marketplace, even if a path has that name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marketplace: Option<String>,
}

impl<P: AsRef<Path>> From<P> for Wanted {
    fn from(source: P) -> Self {
        Self { source: source.as_ref().to_string_lossy().into_owned(), ..Self::default() }
    }
}

/// Where a copy came from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// What an update fetches again.
    pub follows: Wanted,
    /// What gives these very bytes.
    pub pinned: Wanted,
    /// The agent that it was migrated from, whose files named what it follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<Client>,
}

impl Provenance {
    /// The pinned source as it may be shown.
    pub fn location(&self) -> String {
        without_query(&self.pinned.source)
    }
}

/// A URL's query is often a credential.
pub(crate) fn without_query(source: &str) -> String {
    match source.split_once('?') {
        Some((address, _)) if address.contains("://") => format!("{address}?…"),
        _ => source.to_owned(),
    }
}

/// The identity of a file that a catalogue lists, since each version of it has another address.
pub(crate) fn entry_identity(entry: &str, marketplace: &str) -> String {
    format!("{entry} in {marketplace}")
}

pub(crate) struct Resolved {
    pub path: PathBuf,
    /// Its end names a package that has no manifest.
    pub name: String,
    /// What consent is tied to.
    pub identity: String,
    pub provenance: Provenance,
    pub warnings: Vec<String>,
}

impl Resolved {
    /// Only another agent's files vouch for the source of what is migrated. So it gets an identity
    /// apart, and shares no consent, grants or secrets with what the user installs from there.
    pub fn through(mut self, agent: Option<Client>) -> Self {
        if let Some(agent) = agent {
            self.identity = format!("{agent}'s copy of {}", self.identity);
        }
        self.provenance.through = agent;
        self
    }
}

pub(crate) fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().doing("open", ".".as_ref())
}

impl Host {
    /// A marketplace's entries. With no `location`, it is the configured one, or else Kiki's.
    pub async fn marketplace(&self, location: Option<&str>) -> Result<Marketplace> {
        let home = &self.0.home;
        let (location, base) =
            match (location.or(self.0.marketplace.as_deref()), &self.0.config.marketplace) {
                (Some(given), _) => (given, current_folder()?),
                (None, configured) => {
                    (configured.as_deref().unwrap_or(DEFAULT_MARKETPLACE), home.root().to_owned())
                }
            };
        Ok(self.0.fetcher.marketplace(location, &base, &home.marketplaces()).await?)
    }

    pub(crate) async fn resolve(
        &self,
        wanted: Wanted,
        base: &Path,
        scratch: &Path,
    ) -> Result<Resolved> {
        let direct =
            if wanted.marketplace.is_none() { Source::parse(&wanted.source, base)? } else { None };
        let (source, sha256, follows, mut warnings) = match direct {
            Some(source) => (
                source.clone(),
                wanted.sha256.clone(),
                Wanted { source: source.to_string(), ..wanted },
                Vec::new(),
            ),
            None => {
                let missing = |problem: &dyn std::fmt::Display| {
                    Error::NotFound(format!(
                        "{:?} is not a folder or a file here, and {problem}",
                        wanted.source
                    ))
                };
                let listed = self.marketplace(wanted.marketplace.as_deref()).await;
                let Marketplace { location, entries, warnings } =
                    listed.map_err(|error| missing(&error))?;
                let (skipped, warnings): (Vec<_>, _) =
                    warnings.into_iter().partition(|warning| warning.starts_with("entry "));
                let own = skipped
                    .iter()
                    .find(|warning| warning.contains(&format!("({})", wanted.source)));
                let entry = entries.into_iter().find(|entry| entry.id == wanted.source);
                let entry = entry.ok_or_else(|| match own {
                    Some(problem) => missing(&format_args!("in {location}, {problem}")),
                    None => missing(&format_args!(
                        "{location} has no entry for it; `plugpen marketplace` lists them"
                    )),
                })?;
                (
                    entry.source,
                    wanted.sha256.clone().or(entry.sha256),
                    Wanted { marketplace: Some(location), sha256: None, ..wanted },
                    warnings,
                )
            }
        };
        let Fetched { path, pinned, identity, sha256, warnings: more } =
            self.0.fetcher.fetch(&source, sha256.as_deref(), scratch).await?;
        warnings.extend(more);
        let identity = follows
            .marketplace
            .as_ref()
            .filter(|_| sha256.is_some())
            .map(|location| entry_identity(&follows.source, location))
            .unwrap_or(identity);
        let pinned = Wanted { source: pinned.to_string(), sha256, marketplace: None };
        Ok(Resolved {
            path,
            name: identity.clone(),
            identity,
            provenance: Provenance { follows, pinned, through: None },
            warnings,
        })
    }
}
