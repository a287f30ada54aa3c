//! The daemon's part: it carries each unfinished job, and answers requests about them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plugpen_sandbox::ProgressSink;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::Job;
use super::backend::{Method, Step};
use super::carry::{Carrier, INTERRUPTED};
use super::job::{Record, new_id};
use super::slot::Slots;
use super::store::Store;
use crate::Host;
use crate::daemon::Apps;
use crate::database::{SharedTables, Tables};
use crate::error::{Error, IoContext, Result};
use crate::package::Digest;
use crate::plugin::MAX_CALLS_OF_ONE_PLUGIN;

/// Whoever started the daemon needs time to reach it, and the next job is spared a start.
const LINGER: Duration = Duration::from_secs(5);
/// Kiki's limit for `describe` and `voices`.
const ASK_PATIENCE: Duration = Duration::from_secs(60);
/// Longer than a caller takes to copy a request's files.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Each is safe to repeat, and all but `Ask` give a [`Job`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Request {
    Start(Box<Record>),
    /// Until the job is finished or blocked, or `patience` has passed.
    Wait {
        job: String,
        patience: Duration,
    },
    Cancel(String),
    Resume(String),
    Remove(String),
    Ask {
        provider: String,
        session: String,
        method: Method,
        input: Value,
    },
}

/// A provider, and the revision of it that gave a handle.
type Awaited = (String, Option<Digest>);

pub(crate) struct Engine {
    pub(super) host: Host,
    pub(super) apps: Arc<Apps>,
    pub(super) store: SharedTables<Store>,
    /// The turns of the scripts that are in no plugin.
    pub(super) scripts: Arc<Semaphore>,
    slots: Slots,
    /// The ids of jobs, by what they wait for.
    blocked: Mutex<HashMap<Awaited, BTreeSet<String>>>,
    last_used: Mutex<Option<Instant>>,
    is_stopping: watch::Sender<bool>,
}

impl Engine {
    /// Takes up the jobs that an earlier daemon left.
    pub fn new(host: Host, apps: Arc<Apps>) -> Arc<Self> {
        let (slots, blocked, is_stopping) = Default::default();
        let is_used = host.0.home.media_jobs().exists();
        let engine = Arc::new(Self {
            store: SharedTables::new(host.clone()),
            scripts: Semaphore::new(MAX_CALLS_OF_ONE_PLUGIN).into(),
            last_used: is_used.then(Instant::now).into(),
            host,
            apps,
            slots,
            blocked,
            is_stopping,
        });
        if is_used {
            // Whoever asks about a job is told what is wrong with the store.
            engine.recover().ok();
        }
        engine
    }

    fn recover(self: &Arc<Self>) -> Result<()> {
        let store = Store::open(&self.host.0.home)?;
        for mut record in store.unfinished()? {
            // Before any request is answered, so that it is never shown as running.
            if record.awaits_submission() {
                record.lose(INTERRUPTED);
                record.touch();
                store.update(&record)?;
            } else {
                self.follow(&record.job.job_id);
            }
        }
        for folder in
            std::fs::read_dir(self.host.0.home.staging("")).into_iter().flatten().flatten()
        {
            let age = folder
                .metadata()
                .and_then(|it| it.modified())
                .ok()
                .and_then(|it| it.elapsed().ok());
            let is_unowned = || {
                matches!(store.get(&folder.file_name().to_string_lossy()), Err(Error::NotFound(_)))
            };
            if age > Some(ABANDONED_AFTER) && is_unowned() {
                std::fs::remove_dir_all(folder.path()).ok();
            }
        }
        Ok(())
    }

    /// Carries the job on, unless that is being done.
    fn follow(self: &Arc<Self>, id: &str) {
        let turn = self.slots.of(id).try_take();
        if let Some(turn) = turn.filter(|_| !*self.is_stopping.borrow()) {
            let loading = Carrier::load(self.clone(), turn, id.into());
            tokio::spawn(async move {
                if let Ok(carrier) = loading.await {
                    carrier.carry().await;
                }
            });
        }
    }

    pub(super) fn note_blocked(&self, job: &Job, revision: Option<Digest>) {
        self.blocked
            .lock()
            .entry((job.provider.clone(), revision))
            .or_default()
            .insert(job.job_id.clone());
    }

    /// Takes up the jobs whose provider is back. Returns whether the daemon is needed.
    pub fn reconcile(self: &Arc<Self>) -> bool {
        let mut blocked = self.blocked.lock();
        if let Some(catalogue) =
            (!blocked.is_empty()).then(|| self.host.0.catalogue().ok()).flatten()
        {
            let now =
                |id| self.find(&catalogue, id).map(|it| it.source.revision(&it.provider)).ok();
            let freed: Vec<_> =
                blocked.keys().filter(|(id, wanted)| now(id) == *wanted).cloned().collect();
            freed
                .iter()
                .filter_map(|key| blocked.remove(key))
                .flatten()
                .for_each(|id| self.follow(&id));
        }
        !self.slots.in_use().is_empty()
            || self.last_used.lock().is_some_and(|at| at.elapsed() < LINGER)
    }

