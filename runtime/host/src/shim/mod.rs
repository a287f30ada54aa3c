//! Plugins' own programs, which run with the user's rights once trusted. Nothing here is a sandbox.
//!
//! An embedded runner gives a Node entry Kiki's API. It speaks the JSON-RPC that MCP servers do, on
//! descriptors of its own, so one client and one way of keeping processes serve both.
//!
//! - `runner` starts a runner, `node` says how for an entry, and `definitions` checks what it registers.
//! - `life` starts, restarts and stops the process, and `request` reaches it here or in the daemon.
//! - `tool`, `panel`, `source` and `prerequisites` are what can be asked of it. Each further kind of
//!   contribution is a method of the runner and a file like those. IM adapters and media providers
//!   are in `im::adapter` and `media::backend`.

mod command;
mod definitions;
mod life;
mod node;
mod panel;
mod prerequisites;
mod python;
mod request;
mod runner;
mod source;
mod tool;
mod workspaces;

pub(crate) use self::definitions::as_floats;
pub(crate) use self::life::{Run, Supervisor};
pub(crate) use self::node::{EntrySettings, too_old};
pub use self::prerequisites::PrerequisiteInfo;
pub(crate) use self::request::{Failure, stop_of};
pub(crate) use self::runner::find_program;
pub(crate) use self::source::Script;
pub(crate) use self::tool::Caller;
