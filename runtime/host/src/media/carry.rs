//! The life of one job: submit once, poll its handle, save its files, cancel.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::backend::{Backend, Found, Method, Step};
use super::job::Record;
use super::outcome::{self, Outcome, Verdict};
use super::request::{self, without_nulls};
use super::slot::Turn;
use super::{Cancellation, Engine, Job, JobError, JobState, Remote, Submission};
use crate::backoff;
use crate::catalogue::Catalogue;
use crate::error::{Error, Result};

/// With the pauses between them, that outlasts two minutes without a network.
const MAX_FAILED_POLLS: u32 = 8;
const MAX_POLLING: Duration = Duration::from_secs(24 * 60 * 60);
/// Kiki's limit.
const CANCEL_PATIENCE: Duration = Duration::from_secs(30);
/// For a step that is under way when the daemon stops.
const DRAIN_PATIENCE: Duration = Duration::from_secs(5);
pub(super) const INTERRUPTED: &str = "the daemon ended before the provider had answered";

pub(super) struct Carrier {
    engine: Arc<Engine>,
    turn: Turn,
    record: Record,
    /// As it is on the disk.
    saved: Record,
    failed_polls: u32,
}

/// The pause before the next step, or `None` if there is to be none for now.
type Next = Option<Duration>;

impl Carrier {
    pub async fn load(engine: Arc<Engine>, turn: Turn, id: String) -> Result<Self> {
        let record = engine.store.with(move |store| store.get(&id)).await;
        let record = record.inspect_err(|error| turn.give_up(error.to_string()))?;
        Ok(Self { engine, turn, saved: record.clone(), record, failed_polls: 0 })
    }

    pub fn job(&self) -> &Job {
        &self.record.job
    }

    /// Until the job is finished or blocked, or somebody else wants it.
    pub async fn carry(mut self) {
        if let Err(error) = self.steps().await {
            self.turn.give_up(format!("the job {} cannot go on: {error}", self.job().job_id));
        }
    }

    async fn steps(&mut self) -> Result<()> {
        let began = Instant::now();
        while self.job().state.is_unfinished() {
            let next = if let Some(outcome) = self.record.unsaved.take() {
                self.take_in(outcome).await?
            } else if self.record.unsent.is_some() {
                Box::pin(self.submit()).await?
            } else if self.record.awaits_submission() {
                self.record.lose(INTERRUPTED);
                None
            } else if began.elapsed() > MAX_POLLING {
                self.record.stop(
                    "still_pending",
                    "it was still pending after a day; resume it to wait on",
                );
                None
            } else {
                Box::pin(self.poll()).await?
            };
            self.save().await?;
            let Some(pause) = next else { break };
            if !pause.is_zero() && self.unless_wanted(sleep(pause), Duration::ZERO).await.is_none()
            {
                break;
            }
        }
        Ok(())
    }

    /// `None` if another task wants the job, or `grace` after the daemon has begun to stop.
    async fn unless_wanted<T>(&self, work: impl Future<Output = T>, grace: Duration) -> Option<T> {
        let stopping = async {
            self.engine.stopping().await;
            // Even a sleep of no length would let `work` begin.
            if !grace.is_zero() {
                sleep(grace).await;
            }
        };
        tokio::select! {
            biased;
            () = self.turn.interrupted() => None,
            () = stopping => None,
            result = work => Some(result),
        }
    }

    /// A poll that brings nothing new writes nothing.
    async fn save(&mut self) -> Result<()> {
        if self.record == self.saved {
            return Ok(());
        }
        self.record.touch();
        let (record, home) = (self.record.clone(), self.engine.host.0.home.clone());
        let saving = self.engine.store.with(move |store| {
            store.update(&record)?;
            // Otherwise it may hold a result that was paid for.
            let submission = record.job.error.as_ref().map(|error| error.submission);
            let cost_nothing =
                matches!(submission, Some(Submission::NotSent | Submission::Rejected));
            if record.job.state == JobState::Succeeded || cost_nothing && !record.job.can_resume {
                record.job.clear_staging(&home);
            }
            Ok(record)
        });
        self.saved = saving.await?;
        Ok(())
    }

