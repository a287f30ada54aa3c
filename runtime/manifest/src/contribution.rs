//! Lists all that a plugin adds, for people to read.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use crate::kiki::{FileReach, Kiki, StatedPermissions};
use crate::scan::{MAX_ENTRIES, Scanner};
use crate::{AccessLevel, Declared, Manifest, PluginId, ProgramKind, Transport};

/// What a [`Contribution`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "`plural` says what each is")]
pub enum Kind {
    Skill,
    Script,
    Command,
    Agent,
    Prompt,
    Theme,
    Hook,
    McpServer,
    LanguageServer,
    Monitor,
    SearchPath,
    Entry,
    NodeTool,
    Panel,
    ImAdapter,
    SessionSource,
    MediaProvider,
    MediaSource,
    Prerequisite,
    Unlisted,
}

impl Kind {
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
            Self::LanguageServer => "language servers",
            Self::Monitor => "monitors",
            Self::SearchPath => "program folders",
            Self::Entry => "Node entries",
            Self::NodeTool => "Node tools",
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
#[derive(Clone, Debug, Serialize)]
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

impl Manifest {
    /// All that the package at `root` adds but its component's tools, by kind. It scans folders.
    pub fn contributions(&self, root: &Path) -> Vec<Contribution> {
        let mut list = List::default();
        let mut scanner = Scanner::new(root);
        for declared in &self.declared {
            list.add_files(declared, &self.metadata.id, &mut scanner);
            list.add_prompts(declared);
            list.add_programs(declared);
        }
        if let Some(kiki) = &self.kiki {
            list.add_kiki(kiki);
        }
        if scanner.is_exhausted() {
            let name =
                format!("any skills, commands and agents past the first {MAX_ENTRIES} files");
            list.add(Kind::Unlisted, &name, AccessLevel::None, None);
        }
        let mut seen = HashSet::new();
        list.0.retain(|item| {
            // Two texts of one name are one to the agent, but two programs are two to agree to.
            let program = item.detail.clone().filter(|_| item.access != AccessLevel::None);
            seen.insert((item.kind, item.name.clone(), item.access, program))
        });
        list.0.sort_by_key(|item| item.kind);
        list.0
    }
}

#[derive(Default)]
struct List(Vec<Contribution>);

impl List {
    fn add(&mut self, kind: Kind, name: &str, access: AccessLevel, detail: Option<&str>) {
        self.0.push(Contribution {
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

    fn add_files(&mut self, declared: &Declared, id: &PluginId, scanner: &mut Scanner) {
        for path in &declared.skills {
            for skill in scanner.skills(path.as_path(), declared.dialect) {
                let name = skill.name.as_deref().unwrap_or(id.as_str());
                self.text(Kind::Skill, name, None);
                // Only the agent runs them, under its own approvals.
                skill.scripts.iter().for_each(|script| self.text(Kind::Script, script, Some(name)));
            }
        }
        for name in declared.commands.iter().flat_map(|path| scanner.commands(path.as_path())) {
            self.text(Kind::Command, &name, None);
        }
        for name in declared.agents.iter().flat_map(|path| scanner.agents(path.as_path())) {
            self.text(Kind::Agent, &name, None);
        }
    }

    fn add_prompts(&mut self, declared: &Declared) {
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
            let detail = match &server.transport {
                Transport::Stdio(launch) => launch.to_string(),
                Transport::Http(remote) | Transport::Sse(remote) => remote.url.clone(),
            };
            let levels =
                server.requests(declared.dialect).into_iter().map(|request| request.access);
            let access = levels.fold(AccessLevel::Sandboxed, Ord::max);
            self.add(Kind::McpServer, &server.name, access, Some(&detail));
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

    fn add_kiki(&mut self, kiki: &Kiki) {
        for command in &kiki.commands {
            self.text(Kind::Command, &command.name, Some(&command.description));
        }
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
        for tool in &kiki.tools {
            self.full(Kind::NodeTool, tool.name.as_str(), &tool.description);
        }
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
