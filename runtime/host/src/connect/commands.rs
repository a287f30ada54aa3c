//! Plugins' commands as files of an agent's own, so that its user can type them.

use std::collections::HashSet;
use std::path::PathBuf;

use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::skills::Numbering;
use serde_json::{Map, Value};

use crate::agents::FILE_PREFIX;
use crate::error::Result;
use crate::texts::{CommandInfo, CommandTemplate, SKILL_TOOL, TYPED};
use crate::{Client, Host};

/// Leaves room in a file's name for the plugin's.
const MAX_NAME_CHARACTERS: usize = 48;
/// How Codex is told that a skill is only for its user to start.
const CODEX_POLICY: &str = "policy:\n  allow_implicit_invocation: false\n";

impl Host {
    /// Each path starts at the agent's folder. Gemini needs none, as it shows MCP prompts as commands.
    pub(super) fn command_files(&self, client: Client) -> Result<Vec<(PathBuf, String)>> {
        let (mut files, mut taken) = (Vec::new(), HashSet::new());
        if client == Client::Gemini {
            return Ok(files);
        }
        for template in self.command_templates()? {
            let CommandInfo { plugin, name, .. } = &template.command;
            let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
            let mut stem: String = name.chars().take(MAX_NAME_CHARACTERS).map(safe).collect();
            let length = stem.len();
            for number in 2.. {
                if taken.insert((plugin.clone(), stem.to_lowercase())) {
                    break;
                }
                stem.replace_range(length.., &format!("-{number}"));
            }
            let text = document(client, &template, &stem).to_file();
            if matches!(client, Client::Claude | Client::OpenCode) {
                files.push((format!("commands/{plugin}/{stem}.md").into(), text));
                continue;
            }
            let folder = PathBuf::from(format!("skills/{FILE_PREFIX}{plugin}.{stem}"));
            files.push((folder.join("SKILL.md"), text));
            files.extend(
                (client == Client::Codex)
                    .then(|| (folder.join("agents/openai.yaml"), CODEX_POLICY.into())),
            );
        }
        Ok(files)
    }
}

fn document(client: Client, template: &CommandTemplate, stem: &str) -> Document {
    let CommandInfo { plugin, description, argument_hint, arguments, .. } = &template.command;
    let mut keys = vec![
        ("description", Some(Value::from(description.as_str()))),
        // The model has what it may start through plugpen's tool already.
        ("disable-model-invocation", (client != Client::OpenCode).then_some(true.into())),
    ];
    match client {
        Client::Claude => keys.extend([
            ("argument-hint", argument_hint.clone().map(Value::from)),
            ("arguments", (!arguments.is_empty()).then(|| arguments.clone().into())),
            ("allowed-tools", template.allowed_tools.clone()),
            ("hooks", template.hooks.clone()),
        ]),
        Client::OpenCode => {}
        _ => keys.push(("name", Some(format!("{plugin}:{stem}").into()))),
    }
    let keys: Map<_, _> =
        keys.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    let text = template.text.clone().filter(|text| is_read_as_meant(client, template, text));
    Document { keys: Some(keys), body: text.unwrap_or_else(|| request(client, &template.command)) }
}

fn is_read_as_meant(client: Client, template: &CommandTemplate, text: &str) -> bool {
    let is_position = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("ARGUMENTS[")
    };
    let has_positions =
        !template.command.arguments.is_empty() || text.split('$').skip(1).any(is_position);
    // It puts the file that follows an `@` into the prompt, without asking.
    let attaches = !template.is_trusted && text.contains('@');
    match client {
        Client::Claude => {
            !attaches
                && (!has_positions
                    || template.numbering == Numbering::FromZero
                    || template.runs_commands)
        }
        Client::OpenCode => !attaches && !has_positions,
        Client::Codex => !has_positions && !text.contains("$ARGUMENTS"),
        _ => !has_positions,
    }
}

/// Has plugpen fill the text in, where the agent would do it differently.
fn request(client: Client, CommandInfo { plugin, name, .. }: &CommandInfo) -> String {
    let escaped = name.chars().map(|c| match c.is_alphanumeric() || "/:-_. ".contains(c) {
        true => c.to_string(),
        false => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    });
    let arguments = if client == Client::Codex {
        "what the user wrote after this skill's name"
    } else {
        "$ARGUMENTS"
    };
    format!(
        "Call the tool {SKILL_TOOL} with the name \"{TYPED}{plugin}:{}\", and follow what it returns.\n\nIts arguments: {arguments}",
        escaped.collect::<String>()
    )
}
