//! Imports conversations, several at once. One that fails costs only itself.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use plugpen_history::{Mode, Wanted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::checked::{Checked, Halt};
use super::reading::Reading;
use super::sources::{Fault, Source};
use super::store::{Conversation, Store, Writer};
use crate::error::{IoContext, Result};
use crate::package::Digest;

/// Of an id. Two of a million conversations clash once in 500 homes, and that is then refused.
const ID_DIGITS: usize = 12;

/// What to import.
pub struct Request {
    /// Conversations, as their source lists them.
    pub paths: Vec<String>,
    /// What they are to become.
    pub mode: Mode,
    /// The revision that a preview gave, if nothing else may be imported.
    pub revision: Option<String>,
    /// Is told of each page, on any thread.
    pub progress: Box<dyn Fn(Progress) + Send + Sync>,
}

/// How far an import is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// How many conversations have ended.
    pub done: usize,
    /// How much has been read of the one that this is about.
    pub bytes_read: u64,
    /// Its size, or 0 if the source does not know.
    pub total_bytes: u64,
}

/// How an import ended. All that is in `imported` is on the disk.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Imports {
    /// In the order of the request.
    pub imported: Vec<Imported>,
    /// Those that could not be imported.
    pub failed: Vec<Failed>,
    /// How many were stopped or never begun. The same request goes on with them.
    pub remaining: usize,
}

/// A conversation that is stored.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Imported {
    /// What it is.
    #[serde(flatten)]
    pub conversation: Conversation,
    /// This revision was there already.
    pub reused: bool,
    /// An earlier import had got part of the way.
    pub resumed: bool,
}

/// A conversation that was not imported.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failed {
    /// As it was requested.
    pub path: String,
    /// Why.
    pub cause: String,
    /// Nothing is wrong with it, but it has nothing to import.
    pub is_empty: bool,
}

struct Work {
    request: Request,
    store: Mutex<Store>,
    /// Is written by a second try, which then runs by itself.
    company: RwLock<()>,
    next: AtomicUsize,
    done: AtomicUsize,
}

impl Source {
    /// Imports until all is done, or `stop` is ready. Progress is kept either way.
    pub async fn import(
        &self,
        request: Request,
        stop: impl Future<Output = ()>,
    ) -> Result<Imports> {
        let (store, (company, next, done)) = (Store::open(&self.host.0.home)?, Default::default());
        store.drop_abandoned()?;
        let store = store.into();
        let (work, (checked, wanted)) =
            (Arc::new(Work { request, store, company, next, done }), self.checked());
        let threads = (0..self.at_once.min(work.request.paths.len())).map(|_| {
            let (work, checked) = (work.clone(), checked.clone());
            tokio::task::spawn_blocking(move || work.run(&checked))
        });
        let mut threads = pin!(futures_util::future::try_join_all(threads));
        let ended = tokio::select! {
            ended = &mut threads => ended,
            () = stop => {
                drop(wanted);
                threads.await
            }
        };
        let mut ended: Vec<_> = ended.doing("read", &self.home)?.into_iter().flatten().collect();
        work.store.lock().sync()?;
        ended.sort_by_key(|(index, _)| *index);
        let mut imports = Imports::default();
        for (index, result) in ended {
            match result {
                Ok(imported) => imports.imported.push(imported),
                Err(Halt::Stopped) => {}
                Err(halt) => imports.failed.push(Failed {
                    path: work.request.paths[index].clone(),
                    cause: halt.to_string(),
                    is_empty: matches!(halt, Halt::Source(Fault::Empty(_))),
                }),
            }
        }
        imports.remaining =
            work.request.paths.len() - imports.imported.len() - imports.failed.len();
        Ok(imports)
    }

    pub(super) fn workspace(&self, mode: Mode) -> Option<PathBuf> {
        (mode == Mode::Session).then(|| self.host.0.workspace.path.clone())
    }

