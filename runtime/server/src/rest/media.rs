//! Media sources and jobs.

use std::collections::BTreeMap;

use axum::extract::State;
use plugpen_host::media::{Job, MediaKind, Order, SourceInfo, Switch};
use plugpen_host::{Error, Host};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::api::Api;
use super::extract::{Body, Id, Limit, Path, Query};
use super::reply::{Data, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/media/sources", sources, "List the sources, less their secrets")
        .post("/media/sources", configure, "Save a source's settings, or switch it")
        .post("/media/defaults", set_default, "Choose the provider for a kind of request")
        .get("/media/models", models, "Ask a provider for its models")
        .get("/media/voices", voices, "Ask a provider for its voices")
        .get("/media/jobs", jobs, "List the latest jobs")
        .post("/media/jobs", generate, "Start a job")
        .get("/media/jobs/{id}", job, "Show a job")
        .post("/media/jobs/{id}/cancel", cancel, "Stop a job, and ask its provider to stop")
        .post("/media/jobs/{id}/resume", resume, "Poll a job again, and submit nothing")
        .post("/media/jobs/{id}/remove", remove, "Delete a finished job and its files")
}

#[derive(Serialize, JsonSchema)]
struct MediaSources {
    sources: Vec<SourceInfo>,
    /// Why any plugin's are missing.
    problems: Vec<String>,
}

async fn sources(State(host): State<Host>) -> Reply<MediaSources> {
    let (sources, problems) = host.media_sources()?;
    Ok(Data(MediaSources { sources, problems }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SourceChange {
    source: String,
    /// `null` removes, and other settings stay.
    #[serde(default)]
    values: Map<String, Value>,
    switch: Option<Switch>,
}

async fn configure(State(host): State<Host>, Body(asked): Body<SourceChange>) -> Reply<SourceInfo> {
    let (id, mut refused) = (host.media_source(&asked.source)?.id, BTreeMap::new());
    let mut has_stranger = false;
    for (key, value) in asked.values {
        let typed = match value {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        };
        match host.set_media_setting(&id, &key, typed.as_deref()) {
            Err(Error::Invalid(problem)) => drop(refused.insert(key, problem)),
            // Each of many strangers would repeat the whole list of settings.
            Err(Error::NotFound(problem)) if !std::mem::replace(&mut has_stranger, true) => {
                refused.insert(key, problem);
            }
            Err(Error::NotFound(_)) => {}
            other => other?,
        }
    }
    if !refused.is_empty() {
        return Err(Error::Refused(refused).into());
    }
    asked.switch.into_iter().try_for_each(|switch| host.switch_media_source(&id, switch))?;
    Ok(Data(host.media_source(&id)?))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MediaDefault {
    kind: MediaKind,
    /// Without one, there is no default.
    provider: Option<String>,
}

async fn set_default(
    State(host): State<Host>,
    Body(MediaDefault { kind, provider }): Body<MediaDefault>,
) -> Reply<MediaDefault> {
    let provider = host.set_default_media_provider(kind, provider.as_deref())?;
    Ok(Data(MediaDefault { kind, provider }))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProviderQuery {
    provider: String,
    model: Option<String>,
    language: Option<String>,
    cursor: Option<String>,
}

async fn models(State(host): State<Host>, Query(query): Query<ProviderQuery>) -> Reply<Value> {
    Ok(Data(host.media_models(&query.provider, json!(query)).await?))
}

async fn voices(State(host): State<Host>, Query(query): Query<ProviderQuery>) -> Reply<Value> {
    Ok(Data(host.media_voices(&query.provider, json!(query)).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JobQuery {
    /// The default is every session.
    session: Option<String>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
struct Jobs {
    jobs: Vec<Job>,
}

async fn jobs(State(host): State<Host>, Query(query): Query<JobQuery>) -> Reply<Jobs> {
    Ok(Data(Jobs { jobs: host.media_jobs(query.session.as_deref(), query.limit.0 as u32).await? }))
}

async fn generate(State(host): State<Host>, Body(order): Body<Order>) -> Reply<Job> {
    Ok(Data(host.start_media_job(order).await?))
}

async fn job(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Job> {
    Ok(Data(host.media_job(&id).await?))
}

async fn cancel(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Job> {
    Ok(Data(host.cancel_media_job(&id).await?))
}

async fn resume(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Job> {
    Ok(Data(host.resume_media_job(&id).await?))
}

async fn remove(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Job> {
    Ok(Data(host.remove_media_job(&id).await?))
}
