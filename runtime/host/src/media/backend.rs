//! One method of a provider, whether that is in a component, in a Node entry or a script.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::Limit;
use plugpen_sandbox::{Call, Capabilities, Program, ProgressSink, STAGING_PATH};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Engine;
use super::request::{Reference, Request};
use super::sources::{Provider, Shape, Source};
use crate::call::{Grantee, Receipt, Status, Stop};
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::home::create_private_folder;
use crate::proxy::Filter;
use crate::segments::Segments;
use crate::shim::{Run, stop_of};

/// A long list of voices fits.
pub(super) const MAX_ANSWER_BYTES: usize = 1 << 20;
/// The runner's method for a step.
pub(crate) const NODE_METHOD: &str = "media";
const SCRIPT_LOG_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Method {
    Describe,
    Submit,
    Poll,
    Cancel,
    Voices,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

pub(super) struct Step<'a> {
    pub method: Method,
    pub input: Value,
    pub session: &'a str,
    pub job_id: &'a str,
    pub staging: &'a Path,
}

/// A provider that is on and configured.
pub(super) struct Found<'a> {
    pub source: Source<'a>,
    pub provider: Provider,
}

/// What runs it, started, so that nothing but the step itself can fail from here on.
pub(super) enum Backend {
    Component(Arc<Program>, Arc<Capabilities>, OwnedSemaphorePermit),
    Entry(Arc<Run>),
    Script,
}

