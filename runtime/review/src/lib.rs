//! Says what a plugin can do, and what is suspicious in it, without running any of it.

mod finding;
mod javascript;
mod programs;
mod prose;
mod rule;
mod tree;

pub use javascript::{PARSER_VERB, run_parser};
pub use prose::Neighbour;
pub use rule::{Rule, Severity};
