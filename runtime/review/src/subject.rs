//! What a review is given: a package's files, and what the host knows about it.

use std::path::{Path, PathBuf};

use plugpen_manifest::{Contribution, Diagnostic, Manifest, Origin, Request};

use crate::Neighbour;

/// A package to review.
pub struct Subject<'a> {
    /// Its files. The folder must hold no links, and must not change meanwhile.
    pub root: &'a Path,
    /// Its files within `root`, if that also holds others.
    pub only: Option<&'a [PathBuf]>,
    /// Where the user knows it from.
    pub location: &'a str,
    /// The SHA-256 of its files.
    pub digest: &'a str,
    /// The manifest's path in the package.
    pub manifest_file: &'a str,
    /// `None` if it cannot be read, which `diagnostics` then explains.
    pub manifest: Option<&'a Manifest>,
    /// All that it adds but its tools.
    pub contributions: &'a [Contribution],
    /// What is wrong with its manifest, skills and the like.
    pub diagnostics: &'a [Diagnostic],
    /// All that it asks for.
    pub permissions: &'a [Request],
    /// What its source holds and `root` does not.
    pub left_out: &'a [LeftOut],
    /// What is known only of a plugin that is installed.
    pub installed: &'a Installed,
    /// The other installed plugins.
    pub neighbours: &'a [Neighbour],
    /// Whether a file of this name holds secrets, and so is never served.
    pub is_secret: fn(&Path) -> bool,
    /// A program that calls [`run_parser`](crate::run_parser).
    pub parser: Option<&'a Path>,
}

/// Something in a source that an install does not copy.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// Relative to the package.
    pub path: String,
    /// Why it is not copied.
    pub cause: Cause,
}

/// Why a file or folder is not copied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum Cause {
    #[error("is a link that leads nowhere or in a circle")]
    BrokenLink,
    #[error("is a link that leads out of the package")]
    OuterLink,
    #[error("is not a regular file")]
    Special,
    #[error("has a name that marks it as holding secrets")]
    Secret,
    #[error("is marked by a CACHEDIR.TAG file as a build folder")]
    BuildFolder,
}

/// The state of an installed plugin.
#[derive(Default)]
pub struct Installed {
    /// The user's grants and revocations, each completing "It …".
    pub rules: Vec<String>,
    /// The paths that the user granted.
    pub paths: Vec<String>,
    /// The origins that the user granted.
    pub origins: Vec<Origin>,
    /// The origins that the user revoked in every workspace.
    pub revoked_origins: Vec<Origin>,
    /// Whether its tools may send messages, once the user's rules are applied.
    pub messages: Option<bool>,
    /// Whether they may start media jobs.
    pub media: Option<bool>,
    /// How its copy differs from the one that was approved.
    pub tampering: Vec<String>,
    /// The tools that its MCP servers gave when they were approved.
    pub server_tools: Vec<ServerTool>,
    /// For each server that is held because its tools have changed, why and what to do.
    pub held_servers: Vec<String>,
}

/// A tool of one of a plugin's MCP servers.
pub struct ServerTool {
    /// The server's name, a slash and its own.
    pub name: String,
    /// As the server listed it.
    pub definition: serde_json::Value,
}
