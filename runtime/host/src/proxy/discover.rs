//! When servers start without being called, and when they stop.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use plugpen_manifest::text;
use tokio::time::{Instant, timeout_at};

use super::run::Run;
use super::server::Server;
use super::tools::MAX_NAME_BYTES;
use crate::Host;
use crate::catalogue::{Catalogue, Entry};
use crate::host::Shared;

/// Kimi begins its turn after 2 s, and Codex never lists again. A Node server needs under one.
const LISTING_PATIENCE: Duration = Duration::from_millis(1500);

impl Host {
    /// Starts the servers whose tools are not known, and waits a moment for them.
    ///
    /// Call it before [`served_tools`](Self::served_tools). The slower ones go on starting, and
    /// [`watch`](Self::watch) tells of their tools.
    pub async fn discover_servers(&self) {
        // Whatever is asked next reports a damaged list of plugins.
        let Ok(catalogue) = self.0.catalogue() else { return };
        let deadline = Instant::now() + LISTING_PATIENCE;
        for (server, run) in catalogue.start_due(&self.0) {
            if timeout_at(deadline, run.peer()).await.is_err() {
                server.memory.note_slow();
            }
            self.update_exports_later();
        }
    }
}

impl Catalogue {
    /// Takes over the lists that other processes have saved.
    pub(crate) fn recall_servers(&self) {
        self.table().servers(self).for_each(|(_, server)| drop(server.recall()));
    }

    /// Starts the servers that should be asked for their tools, and returns those to wait for.
    pub(crate) fn start_due(&self, host: &Shared) -> Vec<(Arc<Server>, Arc<Run>)> {
        let start = |(entry, server): (&Entry, &Arc<Server>)| {
            let known = Some(server.recall())
                .filter(|known| known.is_due() || server.doubts(entry, known))?;
            let run = server.start(host, entry).ok()?;
            known.is_worth_waiting_for().then(|| (server.clone(), run))
        };
        self.table().servers(self).filter_map(start).collect()
    }

    /// Stops each server of `outdated` that is now off, replaced, or under other rules.
    pub(crate) fn retire_servers(&self, outdated: &Self) {
        for old in &outdated.entries {
            for server in old.plugin.loaded_servers().iter().filter(|server| server.is_running()) {
                let is_wanted = self.entry(old.record.id.as_str()).is_ok_and(|entry| {
                    entry.servers(self.viewer.client).any(|same| Arc::ptr_eq(same, server))
                        && self.can_use(entry)
                        && server.is_on(entry)
                        && (server.spec.remote().is_none()
                            || entry.record.rules == old.record.rules)
                });
                if !is_wanted {
                    server.retire();
                }
            }
        }
    }

    /// The tool of `entry`'s servers that is called `TOOL` or `SERVER/TOOL`. If none is known to have
    /// it, they are started until one does. Failing that, a held one may have it. The error says
    /// what they do have, for the user.
    pub(crate) async fn find_server_tool<'a>(
        &self,
        host: &Shared,
        entry: &'a Entry,
        name: &str,
    ) -> Result<(&'a Arc<Server>, String), Vec<String>> {
        let on = || entry.servers(self.viewer.client).filter(|server| server.is_on(entry));
        let own_name = |server: &Server| name.strip_prefix(&server.spec.name)?.strip_prefix('/');
        let find = |server: &'a Arc<Server>| {
            let list = server.list()?;
            Some((server, list.find(name).or_else(|| list.find(own_name(server)?))?.name.clone()))
        };
        if let Some(found) = on().find_map(find) {
            return Ok(found);
        }
        let start = |server: &'a Arc<Server>| async move {
            server.start(host, entry).ok()?.peer().await.ok()?;
            Some(server)
        };
        let mut starting: FuturesUnordered<_> = on().map(start).collect();
        while let Some(started) = starting.next().await {
            if let Some(found) = started.and_then(find) {
                return Ok(found);
            }
        }
        if let Some(held) = on().find(|server| server.is_held()) {
            return Ok((held, text::head(name, MAX_NAME_BYTES).to_owned()));
        }
        let lists: Vec<_> = on().filter_map(|server| server.list()).collect();
        Err(lists.iter().flat_map(|list| &list.tools).map(|tool| tool.name.clone()).collect())
    }
}
