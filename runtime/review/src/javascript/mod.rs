//! What JavaScript with full access uses, from a parse of each file that its entry points import.

use std::io;
use std::path::Path;

use plugpen_manifest::kiki::StatedPermissions;
use serde::Serialize;

use crate::Rule;
use crate::finding::Findings;
use crate::tree::Tree;

pub(crate) const RULES: &[&Rule] = &[];

/// The first argument with which the program that parses JavaScript is started.
pub const PARSER_VERB: &str = "parse-javascript";

/// Is that child process: call it when started with [`PARSER_VERB`].
pub fn run_parser() -> io::Result<()> {
    Ok(())
}

/// Something that code can do beyond computing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    _roots: &[String],
    _stated: Option<&StatedPermissions>,
    _tree: &Tree,
    _parser: Option<&Path>,
    _findings: &mut Findings,
) -> Code {
    Code::default()
}
