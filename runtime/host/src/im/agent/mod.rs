//! Drives the agent of one session.

use std::sync::Arc;

use super::{Agent, Hub};

/// Answers the session's turns until the future is dropped.
pub(super) async fn attend(_hub: Arc<Hub>, _session: String, _agent: Agent) {
    std::future::pending().await
}
