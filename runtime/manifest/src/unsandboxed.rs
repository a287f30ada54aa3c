//! Tools that are not in a component: a Node entry's, or Kimi CLI's command tools.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::diagnostic::Report;
use crate::extension::MAX_TOOLS;
use crate::fields::{self, Object};
use crate::kiki::{Kiki, NodeTool};
use crate::{Launch, Tool, ToolName};

/// The top-level key of command tools.
pub(crate) const KEY: &str = "tools";
/// The user reads all of it before agreeing.
const MAX_COMMAND_BYTES: usize = 16_384;

/// Tools that run with the user's rights.
#[derive(Clone, Debug, Default)]
pub struct Unsandboxed {
    /// Their definitions.
    pub tools: Vec<Tool>,
    /// What each command tool runs, by its name. The others are the entry's.
    pub commands: BTreeMap<String, Launch>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with \"name\", \"description\" and \"command\""
)]
struct CommandTool {
    name: ToolName,
    description: String,
    command: Vec<String>,
    #[serde(default)]
    parameters: Object,
}

/// Whether a manifest's `tools` are Kimi CLI's, and not a component's in the wrong place.
pub(crate) fn has_command_tools(document: &Object) -> bool {
    let mut tools = document.get(KEY).and_then(Value::as_array).into_iter().flatten();
    tools.any(|tool| tool.get("command").is_some())
}

impl Unsandboxed {
    pub(crate) fn read(document: &Object, kiki: Option<&Kiki>, report: &mut Report) -> Self {
        let mut all = Self::default();
        for NodeTool { name, description, definition } in kiki.iter().flat_map(|kiki| &kiki.tools) {
            let written = json!({
                "name": name,
                "description": description,
                "parameters": definition.get("parameters").unwrap_or(&json!({})),
                "accesses": definition.get("accesses").unwrap_or(&json!([])),
                "mediaInputs": definition.get("mediaInputs") == Some(&Value::Bool(true)),
            });
            let Some(mut tool) =
                fields::read::<Tool>(&written, &format!("{}.tools.{name}", Kiki::KEY), report)
            else {
                continue;
            };
            // Kiki lets any file argument name a folder.
            tool.files.iter_mut().for_each(|file| file.recursive = true);
            all.tools.push(tool);
        }
        let listed = document.get(KEY).filter(|_| has_command_tools(document));
        for (key, item) in
            listed.map(|list| fields::items(list, KEY, MAX_TOOLS, report)).unwrap_or_default()
        {
            if let Some(tool) = fields::read::<CommandTool>(item, &key, report) {
                let added = all.add_command(tool);
                report.keep(&key, added);
            }
        }
        all
    }

    fn add_command(
        &mut self,
        CommandTool { name, description, command, parameters }: CommandTool,
    ) -> Result<(), String> {
        if self.tools.iter().any(|known| known.name == name) {
            return Err(format!("\"{name}\" is used twice"));
        }
        if command.iter().map(String::len).sum::<usize>() > MAX_COMMAND_BYTES {
            return Err(format!(
                "has a \"command\" of over {MAX_COMMAND_BYTES} bytes; move it to a script"
            ));
        }
        let mut words = command.into_iter();
        let program = words
            .next()
            .filter(|word| !word.trim().is_empty())
            .ok_or("has an empty \"command\"")?;
        let written = json!({"name": name, "description": description, "parameters": parameters});
        self.tools.push(Tool::deserialize(written).map_err(|error| error.to_string())?);
        let launch =
            Launch { command: program, args: words.collect(), env: BTreeMap::new(), cwd: None };
        self.commands.insert(name.to_string(), launch);
        Ok(())
    }
}
