//! Claude Code's layout, where each part has a conventional place and the manifest may add others.

use serde_json::Value;

use super::kimi::paths;
use super::{Declared, Dialect, Program, ProgramKind, SKILL_FILES, hook, launch, mcp, user_config};
use crate::diagnostic::Report;
use crate::fields::{self, Object};
use crate::files::{Expect, Files};
use crate::{InnerPath, MANIFEST_FILES};

pub(crate) const MANIFEST: &str = MANIFEST_FILES[2];

/// Parts with nothing to map onto, as keys and as files.
const UNUSED_KEYS: [&str; 4] = ["outputStyles", "channels", "settings", "dependencies"];
const UNUSED_FILES: [&str; 2] = ["output-styles", "settings.json"];
const UNUSED: &str = "is a part of Claude Code's format that plugpen does not use";

impl Declared {
    pub(crate) fn read_claude(document: &Object, files: Files, report: &mut Report) -> Self {
        let layout = Layout { document, files };
        let mut declared = Self {
            dialect: Dialect::ClaudeCode,
            skills: layout.paths("skills", Expect::Folder, report),
            commands: layout.paths("commands", Expect::FolderOrMarkdown, report),
            agents: layout.paths("agents", Expect::FolderOrMarkdown, report),
            settings: document
                .get(user_config::KEY)
                .map(|value| user_config::read(value, report))
                .unwrap_or_default(),
            ..Self::default()
        };
        if declared.skills.is_empty() {
            declared.skills.extend(SKILL_FILES.iter().find_map(|name| files.find(name)));
        }
        let Self { hooks, mcp_servers, programs, .. } = &mut declared;
        layout.read("hooks", "hooks/hooks.json", report, |value, key, report| {
            hook::read_claude(value.get("hooks").unwrap_or(value), key, hooks, report);
        });
        layout.read("mcpServers", ".mcp.json", report, |value, key, report| {
            let servers = value.get("mcpServers").unwrap_or(value);
            mcp::read(servers, key, Dialect::ClaudeCode, mcp_servers, report);
        });
        layout.read("lspServers", ".lsp.json", report, |value, key, report| {
            let servers = value.get("lspServers").unwrap_or(value);
            launch::read_language_servers(servers, key, programs, report);
        });
        layout.read("monitors", "monitors/monitors.json", report, |value, key, report| {
            launch::read_monitors(value, key, programs, report);
        });
        if files.find("bin").is_some_and(|path| files.check(&path, Expect::Folder).is_ok()) {
            programs.push(Program { name: "bin".into(), kind: ProgramKind::SearchPath });
        }
        let keys = UNUSED_KEYS.iter().filter(|key| document.contains_key(**key));
        let places = UNUSED_FILES.iter().filter(|name| files.find(name).is_some());
        keys.chain(places).for_each(|part| report.warn(part, UNUSED));
        declared
    }
}

struct Layout<'a> {
    document: &'a Object,
    files: Files<'a>,
}

impl Layout<'_> {
    /// The folder called `key`, then the paths that the manifest gives under it.
    fn paths(&self, key: &str, expect: Expect, report: &mut Report) -> Vec<InnerPath> {
        let mut all = Vec::from_iter(self.files.find(key));
        if let Some(value) = self.document.get(key) {
            all.extend(paths(value, key, expect, self.files, report));
        }
        all
    }

    /// Hands `read` the conventional file, then each file or inline value under `key`.
    fn read(
        &self,
        key: &str,
        conventional: &str,
        report: &mut Report,
        mut read: impl FnMut(&Value, &str, &mut Report),
    ) {
        let conventional = self.files.find(conventional).map(|_| Value::from(conventional));
        let experimental = self.document.get("experimental").and_then(|parts| parts.get(key));
        let mut seen = Vec::new();
        for value in conventional.iter().chain(self.document.get(key)).chain(experimental) {
            for (place, item) in fields::one_or_more(value, key, report) {
                if !item.is_string() {
                    read(item, &place, report);
                } else if let Some(path) = fields::read::<InnerPath>(item, &place, report)
                    && !seen.contains(&path)
                {
                    self.files
                        .with_json(&path, &place, report, |all, report| read(all, key, report));
                    seen.push(path);
                }
            }
        }
    }
}
