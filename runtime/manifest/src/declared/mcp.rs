//! A plugin's own MCP servers.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{CommandLine, Dialect, Launch};
use crate::agent::PythonTool;
use crate::diagnostic::Report;
use crate::fields::{self, MAX_ITEMS, Object, Text};
use crate::{InnerPath, Origin};

/// An MCP server that a plugin brings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct McpServer {
    /// Its name within the plugin.
    pub name: String,
    /// How it is reached.
    pub transport: Transport,
    /// Whether it starts switched on. The user can switch it on, so it needs consent either way.
    pub enabled: bool,
    /// How long connecting and listing its tools may take.
    pub startup_timeout: Option<Duration>,
    /// How long a call may take.
    pub tool_timeout: Option<Duration>,
    /// If present, the only tools that are served.
    pub enabled_tools: Option<Vec<String>>,
    /// Tools that are never served.
    pub disabled_tools: Vec<String>,
}

impl McpServer {
    /// Whether its filters let the tool `name` through.
    pub fn offers(&self, name: &str) -> bool {
        let is_in = |names: &Vec<String>| names.iter().any(|listed| listed == name);
        self.enabled_tools.as_ref().is_none_or(is_in) && !is_in(&self.disabled_tools)
    }

    /// Whether it stands for a plugin's Python tools.
    pub fn is_python(&self) -> bool {
        matches!(self.transport, Transport::Python(_))
    }

    /// `None` if it is a child process.
    pub fn remote(&self) -> Option<&Remote> {
        match &self.transport {
            Transport::Stdio(_) | Transport::Python(_) => None,
            Transport::Http(remote) | Transport::Sse(remote) => Some(remote),
        }
    }
}

/// How an [`McpServer`] is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    /// As a child process.
    Stdio(Launch),
    /// Over streamable HTTP.
    Http(Remote),
    /// Over server-sent events.
    Sse(Remote),
    /// As the host's own runner for these classes. No manifest declares it.
    Python(Vec<PythonTool>),
}

/// A server on the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    /// As written, with any `${VAR}` in it.
    pub url: String,
    /// The only origin that it may reach, whatever its variables turn out to hold.
    pub origin: Origin,
    /// As written.
    pub headers: BTreeMap<String, String>,
    /// The variable that holds a bearer token.
    pub bearer_token_variable: Option<String>,
    /// Every environment variable that is sent to it.
    pub variables: BTreeSet<String>,
    /// A shell command that prints more headers.
    pub headers_helper: Option<CommandLine>,
    /// Present if it asks for OAuth, with Claude Code's client settings if it has any.
    pub oauth: Option<Object>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum TransportName {
    Stdio,
    #[serde(alias = "streamable-http")]
    Http,
    Sse,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Auth {
    OAuth,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "McpServer"))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "an object with \"command\" or \"url\"")]
pub(crate) struct Written {
    transport: Option<TransportName>,
    #[serde(rename = "type")]
    kind: Option<TransportName>,
    enabled: Option<bool>,
    startup_timeout_ms: Option<NonZeroU32>,
    tool_timeout_ms: Option<NonZeroU32>,
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
    command: Option<CommandLine>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    cwd: Option<String>,
    url: Option<Text<8192>>,
    headers: BTreeMap<String, String>,
    bearer_token_env_var: Option<String>,
    headers_helper: Option<CommandLine>,
    auth: Option<Auth>,
    oauth: Option<Object>,
    #[serde(rename = "description")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    _description: Option<IgnoredAny>,
}

/// Adds the servers in `value`. A later one replaces an earlier one of the same name.
pub(super) fn read(
    value: &Value,
    key: &str,
    dialect: Dialect,
    servers: &mut Vec<McpServer>,
    report: &mut Report,
) {
    for (name, written) in fields::members(value, key, report) {
        let key = format!("{key}.{name}");
        let Some(written) = fields::read::<Written>(written, &key, report) else { continue };
        let Some(server) = report.keep(&key, written.server(name, dialect)) else { continue };
        match servers.iter_mut().find(|known| known.name == server.name) {
            Some(known) if *known == server => {}
            Some(known) => {
                report.warn(&key, "replaces an earlier server of that name");
                *known = server;
            }
            None => fields::add(servers, server, &key, report),
        }
    }
}

