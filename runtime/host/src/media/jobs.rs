//! What the user can do with jobs, whichever session they belong to, and ask of providers.

use std::sync::Arc;
use std::time::Duration;

use plugpen_sandbox::ProgressSink;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Job;
use super::backend::Method;
use super::engine::Request;
use super::order::Customer;
use super::request::without_nulls;
use super::store::Store;
use crate::Host;
use crate::database::Tables;
use crate::error::{Error, Result};

/// One request to the daemon. Waiting goes on after it.
const ONE_WAIT: Duration = Duration::from_secs(600);

impl Host {
    /// The store must exist by now, as that is what keeps a new daemon long enough to be asked.
    pub(super) async fn ask_engine<T: DeserializeOwned>(
        &self,
        request: Request,
        progress: Option<Arc<ProgressSink>>,
    ) -> Result<T> {
        serde_json::from_value(self.0.ask_media(json!(request), progress).await?)
            .map_err(|error| Error::Invalid(format!("the daemon's answer cannot be read: {error}")))
    }

    /// As it is on the disk, where a job that no daemon carries may look as if it were running.
    pub(super) fn stored_job(&self, id: &str) -> Result<Job> {
        Ok(Store::open(&self.0.home)?.get(id)?.job)
    }

    /// `job` once it is finished or blocked, or as it is after `patience`.
    pub(super) async fn await_job(
        &self,
        job: Job,
        patience: Duration,
        progress: Option<Arc<ProgressSink>>,
    ) -> Result<Job> {
        match job.state.is_unfinished() {
            true => self.ask_engine(Request::Wait { job: job.job_id, patience }, progress).await,
            false => Ok(job),
        }
    }

    /// One job.
    pub async fn media_job(&self, id: &str) -> Result<Job> {
        Ok(self.await_job(self.stored_job(id)?, Duration::ZERO, None).await?.located(&self.0.home))
    }

    /// The latest jobs, of one session or of all, with the newest first.
    pub async fn media_jobs(&self, session: Option<&str>, most: u32) -> Result<Vec<Job>> {
        let store = Store::open(&self.0.home)?;
        let mut records = store.latest(session, most)?;
        if let Some(unfinished) = records.iter().find(|it| it.job.state.is_unfinished()) {
            self.await_job(unfinished.job.clone(), Duration::ZERO, None).await?;
            records = store.latest(session, most)?;
        }
        Ok(records.into_iter().map(|it| it.job.located(&self.0.home)).collect())
    }

    /// Returns when the job is finished or blocked. Dropping the future leaves the job running.
    pub async fn wait_for_media_job(
        &self,
        id: &str,
        progress: Option<ProgressSink>,
    ) -> Result<Job> {
        let (mut job, progress) = (self.stored_job(id)?, progress.map(Arc::new));
        loop {
            job = self.await_job(job, ONE_WAIT, progress.clone()).await?;
            if !job.is_under_way() {
                return Ok(job.located(&self.0.home));
            }
        }
    }

    /// Stops waiting for a job, and asks its provider to stop. Its `cancellation` says what came of that.
    pub async fn cancel_media_job(&self, id: &str) -> Result<Job> {
        self.change_job(id, Request::Cancel).await
    }

    /// Polls a job's handle again. Nothing is ever submitted again.
    pub async fn resume_media_job(&self, id: &str) -> Result<Job> {
        self.change_job(id, Request::Resume).await
    }

    /// Deletes a finished job and its files, which frees its request id.
    pub async fn remove_media_job(&self, id: &str) -> Result<Job> {
        self.change_job(id, Request::Remove).await
    }

    async fn change_job(&self, id: &str, change: fn(String) -> Request) -> Result<Job> {
        let job: Job = self.ask_engine(change(self.stored_job(id)?.job_id), None).await?;
        Ok(job.located(&self.0.home))
    }

    /// What a provider says of its models. `query` may have `kind`, `model` and `cursor`.
    pub async fn media_models(&self, provider: &str, query: Value) -> Result<Value> {
        self.ask_provider(&self.user(), provider, Method::Describe, query).await
    }

    /// A page of a provider's voices. `query` may have `model`, `language` and `cursor`.
    pub async fn media_voices(&self, provider: &str, query: Value) -> Result<Value> {
        self.ask_provider(&self.user(), provider, Method::Voices, query).await
    }

    pub(super) async fn ask_provider(
        &self,
        customer: &Customer,
        name: &str,
        method: Method,
        query: Value,
    ) -> Result<Value> {
        let provider = {
            let catalogue = self.0.catalogue()?;
            let offer = customer.offer(self, &catalogue)?;
            let (source, provider) = offer.provider(name)?;
            source.check().map(|()| provider.id.clone())?
        };
        let asked = |key| query.get(key).filter(|value| value.is_string());
        let input = without_nulls(json!({
            "provider": provider,
            "kind": asked("kind"),
            "model": asked("model"),
            "language": asked("language"),
            "cursor": asked("cursor"),
        }));
        Store::open(&self.0.home)?;
        self.ask_engine(
            Request::Ask { provider, session: customer.session.clone(), method, input },
            None,
        )
        .await
    }
}
