//! A plugin's private folder or a job's staging folder, and how full it is.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plugpen_manifest::Limit;

use super::{STAGING_PATH, STORAGE_PATH};

/// What an entry costs beside its contents, so that empty files are not free.
pub(super) const ENTRY_BYTES: u64 = 512;
/// What other processes write is noticed within this time.
const RECOUNT_AFTER: Duration = Duration::from_secs(1);

/// A folder that outlasts a call.
pub struct Storage {
    path: PathBuf,
    /// Where the guest finds it.
    pub(super) guest_path: &'static str,
    pub(super) quota: Limit,
    /// An upper bound on the bytes in use, and when they were last counted.
    used: Mutex<Option<(u64, Instant)>>,
}

impl Storage {
    /// The private folder at `path`, which exists and has no links in it.
    pub fn new(path: PathBuf) -> Self {
        Self { path, guest_path: STORAGE_PATH, quota: Limit::Storage, used: Mutex::new(None) }
    }

    /// Like [`new`](Self::new), for a media job's folder. It holds as much as one step may write.
    pub fn staging(path: PathBuf) -> Self {
        Self { guest_path: STAGING_PATH, quota: Limit::Write, ..Self::new(path) }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Counts `bytes` as used, unless that would pass `quota`.
    pub(super) fn reserve(&self, bytes: u64, quota: u64) -> bool {
        let fits = |used: u64| used.saturating_add(bytes) <= quota;
        let mut known = self.used.lock();
        // Deletions are not tracked, so the folder is counted again before anything is refused.
        let recent =
            known.filter(|(used, counted)| fits(*used) && counted.elapsed() < RECOUNT_AFTER);
        let (used, counted) = recent.unwrap_or_else(|| (self.count(), Instant::now()));
        *known = Some((if fits(used) { used + bytes } else { used }, counted));
        fits(used)
    }

    /// What cannot be measured, such as a path that is too long, counts as full.
    fn count(&self) -> u64 {
        let entries = walkdir::WalkDir::new(&self.path).min_depth(1).into_iter();
        let sizes = entries.map(|entry| match entry.and_then(|entry| entry.metadata()) {
            Ok(found) => ENTRY_BYTES + if found.is_file() { found.len() } else { 0 },
            Err(error) if error.io_error().is_some_and(|cause| cause.kind() == NotFound) => 0,
            Err(_) => u64::MAX,
        });
        sizes.fold(0, u64::saturating_add)
    }
}
