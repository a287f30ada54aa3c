//! An agent's lists of tools, and which tools they let through.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::PythonTool;
use crate::hooks::{BuiltinTool, fits_wildcards};

/// More than a model can be offered.
const MAX_ENTRIES: usize = 512;
/// Kimi splits from `Read` what others' `Read` includes, so this one does not stand for `Read`.
const MEDIA_READER: &str = "ReadMediaFile";

/// One entry of a list of tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolEntry {
    /// A tool's name, or a pattern in which `*` is any text. `mcp__server` is all of that server.
    Named(String),
    /// Some uses of a tool, as in Claude Code's `Bash(git *)`.
    Scoped {
        /// The tool's name.
        tool: String,
        /// What is between the brackets.
        scope: String,
    },
    /// A Python class, written `module:Class`.
    Python {
        /// The module to import.
        module: String,
        /// The class in it.
        class: String,
        /// The plugin whose class it means. See [`ToolLimits::belong_to`].
        owner: String,
    },
}

/// Which tools an agent may use. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ToolLimits {
    /// `None` is every tool.
    #[serde(rename = "tools")]
    pub allowed: Option<Vec<ToolEntry>>,
    /// These outweigh `allowed`.
    #[serde(rename = "disallowedTools")]
    pub denied: Vec<ToolEntry>,
}

impl ToolLimits {
    /// Whether the one tool that has all these `names` may be used: some name is allowed, and none
    /// is denied. A limit on only some uses of a tool denies the whole tool.
    pub fn allows(&self, names: &[impl AsRef<str>]) -> bool {
        let grants =
            |entry: &ToolEntry| !matches!(entry, ToolEntry::Scoped { .. }) && entry.covers(names);
        self.allowed.as_ref().is_none_or(|allowed| allowed.iter().any(grants))
            && !self.denies(names)
    }

    /// Whether an entry other than a lone `*` allows the tool that has these `names`.
    pub fn asks_for(&self, names: &[impl AsRef<str>]) -> bool {
        self.allowed.iter().flatten().any(|entry| entry.name() != Some("*") && entry.covers(names))
    }

    /// Makes each `module:Class` mean that class of the plugin `id`, and no other plugin's.
    pub fn belong_to(&mut self, id: &str) {
        for entry in self.allowed.iter_mut().flatten().chain(&mut self.denied) {
            if let ToolEntry::Python { owner, .. } = entry {
                id.clone_into(owner);
            }
        }
    }

    /// Whether any of `names` is denied, which is more than not being allowed.
    pub fn denies(&self, names: &[impl AsRef<str>]) -> bool {
        self.denied.iter().any(|entry| entry.covers(names))
    }

    /// The Python tools that it may use, other than Kimi CLI's own.
    pub fn custom(&self) -> impl Iterator<Item = &ToolEntry> {
        let allowed = self.allowed.iter().flatten();
        allowed.filter(|entry| entry.name().is_none() && !self.denied.contains(entry))
    }

    /// As Kimi has it, a lone `*` allows everything and denies nothing.
    pub(super) fn new(allowed: Option<Vec<String>>, denied: Option<Vec<String>>) -> Self {
        let entries = |list: Vec<String>| list.into_iter().map(ToolEntry::from).collect();
        Self {
            allowed: unless_all(allowed).map(entries),
            denied: unless_all(denied).map(entries).unwrap_or_default(),
        }
    }
}

impl ToolEntry {
    /// The name or pattern that it gives. A custom Python tool has none until it runs.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) | Self::Scoped { tool: name, .. } => Some(name),
            Self::Python { module, class, .. } => module.starts_with("kimi_cli.").then_some(class),
        }
    }

    /// The built-in tool that it names, in any agent's words.
    pub fn builtin(&self) -> Option<&'static BuiltinTool> {
        self.name().filter(|name| *name != MEDIA_READER).and_then(BuiltinTool::named)
    }

    /// The server and the tool of an entry that starts with `mcp__`. Either may be a pattern.
    pub fn mcp(&self) -> Option<(&str, &str)> {
        let rest = self.name()?.strip_prefix("mcp__")?;
        Some(rest.split_once("__").unwrap_or((rest, "*")))
    }

    /// Whether it speaks of the tool that has these `names`.
    pub fn covers(&self, names: &[impl AsRef<str>]) -> bool {
        let Some(own) = self.name() else {
            let Self::Python { owner, .. } = self else { return false };
            let spelling = PythonTool::spelling(owner, &self.to_string());
            return names.iter().any(|name| name.as_ref() == spelling);
        };
        let builtin = self.builtin();
        let whole_server = self.mcp().map(|(server, tool)| format!("mcp__{server}__{tool}"));
        names.iter().map(AsRef::as_ref).any(|name| {
            fits_wildcards(own, name)
                || whole_server.as_ref().is_some_and(|pattern| fits_wildcards(pattern, name))
                || builtin.is_some() && builtin == BuiltinTool::named(name)
        })
    }
}

impl From<String> for ToolEntry {
    fn from(entry: String) -> Self {
        let is_path = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
        };
        if let Some((tool, scope)) = entry.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            return match scope.trim() {
                "" | "*" => Self::Named(tool.into()),
                _ => Self::Scoped { tool: tool.into(), scope: scope.into() },
            };
        }
        match entry.split_once(':').filter(|(module, class)| is_path(module) && is_path(class)) {
            Some((module, class)) => {
                Self::Python { module: module.into(), class: class.into(), owner: String::new() }
            }
            None => Self::Named(entry),
        }
    }
}

impl fmt::Display for ToolEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Scoped { tool, scope } => write!(f, "{tool}({scope})"),
            Self::Python { module, class, .. } => write!(f, "{module}:{class}"),
        }
    }
}

impl Serialize for ToolEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(super) fn unless_all(names: Option<Vec<String>>) -> Option<Vec<String>> {
    names.filter(|names| names != &["*"])
}

/// A list of names, or one text with commas or spaces between them. `None` if there is no value.
pub(super) fn list(key: &str, value: Option<&Value>) -> Result<Option<Vec<String>>, String> {
    let items = match value {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::Array(items)) => &items[..],
        Some(one) => std::slice::from_ref(one),
    };
    let mut names = Vec::new();
    for item in items {
        let text = (item.as_str()).ok_or_else(|| {
            format!("has something other than names in {key}; write [Read, Grep]")
        })?;
        let mut depth = 0_usize;
        let separates = |c: char| {
            depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
            depth == 0 && (c.is_whitespace() || matches!(c, ',' | ';' | '，' | '、'))
        };
        names.extend(text.split(separates).filter(|name| !name.is_empty()).map(str::to_owned));
        if depth > 0 {
            return Err(format!("has a ( in {key} that is never closed; put the entry in quotes"));
        }
    }
    if names.len() > MAX_ENTRIES {
        return Err(format!("has over {MAX_ENTRIES} entries in {key}; use patterns with *"));
    }
    Ok(Some(names))
}