    /// What all revisions of a conversation share. A file is the same one from whichever folder above it.
    pub(super) fn identity(&self, Reading { probe, wanted, .. }: &Reading) -> Digest {
        let place = match self.info.format.contains('/') {
            true => json!([probe.source_home, wanted.external_id]),
            // Codex compresses a rollout that has been idle.
            false => json!(
                Path::new(&probe.source_home).join(wanted.external_id.trim_end_matches(".zst"))
            ),
        };
        let workspace = self.workspace(wanted.mode).map(|path| path.display().to_string());
        Digest::of(json!([self.owner, place, workspace]).to_string().as_bytes())
    }
}

impl Work {
    fn run(&self, checked: &Checked) -> Vec<(usize, Result<Imported, Halt>)> {
        let mut ended = Vec::new();
        while !checked.is_stopped()
            && let index = self.next.fetch_add(1, Ordering::Relaxed)
            && let Some(path) = self.request.paths.get(index)
        {
            let in_company = self.company.read();
            let mut result = self.import(checked, path);
            drop(in_company);
            if checked.source.shares_process
                && self.request.paths.len() > 1
                && matches!(result, Err(Halt::Source(Fault::Refused(_))))
            {
                let _alone = self.company.write();
                result = self.import(checked, path);
            }
            ended.push((index, result));
            self.done.fetch_add(1, Ordering::Relaxed);
        }
        ended
    }

    fn import(&self, checked: &Checked, path: &str) -> Result<Imported, Halt> {
        let (source, mode) = (&checked.source, self.request.mode);
        let external_id = source.backend.name(path)?;
        let mut reading = Reading::begin(checked, Wanted { external_id: &external_id, mode })?;
        let (identity, revision) = (source.identity(&reading), reading.probe.revision.clone());
        if self.request.revision.as_ref().is_some_and(|previewed| *previewed != revision) {
            Err(Fault::Refused("it has changed since that preview; preview it again".into()))?;
        }
        let _turn = Store::turn(&source.host.0.home, &identity, || checked.is_stopped())?
            .ok_or(Halt::Stopped)?;
        if let Some(conversation) = self.store.lock().reuse(&identity, &revision)? {
            return Ok(Imported { conversation, reused: true, resumed: false });
        }
        let (mut writer, saved) = Writer::begin(&self.store, &identity, &revision, &source.reader)?;
        let resumed = saved.is_some();
        reading.tally = saved.unwrap_or_default();
        if let Err(halt) = self.copy(&mut reading, &mut writer) {
            match halt {
                // A cursor may mean nothing to a source that has started afresh, so a resumed import
                // that fails begins anew next time.
                Halt::Source(Fault::Refused(_) | Fault::Io(_)) if !resumed => {
                    writer.save(&reading.tally)
                }
                Halt::Stopped => writer.save(&reading.tally),
                Halt::Host(_) => Ok(()),
                _ => writer.discard(),
            }?;
            return Err(halt);
        }
        // A changed session is another session, and a changed archive is a revision of the same one.
        let named = match mode {
            Mode::Session => Digest::of(format!("{identity}{revision}").as_bytes()),
            Mode::Archive => identity.clone(),
        };
        let conversation = writer.finish(Conversation {
            id: named.as_str()[..ID_DIGITS].into(),
            title: reading.probe.title.clone(),
            mode,
            format: source.info.format.clone(),
            home: reading.probe.source_home.clone(),
            external_id: external_id.clone(),
            workspace: source.workspace(mode).map(|path| path.display().to_string()),
            revision: revision.clone(),
            revision_number: 0,
            imported_at: Timestamp::now(),
            messages: reading.tally.messages(),
            text_bytes: reading.tally.text_bytes,
            losses: reading.losses(),
        })?;
        Ok(Imported { conversation, reused: false, resumed })
    }

    fn copy(&self, reading: &mut Reading, writer: &mut Writer) -> Result<(), Halt> {
        while !reading.is_done() {
            let first = reading.tally.messages();
            writer.add(first, &reading.next()?)?;
            if writer.is_due(&reading.tally) {
                writer.save(&reading.tally)?;
            }
            let (bytes_read, total_bytes) = (reading.tally.bytes_read, reading.probe.total_bytes);
            let done = self.done.load(Ordering::Relaxed);
            (self.request.progress)(Progress { done, bytes_read, total_bytes });
        }
        reading.finish()
    }
}
