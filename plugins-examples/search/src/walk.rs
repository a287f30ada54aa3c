//! Lists the files to search.
//!
//! The user is shown every refused access, so this looks at nothing above the workspace or inside
//! `.git`. That rules out `ignore::Walk`, and leaves only `.gitignore` files to supply rules.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use plugpen_sdk::{Context, Result, ensure};

use crate::report::Report;

const RULES_FILE: &str = ".gitignore";
const GIT_FOLDER: &str = ".git";

/// The files at or beneath `path`, in order. `path` itself is taken even if it is ignored.
pub fn files(
    workspace: &Path,
    path: &Path,
    glob: Option<&str>,
    report: &mut Report,
) -> Result<Vec<PathBuf>> {
    let start = resolve(workspace, path)?;
    let metadata = start.metadata().with_context(|| format!("cannot search {path:?}"))?;
    if !metadata.is_dir() {
        return Ok(vec![start]);
    }
    let mut filter = OverrideBuilder::new(workspace);
    if let Some(glob) = glob {
        filter.add(glob)?;
    }
    let mut walk = Walk { filter: filter.build()?, rules: Vec::new(), files: Vec::new(), report };
    let parents = start.ancestors().skip(1).take_while(|parent| parent.starts_with(workspace));
    for parent in parents.filter(|parent| parent.join(RULES_FILE).is_file()) {
        walk.push_rules(parent);
    }
    walk.rules.reverse();
    walk.visit(&start).with_context(|| format!("cannot list {path:?}"))?;
    Ok(walk.files)
}

fn resolve(workspace: &Path, path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in workspace.join(path).components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            other => resolved.push(other),
        }
    }
    let inside = resolved.strip_prefix(workspace).ok();
    let inside = inside.with_context(|| format!("{path:?} is outside the workspace"))?;
    ensure!(inside.iter().all(|name| name != GIT_FOLDER), "`{GIT_FOLDER}` is never searched");
    Ok(resolved)
}

struct Walk<'a, 'w> {
    filter: Override,
    /// The rules in force, outermost first.
    rules: Vec<Gitignore>,
    files: Vec<PathBuf>,
    report: &'a mut Report<'w>,
}

impl Walk<'_, '_> {
    fn visit(&mut self, folder: &Path) -> io::Result<()> {
        let mut entries = fs::read_dir(folder)?
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
            .collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));

        let inherited_rules = self.rules.len();
        if entries.iter().any(|(name, kind)| name == RULES_FILE && kind.is_file()) {
            self.push_rules(folder);
        }
        for (name, kind) in entries {
            let path = folder.join(&name);
            if name == GIT_FOLDER || self.is_left_out(&path, kind.is_dir()) {
                continue;
            }
            // Links are passed over, since one may loop or leave the workspace.
            if kind.is_file() {
                self.files.push(path);
            } else if kind.is_dir()
                && let Err(error) = self.visit(&path)
            {
                self.report.add_problem(&path, error);
            }
        }
        self.rules.truncate(inherited_rules);
        Ok(())
    }

    fn push_rules(&mut self, folder: &Path) {
        let mut builder = GitignoreBuilder::new(folder);
        let path = folder.join(RULES_FILE);
        // As in Git, one bad line does not cancel the others.
        if let Some(error) = builder.add(&path) {
            self.report.add_problem(&path, error);
        }
        match builder.build() {
            Ok(rules) => self.rules.push(rules),
            Err(error) => self.report.add_problem(&path, error),
        }
    }

    fn is_left_out(&self, path: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(path, is_dir));
        let nearest = verdicts.find(|verdict| !verdict.is_none());
        nearest.is_some_and(|verdict| verdict.is_ignore())
            || self.filter.matched(path, is_dir).is_ignore()
    }
}
