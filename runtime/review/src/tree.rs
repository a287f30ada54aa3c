//! The files of a package. It is a copy that plugpen made, so it holds no links and does not change.

use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::os::unix::MetadataExt;

use plugpen_manifest::InnerPath;
use walkdir::WalkDir;

pub(crate) struct Tree {
    pub root: PathBuf,
    /// In the order of their paths.
    pub files: Vec<File>,
}

pub(crate) struct File {
    /// Relative to the package, with `/`.
    pub path: String,
    pub place: PathBuf,
    pub bytes: u64,
    pub is_executable: bool,
}

impl Tree {
    pub fn list(root: &Path) -> io::Result<Self> {
        let mut files = Vec::new();
        for entry in WalkDir::new(root) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let inner = entry.path().strip_prefix(root).unwrap_or(entry.path());
                let (path, metadata) = (inner.to_string_lossy().into_owned(), entry.metadata()?);
                let (bytes, is_executable) = (metadata.len(), metadata.mode() & 0o100 != 0);
                files.push(File { path, place: entry.into_path(), bytes, is_executable });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { root: root.into(), files })
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        let index = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        Some(&self.files[index])
    }

    /// All that is beneath `folder`, at any depth.
    pub fn beneath(&self, folder: &str) -> &[File] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let rest = &self.files[self.files.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }
}

impl File {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        fs::read(&self.place)
    }
}

/// A manifest's path, as a [`File`] has it.
pub(crate) fn inner(path: &InnerPath) -> String {
    path.as_path().to_string_lossy().into_owned()
}
