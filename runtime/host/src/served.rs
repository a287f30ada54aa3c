//! The tools that an agent is offered, and what it must be told when they change.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use plugpen_manifest::Access;

use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::plugin::Plugin;
use crate::proxy::{Route, Table};
use crate::{Host, ToolInfo};

/// A `stat` this often costs nothing, and works on every filesystem.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// A tool as an agent sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ServedTool {
    /// Its definition, under the name to give [`Host::call_served`].
    pub tool: ToolInfo,
    /// The sandbox lets it change nothing: no file, no storage, and no request that could.
    /// For a tool of a trusted plugin's own server, this is that server's word.
    pub read_only: bool,
    /// It can reach other machines.
    pub open_world: bool,
}

/// What the caller was last told.
#[derive(Default)]
pub(crate) struct Told {
    /// By served name.
    definitions: Mutex<HashMap<String, Definition>>,
    /// The tools of plugins' own servers. `None` until the caller has listed.
    proxied: Mutex<Option<Proxied>>,
    /// `None` until it is first asked.
    has_history: Mutex<Option<bool>>,
}

struct Proxied {
    table: Arc<Table>,
    tools: Vec<ServedTool>,
}

struct Definition {
    /// The plugin or the server's tool that it was taken from. While that is the same, so is this.
    holder: Weak<dyn Send + Sync>,
    source: String,
    server: Option<String>,
    tool: ToolInfo,
}

impl Definition {
    fn of(entry: &Entry, tool: usize) -> Self {
        Self {
            holder: Arc::<Plugin>::downgrade(&entry.plugin),
            source: entry.record.source.clone(),
            server: None,
            tool: (&entry.plugin.tools()[tool]).into(),
        }
    }

    fn of_route(route: &Route) -> Self {
        let holder = Arc::downgrade(route.tool);
        Self {
            holder,
            source: route.entry.record.source.clone(),
            server: Some(route.server.spec.name.clone()),
            tool: route.definition(),
        }
    }
}

impl Told {
    /// If `name` no longer means what was listed, the words that ask for a retry. They carry the
    /// new definition, as some agents never list again, and so they are needed only once.
    pub fn correction(&self, name: &str, entry: &Entry, tool: usize) -> Option<String> {
        self.correct(name, &entry.plugin, || Definition::of(entry, tool))
    }

    /// Like [`correction`](Self::correction), for a server's tool.
    pub fn server_correction(&self, route: &Route) -> Option<String> {
        self.correct(route.served_name, route.tool, || Definition::of_route(route))
    }

    /// Whether the servers' tools differ from those that were last listed or announced.
    fn proxied_changed(&self, host: &Shared, catalogue: &Catalogue, is_new: bool) -> bool {
        let mut proxied = self.proxied.lock();
        let Some(known) = proxied.as_mut() else { return false };
        if is_new {
            catalogue.start_due(host);
        }
        catalogue.recall_servers();
        let table = catalogue.table();
        !Arc::ptr_eq(&known.table, &table)
            && std::mem::replace(known, Proxied::new(table, catalogue)).tools != known.tools
    }

    fn correct<T>(
        &self,
        name: &str,
        holder: &Arc<T>,
        now: impl FnOnce() -> Definition,
    ) -> Option<String> {
        let mut told = self.definitions.lock();
        let is_other = |known: &&mut Definition| {
            !std::ptr::addr_eq(known.holder.as_ptr(), Arc::as_ptr(holder))
        };
        let known = told.get_mut(name).filter(is_other)?;
        let Definition { source, server, tool, .. } = std::mem::replace(known, now());
        ((&source, &server, &tool) != (&known.source, &known.server, &known.tool)).then(|| {
            let schema = serde_json::to_string(&known.tool.parameters).unwrap_or_default();
            format!(
                "this tool's definition has changed since it was listed, so nothing was run. Check the call \
                 against the new definition, and retry.\nDescription: {}\nParameters: {schema}",
                known.tool.description
            )
        })
    }
}

impl Proxied {
    fn new(table: Arc<Table>, catalogue: &Catalogue) -> Self {
        let tools = table.routes(catalogue).map(|route| route.served(catalogue)).collect();
        Self { table, tools }
    }
}

impl Catalogue {
    fn served<'a>(
        &'a self,
        host: &'a Shared,
    ) -> impl Iterator<Item = (&'a Entry, usize, ServedTool)> {
        let usable = self.entries.iter().enumerate().filter(|(_, entry)| self.can_use(entry));
        usable.flat_map(move |(index, entry)| {
            let (changes, open_world) = entry.effects(host);
            let named = entry.plugin.tools().iter().zip(self.names().of_plugin(index)).enumerate();
            named.map(move |(index, (tool, name))| {
                let read_only =
                    !changes && tool.files.iter().all(|file| file.access == Access::Read);
                (
                    entry,
                    index,
                    ServedTool {
                        tool: ToolInfo { name: name.clone(), ..tool.into() },
                        read_only,
                        open_world,
                    },
                )
            })
        })
    }
}