    async fn start(&self, found: &Found<'_>) -> Result<Backend> {
        self.engine.start(found, &self.engine.host.0.home.staging(&self.job().job_id)).await
    }

    async fn ask(
        &self,
        found: &Found<'_>,
        backend: Backend,
        method: Method,
        input: Value,
    ) -> Result<Value, String> {
        let Job { job_id, owner_session_id: session, .. } = self.job();
        let staging = &self.engine.host.0.home.staging(job_id);
        let step = Step { method, input, session, job_id, staging };
        self.engine.run(found, backend, step, Some(self.turn.progress())).await
    }

    async fn submit(&mut self) -> Result<Next> {
        let (engine, id) = (self.engine.clone(), self.job().provider.clone());
        let Some(_turn) = self.unless_wanted(engine.turn(&id), Duration::ZERO).await else {
            return Ok(None);
        };
        let catalogue = engine.host.0.catalogue()?;
        let starting = async {
            let found = engine.find(&catalogue, &id)?;
            self.start(&found).await.map(|backend| (found, backend))
        };
        let (found, backend) = match self.unless_wanted(starting, Duration::ZERO).await {
            None => return Ok(None),
            Some(Ok(started)) => started,
            Some(Err(error)) => {
                self.record.fail(JobError::new("provider_unavailable", error, Submission::NotSent));
                return Ok(None);
            }
        };
        let Some(request) = self.record.unsent.take() else { return Ok(None) };
        self.record.revision = Some(found.source.revision(&found.provider));
        // From here on, nothing can submit it a second time.
        self.save().await?;
        let request =
            found.present(request, &backend, &engine.host.0.home.staging(&self.job().job_id));
        let input = without_nulls(json!({"request": request, "model": self.job().model}));
        let asking = self.ask(&found, backend, Method::Submit, input);
        let Some(answer) = self.unless_wanted(asking, DRAIN_PATIENCE).await else {
            return Ok(None);
        };
        match answer.and_then(|it| Outcome::read(&it, found.provider.definition.resume_version)) {
            Ok(outcome) if outcome.artifacts.is_empty() => return self.take_in(outcome).await,
            // It cannot be asked for again, so it is kept before its files are copied.
            Ok(outcome) => self.record.unsaved = Some(outcome),
            Err(cause) => self.record.lose(&cause),
        }
        Ok(Some(Duration::ZERO))
    }

