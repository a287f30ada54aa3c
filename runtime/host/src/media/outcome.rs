//! What a provider answers to `submit` and `poll`, and what that makes of its job.

use std::path::PathBuf;
use std::time::Duration;

use plugpen_manifest::Text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::job::Record;
use super::{JobError, JobState, Phase, Submission, request};

/// Kiki's default pause between polls, and its bounds.
const PAUSE_MS: f64 = 3000.0;
const PAUSE_RANGE_MS: (f64, f64) = (100.0, 60_000.0);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(default)]
    pub artifacts: Vec<Value>,
    effective: Option<Value>,
    usage: Option<Value>,
    warnings: Option<Vec<Value>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum Verdict {
    Complete,
    Pending { handle: Handle, phase: Option<Phase>, retry_after_ms: Option<f64> },
    Failed { error: JobError },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Handle {
    version: u32,
    data: Map<String, Value>,
}

/// An artifact as its provider describes it. Each is read by itself, so one cannot spoil the rest.
#[derive(Deserialize)]
pub(super) struct Offered {
    pub path: PathBuf,
    pub name: Text<512>,
    pub mime: Text<255>,
    pub kind: Text<64>,
    pub role: Text<64>,
    pub complete: bool,
    pub metadata: Option<Value>,
}

impl Outcome {
    pub fn read(answer: &Value, resume_version: u32) -> Result<Self, String> {
        let outcome: Self = request::read(answer)
            .map_err(|problem| format!("the provider's answer is malformed: {problem}"))?;
        match &outcome.verdict {
            Verdict::Pending { handle, .. } if handle.version != resume_version => Err(format!(
                "the provider gave a handle of version {}, and its resumeVersion is {resume_version}",
                handle.version
            )),
            _ => Ok(outcome),
        }
    }
}

pub(super) fn pause(asked_ms: Option<f64>) -> Duration {
    Duration::from_millis(
        asked_ms.unwrap_or(PAUSE_MS).clamp(PAUSE_RANGE_MS.0, PAUSE_RANGE_MS.1) as u64
    )
}

impl Record {
    /// Its artifacts have been saved, but for those that were `refused`. Returns the pause before a poll.
    pub fn accept(&mut self, outcome: Outcome, refused: Vec<String>) -> Duration {
        let Outcome { verdict, effective, usage, warnings, .. } = outcome;
        let job = &mut self.job;
        (job.effective, job.usage) =
            (effective.or(job.effective.take()), usage.or(job.usage.take()));
        job.warnings = warnings.unwrap_or_default();
        job.warnings.extend(refused.iter().map(|problem| problem.as_str().into()));
        job.error = None;
        let unusable = |code, message: &str| JobError::new(code, message, Submission::Accepted);
        match verdict {
            Verdict::Pending { handle, phase, retry_after_ms } => {
                (job.state, job.phase) = (JobState::Pending, phase.unwrap_or(Phase::Generation));
                self.handle = Some(handle);
                return pause(retry_after_ms);
            }
            Verdict::Failed { error } => self.fail(error),
            Verdict::Complete if !refused.is_empty() => {
                self.fail(unusable("invalid_artifact", &refused[0]));
            }
            Verdict::Complete if job.artifacts.is_empty() => {
                self.fail(unusable("no_artifact", "the provider finished without a file"));
            }
            Verdict::Complete
                if job.artifacts.iter().any(|it| !it.complete && it.role == "original") =>
            {
                job.state = JobState::Partial;
            }
            Verdict::Complete => {
                (job.state, job.phase, self.handle) = (JobState::Succeeded, Phase::Download, None);
            }
        }
        Duration::ZERO
    }
}
