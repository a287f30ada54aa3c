//! Where things are in plugpen's home, and the lock that its writers share.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use plugpen_manifest::PluginId;

use crate::error::{IoContext, Result};
use crate::package::Digest;

#[derive(Clone)]
pub(crate) struct Home(PathBuf);

/// Held while anything that several processes share is read and then changed.
pub(crate) struct HomeLock {
    _file: File,
    home: Home,
}

impl Drop for HomeLock {
    fn drop(&mut self) {
        self.home.nudge_daemon();
    }
}

impl Home {
    pub fn open(path: &Path) -> Result<Self> {
        create_private_folder(path)?;
        Ok(Self(path.canonicalize().doing("open", path)?))
    }

    /// Absolute, with no links in it.
    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn records(&self) -> PathBuf {
        self.0.join("installed.json")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// Holds a folder for each managed copy, named by its digest.
    pub fn packages(&self) -> PathBuf {
        self.0.join("packages")
    }

    pub fn package(&self, digest: &Digest) -> PathBuf {
        self.packages().join(digest.as_str())
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn cache_key(&self) -> PathBuf {
        self.0.join("cache.key")
    }

    /// Holds a folder for each source that a plugin of this name has come from.
    pub fn data(&self, id: &PluginId) -> PathBuf {
        self.0.join("data").join(id.as_str())
    }

    pub fn logs(&self, id: &PluginId) -> PathBuf {
        self.0.join("logs").join(id.as_str())
    }

    /// The last good copy of each remote marketplace.
    pub fn marketplaces(&self) -> PathBuf {
        self.0.join("marketplaces")
    }

    /// The projects that `trust` was run on.
    pub fn trusted(&self) -> PathBuf {
        self.0.join("trusted.json")
    }

    /// What `connect` changed in each agent's configuration.
    pub fn connections(&self) -> PathBuf {
        self.0.join("connections")
    }

    /// The session that each running agent last gave to a hook.
    pub fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// What hooks keep between the events of a session.
    pub fn hook_state(&self) -> PathBuf {
        self.0.join("hooks")
    }

    /// Where each walk through a flow stands.
    pub fn flows(&self) -> PathBuf {
        self.0.join("flows")
    }

    /// What is derived from the managed copies. Losing it loses nothing.
    pub fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    /// The scripts that run plugins' own programs.
    pub fn runners(&self) -> PathBuf {
        self.0.join("runners")
    }

    /// Holds the daemon's socket and lock.
    pub fn daemon(&self) -> PathBuf {
        self.0.join("daemon")
    }

    /// Imported conversations.
    pub fn history(&self) -> PathBuf {
        self.0.join("history")
    }

    /// Chats' records and files.
    pub fn im(&self) -> PathBuf {
        self.0.join("im")
    }

    /// The adapters that are connected, and the chats that are bound.
    pub fn chats(&self) -> PathBuf {
        self.im().join("chats.json")
    }

    /// Media jobs, and the user's own sources.
    pub fn media(&self) -> PathBuf {
        self.0.join("media")
    }

    pub fn media_jobs(&self) -> PathBuf {
        self.media().join("jobs.sqlite")
    }

    /// Where a job's provider finds its inputs and writes its files.
    pub fn staging(&self, job: &str) -> PathBuf {
        self.media().join("staging").join(job)
    }

    /// What a session's jobs have made.
    pub fn artifacts(&self, session: &str) -> PathBuf {
        self.media().join("files").join(Digest::of(session.as_bytes()).short())
    }

    pub fn audit(&self) -> PathBuf {
        self.0.join("audit")
    }

    pub fn attachments(&self) -> PathBuf {
        self.0.join("attachments")
    }

    pub fn lock(&self) -> Result<HomeLock> {
        let path = self.0.join("lock");
        let file = File::options().create(true).append(true).open(&path).doing("open", &path)?;
        file.lock().doing("lock", &path)?;
        Ok(HomeLock { _file: file, home: self.clone() })
    }
}

pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).doing("create", path)
}

pub(crate) fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a random source");
    bytes
}
