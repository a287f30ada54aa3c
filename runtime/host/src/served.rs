//! The tools that an agent is offered, and what it must be told when they change.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use plugpen_manifest::Access;

use crate::catalogue::{Catalogue, Entry};
use crate::error::Result;
use crate::host::Shared;
use crate::plugin::Plugin;
use crate::{Host, ToolInfo};

/// A `stat` this often costs nothing, and works on every filesystem.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// A tool as an agent sees it.
#[derive(Debug, PartialEq)]
pub struct ServedTool {
    /// Its definition, under the name to give [`Host::call_served`].
    pub tool: ToolInfo,
    /// The sandbox lets it change nothing: no file, no storage, and no request that could.
    pub read_only: bool,
    /// It can reach other machines.
    pub open_world: bool,
}

/// What the caller was last told of each served name.
#[derive(Default)]
pub(crate) struct Told(Mutex<HashMap<String, Definition>>);

struct Definition {
    plugin: Weak<Plugin>,
    source: String,
    tool: ToolInfo,
}

impl Definition {
    fn of(entry: &Entry, tool: usize) -> Self {
        Self {
            plugin: Arc::downgrade(&entry.plugin),
            source: entry.record.source.clone(),
            tool: (&entry.plugin.tools()[tool]).into(),
        }
    }
}

impl Told {
    /// If `name` no longer means what was listed, the words that ask for a retry. They carry the
    /// new definition, as some agents never list again, and so they are needed only once.
    pub fn correction(&self, name: &str, entry: &Entry, tool: usize) -> Option<String> {
        let mut told = self.0.lock();
        let known = told
            .get_mut(name)
            .filter(|known| known.plugin.as_ptr() != Arc::as_ptr(&entry.plugin))?;
        let before = std::mem::replace(known, Definition::of(entry, tool));
        ((&before.source, &before.tool) != (&known.source, &known.tool)).then(|| {
            let schema = serde_json::to_string(&known.tool.parameters).unwrap_or_default();
            format!(
                "this tool's definition has changed since it was listed, so nothing was run. Check the call \
                 against the new definition, and retry.\nDescription: {}\nParameters: {schema}",
                known.tool.description
            )
        })
    }
}

impl Catalogue {
    fn served<'a>(
        &'a self,
        host: &'a Shared,
    ) -> impl Iterator<Item = (&'a Entry, usize, ServedTool)> {
        let usable = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.position.is_on && self.unmet(entry).is_none());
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

impl Host {
    /// The tools that can be used here. If one of them then changes, its next call is asked to retry.
    pub fn served_tools(&self) -> Result<Vec<ServedTool>> {
        let catalogue = self.0.catalogue()?;
        let mut told = self.0.told.0.lock();
        let served = catalogue.served(&self.0).map(|(entry, index, served)| {
            told.insert(served.tool.name.clone(), Definition::of(entry, index));
            served
        });
        Ok(served.chain(catalogue.text_tools(&self.0)).collect())
    }

    /// Calls `changed` whenever any process changes the served tools, until the future is dropped.
    ///
    /// It also removes each replaced copy once the last call that runs from it has ended.
    pub fn watch<F: Fn() + Send>(&self, changed: F) -> impl Future<Output = ()> + Send + use<F> {
        let (host, mut known) = (self.0.clone(), self.0.catalogue().ok());
        async move {
            let mut untidy = false;
            loop {
                tokio::time::sleep(WATCH_INTERVAL).await;
                // A damaged list fails each call with its own message, until it is mended.
                let Ok(now) = host.catalogue() else { continue };
                if !known.as_ref().is_some_and(|known| Arc::ptr_eq(known, &now)) {
                    let tools = |catalogue: &Catalogue| {
                        let plugins = catalogue.served(&host).map(|(.., tool)| tool);
                        plugins.chain(catalogue.text_tools(&host)).collect::<Vec<_>>()
                    };
                    if known.replace(now.clone()).is_none_or(|before| tools(&before) != tools(&now))
                    {
                        changed();
                    }
                    untidy = true;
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
