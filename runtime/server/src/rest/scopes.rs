//! Where plugins are on.

use axum::extract::State;
use plugpen_host::manage::{Choice, Places, Target, Usages};
use plugpen_host::{Host, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use super::api::Api;
use super::extract::{Body, Plugin, Query};
use super::reply::{Data, Done, Failure, Reply, done};

pub(super) fn routes(api: Api) -> Api {
    api.post("/plugins/{id}:enable", enable, "Turn a plugin on by default")
        .post("/plugins/{id}:disable", disable, "Turn a plugin off everywhere")
        .post("/plugins/{id}:reset", reset, "Leave a plugin off by default, but free to be chosen")
        .get("/workspaces", places, "List the known workspaces and sessions")
        .get("/plugins/usage", usage, "Say which plugins are on in a workspace or session")
        .post("/plugins/usage", choose, "Turn a plugin on or off in a workspace or session")
}

async fn enable(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Done> {
    done(host.set_enabled(&id, true))
}

async fn disable(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Done> {
    done(host.set_enabled(&id, false))
}

async fn reset(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Done> {
    done(host.switch(&id, Scope::Global, None))
}

async fn places(State(host): State<Host>) -> Reply<Places> {
    Ok(Data(host.places()?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UsageQuery {
    #[serde(flatten)]
    target: Target,
    /// Only this plugin's.
    plugin_id: Option<String>,
}

fn usages(host: &Host, target: Target, only: Option<&str>) -> Reply<Usages> {
    let mut usages = host.usages(target)?;
    usages.plugins.retain(|usage| only.is_none_or(|id| usage.id == id));
    Ok(Data(usages))
}

async fn usage(State(host): State<Host>, Query(query): Query<UsageQuery>) -> Reply<Usages> {
    usages(&host, query.target, query.plugin_id.as_deref())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UsageChange {
    target: Target,
    plugin_id: String,
    r#override: Choice,
    /// Reply with only this plugin's.
    #[serde(default)]
    brief: bool,
}

async fn choose(State(host): State<Host>, Body(change): Body<UsageChange>) -> Reply<Usages> {
    host.summary(&change.plugin_id).map_err(Failure::of_plugin)?;
    host.choose(&change.plugin_id, &change.target, change.r#override)?;
    usages(&host, change.target, change.brief.then_some(&change.plugin_id))
}
