//! Lists all that a plugin adds, for people to read.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::kiki::{FileReach, Kiki, StatedPermissions};
use crate::scan::{Scanner, slashed};
use crate::skills::{Form, Found, has_commands};
use crate::{
    AccessLevel, Declared, Diagnostic, Dialect, Manifest, McpServer, ProgramKind, Severity,
    Transport, agent,
};

/// Enough to show what is meant, in a note that must stay readable.
const MOST_NAMED: usize = 10;

/// What a [`Contribution`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "`plural` says what each is")]
#[schemars(rename = "ContributionKind")]
pub enum Kind {
    Skill,
    Script,
    Command,
    Agent,
    Prompt,
    Theme,
    Hook,
    McpServer,
    PythonTool,
    LanguageServer,
    Monitor,
    SearchPath,
    Entry,
    Panel,
    ImAdapter,
    SessionSource,
    MediaProvider,
    MediaSource,
    Prerequisite,
    Unlisted,
}

impl Kind {
    /// Whether plugpen brings it to an agent, or shows it in a manager.
    pub fn is_used(self) -> bool {
        !matches!(
            self,
            Self::LanguageServer | Self::Monitor | Self::SearchPath | Self::Prerequisite
        )
    }

    /// What people call several of them, within a sentence.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Skill => "skills",
            Self::Script => "scripts",
            Self::Command => "commands",
            Self::Agent => "agents",
            Self::Prompt => "prompt texts",
            Self::Theme => "themes",
            Self::Hook => "hooks",
            Self::McpServer => "MCP servers",
            Self::PythonTool => "Python tools",
            Self::LanguageServer => "language servers",
            Self::Monitor => "monitors",
            Self::SearchPath => "program folders",
            Self::Entry => "Node entries",
            Self::Panel => "panels",
            Self::ImAdapter => "IM adapters",
            Self::SessionSource => "session sources",
            Self::MediaProvider => "media providers",
            Self::MediaSource => "media sources",
            Self::Prerequisite => "prerequisites",
            Self::Unlisted => "unlisted files",
        }
    }
}

/// One thing that a plugin adds. Its texts are the plugin's own, so escape them for the screen.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Contribution {
    /// What it is.
    pub kind: Kind,
    /// Its name. A hook's is its event, and a script's is its path in the package.
    pub name: String,
    /// The level that it needs.
    pub access: AccessLevel,
    /// Its command, address, label or description.
    pub detail: Option<String>,
}

/// What a look through a package's files found.
#[derive(Debug, Default)]
pub struct Survey {
    /// All that it adds but its tools, by kind.
    pub contributions: Vec<Contribution>,
    /// Its broken files, and the parts that plugpen does not pass on or start.
    pub diagnostics: Vec<Diagnostic>,
}

impl Manifest {
    /// All that the package at `root` adds but its tools, by kind. It scans folders.
    pub fn contributions(&self, root: &Path) -> Vec<Contribution> {
        self.survey(root, true).contributions
    }

    /// Reads every skill, command and agent of the package at `root`.
    pub fn survey(&self, root: &Path, is_trusted: bool) -> Survey {
        let mut list = List::default();
        let mut scanner = Scanner::new(root);
        for declared in &self.declared {
            list.add_skills(Found::with_scanner(self, declared, &mut scanner), &mut scanner);
            list.add_agents(declared, root);
            list.add_prompts(declared, root);
            list.add_programs(declared);
        }
        for (server, dialect) in self.python_servers() {
            list.add_server(server, *dialect);
        }
        for hook in self.extension.iter().flat_map(|extension| &extension.hooks) {
            let (event, detail) = (hook.event.to_string(), hook.to_string());
            list.add(Kind::Hook, &event, AccessLevel::Sandboxed, Some(&detail));
        }
        for source in self.extension.iter().flat_map(|extension| &extension.session_sources) {
            list.add(Kind::SessionSource, &source.id, AccessLevel::Sandboxed, Some(&source.label));
        }
        for adapter in self.extension.iter().flat_map(|extension| &extension.im_adapters) {
            list.add(Kind::ImAdapter, &adapter.id, AccessLevel::Sandboxed, Some(&adapter.label));
        }
        for provider in self.extension.iter().flat_map(|extension| &extension.media_providers) {
            list.add(
                Kind::MediaProvider,
                &provider.id,
                AccessLevel::Sandboxed,
                Some(&provider.label),
            );
        }
        if let Some(kiki) = &self.kiki {
            list.add_kiki(kiki);
        }
        if let Some(rest) = scanner.overflow() {
            list.add(Kind::Unlisted, &rest, AccessLevel::None, None);
        }
        list.finish(is_trusted)
    }
}

