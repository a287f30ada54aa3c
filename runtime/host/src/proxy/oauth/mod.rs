//! OAuth for remote servers, as a public client with PKCE.
//!
//! An authorization server is usually at another origin than the MCP server, and is known only
//! from its metadata. So it may be any public one over TLS. A non-public one must be granted.

mod callback;
mod discovery;
mod login;
mod tokens;

use plugpen_sandbox::{Audience, Network};
use serde::de::DeserializeOwned;

pub use self::login::Login;
pub(super) use self::tokens::Tokens;
use super::fault::Fault;
use super::web::{Draft, body};

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);

/// The status, and the body if it is a `T`.
async fn exchange<T: DeserializeOwned>(
    network: &Network,
    draft: Draft,
) -> Result<(u16, Option<T>), Fault> {
    let draft = draft.header("accept", "application/json");
    let exchanging = async {
        let response = draft.send(network, Audience::Public, None).await?;
        let status = response.status().as_u16();
        Ok((status, serde_json::from_slice(&body(response, MAX_DOCUMENT_BYTES).await?).ok()))
    };
    tokio::time::timeout(PATIENCE, exchanging).await.unwrap_or_else(|_| {
        Err(Fault::Limit(format!("fixed limit of {} s for a step of a login", PATIENCE.as_secs())))
    })
}

/// What an authorization server says is wrong.
fn complaint(answer: &serde_json::Value) -> String {
    let parts = ["error", "error_description"].map(|key| answer[key].as_str());
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

fn unusable(problem: impl std::fmt::Display) -> Fault {
    let problem = problem.to_string();
    Fault::Broken(format!(
        "cannot be logged in to: {}",
        plugpen_manifest::text::head(&problem, 2000)
    ))
}
