//! What a manager shows of every plugin at once. It reads no skill, setting or log.

use std::path::PathBuf;

use plugpen_manifest::is_newer;

use crate::catalogue::{Catalogue, Entry};
use crate::error::Result;
use crate::listing::summary;
use crate::manage::Earlier;
use crate::{Host, MarketplaceEntry, PluginSummary, Scope, Wanted};

/// An installed plugin in a manager's list.
#[derive(Debug)]
pub struct Overview {
    /// What `list` says of it.
    pub summary: PluginSummary,
    /// As its manifest says.
    pub description: Option<String>,
    /// As its manifest says.
    pub keywords: Vec<String>,
    /// Why it is on or off here: the words that follow "it is", with no advice.
    pub reason: String,
    /// Why it cannot be used, if so.
    pub problem: Option<String>,
    /// The copy that a rollback returns to.
    pub previous: Option<Earlier>,
    choices: [Option<bool>; 3],
    follows: Wanted,
}

impl Overview {
    /// What the user chose in `scope`, if anything.
    pub fn choice(&self, scope: Scope) -> Option<bool> {
        self.choices[scope as usize]
    }

    /// That choice, or else the one of the nearest wider scope. Off globally overrides both.
    pub fn is_chosen(&self, scope: Scope) -> bool {
        let nearest = self.choices[..=scope as usize].iter().rev().find_map(|choice| *choice);
        nearest == Some(true) && self.choice(Scope::Global) != Some(false)
    }

    /// The marketplace and the id of the entry that it was installed from.
    pub fn entry(&self) -> Option<(&str, &str)> {
        Some((self.follows.marketplace.as_deref()?, &self.follows.source))
    }

    /// Whether `entry` states a later version than the installed one.
    pub fn is_behind(&self, entry: &MarketplaceEntry) -> bool {
        let versions = entry.version.as_deref().zip(self.summary.version.as_deref());
        versions.is_some_and(|(listed, installed)| is_newer(listed, installed))
    }
}

impl Host {
    /// Every installed plugin, in the order of their names.
    pub fn overviews(&self) -> Result<Vec<Overview>> {
        let catalogue = self.0.catalogue()?;
        let mut all: Vec<_> =
            catalogue.entries.iter().map(|entry| self.overview_of(&catalogue, entry)).collect();
        all.sort_unstable_by(|a, b| a.summary.id.cmp(&b.summary.id));
        Ok(all)
    }

    /// One of them.
    pub fn overview(&self, id: &str) -> Result<Overview> {
        let catalogue = self.0.catalogue()?;
        Ok(self.overview_of(&catalogue, catalogue.entry(id)?))
    }

    /// The file that is replaced whenever any process changes an [`Overview`].
    pub fn records_file(&self) -> PathBuf {
        self.0.home.records()
    }

    fn overview_of(&self, catalogue: &Catalogue, entry: &Entry) -> Overview {
        let (record, package) = (&entry.record, entry.plugin.package());
        let metadata = package.as_ref().ok().map(|package| &package.manifest.metadata);
        Overview {
            summary: summary(catalogue, entry),
            description: metadata.and_then(|metadata| metadata.description.clone()),
            keywords: metadata.map(|metadata| metadata.keywords.clone()).unwrap_or_default(),
            reason: entry.position.describe().into(),
            problem: (package.err().map(|errors| errors.to_string()))
                .or_else(|| catalogue.unmet(entry).map(String::from)),
            previous: record.previous.as_ref().map(Earlier::of),
            choices: record.switches.choices(&entry.session, self.workspace()),
            follows: record.current.provenance.follows.clone(),
        }
    }
}
