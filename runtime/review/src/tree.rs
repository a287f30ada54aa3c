//! The files of a package. The host has seen to it that none is a link or a special file.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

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
    /// All the files in `root`, or `only` these.
    pub fn list(root: &Path, only: Option<&[PathBuf]>) -> io::Result<Self> {
        let mut places: Vec<_> = only.into_iter().flatten().map(|inner| root.join(inner)).collect();
        for entry in only.is_none().then(|| WalkDir::new(root)).into_iter().flatten() {
            let entry = entry?;
            places.extend(entry.file_type().is_file().then(|| entry.into_path()));
        }
        let file = |place: PathBuf| {
            let path = place.strip_prefix(root).unwrap_or(&place).to_string_lossy().into_owned();
            let metadata = place.symlink_metadata()?;
            Ok(File {
                path,
                place,
                bytes: metadata.len(),
                is_executable: metadata.mode() & 0o100 != 0,
            })
        };
        let mut files = places.into_iter().map(file).collect::<io::Result<Vec<_>>>()?;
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
