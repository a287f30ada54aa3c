//! Kimi CLI's YAML specs, and what `extend` makes of them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::prompt::Prompt;
use super::template::Template;
use super::tools::{ToolEntry, ToolLimits, list};
use super::{Agent, Folder, PythonTool, checked_name, optional_text};
use crate::frontmatter::parse_yaml;

/// Of `extend`, and of subagents within subagents.
const MAX_CHAIN: usize = 16;
/// As a value, it means what leaving the key out does.
const INHERIT: &str = "inherit";
const ARGUMENTS: &str = "system_prompt_args";

/// What one file says under `agent`, or a chain of them.
#[derive(Clone, Default)]
pub(super) struct Spec {
    keys: Map<String, Value>,
    pub base: Option<PathBuf>,
    /// `Some(None)` is the default prompt.
    pub prompt: Option<Option<PathBuf>>,
    pub subagents: Option<Vec<Subagent>>,
    /// Once it is merged: its own file, and then those that it extends.
    chain: Vec<PathBuf>,
}

#[derive(Clone)]
pub(super) struct Subagent {
    pub name: String,
    pub file: PathBuf,
    pub description: Option<String>,
}

/// The specs of a folder, each read once. Every error completes "the file …".
pub(super) struct Specs<'a> {
    folder: &'a Folder,
    files: HashMap<PathBuf, Result<Option<Rc<Spec>>, String>>,
    without_cycles: HashSet<PathBuf>,
    /// Every file that some spec names.
    pub named: HashSet<PathBuf>,
}

impl<'a> Specs<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        let (files, without_cycles, named) = Default::default();
        Self { folder, files, without_cycles, named }
    }

    /// What `file` itself says. `None` if it is YAML for some other purpose.
    pub fn own(&mut self, file: &Path) -> Result<Option<Rc<Spec>>, String> {
        if !self.files.contains_key(file) {
            let spec = self.parse(file).map(|spec| spec.map(Rc::new));
            self.files.insert(file.to_owned(), spec);
        }
        self.files[file].clone()
    }

    /// `file` on top of all that it extends.
    pub fn merged(&mut self, file: &Path) -> Result<Spec, String> {
        let (mut chain, mut specs) = (Vec::new(), Vec::new());
        let mut next = Some(file.to_owned());
        while let Some(current) = next {
            let spec = (self.own(&current))
                .and_then(|spec| spec.ok_or("has no agent key; put its keys under agent:".into()));
            let spec = spec.map_err(|problem| match chain.len() {
                0 => problem,
                _ => format!("extends {}, which {problem}", current.display()),
            })?;
            lengthen(&mut chain, current, "extend")?;
            next = spec.base.clone();
            specs.push(spec);
        }
        self.check_subagents(file, &mut Vec::new())?;
        let start = Spec { chain, ..Spec::default() };
        Ok(specs.iter().rev().fold(start, |base, child| base.extended_by(child)))
    }

    /// Inherited subagents are not followed: it is usual for a subagent to extend its parent.
    fn check_subagents(&mut self, file: &Path, chain: &mut Vec<PathBuf>) -> Result<(), String> {
        if self.without_cycles.contains(file) {
            return Ok(());
        }
        lengthen(chain, file.to_owned(), "subagents")?;
        if let Ok(Some(spec)) = self.own(file) {
            let mut subagents = spec.subagents.iter().flatten();
            subagents.try_for_each(|subagent| self.check_subagents(&subagent.file, chain))?;
        }
        self.without_cycles.extend(chain.pop());
        Ok(())
    }

    fn parse(&mut self, file: &Path) -> Result<Option<Spec>, String> {
        let document = parse_yaml(&self.folder.read(file)?)?;
        let mut keys = match document.get("agent") {
            Some(Value::Object(keys)) => keys.clone(),
            None if document.get("extend").or(document.get("system_prompt_path")).is_none() => {
                return Ok(None);
            }
            _ => return Err("has no keys under agent:; indent them below that line".into()),
        };
        if let Some(version) = document.get("version").filter(|own| *own != 1 && *own != "1") {
            return Err(format!("has version {version}, and only 1 is known"));
        }
        keys.retain(|_, value| value != INHERIT);
        let prompt = self.path(file, "system_prompt_path", keys.get("system_prompt_path"));
        let subagents = keys.get("subagents").map(|value| self.subagents(file, value)).transpose();
        let is_default = keys.get("extend").is_some_and(|base| base == "default");
        let base = self.path(file, "extend", keys.get("extend").filter(|_| !is_default))?;
        let (prompt, subagents) = (prompt?.map(Some), subagents?);
        let spec = Spec { keys, base, prompt, subagents, chain: Vec::new() };
        Ok(Some(if is_default { Spec::built_in().extended_by(&spec) } else { spec }))
    }

    fn subagents(&mut self, file: &Path, value: &Value) -> Result<Vec<Subagent>, String> {
        let shape = || "has unusable subagents; write NAME: {path: ./sub.yaml} for each".to_owned();
        if value.is_null() || value.as_array().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let subagent = |(name, entry): (&String, &Value)| {
            let path = self.path(file, "subagent", Some(entry.get("path").unwrap_or(entry)))?;
            Ok(Subagent {
                name: checked_name(name)?,
                file: path.ok_or_else(shape)?,
                description: optional_text("description", entry.get("description"))?,
            })
        };
        value.as_object().ok_or_else(shape)?.iter().map(subagent).collect()
    }

    /// A path is relative to the file that writes it.
    fn path(
        &mut self,
        file: &Path,
        key: &str,
        value: Option<&Value>,
    ) -> Result<Option<PathBuf>, String> {
        let Some(written) = optional_text(key, value)? else { return Ok(None) };
        let found = (self.folder.locate(&file.with_file_name(written.replace('\\', "/"))))
            .map_err(|problem| format!("has the {key} {written}, which {problem}"))?;
        self.named.insert(found.clone());
        Ok(Some(found))
    }
}

