//! Serves a [`Host`]'s tools, skills and commands over the Model Context Protocol, and its manager
//! over HTTP.
//!
//! Both are translation layers. MCP offers nothing that installs, enables or grants, and never tells
//! the model how a refusal could be lifted. [`serve_web`] does all of that, so it is for the user alone.

mod attachments;
mod calls;
mod frames;
mod handler;
mod history;
mod http;
mod page;
mod progress;
mod rest;
mod stdio;
mod streamable;
mod texts;

use std::io;

use plugpen_host::Host;
use rmcp::service::ServerInitializeError;

pub use crate::http::Token;
pub use crate::rest::serve_web;
pub use crate::streamable::{MCP_PATH, serve_http};

/// Serves on standard input and output until the input ends.
///
/// It speaks the revisions that begin with `initialize`, and the stateless one of 2026-07-28.
pub async fn serve_stdio(host: Host) -> io::Result<()> {
    let (changed, changes) = tokio::sync::watch::channel(());
    // It is dropped when the input ends, which ends the client's subscriptions too.
    let mut watching = tokio::task::JoinSet::new();
    watching.spawn(host.watch(move || changed.send_replace(())));
    let transport = stdio::Stdio::open(host.clone(), watching)?;
    match rmcp::serve_server(handler::Handler::new(host, changes), transport).await {
        Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(io::Error::other(error)),
    }
}
