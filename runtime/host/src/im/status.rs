//! What the daemon can say of a connection.

use jiff::Timestamp;
use plugpen_sandbox::im::Trouble;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adapter::Received;
use crate::package::Digest;

const MAX_DIAGNOSTICS: usize = 32;

/// Where an adapter's connection stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionState {
    /// The user has not connected it.
    #[default]
    Disconnected,
    /// Its plugin cannot be used, or the daemon is not running.
    Stopped,
    /// It has not said who it is yet.
    Connecting,
    /// It sends, and listens if it is inbound.
    Connected,
    /// It is started again after a pause.
    Failed,
    /// Another adapter listens on its account. It starts again when that one stops.
    AccountInUse,
}

/// What the daemon knows of a connection.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LinkStatus {
    /// Where it stands.
    pub state: ConnectionState,
    /// Who it last was on its platform.
    pub account: Option<String>,
    /// Why it is not connected.
    pub problem: Option<String>,
    /// The latest messages that were not admitted, oldest first.
    pub diagnostics: Vec<Diagnostic>,
}

/// A message that was not admitted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChatDiagnostic")]
pub struct Diagnostic {
    /// Tells it from others, and says nothing of its content.
    pub source_id: String,
    /// What went wrong.
    pub code: Trouble,
    /// Why, if it was plugpen that refused it.
    pub detail: Option<String>,
    /// When.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

impl LinkStatus {
    pub(super) fn note_troubles(&mut self, received: &Received) {
        let diagnostics = &mut self.diagnostics;
        let opaque = |event: &str| Digest::of(event.as_bytes()).as_str()[..16].to_owned();
        if diagnostics.iter().any(|it| it.detail.is_some()) {
            for id in received.events.iter().map(|event| opaque(&event.event_id)) {
                diagnostics.retain(|known| known.source_id != id);
            }
        }
        let refused = received.refused.iter().map(|it| {
            (
                false,
                opaque(it.event_id.as_ref().unwrap_or(&it.reason)),
                it.code,
                Some(it.reason.clone()),
            )
        });
        let reported =
            received.reports.iter().map(|it| (it.recovered, it.source_id.clone(), it.code, None));
        for (recovered, source_id, code, detail) in refused.chain(reported) {
            diagnostics.retain(|known| (&known.source_id, known.code) != (&source_id, code));
            diagnostics.extend((!recovered).then(|| Diagnostic {
                source_id,
                code,
                detail,
                time: Timestamp::now(),
            }));
            diagnostics.drain(..diagnostics.len().saturating_sub(MAX_DIAGNOSTICS));
        }
    }
}
