//! The files that are wholly plugpen's in an agent's folder, kept in step with the plugins.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use plugpen_manifest::Transport;

use super::wiring::{OPENCODE_FILE, is_our_module};
use super::{Connection, Writes, read_config};
use crate::error::Result;
use crate::host::Shared;
use crate::package::Digest;
use crate::{Client, Host, Options, Usage};

impl Host {
    /// The text that each file should have.
    pub(super) fn exports(
        &self,
        client: Client,
        connection: &Connection,
    ) -> Result<BTreeMap<PathBuf, String>> {
        let everywhere = self.everywhere(client)?;
        let mut files = everywhere.agent_files(client)?;
        files.extend(everywhere.command_files(client)?);
        if client == Client::OpenCode {
            files.push((OPENCODE_FILE.into(), connection.launcher.opencode_module()));
        }
        Ok(files
            .into_iter()
            .map(|(path, content)| (connection.folder.join(path), content))
            .collect())
    }

    /// The files count in every project, so they are made where no workspace has a switch.
    pub(super) fn everywhere(&self, client: Client) -> Result<Self> {
        let mut options = Options::new(self.0.home.root(), self.0.home.root());
        (options.client, options.usage) = (Some(client), Usage::OneCall);
        options.user_home.clone_from(&self.0.user_home);
        Self::open(options)
    }

    /// For a server that has learnt of other tools, which an agent's file may have to name.
    pub(crate) fn update_exports_later(&self) {
        let host = self.clone();
        tokio::task::spawn_blocking(move || host.update_exports());
    }

    /// Brings each connected agent's files up to date after a change to the plugins.
    ///
    /// The change stands whatever happens here, and `status` reports an agent that is left behind.
    pub(crate) fn update_exports(&self) {
        let host = &self.0;
        let update = |client| {
            let _lock = host.home.lock()?;
            let Some(mut connection) = host.connection(client)? else { return Ok(Vec::new()) };
            let mut writes = Writes::new();
            connection.export(self.exports(client, &connection)?, &mut writes, &mut Vec::new());
            host.commit(client, &mut connection, writes)
        };
        let connected =
            Client::ALL.into_iter().filter(|client| host.connection_file(*client).exists());
        connected.for_each(|client| drop(update(client)));
    }
}

impl Shared {
    /// The environment variables that the user has let plugins' servers and secrets read.
    pub(super) fn variables_read(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for plugin in self.catalogue()?.entries.iter().map(|entry| &entry.plugin) {
            names.extend(plugin.settings.current().iter().flat_map(|saved| saved.variables()));
            let sets = plugin.package().into_iter().flat_map(|package| &package.manifest.declared);
            for server in sets.flat_map(|declared| &declared.mcp_servers) {
                if let Transport::Http(remote) | Transport::Sse(remote) = &server.transport {
                    names.extend(
                        remote.variables.iter().filter(|name| !name.contains('.')).cloned(),
                    );
                }
            }
        }
        Ok(names)
    }
}

impl Connection {
    /// Takes over the OpenCode module of another home, or of one that was lost.
    pub(super) fn adopt_module(&mut self) {
        let file = self.folder.join(OPENCODE_FILE);
        let module = read_config(&file).ok().flatten().filter(|content| is_our_module(content));
        self.files.extend(module.map(|content| (file, Digest::of(content.as_bytes()))));
    }

    /// Plans to make the files `wanted`, and to remove the rest. One that is the user's, or that the
    /// user has changed, is never touched.
    pub(super) fn export(
        &mut self,
        mut wanted: BTreeMap<PathBuf, String>,
        writes: &mut Writes,
        notes: &mut Vec<String>,
    ) {
        let files: BTreeSet<_> = self.files.keys().chain(wanted.keys()).cloned().collect();
        for file in files {
            let (content, written) = (wanted.remove(&file), self.files.remove(&file));
            let digest = content.as_ref().map(|content| Digest::of(content.as_bytes()));
            match read_config(&file).map(|found| found.map(|text| Digest::of(text.as_bytes()))) {
                Ok(found) if found == digest => {}
                Ok(found) if found.is_none() || found == written => {
                    drop(writes.insert(file.clone(), content))
                }
                _ => {
                    notes.push(format!(
                        "{} was written or changed by someone else, so it is left as it is",
                        file.display()
                    ));
                    continue;
                }
            }
            self.files.extend(digest.map(|digest| (file, digest)));
        }
    }
}
