//! What the user has handed to one workspace. It is a small file with no text of a conversation,
//! so that a hook need not open the database to find that there is nothing to do.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use plugpen_history::Role;
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::history::Stored;
use crate::home::{Home, create_private_folder};
use crate::package::Digest;
use crate::stored::{self, Version};
use crate::{Client, Host};

/// Of each list here. The oldest go first.
const MAX_KEPT: usize = 100;
/// Each summary covers those before it, so the earlier ones add little.
const MAX_SUMMARIES: usize = 8;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: Version,
    pub pending: Option<Pending>,
    /// All that may be read here, the latest first.
    pub handed: Vec<Handed>,
    pub takers: Vec<Taker>,
}

/// The session that waits.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pending {
    pub id: String,
    /// The only one that may take it.
    pub agent: Option<Client>,
    /// These take it when their server starts.
    pub without_hooks: Vec<Client>,
    /// The agents' sessions that have begun since. The first to get a prompt takes it.
    pub started: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Handed {
    pub id: String,
    /// One that is removed and imported again has the same id, and has not been handed over.
    imported_at: Timestamp,
    pub first_prompt: Option<u64>,
    pub summaries: VecDeque<u64>,
}

/// An agent's session that has carried on with an imported one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Taker {
    pub session: String,
    pub id: String,
    /// It has been compacted since it was last told.
    pub has_forgotten: bool,
}

impl Handed {
    /// Reads all of it, so that no hook has to.
    pub fn of(stored: &Stored) -> Result<Self> {
        let (mut first_prompt, mut summaries) = (None, VecDeque::new());
        stored.read(0, |message| {
            if message.role == Role::User {
                first_prompt.get_or_insert(message.index);
            } else if message.is_summary() {
                summaries.push_front(message.index);
                summaries.truncate(MAX_SUMMARIES);
            }
            ControlFlow::<()>::Continue(())
        })?;
        let about = &stored.conversation;
        Ok(Self { id: about.id.clone(), imported_at: about.imported_at, first_prompt, summaries })
    }

    /// `None` if it has been removed.
    pub fn open(&self, host: &Host) -> Result<Option<Stored>> {
        match host.conversation(&self.id, None) {
            Err(Error::NotFound(_)) => Ok(None),
            opened => {
                Ok(Some(opened?).filter(|it| it.conversation.imported_at == self.imported_at))
            }
        }
    }
}

impl Ledger {
    pub fn read(home: &Home, workspace: &Path) -> Result<Self> {
        stored::read(&path(home, workspace)).map(Option::unwrap_or_default)
    }

    /// `change` is tried first with no lock. If it changes anything, it is applied afresh under one.
    pub fn change<T>(home: &Home, workspace: &Path, change: impl Fn(&mut Self) -> T) -> Result<T> {
        let before = Self::read(home, workspace)?;
        let mut ledger = before.clone();
        let result = change(&mut ledger);
        if ledger == before {
            return Ok(result);
        }
        let path = path(home, workspace);
        let folder = path.parent().unwrap_or(&path);
        create_private_folder(folder)?;
        let lock = File::open(folder).doing("open", folder)?;
        lock.lock().doing("lock", folder)?;
        let mut ledger = Self::read(home, workspace)?;
        let result = change(&mut ledger);
        stored::write(&path, &ledger).map(|()| result)
    }

    pub fn find(&self, id: &str) -> Option<&Handed> {
        self.handed.iter().find(|handed| handed.id == id)
    }

    pub fn add(&mut self, handed: Handed) {
        self.handed.retain(|known| known.id != handed.id);
        put_first(&mut self.handed, handed);
    }

    /// Returns the id of another that waited, which nobody here may read unless one got it before.
    pub fn wait(&mut self, pending: Pending) -> Option<String> {
        let id = pending.id.clone();
        let replaced = self.pending.replace(pending).map(|it| it.id).filter(|it| *it != id)?;
        if self.takers.iter().all(|taker| taker.id != replaced) {
            self.withdraw(&replaced);
        }
        Some(replaced)
    }

    /// Notes that `session` has it, so it waits no longer.
    pub fn give(&mut self, id: &str, session: &str) -> Option<Handed> {
        self.pending.take_if(|pending| pending.id == id);
        self.takers.retain(|taker| taker.session != session);
        let taker = Taker { session: session.into(), id: id.into(), has_forgotten: false };
        put_first(&mut self.takers, taker);
        self.find(id).cloned()
    }

    /// Returns whether it was here.
    pub fn withdraw(&mut self, id: &str) -> bool {
        let was_here = self.find(id).is_some();
        self.pending.take_if(|pending| pending.id == id);
        self.handed.retain(|handed| handed.id != id);
        self.takers.retain(|taker| taker.id != id);
        was_here
    }
}

pub(super) fn put_first<T>(list: &mut Vec<T>, item: T) {
    list.insert(0, item);
    list.truncate(MAX_KEPT);
}

fn path(home: &Home, workspace: &Path) -> PathBuf {
    let digest = Digest::of(workspace.as_os_str().as_encoded_bytes());
    home.history().join("handed").join(format!("{}.json", &digest.as_str()[..32]))
}
