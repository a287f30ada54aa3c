//! The one way to ask a source anything: within a deadline, and holding its answer against the contract.

use std::collections::HashSet;
use std::time::Duration;

use plugpen_history::{Listed, Page, Probe, Status, Wanted};
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::sources::{Answer, Fault, Source};
use crate::error::{Error, IoContext, Result};

const DISCOVERY_TIME: Duration = Duration::from_secs(30);
const CALL_TIME: Duration = Duration::from_secs(300);
/// Years of daily use give some tens of thousands.
const MAX_CONVERSATIONS: usize = 200_000;
/// A source that gives nothing for so long is going round in circles.
const MAX_EMPTY_PAGES: usize = 5_000;

/// Why a conversation was not read to its end.
#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    #[error(transparent)]
    Source(#[from] Fault),
    /// Nothing that it gave is worth keeping.
    #[error("the source {0}, and was stopped")]
    Breach(String),
    #[error("it was stopped")]
    Stopped,
    #[error(transparent)]
    Host(#[from] Error),
}

/// The conversations in a folder.
#[derive(Debug, Default, Serialize)]
pub struct Listing {
    /// In the source's order, which for a built-in one is the latest first.
    pub conversations: Vec<Listed>,
    /// What could not be looked into.
    pub problems: Vec<String>,
}

/// A source, for a thread that may block.
#[derive(Clone)]
pub(super) struct Checked {
    pub source: Source,
    runtime: Handle,
    /// Its sender is dropped to stop the work.
    wanted: watch::Receiver<()>,
}

/// Notices a source that pages for ever.
#[derive(Default)]
pub(super) struct Cursors {
    seen: HashSet<blake3::Hash>,
    empty_pages: usize,
}

impl Cursors {
    pub fn note(&mut self, cursor: Option<&str>, is_empty: bool) -> Result<(), Halt> {
        self.empty_pages = if is_empty { self.empty_pages + 1 } else { 0 };
        if self.empty_pages > MAX_EMPTY_PAGES {
            return Err(Halt::Breach(format!("gave {MAX_EMPTY_PAGES} empty pages in a row")));
        }
        match cursor.is_none_or(|cursor| self.seen.insert(blake3::hash(cursor.as_bytes()))) {
            true => Ok(()),
            false => Err(Halt::Breach("repeated a cursor".into())),
        }
    }
}

impl Source {
    /// Every conversation in the folder.
    pub async fn list(&self) -> Result<Listing> {
        let listing = self.on_thread(|checked| checked.list()).await?;
        listing.map_err(|halt| Error::Invalid(format!("{}: {halt}", self.home.display())))
    }

    /// The work is stopped when the sender is dropped.
    pub(super) fn checked(&self) -> (Checked, watch::Sender<()>) {
        let (sender, wanted) = watch::channel(());
        (Checked { source: self.clone(), runtime: Handle::current(), wanted }, sender)
    }

    pub(super) async fn on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Checked) -> T + Send + 'static,
    ) -> Result<T> {
        let (checked, _wanted) = self.checked();
        tokio::task::spawn_blocking(move || work(&checked)).await.doing("read", &self.home)
    }
}

impl Checked {
    pub fn is_stopped(&self) -> bool {
        self.wanted.has_changed().is_err()
    }

    fn wait<T>(&self, patience: Duration, answer: Answer<T>) -> Result<T, Halt> {
        if self.is_stopped() {
            return Err(Halt::Stopped);
        }
        let late =
            |_| Fault::Refused(format!("the source gave no answer in {} s", patience.as_secs()));
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                answer = tokio::time::timeout(patience, answer) => Ok(answer.map_err(late)??),
                _ = async { self.wanted.clone().changed().await } => Err(Halt::Stopped),
            }
        })
    }

    fn list(&self) -> Result<Listing, Halt> {
        let (backend, mut cursors, mut cursor) = (&self.source.backend, Cursors::default(), None);
        let (mut conversations, mut known) = (Vec::new(), HashSet::new());
        loop {
            let page = self.wait(DISCOVERY_TIME, backend.discover(cursor.as_deref()))?;
            page.check().map_err(Halt::Breach)?;
            let before = conversations.len();
            conversations
                .extend(page.entries.into_iter().filter(|it| known.insert(it.external_id.clone())));
            cursors.note(page.cursor.as_deref(), conversations.len() == before)?;
            if conversations.len() > MAX_CONVERSATIONS {
                return Err(Halt::Breach(format!("listed over {MAX_CONVERSATIONS} conversations")));
            }
            cursor = page.cursor;
            if cursor.is_none() {
                return Ok(Listing { conversations, problems: backend.problems() });
            }
        }
    }

    pub fn probe(&self, wanted: Wanted) -> Result<Probe, Halt> {
        let probe = self.wait(CALL_TIME, self.source.backend.probe(wanted))?;
        probe.check(&self.source.info.format_version).map_err(Halt::Breach)?;
        if probe.status == Status::Unsupported {
            let why: String =
                probe.losses.iter().take(3).map(|it| format!("; {}", it.detail)).collect();
            Err(Fault::Empty(format!("the source cannot read it{why}")))?;
        }
        Ok(probe)
    }

    pub fn parse(
        &self,
        wanted: Wanted,
        revision: &str,
        cursor: Option<&str>,
    ) -> Result<Page, Halt> {
        let page = self.wait(CALL_TIME, self.source.backend.parse(wanted, revision, cursor))?;
        page.check().map_err(Halt::Breach)?;
        Ok(page)
    }
}
