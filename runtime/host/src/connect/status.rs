//! Whether each agent is wired to this home, and what keeps that from working.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::editor::Editor;
use super::{Connection, Finding, Writes, read_config};
use crate::error::Result;
use crate::{Client, Host, stored};

/// Kimi switches off all of its hooks if one has any other.
const KIMI_RULE_KEYS: [&str; 4] = ["event", "matcher", "command", "timeout"];
/// Settings, each with the value that turns something off.
const SERVER_SWITCHES: [(&str, bool); 3] = [
    ("/mcpServers/plugpen/enabled", false),
    ("/mcp_servers/plugpen/enabled", false),
    ("/mcp/plugpen/enabled", false),
];
const HOOK_SWITCHES: [(&str, bool); 4] = [
    ("/disableAllHooks", true),
    ("/hooks/enabled", false),
    ("/hooksConfig/enabled", false),
    ("/features/hooks", false),
];

/// How one agent stands.
#[derive(Debug, Serialize)]
pub struct ClientStatus {
    /// Which agent.
    pub agent: Client,
    /// Whether it has a folder of its own on this machine.
    pub found: bool,
    /// Whether `connect` has wired it to this home.
    pub connected: bool,
    /// The configuration files that hold plugpen's entries.
    pub files: Vec<PathBuf>,
    /// What is wrong with the connection.
    pub problems: Vec<Finding>,
}

impl Host {
    /// How `client` stands. It changes nothing and runs nothing.
    pub fn status(&self, client: Client) -> Result<ClientStatus> {
        let found = client.folder(self.0.user_home()?).is_dir();
        let connection = self.0.connection(client)?;
        let files =
            connection.iter().flat_map(|connection| connection.configs.keys().cloned()).collect();
        let connected = connection.is_some();
        let problems =
            connection.map_or(Ok(Vec::new()), |connection| self.problems(client, connection))?;
        Ok(ClientStatus { agent: client, found, connected, files, problems })
    }

    /// Whether `client` runs plugpen's hooks, by its settings. `None` if it is not connected.
    pub(crate) fn runs_hooks(&self, client: Client) -> Result<Option<bool>> {
        let stops_hooks = |file: &PathBuf| {
            let content = read_config(file).ok().flatten().unwrap_or_default();
            Editor::parse(file, &content).is_ok_and(|editor| {
                let config = editor.get(&[]);
                HOOK_SWITCHES.iter().any(|switch| is_set(&config, switch))
                    || distrusts_hooks(client, file, &config)
            })
        };
        Ok(self.0.connection(client)?.map(|it| !it.configs.keys().any(stops_hooks)))
    }

    fn problems(&self, client: Client, mut connection: Connection) -> Result<Vec<Finding>> {
        let again = format!("run `plugpen connect {client}`");
        let mut problems = Vec::new();
        let program = &connection.launcher.program;
        if !Path::new(program).is_file() {
            problems.push(Finding::error(
                client,
                format!("it starts {program}, which is no longer there"),
                &again,
            ));
        }
        for additions in self.additions(client, &connection)? {
            let file = &additions.file;
            let examined = read_config(file).and_then(|content| {
                let content = content.unwrap_or_default();
                let parsed = additions
                    .are_in(&content)
                    .and_then(|whole| Ok((whole, Editor::parse(file, &content)?)));
                parsed.map_err(|problem| stored::damaged(file, problem))
            });
            match examined {
                Err(error) => problems.push(Finding::error(
                    client,
                    error.to_string(),
                    format!("then {again}"),
                )),
                Ok((false, _)) => {
                    let problem = format!(
                        "plugpen's entries in {} are missing or out of date",
                        file.display()
                    );
                    problems.push(Finding::error(client, problem, &again));
                }
                Ok((true, editor)) => problems.extend(obstacles(client, file, &editor.get(&[]))),
            }
        }
        let (mut writes, mut notes) = (Writes::new(), Vec::new());
        connection.export(self.exports(client, &connection)?, &mut writes, &mut notes);
        problems.extend(writes.keys().next().map(|file| {
            Finding::error(client, format!("{} is missing or out of date", file.display()), &again)
        }));
        let moving = format!("to get the plugin's, move it away and {again}");
        problems.extend(notes.into_iter().map(|note| Finding::warning(client, note, &moving)));
        let left_out = self.everywhere(client)?.agents_left_out(client)?.into_iter();
        problems.extend(
            left_out
                .map(|reason| Finding::warning(client, reason, "only its author can change that")),
        );
        Ok(problems)
    }
}

/// The user's own settings that keep plugpen's entries from counting.
fn obstacles(client: Client, file: &Path, config: &Value) -> Vec<Finding> {
    let mut found = Vec::new();
    for (key, off) in SERVER_SWITCHES.iter().chain(&HOOK_SWITCHES).filter(|it| is_set(config, it)) {
        let problem = format!(
            "{} sets {} to {off}, so a part of plugpen never runs",
            file.display(),
            key[1..].replace('/', ".")
        );
        found.push(Finding::error(client, problem, "remove that setting"));
    }
    let rules = config["hooks"].as_array().filter(|_| client == Client::Kimi).into_iter().flatten();
    let mut keys = rules.filter_map(Value::as_object).flat_map(|rule| rule.keys());
    if let Some(key) = keys.find(|key| !KIMI_RULE_KEYS.contains(&key.as_str())) {
        let problem = format!(
            "a hook in {} has the key {key:?}, for which Kimi Code switches off every hook",
            file.display()
        );
        found.push(Finding::error(client, problem, "remove that key"));
    }
    if distrusts_hooks(client, file, config) {
        let fix = "start Codex, type /hooks, and trust plugpen's";
        found.push(Finding::warning(
            client,
            "Codex skips each hook until you trust it, and does not say so",
            fix,
        ));
    }
    found
}

fn is_set(config: &Value, (key, off): &(&str, bool)) -> bool {
    config.pointer(key).is_some_and(|value| value == off)
}

fn distrusts_hooks(client: Client, file: &Path, config: &Value) -> bool {
    let mut trusted = config["hooks"]["state"].as_object().into_iter().flatten();
    client == Client::Codex
        && file.ends_with("config.toml")
        && !trusted.any(|(key, _)| key.contains("hooks.json"))
}
