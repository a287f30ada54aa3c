//! Skills and commands for a person, a front end or an agent's own folders.

use std::collections::HashSet;
use std::path::PathBuf;

use plugpen_manifest::skills::{Form, Numbering, disarm_template, has_commands};
use serde::Serialize;
use serde_json::Value;

use super::library::{Item, Library};
use super::menu::Menu;
use super::render::Trigger;
use super::tool::LONG_DESCRIPTION_BYTES;
use super::{SKILL_TOOL, SkillSource, markup};
use crate::error::{Error, Result};
use crate::{Client, Host};

/// As much as one plugin's system prompt.
const LISTING_BYTES: usize = 32 << 10;

/// A skill. Its texts are its author's, so escape them for the screen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SkillInfo {
    /// What loads it: its own name, or `PLUGIN:NAME` if another skill has that.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// Where it comes from.
    pub source: SkillSource,
    /// The plugin that has it.
    pub plugin: Option<String>,
    /// Its file, unless it is a command in a manifest.
    pub path: Option<PathBuf>,
    /// What to type after its name.
    pub argument_hint: Option<String>,
    /// The names of its first arguments.
    pub arguments: Vec<String>,
    /// It is walked one step at a time.
    pub flow: bool,
    /// The model may load it.
    pub model_invocable: bool,
    /// The user may start it.
    pub user_invocable: bool,
}

/// A plugin's command, which is started as `PLUGIN:NAME`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are as in `SkillInfo`")]
pub struct CommandInfo {
    pub plugin: String,
    /// As its author wrote it, so it may hold any character, `/` and `..` included.
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub arguments: Vec<String>,
    pub model_invocable: bool,
    pub user_invocable: bool,
}

/// A command for an agent that fills in the arguments itself.
#[derive(Clone, Debug)]
pub struct CommandTemplate {
    /// Which it is.
    pub command: CommandInfo,
    /// Its body. Paths are filled in, so it is outdated once its plugin is updated. A skill has
    /// none, since it comes with its files and its plugin's instructions.
    pub text: Option<String>,
    /// Whether `text` has commands that only an agent can run.
    pub runs_commands: bool,
    /// What `$1` means in `text`.
    pub numbering: Numbering,
    /// Whether its plugin is trusted.
    pub is_trusted: bool,
    /// Its `allowed-tools`, if its plugin is trusted.
    pub allowed_tools: Option<Value>,
    /// Its `hooks`, if its plugin is trusted.
    pub hooks: Option<Value>,
}

impl Item<'_> {
    fn skill_info(&self) -> SkillInfo {
        SkillInfo {
            name: self.name.clone(),
            description: markup::sealed(&self.skill.description),
            source: self.shelf.source,
            plugin: self.shelf.owner.map(|owner| owner.id().to_owned()),
            path: (self.skill.form != Form::Inline).then(|| self.path()),
            argument_hint: self.skill.argument_hint.as_deref().map(markup::sealed),
            arguments: self.skill.arguments.clone(),
            flow: self.skill.is_flow,
            model_invocable: self.skill.for_model,
            user_invocable: self.skill.for_user,
        }
    }

    fn command_info(&self) -> CommandInfo {
        let info = self.skill_info();
        CommandInfo {
            plugin: info.plugin.unwrap_or_default(),
            name: self.skill.name.clone(),
            description: info.description,
            argument_hint: info.argument_hint,
            arguments: info.arguments,
            model_invocable: info.model_invocable,
            user_invocable: info.user_invocable,
        }
    }
}

impl Host {
    fn in_library<T>(&self, look: impl FnOnce(&Library) -> Result<T>) -> Result<T> {
        look(&Library::open(&self.0, &*self.0.catalogue()?))
    }

    fn in_plugins<T>(&self, look: impl FnOnce(&Library) -> Result<T>) -> Result<T> {
        look(&Library::of_plugins(&self.0, &*self.0.catalogue()?))
    }

    /// The skills that hold here, less those that the client loads itself.
    pub fn skills(&self) -> Result<Vec<SkillInfo>> {
        self.in_library(|library| Ok(library.skills().iter().map(Item::skill_info).collect()))
    }

