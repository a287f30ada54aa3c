//! A plugin's life: install, update, roll back, reload and remove.
//!
//! A copy is complete before any record names it, and a record changes in one rename. So whatever
//! stops a process, each plugin is whole, at its old version or its new one.

mod asks;
mod contents;
mod fetch;
mod preview;
mod staging;
mod sweep;

use std::fs;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use plugpen_manifest::Metadata;

pub(crate) use self::asks::asks;
pub use self::asks::{Ask, AskInfo, Topic};
pub(crate) use self::contents::Contents;
pub use self::fetch::Wanted;
pub(crate) use self::fetch::{Provenance, Resolved, current_folder, entry_identity, without_query};
pub use self::preview::{Difference, Preview, Stage};
pub(crate) use self::staging::{InPlace, Purpose, Scratch, Staged};
use crate::error::{Error, IoContext, Result};
use crate::package::Package;
use crate::records::{Copy, Record, Records};
use crate::{Effect, Host};

/// As long as an App may take to end its calls and deactivate.
const STOP_PATIENCE: Duration = Duration::from_secs(30);

/// How much of what a [`Preview`] asks for the user has agreed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consent {
    /// Nothing.
    NotGiven,
    /// Its sandboxed permissions.
    Given,
    /// Those, and code that runs with all of the user's rights.
    Trusted,
}

fn changed_meanwhile(id: &str) -> Error {
    Error::Invalid(format!(
        "nothing was done, because {id} was changed after this was shown; look at it again"
    ))
}

impl Host {
    /// Changes `installed.json`, and then what follows from it: connected agents' files, and the daemon.
    pub(crate) fn change_records(
        &self,
        change: impl FnOnce(&mut Records) -> Result<()>,
    ) -> Result<()> {
        Records::update(&self.0.home, change)?;
        self.update_exports();
        self.start_services()
    }

    /// Installs what was previewed, or updates to it. A first install from a source is off.
    pub fn install(&self, preview: Preview, consent: Consent) -> Result<()> {
        self.install_if(preview, consent, |_| Ok(()))
    }

    /// Like [`Host::install`], unless the plugin that it was compared with has been changed since.
    pub fn install_as_shown(&self, preview: Preview, consent: Consent) -> Result<()> {
        let id = preview.metadata.id.to_string();
        let shown = preview.difference.installed_digest.clone();
        self.install_if(preview, consent, |records| {
            let now = records.position(&id).ok().map(|at| &records.plugins[at].current.digest);
            (now == shown.as_ref()).then_some(()).ok_or_else(|| changed_meanwhile(&id))
        })
    }

    /// Like [`Host::install`], unless `check` fails on what is installed at that very moment.
    pub(crate) fn install_if(
        &self,
        preview: Preview,
        consent: Consent,
        check: impl FnOnce(&Records) -> Result<()>,
    ) -> Result<()> {
        let Preview {
            metadata: Metadata { id, version, .. },
            source,
            access,
            asks,
            staged,
            provenance,
            ..
        } = preview;
        self.change_records(|records| {
            check(records)?;
            // Another process may have changed what is installed since the preview.
            if consent < self.0.compare(id.as_str(), &source, &staged.digest, &asks)?.needs() {
                return Err(Error::ConsentNeeded(id.to_string()));
            }
            let copy = Copy { version, digest: staged.digest.clone(), access, provenance };
            let package = Package::load(staged.folder())?;
            self.0.home.remember_fail_closed(&copy.digest, &package.manifest);
            staged.keep(&self.0.home)?;
            let name = id.to_string();
            match records.find(&name) {
                Ok(record) if record.source == source => record.switch_to(copy),
                Ok(record) => {
                    // What the user closed to this name stays closed.
                    let rules =
                        record.rules.extract_if(.., |rule| rule.effect == Effect::Revoke).collect();
                    *record = Record {
                        rules,
                        switches: record.switches.inherited(),
                        ..Record::new(id, source, copy)
                    };
                }
                Err(_) => records.plugins.push(Record::new(id, source, copy)),
            }
            records.find(&name)?.trusted |= consent == Consent::Trusted;
            Ok(())
        })?;
        self.0.sweep().map(drop)
    }

    /// Goes back to the version before the last update, which had the user's consent then.
    /// Rolling back again returns to the newer one.
    pub fn rollback(&self, id: &str) -> Result<()> {
        self.rollback_as_shown(id, None)
    }

    /// Like [`Host::rollback`], unless the earlier copy is no longer the one with this `digest`.
    pub fn rollback_as_shown(&self, id: &str, digest: Option<&str>) -> Result<()> {
        self.change_records(|records| {
            let record = records.find(id)?;
            let none = || {
                Error::NotFound(format!(
                    "{id} has no earlier version here; install the one that you want from its source"
                ))
            };
            let earlier = record.previous.clone().ok_or_else(none)?;
            if digest.is_some_and(|shown| shown != earlier.digest.as_str()) {
                return Err(changed_meanwhile(id));
            }
            Package::load(&self.0.home.package(&earlier.digest))?;
            record.switch_to(earlier);
            Ok(())
        })
    }

    /// Makes every process read each managed copy again. Nothing is fetched.
    pub fn reload(&self) -> Result<()> {
        self.change_records(|records| {
            records.reloaded_at = Some(Timestamp::now());
            Ok(())
        })?;
        self.0.sweep().map(drop)
    }

    /// Removes a plugin and its grants. Its settings, secrets, storage and log stay.
    pub fn remove(&self, id: &str) -> Result<()> {
        self.change_records(|records| {
            records.position(id).map(|index| drop(records.plugins.remove(index)))
        })?;
        self.0.sweep().map(drop)
    }

    /// Like [`remove`](Self::remove), and deletes those too, or what an earlier removal left of them.
    pub async fn purge(&self, id: &str) -> Result<()> {
        let (home, began) = (&self.0.home, Instant::now());
        let trusted = self
            .0
            .catalogue()?
            .entry(id)
            .ok()
            .filter(|entry| entry.record.is_trusted())
            .map(|entry| home.package(&entry.record.current.digest));
        let removed = match self.remove(id) {
            Err(error @ Error::NotFound(_)) => Err(error),
            other => Ok(other?),
        };
        // Its programs may save their state as they stop. They hold its copy until they have.
        while trusted.as_ref().is_some_and(|copy| copy.exists()) && began.elapsed() < STOP_PATIENCE
        {
            tokio::time::sleep(Duration::from_millis(50)).await;
            self.0.sweep()?;
        }
        self.forget_chats_of(id)?;
        let (_lock, id) = (home.lock()?, id.to_owned().try_into().ok());
        let folders = id.iter().flat_map(|id| [home.data(id), home.logs(id)]);
        let folders: Vec<_> = folders.filter(|folder| folder.exists()).collect();
        folders.iter().try_for_each(|folder| fs::remove_dir_all(folder).doing("remove", folder))?;
        if folders.is_empty() { removed } else { Ok(()) }
    }
}
