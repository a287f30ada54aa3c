//! Shows and switches servers.

use std::fmt;
use std::sync::Arc;

use futures_util::future::join_all;
use plugpen_manifest::{Diagnostic, Transport};
use schemars::JsonSchema;
use serde::Serialize;

use super::fault::Fault;
use super::server::Server;
use super::tools::Withheld;
use crate::call::Grantee;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::package::warning;
use crate::{Client, Denial, Host};

const PYTHON: &str = "python";

/// How a server was when any process last tried it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ServerState {
    /// It or its plugin is off.
    Disabled,
    /// It has not been started yet.
    Pending,
    /// It listed its tools.
    Connected,
    /// It did not start, or it ended by itself.
    Failed,
    /// Its user must log in.
    NeedsAuth,
    /// Its tools are not those that were approved, and its user must look.
    Held,
}

impl fmt::Display for ServerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// One MCP server of one plugin.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ServerInfo {
    /// The plugin's id.
    pub plugin: String,
    /// Its name within the plugin.
    pub name: String,
    /// `stdio`, `http` or `sse`, or `python` for the plugin's Python tools.
    pub transport: &'static str,
    /// Its own switch, whether or not its plugin is on.
    pub enabled: bool,
    /// How it is.
    pub state: ServerState,
    /// The server's own names for the tools that can be served.
    pub tools: Vec<String>,
    /// The tools that cannot.
    pub withheld: Vec<Withheld>,
    /// What is wrong and what to do, for the user and not for the model. It may have several lines.
    pub problem: Option<String>,
}

impl Host {
    /// The servers of one plugin or of all, as they are remembered. It starts nothing.
    pub fn servers(&self, id: Option<&str>) -> Result<Vec<ServerInfo>> {
        let catalogue = self.0.catalogue()?;
        let servers = catalogue.servers_of(id)?;
        Ok(servers
            .map(|(entry, server)| self.0.describe(catalogue.can_use(entry), entry, server))
            .collect())
    }

    /// Like [`servers`](Self::servers), after starting each one that is on, listing its tools and stopping it.
    pub async fn refresh_servers(&self, id: Option<&str>) -> Result<Vec<ServerInfo>> {
        let catalogue = self.0.catalogue()?;
        let servers = catalogue.servers_of(id)?;
        Ok(join_all(servers.map(|(entry, server)| self.0.refresh(&catalogue, entry, server))).await)
    }

    /// Switches one of a plugin's servers, in every workspace.
    pub fn set_server_enabled(&self, id: &str, server: &str, enabled: bool) -> Result<()> {
        let catalogue = self.0.catalogue()?;
        let known = catalogue.entry(id)?.server(&self.0, server)?;
        if enabled {
            known.memory.forget_failure();
        }
        self.change_records(|records| {
            records.find(id)?.mcp_servers.insert(server.to_owned(), enabled);
            Ok(())
        })
    }
}

impl Catalogue {
    fn servers_of(&self, id: Option<&str>) -> Result<impl Iterator<Item = (&Entry, &Arc<Server>)>> {
        let entries = match id {
            Some(id) => std::slice::from_ref(self.entry(id)?),
            None => &self.entries,
        };
        let client = self.viewer.client;
        Ok(entries
            .iter()
            .flat_map(move |entry| entry.shown_servers(client).map(move |server| (entry, server))))
    }
}

impl Shared {
    pub(super) async fn refresh(
        &self,
        catalogue: &Catalogue,
        entry: &Entry,
        server: &Server,
    ) -> ServerInfo {
        let can_use = catalogue.can_use(entry);
        if can_use && server.is_on(entry) {
            server.retire();
            // A failure is remembered, and so described.
            if let Ok(run) = server.start(self, entry) {
                run.peer().await.ok();
                server.discard(&run);
            }
        }
        self.describe(can_use, entry, server)
    }