impl Shared {
    /// One look serves all of a server's start.
    pub fn has_history(&self) -> bool {
        *self.told.has_history.lock().get_or_insert_with(|| self.home.history().exists())
    }

    /// Whether the first import has been made since the caller was told that there is none.
    fn has_gained_history(&self) -> bool {
        let mut known = self.told.has_history.lock();
        let has_gained = *known == Some(false) && self.home.history().exists();
        if has_gained {
            *known = Some(true);
        }
        has_gained
    }
}

impl Host {
    /// Whether anything has been imported, as last seen here or by [`watch`](Self::watch). Until
    /// then, the history's tool and prompt are not offered.
    pub fn has_history(&self) -> bool {
        self.0.has_history()
    }

    /// The tools that can be used here. If one of them then changes, its next call is asked to retry.
    ///
    /// It starts nothing, so of plugins' own servers it has the tools that are remembered.
    pub fn served_tools(&self) -> Result<Vec<ServedTool>> {
        let catalogue = self.0.catalogue()?;
        catalogue.recall_servers();
        let proxied = Proxied::new(catalogue.table(), &catalogue);
        let (table, proxied_tools) = (proxied.table.clone(), proxied.tools.clone());
        *self.0.told.proxied.lock() = Some(proxied);
        let mut told = self.0.told.definitions.lock();
        let routes = table.routes(&catalogue);
        told.extend(
            routes.map(|route| (route.served_name.to_owned(), Definition::of_route(&route))),
        );
        let served = catalogue.served(&self.0).map(|(entry, index, served)| {
            told.insert(served.tool.name.clone(), Definition::of(entry, index));
            served
        });
        let all = served.chain(proxied_tools).chain(catalogue.text_tools(&self.0));
        let all = all.chain(self.0.is_bound().then(crate::im::tools).into_iter().flatten());
        Ok(all.filter(|served| self.check_tool_limits(&served.tool.name).is_ok()).collect())
    }

    /// From now on, serves only the tools that the [agent](Self::agent) `name` may use, with
    /// its Python tools. Those of a file in a project that is not trusted are an error.
    pub fn serve_as(&self, name: &str) -> Result<()> {
        let already = |_| Error::Invalid("this host serves another agent already".into());
        let (limits, stand_in) = self.agent_tools(name)?;
        self.0.tool_limits.set(limits).map_err(already)?;
        if let Some(stand_in) = stand_in {
            self.0.stand_in.get_or_init(|| stand_in);
        }
        Ok(())
    }

    pub(crate) fn check_tool_limits(&self, served: &str) -> Result<()> {
        let Some(limits) = self.0.tool_limits.get() else { return Ok(()) };
        let spellings = self.tool_spellings(served)?;
        // As in Kimi CLI, "every tool" does not include another agent's Python tools.
        let is_python = self.0.catalogue()?.python_spelling(served).is_some();
        let is_allowed = limits.allows(&spellings) && (!is_python || limits.asks_for(&spellings));
        is_allowed
            .then_some(())
            .ok_or_else(|| Error::NotFound(format!("this agent may not use {served}")))
    }

    /// Calls `changed` whenever any process changes the served tools, until the future is dropped.
    ///
    /// It also removes each replaced copy once the last call that runs from it has ended.
    pub fn watch<F: Fn() + Send>(&self, changed: F) -> impl Future<Output = ()> + Send + use<F> {
        let (host, mut known) = (self.0.clone(), self.0.catalogue().ok());
        async move {
            let (mut untidy, mut is_first, mut is_bound) = (false, true, host.is_bound());
            loop {
                tokio::time::sleep(WATCH_INTERVAL).await;
                // After the machine has restarted, an agent's start is what brings the daemon back. If
                // this fails, the first call to one says why.
                if std::mem::take(&mut is_first) {
                    Self(host.clone()).start_services().ok();
                }
                let was_bound = std::mem::replace(&mut is_bound, host.is_bound());
                if host.has_gained_history() || is_bound != was_bound {
                    changed();
                }
                // A damaged list fails each call with its own message, until it is mended.
                let Ok(now) = host.catalogue() else { continue };
                let is_new = !known.as_ref().is_some_and(|known| Arc::ptr_eq(known, &now));
                let proxied_changed = host.told.proxied_changed(&host, &now, is_new);
                if proxied_changed {
                    Self(host.clone()).update_exports_later();
                }
                if is_new {
                    let tools = |catalogue: &Catalogue| {
                        let plugins = catalogue.served(&host).map(|(.., tool)| tool);
                        plugins.chain(catalogue.text_tools(&host)).collect::<Vec<_>>()
                    };
                    if known.replace(now.clone()).is_none_or(|before| tools(&before) != tools(&now))
                        || proxied_changed
                    {
                        changed();
                    }
                    untidy = true;
                } else if proxied_changed {
                    changed();
                } else if untidy {
                    let host = host.clone();
                    untidy = matches!(
                        tokio::task::spawn_blocking(move || host.sweep()).await,
                        Ok(Ok(1..))
                    );
                }
            }
        }
    }
}
