//! Programs that a manifest asks to have started.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diagnostic::Report;
use crate::fields::{self, Text};

/// A program's name or a line for the shell. The user reads all of it before agreeing.
pub type CommandLine = Text<16_384>;

/// A program to start without a shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Launch {
    /// The program, as written.
    pub command: String,
    /// Its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Variables added to its environment.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The folder that it starts in, as written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// As one would type it, with the environment in front, since that too decides what runs.
impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cwd.iter().try_for_each(|cwd| write!(f, "cd {} && ", word(cwd)))?;
        self.env
            .iter()
            .try_for_each(|(name, value)| write!(f, "{}={} ", word(name), word(value)))?;
        f.write_str(&word(&self.command))?;
        self.args.iter().try_for_each(|argument| write!(f, " {}", word(argument)))
    }
}

/// `text`, quoted where a reader could not otherwise tell where it ends.
pub(super) fn word(text: &str) -> String {
    if text.is_empty() || text.contains(|c: char| c.is_whitespace() || "'\"".contains(c)) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    text.to_owned()
}

/// Something of Claude Code's that runs, other than a hook or an MCP server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// Its name within the plugin.
    pub name: String,
    /// What it is.
    pub kind: ProgramKind,
}

/// What a [`Program`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    /// An LSP server.
    LanguageServer(Launch),
    /// A shell command that runs in the background of a session.
    Monitor(CommandLine),
    /// A folder of the package that joins the `PATH` of the agent's shell.
    SearchPath,
}

/// Its other keys configure the language protocol.
#[derive(Deserialize)]
#[serde(expecting = "an object with \"command\"")]
struct LanguageServer {
    command: CommandLine,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"name\" and \"command\"")]
struct Monitor {
    name: Text<128>,
    command: CommandLine,
}

pub(super) fn read_language_servers(
    value: &Value,
    key: &str,
    programs: &mut Vec<Program>,
    report: &mut Report,
) {
    for (name, server) in fields::members(value, key, report) {
        let key = format!("{key}.{name}");
        if let Some(LanguageServer { command, args, env }) = fields::read(server, &key, report) {
            let launch = Launch { command: command.to_string(), args, env, cwd: None };
            let program = Program { name: name.clone(), kind: ProgramKind::LanguageServer(launch) };
            fields::add(programs, program, &key, report);
        }
    }
}

pub(super) fn read_monitors(
    value: &Value,
    key: &str,
    programs: &mut Vec<Program>,
    report: &mut Report,
) {
    for (key, monitor) in fields::one_or_more(value, key, report) {
        if let Some(Monitor { name, command }) = fields::read(monitor, &key, report) {
            let program = Program { name: name.to_string(), kind: ProgramKind::Monitor(command) };
            fields::add(programs, program, &key, report);
        }
    }
}
