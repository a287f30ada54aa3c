//! What a plugin needs the user's consent for, outside `x-plugpen`.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::PythonTool;
use crate::kiki::Kiki;
use crate::{Dialect, Hook, Launch, Manifest, McpServer, Program, ProgramKind, Transport};

/// How far a plugin, or a part of one, reaches.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum AccessLevel {
    /// It is only text.
    None,
    /// It has only what the manifest asks for and the user allows.
    Sandboxed,
    /// It runs with all of the user's rights.
    Full,
}

impl fmt::Display for AccessLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Sandboxed => "sandboxed",
            Self::Full => "full",
        })
    }
}

/// One thing that the user must agree to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The level that it needs.
    pub access: AccessLevel,
    /// Its form in lock files, which must never change. Equal keys allow the same thing.
    pub key: String,
    /// Completes "It may …". It holds the plugin's own text, so escape it for the screen.
    pub words: String,
}

impl Request {
    fn sandboxed(key: String, words: String) -> Self {
        Self { access: AccessLevel::Sandboxed, key, words }
    }

    fn run(key: String, command: impl fmt::Display, when: impl fmt::Display) -> Self {
        let words = format!("run \"{command}\" with all your rights {when}");
        Self { access: AccessLevel::Full, key, words }
    }
}

impl Manifest {
    /// The highest level of any of its parts.
    pub fn access(&self) -> AccessLevel {
        let component = self.extension.as_ref().map(|_| AccessLevel::Sandboxed);
        let requested = self.requests().into_iter().map(|request| request.access);
        requested.chain(component).max().unwrap_or(AccessLevel::None)
    }

    /// Each thing outside `x-plugpen` that needs consent, once.
    pub fn requests(&self) -> Vec<Request> {
        let mut requests = self.kiki.as_ref().map(kiki_requests).unwrap_or_default();
        requests.extend(self.unsandboxed.commands.iter().map(|(name, launch)| {
            Request::run(
                format!("tool:{}", json!(launch)),
                launch,
                format_args!("as the tool \"{name}\""),
            )
        }));
        for declared in &self.declared {
            let dialect = declared.dialect;
            requests.extend(declared.hooks.iter().map(|hook| hook_request(hook, dialect)));
            requests
                .extend(declared.mcp_servers.iter().flat_map(|server| server.requests(dialect)));
            requests.extend(declared.programs.iter().map(program_request));
        }
        let python = self.python_servers().iter();
        requests.extend(python.flat_map(|(server, dialect)| server.requests(*dialect)));
        let mut keys = HashSet::new();
        requests.retain(|request| keys.insert(request.key.clone()));
        requests
    }
}

fn kiki_requests(kiki: &Kiki) -> Vec<Request> {
    let mut requests = Vec::new();
    if let Some(entry) = &kiki.entry {
        // The path is not in the key: an entry can import any file, so renaming it widens nothing.
        requests.push(Request::run(
            "entry".into(),
            format_args!("node {}", entry.path),
            "when used",
        ));
        if entry.app {
            let words =
                format!("keep {} running in the background with all your rights", entry.path);
            requests.push(Request { access: AccessLevel::Full, key: "entry:app".into(), words });
        }
    }
    requests.extend(kiki.panels.iter().map(|panel| {
        let words = format!(
            "show the panel \"{}\", which can read and change the plugin's own settings",
            &*panel.label
        );
        Request::sandboxed(format!("panel:{}", &*panel.id), words)
    }));
    requests
}

/// What else decides what a command does, as JSON so that no command can imitate it. Empty if
/// there is nothing. The dialect counts, since it sets the folder and the variables.
fn qualifiers<const N: usize>(dialect: Dialect, others: [(&str, Value); N]) -> String {
    let dialect = ("for", json!((dialect == Dialect::ClaudeCode).then_some("claude")));
    let present = [dialect].into_iter().chain(others).filter(|(_, value)| !value.is_null());
    let object: serde_json::Map<_, _> = present.map(|(name, value)| (name.into(), value)).collect();
    if object.is_empty() { String::new() } else { Value::Object(object).to_string() }
}

fn agents(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Kimi => "",
        Dialect::ClaudeCode => " (in Claude Code's format)",
    }
}

fn hook_request(hook: &Hook, dialect: Dialect) -> Request {
    let Hook { event, matcher, condition, command, args, shell, .. } = hook;
    let qualifiers = qualifiers(
        dialect,
        [
            ("matcher", json!(matcher)),
            ("if", json!(condition)),
            ("args", json!(args)),
            ("shell", json!(shell)),
        ],
    );
    let mut when = format!("on {event}");
    let matcher = &matcher.as_deref().map(str::to_owned);
    for (lead, text) in [("matching", matcher), ("if", condition), ("in the shell", shell)] {
        when.extend(text.iter().map(|text| format!(" {lead} \"{text}\"")));
    }
    let key = format!("hook:{event}{qualifiers}:{}", &**command);
    Request::run(key, hook.command_line(), when + agents(dialect))
}

/// Its folders are not in the key: a class can import any file, so moving it widens nothing.
fn python_request(PythonTool { entry, .. }: &PythonTool) -> Request {
    Request::run(format!("python:{entry}"), entry, "as a Python tool")
}

fn launch_key(kind: &str, launch: &Launch, dialect: Dialect) -> String {
    format!("{kind}:{}{}", json!(launch), qualifiers(dialect, []))
}

impl McpServer {
    pub(crate) fn requests(&self, dialect: Dialect) -> Vec<Request> {
        let server = format!("the MCP server \"{}\"", self.name);
        let remote = match &self.transport {
            Transport::Stdio(launch) => {
                let when = format!("as {server}{}", agents(dialect));
                return vec![Request::run(launch_key("mcp-stdio", launch, dialect), launch, when)];
            }
            Transport::Python(tools) => return tools.iter().map(python_request).collect(),
            Transport::Http(remote) | Transport::Sse(remote) => remote,
        };
        let origin = &remote.origin;
        let words = format!("connect to {origin} as {server}");
        let mut requests = vec![Request::sandboxed(format!("mcp-origin:{origin}"), words)];
        requests.extend(remote.variables.iter().map(|name| {
            let words = format!("send your environment variable {name} to {origin}");
            Request::sandboxed(format!("mcp-env:{origin}:{name}"), words)
        }));
        requests.extend(remote.headers_helper.as_deref().map(|command| {
            let key = format!("mcp-headers:{origin}:{}{}", json!(command), qualifiers(dialect, []));
            Request::run(key, command, format_args!("and send what it prints to {origin}"))
        }));
        requests
    }
}

fn program_request(Program { name, kind }: &Program) -> Request {
    match kind {
        ProgramKind::LanguageServer(launch) => {
            let key = format!("lsp:{}", json!(launch));
            Request::run(key, launch, format_args!("as the language server \"{name}\""))
        }
        ProgramKind::Monitor(command) => {
            Request::run(format!("monitor:{}", &**command), &**command, "in the background")
        }
        ProgramKind::SearchPath => Request {
            access: AccessLevel::Full,
            key: format!("path:{name}"),
            words: format!(
                "add the programs in ./{name} to the agent's PATH, to run with all your rights"
            ),
        },
    }
}