impl Engine {
    pub(super) fn find<'a>(&self, catalogue: &'a Catalogue, id: &str) -> Result<Found<'a>> {
        let sources = match id.split_once('/') {
            Some((plugin, _)) => catalogue.sources_of(catalogue.usable_entry(plugin)?)?,
            None => self.host.0.home.own_sources()?,
        };
        let found = sources.into_iter().find_map(|mut source| {
            let provider =
                std::mem::take(&mut source.providers).into_iter().find(|it| it.id == id)?;
            Some(Found { source, provider })
        });
        let found =
            found.ok_or_else(|| Error::NotFound(format!("the media provider {id} is gone")))?;
        found.source.check().map(|()| found)
    }

    /// Waits until the plugin of the provider `id`, or the user's scripts, have room for another step.
    pub(super) async fn turn(&self, id: &str) -> Option<OwnedSemaphorePermit> {
        let of_plugin = |(plugin, _)| {
            Some(self.host.0.catalogue().ok()?.entry(plugin).ok()?.plugin.running.clone())
        };
        let running: Arc<Semaphore> =
            id.split_once('/').and_then(of_plugin).unwrap_or(self.scripts.clone());
        running.acquire_owned().await.ok()
    }

    pub(super) async fn start(
        &self,
        Found { source, .. }: &Found<'_>,
        staging: &Path,
    ) -> Result<Backend> {
        let host = &*self.host.0;
        create_private_folder(staging)?;
        let Some(entry) = source.entry else { return Ok(Backend::Script) };
        // Nothing runs that could not be recorded.
        host.audit.prepare()?;
        if entry.node().is_none() {
            let capabilities = entry.provider_capabilities(host, staging)?.into();
            let (program, turn) =
                (entry.plugin.program(host).await?, host.running.clone().acquire_owned().await);
            return Ok(Backend::Component(
                program,
                capabilities,
                turn.map_err(|it| Error::Invalid(it.to_string()))?,
            ));
        }
        let id = entry.record.id.as_str();
        match self.apps.process(id).await.map_err(|fault| Error::Invalid(stop_of(id, fault).1))? {
            Some((run, digest)) if digest == entry.record.current.digest => Ok(Backend::Entry(run)),
            _ => Err(Error::NotFound(format!("{id} has just been updated or turned off"))),
        }
    }

    /// What the method returns, which is null if the provider has none of that name.
    pub(super) async fn run(
        &self,
        found: &Found<'_>,
        backend: Backend,
        step: Step<'_>,
        progress: Option<ProgressSink>,
    ) -> Result<Value, String> {
        let (host, Found { source, provider }) = (&*self.host.0, found);
        let filter = Filter::new(
            &source.id,
            Segments::new(host.home.media().join("log"), "log", SCRIPT_LOG_BYTES),
        );
        source.settings.hide_in(&filter);
        let method = step.method;
        let answer = match (source.entry, &source.shape) {
            (None, Shape::Script(script, environment)) => {
                script.run(host, &step, environment, &filter).await
            }
            (None, _) => Ok(Value::Null),
            (Some(entry), _) => {
                let entry = Entry { session: step.session.into(), ..entry.detached() };
                let label = format!("media:{}:{}", provider.registered, step.method);
                let mut receipt = Receipt::new(host, &entry, &label);
                let answer = self.run_in_plugin(found, backend, step, progress, &mut receipt).await;
                // An accepted handle is kept even if its record cannot be written.
                let outcome = receipt
                    .close(answer.as_ref().map_or_else(|stop| stop.0, |_| Status::Ok), Vec::new());
                let refusals = outcome.denials.iter().map(|denial| format!("; {}", denial.refusal));
                answer.map_err(|Stop(_, cause)| refusals.fold(cause, |cause, it| cause + &it))
            }
        };
        let mut answer = answer.map_err(|cause| {
            plugpen_manifest::text::head(&filter.text(cause), 8 << 10).to_owned()
        })?;
        if answer.to_string().len() > MAX_ANSWER_BYTES {
            return Err(format!(
                "the provider's answer is over the limit of {} MiB",
                MAX_ANSWER_BYTES >> 20
            ));
        }
        mask(&mut answer, method, &filter);
        Ok(answer)
    }

    async fn run_in_plugin(
        &self,
        Found { source, provider }: &Found<'_>,
        backend: Backend,
        step: Step<'_>,
        progress: Option<ProgressSink>,
        receipt: &mut Receipt<'_>,
    ) -> Result<Value, Stop> {
        let Step { method, input, job_id, staging, .. } = step;
        let mut params = json!({"method": method, "input": input, "jobId": job_id});
        match backend {
            Backend::Component(program, capabilities, turn) => {
                (receipt.capabilities, receipt.grantee) =
                    (Some(capabilities.clone()), Grantee::Provider);
                let patience = Duration::from_secs(capabilities.limits.get(Limit::Timeout).into());
                let call =
                    Call::new(capabilities, receipt.journal.clone(), Instant::now() + patience);
                let json = program
                    .provide(
                        provider.registered.clone(),
                        params.to_string(),
                        Call { progress, ..call },
                        turn,
                    )
                    .await?;
                serde_json::from_str(&json).map_err(|error| {
                    Stop(Status::Crashed, format!("the provider's answer is not JSON: {error}"))
                })
            }
            Backend::Entry(run) => {
                source.settings.hide_in(&run.peer.filter);
                params["provider"] = provider.registered.as_str().into();
                params["context"] =
                    json!({"settings": source.settings.values, "stagingDir": staging});
                let host = &*self.host.0;
                let answer = host
                    .with_deadline(progress, |it| run.request(host, NODE_METHOD, params, Some(it)))
                    .await;
                let mut answer = answer.map_err(|fault| stop_of(&provider.id, fault))?;
                mask(&mut answer, method, &run.peer.filter);
                Ok(answer)
            }
            Backend::Script => Ok(Value::Null),
        }
    }
}

/// Masks secrets in all that may be shown. A handle or a path may hold one by chance, and must stay whole.
fn mask(answer: &mut Value, method: Method, filter: &Filter) {
    let outcome =
        answer.as_object_mut().filter(|_| matches!(method, Method::Submit | Method::Poll));
    let Some(outcome) = outcome else { return filter.within(answer) };
    for (key, value) in outcome {
        match (key.as_str(), value) {
            ("state" | "phase" | "handle", _) => {}
            ("artifacts", Value::Array(artifacts)) => {
                let fields = artifacts.iter_mut().filter_map(Value::as_object_mut).flatten();
                fields.filter(|(key, _)| *key != "path").for_each(|(_, it)| filter.within(it));
            }
            (_, value) => filter.within(value),
        }
    }
}

impl Found<'_> {
    /// `request` as this provider is to get it.
    pub fn present(&self, mut request: Request, backend: &Backend, staging: &Path) -> Value {
        let folder =
            if matches!(backend, Backend::Component(..)) { STAGING_PATH.as_ref() } else { staging };
        for reference in request.references() {
            if let Reference::Path(path) = reference {
                *path = folder.join(&path).to_string_lossy().into();
            }
        }
        if let Shape::Script(script, _) = &self.source.shape {
            script.defuse(request.words());
        }
        request.to_json()
    }
}
