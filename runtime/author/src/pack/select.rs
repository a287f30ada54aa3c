//! Which of a plugin's files its users need.
//!
//! It chooses from the copy that an install would make, which already lacks secret files, build
//! folders and links that lead outside.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use plugpen_host::Preview;
use plugpen_manifest::kiki::Kiki;
use plugpen_manifest::{AccessLevel, Manifest, ManifestFile};
use walkdir::WalkDir;

use super::rules::Rules;
use crate::cases::CASE_FILE;
use crate::project::LOADED_DOT_FILES;
use crate::{Language, Project};

/// What no plugin needs in order to run.
const UNUSED: [&str; 8] = [
    "/*.zip",
    "/*.zip.sha256",
    "/tests/",
    "/test/",
    "/benches/",
    "/target/",
    "/venv/",
    "/node_modules/",
];
/// What a component was built with.
const PROJECT_FILES: [&str; 12] = [
    "Cargo.toml",
    "Cargo.lock",
    "rustfmt.toml",
    "rust-toolchain.toml",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "jsconfig.json",
    "pyproject.toml",
    "uv.lock",
    "poetry.lock",
    "requirements*.txt",
];

pub(crate) struct Selection {
    /// In the order of their paths.
    pub files: Vec<PathBuf>,
    pub left_out: Vec<PathBuf>,
}

impl Project {
    /// `preview` is of this folder.
    pub(crate) fn select(&self, preview: &Preview) -> Result<Selection> {
        let root = preview.files();
        let manifest = Manifest::load(&root)?;
        // Kiki runs an entry even where plugpen runs the component beside it.
        let has_entry = self.manifest()?[Kiki::KEY]["entry"].is_string();
        let runs_scripts = has_entry || preview.access == AccessLevel::Full;
        let compiled = (self.language()?)
            .filter(|it| manifest.extension.is_some() && (*it == Language::Rust || !runs_scripts));
        let needed = (runs_scripts && has_dependencies(&root)).then(|| "/node_modules".into());
        let unused = unused(compiled, &manifest, runs_scripts);
        let mut rules = Rules::new(
            &self.folder,
            [needed.into_iter().collect(), private(&manifest, &root), unused],
        )?;

        let component = manifest.extension.as_ref().map(|it| it.component.as_path());
        let (mut files, mut others) = (Vec::new(), Vec::new());
        for entry in WalkDir::new(&root).sort_by_file_name() {
            let entry = entry?;
            let inner = entry.path().strip_prefix(&root)?;
            if entry.file_type().is_file() {
                let is_kept = Some(inner) == component || rules.keeps(inner)?;
                if is_kept { &mut files } else { &mut others }.push(inner.to_owned());
            }
        }
        Ok(Selection { left_out: outermost(&others, &files), files })
    }
}

/// A folder with nothing `kept` in it stands for all of its `files`.
fn outermost(files: &[PathBuf], kept: &[PathBuf]) -> Vec<PathBuf> {
    let in_use: HashSet<_> = kept.iter().flat_map(|file| file.ancestors()).collect();
    let tops = files
        .iter()
        .filter_map(|file| file.ancestors().take_while(|it| !in_use.contains(it)).last());
    let mut tops: Vec<_> = tops.map(Path::to_owned).collect();
    tops.dedup();
    tops
}

/// What is the author's own, wherever it lies.
fn private(manifest: &Manifest, root: &Path) -> Vec<String> {
    let id = &manifest.metadata.id;
    let mut patterns = [".*", "*~", "__pycache__/", "marketplace.json"].map(String::from).to_vec();
    patterns.extend(["zip", "zip.sha256"].map(|ending| format!("{id}-[0-9]*.{ending}")));
    patterns.extend(LOADED_DOT_FILES.map(|name| format!("!/{name}")));
    let lock = ManifestFile::at(root.join("package-lock.json")).map(|it| it.document);
    let packages = lock.iter().filter_map(|lock| lock.get("packages")?.as_object()).flatten();
    let for_development =
        packages.filter(|(path, it)| it["dev"] == true && path.contains("node_modules/"));
    patterns.extend(for_development.map(|(path, _)| anchored(path.as_ref())));
    patterns
}

fn unused(compiled: Option<Language>, manifest: &Manifest, runs_scripts: bool) -> Vec<String> {
    let mut patterns: Vec<String> = UNUSED.map(Into::into).into();
    patterns.push(format!("/{CASE_FILE}"));
    if let Some(language) = compiled {
        let is_cargos = |name: &&str| name.starts_with("Cargo") || name.starts_with("rust");
        let project_files = PROJECT_FILES.into_iter().filter(|it| !runs_scripts || is_cargos(it));
        patterns.extend(project_files.map(|name| format!("/{name}")));
        patterns.extend(language.source_extensions().iter().map(|ending| format!("*.{ending}")));
    }
    // A skill's scripts are for the agent, whatever they are written in.
    let sets = manifest.declared.iter();
    for loaded in sets.flat_map(|set| [&set.skills, &set.commands, &set.agents]).flatten() {
        let is_root = loaded.as_path().parent().is_none();
        let folder = if is_root { Path::new("scripts") } else { loaded.as_path() };
        if folder.extension().is_none() {
            let above = folder.ancestors().filter(|path| path.parent().is_some());
            patterns.extend(above.map(|path| format!("!{}", anchored(path))));
            let endings = compiled.iter().flat_map(|language| language.source_extensions());
            patterns.extend(endings.map(|ending| format!("!{}/**/*.{ending}", anchored(folder))));
        }
    }
    patterns
}

/// No host installs an entry's dependencies for it.
fn has_dependencies(root: &Path) -> bool {
    let file = ManifestFile::at(root.join(Language::JavaScript.project_file()));
    file.is_ok_and(|file| file.document.contains_key("dependencies"))
}

fn anchored(path: &Path) -> String {
    format!("/{}", globset::escape(&path.to_string_lossy()))
}
