//! Tools for the user's media sources. They see no file, no key and no network.

use plugpen_sdk::media::{self, Job, MediaInputs, Order, SpeechRequest, State};
use plugpen_sdk::messages::{Attachment, Receipt, Request};
use plugpen_sdk::schemars::JsonSchema;
use plugpen_sdk::serde_json::{Value, json};
use plugpen_sdk::{Json, Result, bail, export, tool};
use serde::{Deserialize, Serialize};

/// Make an image, a video or speech, which may cost money. It returns a job whose artifacts have a
/// `file_id`, which a message or another request can name. A job that is still running or pending
/// goes on by itself, so ask after it with `jobs`. If its state is unknown, ask the user before you
/// try again.
#[tool]
fn generate(
    /// What to make. A path must lie in the workspace.
    request: MediaInputs,
    /// Leave it out for the user's default.
    provider: Option<String>,
    /// One of the provider's models.
    model: Option<String>,
    /// With the same id again, the first job is returned and nothing is bought.
    request_id: Option<String>,
) -> Result<Json<Job>> {
    let mut order = Order::new(request);
    (order.provider, order.model, order.request_id) = (provider, model, request_id);
    unless_failed(order.generate()?).map(Json)
}

#[derive(Serialize)]
struct Spoken {
    job: Job,
    receipts: Vec<Receipt>,
}

/// Speak a text into the chats that are bound to this session, which may cost money. If the speech
/// is not ready yet, nothing is sent: call again with the same arguments.
#[tool]
fn say(
    /// What to say.
    text: String,
    /// One of the provider's voices.
    voice: String,
    /// With the same id again, nothing is bought or sent twice.
    request_id: String,
    /// Leave it out for the user's default.
    provider: Option<String>,
) -> Result<Json<Spoken>> {
    let mut order = Order::speech(SpeechRequest { text, voice, ..SpeechRequest::default() });
    (order.provider, order.request_id) = (provider, Some(request_id.clone()));
    let job = unless_failed(order.generate()?)?;
    let files = job.artifacts.iter().map(|it| Attachment::file_id(&it.file_id));
    let receipts = match job.state {
        State::Succeeded => Request::new(files).request_id(request_id).send()?,
        _ => Vec::new(),
    };
    Ok(Json(Spoken { job, receipts }))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(crate = "plugpen_sdk::schemars")]
enum Action {
    /// The providers, or the models of the one that is named.
    Capabilities,
    /// The voices of a provider.
    Voices,
    /// A job as it is now.
    Get,
    /// Stop a job. That promises no refund.
    Cancel,
    /// Poll a stopped job again. It buys nothing.
    Resume,
}

/// Find providers, models and voices, or look at, stop or resume a job.
#[tool]
fn jobs(
    action: Action,
    /// For capabilities and voices.
    provider: Option<String>,
    /// For get, cancel and resume.
    job_id: Option<String>,
    /// From the page before.
    cursor: Option<String>,
) -> Result<Json<Value>> {
    let errand =
        json!({"action": action, "provider": provider, "job_id": job_id, "cursor": cursor});
    media::manage(&errand).map(Json)
}

fn unless_failed(job: Job) -> Result<Job> {
    match job.state {
        State::Failed | State::Unknown => bail!("{}", json!(job)),
        _ => Ok(job),
    }
}

export!(generate, say, jobs);
