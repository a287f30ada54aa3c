//! What each agent's configuration needs, and where.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Client;

/// The longest that a plugin's hook may take, and the most that Kimi accepts.
const HOOK_SECONDS: u64 = 600;
pub(super) const HOME_VARIABLE: &str = "PLUGPEN_HOME";
pub(super) const OPENCODE_FILE: &str = "plugins/plugpen.js";
const OPENCODE_MODULE: &str = include_str!("opencode.js");

/// How an agent starts plugpen.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Launcher {
    pub program: String,
    /// `PLUGPEN_HOME`, unless it is the default.
    pub home: Option<String>,
}

/// What plugpen adds to one file.
pub(super) struct Additions {
    pub file: PathBuf,
    pub server: Option<ServerEntry>,
    /// Each rule, under the key of its list below `hooks`. Kimi's one list is `hooks` itself.
    pub rules: Vec<(Option<&'static str>, Value)>,
}

pub(super) struct ServerEntry {
    /// The key of the agent's servers.
    pub servers: &'static str,
    /// The keys of the entry that are ours. The user may add others.
    pub members: Value,
    /// The key of its environment.
    pub environment: &'static str,
}

impl Launcher {
    /// `variables` are those that plugins read, for an agent that passes on only what is named.
    pub fn additions(
        &self,
        client: Client,
        folder: &Path,
        user_home: &Path,
        variables: &BTreeSet<String>,
    ) -> Vec<Additions> {
        let (servers_file, hooks_file) = match client {
            Client::Kimi | Client::Kiki => (folder.join("mcp.json"), Some("config.toml")),
            Client::Claude if folder == user_home.join(".claude") => {
                (user_home.join(".claude.json"), Some("settings.json"))
            }
            Client::Claude => (folder.join(".claude.json"), Some("settings.json")),
            Client::Codex => (folder.join("config.toml"), Some("hooks.json")),
            Client::Gemini => (folder.join("settings.json"), Some("settings.json")),
            Client::OpenCode => {
                let commented = Some(folder.join("opencode.jsonc")).filter(|file| file.exists());
                (commented.unwrap_or(folder.join("opencode.json")), None)
            }
        };
        let server = Some(self.server(client, variables));
        let mut all = vec![Additions { file: servers_file, server, rules: Vec::new() }];
        if let Some(file) = hooks_file.map(|name| folder.join(name)) {
            let rules = client.hook_events().iter().map(|event| self.rule(client, event)).collect();
            match file == all[0].file {
                true => all[0].rules = rules,
                false => all.push(Additions { file, server: None, rules }),
            }
        }
        all
    }

    fn server(&self, client: Client, variables: &BTreeSet<String>) -> ServerEntry {
        let (program, name) = (&self.program, client.name());
        let command = json!({"command": program, "args": ["serve", "--client", name]});
        let (servers, mut members, environment) = match client {
            Client::OpenCode => {
                let command = [program, "serve", "--client", name];
                ("mcp", json!({"type": "local", "command": command}), "environment")
            }
            Client::Codex => ("mcp_servers", command, "env"),
            _ => ("mcpServers", command, "env"),
        };
        if let Some(home) = &self.home {
            members[environment] = json!({HOME_VARIABLE: home});
        }
        if client == Client::Codex && !variables.is_empty() {
            members["env_vars"] = json!(variables);
        }
        ServerEntry { servers, members, environment }
    }

    fn rule(&self, client: Client, event: &'static str) -> (Option<&'static str>, Value) {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let home = self.home.as_deref().map(|home| format!("PLUGPEN_HOME={} ", quote(home)));
        let command = format!(
            "{}{} hook {event} --agent {client}",
            home.unwrap_or_default(),
            quote(&self.program)
        );
        let mut handler = json!({"type": "command", "command": command});
        match client {
            Client::Kimi | Client::Kiki => {
                return (
                    None,
                    json!({"event": event, "command": command, "timeout": HOOK_SECONDS}),
                );
            }
            Client::Gemini => handler["timeout"] = (HOOK_SECONDS * 1000).into(),
            // Codex warns of a long timeout on the events that it will not wait for.
            Client::Codex => {}
            _ => handler["timeout"] = HOOK_SECONDS.into(),
        }
        (Some(event), json!({"hooks": [handler]}))
    }

    /// The module through which OpenCode, which has no command hooks, runs `plugpen hook`.
    pub fn opencode_module(&self) -> String {
        OPENCODE_MODULE.replace("{ program: \"plugpen\", home: null }", &json!(self).to_string())
    }
}

/// Whether a hook is one that `connect` wrote. A rule cannot carry an owner: Kimi switches off every
/// hook in a file over one unknown key.
pub(super) fn is_our_hook(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    let words: Vec<_> = words
        .iter()
        .map(String::as_str)
        .skip_while(|word| word.starts_with("PLUGPEN_HOME="))
        .collect();
    matches!(words[..], [program, "hook", _, "--agent", _] if is_plugpen(program))
}

/// Whether a server's entry starts plugpen, whoever wrote it.
pub(super) fn is_our_server(entry: &Value) -> bool {
    entry["command"].as_str().or(entry["command"][0].as_str()).is_some_and(is_plugpen)
}

/// Whether `content` is the module that some home wrote for OpenCode.
pub(super) fn is_our_module(content: &str) -> bool {
    content.lines().next() == OPENCODE_MODULE.lines().next()
}

/// Whether the path `program` is named as a plugpen binary is.
pub(crate) fn is_plugpen(program: &str) -> bool {
    program.rsplit('/').next().is_some_and(|name| name.starts_with("plugpen"))
}