    pub(super) async fn stopping(&self) {
        // The sender is our own, so it cannot have gone.
        self.is_stopping.subscribe().wait_for(|it| *it).await.ok();
    }

    pub async fn stop_all(&self) {
        self.is_stopping.send_replace(true);
        for slot in self.slots.in_use() {
            slot.rested(None).await.ok();
        }
    }

    pub async fn answer(self: &Arc<Self>, request: Value, progress: ProgressSink) -> Result<Value> {
        if *self.is_stopping.borrow() {
            // The caller asks the next daemon once this one has closed the connection.
            std::future::pending::<()>().await;
        }
        *self.last_used.lock() = Some(Instant::now());
        let request =
            serde_json::from_value(request).map_err(|it| Error::Invalid(it.to_string()))?;
        let engine = self.clone();
        let changing = match request {
            Request::Ask { provider, session, method, input } => {
                return self.ask(&provider, &session, method, input).await;
            }
            Request::Wait { job, patience } => {
                return Ok(json!(self.wait(job, patience, progress).await?));
            }
            Request::Start(record) => tokio::spawn(engine.add(*record)),
            Request::Cancel(id) => tokio::spawn(engine.cancel(id)),
            Request::Resume(id) => tokio::spawn(engine.resume(id)),
            Request::Remove(id) => tokio::spawn(engine.remove(id)),
        };
        // A change goes on to its end even if its caller goes away.
        Ok(json!(changing.await.doing("use", &self.host.0.home.media())??))
    }

    async fn job(&self, id: String) -> Result<Job> {
        self.store.with(move |store| Ok(store.get(&id)?.job)).await
    }

    async fn add(self: Arc<Self>, record: Record) -> Result<Job> {
        let job = self.store.with(move |store| store.add(&record)).await?;
        self.follow(&job.job_id);
        Ok(job)
    }

    async fn wait(
        self: &Arc<Self>,
        id: String,
        patience: Duration,
        progress: ProgressSink,
    ) -> Result<Job> {
        let slot = self.slots.of(&id);
        self.follow(&id);
        timeout(patience, slot.rested(Some(&progress)))
            .await
            .unwrap_or(Ok(()))
            .map_err(Error::Invalid)?;
        self.job(id).await
    }

    async fn seize(self: &Arc<Self>, id: String) -> Result<Carrier> {
        Carrier::load(self.clone(), self.slots.of(&id).seize().await, id).await
    }

    async fn cancel(self: Arc<Self>, id: String) -> Result<Job> {
        self.seize(id).await?.cancel().await
    }

    async fn resume(self: Arc<Self>, id: String) -> Result<Job> {
        // Seizing one that is being submitted would lose its answer.
        let job = self.job(id.clone()).await?;
        if job.state.is_unfinished() {
            self.follow(&id);
            return Ok(job);
        }
        let mut carrier = self.seize(id).await?;
        carrier.reopen().await?;
        let job = carrier.job().clone();
        tokio::spawn(carrier.carry());
        Ok(job)
    }

    async fn remove(self: Arc<Self>, id: String) -> Result<Job> {
        let job = self.job(id.clone()).await?;
        if job.state.is_unfinished() {
            return Err(Error::Invalid(format!("the job {id} is not finished; cancel it first")));
        }
        let (_carrier, home) = (self.seize(id).await?, self.host.0.home.clone());
        self.store
            .with(move |store| {
                job.remove_files(&home).and_then(|()| store.remove(&job.job_id)).map(|()| job)
            })
            .await
    }

    async fn ask(
        &self,
        provider: &str,
        session: &str,
        method: Method,
        input: Value,
    ) -> Result<Value> {
        let (job_id, catalogue) = (&new_id(), self.host.0.catalogue()?);
        let (_needed, found) = (self.slots.of(job_id), self.find(&catalogue, provider)?);
        let staging = &self.host.0.home.staging(job_id);
        let asking = async {
            let backend = self.start(&found, staging).await.map_err(|error| error.to_string())?;
            self.run(&found, backend, Step { method, input, session, job_id, staging }, None).await
        };
        let answer = timeout(ASK_PATIENCE, asking).await;
        std::fs::remove_dir_all(staging).ok();
        match answer
            .unwrap_or(Err(format!("it did not answer within {} s", ASK_PATIENCE.as_secs())))
        {
            Ok(Value::Null) => {
                Err(Error::NotFound(format!("{provider} does not answer `{method}`")))
            }
            answer => answer.map_err(|cause| {
                Error::Invalid(format!("{provider} failed in `{method}`: {cause}"))
            }),
        }
    }
}
