//! What a skill's or command's frontmatter says.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Numbering, POWERFUL_KEYS, disarm, has_commands};
use crate::frontmatter::Document;
use crate::scan::slashed;
use crate::{Dialect, text};

/// Names are repeated in every list.
const MAX_NAME_BYTES: usize = 128;
/// The limit of the Agent Skills format, in characters, for any script.
const MAX_DESCRIPTION_BYTES: usize = 3 * 1024;
/// About Kimi's limit for a description that is taken from the body.
const MAX_LINE_BYTES: usize = 240;
const MAX_NAMED_ARGUMENTS: usize = 32;

/// How a [`Skill`] is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    /// A `SKILL.md`, whose folder holds its other files.
    Folder,
    /// A skill in one Markdown file.
    Flat,
    /// A command in a Markdown file.
    Command,
    /// A command in the manifest.
    Inline,
}

/// All of a skill but its body. A command is a skill that is meant for the user to start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    /// Skills' names are compared without regard to case.
    pub name: String,
    /// What it does and when to use it, on one line.
    pub description: String,
    /// What to type after its name.
    pub argument_hint: Option<String>,
    /// The names of its first arguments.
    pub arguments: Vec<String>,
    /// What `$1` means in its body.
    pub numbering: Numbering,
    /// Its file, from the folder that the search was confined to. Empty for [`Form::Inline`].
    pub file: PathBuf,
    /// How it is kept.
    pub form: Form,
    /// It has a valid diagram to walk through.
    pub is_flow: bool,
    /// The model may load it.
    pub for_model: bool,
    /// The user may start it.
    pub for_user: bool,
    /// The skill that it is a part of, which stands for it in lists.
    pub parent: Option<String>,
    /// It has shell commands, `allowed-tools` or `hooks`.
    pub needs_trust: bool,
}

impl Skill {
    /// An error completes "the file …".
    pub(super) fn new(
        document: &Document,
        file: PathBuf,
        default_name: &str,
        form: Form,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let name = words(document, "name").unwrap_or_else(|| one_line(default_name));
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(format!("needs a \"name\" of 1 to {MAX_NAME_BYTES} bytes"));
        }
        let is_command = matches!(form, Form::Command | Form::Inline);
        let kind = words(document, "type").filter(|_| !is_command).map(|kind| kind.to_lowercase());
        let is_reference = match kind.as_deref() {
            None | Some("prompt" | "inline" | "standard" | "flow") => false,
            // Claude Code gives the key no meaning.
            Some(_) if dialect == Dialect::ClaudeCode => false,
            Some("reference") => true,
            Some(other) => {
                return Err(format!(
                    "has the unknown type {:?}; write \"prompt\", \"flow\" or \"reference\", or leave the key out",
                    text::head(other, MAX_NAME_BYTES)
                ));
            }
        };
        let arguments = argument_names(document);
        Ok(Self {
            name,
            description: description(document),
            argument_hint: argument_hint(document),
            numbering: match dialect {
                _ if !is_command => Numbering::FromZero,
                Dialect::Kimi => Numbering::None,
                Dialect::ClaudeCode => {
                    Numbering::of_claude_command(&document.body, !arguments.is_empty())
                }
            },
            arguments,
            file,
            form,
            is_flow: kind.as_deref() == Some("flow"),
            for_model: !is_reference
                && switch(document.get("disable-model-invocation")) != Some(true),
            for_user: !is_reference && switch(document.get("user-invocable")) != Some(false),
            parent: None,
            needs_trust: has_commands(&document.body)
                || POWERFUL_KEYS.iter().any(|key| document.get(key).is_some()),
        })
    }

    /// Whether it is a command.
    pub fn is_command(&self) -> bool {
        matches!(self.form, Form::Command | Form::Inline)
    }

    /// Where it is written, for messages.
    pub fn place(&self) -> String {
        place(&self.file)
    }

    pub(super) fn adopt_by(&mut self, parent: &str) {
        if !self.name.starts_with(&format!("{parent}.")) {
            self.name = format!("{parent}.{}", self.name);
        }
        self.parent = Some(parent.to_owned());
    }
}

pub(super) fn place(file: &Path) -> String {
    if file.as_os_str().is_empty() { "x-kiki.commands".into() } else { slashed(file) }
}

pub(super) fn has_sub_skills(document: &Document) -> bool {
    let keys = document.get("metadata").and_then(Value::as_object).cloned();
    let metadata = Document { keys, body: String::new() };
    [document, &metadata].iter().any(|keys| switch(keys.get("has-sub-skill")) == Some(true))
}

fn switch(value: Option<&Value>) -> Option<bool> {
    match scalar(value?)?.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(one_line(text)).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn words(document: &Document, key: &str) -> Option<String> {
    scalar(document.get(key)?)
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    // A name may come from a file's own.
    text::strip_hidden(&mut line);
    disarm(&line)
}

fn description(document: &Document) -> String {
    let first_line = || {
        let mut lines = document.body.lines().map(|line| line.trim_start_matches(['#', ' ']));
        let line = one_line(lines.find(|line| !line.trim().is_empty())?);
        Some(shortened(&line, MAX_LINE_BYTES))
    };
    let what = words(document, "description").or_else(first_line);
    let what = what.unwrap_or_else(|| "No description provided.".into());
    let when = words(document, "when-to-use").map(|when| format!(" When to use: {when}"));
    shortened(&(what + &when.unwrap_or_default()), MAX_DESCRIPTION_BYTES)
}

/// `words`, or as much as fits in `bytes` with an ellipsis.
pub fn shortened(words: &str, bytes: usize) -> String {
    match words.len() > bytes {
        true => format!("{}…", text::head(words, bytes.saturating_sub('…'.len_utf8()))),
        false => words.to_owned(),
    }
}

fn argument_hint(document: &Document) -> Option<String> {
    let hint = match document.get("argument-hint")? {
        // YAML reads `[file]` as a list.
        Value::Array(items) => {
            format!("[{}]", items.iter().filter_map(scalar).collect::<Vec<_>>().join(", "))
        }
        other => scalar(other)?,
    };
    Some(shortened(&hint, MAX_LINE_BYTES))
}

fn argument_names(document: &Document) -> Vec<String> {
    let written: Vec<_> = match document.get("arguments") {
        Some(Value::String(names)) => names.split([' ', '\t', '\n', ',']).collect(),
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    };
    let names = written.into_iter().map(|name| one_line(text::head(name, MAX_NAME_BYTES)));
    names
        .filter(|name| !name.bytes().all(|c| c.is_ascii_digit()))
        .take(MAX_NAMED_ARGUMENTS)
        .collect()
}
