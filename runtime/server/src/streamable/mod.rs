//! MCP over streamable HTTP. A request needs nothing from an earlier one, so any replica can take it.

mod cancellation;
mod notifications;
mod sessions;

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use plugpen_host::Host;
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ProtocolVersion, ServerJsonRpcMessage,
};
use serde_json::json;
use tokio::net::TcpListener;

use self::cancellation::Cancellations;
use self::sessions::{Session, Sessions};
use crate::calls::{Direct, Running, Started};
use crate::frames::{self, Frame};
use crate::http::{Gate, Refusal, Site, Token, only};

/// Where [`serve_http`] speaks MCP.
pub const MCP_PATH: &str = "/mcp";
/// MCP's header. Here it only tells one client's request ids from another's, so it never expires.
const CLIENT_HEADER: &str = "mcp-session-id";
const REVISION_HEADER: &str = "mcp-protocol-version";
const JSON: &str = "application/json";

struct Server {
    sessions: Sessions,
    cancellations: Cancellations,
}

/// Serves until `stop`, and then until the calls under way have been answered.
///
/// Every request needs `token`. Its `Host` must be loopback, the address it came in at, or in `names`.
pub async fn serve_http(
    host: Host,
    listener: TcpListener,
    token: Token,
    names: Vec<String>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let server =
        Arc::new(Server { sessions: Sessions::new(host), cancellations: Cancellations::default() });
    let missing =
        || async { Refusal::new(StatusCode::NOT_FOUND, format!("MCP is served at {MCP_PATH}")) };
    let routes = Router::new()
        .route(MCP_PATH, get(listen).post(post))
        .route("/health", get(health))
        .fallback(missing)
        // The gate has its own.
        .layer(DefaultBodyLimit::disable())
        .with_state(server.clone());
    let gate = Gate { token, names, opens_by_link: false };
    let site = Site { gate, routes, refuse: |_, refusal| refusal.into_response() };
    let stop = async {
        tokio::select! {
            () = stop => server.sessions.end_streams(),
            () = server.sessions.close_idle() => {}
        }
    };
    let served = site.serve(listener, stop).await;
    server.sessions.close_all().await;
    served
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = ErrorData::invalid_request(self.message, None);
        (self.status, Json(ServerJsonRpcMessage::error(error, None))).into_response()
    }
}

async fn health(State(server): State<Arc<Server>>) -> Response {
    match server.sessions.host().check_home() {
        Ok(()) => Json(json!({"status": "ok"})).into_response(),
        Err(error) => {
            let report = json!({"status": "failing", "message": error.to_string()});
            (StatusCode::SERVICE_UNAVAILABLE, Json(report)).into_response()
        }
    }
}

async fn listen(State(server): State<Arc<Server>>, head: Parts) -> Result<Response, Refusal> {
    if !began_with_initialize(&head) {
        let message = "this revision hears of changes through subscriptions/listen";
        return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    Ok(notifications::stream(server.sessions.of(&head)?))
}

async fn post(
    State(server): State<Arc<Server>>,
    mut head: Parts,
    body: Bytes,
) -> Result<Response, Refusal> {
    let session = server.sessions.of(&head)?;
    let is_json = only(&head, CONTENT_TYPE).is_some_and(|kind| kind.starts_with(JSON));
    let frame = (is_json && began_with_initialize(&head)).then(|| frames::parse(&body));
    let Some(Frame::Message(mut message)) = frame else {
        return Ok(through_rmcp(session, head, body).await);
    };
    let client = only(&head, CLIENT_HEADER);
    if let Some(mut running) = Running::direct(&session.host, &mut message) {
        if let (Some(client), ClientJsonRpcMessage::Request(request)) = (client, &message) {
            running.answer = server.cancellations.watch(client, &request.id, running.answer);
        }
        let mut call = Direct { message, running };
        if let Some(answer) = call.answer_before(std::future::pending()).await {
            return Ok(Json(answer).into_response());
        }
        head.extensions.insert(Started::new(call.running));
        return Ok(through_rmcp(session, head, body).await);
    }
    if let (Some(client), ClientJsonRpcMessage::Notification(sent)) = (client, &message)
        && let ClientNotification::CancelledNotification(cancelled) = &sent.notification
        && let Some(request) = &cancelled.params.request_id
    {
        server.cancellations.cancel(client, request);
    }
    let mut response = through_rmcp(session, head, body).await;
    if let ClientJsonRpcMessage::Request(sent) = &message
        && matches!(sent.request, ClientRequest::InitializeRequest(_))
        && let Some(id) = Token::random().ok().and_then(|id| id.reveal().parse().ok())
    {
        response.headers_mut().insert(CLIENT_HEADER, id);
    }
    Ok(response)
}

/// The later revisions have headers to check, and cancel by closing the stream. Those are rmcp's.
fn began_with_initialize(head: &Parts) -> bool {
    let mut known = ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str);
    let is_earlier = |given| given < ProtocolVersion::NO_INITIALIZE.as_str();
    !head.headers.contains_key(REVISION_HEADER)
        || only(head, REVISION_HEADER)
            .is_some_and(|given| is_earlier(given) && known.any(|it| it == given))
}

async fn through_rmcp(session: Arc<Session>, mut head: Parts, body: Bytes) -> Response {
    // Only a client that asks for progress or subscribes gets a stream, so none need say more.
    head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    // rmcp keeps the head for as long as the call runs, and so the session stays open.
    head.extensions.insert(session.clone());
    session.rmcp.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new)
}
