//! What plugins add to a manager: panels and themes.

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::manage::{Bridge, PanelInfo, Themes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Api;
use super::extract::{Body, Path};
use super::reply::{Data, Failure, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/plugins/panels", list, "List the panels of the plugins that are on")
        .get("/plugins/{id}/panels/{panel}/document", document, "Get a panel's page, whole")
        .post("/plugins/{id}/panels/{panel}/bridge", bridge, "Answer a panel's page")
        .get("/themes", themes, "List the themes of the plugins that are on")
}

#[derive(Serialize, JsonSchema)]
struct Panels {
    panels: Vec<PanelInfo>,
}

async fn list(State(host): State<Host>) -> Reply<Panels> {
    Ok(Data(Panels { panels: host.panels()? }))
}

#[derive(Deserialize, JsonSchema)]
struct PanelPath {
    id: String,
    panel: String,
}

#[derive(Serialize, JsonSchema)]
struct PanelDocument {
    html: String,
    /// The `sandbox` attribute of the frame that it must be shown in.
    sandbox: &'static str,
}

async fn document(State(host): State<Host>, Path(path): Path<PanelPath>) -> Reply<PanelDocument> {
    let html = host.panel_document(&path.id, &path.panel).map_err(Failure::of_plugin)?;
    Ok(Data(PanelDocument { html, sandbox: "allow-scripts" }))
}

#[derive(Serialize, JsonSchema)]
struct BridgeAnswer {
    result: Value,
}

async fn bridge(
    State(host): State<Host>,
    Path(PanelPath { id, panel }): Path<PanelPath>,
    Body(request): Body<Bridge>,
) -> Reply<BridgeAnswer> {
    let result = host.bridge(&id, &panel, request).await.map_err(Failure::of_plugin)?;
    Ok(Data(BridgeAnswer { result }))
}

async fn themes(State(host): State<Host>) -> Reply<Themes> {
    Ok(Data(host.themes()?))
}
