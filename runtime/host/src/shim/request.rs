//! One request to a Node entry, in this process or in the daemon, within its deadline.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plugpen_sandbox::ProgressSink;
use serde_json::{Value, json};
use tokio::time::{timeout, timeout_at};

use super::life::Run;
use super::node::EntrySettings;
use crate::Host;
use crate::call::{Status, Stop};
use crate::catalogue::{Catalogue, Entry};
use crate::host::Shared;
use crate::proxy::{Extras, Fault};

/// How long a process that does not answer may keep a command from ending.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// The codes of errors between the runner, the daemon and their callers.
#[derive(Clone, Copy)]
pub(crate) enum Failure {
    /// The entry's own error.
    Thrown = 1,
    /// What is wrong with its reply.
    BadReply = 2,
    /// These two carry a whole message, from the daemon.
    Crashed = 3,
    Failed = 4,
}

pub(crate) fn stop_of(id: &str, fault: Fault) -> Stop {
    stop_of_subject(&format!("the Node entry of {id}"), fault)
}

pub(super) fn stop_of_subject(subject: &str, fault: Fault) -> Stop {
    match fault {
        Fault::Answered(code, words) if code == Failure::Thrown as i64 => {
            Stop(Status::Error, words)
        }
        Fault::Answered(code, words) if code == Failure::BadReply as i64 => {
            Stop(Status::Crashed, format!("{subject} failed: {words}"))
        }
        Fault::Answered(code, words) if code == Failure::Crashed as i64 => {
            Stop(Status::Crashed, words)
        }
        Fault::Answered(_, words) => Stop(Status::Failed, words),
        Fault::Broken(_) => Stop(Status::Crashed, format!("{subject} {fault}")),
        Fault::Limit(_) => Stop(Status::Limit, format!("{subject} {fault}")),
        _ => Stop(Status::Failed, format!("{subject} {fault}")),
    }
}

impl Shared {
    /// The entry's answer, with its secrets masked. Dropping the future cancels the request.
    pub(super) async fn ask_entry(
        &self,
        entry: &Entry,
        method: &str,
        params: Value,
        settings: &EntrySettings,
        progress: Option<ProgressSink>,
    ) -> Result<Value, Stop> {
        self.list_workspace_for(entry)?;
        let answer = self.with_deadline(progress, |progress| async move {
            // A tool may use its own adapter's connection, so they share a process.
            match entry.is_app() || self.has_connection(entry) {
                true => Box::pin(self.ask_daemon(entry, method, params, settings, progress)).await,
                false => {
                    let run = entry.plugin.supervisor.run(self, entry).await?;
                    settings.hide_in(&run.peer.filter);
                    run.request(self, method, params, Some(progress)).await
                }
            }
        });
        answer.await.map_err(|fault| stop_of(entry.record.id.as_str(), fault))
    }

    /// Each progress report renews the deadline.
    pub(crate) async fn with_deadline<Work: Future<Output = Result<Value, Fault>>>(
        &self,
        progress: Option<ProgressSink>,
        work: impl FnOnce(Arc<ProgressSink>) -> Work,
    ) -> Result<Value, Fault> {
        let (patience, heard) = (self.config.node_call(), Arc::new(Mutex::new(Instant::now())));
        let renewing = heard.clone();
        let mut work = std::pin::pin!(work(Arc::new(Box::new(move |report| {
            *renewing.lock() = Instant::now();
            progress.iter().for_each(|sink| sink(Clone::clone(&report)));
        }))));
        loop {
            let deadline = *heard.lock() + patience;
            if deadline <= Instant::now() {
                let seconds = patience.as_secs_f64();
                return Err(Fault::Limit(format!(
                    "limit of {seconds} s with no result or progress; raise node_call_seconds in config.toml"
                )));
            }
            if let Ok(answer) = timeout_at(deadline.into(), &mut work).await {
                return answer;
            }
        }
    }
}

/// Ends a process that never gets to see that its only request was cancelled.
struct Abandoned<'a> {
    run: Option<&'a Run>,
    patience: Duration,
}

impl Drop for Abandoned<'_> {
    fn drop(&mut self) {
        let (Some(run), Ok(runtime)) = (self.run, tokio::runtime::Handle::try_current()) else {
            return;
        };
        run.note_use();
        let (peer, patience) = (run.peer.clone(), self.patience);
        // Another call may have good reason to keep it busy.
        if peer.is_idle() {
            runtime.spawn(async move {
                if timeout(patience, peer.request("ping", &mut json!({}), Extras::default()))
                    .await
                    .is_err()
                {
                    peer.close(Fault::Broken(format!(
                        "was stuck in a cancelled call, and was ended{}",
                        peer.filter.last_words()
                    )));
                }
            });
        }
    }
}

impl Run {
    pub async fn request(
        &self,
        host: &Shared,
        method: &str,
        mut params: Value,
        progress: Option<Arc<ProgressSink>>,
    ) -> Result<Value, Fault> {
        let mut abandoned = Abandoned { run: Some(self), patience: host.config.node_start() };
        let answer =
            self.peer.request(method, &mut params, Extras { progress, schema: None }).await;
        abandoned.run = None;
        self.note_use();
        let mut answer = answer.map_err(|fault| match fault {
            Fault::Answered(code, words) if code == Failure::BadReply as i64 => {
                Fault::Answered(code, words + &self.peer.filter.last_words())
            }
            other => other,
        })?;
        match method {
            // Base64 may spell a short secret by chance.
            crate::im::BYTES_METHOD => {}
            // It masks what is shown, and keeps a handle whole.
            crate::media::NODE_METHOD => {}
            // A conversation is stored as it was, and made safe wherever it is shown.
            super::source::METHOD => self.peer.filter.mask_within(&mut answer),
            _ => self.peer.filter.within(&mut answer),
        }
        Ok(answer)
    }
}

impl Catalogue {
    /// Stops each entry of `outdated` that is now off, or whose dependency has changed. One that is
    /// replaced stops when its last call lets go of the old catalogue.
    pub(crate) fn retire_entries(&self, outdated: &Self) {
        for old in outdated.entries.iter().filter(|old| old.plugin.supervisor.is_started()) {
            let is_wanted =
                self.entry(old.record.id.as_str()).is_ok_and(|entry| self.can_use(entry))
                    && self.needed_copies(old) == outdated.needed_copies(old);
            if !is_wanted {
                old.plugin.supervisor.retire();
            }
        }
    }
}

impl Host {
    /// Lets the Node entries that this process started run `deactivate` and finish their logs.
    ///
    /// Without it they still end, within three seconds of this process.
    pub async fn shut_down(&self) {
        let Ok(catalogue) = self.0.catalogue() else { return };
        let runs = catalogue.entries.iter().filter_map(|entry| entry.plugin.supervisor.retire());
        let stopping: Vec<_> = runs.map(Run::stop).collect();
        if !stopping.is_empty() {
            timeout(EXIT_PATIENCE, futures_util::future::join_all(stopping)).await.ok();
        }
    }
}
