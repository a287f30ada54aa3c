//! Plugins' commands as files of an agent's own, so that its user can type them.

use std::path::PathBuf;

use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::skills::Numbering;
use serde_json::{Map, Value};

use crate::agents::FILE_PREFIX;
use crate::error::Result;
use crate::texts::{CommandInfo, CommandTemplate, SKILL_TOOL};
use crate::{Client, Host};

/// Leaves room in a file's name for the plugin's.
const MAX_NAME_CHARACTERS: usize = 48;

impl Host {
    /// Each path starts at the agent's folder. Gemini shows MCP prompts as commands, and Codex has
    /// no format for them.
    pub(super) fn command_files(&self, client: Client) -> Result<Vec<(PathBuf, String)>> {
        if matches!(client, Client::Gemini | Client::Codex) {
            return Ok(Vec::new());
        }
        let typed = self.command_templates()?.into_iter().filter(|it| it.command.user_invocable);
        Ok(typed.map(|template| file(client, &template)).collect())
    }
}

fn file(client: Client, template: &CommandTemplate) -> (PathBuf, String) {
    let CommandInfo { plugin, name, description, argument_hint, arguments, .. } = &template.command;
    let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
    let stem: String = name.chars().take(MAX_NAME_CHARACTERS).map(safe).collect();
    let mut keys = vec![("description", Some(Value::from(description.as_str())))];
    // The model has every command through plugpen's tool already.
    let for_user_only = ("disable-model-invocation", Some(true.into()));
    let path = match client {
        Client::Claude => {
            keys.extend([
                for_user_only,
                ("argument-hint", argument_hint.clone().map(Value::from)),
                ("arguments", (!arguments.is_empty()).then(|| arguments.clone().into())),
                ("allowed-tools", template.allowed_tools.clone()),
                ("hooks", template.hooks.clone()),
            ]);
            format!("commands/{plugin}/{stem}.md")
        }
        Client::OpenCode => format!("commands/{plugin}/{stem}.md"),
        _ => {
            keys.extend([("name", Some(format!("{plugin}:{stem}").into())), for_user_only]);
            format!("skills/{FILE_PREFIX}{plugin}.{stem}/SKILL.md")
        }
    };
    let keys: Map<_, _> =
        keys.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    (path.into(), Document { keys: Some(keys), body: body(client, template) }.to_file())
}

/// Where the agent would read more into the text than its author could or did mean, the file only
/// asks for it, and plugpen fills it in.
fn body(client: Client, template: &CommandTemplate) -> String {
    let CommandTemplate { command, text, .. } = template;
    let has_positions = !command.arguments.is_empty()
        || text.split('$').skip(1).any(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("ARGUMENTS[")
        });
    let is_misread =
        has_positions && (client != Client::Claude || template.numbering == Numbering::None);
    // These two put the file that follows an `@` into the prompt, without asking.
    let attaches = !template.is_trusted
        && matches!(client, Client::Claude | Client::OpenCode)
        && text.contains('@');
    let name = format!("/{}:{}", command.plugin, command.name);
    let has_plain_name = name.chars().all(|c| c.is_alphanumeric() || "/:-_. ".contains(c));
    match attaches {
        _ if (is_misread || attaches) && command.model_invocable && has_plain_name => format!(
            "Call the tool {SKILL_TOOL} with the name \"{name}\" and these arguments, and follow what it returns.\n\nArguments: $ARGUMENTS"
        ),
        true => text.replace('@', "@ "),
        false => text.clone(),
    }
}
