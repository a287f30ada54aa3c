//! An agent in Markdown: frontmatter, and then its prompt.

use std::path::Path;

use serde_json::{Map, Value};

use super::prompt::Prompt;
use super::tools::{ToolLimits, list, unless_all};
use super::{Agent, SUMMARY_BYTES, checked_name, name_from_path, optional_text};
use crate::frontmatter::Document;
use crate::text;

const SETTINGS: [&str; 6] =
    ["model", "color", "effort", "maxTurns", "model_alias", "thinking_effort"];
/// Each starts a program, approves calls, adds tools or sends a prompt. Any other key is dropped.
const POWERS: [&str; 11] = [
    "hooks",
    "mcpServers",
    "permissionMode",
    "memory",
    "isolation",
    "background",
    "initialPrompt",
    "skills",
    "executor",
    "allow_kiki_subagents",
    "kiki_context",
];

/// An error completes "the file …".
pub(super) fn parse(file: &Path, document: Document) -> Result<Agent, String> {
    if document.keys.is_none() {
        return Err("has no frontmatter; start it with ---, a description and ---".into());
    }
    let first_line = document.body.lines().next().ok_or("has no prompt; write one after ---")?;
    let text = |key| optional_text(key, document.get(key));
    let picked = |keys: &[&str]| -> Map<_, _> {
        let value = |key: &str| document.get(key).filter(|value| !value.is_null()).cloned();
        keys.iter().filter_map(|key| Some((key.to_string(), value(key)?))).collect()
    };
    let (mut settings, mut powers) = (picked(&SETTINGS), picked(&POWERS));
    settings.retain(|_, value| value.is_string() || value.is_number());
    // This mode only takes away.
    if document.text("permissionMode") == Some("plan") {
        settings.extend(powers.shift_remove_entry("permissionMode"));
    }
    let summary = || text::head(first_line, SUMMARY_BYTES).to_owned();
    Ok(Agent {
        name: checked_name(&text("name")?.unwrap_or_else(|| name_from_path(file)))?,
        description: text("description")?.unwrap_or_else(summary),
        when_to_use: text("whenToUse")?,
        file: file.to_owned(),
        overrides: document.get("override") == Some(&Value::Bool(true)),
        tools: limits(&document)?,
        subagents: unless_all(list("subagents", document.get("subagents"))?),
        settings,
        powers,
        prompt: Prompt::Markdown(document.body),
    })
}

fn limits(document: &Document) -> Result<ToolLimits, String> {
    let denied = list("disallowedTools", document.get("disallowedTools"))?;
    let mut denied = unless_all(denied).unwrap_or_default();
    // OpenCode's files switch tools off, as in `tools: {bash: false}` and `permission: {edit: deny}`.
    let switches = ["tools", "permission"].into_iter().filter_map(|key| document.get(key));
    for (tool, switch) in switches.filter_map(Value::as_object).flatten() {
        if switch == false || switch == "deny" || switch["*"] == "deny" {
            denied.push(tool.clone());
            denied.extend((tool == "edit" && switch != false).then(|| "write".into()));
        }
    }
    // People carry a skill's key over, and mean it as a limit.
    let tools = document.get("tools").or(document.get("allowedTools"));
    let allowed = list("tools", tools.filter(|tools| !tools.is_object()))?;
    Ok(ToolLimits::new(allowed, Some(denied)))
}
