//! Where one agent names another, the name that the other is exported under.

use std::collections::HashMap;

use plugpen_manifest::agent::{Agent, ToolEntry, key};

use crate::Client;
use crate::agents::roster::Member;

/// By plugin, and the key of the agent's own name.
pub(super) struct References<'a>(HashMap<(String, String), &'a str>);

impl<'a> References<'a> {
    pub fn new(named: &'a [(&Member, String)]) -> Self {
        let own = |one: &Member| (one.plugin().unwrap_or_default().into(), key(&one.agent.name));
        Self(named.iter().map(|(one, name)| (own(one), name.as_str())).collect())
    }

    /// `written` is `PLUGIN:NAME`, or the name of an agent of `plugin`.
    fn find(&self, plugin: &str, written: &str) -> Option<&'a str> {
        let (plugin, name) = written.split_once(':').unwrap_or((plugin, written));
        self.0.get(&(plugin.to_lowercase(), key(name))).copied()
    }

    /// `text` with each `PLUGIN:NAME` replaced. After a slash, that is a command and stays.
    pub fn in_text(&self, text: &str) -> String {
        let mut renamed = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c: char| !c.is_alphanumeric() && !"-_:".contains(c)) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let may_be_agent = word.contains(':') && !renamed.ends_with('/');
            let found = may_be_agent.then(|| self.find("", word)).flatten();
            renamed.extend([found.unwrap_or(word), &piece[word.len()..]]);
        }
        renamed
    }

    /// The agent, as it names others and is named by them in `client`.
    pub fn in_agent(&self, member: &Member, client: Client) -> Agent {
        let (mut agent, plugin) = (member.agent.clone(), member.plugin().unwrap_or_default());
        let renamed = |name: &str| self.find(plugin, name).unwrap_or(name).to_owned();
        // The plugin's skills and commands still use that name.
        agent.description =
            format!("{}\n(Also called {plugin}:{}.)", self.in_text(&agent.description), agent.name);
        agent.when_to_use = agent.when_to_use.map(|when| self.in_text(&when));
        agent.subagents.iter_mut().flatten().for_each(|name| *name = renamed(name));

        let (starts_any, mut scoped) = (agent.tools.allows(&["Agent"]), Vec::new());
        // Kimi has the same limit as a list beside the tool.
        let has_list = matches!(client, Client::Kimi | Client::Kiki);
        for entry in agent.tools.allowed.iter_mut().flatten() {
            if entry.builtin().is_some_and(|tool| tool.canonical() == "Agent")
                && let ToolEntry::Scoped { tool, scope } = entry
            {
                let names: Vec<_> = scope.split(',').map(|name| renamed(name.trim())).collect();
                *scope = names.join(", ");
                if has_list {
                    *entry = ToolEntry::Named(tool.clone());
                    scoped.extend(names);
                }
            }
        }
        if !starts_any && !scoped.is_empty() {
            scoped.retain(|name| agent.subagents.as_ref().is_none_or(|all| all.contains(name)));
            agent.subagents = Some(scoped);
        }
        agent
    }
}
