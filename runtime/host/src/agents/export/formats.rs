//! Each client's file for an agent. Only the keys named here are written.

use std::borrow::Cow;

use plugpen_manifest::agent::{Agent, ToolLimits, Variables};
use plugpen_manifest::frontmatter::Document;
use plugpen_manifest::hooks::fits_wildcards;
use serde_json::{Map, Value, json};

use super::tools::Translator;
use crate::Client;

const CLAUDE_KEYS: &str = "color effort maxTurns permissionMode hooks mcpServers memory isolation \
                           background initialPrompt skills";
const CLAUDE_MODELS: [&str; 5] = ["inherit", "haiku", "sonnet", "opus", "claude-"];
const KIKI_KEYS: &str = "model_alias thinking_effort executor allow_kiki_subagents kiki_context";
const KIKI_MODES: [&str; 4] = ["manual", "auto", "review", "yolo"];

type Keys = Map<String, Value>;

pub(super) struct Export<'a> {
    /// Its powers are gone already, unless its plugin is trusted.
    pub agent: &'a Agent,
    pub name: &'a str,
    pub overrides: bool,
    pub prompt: String,
    pub served: &'a [Vec<String>],
    pub variables: &'a Variables,
}

impl Export<'_> {
    /// The file's content, or why the client cannot have this agent.
    pub fn for_client(&self, client: Client) -> Result<String, String> {
        if self.prompt.trim().is_empty() {
            return Err("its prompt is empty".into());
        }
        let mut limits = Cow::Borrowed(&self.agent.tools);
        // Only Kimi holds an agent to a list of subagents. In Gemini CLI an agent starts no others.
        if self.agent.subagents.is_some() && matches!(client, Client::Claude | Client::OpenCode) {
            limits.to_mut().denied.push("Agent".to_owned().into());
        }
        let tools = Translator { client, limits: &limits, served: self.served };
        let (keys, prompt) = match client {
            Client::Kimi | Client::Kiki => (self.kimi(&tools), self.prompt.clone()),
            Client::Claude => (self.claude(&tools)?, self.prompt.clone()),
            // It fails on a placeholder that it does not know. Markdown reads the escape as a brace.
            Client::Gemini => (gemini(&tools), self.prompt.replace("${", "$\\{")),
            Client::OpenCode => (opencode(&tools), self.prompt.clone()),
            Client::Codex => return self.codex(&limits),
        };
        let own =
            [("name".into(), self.name.into()), ("description".into(), self.description().into())];
        Ok(Document { keys: Some(own.into_iter().chain(keys).collect()), body: prompt }.to_file())
    }

    fn description(&self) -> String {
        let Agent { description, when_to_use, .. } = self.agent;
        let when = when_to_use.as_ref().map(|when| format!("\nWhen to use: {when}"));
        format!("{description}{}", when.unwrap_or_default())
    }

    fn kimi(&self, tools: &Translator) -> Keys {
        let mut keys = lists(tools);
        keys.extend(self.agent.subagents.as_ref().map(|names| ("subagents".into(), json!(names))));
        keys.extend(self.overrides.then(|| ("override".into(), true.into())));
        if tools.client == Client::Kiki {
            keys.extend(self.picked(KIKI_KEYS));
            let mode = self.agent.powers.get("permissionMode");
            let mode = mode.filter(|mode| KIKI_MODES.iter().any(|known| *mode == known));
            keys.extend(mode.map(|mode| ("permission_mode".into(), mode.clone())));
        }
        keys
    }

    fn claude(&self, tools: &Translator) -> Result<Keys, String> {
        let mut keys = lists(tools);
        if keys.get("tools") == Some(&json!([])) {
            return Err("it would have no tools there, and such an agent does not start".into());
        }
        keys.extend(self.picked("model").filter(|(_, model)| {
            model
                .as_str()
                .is_some_and(|model| CLAUDE_MODELS.iter().any(|own| model.starts_with(own)))
        }));
        keys.extend(self.picked(CLAUDE_KEYS));
        if keys.get("permissionMode").is_some_and(|mode| mode == "yolo" || mode == "review") {
            keys.shift_remove("permissionMode");
        }
        Ok(keys)
    }

    /// Of all tools, a role there can switch off only the shell.
    fn codex(&self, limits: &ToolLimits) -> Result<String, String> {
        let is_only_shell = limits
            .denied
            .iter()
            .all(|entry| entry.builtin().is_some_and(|tool| tool.canonical() == "Bash"));
        let has_subagent_list = self.agent.subagents.is_some() && limits.allows(&["Agent"]);
        if limits.allowed.is_some() || !is_only_shell || has_subagent_list {
            return Err("it limits its tools or subagents, which an agent there cannot".into());
        }
        let mut document = toml_edit::DocumentMut::new();
        document["name"] = toml_edit::value(self.name);
        document["description"] = toml_edit::value(self.description());
        document["developer_instructions"] = toml_edit::value(&self.prompt);
        if !limits.denied.is_empty() {
            document["features"]["shell_tool"] = toml_edit::value(false);
        }
        Ok(document.to_string())
    }

    /// Outside its plugin, a client no longer knows the plugin's paths, so they are written out.
    fn picked(&self, keys: &str) -> impl Iterator<Item = (String, Value)> {
        keys.split_whitespace().filter_map(|key| {
            let mut value = self.agent.settings.get(key).or(self.agent.powers.get(key))?.clone();
            fill_within(&mut value, self.variables);
            Some((key.to_owned(), value))
        })
    }
}

