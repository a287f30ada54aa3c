//! A job as its owner sees it, and what else is kept of it.

#![expect(missing_docs, reason = "the fields and cases are Kiki's")]

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MediaKind;
use super::outcome::{Handle, Outcome};
use super::request::Request;
use crate::package::Digest;
use crate::stored::{Stamp, Version};

/// One request to a provider, from its submission to its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    #[serde(rename = "schemaVersion")]
    version: Version,
    pub job_id: String,
    pub request_id: String,
    pub owner_session_id: String,
    /// `main`, or `plugin:ID` for a sandboxed plugin, whose jobs are its own.
    pub owner_agent_id: String,
    pub provider: String,
    pub kind: MediaKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub state: JobState,
    pub phase: Phase,
    pub can_resume: bool,
    /// `needs_provider`, while its provider is off or not as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
    pub artifacts: Vec<Artifact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effective: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<JobError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancellation: Option<Cancellation>,
    /// In milliseconds since 1970, as is `updated_at`.
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    /// It is being submitted, or waits for its turn.
    Running,
    /// The provider has accepted it.
    Pending,
    Succeeded,
    Partial,
    Failed,
    /// It may have been submitted, and never will be again.
    Unknown,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Submit,
    Generation,
    Download,
}

/// A file that a job made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    pub id: String,
    /// Messages and media requests of the job's session take this.
    pub file_id: String,
    pub bytes: u64,
    /// Where the file is. A sandboxed plugin is not told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_to: Option<PathBuf>,
    pub name: String,
    pub mime: String,
    pub kind: String,
    pub role: String,
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobError {
    pub code: String,
    pub message: String,
    pub submission: Submission,
    #[serde(rename = "retryAfterMs", skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Value>,
}

/// How far a request got, and so whether it may have been paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    NotSent,
    Rejected,
    Unknown,
    Accepted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cancellation {
    pub remote: Remote,
    pub billing: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// What became of a cancelled job at its provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remote {
    Cancelled,
    Requested,
    Unsupported,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub job: Job,
    /// Of its model, its request and the contents of its files.
    pub fingerprint: Digest,
    /// Its paths start in the staging folder. It is taken, on the disk, before it is submitted.
    pub unsent: Option<Request>,
    /// Of the provider as it was when it got the request.
    pub revision: Option<Digest>,
    pub handle: Option<Handle>,
    /// An answer whose files have yet to be saved.
    pub unsaved: Option<Outcome>,
    /// For each artifact, the staged file that it is a copy of.
    pub originals: Vec<(PathBuf, Stamp)>,
}

impl JobState {
    pub(super) fn is_unfinished(self) -> bool {
        matches!(self, Self::Running | Self::Pending)
    }
}

impl Job {
    pub(super) fn new(session: &str, owner: String, request_id: String, kind: MediaKind) -> Self {
        let (provider, model, blocked_reason, artifacts, warnings) = Default::default();
        let (effective, usage, error, cancellation) = Default::default();
        let now = now();
        Self {
            version: Version,
            job_id: new_id(),
            owner_session_id: session.into(),
            owner_agent_id: owner,
            state: JobState::Running,
            phase: Phase::Submit,
            can_resume: false,
            created_at: now,
            updated_at: now,
            request_id,
            provider,
            kind,
            model,
            blocked_reason,
            artifacts,
            effective,
            usage,
            warnings,
            error,
            cancellation,
        }
    }

    /// Whether it will change without anybody's help.
    pub fn is_under_way(&self) -> bool {
        self.state.is_unfinished() && self.blocked_reason.is_none()
    }
}

impl JobError {
    pub(super) fn new(code: &str, message: impl ToString, submission: Submission) -> Self {
        let (code, message) = (code.into(), message.to_string());
        Self { code, message, submission, retry_after_ms: None, items: None }
    }
}

impl Cancellation {
    pub(super) fn new(remote: Remote, message: impl ToString) -> Self {
        Self { remote, billing: "unknown".into(), message: Some(message.to_string()) }
    }
}

impl Record {
    /// Whether it was submitted, with no answer yet.
    pub fn awaits_submission(&self) -> bool {
        let is_known = self.unsent.is_some() || self.handle.is_some() || self.unsaved.is_some();
        self.job.state == JobState::Running && !is_known
    }

    pub fn lose(&mut self, cause: &str) {
        let message = format!(
            "it is unknown whether the provider took the request, so it may have been charged for; it will not be submitted again. The cause: {cause}"
        );
        self.fail(JobError::new("unknown_outcome", message, Submission::Unknown));
    }

    pub fn fail(&mut self, error: JobError) {
        self.job.state = match error.submission {
            _ if !self.job.artifacts.is_empty() => JobState::Partial,
            Submission::Unknown => JobState::Unknown,
            _ => JobState::Failed,
        };
        (self.unsent, self.job.error) = (None, Some(error));
    }

    /// Ends it in a way that `resume` can undo.
    pub fn stop(&mut self, code: &str, message: impl ToString) {
        self.job.state = JobState::Stopped;
        self.job.error = Some(JobError::new(code, message, Submission::Accepted));
    }

    /// Brings up to date what follows from the rest.
    pub fn touch(&mut self) {
        let job = &mut self.job;
        let is_gone = job.cancellation.as_ref().is_some_and(|it| it.remote == Remote::Cancelled);
        job.can_resume = (self.handle.is_some() || self.unsaved.is_some()) && !is_gone;
        job.blocked_reason.take_if(|_| job.state != JobState::Pending);
        job.updated_at = now();
    }
}

pub(super) fn new_id() -> String {
    hex::encode(crate::home::random::<10>())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
