//! Finds the agents that hold here, and settles which of them has each name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use plugpen_manifest::agent::{Agent, Folder, ToolEntry, ToolLimits, Variables, key};
use plugpen_manifest::hooks::fits_wildcards;
use plugpen_manifest::skills::disarm;
use plugpen_manifest::{Diagnostic, Dialect, text};
use plugpen_sandbox::is_secret_path;

use super::{AgentInfo, AgentSource, FILE_PREFIX};
use crate::Client;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, IoContext, Result};
use crate::host::Shared;
use crate::proxy::native_name;

pub(super) const AGENTS: &str = "agents";
/// The first one wins a name.
const IN_PROJECT: [&str; 4] =
    [".kimi-code/agents", ".kiki/agents", ".claude/agents", ".agents/agents"];
/// How many of the files' problems follow the news that an agent was not found.
const HINTS: usize = 5;

pub(super) struct Member<'a> {
    pub agent: Agent,
    pub entry: Option<&'a Entry>,
    pub source: AgentSource,
    pub path: PathBuf,
    /// An agent of higher priority has its name.
    is_shadowed: bool,
}

#[derive(Default)]
pub(super) struct Roster<'a> {
    pub members: Vec<Member<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    taken: HashSet<String>,
}

/// What `connect` wrote is a plugin's, and must not come back as the user's own.
pub(super) fn folder(root: &Path) -> Folder {
    Folder::new(root, is_secret_path).skipping(FILE_PREFIX)
}

/// Users link their agents to wherever they keep them.
pub(super) fn users_folder(root: &Path) -> Folder {
    folder(root).unconfined()
}

impl<'a> Roster<'a> {
    pub fn all(host: &Shared, catalogue: &'a Catalogue) -> Result<Self> {
        let mut roster = Self::default();
        if let Some(project) = host.trusted_project()? {
            roster.add(&folder(project), IN_PROJECT.map(Path::new), AgentSource::Project, None);
        }
        let others = host.user_home.iter().flat_map(|home| {
            let clients = [Client::Kimi, Client::Kiki, Client::Claude];
            clients.map(|client| client.folder(home)).into_iter().chain([home.join(".agents")])
        });
        for place in [host.home.root().to_owned()].into_iter().chain(others) {
            roster.add(
                &users_folder(&place.join(AGENTS)),
                [Path::new("")],
                AgentSource::User,
                None,
            );
        }
        roster.add_plugins(catalogue, catalogue.viewer.client);
        Ok(roster)
    }

    /// As in Kimi, the plugin that was installed later wins a name.
    pub fn add_plugins(&mut self, catalogue: &'a Catalogue, client: Option<Client>) {
        for entry in catalogue.usable().collect::<Vec<_>>().into_iter().rev() {
            let Ok(package) = entry.plugin.package() else { continue };
            let (sets, wanted) = (&package.manifest.declared, client.map(Client::dialect));
            let own = sets.iter().find(|set| set.dialect == wanted.unwrap_or_default());
            let places = own.or(sets.first()).into_iter().flat_map(|set| &set.agents);
            let folder = Folder::new(&entry.root(), is_secret_path);
            self.add(&folder, places.map(|path| path.as_path()), AgentSource::Plugin, Some(entry));
        }
    }

    fn add<'p>(
        &mut self,
        folder: &Folder,
        places: impl IntoIterator<Item = &'p Path>,
        source: AgentSource,
        entry: Option<&'a Entry>,
    ) {
        let (agents, mut diagnostics) = folder.load(places);
        for mut agent in agents {
            if entry.is_some_and(|entry| !entry.record.is_trusted()) {
                diagnostics.extend(agent.withhold_powers());
                agent.description = disarm(&agent.description);
                agent.when_to_use = agent.when_to_use.as_deref().map(disarm);
            }
            if let Some(entry) = entry {
                agent.tools.belong_to(entry.record.id.as_str());
                let ToolLimits { allowed, denied } = &mut agent.tools;
                allowed.iter_mut().chain([denied]).for_each(|list| add_own_servers(list, entry));
            }
            let is_shadowed = !self.taken.insert(key(&agent.name));
            if !is_shadowed || entry.is_some() {
                let path = folder.root().join(&agent.file);
                self.members.push(Member { agent, entry, source, path, is_shadowed });
            }
        }
        let origin = entry.map_or_else(
            || format!("{}/", folder.root().display()),
            |entry| format!("{}: ", entry.record.id.as_str()),
        );
        diagnostics.iter_mut().for_each(|item| item.message.insert_str(0, &origin));
        self.diagnostics.append(&mut diagnostics);
    }

    fn not_found(&self, name: &str) -> Error {
        let wanted = key(name.rsplit(':').next().unwrap_or(name));
        let mut hints: Vec<_> = self.diagnostics.iter().map(|item| &item.message).collect();
        hints.sort_by_cached_key(|message| !key(message).contains(&wanted));
        let hints = hints.into_iter().take(HINTS).map(|hint| format!("\n{}", text::line(hint)));
        Error::NotFound(format!(
            "there is no agent {name:?} here; `plugpen agent list` shows those that there are{}",
            hints.collect::<String>()
        ))
    }
}

