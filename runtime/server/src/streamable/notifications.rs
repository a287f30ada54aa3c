//! The stream that tells a client when to fetch a list again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use serde_json::json;
use tokio::time::timeout;

use super::sessions::Session;

/// Proxies close a stream that is silent for longer, usually after a minute.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: &str = ":\n\n";

pub(super) fn stream(session: Arc<Session>) -> Response {
    // The stream holds its session open.
    let state = (session.handler.later_changes(), session);
    let events = stream::unfold(state, |mut state| async move {
        let Ok(change) = timeout(KEEP_ALIVE, state.0.next()).await else {
            return Some((COMMENT.into(), state));
        };
        let (tools, texts) = change?;
        let lists = [("tools", tools), ("prompts", texts), ("resources", texts)];
        let events = lists.into_iter().filter(|(_, has_changed)| *has_changed).map(|(list, _)| {
            let method = format!("notifications/{list}/list_changed");
            format!("data: {}\n\n", json!({"jsonrpc": "2.0", "method": method}))
        });
        Some((events.collect::<String>(), state))
    });
    let events = stream::iter([COMMENT.to_owned()]).chain(events).map(Ok::<_, Infallible>);
    let headers = [
        (CONTENT_TYPE.as_str(), "text/event-stream"),
        (CACHE_CONTROL.as_str(), "no-cache"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(events)).into_response()
}
