//! One instance of an adapter, and its traces in the plugin's log and in the audit log.
//!
//! An instance takes any number of steps, so it has no record for each. It has one soon after it
//! first uses or is refused something, and one at its end.

use std::future::Future;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use plugpen_manifest::text;
use plugpen_sandbox::im::Adapter as Guest;
use plugpen_sandbox::{Capabilities, Failure, Journal, Program, Scrubber};
use tokio::task::AbortHandle;

use crate::Host;
use crate::call::{Grantee, Receipt, Status, Stop};
use crate::catalogue::Entry;
use crate::error::Result;
use crate::im::AdapterId;

/// What is logged or used within this time is written together.
const WRITE_PAUSE: Duration = Duration::from_millis(200);
/// A panic's message fits.
const MAX_CAUSE_BYTES: usize = 2 << 10;

/// What the instances of one connection share.
pub(super) struct Opened {
    host: Host,
    entry: Entry,
    id: AdapterId,
    /// Its name in both logs.
    label: String,
    program: Arc<Program>,
    capabilities: Arc<Capabilities>,
}

impl Opened {
    pub async fn new(host: &Host, entry: &Entry, id: AdapterId) -> Result<Self> {
        // Nothing runs that could not be recorded.
        host.0.audit.prepare()?;
        Ok(Self {
            capabilities: Arc::new(entry.adapter_capabilities(&host.0)?),
            program: entry.plugin.program(&host.0).await?,
            host: host.clone(),
            entry: entry.detached(),
            label: format!("im:{}", id.adapter),
            id,
        })
    }

    pub fn scrub(&self, words: &mut String) {
        *words = self.capabilities.network.scrubbed(std::mem::take(words));
    }

    pub fn scrub_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        self.capabilities.network.scrubbed_bytes(bytes)
    }

    fn write_log(&self, journal: &Journal) {
        let log = self.capabilities.network.scrubbed(journal.take_log());
        self.entry.plugin.write_log(Timestamp::now(), &self.label, &log);
    }

    fn record(&self, journal: &Journal, started: Instant, status: Status) {
        let mut receipt = Receipt::new(&self.host.0, &self.entry, &self.label);
        (receipt.journal, receipt.started) = (Arc::new(journal.news()), started);
        (receipt.capabilities, receipt.grantee) =
            (Some(self.capabilities.clone()), Grantee::Adapter);
        receipt.close(status, Vec::new());
    }

    async fn keep_writing(self: Arc<Self>, journal: Arc<Journal>, started: Instant) {
        loop {
            journal.grown().await;
            tokio::time::sleep(WRITE_PAUSE).await;
            self.write_log(&journal);
            if journal.has_news() {
                self.record(&journal, started, Status::Ok);
            }
        }
    }
}

/// A task that ends when this is dropped.
pub(super) struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// It writes its last audit record when it is dropped.
pub(super) struct Instance {
    guest: Guest,
    opened: Arc<Opened>,
    journal: Arc<Journal>,
    started: Instant,
    /// How its last step ended.
    status: Status,
    _writer: Task,
}

impl Instance {
    pub fn new(opened: Arc<Opened>) -> Self {
        let (journal, started) = (Arc::<Journal>::default(), Instant::now());
        let Opened { program, capabilities, id, .. } = &*opened;
        let asked = opened.clone();
        let is_bound = Arc::new(move |from: &_| asked.host.0.may_be_bound(&asked.id, from));
        Self {
            guest: Guest::new(
                program.clone(),
                capabilities.clone(),
                journal.clone(),
                &id.adapter,
                is_bound,
            ),
            _writer: Task::spawn(opened.clone().keep_writing(journal.clone(), started)),
            status: Status::Ok,
            opened,
            journal,
            started,
        }
    }

    pub fn begin_step(&mut self) -> &mut Guest {
        self.status = Status::Cancelled;
        &mut self.guest
    }

    /// Puts a failure into words, which name what the step was last refused.
    pub fn end_step<T>(&mut self, answer: Result<T, Failure>) -> Result<T, String> {
        self.status = Status::Ok;
        answer.map_err(|failure| {
            let Stop(status, mut cause) = failure.into();
            self.status = status;
            cause.truncate(text::head(&cause, Scrubber::EVENT_LOOP_BYTES).len());
            text::strip_tags(&mut cause);
            // Before it is cut to size, as half a secret would not be recognised.
            self.opened.scrub(&mut cause);
            cause.truncate(text::head(&cause, MAX_CAUSE_BYTES).len());
            cause.extend(self.journal.last_refusal().map(|refusal| format!("; {refusal}")));
            self.opened.scrub(&mut cause);
            cause
        })
    }

    /// Whether it can take another step.
    pub fn is_alive(&self) -> bool {
        matches!(self.status, Status::Ok | Status::Error)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.opened.write_log(&self.journal);
        self.opened.record(&self.journal, self.started, self.status);
    }
}
