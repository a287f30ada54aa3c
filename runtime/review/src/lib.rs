//! Says what a plugin can do, and what is suspicious in it, without running any of it.
//!
//! [`review`] takes a [`Subject`] and gives a [`Report`]. Nothing in a package can switch a rule off,
//! and each of its texts is [`Shown`] before it is in a report. This crate has no engine, no network
//! and no home.

mod changes;
mod examine;
mod finding;
mod javascript;
mod package;
mod programs;
mod prose;
mod reach;
pub mod render;
mod report;
mod review;
mod rule;
mod shown;
mod subject;
mod tree;

pub use changes::{Changes, Delta, Earlier, Edit};
pub use javascript::{PARSER_VERB, Power, limit_this_process, run_parser};
pub use programs::{Language, Start};
pub use prose::{Neighbour, When, mask_credentials};
pub use report::{CodeUse, Executable, Finding, Part, Permission, Report, Text};
pub use review::review;
pub use rule::{Rule, Severity};
pub use shown::Shown;
pub use subject::{Cause, Installed, LeftOut, ServerTool, Subject};
