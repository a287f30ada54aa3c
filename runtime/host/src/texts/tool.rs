//! The tools that deliver skills, commands and flows, since tools are all that every agent takes.

use std::sync::Arc;

use plugpen_manifest::skills::is_skill_file;
use plugpen_manifest::text;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::library::{Item, Library};
use super::menu::Menu;
use super::render::Trigger;
use super::{FLOW_TOOL, FileContent, SKILL_TOOL, TYPED};
use crate::call::Stop;
use crate::catalogue::Catalogue;
use crate::host::Shared;
use crate::{Client, ServedTool, Status, ToolInfo};

/// Claude Code cuts a tool's description at 2 KB.
const SHORT_DESCRIPTION_BYTES: usize = 2000;
/// What the other agents are known to pass on whole.
pub(super) const LONG_DESCRIPTION_BYTES: usize = 6000;

const ABOUT_SKILLS: &str = "Load a skill: instructions for one kind of task. When a skill below fits the task, load it by \
                            name before you start, and follow it. A name that starts with / is a command: load it only \
                            when the user asks for it.\n";
const ABOUT_FLOWS: &str = "Walk through a flow skill one step at a time. Start with its name. After each step, call again \
                           with the walk's id, and at a decision with your choice, until the flow ends.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SkillRequest {
    /// The aliases are the words of Kimi's and Claude Code's own skill tools.
    #[serde(alias = "skill")]
    name: Option<String>,
    #[serde(alias = "args")]
    arguments: Option<String>,
    file: Option<String>,
    search: Option<String>,
    offset: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FlowRequest {
    name: Option<String>,
    arguments: Option<String>,
    walk: Option<String>,
    choice: Option<String>,
}

impl Catalogue {
    /// Those of [`TOOLS`](super::TOOLS) that have something to deliver.
    pub(crate) fn text_tools(&self, host: &Shared) -> Vec<ServedTool> {
        let library = Library::open(host, self);
        let (menu, skills) = (Menu::of_all(&library), library.skills());
        let budget = match self.viewer.client {
            None | Some(Client::Claude) => SHORT_DESCRIPTION_BYTES,
            Some(_) => LONG_DESCRIPTION_BYTES,
        };
        // A skill that only the user starts may still send the model to its files.
        let has_work = !menu.is_empty() || skills.iter().any(|item| !item.files().is_empty());
        let skill = has_work.then(|| skill_tool(&menu.within(budget - ABOUT_SKILLS.len())));
        skill
            .into_iter()
            .chain(skills.iter().any(|item| item.skill.is_flow).then(flow_tool))
            .collect()
    }

    pub(crate) fn call_text_tool(
        &self,
        host: &Shared,
        name: &str,
        arguments: Value,
    ) -> Result<String, Stop> {
        let library = Library::open(host, self);
        match name {
            FLOW_TOOL => library.answer_flow(host, parse(arguments)?),
            _ => library.answer_skill(host, parse(arguments)?),
        }
    }
}

impl Library<'_> {
    fn answer_skill(&self, host: &Shared, request: SkillRequest) -> Result<String, Stop> {
        let SkillRequest { name, arguments, file, search, offset } = request;
        let Some(name) = given(name) else {
            if given(file).is_some() {
                return Err(invalid("\"file\" needs the \"name\" of its skill"));
            }
            return Ok(Menu::of_all(self).page(&search.unwrap_or_default(), offset.unwrap_or(0)));
        };
        if let Some(typed) = name.strip_prefix(TYPED)
            && let Some(item) =
                self.skill_or_command(&format!("/{typed}")).ok().filter(|item| item.skill.for_user)
        {
            return Ok(item.load(host, &arguments.unwrap_or_default(), Trigger::User)?);
        }
        let item = self.skill_or_command(&name).map_err(|missing| {
            Stop(Status::Invalid, format!("{missing}; call with \"search\" to find one"))
        })?;
        let is_own = |file: &String| !file.contains('/') && is_skill_file(file.as_ref());
        if let Some(file) = given(file).filter(|file| !is_own(file)) {
            return item.show_file(file.trim());
        }
        item.check_for_model()?;
        Ok(item.load(host, &arguments.unwrap_or_default(), Trigger::Model)?)
    }

    fn answer_flow(&self, host: &Shared, request: FlowRequest) -> Result<String, Stop> {
        if let Some(walk) = given(request.walk) {
            return self.walk_on(host, walk.trim(), request.choice.as_deref());
        }
        let name = given(request.name);
        let item =
            self.skill(&name.ok_or_else(|| invalid("give a flow's \"name\", or a \"walk\""))?)?;
        item.check_for_model()?;
        if !item.skill.is_flow {
            return Err(invalid(format_args!(
                "{} is not a flow; load it with {SKILL_TOOL}",
                item.name
            )));
        }
        Ok(item.load(host, &request.arguments.unwrap_or_default(), Trigger::Model)?)
    }
}

impl Item<'_> {
    fn show_file(&self, file: &str) -> Result<String, Stop> {
        if matches!(file, "." | "./") {
            let lines: Vec<_> = self.files().iter().map(|it| text::line(it).into_owned()).collect();
            return Ok(if lines.is_empty() {
                "It has no files.".into()
            } else {
                self.safe(&lines.join("\n"))
            });
        }
        Ok(match self.read_file(file)? {
            FileContent::Text(text) => text,
            FileContent::Bytes(bytes) => self.safe(&format!(
                "It is not text. Its {} bytes are at {}",
                bytes.len(),
                text::line(&self.folder().join(file).to_string_lossy())
            )),
        })
    }
}

/// Some models fill in every key, and leave those that they do not mean blank.
fn given(value: Option<String>) -> Option<String> {
    value.filter(|value| !value.trim().is_empty())
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Stop> {
    T::deserialize(arguments).map_err(|error| invalid(text::head(&error.to_string(), 500)))
}

fn invalid(problem: impl std::fmt::Display) -> Stop {
    Stop(Status::Invalid, format!("invalid arguments: {problem}"))
}

fn skill_tool(menu: &str) -> ServedTool {
    let properties = json!({
        "name": {"type": "string", "description": "The skill or command to load. Leave it out to list or search them."},
        "arguments": {"type": "string", "description": "What the user would type after its name."},
        "file": {"type": "string", "description": "Read this file in the skill's folder instead. \".\" lists them."},
        "search": {"type": "string", "description": "Words to look for in names and descriptions."},
        "offset": {"type": "integer", "minimum": 0, "description": "Where to go on in a list that was cut."},
    });
    reading_tool(SKILL_TOOL, format!("{ABOUT_SKILLS}{menu}"), properties)
}

fn flow_tool() -> ServedTool {
    let properties = json!({
        "name": {"type": "string", "description": "The flow to start."},
        "arguments": {"type": "string", "description": "What the user would type after its name."},
        "walk": {"type": "string", "description": "The id of the walk whose step is done."},
        "choice": {"type": "string", "description": "The branch to take at a decision."},
    });
    reading_tool(FLOW_TOOL, ABOUT_FLOWS.into(), properties)
}

/// One of plugpen's own, which changes nothing.
pub(crate) fn reading_tool(name: &str, description: String, properties: Value) -> ServedTool {
    let keys = [("type", "object".into()), ("properties", properties)];
    let parameters = Arc::new(keys.into_iter().map(|(key, value)| (key.into(), value)).collect());
    let tool = ToolInfo { name: name.into(), description, parameters, files: Vec::new() };
    ServedTool { tool, read_only: true, open_world: false }
}
