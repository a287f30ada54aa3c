//! The declarative half of a plugin: one model for Kimi's manifest and Claude Code's layout.

mod claude;
mod hook;
mod kimi;
mod launch;
mod mcp;
mod user_config;

use serde::Deserialize;

use crate::{InnerPath, Settings};

#[cfg(test)]
pub(crate) use self::{hook::KimiRule, kimi::SessionStart, mcp::Written as WrittenServer};
pub(crate) use claude::MANIFEST as CLAUDE_MANIFEST;
pub use hook::{Hook, HookEvent};
pub use launch::{CommandLine, Launch, Program, ProgramKind};
pub use mcp::{McpServer, Remote, Transport};

/// The file that makes a folder a skill.
pub(crate) const SKILL_FILE: &str = "SKILL.md";
/// It is also taken in lower case.
pub(crate) const SKILL_FILES: [&str; 2] = [SKILL_FILE, "skill.md"];

/// Whose conventions a manifest follows. They decide the hook contract and the variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Kimi Code's and Kiki's.
    #[default]
    Kimi,
    /// Claude Code's.
    ClaudeCode,
}

/// All that one manifest contributes outside `x-kiki` and `x-plugpen`.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Whose manifest it is.
    pub dialect: Dialect,
    /// Folders to search for skills, or the package's own `SKILL.md`.
    pub skills: Vec<InnerPath>,
    /// Folders of Markdown commands, and single files.
    pub commands: Vec<InnerPath>,
    /// Folders of Markdown agents, and single files.
    pub agents: Vec<InnerPath>,
    /// Commands to run on the agent's events.
    pub hooks: Vec<Hook>,
    /// Its own MCP servers, with distinct names.
    pub mcp_servers: Vec<McpServer>,
    /// The other programs that Claude Code would run for it.
    pub programs: Vec<Program>,
    /// The skill to load when a session starts.
    pub session_start: Option<String>,
    /// Text that goes before each of its skills.
    pub skill_instructions: Option<String>,
    /// Text for the system prompt.
    pub system_prompt: Option<String>,
    /// A file whose text follows `system_prompt`.
    pub system_prompt_path: Option<InnerPath>,
    /// What the user can configure for its commands, servers and texts.
    pub settings: Settings,
    /// An SVG or PNG file.
    pub icon: Option<InnerPath>,
    /// How a manager presents it.
    pub interface: Interface,
}

/// How a manager presents a plugin. Other hosts add keys of their own here, which are ignored.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", expecting = "an object")]
#[expect(missing_docs, reason = "the fields are the manifest's keys")]
pub struct Interface {
    pub display_name: Option<String>,
    pub short_description: Option<String>,
    pub long_description: Option<String>,
    pub developer_name: Option<String>,
    #[serde(rename = "websiteURL")]
    pub website_url: Option<String>,
}
