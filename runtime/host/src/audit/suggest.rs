//! The smallest permissions that cover what a plugin has really used.

use jiff::Timestamp;
use plugpen_manifest::{AccessLevel, Extension, ManifestFile};
use plugpen_sandbox::Refusal;
use serde::Serialize;
use serde_json::{Map, Value};

use super::AuditFilter;
use super::narrow::{Narrower, Surplus, at};
use super::needs::Way;
use super::tally::{Tally, outermost};
use crate::error::{Error, Result};
use crate::host::Workspace;
use crate::{Host, Permission};

/// A plugin chooses what it is refused, so it could make this list any length.
const MAX_REFUSED: usize = 50;

/// What the audit log says that a plugin needs. Its texts may hold the plugin's own.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// The plugin's id.
    pub plugin: String,
    /// It has code that is not sandboxed. Nothing that such code does is recorded.
    pub full_access: bool,
    /// Only a component has permissions to suggest.
    pub has_component: bool,
    /// How many calls and runs of hooks this rests on.
    pub calls: u64,
    /// When the first of them ended.
    pub first: Option<Timestamp>,
    /// When the last did.
    pub last: Option<Timestamp>,
    /// For the manifest's `x-plugpen.permissions`. `None` if there were no calls to judge by.
    pub permissions: Option<Map<String, Value>>,
    /// The paths that it used, and that only the user's own grant can open.
    pub granted: Vec<Permission>,
    /// What it holds and did not use.
    pub unused: Vec<Surplus>,
    /// What it tried and was refused. None of that is suggested.
    pub refused: Vec<Refused>,
    /// How many more refusals there were than that list has room for.
    pub more_refused: u64,
    /// The log's records, of any plugin, that could not be read.
    pub unreadable: u64,
}

/// One thing that calls were refused.
#[derive(Debug, Serialize)]
pub struct Refused {
    /// What, and why.
    #[serde(flatten)]
    pub refusal: Refusal,
    /// In how many calls.
    pub calls: u64,
}

impl Host {
    /// Works out what the plugin `id` needs from its recorded calls, from `since` on and before
    /// `until`. Calls to every version from its present source count. It changes nothing.
    pub fn suggest(
        &self,
        id: &str,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Suggestion> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let mut found = Suggestion {
            plugin: id.into(),
            full_access: entry.record.current.access == AccessLevel::Full,
            has_component: entry.plugin.package()?.extension().is_some(),
            ..Suggestion::default()
        };
        if !found.has_component {
            return Ok(found);
        }
        let (source, mut tally) = (entry.source_digest(), Tally::default());
        let filter = AuditFilter { plugin: Some(id.into()), since, until, refused: false };
        let mut reader = self.audit(filter);
        reader.read(|record| {
            if let Some(needs) = record.needs.as_ref().filter(|_| record.source == source) {
                tally.add(needs);
                found.count(record.time);
                record.refused.iter().for_each(|denial| found.add_refusal(&denial.refusal));
            }
            Ok::<_, Error>(())
        })?;
        found.unreadable = reader.unreadable;
        if found.calls > 0 {
            let folders = &entry.plugin.extension()?.permissions.files;
            tally.shorten(folders, &entry.reach(&self.0)?.origins);
            let document = Value::Object(ManifestFile::read(&entry.root())?.document);
            found.permissions = Some(tally.permissions(&document[Extension::KEY]["permissions"]));
            found.granted = granted(&tally);
            found.unused = Narrower::surplus(&self.0, entry, &tally)?;
        }
        Ok(found)
    }
}

impl Suggestion {
    fn count(&mut self, time: Timestamp) {
        self.calls += 1;
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
        self.last = self.last.max(Some(time));
    }

    fn add_refusal(&mut self, refusal: &Refusal) {
        match self.refused.iter().position(|known| known.refusal == *refusal) {
            Some(known) => self.refused[known].calls += 1,
            None if self.refused.len() >= MAX_REFUSED => self.more_refused += 1,
            None => self.refused.push(Refused { refusal: refusal.clone(), calls: 1 }),
        }
    }
}

fn granted(tally: &Tally) -> Vec<Permission> {
    let needs = tally.paths.iter().flat_map(|(workspace, needs)| {
        let is_wide = Workspace::is_too_wide(workspace);
        needs.iter().filter(move |need| is_wide || need.by == Way::Grant)
    });
    let paths = outermost(needs.map(|need| (need.path.as_path(), need.access)));
    paths.into_iter().map(|(path, access)| at(access, path)).collect()
}
