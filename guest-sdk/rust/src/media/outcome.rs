//! What a provider answers to `submit` and `poll`.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Handle;

/// How far a job is.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome(Value);

/// A file in the [staging folder](super::staging_dir), which must not be empty.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Artifact {
    path: PathBuf,
    name: String,
    mime: String,
    kind: String,
    /// `original`, `preview` or `subtitle`.
    pub role: &'static str,
    /// Whether all of it arrived.
    pub complete: bool,
    /// Anything else about it.
    pub metadata: Option<Value>,
}

/// Why a job did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// For programs.
    pub code: String,
    /// For people.
    pub message: String,
    /// Whether it may have been paid for.
    pub submission: Submission,
}

/// How far a request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Submission {
    NotSent,
    Rejected,
    Unknown,
    Accepted,
}

impl Failure {
    /// `message` is shown with its causes.
    pub fn new(submission: Submission, code: &str, message: impl Display) -> Self {
        Self { code: code.into(), message: format!("{message:#}"), submission }
    }
}

impl Artifact {
    /// A whole original, named as its file is.
    pub fn new(path: impl Into<PathBuf>, mime: &str) -> Self {
        let path = path.into();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        let kind = ["image", "video", "audio"].into_iter().find(|kind| mime.starts_with(kind));
        let (mime, kind) = (mime.into(), kind.unwrap_or("file").into());
        Self { path, name, mime, kind, role: "original", complete: true, metadata: None }
    }
}

impl Outcome {
    /// The job is done.
    pub fn complete(artifacts: impl IntoIterator<Item = Artifact>) -> Self {
        Self(json!({"state": "complete"})).with_artifacts(artifacts)
    }

    /// The service has accepted it. `poll` gets `handle` after `pause`, which is held to 0.1 to 60 s.
    pub fn pending(handle: Handle, pause: Duration) -> Self {
        let (handle, pause) = (json!({"data": handle}), pause.as_secs_f64() * 1000.0);
        Self(
            json!({"state": "pending", "phase": "generation", "handle": handle, "retryAfterMs": pause}),
        )
    }

    /// It has ended without all that was asked for.
    pub fn failed(failure: Failure) -> Self {
        Self(json!({"state": "failed", "error": failure}))
    }

    /// What there is so far.
    pub fn with_artifacts(mut self, artifacts: impl IntoIterator<Item = Artifact>) -> Self {
        self.0["artifacts"] = json!(Vec::from_iter(artifacts));
        self
    }

    /// What the service says that it used.
    pub fn with_usage(mut self, usage: Value) -> Self {
        self.0["usage"] = usage;
        self
    }

    /// The model and options that the service applied.
    pub fn with_effective(mut self, effective: Value) -> Self {
        self.0["effective"] = effective;
        self
    }

    pub(super) fn into_json(mut self, resume_version: u32) -> Value {
        self.0.get_mut("handle").into_iter().for_each(|it| it["version"] = resume_version.into());
        self.0
    }
}
