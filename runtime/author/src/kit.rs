//! The SDKs and templates, which are in the binary because they are on no registry.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plugpen_host::authoring::BUILD_FOLDER;

use crate::Language;

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// By this, installers and backup tools know a folder that can be made again.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// The files below `folder`, each with its path from there.
pub(crate) fn files(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, content)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?, *content))
    })
}

pub(crate) fn sdk(language: Language) -> impl Iterator<Item = (&'static str, &'static str)> {
    let folder = if language == Language::Rust { "rust/sdk" } else { language.key() };
    files(folder).filter(|(path, _)| !path.starts_with("templates/"))
}

/// Makes or mends the build folder of `project`, and returns it.
pub(crate) fn unpack(project: &Path, language: Option<Language>) -> Result<PathBuf> {
    let folder = project.join(BUILD_FOLDER);
    write(&folder.join("CACHEDIR.TAG"), CACHE_TAG)?;
    write(&folder.join(".gitignore"), "*\n")?;
    write(&folder.join("manifest.schema.json"), plugpen_manifest::JSON_SCHEMA)?;
    for (path, content) in language.into_iter().flat_map(sdk) {
        write(&folder.join("sdk").join(path), content)?;
    }
    Ok(folder)
}

/// A file that is as it should be keeps its time, so that nothing is compiled again.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == content.as_ref()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}
