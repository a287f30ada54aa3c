//! What a plugin can reach, and the user's changes to that.

use axum::extract::State;
use plugpen_host::manage::ReachInfo;
use plugpen_host::{Effect, Host, Permission, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use super::api::Api;
use super::extract::{Body, Plugin};
use super::reply::{Data, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/plugins/{id}/reach", reach, "Say what a plugin can reach in this workspace")
        .post("/plugins/{id}/grants", change, "Grant or revoke one permission")
        .post("/plugins/{id}/grants/reset", reset, "Forget the grants and revocations of a scope")
}

/// Where a grant holds.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GrantScope {
    #[default]
    Global,
    Workspace,
}

impl From<GrantScope> for Scope {
    fn from(scope: GrantScope) -> Self {
        match scope {
            GrantScope::Global => Self::Global,
            GrantScope::Workspace => Self::Workspace,
        }
    }
}

async fn reach(State(host): State<Host>, Plugin(id): Plugin) -> Reply<ReachInfo> {
    Ok(Data(host.reach(&id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GrantChange {
    effect: Effect,
    permission: Permission,
    #[serde(default)]
    scope: GrantScope,
}

async fn change(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(GrantChange { effect, permission, scope }): Body<GrantChange>,
) -> Reply<ReachInfo> {
    match effect {
        Effect::Grant => host.grant(&id, permission, scope.into()),
        Effect::Revoke => host.revoke(&id, permission, scope.into()),
    }?;
    Ok(Data(host.reach(&id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GrantReset {
    #[serde(default)]
    scope: GrantScope,
}

async fn reset(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(GrantReset { scope }): Body<GrantReset>,
) -> Reply<ReachInfo> {
    host.reset_rules(&id, scope.into())?;
    Ok(Data(host.reach(&id)?))
}
