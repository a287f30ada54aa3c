//! IM adapters' connections, and the chats that are bound.

use axum::extract::State;
use plugpen_host::im::{AdapterInfo, BindRequest, Binding, LinkStatus, Target};
use plugpen_host::{Consent, Host};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::extract::{Body, Query};
use super::reply::{Data, Done, Reply, done};

pub(super) fn routes(api: Api) -> Api {
    api.get("/im/adapters", adapters, "List the adapters, their connections and their bindings")
        .get("/im/targets", targets, "Show who has written in which chat")
        .post("/im/connect", connect, "Keep an adapter connected, and say how the first try ends")
        .post("/im/disconnect", disconnect, "End an adapter's connection")
        .post("/im/bind", bind, "Bind a chat to a session")
        .post("/im/unbind", unbind, "Unbind a chat")
}

#[derive(Serialize, JsonSchema)]
struct Adapters {
    adapters: Vec<AdapterInfo>,
}

async fn adapters(State(host): State<Host>) -> Reply<Adapters> {
    Ok(Data(Adapters { adapters: host.im_adapters().await? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TargetQuery {
    /// Only this adapter's.
    adapter: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ChatTargets {
    targets: Vec<Target>,
}

async fn targets(State(host): State<Host>, Query(query): Query<TargetQuery>) -> Reply<ChatTargets> {
    Ok(Data(ChatTargets { targets: host.chat_targets(query.adapter.as_deref())? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Connection {
    /// `PLUGIN/ADAPTER`.
    adapter: String,
}

async fn connect(State(host): State<Host>, Body(asked): Body<Connection>) -> Reply<LinkStatus> {
    Ok(Data(host.connect_adapter(&asked.adapter).await?.1))
}

async fn disconnect(State(host): State<Host>, Body(asked): Body<Connection>) -> Reply<Done> {
    done(host.disconnect_adapter(&asked.adapter).await.map(drop))
}

// A misspelt key that narrows a binding must not leave it wide.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Bind {
    #[serde(flatten)]
    request: BindRequest,
    session: String,
    /// Whether the user agrees that the adapter can drive the agent.
    #[serde(default)]
    trust: bool,
}

#[derive(Serialize, JsonSchema)]
struct Bound {
    binding: Binding,
    /// This chat's earlier binding to this session.
    replaces: Option<Binding>,
}

async fn bind(State(host): State<Host>, Body(asked): Body<Bind>) -> Reply<Bound> {
    let binding = host.for_session(&asked.session)?.propose_binding(asked.request)?;
    let consent = if asked.trust { Consent::Trusted } else { Consent::NotGiven };
    Ok(Data(Bound { replaces: host.bind(binding.clone(), consent)?, binding }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Unbind {
    adapter: String,
    chat: String,
    /// The default is all of its sessions.
    session: Option<String>,
    /// Erase its records too.
    #[serde(default)]
    purge: bool,
}

#[derive(Serialize, JsonSchema)]
struct Unbound {
    removed: Vec<Binding>,
}

async fn unbind(State(host): State<Host>, Body(asked): Body<Unbind>) -> Reply<Unbound> {
    let Unbind { adapter, chat, session, purge } = asked;
    Ok(Data(Unbound { removed: host.unbind(&adapter, &chat, session.as_deref(), purge)? }))
}
