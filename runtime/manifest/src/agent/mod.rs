//! Agents: Markdown files and YAML specs, read into one model.
//!
//! Nothing is read from outside the [`Folder`] that an agent is in, unless the caller allows it.
//! What an agent may make a client do is left to the caller, which knows whom the user trusts.

mod folder;
mod loader;
mod markdown;
mod prompt;
mod python;
mod spec;
mod subset;
mod template;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::folder::Folder;
pub use self::markdown::POWERS;
use self::prompt::Prompt;
pub use self::prompt::{VARIABLES, Variables, fill};
pub use self::python::PythonTool;
pub(crate) use self::python::python_server;
pub use self::tools::{ToolEntry, ToolLimits};
use crate::{Declared, Diagnostic, Severity, text};

/// The longest tool name that model APIs take, as some clients make a tool of each agent.
const MAX_NAME_CHARACTERS: usize = 64;
/// Of a description that is taken from the prompt's first line.
const SUMMARY_BYTES: usize = 240;

/// A role for a model: a system prompt, and limits on its tools.
#[derive(Clone, Debug)]
pub struct Agent {
    /// As it is written. Compare names by their [`key`].
    pub name: String,
    /// What it does.
    pub description: String,
    /// When to hand work to it.
    pub when_to_use: Option<String>,
    /// Its file, relative to the [`Folder`].
    pub file: PathBuf,
    /// Whether it asks to replace a client's built-in agent of the same name.
    pub overrides: bool,
    /// The tools that it may use.
    pub tools: ToolLimits,
    /// The custom tools among them, if it is a YAML spec.
    pub python: Vec<PythonTool>,
    /// The agents that it may hand work to. `None` is any.
    pub subagents: Option<Vec<String>>,
    /// Its other keys that only tune a client, such as `model`.
    pub settings: Map<String, Value>,
    /// Its keys that make a client run or approve something, such as `hooks`.
    pub powers: Map<String, Value>,
    prompt: Prompt,
}

/// The agents of the package at `root`, and what is wrong with any of them.
///
/// A package holds none of the user's secrets, so for a listing every file in it may be read.
pub fn load(root: &Path, declared: &Declared) -> (Vec<Agent>, Vec<Diagnostic>) {
    Folder::new(root, |_| false).load(declared.agents.iter().map(|path| path.as_path()))
}

/// What is left of a name without its case and separators: `Code_Reviewer` is `code-reviewer`.
pub fn key(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

impl Agent {
    /// Its system prompt. An error completes "the file …".
    pub fn prompt(&self, variables: &Variables) -> Result<String, String> {
        let mut prompt = self.prompt_as_spelled(variables)?;
        text::strip_hidden(&mut prompt);
        Ok(prompt)
    }

    /// For a review: the same, with any hidden characters that its template spells.
    pub fn prompt_as_spelled(&self, variables: &Variables) -> Result<String, String> {
        self.prompt.render(variables, &mut Vec::new())
    }

    /// Drops its [`powers`](Self::powers), and says so if it had any.
    pub fn withhold_powers(&mut self) -> Option<Diagnostic> {
        let keys: Vec<_> =
            std::mem::take(&mut self.powers).into_iter().map(|(key, _)| key).collect();
        (!keys.is_empty()).then(|| {
            let problem = format!(
                "{}: left out, because only a trusted plugin may make an agent run or approve something",
                keys.join(", ")
            );
            warning(&self.file, &problem)
        })
    }
}

fn warning(file: &Path, problem: &str) -> Diagnostic {
    Diagnostic { severity: Severity::Warn, message: format!("{}: {problem}", file.display()) }
}

/// The name of an agent whose file gives none. `reviewer/agent.yaml` is `reviewer`.
fn name_from_path(file: &Path) -> String {
    let is_general = file.extension().is_some_and(|ending| ending != "md")
        && file.file_stem().is_some_and(|stem| stem == "agent");
    let folder = file.parent().and_then(Path::file_name).filter(|name| *name != "agents");
    let name = folder.filter(|_| is_general).or(file.file_stem()).unwrap_or_default();
    let mut name = name.to_string_lossy().into_owned();
    text::strip_hidden(&mut name);
    name
}

fn checked_name(name: &str) -> Result<String, String> {
    let is_odd = |c: char| c.is_control() || matches!(c, ':' | '/' | '\\');
    if key(name).is_empty() || name.contains(is_odd) || name.chars().count() > MAX_NAME_CHARACTERS {
        return Err(format!(
            "has the name {:?}; use up to {MAX_NAME_CHARACTERS} letters, digits and dashes",
            text::head(name, SUMMARY_BYTES)
        ));
    }
    Ok(name.to_owned())
}

/// The text of a key that may be absent or blank. Numbers are names too.
fn optional_text(key: &str, value: Option<&Value>) -> Result<Option<String>, String> {
    match value {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => {
            Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
        }
        Some(Value::Number(number)) => Ok(Some(number.to_string())),
        Some(_) => Err(format!("has a {key} that is not text; put it in quotes")),
    }
}