fn lengthen(chain: &mut Vec<PathBuf>, file: PathBuf, key: &str) -> Result<(), String> {
    let is_cycle = chain.contains(&file);
    chain.push(file);
    if is_cycle {
        let files: Vec<_> = chain.iter().map(|file| file.to_string_lossy()).collect();
        return Err(format!("has a cycle of {key}: {}; remove one link", files.join(" -> ")));
    }
    if chain.len() > MAX_CHAIN {
        return Err(format!("has a chain of {key} over the limit of {MAX_CHAIN} files"));
    }
    Ok(())
}

impl Spec {
    /// `extend: default`: the base prompt, and every tool.
    fn built_in() -> Self {
        let keys = Map::from_iter([(ARGUMENTS.into(), json!({"ROLE_ADDITIONAL": ""}))]);
        Self { keys, prompt: Some(None), ..Self::default() }
    }

    pub fn name(&self) -> Result<Option<String>, String> {
        optional_text("name", self.keys.get("name"))
    }

    fn extended_by(mut self, child: &Self) -> Self {
        for (key, value) in &child.keys {
            let merged = match (key.as_str(), self.keys.get(key).cloned(), value) {
                ("name" | "model" | "when_to_use" | ARGUMENTS, _, Value::Null) => continue,
                (ARGUMENTS, Some(Value::Object(mut arguments)), Value::Object(own)) => {
                    for (name, value) in own {
                        if value != INHERIT || !arguments.contains_key(name) {
                            arguments.insert(name.clone(), value.clone());
                        }
                    }
                    arguments.into()
                }
                (_, inherited, Value::Array(own)) if own.contains(&INHERIT.into()) => {
                    // A list that nothing has limited yet holds every tool.
                    let all = (key != "exclude_tools").then(|| json!(["*"]));
                    let tools = self.keys.get("tools").filter(|_| key == "allowed_tools").cloned();
                    let inherited = match inherited.or(tools).or(all) {
                        Some(Value::Array(items)) => items,
                        one => one.into_iter().filter(Value::is_string).collect(),
                    };
                    let added = own.iter().filter(|item| *item != INHERIT).cloned();
                    inherited.into_iter().chain(added).collect()
                }
                _ => value.clone(),
            };
            self.keys.insert(key.clone(), merged);
        }
        self.prompt = child.prompt.clone().or(self.prompt);
        self.subagents = child.subagents.clone().or(self.subagents);
        self
    }

    pub fn agent(&self, folder: &Folder, file: &Path, name: &str) -> Result<Agent, String> {
        let text = |key| optional_text(key, self.keys.get(key));
        let names = |key| list(key, self.keys.get(key));
        let tools = names("tools")?.or(self.keys.get("tools").map(|_| Vec::new()));
        let (description, when_to_use) = match (text("description")?, text("when_to_use")?) {
            (Some(description), when_to_use) => (description, when_to_use),
            (None, when_to_use) => (when_to_use.unwrap_or(format!("The {name} agent.")), None),
        };
        let subagents = self.subagents.as_ref();
        let tools = ToolLimits::new(names("allowed_tools")?.or(tools), names("exclude_tools")?);
        // Kimi CLI's manual registers a Python tool with a spec that says nothing else.
        if self.prompt.is_none() && tools.custom().next().is_some() {
            let default = Self { chain: self.chain.clone(), ..Self::built_in() };
            return default.extended_by(self).agent(folder, file, name);
        }
        let prompt = (self.prompt.clone())
            .ok_or("has no prompt; add system_prompt_path, or extend: default")?;
        let mut folders: Vec<_> = self
            .chain
            .iter()
            .filter_map(|file| Some(folder.root().join(file).parent()?.into()))
            .collect();
        folders.dedup();
        let python =
            |entry: &ToolEntry| PythonTool { entry: entry.to_string(), folders: folders.clone() };
        Ok(Agent {
            name: checked_name(name)?,
            description,
            when_to_use,
            file: file.to_owned(),
            overrides: false,
            python: tools.custom().map(python).collect(),
            tools,
            subagents: subagents.map(|all| all.iter().map(|one| one.name.clone()).collect()),
            settings: text("model")?
                .map(|model| ("model".into(), model.into()))
                .into_iter()
                .collect(),
            powers: Map::new(),
            prompt: Prompt::Template(Template {
                folder: folder.clone(),
                file: prompt,
                arguments: self.arguments()?,
            }),
        })
    }

    fn arguments(&self) -> Result<Vec<(String, String)>, String> {
        let shape = || format!("has unusable {ARGUMENTS}; write NAME: \"text\" for each");
        let Some(arguments) = self.keys.get(ARGUMENTS) else { return Ok(Vec::new()) };
        let argument = |(name, value): (&String, &Value)| match value {
            Value::Array(_) | Value::Object(_) => Err(shape()),
            Value::Null => Ok((name.clone(), String::new())),
            Value::String(text) => Ok((name.clone(), text.clone())),
            _ => Ok((name.clone(), value.to_string())),
        };
        arguments.as_object().ok_or_else(shape)?.iter().map(argument).collect()
    }
}
