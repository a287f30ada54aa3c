//! Keeps one activated process for each App that is on anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use plugpen_sandbox::ProgressSink;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::ServiceStatus;
use crate::Host;
use crate::call::{Status, Stop};
use crate::catalogue::{Catalogue, Entry};
use crate::error::Result;
use crate::package::Digest;
use crate::proxy::Fault;
use crate::shim::{EntrySettings, Run, stop_of};

/// The runner's methods that a caller may ask for.
const USES: [&str; 3] = ["execute", "panel", "source"];

#[derive(Deserialize)]
pub(super) struct Use {
    plugin: String,
    digest: Digest,
    method: String,
    params: Value,
    secrets: Vec<String>,
}

pub(crate) struct Apps {
    host: Host,
    services: Mutex<BTreeMap<String, Arc<Service>>>,
    tending: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct Service {
    /// Held while it starts or stops, so that there are never two processes, and calls wait.
    turn: tokio::sync::Mutex<()>,
    run: Mutex<Option<Arc<Run>>>,
    /// What it was last activated with, or has saved itself.
    settings: Mutex<EntrySettings>,
    problem: Mutex<Option<String>>,
    is_stopping: AtomicBool,
}

impl Service {
    /// Lets its running calls end, but not for ever, since new ones wait.
    async fn drain(&self, run: Arc<Run>, patience: Duration) {
        self.is_stopping.store(true, Relaxed);
        let (peer, mut stopping) = (run.peer.clone(), pin!(run.stop()));
        if timeout(patience, &mut stopping).await.is_err() {
            peer.fail_waiting(&Fault::Broken(
                "was updated or turned off, and could wait no longer for this call".into(),
            ));
            stopping.await;
        }
        self.is_stopping.store(false, Relaxed);
    }
}

impl Catalogue {
    pub(super) fn apps(&self) -> impl Iterator<Item = &Entry> {
        let trusted = self.entries.iter().filter(|entry| entry.record.is_trusted());
        trusted.filter(|entry| self.can_use(entry) && entry.is_app())
    }
}

impl Apps {
    pub fn new(host: Host) -> Arc<Self> {
        Arc::new(Self { host, services: Mutex::default(), tending: Mutex::default() })
    }

    /// Starts, replaces and stops Apps in the background. Returns whether any is on or still running.
    pub fn reconcile(self: &Arc<Self>) -> bool {
        // While the list is damaged, what runs goes on.
        let Ok(catalogue) = self.host.0.catalogue() else { return true };
        let mut ids: BTreeSet<_> =
            catalogue.apps().map(|entry| entry.record.id.to_string()).collect();
        let mut services = self.services.lock();
        services.retain(|id, service| {
            ids.contains(id) || Arc::strong_count(service) > 1 || service.run.lock().is_some()
        });
        ids.extend(services.keys().cloned());
        let mut tending = self.tending.lock();
        while tending.try_join_next().is_some() {}
        for id in &ids {
            let (apps, id, service) =
                (self.clone(), id.clone(), services.entry(id.clone()).or_default().clone());
            if service.turn.try_lock().is_ok() {
                tending.spawn(async move { drop(apps.ensure(&id, &service).await) });
            }
        }
        !ids.is_empty()
    }

    pub(super) async fn ask(
        &self,
        Use { plugin, digest, method, params, secrets }: Use,
        progress: ProgressSink,
    ) -> Result<Value, Stop> {
        let failed = |words: &str| Stop(Status::Failed, format!("{plugin} {words}"));
        if !USES.contains(&method.as_str()) {
            return Err(failed("cannot be asked that"));
        }
        let stop = |fault| stop_of(&plugin, fault);
        let (run, running) =
            self.process(&plugin).await.map_err(stop)?.ok_or_else(|| failed("is not on"))?;
        if running != digest {
            return Err(failed("has just been updated, so nothing was run; retry"));
        }
        secrets.iter().for_each(|secret| run.peer.filter.hide(secret));
        run.request(&self.host.0, &method, params, Some(Arc::new(progress))).await.map_err(stop)
    }

    /// The process of the entry `id`, activated if it is an App, and its copy's digest.
    pub async fn process(&self, id: &str) -> Result<Option<(Arc<Run>, Digest)>, Fault> {
        let catalogue = self.host.0.catalogue()?;
        match catalogue.usable_entry(id) {
            Ok(entry) if !entry.is_app() => {
                let run = entry.plugin.supervisor.run(&self.host.0, entry).await?;
                Ok(Some((run, entry.record.current.digest.clone())))
            }
            _ => {
                let service = self.services.lock().entry(id.into()).or_default().clone();
                self.ensure(id, &service).await
            }
        }
    }

