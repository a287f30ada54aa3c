//! What hooks of every kind share: matchers, and the agents' names for their built-in tools.

mod matcher;
mod tools;

pub use matcher::{Matcher, fits_wildcards};
pub use tools::{BuiltinTool, Vocabulary};