#[derive(Default)]
struct List {
    items: Vec<Contribution>,
    problems: Vec<String>,
    /// The texts that lose something unless the plugin is trusted.
    needing_trust: BTreeSet<String>,
}

impl List {
    fn finish(self, is_trusted: bool) -> Survey {
        let Self { mut items, mut problems, needing_trust } = self;
        let mut seen = HashSet::new();
        items.retain(|item| {
            // Two texts of one name are one to the agent, but two programs are two to agree to.
            let program = item.detail.clone().filter(|_| item.access != AccessLevel::None);
            seen.insert((item.kind, item.name.clone(), item.access, program))
        });
        items.sort_by_key(|item| item.kind);
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        let notes = [trust_note(&needing_trust).filter(|_| !is_trusted), idle_note(&items)];
        let rated = |severity| move |message| Diagnostic { severity, message };
        let diagnostics = (problems.into_iter().map(rated(Severity::Warn)))
            .chain(notes.into_iter().flatten().map(rated(Severity::Info)));
        Survey { diagnostics: diagnostics.collect(), contributions: items }
    }

    fn add(&mut self, kind: Kind, name: &str, access: AccessLevel, detail: Option<&str>) {
        self.items.push(Contribution {
            kind,
            name: name.into(),
            access,
            detail: detail.map(Into::into),
        });
    }

    fn text(&mut self, kind: Kind, name: &str, detail: Option<&str>) {
        self.add(kind, name, AccessLevel::None, detail);
    }

    fn full(&mut self, kind: Kind, name: &str, detail: &str) {
        self.add(kind, name, AccessLevel::Full, Some(detail).filter(|detail| !detail.is_empty()));
    }

    fn add_skills(&mut self, found: Found, scanner: &mut Scanner) {
        for skill in found.skills.iter().chain(&found.commands) {
            let kind = if skill.is_command() { Kind::Command } else { Kind::Skill };
            self.text(kind, &skill.name, Some(&skill.description));
            if skill.needs_trust {
                self.needing_trust.insert(skill.place());
            }
            // A sub-skill's scripts are among its parent's.
            let is_own = skill.form == Form::Folder && skill.parent.is_none();
            let folder = skill.file.parent().filter(|_| is_own);
            // Only the agent runs them, under its own approvals.
            for script in folder.into_iter().flat_map(|folder| scanner.scripts(folder)) {
                self.text(Kind::Script, &script, Some(&skill.name));
            }
        }
        self.problems.extend(found.problems);
    }

    fn add_agents(&mut self, declared: &Declared, root: &Path) {
        let (agents, diagnostics) = agent::load(root, declared);
        let blanks = agent::VARIABLES.iter().map(|(name, _)| (*name, String::new())).collect();
        for agent in agents {
            self.text(Kind::Agent, &agent.name, Some(&agent.description));
            if !agent.powers.is_empty() || agent.prompt(&blanks).is_ok_and(|it| has_commands(&it)) {
                self.needing_trust.insert(slashed(&agent.file));
            }
        }
        self.problems.extend(diagnostics.into_iter().map(|diagnostic| diagnostic.message));
    }

    fn add_prompts(&mut self, declared: &Declared, root: &Path) {
        let (system, problem) = declared.read_system_prompt(root);
        self.problems.extend(problem);
        for (key, text) in
            [("systemPrompt", &system), ("skillInstructions", &declared.skill_instructions)]
        {
            if text.as_deref().is_some_and(has_commands) {
                self.needing_trust.insert(key.into());
            }
        }
        let file = declared.system_prompt_path.as_ref().map(ToString::to_string);
        if declared.system_prompt.is_some() || file.is_some() {
            self.text(Kind::Prompt, "system prompt", file.as_deref());
        }
        if let Some(skill) = &declared.session_start {
            self.text(Kind::Prompt, "session start", Some(skill));
        }
        if declared.skill_instructions.is_some() {
            self.text(Kind::Prompt, "skill instructions", None);
        }
    }

