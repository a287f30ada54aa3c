//! Which plugins have rules for which events, so that an event which fits none reads no manifest.
//!
//! It is derived from `installed.json`, and made again by the first event after that has changed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plugpen_manifest::hooks::Matcher;
use plugpen_manifest::{Dialect, HookEvent, Manifest};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::contract::Contract;
use super::scene::Scene;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{IoContext, Result};
use crate::home::Home;
use crate::host::Shared;
use crate::package::Digest;
use crate::records::Records;
use crate::stored::{self, Stamp, Version};

/// Another release may read a manifest differently.
const PROGRAM: &str = env!("CARGO_PKG_VERSION");

/// When a hook runs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rule {
    pub event: HookEvent,
    pub contract: Contract,
    pub matcher: String,
    fail_closed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    version: Version,
    program: String,
    records: Stamp,
    /// Each is a list of [`Listener`]s, which is parsed only on that event.
    events: BTreeMap<HookEvent, Box<RawValue>>,

    /// What Kimi's hooks and Claude Code's call each served tool that has been seen so far.
    tools: BTreeMap<String, [String; 2]>,
}

/// A contract, a matcher, and the plugins that have such a rule.
type Listener = (Contract, String, Vec<Place>);

/// Where a plugin's record starts in `installed.json`, and its length. `None` if that record alone
/// will not do, as when the plugin depends on others.
type Place = Option<(u64, usize)>;

#[derive(Serialize, Deserialize)]
struct FailClosed<Item = Rule> {
    version: Version,
    rules: Vec<Item>,
}

impl Index {
    pub fn open(host: &Shared, records: Stamp) -> Result<Self> {
        let known = stored::read::<Self>(&path(&host.home)).ok().flatten();
        match known.filter(|index| index.records == records && index.program == PROGRAM) {
            Some(index) => Ok(index),
            None => Self::build(host, records),
        }
    }

    #[cold]
    fn build(host: &Shared, records: Stamp) -> Result<Self> {
        let mut events: BTreeMap<_, BTreeMap<_, Vec<Place>>> = BTreeMap::new();
        let mut places = places(&host.home).unwrap_or_default().into_iter();
        let mut closed = Vec::new();
        for entry in &host.catalogue()?.entries {
            let mut place = places.next();
            let rules = match entry.plugin.package() {
                Ok(package) => {
                    place = place.filter(|_| package.manifest.dependencies.is_empty());
                    host.home.remember_fail_closed(&entry.record.current.digest, &package.manifest);
                    rules(&package.manifest)
                }
                Err(_) => fail_closed_rules(&host.home, entry),
            };
            let own = rules.iter().filter(|rule| rule.fail_closed);
            closed.extend(own.map(|rule| (entry.record.id.to_string(), rule.clone())));
            for Rule { event, contract, matcher, .. } in rules {
                events
                    .entry(event)
                    .or_default()
                    .entry((contract, matcher))
                    .or_default()
                    .push(place);
            }
        }
        save(&last_fail_closed_path(&host.home), &FailClosed { version: Version, rules: closed });
        let events = events.into_iter().map(|(event, listeners)| {
            let listeners = listeners
                .into_iter()
                .map(|((contract, matcher), places)| (contract, matcher, places));
            Ok((event, serde_json::value::to_raw_value(&listeners.collect::<Vec<Listener>>())?))
        });
        let events = events.collect::<serde_json::Result<_>>().doing("write", &path(&host.home))?;
        let tools = BTreeMap::new();
        let index = Self { version: Version, program: PROGRAM.into(), records, events, tools };
        save(&path(&host.home), &index);
        Ok(index)
    }

    pub fn has_rules_for(&self, occasions: &[HookEvent]) -> bool {
        occasions.iter().any(|occasion| self.events.contains_key(occasion))
    }

    /// What Kimi's hooks and Claude Code's call the tool that is served as `name`.
    pub fn native_names(&mut self, host: &Shared, name: &str) -> Result<Option<[String; 2]>> {
        let is_pager = [crate::ATTACHMENT_TOOL, crate::history::HISTORY_TOOL].contains(&name);
        if is_pager || crate::im::TOOLS.contains(&name) || crate::texts::TOOLS.contains(&name) {
            return Ok(None);
        }
        let key = format!("{} {name}", host.client().map_or("", crate::Client::name));
        if !self.tools.contains_key(&key) {
            let catalogue = host.catalogue()?;
            let [Some(kimi), Some(claude)] = [Dialect::Kimi, Dialect::ClaudeCode]
                .map(|dialect| catalogue.native_name(name, dialect))
            else {
                return Ok(None);
            };
            // A server's list changes without `installed.json` changing.
            if catalogue.names().route(name).is_none() {
                return Ok(Some([kimi, claude]));
            }
            self.tools.insert(key.clone(), [kimi, claude]);
            save(&path(&host.home), self);
        }
        Ok(self.tools.get(&key).cloned())
    }

