//! Asking the user's sources for media, from a tool. It needs `permissions.media`.

use std::borrow::Cow;

use anyhow::{Context, Error, Result, ensure};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Failure, Request, SpeechRequest};
use crate::__private::extra_bindings::plugpen::plugin::media_jobs as wit;
use crate::IN_SANDBOX;

pub(crate) const MARK: &str = "x-plugpen-media";

/// A tool's parameter, which must be named `request`, that takes any media request from the model.
/// The host admits the files that it names, and the tool never sees them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MediaInputs(Value);

impl JsonSchema for MediaInputs {
    fn schema_name() -> Cow<'static, str> {
        "MediaInputs".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Request::json_schema(generator);
        schema.insert(MARK.into(), true.into());
        schema
    }
}

/// What is to be made, and by whom.
#[derive(Clone, Debug, Serialize)]
pub struct Order {
    request: Value,
    /// The default is the user's for that kind, or the only one that is ready.
    pub provider: Option<String>,
    /// The default is the provider's.
    pub model: Option<String>,
    /// With the same id again in this session, the first job is returned. The default is this call's own.
    pub request_id: Option<String>,
}

impl Order {
    /// What the tool was called with.
    pub fn new(MediaInputs(request): MediaInputs) -> Self {
        Self { request, provider: None, model: None, request_id: None }
    }

    /// Speech, which is all that a tool without [`MediaInputs`] may ask for.
    pub fn speech(request: SpeechRequest) -> Self {
        Self::new(MediaInputs(json!(Request::Tts(request))))
    }

    /// Starts the job, and waits up to 15 seconds for it. It then goes on by itself.
    pub fn generate(&self) -> Result<Job> {
        ask(wit::generate, &json!(self))
    }

    /// Starts the job, and returns at once.
    pub fn start(&self) -> Result<Job> {
        let mut order = json!(self);
        order["execution"] = "background".into();
        ask(wit::generate, &order)
    }
}

/// One of this plugin's jobs in this session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are Kiki's")]
pub struct Job {
    pub job_id: String,
    pub state: State,
    pub artifacts: Vec<SavedArtifact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// Its other keys, such as `can_resume` and `usage`.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

/// How far a [`Job`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the cases are Kiki's")]
pub enum State {
    Running,
    Pending,
    Succeeded,
    Partial,
    Failed,
    Unknown,
    Stopped,
}

/// A file that a job made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedArtifact {
    /// A [message](crate::messages::Attachment) and a later request take this.
    pub file_id: String,
    /// Its other keys, such as `name`, `mime` and `bytes`.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

/// The job as it is now.
pub fn job(id: &str) -> Result<Job> {
    ask(wit::manage, &json!({"action": "get", "job_id": id}))
}

/// Stops the job, and asks its provider to stop.
pub fn cancel(id: &str) -> Result<Job> {
    ask(wit::manage, &json!({"action": "cancel", "job_id": id}))
}

/// Polls the job's handle again, and waits as [`Order::generate`] does. Nothing is submitted.
pub fn resume(id: &str) -> Result<Job> {
    ask(wit::manage, &json!({"action": "resume", "job_id": id}))
}

/// Any errand of Kiki's `context.media.media`, such as `{"action": "voices", "provider": ID}`.
pub fn manage(errand: &Value) -> Result<Value> {
    ask(wit::manage, errand)
}

fn ask<T: DeserializeOwned>(host: fn(&str) -> Result<String, String>, input: &Value) -> Result<T> {
    ensure!(IN_SANDBOX, "a native test has no host to make media");
    let answer = host(&input.to_string()).map_err(Error::msg)?;
    serde_json::from_str(&answer).context("the host's answer is not usable")
}