impl Written {
    fn server(self, name: &str, dialect: Dialect) -> Result<McpServer, String> {
        let name = Text::<128>::try_from(name.trim().to_owned())
            .map_err(|problem| format!("its name {problem}"))?;
        let implied =
            if self.command.is_some() { TransportName::Stdio } else { TransportName::Http };
        let transport = match self.transport.or(self.kind).unwrap_or(implied) {
            TransportName::Stdio => Transport::Stdio(self.launch(dialect)?),
            TransportName::Http => Transport::Http(self.remote()?),
            TransportName::Sse => Transport::Sse(self.remote()?),
        };
        let duration = |milliseconds: NonZeroU32| Duration::from_millis(milliseconds.get().into());
        Ok(McpServer {
            name: name.to_string(),
            transport,
            enabled: self.enabled.unwrap_or(true),
            startup_timeout: self.startup_timeout_ms.map(duration),
            tool_timeout: self.tool_timeout_ms.map(duration),
            enabled_tools: self.enabled_tools,
            disabled_tools: self.disabled_tools,
        })
    }

    fn launch(&self, dialect: Dialect) -> Result<Launch, String> {
        let command = self.command.as_ref().ok_or("has no \"command\"")?.to_string();
        if dialect == Dialect::Kimi {
            for path in [&command].into_iter().filter(|path| path.contains('/')).chain(&self.cwd) {
                InnerPath::try_from(path.clone())
                    .map_err(|_| format!("{path:?} is not a path within the package"))?;
            }
        }
        Ok(Launch {
            command,
            args: self.args.clone(),
            env: self.env.clone(),
            cwd: self.cwd.clone(),
        })
    }

    fn remote(&self) -> Result<Remote, String> {
        let url = self.url.as_ref().ok_or("has no \"url\"")?.to_string();
        let mut variables = BTreeSet::new();
        // Two stand-ins give two origins if a variable with no default has a say in it.
        let origin = Origin::of_text(&fill(&url, "a", &mut variables)?);
        let other = Origin::of_text(&fill(&url, "b", &mut variables)?);
        let origin = origin.filter(|origin| other.as_ref() == Some(origin)).ok_or_else(|| {
            format!("{url:?} must spell out an HTTP origin, with no user name, to be agreed to")
        })?;
        for text in self.headers.iter().flat_map(|(name, value)| [name, value]) {
            fill(text, "", &mut variables)?;
        }
        if let Some(name) = &self.bearer_token_env_var {
            variables.insert(variable_name(name)?);
        }
        if variables.len() > MAX_ITEMS {
            return Err(format!("names over {MAX_ITEMS} variables"));
        }
        Ok(Remote {
            url,
            origin,
            headers: self.headers.clone(),
            bearer_token_variable: self.bearer_token_env_var.clone(),
            variables,
            headers_helper: self.headers_helper.clone(),
            oauth: self.oauth.clone().or(self.auth.as_ref().map(|Auth::OAuth| Object::new())),
        })
    }
}

/// Replaces each `${VAR:-default}` by its default and each `${VAR}` by `stand_in`, noting the names.
fn fill(text: &str, stand_in: &str, names: &mut BTreeSet<String>) -> Result<String, String> {
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) =
            piece.split_once('}').ok_or("has a \"${\" that is nested or never closed")?;
        let (name, value) = inside.split_once(":-").unwrap_or((inside, stand_in));
        names.insert(variable_name(name)?);
        filled.extend([value, rest]);
    }
    Ok(filled)
}

/// The dot is for Claude Code's `user_config.name`.
fn variable_name(name: &str) -> Result<String, String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c)) {
        return Err(format!("{name:?} is not the name of a variable"));
    }
    Ok(name.to_owned())
}