    /// Its provider, if that is on and as it was when it gave the handle.
    fn own_provider<'a>(&self, catalogue: &'a Catalogue) -> Result<Found<'a>> {
        let found = self.engine.find(catalogue, &self.job().provider)?;
        match Some(found.source.revision(&found.provider)) == self.record.revision {
            true => Ok(found),
            false => Err(Error::Invalid(format!(
                "the settings, source or version of {} are not those that the job was started with; the user can put them back, or cancel the job",
                found.provider.id
            ))),
        }
    }

    async fn poll(&mut self) -> Result<Next> {
        let (engine, id) = (self.engine.clone(), self.job().provider.clone());
        let Some(_turn) = self.unless_wanted(engine.turn(&id), Duration::ZERO).await else {
            return Ok(None);
        };
        // While the list of plugins is damaged, the job waits.
        let Ok(catalogue) = engine.host.0.catalogue() else {
            return Ok(Some(outcome::pause(None)));
        };
        let job = &self.record.job;
        let found = match self.own_provider(&catalogue) {
            Ok(found) => found,
            Err(error) => {
                engine.note_blocked(job, self.record.revision.clone());
                self.record.job.blocked_reason = Some("needs_provider".into());
                self.record.job.error =
                    Some(JobError::new("needs_provider", error, Submission::Accepted));
                return Ok(None);
            }
        };
        if self.record.job.blocked_reason.take().is_some() {
            self.record.job.error = None;
            self.save().await?;
        }
        let Some(answer) =
            self.unless_wanted(self.ask_about_handle(&found, Method::Poll), Duration::ZERO).await
        else {
            return Ok(None);
        };
        let (cause, asked_ms) = match answer
            .and_then(|it| Outcome::read(&it, found.provider.definition.resume_version))
        {
            Ok(outcome) => match &outcome.verdict {
                Verdict::Failed { error } if error.retry_after_ms.is_some() => {
                    (error.message.clone(), error.retry_after_ms)
                }
                _ => {
                    self.failed_polls = 0;
                    return self.take_in(outcome).await;
                }
            },
            Err(cause) => (cause, None),
        };
        self.failed_polls += 1;
        if self.failed_polls < MAX_FAILED_POLLS {
            return Ok(Some(
                asked_ms.map_or(backoff::pause(self.failed_polls), |ms| outcome::pause(Some(ms))),
            ));
        }
        self.record.stop("poll_failed", format!("{MAX_FAILED_POLLS} polls in a row failed; resume it to try again. The last: {cause}"));
        Ok(None)
    }

    async fn ask_about_handle(&self, found: &Found<'_>, method: Method) -> Result<Value, String> {
        let backend = self.start(found).await.map_err(|error| error.to_string())?;
        self.ask(found, backend, method, json!(self.record.handle)).await
    }

    async fn take_in(&mut self, outcome: Outcome) -> Result<Next> {
        if outcome.artifacts.is_empty() {
            return Ok(Some(self.record.accept(outcome, Vec::new())));
        }
        let mut record = self.record.clone();
        let saving = self.engine.host.on_own_thread(move |host| {
            let next = match record.save_artifacts(&host.0.home, &outcome.artifacts) {
                Ok(refused) => Some(record.accept(outcome, refused)),
                Err(error) => {
                    record.stop("not_saved", format!("{error}; resume the job to try again"));
                    record.unsaved = Some(outcome);
                    None
                }
            };
            Ok((record, next))
        });
        let (record, next) = saving.await?;
        self.record = record;
        Ok(next)
    }

    /// Stops it here first, and then asks its provider to. A job that has its result stays as it is.
    pub async fn cancel(mut self) -> Result<Job> {
        let (was_lost, record) = (self.record.awaits_submission(), &mut self.record);
        let is_live = record.job.state.is_unfinished()
            || (record.job.state == JobState::Stopped && record.job.can_resume);
        if !is_live {
            return Ok(self.record.job);
        }
        if was_lost {
            record.lose("it was cancelled while it was being submitted");
        } else {
            (record.job.state, record.job.error) = (JobState::Stopped, None);
        }
        record.job.cancellation = Some(match record.unsent.take() {
            Some(_) => Cancellation::new(Remote::Cancelled, "it had not been submitted"),
            None => Cancellation::new(
                Remote::Unsupported,
                "the provider may go on with it, and charge for it",
            ),
        });
        self.save().await?;
        if self.record.handle.is_some() {
            let answer = timeout(CANCEL_PATIENCE, self.cancel_remotely()).await;
            match answer
                .unwrap_or(Err(format!("it did not answer within {} s", CANCEL_PATIENCE.as_secs())))
            {
                Ok(None) => {}
                Ok(answer) => self.record.job.cancellation = answer,
                Err(cause) => {
                    let message =
                        format!("the provider may go on with it, as it could not be told: {cause}");
                    self.record.job.cancellation =
                        Some(Cancellation::new(Remote::Unsupported, message));
                }
            }
            self.save().await?;
        }
        Ok(self.record.job)
    }

    async fn cancel_remotely(&self) -> Result<Option<Cancellation>, String> {
        let catalogue = self.engine.host.0.catalogue().map_err(|error| error.to_string())?;
        let found = self.own_provider(&catalogue).map_err(|error| error.to_string())?;
        request::read(&self.ask_about_handle(&found, Method::Cancel).await?)
    }

    /// Makes it unfinished again. It has no request left, so it can only be polled or saved.
    pub async fn reopen(&mut self) -> Result<()> {
        let job = &mut self.record.job;
        if job.state.is_unfinished() {
            return Ok(());
        }
        if !job.can_resume {
            let problem = format!(
                "the job {} has nothing to resume, and is never submitted again",
                job.job_id
            );
            return Err(Error::Invalid(problem));
        }
        (job.state, job.error, job.cancellation) = (JobState::Pending, None, None);
        self.save().await
    }
}