    fn add_programs(&mut self, declared: &Declared) {
        for hook in &declared.hooks {
            self.full(Kind::Hook, &hook.event.to_string(), &hook.command_line());
        }
        for server in &declared.mcp_servers {
            self.add_server(server, declared.dialect);
        }
        for program in &declared.programs {
            let (kind, detail) = match &program.kind {
                ProgramKind::LanguageServer(launch) => (Kind::LanguageServer, launch.to_string()),
                ProgramKind::Monitor(command) => (Kind::Monitor, command.to_string()),
                ProgramKind::SearchPath => (Kind::SearchPath, String::new()),
            };
            self.full(kind, &program.name, &detail);
        }
    }

    fn add_server(&mut self, server: &McpServer, dialect: Dialect) {
        let detail = match &server.transport {
            Transport::Stdio(launch) => launch.to_string(),
            Transport::Http(remote) | Transport::Sse(remote) => remote.url.clone(),
            Transport::Python(tools) => {
                return tools.iter().for_each(|tool| self.full(Kind::PythonTool, &tool.entry, ""));
            }
        };
        let levels = server.requests(dialect).into_iter().map(|request| request.access);
        let access = levels.fold(AccessLevel::Sandboxed, Ord::max);
        self.add(Kind::McpServer, &server.name, access, Some(&detail));
    }

    fn add_kiki(&mut self, kiki: &Kiki) {
        for theme in &kiki.themes {
            self.text(Kind::Theme, &theme.id, Some(&theme.label));
        }
        for prerequisite in &kiki.prerequisites {
            self.text(Kind::Prerequisite, &prerequisite.id, prerequisite.version.as_deref());
        }
        for panel in &kiki.panels {
            self.add(Kind::Panel, &panel.id, AccessLevel::Sandboxed, Some(&panel.label));
        }
        let Some(entry) = &kiki.entry else { return };
        self.full(Kind::Entry, &entry.path.to_string(), &stated(&kiki.permissions));
        for adapter in &kiki.im_adapters {
            self.full(Kind::ImAdapter, &adapter.id, &adapter.label);
        }
        for source in &kiki.session_sources {
            self.full(Kind::SessionSource, &source.id, &source.label);
        }
        for provider in &kiki.media_providers {
            self.full(Kind::MediaProvider, &provider.id, &provider.label);
        }
        for source in &kiki.media_sources {
            self.full(Kind::MediaSource, &source.id, &source.label);
        }
    }
}

fn trust_note(places: &BTreeSet<String>) -> Option<String> {
    let mut named: Vec<_> = places.iter().take(MOST_NAMED).cloned().collect();
    named
        .extend((places.len() > MOST_NAMED).then(|| format!("{} more", places.len() - MOST_NAMED)));
    places.first().map(|_| {
        format!(
            "{}: what would make an agent run or approve something (!`command`, allowed-tools, hooks, mcpServers, permissionMode) is left out; installing with --trust keeps it",
            named.join(", ")
        )
    })
}

fn idle_note(items: &[Contribution]) -> Option<String> {
    let kinds = [Kind::LanguageServer, Kind::Monitor, Kind::SearchPath].into_iter();
    let present: Vec<_> = kinds
        .filter(|kind| items.iter().any(|item| item.kind == *kind))
        .map(Kind::plural)
        .collect();
    present.first().map(|_| {
        format!(
            "its {} are not started by plugpen; they work only where Claude Code installs the plugin itself",
            present.join(" and ")
        )
    })
}

fn stated(StatedPermissions { fs, net, exec, secrets, .. }: &StatedPermissions) -> String {
    let files = fs.map(|reach| match reach {
        FileReach::Workspace => "files in the workspace".to_owned(),
        FileReach::Outside => "files outside the workspace".to_owned(),
    });
    let listed = |what, items: &[String]| {
        (!items.is_empty()).then(|| format!("{what} ({})", items.join(", ")))
    };
    let secrets = secrets.then(|| "secret settings".to_owned());
    let uses = [files, listed("the network", net), listed("programs", exec), secrets];
    let uses: Vec<_> = uses.into_iter().flatten().collect();
    if uses.is_empty() {
        return String::new();
    }
    format!("says that it uses {}; nothing holds it to that", uses.join(", "))
}
