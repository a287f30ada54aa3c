//! The marketplace, and recommendations.

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::manage::{Offer, Offers, Recommendations, Signals};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::extract::{Body, Id, Path, Query};
use super::reply::{Data, Done, Reply, done};

pub(super) fn routes(api: Api) -> Api {
    api.get("/plugins/marketplace", list, "List a marketplace beside what is installed")
        .post("/plugins/recommendations/match", recommend, "Find the entries that suit a task")
        .post("/plugins/{id}:dismiss-recommendation", dismiss, "Recommend an entry no more")
        .get("/workspaces/{id}/plugin-recommendations", of_project, "List what a project proposes")
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MarketplaceQuery {
    /// A URL, file or repository, in place of the configured one.
    source: Option<String>,
    /// Only entries with all of these words.
    #[serde(default)]
    search: String,
}

async fn list(State(host): State<Host>, Query(query): Query<MarketplaceQuery>) -> Reply<Offers> {
    Ok(Data(host.offers(query.source.as_deref(), &query.search).await?))
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    entries: Vec<Offer>,
}

async fn recommend(State(host): State<Host>, Body(signals): Body<Signals>) -> Reply<Matches> {
    Ok(Data(Matches { entries: host.recommend(&signals).await? }))
}

async fn dismiss(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Done> {
    done(host.dismiss_recommendation(&id))
}

async fn of_project(State(host): State<Host>, Path(Id { id }): Path<Id>) -> Reply<Recommendations> {
    Ok(Data(host.project_recommendations(&id)?))
}
