//! The top-level keys of a Kimi manifest.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{CLAUDE_MANIFEST, Declared, SKILL_FILES, hook, mcp};
use crate::diagnostic::Report;
use crate::fields::{self, Object, Text};
use crate::files::{Expect, Files};
use crate::{InnerPath, frontmatter, text};

/// Kimi's limit on a system prompt, inline or in a file.
const MAX_PROMPT_BYTES: usize = 32 << 10;
/// Kiki's limit.
const MAX_ICON_BYTES: u64 = 64 << 10;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"skill\"")]
pub(crate) struct SessionStart {
    skill: Text<256>,
}

impl Declared {
    pub(crate) fn read_kimi(document: &Object, files: Files, report: &mut Report) -> Self {
        let mut declared = Self::default();
        for (key, value) in document {
            declared.read_kimi_key(key, value, files, report);
        }
        if !document.contains_key("skills") {
            declared.skills.extend(SKILL_FILES.iter().find_map(|name| files.find(name)));
        }
        if !document.contains_key("agents") {
            declared.agents.extend(files.find("agents"));
        }
        for key in ["skills", "commands"] {
            // Beside a manifest for Claude Code, the folder is that one's.
            let is_unused = files.find(key).is_some() && !files.has_file(CLAUDE_MANIFEST);
            if is_unused && !document.contains_key(key) {
                report.info(key, format_args!("is missing, so the folder of that name is not loaded; add \"{key}\": \"./{key}/\""));
            }
        }
        declared
    }

    /// Its inline system prompt and then its file's, and why the file is left out if it is.
    pub fn read_system_prompt(&self, root: &Path) -> (Option<String>, Option<String>) {
        let file = self.system_prompt_path.as_ref().map(|path| {
            frontmatter::read_text(&root.join(path.as_path()))
                .map_err(|problem| format!("{path}: {problem}; it is left out"))
        });
        let problem = file.clone().and_then(Result::err);
        let parts = self.system_prompt.iter().chain(file.iter().flatten()).map(|part| part.trim());
        let mut prompt = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
        text::strip_hidden(&mut prompt);
        (Some(prompt).filter(|prompt| !prompt.is_empty()), problem)
    }

    fn read_kimi_key(&mut self, key: &str, value: &Value, files: Files, report: &mut Report) {
        match key {
            "skills" => self.skills = strict_paths(value, key, Expect::Folder, files, report),
            "agents" => {
                self.agents = strict_paths(value, key, Expect::FolderOrMarkdown, files, report);
            }
            "commands" => {
                self.commands = paths(value, key, Expect::FolderOrMarkdown, files, report)
            }
            "hooks" | "hook_rules" | "hookRules" => {
                self.hooks.extend(hook::read_kimi(value, key, report));
            }
            "mcpServers" => mcp::read(value, key, self.dialect, &mut self.mcp_servers, report),
            "sessionStart" => {
                let start = fields::read::<SessionStart>(value, key, report);
                self.session_start = start.map(|start| start.skill.trim().to_owned());
            }
            "skillInstructions" => {
                let text = fields::read::<String>(value, key, report);
                self.skill_instructions = text.filter(|text| !text.trim().is_empty());
                self.skill_instructions.iter_mut().for_each(text::strip_hidden);
            }
            "systemPrompt" => self.system_prompt = system_prompt(value, key, report),
            "systemPromptPath" => {
                let expect = Expect::File(MAX_PROMPT_BYTES as u64);
                self.system_prompt_path =
                    path(value, key, report, |path| files.check(path, expect));
            }
            "icon" => {
                self.icon = path(value, key, report, |path| {
                    files.check_file(path, &["svg", "png"], MAX_ICON_BYTES)
                });
            }
            "interface" => self.interface = fields::read(value, key, report).unwrap_or_default(),
            "apps" | "inject" | "configFile" | "config_file" | "bootstrap" => {
                report.info(key, "belongs to an older format, and has no effect");
            }
            _ => {}
        }
    }
}

fn system_prompt(value: &Value, key: &str, report: &mut Report) -> Option<String> {
    let text = fields::read::<String>(value, key, report)?.trim().to_owned();
    if text.len() > MAX_PROMPT_BYTES {
        report.left_out(key, format_args!("is over the limit of {} KiB", MAX_PROMPT_BYTES >> 10));
        return None;
    }
    (!text.is_empty()).then_some(text)
}

fn path(
    value: &Value,
    key: &str,
    report: &mut Report,
    check: impl FnOnce(&InnerPath) -> Result<(), String>,
) -> Option<InnerPath> {
    let path = fields::read(value, key, report)?;
    report.keep(key, check(&path).map(|()| path))
}

/// One path or a list of them, less those that lead nowhere.
pub(super) fn paths(
    value: &Value,
    key: &str,
    expect: Expect,
    files: Files,
    report: &mut Report,
) -> Vec<InnerPath> {
    let written = fields::one_or_more(value, key, report).into_iter();
    written
        .filter_map(|(key, item)| path(item, &key, report, |path| files.check(path, expect)))
        .collect()
}

/// Like [`paths`], for the keys where Kimi refuses a plugin over something that is not a path.
fn strict_paths(
    value: &Value,
    key: &str,
    expect: Expect,
    files: Files,
    report: &mut Report,
) -> Vec<InnerPath> {
    let written = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if let Some(problem) = written.iter().find_map(|item| InnerPath::deserialize(item).err()) {
        report.error(key, problem);
        return Vec::new();
    }
    paths(value, key, expect, files, report)
}