fn fill_within(value: &mut Value, variables: &Variables) {
    match value {
        Value::String(text) => {
            let paths = variables.iter().filter(|(name, _)| name.contains("_PLUGIN_"));
            *text = paths.fold(text.clone(), |text, (name, path)| {
                text.replace(&format!("${{{name}}}"), path)
            });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_within(item, variables)),
        Value::Object(members) => {
            members.values_mut().for_each(|item| fill_within(item, variables))
        }
        _ => {}
    }
}

/// The two lists that Kimi and Claude Code share.
fn lists(tools: &Translator) -> Keys {
    let allowed = tools.limits.allowed.as_ref().map(|_| ("tools".into(), json!(tools.allowed())));
    let denied = Some(tools.denied()).filter(|names| !names.is_empty());
    allowed
        .into_iter()
        .chain(denied.map(|names| ("disallowedTools".into(), json!(names))))
        .collect()
}

/// It has only a list of what is allowed, so a pattern stays only if no denial may fall inside it.
fn gemini(tools: &Translator) -> Keys {
    if *tools.limits == ToolLimits::default() {
        return Keys::new();
    }
    let (mut allowed, denied) = (tools.allowed(), tools.denied());
    allowed.retain(|name| {
        let is_ours = !name.contains('*') && name.starts_with("mcp_plugpen_");
        !denied
            .iter()
            .any(|other| fits_wildcards(name, other) || !is_ours && fits_wildcards(other, name))
    });
    Keys::from_iter([("tools".into(), json!(allowed))])
}

/// The last rule that matches counts. `allow` would approve calls, so what is allowed is asked about.
fn opencode(tools: &Translator) -> Keys {
    // One permission covers every tool that changes a file.
    let permission = |name: String| match &*name {
        "write" | "multiedit" | "patch" | "apply_patch" => "edit".to_owned(),
        _ => name,
    };
    let mut rules = Keys::new();
    if tools.limits.allowed.is_some() {
        rules.insert("*".into(), "deny".into());
        let allowed = tools.allowed().into_iter().chain(["external_directory".into()]);
        rules.extend(allowed.map(|name| (permission(name), "ask".into())));
    }
    for name in tools.denied().into_iter().map(permission) {
        rules.shift_remove(&name);
        rules.insert(name, "deny".into());
    }
    let rules = (!rules.is_empty()).then(|| ("permission".into(), rules.into()));
    [("mode".into(), "subagent".into())].into_iter().chain(rules).collect()
}
