//! Remembers what each package and folder holds, so that no list or call reads every skill.

use std::cell::{Cell, OnceCell};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use plugpen_manifest::skills::Found;
use plugpen_manifest::{Declared, Manifest};
use plugpen_sandbox::is_secret_path;
use serde::{Deserialize, Serialize};

use super::SkillSource;
use super::folders::Folder;
use crate::agents::FILE_PREFIX;
use crate::catalogue::Entry;
use crate::home::Home;
use crate::records::Records;
use crate::stored::{self, Version};

/// Within this, a second edit may leave a file's time as it was.
const SETTLING_SECONDS: i64 = 2;
const FOLDER: &str = "folder";

#[derive(Serialize, Deserialize)]
struct Remembered {
    version: Version,
    /// Another release may read the same files differently.
    release: String,
    /// What must be the same for `found` to hold.
    stamp: String,
    seen: Vec<PathBuf>,
    found: Found,
}

pub(super) struct Index<'a> {
    home: &'a Home,
    /// When the user last asked for the managed copies to be read again.
    reloaded: OnceCell<String>,
    is_tidy: Cell<bool>,
}

impl<'a> Index<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, reloaded: OnceCell::new(), is_tidy: Cell::new(false) }
    }

    pub fn package(&self, entry: &Entry, manifest: &Manifest, declared: &Declared) -> Found {
        let name = format!("{}-{:?}", entry.record.current.digest, declared.dialect);
        let stamp = self.reloaded.get_or_init(|| {
            let reloaded_at = Records::read(self.home).ok().and_then(|all| all.reloaded_at);
            reloaded_at.unwrap_or_default().to_string()
        });
        if let Some(known) = self.read(&name).filter(|known| known.stamp == *stamp) {
            return known.found;
        }
        if !self.is_tidy.replace(true) {
            self.forget_removed_packages();
        }
        let found = Found::in_package(manifest, declared, &entry.root());
        self.remember(&name, stamp.clone(), Vec::new(), found)
    }

    /// While nothing changes, it costs a `stat` of each skill and folder.
    pub fn folder(&self, Folder { path, boundary, source, dialect, .. }: &Folder) -> Found {
        let hash = blake3::hash(format!("{path:?} {boundary:?}").as_bytes());
        let name = format!("{FOLDER}-{hash}");
        if let Some(known) = self.read(&name).filter(|known| known.stamp == stamp(&known.seen).0) {
            return known.found;
        }
        let began = Timestamp::now().as_second();
        let (mut found, seen) = Found::in_folder(path, boundary, *dialect);
        // Those are plugins' commands, which `connect` wrote there.
        found.skills.retain(|skill| {
            let folder = skill.file.parent().and_then(Path::file_name).unwrap_or_default();
            !folder.to_string_lossy().starts_with(FILE_PREFIX)
        });
        if *source == SkillSource::Project {
            for skill in found.skills.extract_if(.., |skill| is_secret(&skill.file, boundary)) {
                let place = skill.place();
                found.problems.push(format!("{place}: leads to a file of secrets; it is left out"));
            }
        }
        match stamp(&seen) {
            (_, changed) if changed + SETTLING_SECONDS > began => found,
            (stamp, _) => self.remember(&name, stamp, seen, found),
        }
    }

    fn files(&self) -> PathBuf {
        self.home.index().join("skills")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.files().join(name).with_extension("json")
    }

    fn read(&self, name: &str) -> Option<Remembered> {
        let known: Remembered = stored::read(&self.file(name)).ok()??;
        (known.release == env!("CARGO_PKG_VERSION")).then_some(known)
    }

    fn remember(&self, name: &str, stamp: String, seen: Vec<PathBuf>, found: Found) -> Found {
        let release = env!("CARGO_PKG_VERSION").into();
        let known = Remembered { version: Version, release, stamp, seen, found };
        // Without it the files are only read again.
        stored::write_unsynced(&self.file(name), &known).ok();
        known.found
    }

    fn forget_removed_packages(&self) {
        for file in fs::read_dir(self.files()).into_iter().flatten().flatten() {
            let name = file.file_name();
            let owner = name.to_str().and_then(|name| Some(name.split_once('-')?.0));
            if owner.is_some_and(|it| it != FOLDER && !self.home.packages().join(it).exists()) {
                fs::remove_file(file.path()).ok();
            }
        }
    }
}

/// Whether `path` is a file of secrets or leads to one, by the names below `root`.
pub(super) fn is_secret(path: &Path, root: &Path) -> bool {
    let mut names = path.canonicalize().into_iter().chain([path.to_owned()]);
    names.any(|name| name.strip_prefix(root).is_ok_and(is_secret_path))
}

/// The state of `paths`, and the second of their latest change.
fn stamp(paths: &[PathBuf]) -> (String, i64) {
    let (mut hasher, mut latest) = (blake3::Hasher::new(), 0);
    for path in paths {
        let state = fs::metadata(path).map_or([0; 4], |file| {
            [file.ctime(), file.ctime_nsec(), file.ino() as i64, file.size() as i64]
        });
        latest = latest.max(state[0]);
        hasher.update(state.map(i64::to_le_bytes).as_flattened());
    }
    (hasher.finalize().to_string(), latest)
}