    fn describe(&self, can_use: bool, entry: &Entry, server: &Server) -> ServerInfo {
        let (id, known, enabled) = (entry.record.id.as_str(), server.recall(), server.is_on(entry));
        let failure = known.failure.as_ref().filter(|_| can_use && enabled);
        let problem = failure.map(|failure| {
            let advice = match &failure.refusal {
                Some(refusal) => self.advice(id, &Fault::Refused(refusal.clone())),
                None => shlex::try_quote(&server.spec.name)
                    .ok()
                    .filter(|_| failure.needs_login)
                    .map(|name| format!("run `plugpen mcp login {id} {name}`")),
            };
            let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
            format!("{} {}{advice}", server.title(), failure.message)
        });
        let (list, held) = (known.list.as_deref(), server.why_held(id).filter(|_| enabled));
        ServerInfo {
            plugin: id.to_owned(),
            name: server.spec.name.clone(),
            transport: match server.spec.transport {
                Transport::Stdio(_) => "stdio",
                Transport::Http(_) => "http",
                Transport::Sse(_) => "sse",
                Transport::Python(_) => PYTHON,
            },
            state: match failure {
                _ if !can_use || !enabled => ServerState::Disabled,
                _ if held.is_some() => ServerState::Held,
                Some(failure) if failure.needs_login => ServerState::NeedsAuth,
                Some(_) => ServerState::Failed,
                None if list.is_some() => ServerState::Connected,
                None => ServerState::Pending,
            },
            tools: list.iter().flat_map(|list| &list.tools).map(|tool| tool.name.clone()).collect(),
            withheld: list.map(|list| list.withheld.clone()).unwrap_or_default(),
            enabled,
            problem: held.into_iter().chain(problem).reduce(|held, problem| held + "\n" + &problem),
        }
    }

    /// How the user can lift a refusal.
    pub(super) fn advice(&self, id: &str, fault: &Fault) -> Option<String> {
        let Fault::Refused(refusal) = fault else { return None };
        let denial = Denial::new(refusal.clone(), id, &self.workspace, Grantee::Call);
        denial.allow.map(|command| format!("to allow it: {command}"))
    }
}

impl ServerInfo {
    /// Its problem, and a line for each tool that is withheld.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let withheld = self.withheld.iter().map(|Withheld { name, reason }| match self.transport {
            PYTHON => format!("the Python tool {name:?} is withheld: {reason}"),
            _ => {
                format!("the tool {name:?} of the MCP server {:?} is withheld: {reason}", self.name)
            }
        });
        self.problem.clone().into_iter().chain(withheld)
    }
}

impl Entry {
    /// The servers of the manifest that `client` gets.
    pub(crate) fn servers(&self, client: Option<Client>) -> impl Iterator<Item = &Arc<Server>> {
        let dialect = self.declared(client).map(|declared| declared.dialect);
        self.plugin.servers().iter().filter(move |server| Some(server.dialect) == dialect)
    }

    /// Those, and any of the other manifest's that is held, since an agent has sent its user to look.
    pub(super) fn shown_servers(
        &self,
        client: Option<Client>,
    ) -> impl Iterator<Item = &Arc<Server>> {
        let is_held = |server: &Server| {
            server.settle();
            server.is_held()
        };
        let is_news = move |other: &&Arc<Server>| {
            let mut namesakes = self.servers(client).filter(|own| own.spec.name == other.spec.name);
            is_held(other) && !namesakes.any(|own| is_held(own))
        };
        self.servers(client).chain(self.plugin.servers().iter().filter(is_news))
    }

    /// It also finds one that only the package's other manifest has.
    pub(super) fn server(&self, host: &Shared, name: &str) -> Result<&Arc<Server>> {
        let mut all = self.servers(host.client()).chain(self.plugin.servers());
        all.find(|server| server.spec.name == name).ok_or_else(|| {
            let names: Vec<_> =
                self.servers(host.client()).map(|server| &server.spec.name).collect();
            let id = &self.record.id;
            Error::NotFound(format!("{id} has no MCP server called {name:?}; it has {names:?}"))
        })
    }

    /// The servers that last failed, and the tools that are withheld. It starts nothing.
    pub(crate) fn server_diagnostics(&self, host: &Shared) -> Vec<Diagnostic> {
        let infos =
            self.shown_servers(host.client()).map(|server| host.describe(true, self, server));
        infos.flat_map(|info| info.warnings().map(warning).collect::<Vec<_>>()).collect()
    }
}
