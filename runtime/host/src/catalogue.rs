//! The installed plugins at one moment, and the names under which their tools are served.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use parking_lot::Mutex;
use plugpen_manifest::{Declared, Dialect};

use crate::Client;
use crate::agents::StandIn;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::names::{Names, kiki_name};
use crate::plugin::Plugin;
use crate::policy::PolicyCache;
use crate::proxy::Table;
use crate::records::{Record, Records, not_installed};
use crate::scopes::Position;

/// Whom a catalogue is for.
#[derive(Clone, PartialEq)]
pub(crate) struct Viewer {
    pub session: Arc<str>,
    pub client: Option<Client>,
    /// For the daemon, a plugin is on if it is on anywhere.
    pub sees_every_scope: bool,
    /// The agent that is served has Python tools that are in no plugin.
    pub has_stand_in: bool,
}

pub(crate) struct Catalogue {
    pub viewer: Viewer,
    pub entries: Vec<Entry>,
    names: OnceLock<Names>,
    /// The answer of [`Catalogue::table`].
    pub table: Mutex<Option<Arc<Table>>>,
    reloaded_at: Option<Timestamp>,
}

pub(crate) struct Entry {
    pub record: Record,
    pub plugin: Arc<Plugin>,
    pub policy: PolicyCache,
    pub position: Position,
    /// The session that `position` is for.
    pub session: Arc<str>,
    /// The answer of [`Catalogue::unmet`].
    pub unmet: OnceLock<Option<String>>,
}

impl Entry {
    fn new(record: Record, plugin: Arc<Plugin>, position: Position, viewer: &Viewer) -> Self {
        let (session, (policy, unmet)) = (viewer.session.clone(), Default::default());
        Self { record, plugin, policy, position, session, unmet }
    }

    pub fn of_stand_in(StandIn { record, plugin }: &StandIn, viewer: &Viewer) -> Self {
        let mut position = record.switches.best_position();
        position.is_on = true;
        Self::new(record.clone(), plugin.clone(), position, viewer)
    }

    /// A copy for what outlives the catalogue.
    pub fn detached(&self) -> Self {
        let (record, plugin) = (self.record.clone(), self.plugin.clone());
        let (session, (policy, unmet)) = (self.session.clone(), Default::default());
        Self { record, plugin, policy, position: self.position, session, unmet }
    }

    /// Its manifest in the dialect of `client`, or else the one that it has.
    pub fn declared(&self, client: Option<Client>) -> Option<&Declared> {
        let sets = &self.plugin.package().ok()?.manifest.declared;
        let wanted = client.map_or(Dialect::Kimi, Client::dialect);
        sets.iter().find(|declared| declared.dialect == wanted).or(sets.first())
    }
}

impl Catalogue {
    /// Reads no manifest. A plugin whose copy is unchanged keeps its loaded code and connections.
    pub fn new(host: &Shared, viewer: Viewer, records: Records, outdated: Option<&Self>) -> Self {
        let reloaded_at = records.reloaded_at;
        let reusable = outdated.filter(|old| old.reloaded_at == reloaded_at);
        let known: HashMap<_, _> =
            reusable.iter().flat_map(|old| &old.entries).map(|old| (&old.record.id, old)).collect();
        let entries = records.plugins.into_iter().map(|record| {
            let same = known.get(&record.id).filter(|old| {
                (&old.record.current.digest, &old.record.source, old.record.updated_at)
                    == (&record.current.digest, &record.source, record.updated_at)
            });
            let plugin =
                same.map_or_else(|| Arc::new(Plugin::new(host, &record)), |old| old.plugin.clone());
            let position = match viewer.sees_every_scope {
                true => record.switches.best_position(),
                false => record.switches.position(&viewer.session, &host.workspace.path),
            };
            Entry::new(record, plugin, position, &viewer)
        });
        let entries = entries.chain(host.stand_in.get().map(|it| Entry::of_stand_in(it, &viewer)));
        let (names, table) = Default::default();
        let catalogue = Self { entries: entries.collect(), names, table, reloaded_at, viewer };
        if let Some(outdated) = outdated {
            catalogue.retire_servers(outdated);
            catalogue.retire_entries(outdated);
        }
        catalogue
    }

    pub fn entry(&self, id: &str) -> Result<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.record.id.as_str() == id)
            .ok_or_else(|| not_installed(id))
    }

    /// Fails, with the reason, unless the plugin can be used here.
    pub fn usable_entry(&self, id: &str) -> Result<&Entry> {
        let entry = self.entry(id)?;
        if !entry.position.is_on {
            return Err(Error::NotFound(format!("{id} is {}", entry.position.explain(id))));
        }
        self.unmet(entry).map_or(Ok(entry), |problem| Err(Error::NotFound(problem.to_owned())))
    }

    /// The plugins that are on here and have what they depend on, in the order of their first install.
    pub fn usable(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| self.can_use(entry))
    }

    pub fn can_use(&self, entry: &Entry) -> bool {
        entry.position.is_on && self.unmet(entry).is_none()
    }

    /// The declarative parts of `entry` that the client gets. `None` if its copy is damaged.
    pub fn declared<'a>(&self, entry: &'a Entry) -> Option<&'a Declared> {
        entry.declared(self.viewer.client)
    }

    /// What a hook or an agent file written in `dialect` calls the tool that is served as `name`.
    pub fn native_name(&self, name: &str, dialect: Dialect) -> Option<String> {
        let Some((plugin, tool)) = self.names().route(name) else {
            return Some(self.table().route(self, name)?.native_name(dialect));
        };
        let entry = &self.entries[plugin];
        Some(kiki_name(entry.record.id.as_str(), entry.plugin.tools()[tool].name.as_str()))
    }

    /// What a list of tools calls the Python tool that is served as `name`, if it is one.
    pub fn python_spelling(&self, name: &str) -> Option<String> {
        if self.names().route(name).is_some() {
            return None;
        }
        self.table().route(self, name)?.python_spelling()
    }

    /// Disabled plugins keep their names too, so that switching one never renames another's tools.
    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            Names::assign(self.entries.iter().map(|entry| {
                (
                    entry.record.id.as_str(),
                    entry.plugin.tools().iter().map(|tool| tool.name.as_str()),
                )
            }))
        })
    }
}
