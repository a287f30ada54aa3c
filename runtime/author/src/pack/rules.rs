//! Whether one file of a plugin belongs in its archive.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use plugpen_manifest::text;

/// In the syntax of `.gitignore`, and stronger than that and than plugpen's own rules.
pub(crate) const IGNORE_FILE: &str = ".plugpenignore";

pub(super) struct Rules {
    folder: PathBuf,
    authors: Gitignore,
    /// Kept although Git ignores it, as it does what is downloaded.
    needed: Gitignore,
    /// Left out even within a folder that is kept.
    private: Gitignore,
    unused: Gitignore,
    /// The top of its Git repository, or else its own folder.
    top: PathBuf,
    /// The repository's rules that are in no `.gitignore`, the strongest first.
    excludes: Vec<Gitignore>,
    /// By folder, as far as they have been needed.
    gitignores: HashMap<PathBuf, Gitignore>,
}

impl Rules {
    pub fn new(folder: &Path, [needed, private, unused]: [Vec<String>; 3]) -> Result<Self> {
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let excludes = match repository {
            Some(top) => vec![read(top, ".git/info/exclude")?, Gitignore::global().0],
            None => Vec::new(),
        };
        Ok(Self {
            authors: read(folder, IGNORE_FILE)?,
            needed: compile(folder, needed)?,
            private: compile(folder, private)?,
            unused: compile(folder, unused)?,
            top: repository.unwrap_or(folder).into(),
            folder: folder.into(),
            gitignores: HashMap::new(),
            excludes,
        })
    }

    /// A link is packed as a copy, so what it leads to must be fit to publish too.
    pub fn keeps(&mut self, inner: &Path) -> Result<bool> {
        let path = self.folder.join(inner);
        if self.authors.matched(&path, false).is_whitelist() {
            return Ok(true);
        }
        let target = path.canonicalize().ok().filter(|real| *real != path);
        Ok(self.keeps_path(&path)? && target.map_or(Ok(true), |real| self.keeps_path(&real))?)
    }

    /// Each name on the way to `file` has its say, and a later one that the author lists overrules it.
    fn keeps_path(&mut self, file: &Path) -> Result<bool> {
        let inside = |path: &&Path| path.starts_with(&self.folder) && *path != self.folder;
        let way: Vec<_> = file.ancestors().take_while(inside).collect();
        let (mut is_kept, mut is_chosen) = (true, false);
        for path in way.into_iter().rev() {
            let is_folder = path != file;
            let names = |rules: &Gitignore| rules.matched(path, is_folder).is_ignore();
            match self.authors.matched(path, is_folder) {
                Match::Ignore(_) => is_kept = false,
                Match::Whitelist(_) => (is_kept, is_chosen) = (true, true),
                Match::None if names(&self.private) => is_kept = false,
                Match::None if is_chosen || names(&self.needed) => is_chosen = true,
                Match::None => {
                    is_kept &= !names(&self.unused) && !self.git_ignores(path, is_folder)?
                }
            }
        }
        Ok(is_kept)
    }

    fn git_ignores(&mut self, path: &Path, is_folder: bool) -> Result<bool> {
        let above: Vec<_> =
            path.ancestors().skip(1).take_while(|it| it.starts_with(&self.top)).collect();
        for folder in &above {
            if !self.gitignores.contains_key(*folder) {
                self.gitignores.insert(folder.into(), read(folder, ".gitignore")?);
            }
        }
        let all = above.iter().map(|folder| &self.gitignores[*folder]).chain(&self.excludes);
        Ok(all.map(|rules| rules.matched(path, is_folder)).fold(Match::None, Match::or).is_ignore())
    }
}

fn read(folder: &Path, name: &str) -> Result<Gitignore> {
    let file = folder.join(name);
    compile(folder, text::decode_lossy(&fs::read(&file).unwrap_or_default()).lines()).map_err(
        |error| error.context(format!("{} has a line that is not a pattern", file.display())),
    )
}

fn compile(folder: &Path, patterns: impl IntoIterator<Item: AsRef<str>>) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns {
        builder.add_line(None, pattern.as_ref())?;
    }
    Ok(builder.build()?)
}
