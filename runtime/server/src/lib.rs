//! Serves a [`Host`]'s tools, skills and commands over the Model Context Protocol.
//!
//! This is a translation layer. It offers nothing that installs, enables or grants, and it never
//! tells the model how a refusal could be lifted.

mod attachments;
mod calls;
mod frames;
mod handler;
mod history;
mod http;
mod progress;
mod stdio;
mod texts;

use std::io;

use plugpen_host::Host;
use rmcp::service::ServerInitializeError;

pub use crate::http::Token;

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
