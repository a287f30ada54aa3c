//! The folder that an agent's files must stay in.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::warning;
use crate::Diagnostic;
use crate::files::{has_ending, resolve};
use crate::frontmatter::read_text;

/// Kimi's limit on folders below the first.
const MAX_DEPTH: usize = 8;
/// The largest collections have a few hundred agents.
const MAX_ENTRIES: usize = 10_000;
const SPEC_ENDINGS: [&str; 2] = ["yaml", "yml"];

/// A package, a project, or a folder of the user's agents.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    is_secret: fn(&Path) -> bool,
    skipped_prefix: Option<&'static str>,
    is_confined: bool,
}

impl Folder {
    /// `is_secret` judges paths that are relative to `root`.
    pub fn new(root: &Path, is_secret: fn(&Path) -> bool) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { root, is_secret, skipped_prefix: None, is_confined: true }
    }

    /// The same folder, in which a search passes over names that start with `prefix`.
    pub fn skipping(self, prefix: &'static str) -> Self {
        Self { skipped_prefix: Some(prefix), ..self }
    }

    /// The same folder, whose links and paths may lead anywhere but to a secret file.
    pub fn unconfined(self) -> Self {
        Self { is_confined: false, ..self }
    }

    /// Where it is, with no links in the path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The text of a file in it. An error completes "the file …".
    pub fn read(&self, path: &Path) -> Result<String, String> {
        read_text(&self.root.join(self.locate(path)?))
    }

    /// Where `path` really is, relative to the root if it is inside. An error completes "the file …".
    pub(super) fn locate(&self, path: &Path) -> Result<PathBuf, String> {
        let real = match self.is_confined {
            // One message for both, so that it tells nothing of what exists elsewhere.
            true => resolve(&self.root, path).ok_or(
                "is missing, or outside the plugin, project or folder of agents; keep the file inside",
            )?,
            false => self.root.join(path).canonicalize().map_err(|_| "is missing")?,
        };
        let real = real.strip_prefix(&self.root).unwrap_or(&real);
        if (self.is_secret)(real) {
            return Err("may hold secrets, so it is never read; use another file".into());
        }
        Ok(real.to_owned())
    }

    /// The Markdown and YAML files at or below `place`, in order.
    pub(super) fn search(&self, place: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
        let inner = |entry: &DirEntry| {
            entry.path().strip_prefix(&self.root).unwrap_or(entry.path()).to_owned()
        };
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_skipped = name.starts_with('.')
                || name == "node_modules"
                || self.skipped_prefix.is_some_and(|prefix| name.starts_with(prefix));
            if entry.depth() > 0 && is_skipped {
                return false;
            }
            let may_leave = entry.depth() == 0 || entry.path_is_symlink();
            let problem = may_leave.then(|| self.locate(&inner(entry)).err()).flatten();
            diagnostics.extend(problem.as_ref().map(|problem| warning(&inner(entry), problem)));
            problem.is_none()
        };
        let walk = WalkDir::new(self.root.join(place)).follow_links(true).max_depth(MAX_DEPTH + 1);
        let mut entries = walk.sort_by_file_name().into_iter().filter_entry(is_wanted);
        let files = (entries.by_ref().take(MAX_ENTRIES).flatten())
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| inner(&entry))
            .filter(|file| has_ending(file, &["md"]) || is_spec(file))
            .collect();
        if entries.next().is_some() {
            let problem = format!("has over {MAX_ENTRIES} files; the rest are not searched");
            diagnostics.push(warning(place, &problem));
        }
        files
    }
}

pub(super) fn is_spec(file: &Path) -> bool {
    has_ending(file, &SPEC_ENDINGS)
}
