//! Works out how a server is started or reached, by the rules of the host it was written for.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use plugpen_manifest::{Dialect, Launch, Remote, Transport, text};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName};
use serde_json::{Value, json};
use tokio::process::Command;
use url::Url;

use super::fault::Fault;
use super::filter::Filter;
use super::oauth::Tokens;
use super::server::Server;
use super::variables::Variables;
use super::web::{Site, secret_header};
use crate::audit::Witness;
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::reach::Reach;
use crate::shell;

/// As in Claude Code.
const HELPER_PATIENCE: Duration = Duration::from_secs(10);
const MAX_HELPER_BYTES: usize = 64 << 10;
/// Servers take about a hundred.
const MAX_HEADERS: usize = 256;

/// It borrows nothing, so that a server can start in the background.
pub(super) struct Plan {
    pub way: Way,
    pub filter: Arc<Filter>,
    /// Keeps other processes from removing the files that the server runs from.
    pub in_use: File,
    pub witness: Witness,
}

pub(super) enum Way {
    /// With the answer to `roots/list`.
    Program(Box<Command>, Value),
    Remote(Box<Visit>),
}

pub(super) struct Visit {
    pub is_sse: bool,
    site: Site,
    helper: Option<Command>,
    /// Its manifest asks for OAuth, whatever headers it has.
    wants_login: bool,
}

impl Plan {
    pub fn new(host: &Shared, entry: &Entry, server: &Server) -> Result<Self, Fault> {
        let log = crate::plugin::log(&host.home, &entry.record.id);
        let filter = Arc::new(Filter::new(&server.spec.name, log));
        let variables = Variables::new(host, entry, server.dialect, &filter)?;
        let planner = Planner { host, entry, server, variables, filter: &filter };
        let way = match &server.spec.transport {
            Transport::Stdio(launch) => planner.program(launch)?,
            Transport::Python(tools) => {
                let command = entry.python_command(host, tools, server.dialect);
                let command = command.inspect_err(|error| filter.log(error.to_string().as_bytes()));
                Way::Program(command?.into(), json!({"roots": []}))
            }
            Transport::Http(remote) => Way::Remote(planner.visit(remote, false)?.into()),
            Transport::Sse(remote) => Way::Remote(planner.visit(remote, true)?.into()),
        };
        let witness = Witness::new(host, entry, &server.spec.name);
        Ok(Self { way, in_use: entry.plugin.hold()?, filter, witness })
    }
}

struct Planner<'a> {
    host: &'a Shared,
    entry: &'a Entry,
    server: &'a Server,
    variables: Variables<'a>,
    filter: &'a Arc<Filter>,
}

