//! The list of a package's files, from which its digest is made.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use crate::error::{IoContext, Result};
use crate::package::Digest;
use crate::stored::{self, Version};

/// Within a managed copy. It serves only to name the files that have changed.
const CONTENTS: &str = "contents.json";

/// In the order of their paths.
#[derive(Default)]
pub(crate) struct Contents(pub(super) BTreeMap<PathBuf, Content>);

pub(crate) struct Content {
    pub is_executable: bool,
    pub sha256: [u8; 32],
}

/// Each file's SHA-256, with a `*` after it if it is executable.
#[derive(Serialize, Deserialize)]
struct Saved {
    version: Version,
    files: BTreeMap<String, String>,
}

/// The SHA-256 of `contents`. Each piece of it also goes to `sink`.
pub(super) fn hash(
    mut contents: impl Read,
    path: &Path,
    buffer: &mut [u8],
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    while let length @ 1.. = contents.read(buffer).doing("read", path)? {
        hasher.update(&buffer[..length]);
        sink(&buffer[..length])?;
    }
    Ok(hasher.finalize().into())
}

impl Contents {
    /// All that is in `folder` now. A link or a special file is listed, and matches no approved file.
    pub fn of(folder: &Path) -> Result<Self> {
        let (mut contents, mut buffer) = (Self::default(), vec![0; 128 << 10]);
        for entry in WalkDir::new(folder) {
            let entry = entry.map_err(io::Error::other).doing("read", folder)?;
            let (path, kind) = (entry.path(), entry.file_type());
            let mut content = Content { is_executable: false, sha256: [0; 32] };
            if kind.is_file() {
                let file = File::open(path).doing("read", path)?;
                content.is_executable = file.metadata().doing("read", path)?.mode() & 0o100 != 0;
                content.sha256 = hash(file, path, &mut buffer, |_| Ok(()))?;
            }
            if !kind.is_dir() {
                contents.0.insert(path.strip_prefix(folder).unwrap_or(path).into(), content);
            }
        }
        Ok(contents)
    }

    /// It covers each file's path, a NUL, its executable bit and the SHA-256 of its bytes.
    pub fn digest(&self) -> Digest {
        let mut hasher = Sha256::new();
        for (path, Content { is_executable, sha256 }) in &self.0 {
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update([0, u8::from(*is_executable)]);
            hasher.update(sha256);
        }
        hasher.into()
    }

    fn by_name(&self) -> BTreeMap<String, String> {
        let named = self.0.iter().map(|(path, Content { is_executable, sha256 })| {
            let mark = if *is_executable { "*" } else { "" };
            (path.to_string_lossy().into_owned(), hex::encode(sha256) + mark)
        });
        named.collect()
    }

    pub(super) fn save(&self, copy: &Path) -> Result<()> {
        let saved = Saved { version: Version, files: self.by_name() };
        stored::write_unsynced(&copy.join(CONTENTS), &saved)
    }

    /// How this differs from the list that was saved in `copy`. Nothing if that list is lost.
    pub fn differences(&self, copy: &Path) -> Vec<String> {
        let Some(mut files) = saved_files(copy) else { return Vec::new() };
        let mut differences = Vec::new();
        for (path, now) in self.by_name() {
            match files.remove(&path) {
                None => differences.push(format!("{path} was added")),
                Some(then) if then != now => differences.push(format!("{path} was changed")),
                Some(_) => {}
            }
        }
        differences.extend(files.into_keys().map(|path| format!("{path} was removed")));
        differences
    }

    /// Drops the files that `is_harmless` and that the list saved in `copy` lacks, and counts them.
    pub fn forget_added(&mut self, copy: &Path, is_harmless: fn(&Path) -> bool) -> usize {
        let (before, saved) = (self.0.len(), saved_files(copy).unwrap_or_default());
        self.0.retain(|path, _| !is_harmless(path) || saved.contains_key(&*path.to_string_lossy()));
        before - self.0.len()
    }
}

fn saved_files(copy: &Path) -> Option<BTreeMap<String, String>> {
    stored::read(&copy.join(CONTENTS)).ok()?.map(|saved: Saved| saved.files)
}
