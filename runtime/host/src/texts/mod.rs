//! Skills, commands and start-up text.
//!
//! Their files are read, never run. What an untrusted plugin wrote to make an agent run or approve
//! something is taken out, and no text can close or forge the tags that it is wrapped in.

mod files;
mod folders;
mod index;
mod library;
pub(crate) mod markup;
mod menu;
mod offers;
mod render;
mod start;
mod tool;
mod walk;
mod watch;

pub use self::files::{FileContent, Resource};
pub use self::library::SkillSource;
pub use self::offers::{CommandInfo, CommandTemplate, SkillInfo};
pub use self::start::{LeftOut, StartText};
pub(crate) use self::tool::reading_tool;
pub use self::watch::Changed;

/// The served tool that lists and loads skills and commands.
pub const SKILL_TOOL: &str = "plugpen_skill";
/// Starts the name of what the user has typed, in the files that `connect` writes. The model is not
/// otherwise told of it.
pub(crate) const TYPED: &str = "typed:";
const FLOW_TOOL: &str = "plugpen_flow";

/// The names of the served tools that deliver them, which no plugin's tool gets.
pub(crate) const TOOLS: [&str; 2] = [SKILL_TOOL, FLOW_TOOL];