impl Planner<'_> {
    fn program(&self, Launch { command, args, env, cwd }: &Launch) -> Result<Way, Fault> {
        let (root, workspace) = (self.entry.root(), &self.host.workspace.path);
        let fill = |written: &String| match self.server.dialect {
            Dialect::Kimi => written.clone(),
            Dialect::ClaudeCode => self.variables.for_program(written),
        };
        // A relative path never starts at the project, which must not choose what runs.
        let within = |path: String| -> PathBuf { root.join(path).components().collect() };
        let program = fill(command);
        let mut command =
            Command::new(if program.contains('/') { within(program) } else { program.into() });
        command.args(args.iter().map(fill));
        for (name, written) in env {
            let value = fill(written);
            self.variables.hide_if_secret(name, &value);
            command.env(name, value);
        }
        command.envs(self.entry.environment(self.host, self.server.dialect)?);
        command.current_dir(match (cwd, self.server.dialect) {
            (Some(folder), _) => within(fill(folder)),
            (None, Dialect::Kimi) => root.clone(),
            (None, Dialect::ClaudeCode) => workspace.clone(),
        });
        let roots = Url::from_file_path(workspace).map(|uri| json!({"uri": uri}));
        Ok(Way::Program(command.into(), json!({"roots": Vec::from_iter(roots)})))
    }

    fn visit(&self, remote: &Remote, is_sse: bool) -> Result<Visit, Fault> {
        let Self { host, entry, server, filter, .. } = *self;
        let fill = |written: &str| self.variables.for_remote(written, &remote.variables);
        let origin = remote.origin.clone();
        let url = Url::parse(&fill(&remote.url)?).ok();
        let url = url.filter(|url| plugpen_manifest::Origin::of(url).as_ref() == Some(&origin));
        let url = url.ok_or_else(|| {
            Fault::Setup(format!("its variables lead away from {origin}, which was agreed to"))
        })?;
        let mut headers = HeaderMap::new();
        for (name, value) in &remote.headers {
            let (name, value) = (fill(name)?, fill(value)?);
            self.variables.hide_if_secret(&name, credential(&value));
            add_header(&mut headers, &name, &value)?;
        }
        if let Some(name) = &remote.bearer_token_variable {
            let token = fill(&format!("${{{name}}}"))?;
            if token.trim().is_empty() {
                return Err(Fault::Setup(format!(
                    "the variable {name} is empty; set it to a token"
                )));
            }
            filter.hide(token.trim());
            add_header(&mut headers, "authorization", &format!("Bearer {}", token.trim()))?;
        }
        let mut helper = remote.headers_helper.as_deref().map(shell::command);
        if let Some(helper) = &mut helper {
            helper.envs(entry.environment(host, server.dialect)?).current_dir(entry.root());
            helper.env("CLAUDE_CODE_MCP_SERVER_NAME", &server.spec.name);
            helper.env("CLAUDE_CODE_MCP_SERVER_URL", url.as_str());
        }
        let mut network = Reach::of_server(&origin, &entry.record.rules, &host.workspace).network();
        network.connections = entry.plugin.connections.clone();
        let network = Arc::new(network);
        let wants_login = remote.oauth.is_some();
        let may_log_in = remote.bearer_token_variable.is_none()
            && (wants_login || headers.is_empty() || server.dialect == Dialect::ClaudeCode);
        let tokens = may_log_in
            .then(|| Tokens::new(server.login_folder(), &url, network.clone(), filter.clone()));
        let (tokens, filter) = (tokens.map(Arc::new), filter.clone());
        let site = Site { url, origin, network, headers, tokens, filter };
        Ok(Visit { is_sse, site, helper, wants_login })
    }
}

impl Visit {
    /// Runs the helper for more headers, if there is one.
    pub async fn site(self) -> Result<Site, Fault> {
        let Self { mut site, helper, wants_login, .. } = self;
        if let Some(helper) = helper {
            site.network.admit(&site.url, plugpen_sandbox::Audience::Granted)?;
            let broken = |problem: &dyn std::fmt::Display| {
                let printed = site.filter.last_words();
                Fault::Broken(format!("has a headersHelper that {problem}{printed}"))
            };
            let output = shell::run(helper, b"", HELPER_PATIENCE, MAX_HELPER_BYTES).await;
            let output = output.map_err(|failure| broken(&failure))?;
            let printed: Option<std::collections::BTreeMap<String, String>> =
                text::decode(&output.stdout).and_then(|json| serde_json::from_str(&json).ok());
            for (name, value) in printed.iter().flatten() {
                if super::variables::may_be_secret(name, value) {
                    site.filter.hide(credential(value));
                }
            }
            site.filter.log(&output.stderr);
            if !output.status.success() {
                return Err(broken(&format_args!("failed ({})", output.status)));
            }
            let printed = printed.ok_or_else(|| broken(&"printed no JSON object of strings"))?;
            for (name, value) in printed {
                add_header(&mut site.headers, &name, &value)?;
            }
        }
        site.tokens.take_if(|_| site.headers.contains_key(AUTHORIZATION) && !wants_login);
        Ok(site)
    }
}

/// A header's value without a scheme such as `Bearer`.
fn credential(value: &str) -> &str {
    value.split_once(' ').map_or(value, |(_, rest)| rest).trim()
}

fn add_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), Fault> {
    // These would make it a request to another host, or two requests.
    let is_ours = |name: &HeaderName| {
        ["host", "content-length", "transfer-encoding", "upgrade"].contains(&name.as_str())
    };
    let header = HeaderName::try_from(name).ok().filter(|name| !is_ours(name));
    match header.zip(secret_header(value.trim())) {
        _ if headers.len() >= MAX_HEADERS => {
            Err(Fault::Setup(format!("it has over {MAX_HEADERS} headers")))
        }
        Some((name, value)) => {
            headers.insert(name, value);
            Ok(())
        }
        None => Err(Fault::Setup(format!(
            "its header {name:?} cannot be sent; the name is reserved or malformed, or the value has a control character"
        ))),
    }
}
