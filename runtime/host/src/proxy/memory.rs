//! What the processes of a home remember of a server: its tools, and how it last failed.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use plugpen_sandbox::Refusal;
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::tools::List;
use crate::package::Digest;
use crate::stored::{self, Version, Watched};

/// A server that is never called would otherwise never be seen to gain a tool.
const LIST_LIFE_SECONDS: i64 = 24 * 60 * 60;
/// The pause after a failure doubles from the first of these to the second.
const PAUSE_SECONDS: (i64, i64) = (30, 15 * 60);
/// For one server. In a workspace that has been forgotten, it is only asked again.
const MAX_WORKSPACES: usize = 64;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Remembered {
    version: Version,
    /// Of the package that this is about.
    digest: Option<Digest>,
    pub list: Option<Arc<List>>,
    /// In seconds since 1970, like `retry_at`.
    listed_at: i64,
    pub failure: Option<Failure>,
    /// An agent has once waited for it in vain.
    is_slow: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Failure {
    pub message: String,
    pub needs_login: bool,
    pub refusal: Option<Refusal>,
    /// Those in a row that took time.
    attempts: u32,
    retry_at: i64,
}

impl Remembered {
    /// Whether to start the server just to list its tools.
    pub fn is_due(&self) -> bool {
        let now = Timestamp::now().as_second();
        (self.list.is_none() || now.saturating_sub(self.listed_at) > LIST_LIFE_SECONDS)
            && self.failure.as_ref().is_none_or(|failure| failure.retry_at <= now)
    }

    pub fn is_worth_waiting_for(&self) -> bool {
        let attempts = self.failure.as_ref().map_or(0, |failure| failure.attempts);
        self.list.is_none() && !self.is_slow && attempts == 0
    }
}

pub(super) struct Memory {
    path: PathBuf,
    digest: Digest,
    file: Watched<Remembered>,
    state: Mutex<State>,
    /// If this is one workspace's: the latest list of any, from which agents' files take tools' names.
    latest: Option<Box<Memory>>,
}

#[derive(Default)]
struct State {
    /// What holds in this process, even if it could not be saved.
    current: Option<Arc<Remembered>>,
    last_read: Option<Arc<Remembered>>,
}

impl Memory {
    pub fn new(path: PathBuf, digest: Digest) -> Self {
        Self {
            file: Watched::new(path.clone()),
            path,
            digest,
            state: Mutex::default(),
            latest: None,
        }
    }

    /// The memory of one workspace, at `path`. It never reads this one, and passes its lists on to it.
    pub fn for_workspace(self, path: PathBuf) -> Self {
        let own = Self::new(path, self.digest.clone());
        Self { latest: Some(Box::new(self)), ..own }
    }

    /// It looks at the disk only the first time.
    pub fn get(&self) -> Arc<Remembered> {
        let known = self.state.lock().current.clone();
        known.unwrap_or_else(|| self.reload())
    }

    /// Takes over what another process has saved. A damaged file is as good as none.
    pub fn reload(&self) -> Arc<Remembered> {
        let mut state = self.state.lock();
        let read = self.file.get(|remembered, _| remembered).ok();
        if read.as_ref().map(Arc::as_ptr) != state.last_read.as_ref().map(Arc::as_ptr) {
            let is_ours = |read: &Arc<Remembered>| read.digest.as_ref() == Some(&self.digest);
            let found = read.clone().filter(is_ours);
            if found.is_some() && found != state.current {
                state.current = found;
            }
            state.last_read = read;
        }
        state.current.get_or_insert_default().clone()
    }

    fn update(&self, change: impl FnOnce(&mut Remembered)) {
        let before = self.reload();
        let mut after = Remembered { digest: Some(self.digest.clone()), ..(*before).clone() };
        change(&mut after);
        if after != *before {
            if self.latest.is_some()
                && !self.path.exists()
                && let Some(folder) = self.path.parent()
            {
                stored::make_room(folder, MAX_WORKSPACES);
            }
            // Without the file, the next process only has to ask the server again.
            stored::write(&self.path, &after).ok();
        }
        self.state.lock().current = Some(Arc::new(after));
    }

    /// The one place where a server's list replaces the remembered one. It must be approved.
    pub fn adopt(&self, list: Arc<List>) {
        if let Some(latest) = &self.latest {
            latest.adopt(list.clone());
        }
        let now = Timestamp::now().as_second();
        self.update(|remembered| {
            let age = now.saturating_sub(remembered.listed_at);
            if remembered.list.as_ref() != Some(&list) || age > LIST_LIFE_SECONDS / 2 {
                remembered.listed_at = now;
            }
            (remembered.list, remembered.failure, remembered.is_slow) = (Some(list), None, false);
        });
    }

    /// The tools stay, so that a call can say what is wrong, and try again.
    pub fn note_failure(&self, fault: &Fault) {
        self.update(|remembered| {
            let refusal =
                if let Fault::Refused(refusal) = fault { Some(refusal.clone()) } else { None };
            let (mut attempts, mut retry_at) = (0, 0);
            // The others cost nothing to try again, and another agent may have the missing variable.
            if refusal.is_none() && !matches!(fault, Fault::Setup(_)) {
                let earlier =
                    remembered.failure.as_ref().map_or(0, |failure| failure.attempts).min(16);
                let pause = (PAUSE_SECONDS.0 << earlier).min(PAUSE_SECONDS.1);
                (attempts, retry_at) = (earlier + 1, Timestamp::now().as_second() + pause);
            }
            let (message, needs_login) = (fault.to_string(), matches!(fault, Fault::NeedsLogin));
            remembered.failure =
                Some(Failure { message, needs_login, refusal, attempts, retry_at });
        });
    }

    pub fn note_slow(&self) {
        self.update(|remembered| remembered.is_slow = true);
    }

    pub fn forget_failure(&self) {
        self.update(|remembered| remembered.failure = None);
    }
}
