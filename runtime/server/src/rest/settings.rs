//! Settings. A secret can be written and never read.

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::manage::Form;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::api::Api;
use super::extract::{Body, Plugin};
use super::reply::{Data, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/plugins/{id}/settings", show, "Show a plugin's settings, less its secrets").post(
        "/plugins/{id}/settings",
        save,
        "Save all of these settings, or none",
    )
}

async fn show(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Form> {
    Ok(Data(host.form(&id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SettingsChange {
    /// `null` removes, and other settings stay.
    values: Map<String, Value>,
}

async fn save(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(SettingsChange { values }): Body<SettingsChange>,
) -> Reply<Form> {
    Ok(Data(host.submit_form(&id, &values)?))
}