    /// The activated process of the App `id` as it is now, and its copy's digest.
    async fn ensure(
        &self,
        id: &str,
        service: &Arc<Service>,
    ) -> Result<Option<(Arc<Run>, Digest)>, Fault> {
        let _turn = service.turn.lock().await;
        let catalogue = loop {
            let catalogue = self.host.0.catalogue()?;
            let entry = catalogue.apps().find(|entry| entry.record.id.as_str() == id);
            let outdated = service
                .run
                .lock()
                .take_if(|run| !entry.is_some_and(|entry| entry.plugin.supervisor.has(run)));
            match outdated {
                Some(run) => {
                    let config = &self.host.0.config;
                    let patience =
                        if entry.is_some() { config.node_call() } else { config.node_start() };
                    service.drain(run, patience).await;
                }
                None => break catalogue,
            }
        };
        let Some(entry) = catalogue.apps().find(|entry| entry.record.id.as_str() == id) else {
            return Ok(None);
        };
        let started = self.activate(entry, service).await;
        *service.problem.lock() = started.as_ref().err().map(|fault| stop_of(id, fault.clone()).1);
        Ok(Some((started?, entry.record.current.digest.clone())))
    }

    async fn activate(&self, entry: &Entry, service: &Arc<Service>) -> Result<Arc<Run>, Fault> {
        let host = &*self.host.0;
        let settings = entry.entry_settings()?;
        let has_changed =
            std::mem::replace(&mut *service.settings.lock(), settings.clone()) != settings;
        // The new settings may be the cure, so they do not wait out its pause.
        if has_changed && service.problem.lock().is_some() {
            entry.plugin.supervisor.retire();
        }
        let run = entry.plugin.supervisor.run(host, entry).await?;
        let is_known =
            service.run.lock().replace(run.clone()).is_some_and(|known| Arc::ptr_eq(&known, &run));
        if is_known && !has_changed {
            return Ok(run);
        }
        settings.hide_in(&run.peer.filter);
        self.offer_settings(entry, &run, Arc::downgrade(service));
        let params = json!({"settings": settings.values, "userHome": host.user_home, "dataDir": entry.data_folder()?});
        let patience = host.config.node_start();
        let problem = match timeout(patience, run.request(host, "activate", params, None)).await {
            Ok(Ok(_)) => return Ok(run),
            Ok(Err(Fault::Answered(_, error))) => format!("failed in `activate`: {error}"),
            Ok(Err(fault)) => return Err(fault),
            Err(_) => format!("did not return from `activate` within {} s", patience.as_secs_f64()),
        };
        let fault = Fault::Broken(problem + &run.peer.filter.last_words());
        run.peer.close(fault.clone());
        Err(fault)
    }

    /// Answers the App's `updateSettings`, which does not activate it again.
    fn offer_settings(&self, entry: &Entry, run: &Run, service: Weak<Service>) {
        let (host, id, source) =
            (self.host.clone(), entry.record.id.to_string(), entry.record.source.clone());
        let filter = run.peer.filter.clone();
        let update = move |patch: &Value| {
            let settings = host.patch_entry_settings(&id, &source, patch)?;
            settings.hide_in(&filter);
            service.upgrade().inspect(|service| *service.settings.lock() = settings);
            Ok::<_, crate::Error>(Value::Null)
        };
        run.peer.offer("updateSettings", move |patch| std::future::ready(update(&patch)));
        self.host.offer_routes(entry, &run.peer);
    }

    pub fn statuses(&self) -> Result<Vec<ServiceStatus>> {
        let (catalogue, services) = (self.host.0.catalogue()?, self.services.lock());
        let stopping = services.iter().filter(|(_, service)| service.is_stopping.load(Relaxed));
        let mut ids: BTreeSet<_> = stopping.map(|(id, _)| id.clone()).collect();
        ids.extend(catalogue.apps().map(|entry| entry.record.id.to_string()));
        let statuses = ids.into_iter().map(|id| {
            let unknown = Arc::default();
            let service = services.get(&id).unwrap_or(&unknown);
            let running = service.run.lock().as_ref().is_some_and(|run| run.fault().is_none());
            ServiceStatus {
                running,
                stopping: service.is_stopping.load(Relaxed),
                problem: service.problem.lock().clone(),
                id,
            }
        });
        Ok(statuses.collect())
    }

    pub async fn stop_all(&self) {
        let mut tending = std::mem::take(&mut *self.tending.lock());
        tending.shutdown().await;
        let catalogue = self.host.0.catalogue();
        let entries = catalogue.iter().flat_map(|catalogue| &catalogue.entries);
        let mut runs: Vec<_> =
            entries.filter_map(|entry| entry.plugin.supervisor.retire()).collect();
        runs.extend(self.services.lock().values().filter_map(|service| service.run.lock().take()));
        futures_util::future::join_all(runs.into_iter().map(Run::stop)).await;
    }
}
