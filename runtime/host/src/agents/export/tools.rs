//! An agent's limits in one client's words. What cannot be said exactly is said more narrowly.

use std::collections::HashSet;

use plugpen_manifest::agent::{ToolEntry, ToolLimits};
use plugpen_manifest::hooks::{BuiltinTool, Vocabulary};

use crate::{ATTACHMENT_TOOL, Client};

const SERVER: &str = "plugpen";
const ANY: &str = "*";

pub(super) struct Translator<'a> {
    pub client: Client,
    pub limits: &'a ToolLimits,
    /// The spellings of each served tool, starting with its served name.
    pub served: &'a [Vec<String>],
}

impl Translator<'_> {
    /// All that the limits let through, as far as it can be named.
    pub fn allowed(&self) -> Vec<String> {
        let usable =
            BuiltinTool::all().iter().filter(|tool| self.limits.allows(&[tool.canonical()]));
        let mut names: Vec<_> = usable.flat_map(|tool| self.builtin(tool).take(1)).collect();
        let served = self.served.iter().filter(|names| self.limits.allows(names));
        let mut served: Vec<_> = served.map(|names| names[0].as_str()).collect();
        // It only pages through what the others returned.
        if !served.is_empty() && !self.limits.denies(&[ATTACHMENT_TOOL]) {
            served.push(ATTACHMENT_TOOL);
        }
        names.extend(served.into_iter().map(|tool| self.mcp(SERVER, tool)));
        let entries = self.limits.allowed.iter().flatten();
        names.extend(entries.filter_map(|entry| self.passed_on(entry)));
        names.extend(self.limits.allowed.is_none().then(|| self.mcp(ANY, ANY)));
        distinct(names)
    }

    /// All that the limits take away, and more where that is the only way.
    pub fn denied(&self) -> Vec<String> {
        let builtins =
            BuiltinTool::all().iter().filter(|tool| self.limits.denies(&[tool.canonical()]));
        let mut names: Vec<_> = builtins.flat_map(|tool| self.builtin(tool)).collect();
        let served = self.served.iter().filter(|names| self.limits.denies(names));
        names.extend(served.map(|names| self.mcp(SERVER, &names[0])));
        let others = || self.limits.denied.iter().filter(|entry| entry.builtin().is_none());
        names.extend(others().filter_map(|entry| self.denial(entry)));
        // Where each allowed tool of ours is named, one that appears later is not among them.
        let is_open =
            self.limits.allowed.as_ref().is_none_or(|all| all.iter().any(is_pattern_of_ours));
        if is_open && others().any(|entry| self.may_mean_unknown_tools(entry)) {
            names.push(self.mcp(SERVER, ANY));
        }
        distinct(names)
    }

    fn builtin(&self, tool: &BuiltinTool) -> impl Iterator<Item = String> + use<> {
        let vocabulary = match self.client {
            Client::Kimi | Client::Kiki => Vocabulary::Kimi,
            Client::Claude => Vocabulary::Claude,
            Client::Codex => Vocabulary::Codex,
            Client::Gemini => Vocabulary::Gemini,
            Client::OpenCode => Vocabulary::OpenCode,
        };
        let renamed =
            (self.client == Client::Kiki && tool.canonical() == "Agent").then_some("AgentRun");
        renamed.into_iter().chain(tool.names_in(vocabulary)).map(Into::into)
    }

    fn mcp(&self, server: &str, tool: &str) -> String {
        let (prefix, separator) = match self.client {
            Client::Gemini => ("mcp_", "_"),
            Client::OpenCode => return format!("{server}_{tool}"),
            _ => ("mcp__", "__"),
        };
        match (server, tool) {
            (ANY, ANY) => format!("{prefix}{ANY}"),
            _ => format!("{prefix}{server}{separator}{tool}"),
        }
    }

    /// Whether the client reads this pair as it is meant. Some know a `*` only as a whole part.
    fn understands(&self, server: &str, tool: &str) -> bool {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        let is_simple =
            is_word(server) && (tool == ANY || is_word(tool)) || (server, tool) == (ANY, ANY);
        match self.client {
            Client::Claude => is_simple,
            // It ends a server's name at the first `_`.
            Client::Gemini => is_simple && !server.contains('_'),
            _ => true,
        }
    }

    /// An allowed entry that names no tool of ours or of the table: the user's own servers, say.
    fn passed_on(&self, entry: &ToolEntry) -> Option<String> {
        let name = entry.name().filter(|name| !self.limits.denies(&[name]))?;
        if matches!(entry, ToolEntry::Scoped { .. }) {
            return (self.client == Client::Claude).then(|| entry.to_string());
        }
        match entry.mcp() {
            _ if name == ANY => Some(self.mcp(ANY, ANY)),
            Some((server, _)) if is_plugins(server) => None,
            Some((server, tool)) => self.understands(server, tool).then(|| self.mcp(server, tool)),
            None => {
                (entry.builtin().is_none() && self.is_unlisted_builtin(name)).then(|| name.into())
            }
        }
    }

    fn denial(&self, entry: &ToolEntry) -> Option<String> {
        let name = entry.name()?;
        match entry.mcp() {
            Some((server, _)) if is_plugins(server) => None,
            Some((server, tool)) => [(server, tool), (server, ANY), (ANY, ANY)]
                .into_iter()
                .find(|(server, tool)| self.understands(server, tool))
                .map(|(server, tool)| self.mcp(server, tool)),
            None if self.is_unlisted_builtin(name) => Some(name.into()),
            // A served name, which may not be served yet.
            None => is_served_name(name).then(|| self.mcp(SERVER, name)),
        }
    }

    /// These clients name their own tools alike, as in `NotebookEdit`, and pass over one they lack.
    fn is_unlisted_builtin(&self, name: &str) -> bool {
        matches!(self.client, Client::Kimi | Client::Kiki | Client::Claude)
            && name.starts_with(char::is_uppercase)
            && name.chars().all(char::is_alphanumeric)
    }

    /// A plugin's server may have tools that have never been listed, and so have no served name yet.
    fn may_mean_unknown_tools(&self, entry: &ToolEntry) -> bool {
        let name = entry.name().unwrap_or_default();
        match entry.mcp() {
            Some((server, tool)) if is_plugins(server) || server.contains(ANY) => {
                name.contains(ANY)
                    || tool == ANY
                    || !self.served.iter().any(|names| entry.covers(names))
            }
            Some(_) => false,
            None => name.contains(ANY) && !name.starts_with(char::is_uppercase),
        }
    }
}

/// Whether an allowed entry reaches the client as a pattern that may cover served tools.
fn is_pattern_of_ours(entry: &ToolEntry) -> bool {
    let is_ours = |(server, tool): (&str, &str)| {
        server.contains(ANY) || server == SERVER && tool.contains(ANY)
    };
    entry.name() == Some(ANY) || entry.mcp().is_some_and(is_ours)
}

fn is_plugins(server: &str) -> bool {
    server.starts_with("plugin-") || server.starts_with("plugin_")
}

fn is_served_name(name: &str) -> bool {
    !name.contains("__") && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'))
}

fn distinct(mut names: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}
