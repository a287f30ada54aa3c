//! Brings over the plugins that Kiki, Kimi Code or Claude Code has installed.
//!
//! - `kimi` and `claude` read those agents' files, and `origin` finds what updates will follow.
//! - `settings` and `data` carry over what a plugin has saved, and `twice` finds what is on in both.
//!
//! Their files are only read, no server is contacted, and nothing that plugpen has is replaced.

mod claude;
mod data;
mod files;
mod kimi;
mod origin;
mod settings;
mod twice;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plugpen_manifest::{PluginId, is_package};
use serde::Serialize;

use self::origin::Origin;
use self::settings::Values;
use crate::error::{Error, Result};
use crate::install::{Provenance, Resolved, without_query};
use crate::scopes::Switches;
use crate::{Client, Consent, Host, Preview};

const AGENTS: [Client; 3] = [Client::Kiki, Client::Kimi, Client::Claude];

/// The agent called `name`, if plugins can be brought over from it.
pub fn agent(name: &str) -> Result<Client, String> {
    name.parse().ok().filter(|agent| AGENTS.contains(agent)).ok_or_else(|| {
        format!("plugins can be brought over from {}", AGENTS.map(Client::name).join(", "))
    })
}

/// One record of another agent's, which may be damaged.
pub struct Found {
    /// Whose it is.
    pub agent: Client,
    /// What that agent calls the plugin, or the agent's name if its whole list is damaged.
    pub name: String,
    plugin: Result<Theirs, String>,
}

/// A plugin as another agent has it.
struct Theirs {
    id: PluginId,
    /// Its installed copy, with no links in the path.
    root: PathBuf,
    origin: Origin,
    switches: Switches,
    servers: BTreeMap<String, bool>,
    /// A damaged file matters only to a plugin that has settings.
    settings: Result<Values, String>,
    data: PathBuf,
    /// What cannot be carried over.
    notes: Vec<String>,
}

/// What can be done with a [`Found`].
pub enum Plan<'a> {
    /// It can be installed.
    Bring(Box<Migration<'a>>),
    /// It is left where it is, for this reason.
    Skip(String),
}

/// What bringing a plugin over would add and allow.
#[derive(Serialize)]
pub struct Migration<'a> {
    /// The other agent's copy.
    #[serde(flatten)]
    pub preview: Preview,
    /// Where updates will come from.
    pub follows: String,
    #[serde(skip)]
    agent: Client,
    #[serde(skip)]
    plugin: &'a Theirs,
}

impl Host {
    /// What `agents` have installed. With none named, it looks at each that is on this machine.
    pub fn find_elsewhere(&self, agents: &[Client]) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for (index, &agent) in if agents.is_empty() { &AGENTS } else { agents }.iter().enumerate() {
            self::agent(agent.name()).map_err(Error::Invalid)?;
            let folder = self.0.user_home.as_deref().map(|home| agent.folder(home));
            let listed = match folder {
                _ if agents.iter().take(index).any(|earlier| *earlier == agent) => continue,
                Some(folder) if folder.is_dir() && agent == Client::Claude => claude::read(&folder),
                Some(folder) if folder.is_dir() => kimi::read(agent, &folder),
                _ if agents.is_empty() => continue,
                Some(folder) => Err(format!("there is no folder {}", folder.display())),
                None => Err("you have no home folder, so its files cannot be found".into()),
            };
            found.extend(listed.unwrap_or_else(|problem| {
                vec![Found { agent, name: agent.to_string(), plugin: Err(problem) }]
            }));
        }
        // Of two copies of a plugin the first is installed, and that should be one in use.
        let is_on = |plugin: &Theirs| plugin.switches.best_position().is_on;
        found.sort_by_key(|found| !found.plugin.as_ref().is_ok_and(is_on));
        Ok(found)
    }

    /// Previews the other agent's installed copy, unless plugpen has a plugin of that name.
    pub async fn preview_migration<'a>(&self, found: &'a Found) -> Result<Plan<'a>> {
        let plugin = found.plugin.as_ref().map_err(|problem| Error::Invalid(problem.clone()))?;
        let Theirs { id, root, origin, .. } = plugin;
        if let Ok(entry) = self.0.catalogue()?.entry(id.as_str()) {
            let source = without_query(&entry.record.source);
            return Ok(Plan::Skip(format!("plugpen already has {id}, from {source}")));
        }
        // A plugin that only names a language server, say, is all in its marketplace's entry.
        if found.agent == Client::Claude && !is_package(root) {
            return Ok(Plan::Skip("it has no manifest, skills, commands, agents or hooks".into()));
        }
        let mut warnings = Vec::new();
        let (follows, identity) = origin.resolve(self).await.unwrap_or_else(|problem| {
            warnings.push(format!("{problem}, so updates follow {}'s copy", found.agent.title()));
            (root.into(), root.display().to_string())
        });
        let shown = match &follows.marketplace {
            Some(location) => format!("{} in {}", follows.source, without_query(location)),
            None => without_query(&follows.source),
        };
        let provenance = Provenance { follows, pinned: root.into(), through: None };
        let resolved =
            Resolved { path: root.clone(), name: id.to_string(), identity, provenance, warnings };
        let preview = self.preview_resolved(resolved.through(Some(found.agent)), None).await?;
        if preview.metadata.id != *id {
            return Err(Error::Invalid(format!(
                "{} holds a plugin called {}; install that folder if you want it",
                root.display(),
                preview.metadata.id
            )));
        }
        Ok(Plan::Bring(Box::new(Migration { preview, follows: shown, agent: found.agent, plugin })))
    }

    /// Installs what was previewed with its settings, data and switches, and says what was left.
    ///
    /// One `consent` may be meant for many plugins, so each gets no more of it than it needs.
    pub fn migrate(&self, migration: Migration, consent: Consent) -> Result<Vec<String>> {
        let Migration { preview, agent, plugin, .. } = migration;
        let (id, consent) = (plugin.id.as_str(), consent.min(preview.difference.needs()));
        self.install_if(preview, consent, |records| match records.position(id) {
            Ok(_) => Err(Error::Invalid(format!("{id} was installed meanwhile, and is kept"))),
            Err(_) => Ok(()),
        })?;
        // It stays off, so nothing of it runs, until it has all that it had.
        let carried = self.carry_over(agent, plugin);
        self.change_records(|records| {
            let index = records.position(id)?;
            match carried {
                Ok(_) => {
                    let record = &mut records.plugins[index];
                    record.switches = plugin.switches.clone();
                    record.mcp_servers = plugin.servers.clone();
                }
                // The next run would otherwise skip it.
                Err(_) => drop(records.plugins.remove(index)),
            }
            Ok(())
        })?;
        carried
    }

    fn carry_over(&self, agent: Client, plugin: &Theirs) -> Result<Vec<String>> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(plugin.id.as_str())?;
        let settings = self.carry_settings(entry, agent, plugin)?;
        let data = self.carry_data(entry, agent, &plugin.data)?;
        Ok([plugin.notes.clone(), settings, data].concat())
    }
}

/// The real path of the installed copy that a record in the agent's `folder` gives as `path`.
fn installed_copy(path: &Path, folder: &Path) -> Result<PathBuf, String> {
    let real = path.canonicalize().ok().filter(|real| path.is_absolute() && real.is_dir());
    match real {
        Some(real) if plugpen_sandbox::real_path(folder).starts_with(&real) => {
            Err(format!("its record names {}, which is not one plugin's folder", path.display()))
        }
        Some(real) => Ok(real),
        None => Err(format!("its copy, {}, is missing; install it again", path.display())),
    }
}
