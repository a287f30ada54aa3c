//! The installed plugins, their commands and their MCP servers.

use std::sync::Arc;

use axum::extract::State;
use plugpen_host::Host;
use plugpen_host::manage::{Detail, Summary};
use plugpen_host::proxy::ServerInfo;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::extract::{Body, Plugin, Query};
use super::reply::{Data, Failure, Reply};

pub(super) fn routes(api: Api) -> Api {
    api.get("/plugins", list, "List the installed plugins")
        .get("/plugins/{id}", show, "Show all that is known of a plugin")
        .get("/plugins/{id}/icon", icon, "Get a plugin's icon")
        .get("/plugins/commands", commands, "List the commands of the plugins that are on")
        .get("/mcp/servers", servers, "List plugins' MCP servers, and start none")
        .post("/plugins/{id}/mcp", switch_server, "Turn one of a plugin's MCP servers on or off")
}

#[derive(Serialize, JsonSchema)]
struct Plugins {
    plugins: Vec<Summary>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    /// `false` leaves them out, and they are most of the reply.
    icons: Option<bool>,
}

async fn list(State(host): State<Host>, Query(query): Query<ListQuery>) -> Reply<Plugins> {
    let mut plugins = host.summaries()?;
    if query.icons == Some(false) {
        plugins.iter_mut().for_each(|plugin| plugin.icon = None);
    }
    Ok(Data(Plugins { plugins }))
}

#[derive(Serialize, JsonSchema)]
struct Icon {
    /// A `data:` URL.
    icon: Option<Arc<str>>,
}

async fn icon(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Icon> {
    Ok(Data(Icon { icon: host.summary(&id)?.icon }))
}

async fn show(State(host): State<Host>, Plugin(id): Plugin) -> Reply<Detail> {
    Ok(Data(host.detail(&id)?))
}

#[derive(Serialize, JsonSchema)]
struct Commands {
    commands: Vec<Command>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Command {
    plugin_id: String,
    name: String,
    description: String,
    prompt: String,
}

async fn commands(State(host): State<Host>) -> Reply<Commands> {
    let commands = host.command_templates()?.into_iter().filter_map(|template| {
        let (prompt, command) = (template.text?, template.command);
        let (plugin_id, name, description) = (command.plugin, command.name, command.description);
        Some(Command { plugin_id, name, description, prompt })
    });
    Ok(Data(Commands { commands: commands.collect() }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ServerQuery {
    /// Only this plugin's.
    plugin: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Servers {
    servers: Vec<ServerInfo>,
}

async fn servers(State(host): State<Host>, Query(query): Query<ServerQuery>) -> Reply<Servers> {
    let servers = host.servers(query.plugin.as_deref());
    Ok(Data(Servers { servers: servers.map_err(Failure::of_plugin)? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ServerSwitch {
    server: String,
    enabled: bool,
}

async fn switch_server(
    State(host): State<Host>,
    Plugin(id): Plugin,
    Body(ServerSwitch { server, enabled }): Body<ServerSwitch>,
) -> Reply<Servers> {
    host.set_server_enabled(&id, &server, enabled)?;
    Ok(Data(Servers { servers: host.servers(Some(&id))? }))
}
