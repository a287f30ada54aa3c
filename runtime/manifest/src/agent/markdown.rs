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
/// The keys of an agent's file that need trust. Each starts a program, approves calls, adds tools or sends a prompt. Any other key is dropped.
pub const POWERS: [&str; 11] = [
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
        python: Vec::new(),
        subagents: unless_all(list("subagents", document.get("subagents"))?),
        settings,
        powers,
        prompt: Prompt::Markdown(document.body),
    })
}

fn limits(document: &Document) -> Result<ToolLimits, String> {
    let denied = list("disallowedTools", document.get("disallowedTools"))?;
    let mut denied = unless_all(denied).unwrap_or_default();
    // People carry a skill's key over, and mean it as a limit.
    let tools = document.get("tools").or(document.get("allowedTools"));
    let listed = list("tools", tools.filter(|tools| !tools.is_object()))?;
    let Some(mut switched_on) = switches(document, &mut denied) else {
        return Ok(ToolLimits::new(listed, Some(denied)));
    };
    let listed = ToolLimits::new(listed, None);
    switched_on.retain(|tool| listed.allows(&[tool]));
    Ok(ToolLimits::new(Some(switched_on), Some(denied)))
}

/// Reads OpenCode's `tools: {bash: false}` and `permission: {edit: deny}`. If `*` is off, it returns
/// the tools that are switched on after that.
fn switches(document: &Document, denied: &mut Vec<String>) -> Option<Vec<String>> {
    let for_all = document.get("permission").filter(|switch| switch.is_string());
    let maps = ["tools", "permission"].into_iter().filter_map(|key| document.get(key)?.as_object());
    let named = maps.flatten().map(|(tool, switch)| (tool.as_str(), switch));
    let is_off = |switch: &Value| switch == false || switch == "deny";
    let is_on = |switch: &Value| switch == true || switch == "allow" || switch == "ask";
    let mut only: Option<Vec<String>> = None;
    for (tool, switch) in named.chain(for_all.map(|switch| ("*", switch))) {
        let writer = (tool == "edit" && !switch.is_boolean()).then_some("write");
        let tools = [tool].into_iter().chain(writer).map(str::to_owned);
        if is_off(switch) || switch.as_object().is_some_and(|uses| uses.values().any(is_off)) {
            match tool {
                "*" => only = Some(Vec::new()),
                _ => denied.extend(tools),
            }
        } else if let Some(only) = &mut only
            && (is_on(switch) || is_on(&switch["*"]))
        {
            only.extend(tools);
        }
    }
    only
}
