//! A tool call, in the agent's words and in each contract's.

use std::path::{Path, PathBuf};

use plugpen_manifest::hooks::{BuiltinTool, Vocabulary};
use plugpen_manifest::shell::is_shell;
use serde_json::{Map, Value, json};

use super::contract::Contract;
use super::event::Event;
use super::patch;

pub(super) struct Call {
    /// As the agent gave it.
    pub own: View,
    /// Two of them if it is a patch to two files, and otherwise one.
    claude: Vec<View>,
    kimi: Vec<View>,
    builtin: Option<(&'static BuiltinTool, Vocabulary)>,
}

/// What one run of a hook is told of a call.
#[derive(Clone)]
pub(super) struct View {
    pub name: String,
    pub input: Value,
}

impl Call {
    /// `None` if the event names no tool. A relative path starts at `folder`.
    pub fn of(event: &Event, folder: &Path) -> Option<Self> {
        let name = event.text("tool_name")?;
        let input = event.payload.get("tool_input").cloned().unwrap_or_else(|| json!({}));
        let builtin = BuiltinTool::named(name).and_then(|tool| {
            use Vocabulary::*;
            // Codex reports its shell in Claude Code's words.
            [event.client.tool_vocabulary(), Claude, Kimi, KimiCli, Codex, Gemini, OpenCode]
                .into_iter()
                .find(|vocabulary| tool.names_in(*vocabulary).any(|known| known == name))
                .map(|vocabulary| (tool, vocabulary))
        });
        let own = View { name: name.to_owned(), input };
        let views = |to: Vocabulary| match builtin {
            Some((tool, from)) if tool.is_patch() => own.as_edits(tool, from, to, folder),
            Some((tool, from)) => vec![own.translated(tool, from, to, folder)],
            None => vec![View { name: mcp_name(event).unwrap_or(name.to_owned()), ..own.clone() }],
        };
        Some(Self {
            claude: views(Vocabulary::Claude),
            kimi: views(Vocabulary::Kimi),
            own,
            builtin,
        })
    }

    /// Gives a tool that plugpen serves the names that its own plugin's host would.
    pub fn rename(&mut self, [kimi, claude]: [String; 2]) {
        self.kimi[0].name = kimi;
        self.claude[0].name = claude;
    }

    pub fn views(&self, contract: Contract) -> &[View] {
        if contract == Contract::Kimi { &self.kimi } else { &self.claude }
    }

    pub fn is_patch(&self) -> bool {
        self.builtin.is_some_and(|(tool, _)| tool.is_patch())
    }

    /// The arguments that a hook rewrote, under the agent's names again.
    pub fn restored(&self, input: Value, contract: Contract) -> Value {
        match self.builtin {
            Some((tool, own)) => renamed(&input, tool, contract.vocabulary(), own),
            None => input,
        }
    }
}

impl View {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.input.get(key)?.as_str()
    }

    fn translated(
        &self,
        tool: &BuiltinTool,
        from: Vocabulary,
        to: Vocabulary,
        folder: &Path,
    ) -> Self {
        let same = tool.names_in(to).find(|name| *name == self.name);
        let name = same.or(tool.name_in(to)).unwrap_or(tool.canonical()).to_owned();
        let mut input = renamed(&self.input, tool, from, to);
        if let Some(words) = input.get("command").and_then(Value::as_array) {
            input["command"] = as_line(words.iter().filter_map(Value::as_str).collect()).into();
        }
        // Claude Code's paths are always absolute.
        if let Some(Value::String(path)) = input.get_mut("file_path")
            && to == Vocabulary::Claude
            && from != to
        {
            *path = absolute(path, folder).to_string_lossy().into_owned();
        }
        Self { name, input }
    }

    fn as_edits(
        &self,
        tool: &BuiltinTool,
        from: Vocabulary,
        to: Vocabulary,
        folder: &Path,
    ) -> Vec<Self> {
        let text = self.text(tool.key_in("command", Vocabulary::Claude, from));
        let changes = patch::changes(text.or(self.input.as_str()).unwrap_or_default());
        if changes.is_empty() {
            return vec![self.clone()];
        }
        let key = if to == Vocabulary::Kimi { "path" } else { "file_path" };
        let edits = changes.into_iter().map(|patch::Change { path, is_new, removed, added }| {
            let path = folder.join(path).to_string_lossy().into_owned();
            let (name, input) = match is_new {
                true => ("Write", json!({key: path, "content": added})),
                false => ("Edit", json!({key: path, "old_string": removed, "new_string": added})),
            };
            Self { name: name.into(), input }
        });
        edits.collect()
    }
}

/// `path` as an agent's file tool takes it.
pub(super) fn absolute(path: &str, folder: &Path) -> PathBuf {
    let in_user_home =
        path.strip_prefix("~/").and_then(|inner| Some(std::env::home_dir()?.join(inner)));
    in_user_home.unwrap_or_else(|| folder.join(path))
}

fn renamed(input: &Value, tool: &BuiltinTool, from: Vocabulary, to: Vocabulary) -> Value {
    let Some(arguments) = input.as_object() else { return input.clone() };
    let mut renamed = Map::new();
    for (key, value) in arguments {
        let name = tool.key_in(key, from, to);
        // An argument that the tool ignores must not hide the one that it acts on.
        if name != key || !renamed.contains_key(name) {
            renamed.insert(name.to_owned(), value.clone());
        }
    }
    renamed.into()
}

fn as_line(words: Vec<&str>) -> String {
    match words[..] {
        [shell, "-c" | "-lc", line] if is_shell(shell) => line.to_owned(),
        _ => shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default(),
    }
}

/// Gemini's name for an MCP tool does not show where the server's ends.
fn mcp_name(event: &Event) -> Option<String> {
    let context = event.payload.get("mcp_context")?;
    let (server, tool) = (context["server_name"].as_str()?, context["tool_name"].as_str()?);
    Some(format!("mcp__{server}__{tool}"))
}