    /// A catalogue with every plugin that has a rule for the scene, and as few others as may be.
    pub fn concerned(&self, host: &Shared, scene: &Scene) -> Result<Option<Arc<Catalogue>>> {
        let mut places = Vec::new();
        for occasion in scene.event.occasions() {
            let Some(listeners) = self.events.get(&occasion) else { continue };
            let Ok(listeners) = serde_json::from_str::<Vec<Listener>>(listeners.get()) else {
                return host.catalogue().map(Some);
            };
            for (contract, matcher, plugins) in listeners {
                if !scene.runs(contract, occasion, &Matcher::unchecked(matcher)).is_empty() {
                    places.extend(plugins);
                }
            }
        }
        places.sort_unstable();
        places.dedup();
        if places.is_empty() {
            return Ok(None);
        }
        let Some(records) = self.records_at(&host.home, &places) else {
            return host.catalogue().map(Some);
        };
        Ok(Some(Arc::new(Catalogue::new(host, host.viewer(), records, None))))
    }

    /// `None` if those records alone will not do.
    fn records_at(&self, home: &Home, places: &[Place]) -> Option<Records> {
        let file = File::open(home.records()).ok()?;
        let size =
            file.metadata().ok().filter(|file| Stamp::from(file.clone()) == self.records)?.len();
        let mut records = Records::default();
        for place in places {
            let (start, length) = place.filter(|(_, length)| *length as u64 <= size)?;
            let mut bytes = vec![0; length];
            file.read_exact_at(&mut bytes, start).ok()?;
            records.plugins.push(serde_json::from_slice(&bytes).ok()?);
        }
        Some(records)
    }
}

/// Of every record, in order. `None` if a person has saved the file in another encoding.
fn places(home: &Home) -> Option<Vec<(u64, usize)>> {
    #[derive(Deserialize)]
    struct Unparsed<'a> {
        #[serde(borrow)]
        plugins: Vec<&'a RawValue>,
    }
    let bytes = fs::read(home.records()).ok()?;
    let records = serde_json::from_slice::<Unparsed>(&bytes).ok()?.plugins;
    let place = |text: &str| ((text.as_ptr().addr() - bytes.as_ptr().addr()) as u64, text.len());
    Some(records.into_iter().map(|record| place(record.get())).collect())
}

/// Those of both manifests, if the package has two.
fn rules(manifest: &Manifest) -> Vec<Rule> {
    let rule = |event, contract, matcher: Option<&str>, fail_closed| Rule {
        event,
        contract,
        matcher: matcher.unwrap_or_default().to_owned(),
        fail_closed,
    };
    let commands = manifest.declared.iter().flat_map(|declared| {
        declared.hooks.iter().map(|hook| {
            rule(hook.event, declared.dialect.into(), hook.matcher.as_deref(), hook.fail_closed)
        })
    });
    let sandboxed =
        manifest.extension.iter().flat_map(|extension| &extension.hooks).map(|hook| {
            rule(hook.event, Contract::Sandboxed, Some(&hook.matcher), hook.fail_closed)
        });
    commands.chain(sandboxed).collect()
}

impl Home {
    /// Keeps a plugin's rules that fail closed apart from its copy, so that damaging that lifts none.
    pub fn remember_fail_closed(&self, digest: &Digest, manifest: &Manifest) {
        let rules: Vec<_> = rules(manifest).into_iter().filter(|rule| rule.fail_closed).collect();
        if !rules.is_empty() {
            save(&fail_closed_path(self, digest), &FailClosed { version: Version, rules });
        }
    }
}

pub(super) fn fail_closed_rules(home: &Home, entry: &Entry) -> Vec<Rule> {
    let known = stored::read::<FailClosed>(&fail_closed_path(home, &entry.record.current.digest));
    known.ok().flatten().map(|known| known.rules).unwrap_or_default()
}

/// Every plugin's rules that fail closed, with its id, as they were when the index was last made.
pub(super) fn last_fail_closed(home: &Home) -> Vec<(String, Rule)> {
    let known = stored::read::<FailClosed<_>>(&last_fail_closed_path(home));
    known.ok().flatten().map(|known| known.rules).unwrap_or_default()
}

fn last_fail_closed_path(home: &Home) -> PathBuf {
    home.index().join("last-fail-closed.json")
}

fn path(home: &Home) -> PathBuf {
    home.index().join("hooks.json")
}

fn fail_closed_path(home: &Home, digest: &Digest) -> PathBuf {
    home.index().join(format!("fail-closed-{digest}.json"))
}

/// What is not saved is derived again.
fn save(path: &Path, value: &impl Serialize) {
    stored::write_unsynced(path, value).ok();
}