/// In a plugin's agent, `mcp__sql` also means that plugin's own server `sql`, and no other plugin's.
fn add_own_servers(list: &mut Vec<ToolEntry>, entry: &Entry) {
    let prefix =
        |server: &str| native_name(Dialect::ClaudeCode, entry.record.id.as_str(), server, "");
    for written in list.clone() {
        let Some((server, tool)) = written.mcp().filter(|(server, _)| *server != "*") else {
            continue;
        };
        for own in entry.plugin.servers().iter().map(|own| own.spec.name.as_str()) {
            if !fits_wildcards(server, own) && prefix(server) != prefix(own) {
                continue;
            }
            let full = prefix(own) + tool;
            list.push(match written.clone() {
                ToolEntry::Scoped { scope, .. } => ToolEntry::Scoped { tool: full, scope },
                _ => ToolEntry::Named(full),
            });
        }
    }
}

pub(super) fn find<'a>(host: &Shared, catalogue: &'a Catalogue, name: &str) -> Result<Member<'a>> {
    let is_path =
        name.contains('/') || [".md", ".yaml", ".yml"].iter().any(|end| name.ends_with(end));
    let mut roster =
        if is_path { in_file(host, name.as_ref())? } else { Roster::all(host, catalogue)? };
    let (plugin, own) = name.split_once(':').map_or((None, name), |(id, own)| (Some(id), own));
    let found = roster.members.iter().position(|member| match is_path {
        true => Path::new(name).canonicalize().is_ok_and(|file| file == member.path),
        false => {
            key(&member.agent.name) == key(own)
                && plugin.is_none_or(|id| member.plugin() == Some(&id.to_lowercase()))
        }
    });
    let index = found.ok_or_else(|| roster.not_found(name))?;
    Ok(roster.members.swap_remove(index))
}

/// A file in the project may use all of the project. Any other keeps to its own folder.
fn in_file(host: &Shared, given: &Path) -> Result<Roster<'static>> {
    let file = given.canonicalize().doing("read", given)?;
    let project =
        Some(host.project()).filter(|root| !host.workspace.is_wide && file.starts_with(root));
    let root = project.or(file.parent()).filter(|_| file.is_file());
    let root = root.ok_or_else(|| Error::Invalid(format!("{} is not a file", given.display())))?;
    let mut roster = Roster::default();
    roster.add(&folder(root), file.strip_prefix(root), AgentSource::File, None);
    Ok(roster)
}

impl Member<'_> {
    pub fn plugin(&self) -> Option<&str> {
        self.entry.map(|entry| entry.record.id.as_str())
    }

    /// The user's own agents and a trusted project's are trusted too.
    pub fn is_trusted(&self) -> bool {
        self.entry.is_none_or(|entry| entry.record.is_trusted())
    }

    pub fn prompt(&self, variables: &Variables) -> Result<String> {
        let prompt = (self.agent.prompt(variables))
            .map_err(|problem| Error::Invalid(format!("{} {problem}", self.path.display())))?;
        // Last, as a template can spell a command that its file does not hold.
        Ok(if self.is_trusted() { prompt } else { disarm(&prompt) })
    }

    pub fn info(&self) -> AgentInfo {
        let agent = self.agent.clone();
        AgentInfo {
            name: match self.plugin().filter(|_| self.is_shadowed) {
                Some(id) => format!("{id}:{}", agent.name),
                None => agent.name,
            },
            description: agent.description,
            when_to_use: agent.when_to_use,
            source: self.source,
            plugin: self.plugin().map(Into::into),
            path: self.path.clone(),
            limits: agent.tools,
            subagents: agent.subagents,
            settings: agent.settings.into_iter().chain(agent.powers).collect(),
        }
    }
}
