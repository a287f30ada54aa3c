//! The last good copy of a remote catalogue.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::checksum;
use crate::error::{IoContext, Result};

const VERSION: u32 = 1;

/// Holds the text as it came, so that every load applies the current rules to it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Saved {
    version: u32,
    /// In seconds since 1970.
    fetched_at: u64,
    /// What relative sources start from: the URL, or the repository at a commit.
    pub base: String,
    pub text: String,
}

impl Saved {
    pub fn new(base: String, text: String) -> Self {
        Self { version: VERSION, fetched_at: now(), base, text }
    }

    /// A damaged copy, or one in another format, counts as none.
    pub fn read(location: &str, cache: &Path) -> Option<Self> {
        let saved: Self = serde_json::from_slice(&fs::read(path(location, cache)).ok()?).ok()?;
        (saved.version == VERSION).then_some(saved)
    }

    pub fn write(&self, location: &str, cache: &Path) -> Result<()> {
        let write = || -> io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
            let mut file = NamedTempFile::new_in(cache)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.persist(path(location, cache))?;
            Ok(())
        };
        write().doing("write to", cache)
    }

    pub fn age(&self) -> String {
        match now().saturating_sub(self.fetched_at) / 60 {
            0..2 => "a moment ago".into(),
            minutes @ 2..120 => format!("{minutes} minutes ago"),
            minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        }
    }
}

fn path(location: &str, cache: &Path) -> PathBuf {
    cache.join(format!("{}.json", checksum::of(location.as_bytes())))
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