    /// What is wrong with the files of any skill or command that would hold here.
    pub fn skill_problems(&self) -> Result<Vec<String>> {
        self.in_library(|library| {
            let problems = library.shelves.iter().flat_map(|shelf| {
                let whose =
                    shelf.owner.map(|owner| format!("{}: ", owner.id())).unwrap_or_default();
                shelf.found.problems.iter().map(move |problem| format!("{whose}{problem}"))
            });
            Ok(library.problem.clone().into_iter().chain(problems).collect())
        })
    }

    /// The skills that a model may load, for `${skills}` in an agent's template. Empty if none.
    pub fn skill_listing(&self) -> Result<String> {
        self.skill_listing_within(LISTING_BYTES)
    }

    /// The same, for a server's instructions. It is empty except for Codex, whose own models see
    /// those but no tool's description until they search for it.
    pub fn skill_reminder(&self) -> Result<String> {
        match self.client() {
            Some(Client::Codex) => self.skill_listing_within(LONG_DESCRIPTION_BYTES),
            _ => Ok(String::new()),
        }
    }

    fn skill_listing_within(&self, bytes: usize) -> Result<String> {
        self.in_library(|library| {
            let menu = Some(Menu::of_skills(library)).filter(|menu| !menu.is_empty());
            let listing = menu.map(|menu| menu.within(bytes));
            Ok(listing
                .map(|it| format!("Load these skills with {SKILL_TOOL}:\n{it}"))
                .unwrap_or_default())
        })
    }

    /// What a model gets when a skill is loaded, whoever may load it. For a flow, it starts a walk.
    pub fn skill_text(&self, name: &str, arguments: &str) -> Result<String> {
        self.in_library(|library| library.skill(name)?.load(&self.0, arguments, Trigger::User))
    }

    /// The commands of the enabled plugins.
    pub fn commands(&self) -> Result<Vec<CommandInfo>> {
        self.in_plugins(|library| Ok(library.commands().map(|item| item.command_info()).collect()))
    }

    /// What a model gets when the command `PLUGIN:NAME` is started.
    pub fn command_text(&self, name: &str, arguments: &str) -> Result<String> {
        self.in_plugins(|library| library.command(name)?.load(&self.0, arguments, Trigger::User))
    }

    /// What the user must be able to type: the enabled plugins' commands, and the skills that the
    /// model may not load. One that cannot be read is left out.
    pub fn command_templates(&self) -> Result<Vec<CommandTemplate>> {
        let template = |item: Item| {
            let document = item.document().ok()?;
            let text = markup::sealed(&item.expand(&self.0, &document.body, None).ok()?);
            let power = |key| document.get(key).filter(|_| item.is_trusted()).cloned();
            Some(CommandTemplate {
                command: item.command_info(),
                runs_commands: item.is_trusted() && has_commands(&text),
                text: item
                    .skill
                    .is_command()
                    .then(|| if item.is_trusted() { text } else { disarm_template(&text) }),
                numbering: item.skill.numbering,
                is_trusted: item.is_trusted(),
                allowed_tools: power("allowed-tools"),
                hooks: power("hooks"),
            })
        };
        self.in_plugins(|library| {
            let typed =
                library.prompts().filter(|item| item.skill.is_command() || !item.skill.for_model);
            Ok(typed.filter_map(template).collect())
        })
    }

    /// The commands and skills that the user may start, each with a name of its own.
    pub fn prompts(&self) -> Result<Vec<SkillInfo>> {
        self.in_library(|library| Ok(library.prompts().map(|item| item.skill_info()).collect()))
    }

    /// The text of one of [`prompts`](Self::prompts). `arguments` gets the names of its first
    /// arguments, and returns all as the user would type them.
    pub fn prompt_text(
        &self,
        name: &str,
        arguments: impl FnOnce(&[String]) -> String,
    ) -> Result<String> {
        self.in_library(|library| {
            let listed = library.prompts().find(|item| item.name == name);
            let item = listed.map_or_else(|| library.skill_or_command(name), Ok)?;
            if !item.skill.for_user {
                return Err(Error::NotFound(format!("{} is not for the user to start", item.name)));
            }
            item.load(&self.0, &arguments(&item.skill.arguments), Trigger::User)
        })
    }
}

impl Library<'_> {
    fn prompts(&self) -> impl Iterator<Item = Item<'_>> {
        let mut names = HashSet::new();
        let all = self.commands().chain(self.skills());
        all.filter(move |item| item.skill.for_user && names.insert(item.name.clone()))
    }
}
