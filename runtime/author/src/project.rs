//! A plugin's folder, as its author works in it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use plugpen_manifest::kiki::Kiki;
use plugpen_manifest::{Extension, InnerPath, MANIFEST_FILES, ManifestFile, is_package};
use plugpen_sources::MAX_PACKAGE_ENTRIES;
use serde::Deserialize;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::Language;

/// The hidden files that hosts load.
pub(crate) const LOADED_DOT_FILES: [&str; 4] =
    [".kimi-plugin", ".claude-plugin", ".mcp.json", ".lsp.json"];

/// A plugin's folder.
pub struct Project {
    /// With no links in its path.
    pub folder: PathBuf,
}

/// The size and time of each file that the author writes. It changes when one is saved.
#[derive(PartialEq, Eq)]
pub struct Snapshot(pub(crate) Vec<(PathBuf, u64, SystemTime)>);

impl Project {
    /// Fails unless `folder` holds a plugin, or a project that a build makes into one.
    pub fn open(folder: &Path) -> Result<Self> {
        let cannot = || format!("cannot open {}", folder.display());
        let project = Self { folder: folder.canonicalize().with_context(cannot)? };
        ensure!(
            is_package(&project.folder) || project.language()?.is_some(),
            "{} has no {}, Cargo.toml, package.json or pyproject.toml; name a plugin's folder, or make one with `plugpen new`",
            project.folder.display(),
            MANIFEST_FILES[0],
        );
        Ok(project)
    }

    /// The manifest as it is now, or `null` while there is none.
    pub(crate) fn manifest(&self) -> Result<Value> {
        if !MANIFEST_FILES.iter().any(|name| self.folder.join(name).exists()) {
            return Ok(Value::Null);
        }
        Ok(ManifestFile::read(&self.folder)?.document.into())
    }

    pub(crate) fn language(&self) -> Result<Option<Language>> {
        let has_entry = self.manifest()?[Kiki::KEY]["entry"].is_string();
        let mut all = Language::ALL.into_iter();
        let found = all.find(|language| self.folder.join(language.project_file()).is_file());
        Ok(found.or(has_entry.then_some(Language::JavaScript)))
    }

    /// The file that the manifest names as its component.
    pub(crate) fn component(&self) -> Result<Option<PathBuf>> {
        let inner = InnerPath::deserialize(&self.manifest()?[Extension::KEY]["component"]);
        Ok(inner.ok().map(|inner| self.folder.join(inner.as_path())))
    }

    /// Looks at every file but those that tools make.
    pub fn snapshot(&self) -> Result<Snapshot> {
        // A manifest that is half written must not end the watching.
        let component = self.component().ok().flatten();
        let walk = WalkDir::new(&self.folder).min_depth(1).follow_links(true).sort_by_file_name();
        // An editor's files come and go while they are listed.
        let entries = walk.into_iter().filter_entry(is_authored).flatten();
        let files = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(|it| it.is_file())?;
            let is_component = Some(entry.path()) == component.as_deref();
            (!is_component).then_some((
                entry.into_path(),
                metadata.len(),
                metadata.modified().ok()?,
            ))
        });
        let files: Vec<_> = files.take(MAX_PACKAGE_ENTRIES + 1).collect();
        ensure!(
            files.len() <= MAX_PACKAGE_ENTRIES,
            "{} is over the fixed limit of {MAX_PACKAGE_ENTRIES} files; give the plugin a folder of its own",
            self.folder.display()
        );
        Ok(Snapshot(files))
    }
}

fn is_authored(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_marked = |mark| entry.file_type().is_dir() && entry.path().join(mark).exists();
    (!name.starts_with('.') || LOADED_DOT_FILES.contains(&&*name))
        && !["node_modules", "__pycache__"].contains(&&*name)
        && !["~", ".zip", ".zip.sha256"].iter().any(|ending| name.ends_with(ending))
        && !["CACHEDIR.TAG", "pyvenv.cfg"].into_iter().any(is_marked)
}
