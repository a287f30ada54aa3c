//! The marketplace behind the Official and Curated tabs, which loads while the manager is in use.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Result, anyhow};
use plugpen_host::{Marketplace, MarketplaceEntry, Overview};

use crate::work::{Task, Work};

#[derive(Default)]
pub struct Market {
    /// The one that the user named in place of the configured one.
    chosen: Option<String>,
    loading: Option<(Task<Result<Marketplace>>, Instant)>,
    pub loaded: Option<Result<Marketplace>>,
    positions: HashMap<String, usize>,
}

impl Market {
    pub fn load(&mut self, work: &Work) {
        let chosen = self.chosen.clone();
        let task = work.start(async move |host| Ok(host.marketplace(chosen.as_deref()).await?));
        self.loading = Some((task, Instant::now()));
    }

    pub fn load_once(&mut self, work: &Work) {
        if self.loading.is_none() && self.loaded.is_none() {
            self.load(work);
        }
    }

    pub fn loading_since(&self) -> Option<Instant> {
        self.loading.as_ref().map(|(_, since)| *since)
    }

    /// What was loaded before stays.
    pub fn cancel(&mut self) {
        self.loading = None;
        if self.listed().is_none() {
            self.loaded = Some(Err(anyhow!("loading it was cancelled")));
        }
    }

    /// Whether loading has just ended.
    pub fn advance(&mut self) -> bool {
        let loaded = self.loading.as_mut().and_then(|(task, _)| task.finished());
        loaded.map(|loaded| self.show(loaded)).is_some()
    }

    pub fn choose(&mut self, marketplace: Marketplace) {
        self.chosen = Some(marketplace.location.clone());
        self.show(Ok(marketplace));
    }

    fn show(&mut self, loaded: Result<Marketplace>) {
        let entries = loaded.iter().flat_map(|listed| &listed.entries).enumerate();
        self.positions = entries.map(|(position, entry)| (entry.id.clone(), position)).collect();
        (self.loading, self.loaded) = (None, Some(loaded));
    }

    pub fn listed(&self) -> Option<&Marketplace> {
        self.loaded.as_ref()?.as_ref().ok()
    }

    /// The entry here that `plugin` was installed from.
    pub fn entry_of(&self, plugin: &Overview) -> Option<&MarketplaceEntry> {
        let (location, id) = plugin.entry()?;
        let listed = self.listed().filter(|listed| listed.location == location)?;
        listed.entries.get(*self.positions.get(id)?)
    }

    /// The later version of `plugin` that is listed.
    pub fn update_for(&self, plugin: &Overview) -> Option<&str> {
        self.entry_of(plugin).filter(|entry| plugin.is_behind(entry))?.version.as_deref()
    }
}
