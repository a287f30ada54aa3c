//! A plugin's life: review, preview, install, update, roll back and remove.

use axum::extract::State;
use plugpen_host::manage::{Plan, Summary};
use plugpen_host::{Error, Host, Preview, Wanted};
use plugpen_review::Report;
use schemars::JsonSchema;
use serde::Deserialize;

use super::api::Api;
use super::extract::{Body, Id, Path, Plugin};
use super::reply::{Data, Done, Failure, Reply, done};

pub(super) fn routes(api: Api) -> Api {
    api.post("/review", review, "Say what a source can reach and what is suspicious in it")
        .post("/plugins:preview", preview, "Say what installing a source would add and allow")
        .post("/plugins", install, "Install or update to what was previewed")
        .post("/plugins/{id}:preview-update", preview_update, "Preview what its source holds now")
        .post("/plugins/{id}:update", update, "Update to what was previewed")
        .post("/plugins/{id}:rollback", roll_back, "Go back to the version before the last update")
        .post("/plugins/{id}:remove", remove, "Remove a plugin")
        .post("/plugins/{id}:install-prerequisite", prerequisite, "Have an entry get a program")
        .post("/plugins:reload", reload, "Make every server read the installed copies again")
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    #[serde(flatten)]
    wanted: Wanted,
    /// An older source, or `installed:ID`.
    against: Option<String>,
}

async fn review(State(host): State<Host>, Body(asked): Body<Review>) -> Reply<Report> {
    let against = match asked.against {
        Some(older) => Some(host.anchor(older.into()).await?),
        None => None,
    };
    Ok(Data(host.review(host.anchor(asked.wanted).await?, against, None).await?))
}

async fn fetch(host: &Host, wanted: Wanted) -> Result<Preview, Error> {
    host.preview(host.anchor(wanted).await?).await
}

async fn preview(State(host): State<Host>, Body(wanted): Body<Wanted>) -> Reply<Plan> {
    Ok(Data(host.plan(fetch(&host, wanted).await?).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Agreement {
    /// The plan's.
    fingerprint: String,
    /// Whether the user agrees to what the plan needs.
    #[serde(default)]
    consent: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Install {
    #[serde(flatten)]
    wanted: Wanted,
    #[serde(flatten)]
    agreement: Agreement,
    /// Also turn it on.
    #[serde(default)]
    default_enabled: bool,
}

async fn install(State(host): State<Host>, Body(asked): Body<Install>) -> Reply<Summary> {
    let (preview, agreement) = (fetch(&host, asked.wanted).await?, asked.agreement);
    let id = preview.metadata.id.to_string();
    host.install_as_planned(preview, &agreement.fingerprint, agreement.consent)?;
    if asked.default_enabled {
        host.set_enabled(&id, true)?;
    }
    Ok(Data(host.summary(&id)?))
}

async fn preview_update(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Plan> {
    Ok(Data(host.plan(host.preview_update(&id).await?).await?))
}

async fn update(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(Agreement { fingerprint, consent }): Body<Agreement>,
) -> Reply<Summary> {
    let preview = host.preview_update(&id).await?;
    host.install_as_planned(preview, &fingerprint, consent)?;
    Ok(Data(host.summary(&id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RollbackRequest {
    /// Only if the earlier copy is still the one with this digest.
    digest: Option<String>,
}

async fn roll_back(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(RollbackRequest { digest }): Body<RollbackRequest>,
) -> Reply<Done> {
    done(host.rollback_as_shown(&id, digest.as_deref()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Removal {
    /// Also delete its settings, secrets, storage and log, even if it was removed earlier.
    #[serde(default)]
    delete_data: bool,
}

async fn remove(
    State(host): State<Host>,
    Path(Id { id }): Path<Id>,
    Body(Removal { delete_data }): Body<Removal>,
) -> Reply<Done> {
    let removed = if delete_data { host.purge(&id).await } else { host.remove(&id) };
    done(Ok(removed.map_err(Failure::of_plugin)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PrerequisiteRequest {
    id: String,
    /// Whether the user agrees that the entry downloads and installs a program.
    #[serde(default)]
    consent: bool,
}

async fn prerequisite(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(asked): Body<PrerequisiteRequest>,
) -> Reply<Done> {
    if !asked.consent {
        return Err(Failure::invalid(
            "nothing was installed; ask the user, and send \"consent\": true if they agree",
        ));
    }
    done(host.install_prerequisite(&id, &asked.id).await.map(drop))
}

async fn reload(State(host): State<Host>) -> Reply<Done> {
    done(host.reload())
}
