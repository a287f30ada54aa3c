//! The agents that plugins, the user and a trusted project define.
//!
//! plugpen runs none of them. It shows their prompts, limits its own tools as they ask, and writes
//! them in each client's format. Their files are read anew on each request.

mod export;
mod python;
mod roster;
mod surroundings;

use std::fmt;
use std::path::PathBuf;

pub use plugpen_manifest::agent::ToolLimits;
use plugpen_manifest::{Diagnostic, Dialect};
use serde::Serialize;
use serde_json::{Map, Value};

pub use self::export::FILE_PREFIX;
pub(crate) use self::python::StandIn;
use self::roster::{Member, Roster};
use crate::error::Result;
use crate::{Host, texts};

/// Where an agent is defined, from the highest priority to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentSource {
    /// A file that was named by its path.
    File,
    /// A trusted project's folders.
    Project,
    /// The user's folders.
    User,
    /// An enabled plugin.
    Plugin,
}

/// An agent, without its prompt. Its texts are its author's, so escape them for the screen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentInfo {
    /// What selects it: its own name, or `PLUGIN:NAME` where another agent has that.
    pub name: String,
    /// What it does.
    pub description: String,
    /// When to hand work to it.
    pub when_to_use: Option<String>,
    /// Where it is defined.
    pub source: AgentSource,
    /// The plugin that defines it.
    pub plugin: Option<String>,
    /// Its file.
    pub path: PathBuf,
    /// The tools that it may use.
    #[serde(flatten)]
    pub limits: ToolLimits,
    /// The agents that it may hand work to. `None` is any.
    pub subagents: Option<Vec<String>>,
    /// The other keys that are passed on, such as `model`.
    pub settings: Map<String, Value>,
}

/// An agent, with the system prompt that it has in this workspace.
#[derive(Clone, Debug, Serialize)]
pub struct AgentText {
    /// All else about it.
    #[serde(flatten)]
    pub info: AgentInfo,
    /// What the model would get.
    pub prompt: String,
}

impl Host {
    /// The agents that hold here, by priority.
    pub fn agents(&self) -> Result<Vec<AgentInfo>> {
        let catalogue = self.0.catalogue()?;
        Ok(Roster::all(&self.0, &catalogue)?.members.iter().map(Member::info).collect())
    }

    /// What is wrong with the files of any agent that would hold here.
    pub fn agent_problems(&self) -> Result<Vec<Diagnostic>> {
        let catalogue = self.0.catalogue()?;
        let Roster { members, mut diagnostics, .. } = Roster::all(&self.0, &catalogue)?;
        for member in &members {
            let stand_in = StandIn::of(&self.0, &catalogue, member)?;
            diagnostics.extend(stand_in.iter().flat_map(|it| it.diagnostics(&self.0)));
        }
        Ok(diagnostics)
    }

    /// The agent `NAME` or `PLUGIN:NAME`, or the one in the file at that path.
    ///
    /// A path is read even in a project that is not trusted, so never take one from a model.
    pub fn agent(&self, name: &str) -> Result<AgentText> {
        let catalogue = self.0.catalogue()?;
        let member = roster::find(&self.0, &catalogue, name)?;
        let variables = surroundings::here(self, &member)?;
        Ok(AgentText { prompt: member.prompt(&variables)?, info: member.info() })
    }

    /// What it takes to serve an agent: its limits, and its Python tools if it is in no plugin.
    pub(crate) fn agent_tools(&self, name: &str) -> Result<(ToolLimits, Option<StandIn>)> {
        let catalogue = self.0.catalogue()?;
        let mut member = roster::find(&self.0, &catalogue, name)?;
        let stand_in = StandIn::of(&self.0, &catalogue, &member)?;
        if let Some(stand_in) = &stand_in {
            member.check_may_run(&self.0, name.as_ref())?;
            member.agent.tools.belong_to(stand_in.record.id.as_str());
        }
        Ok((member.agent.tools, stand_in))
    }

    /// Every name that an agent's file may have for the tool that is served as `served`.
    pub fn tool_spellings(&self, served: &str) -> Result<Vec<String>> {
        let catalogue = self.0.catalogue()?;
        let mut names = vec![served.to_owned(), format!("mcp__plugpen__{served}")];
        if texts::TOOLS.contains(&served) {
            names.push("Skill".to_owned());
            return Ok(names);
        }
        // A denial by a name that is not known here would be missed.
        if catalogue.native_name(served, Dialect::Kimi).is_none() {
            catalogue.recall_servers();
        }
        let dialects = [Dialect::Kimi, Dialect::ClaudeCode].into_iter();
        names.extend(dialects.filter_map(|dialect| catalogue.native_name(served, dialect)));
        names.extend(catalogue.python_spelling(served));
        names.dedup();
        Ok(names)
    }
}

impl fmt::Display for AgentSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::File => "file",
            Self::Project => "project",
            Self::User => "user",
            Self::Plugin => "plugin",
        })
    }
}
