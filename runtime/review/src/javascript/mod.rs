//! What JavaScript with full access uses, from a parse of each file that its entry points import.

mod child;
mod follow;
mod parsers;
mod permissions;
mod resolve;
mod rules;
mod scan;
#[cfg(test)]
mod tests;
mod weigh;

use std::path::Path;

use plugpen_manifest::kiki::StatedPermissions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::child::{PARSER_VERB, limit_this_process, run_parser};
pub(crate) use self::rules::RULES;
pub(crate) use self::weigh::check_hook;
use crate::finding::Findings;
use crate::tree::Tree;

/// The target of a use of the whole environment.
const EVERY_VARIABLE: &str = "*";
/// How a path in the package begins, as a target.
const OWN_FOLDER: &str = "$PLUGIN";

/// Something that code can do beyond computing.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Power {
    Processes,
    Network,
    Eval,
    Environment,
    Files,
}

/// Where code uses a [`Power`]. Those that differ only in their line are one.
#[derive(Clone, Debug, Serialize)]
pub struct Use {
    /// What it uses.
    pub power: Power,
    /// How, such as `child_process.spawn`.
    pub through: String,
    /// The program, origin, variable or path, if the code spells it out.
    pub target: Option<String>,
    /// Relative to the package.
    pub file: String,
    /// The first such line.
    pub line: usize,
    /// How many places there are.
    pub count: usize,
    /// Whether `x-kiki.permissions` declares it. `None` where that has no say.
    pub declared: Option<bool>,
}

/// A command that code spells out for a shell or as a program with its arguments.
pub(crate) struct Command {
    pub text: String,
    pub file: String,
    pub line: usize,
}

#[derive(Default)]
pub(crate) struct Code {
    /// The roots, and all that they import.
    pub files: Vec<String>,
    pub uses: Vec<Use>,
    pub commands: Vec<Command>,
}

/// Follows `roots`. With `stated`, they are a Node entry's, and their uses are held against it.
pub(crate) fn check(
    roots: &[String],
    stated: Option<&StatedPermissions>,
    tree: &Tree,
    parser: Option<&Path>,
    findings: &mut Findings,
) -> Code {
    let mut scale = weigh::Scale::new(stated, findings);
    follow::follow(roots, tree, parser, |followed| scale.add(followed));
    scale.finish(roots)
}
