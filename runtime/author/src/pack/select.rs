//! Which of a plugin's files its users need.
//!
//! It chooses from the copy that an install would make, which already lacks secret files, build
//! folders and links that lead outside.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use plugpen_host::Preview;
use plugpen_manifest::kiki::Kiki;
use plugpen_manifest::{AccessLevel, Manifest, ManifestFile, text};
use walkdir::WalkDir;

use crate::Language;
use crate::cases::CASE_FILE;
use crate::project::LOADED_DOT_FILES;

/// In the syntax of `.gitignore`, and stronger than that and than plugpen's own rules.
pub(super) const IGNORE_FILE: &str = ".plugpenignore";

/// What no plugin needs in order to run.
const UNUSED: [&str; 10] = [
    ".*",
    "*~",
    "__pycache__/",
    "/*.zip",
    "/*.zip.sha256",
    "/tests/",
    "/test/",
    "/benches/",
    "/target/",
    "/venv/",
];
/// What a component was built with.
const PROJECT_FILES: [&str; 13] = [
    "Cargo.toml",
    "Cargo.lock",
    "rustfmt.toml",
    "rust-toolchain.toml",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "jsconfig.json",
    "node_modules/",
    "pyproject.toml",
    "uv.lock",
    "poetry.lock",
    "requirements*.txt",
];

#[derive(Default)]
pub(super) struct Selection {
    /// In the order of their paths.
    pub files: Vec<PathBuf>,
    pub left_out: Vec<PathBuf>,
}

pub(super) fn select(preview: &Preview, language: Option<Language>) -> Result<Selection> {
    let root = preview.files();
    let manifest = Manifest::load(&root)?;
    // Kiki runs an entry even where plugpen runs the component beside it.
    let has_entry = ManifestFile::read(&root)?
        .document
        .get(Kiki::KEY)
        .is_some_and(|it| it["entry"].is_string());
    let runs_scripts = has_entry || preview.access == AccessLevel::Full;
    let compiled = language
        .filter(|it| manifest.extension.is_some() && (*it == Language::Rust || !runs_scripts));

    let authors = read_rules(&root, IGNORE_FILE)?;
    let needed = rules(&root, needed(&manifest, runs_scripts && has_dependencies(&root)))?;
    let unused = rules(&root, unused(compiled, &manifest, runs_scripts))?;
    let mut ignored_by_git = Vec::new();
    let mut selection = Selection::default();
    let mut walk = WalkDir::new(&root).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next().transpose()? {
        let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
        ignored_by_git.truncate(entry.depth());
        let by_git = ignored_by_git.iter().rev().map(|it: &Gitignore| it.matched(path, is_folder));
        let is_left_out = match authors.matched_path_or_any_parents(path, is_folder) {
            _ if entry.depth() == 0 => false,
            Match::None if needed.matched(path, is_folder).is_ignore() => false,
            Match::None => {
                unused.matched(path, is_folder).is_ignore()
                    || by_git.fold(Match::None, Match::or).is_ignore()
            }
            said => said.is_ignore(),
        };
        let inner = path.strip_prefix(&root)?.to_owned();
        match (is_left_out, is_folder) {
            (false, false) => selection.files.push(inner),
            (false, true) => ignored_by_git.push(read_rules(path, ".gitignore")?),
            (true, _) => {
                selection.left_out.push(inner);
                is_folder.then(|| walk.skip_current_dir());
            }
        }
    }
    Ok(selection)
}

/// What is packed although Git ignores it, as it does what is built or downloaded.
fn needed(manifest: &Manifest, loads_modules: bool) -> Vec<String> {
    let component = manifest.extension.iter().flat_map(|it| it.component.as_path().ancestors());
    let component = component.filter(|path| path.parent().is_some()).map(anchored);
    let modules = ["/node_modules", "/node_modules/**"].into_iter().filter(|_| loads_modules);
    component.chain(modules.map(Into::into)).collect()
}

fn unused(compiled: Option<Language>, manifest: &Manifest, runs_scripts: bool) -> Vec<String> {
    let mut patterns: Vec<String> = UNUSED.map(Into::into).into();
    patterns.push(format!("/{CASE_FILE}"));
    patterns.extend(LOADED_DOT_FILES.map(|name| format!("!/{name}")));
    if let Some(language) = compiled {
        let is_cargos = |name: &&str| name.starts_with("Cargo") || name.starts_with("rust");
        let project_files = PROJECT_FILES.into_iter().filter(|it| !runs_scripts || is_cargos(it));
        patterns.extend(project_files.map(|name| format!("/{name}")));
        patterns.extend(language.source_extensions().iter().map(|ending| format!("*.{ending}")));
    }
    // A skill's scripts are for the agent, whatever they are written in.
    let sets = manifest.declared.iter();
    for loaded in sets.flat_map(|set| [&set.skills, &set.commands, &set.agents]).flatten() {
        let folder = loaded.as_path();
        if folder.parent().is_some() && folder.extension().is_none() {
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

fn read_rules(folder: &Path, name: &str) -> Result<Gitignore> {
    let bytes = fs::read(folder.join(name)).unwrap_or_default();
    rules(folder, text::decode_lossy(&bytes).lines())
        .map_err(|error| error.context(format!("{name} has a line that is not a pattern")))
}

fn rules(folder: &Path, patterns: impl IntoIterator<Item: AsRef<str>>) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns {
        builder.add_line(None, pattern.as_ref())?;
    }
    Ok(builder.build()?)
}
