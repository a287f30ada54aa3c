//! What an adapter says of itself in the manifest.

use std::time::Duration;

use serde_json::{Value, json};

use super::MAX_INBOUND_BYTES;

/// An entry of `imAdapters`. It needs [`inbound`](Self::inbound), [`outbound`](Self::outbound) or both.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Definition {
    keys: Value,
    media: Vec<Value>,
}

impl Definition {
    /// `label` is what people call it.
    pub fn new(label: &str) -> Self {
        let keys = json!({
            "id": null,
            "label": label,
            "inbound": false,
            "outbound": false,
            "maxInboundBytes": MAX_INBOUND_BYTES,
        });
        Self { keys, media: Vec::new() }
    }

    /// It receives. `realm` names the protocol, in which an account can have only one listener.
    pub fn inbound(self, realm: &str) -> Self {
        self.with("inbound", true).with("listenerRealm", realm)
    }

    /// It sends.
    pub fn outbound(self) -> Self {
        self.with("outbound", true)
    }

    /// Lowers the limit on one incoming attachment from [`MAX_INBOUND_BYTES`].
    pub fn max_inbound_bytes(self, bytes: u32) -> Self {
        self.with("maxInboundBytes", bytes)
    }

    /// The most UTF-16 units that it can send as one message.
    pub fn text_limit(self, units: u32) -> Self {
        self.with("textLimit", units)
    }

    /// The pause that the host keeps between sends to one chat, of at most a minute.
    pub fn min_send_interval(self, pause: Duration) -> Self {
        self.with("minSendIntervalMs", u64::try_from(pause.as_millis()).unwrap_or(u64::MAX))
    }

    /// `send_text` heeds `message_id`.
    pub fn supports_edit(self) -> Self {
        self.with("supportsEdit", true)
    }

    /// `send_text` heeds `buttons`, and a press arrives as a callback.
    pub fn supports_buttons(self) -> Self {
        self.with("supportsButtons", true)
    }

    /// `send_text` heeds `mention_ids`.
    pub fn supports_mentions(self) -> Self {
        self.with("supportsMentions", true)
    }

    /// `send_text` heeds `reply_to_message_id`.
    pub fn supports_reply(self) -> Self {
        self.with("supportsReply", true)
    }

    /// It has `read_history`.
    pub fn supports_history(self) -> Self {
        self.with("supportsHistory", true)
    }

    /// `send_media` takes this kind of file.
    pub fn sends(mut self, capability: MediaCapability) -> Self {
        self.media.push(capability.0);
        self
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys[key] = value.into();
        self
    }

    pub(super) fn into_json(mut self, id: &str) -> Value {
        let media = std::mem::take(&mut self.media);
        self.with("id", id).with("mediaCapabilities", media).keys
    }
}

/// A kind of file that an adapter can send.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct MediaCapability(Value);

impl MediaCapability {
    /// `file`, `image`, `voice`, `audio` or `video`, of any type and size.
    pub fn new(kind: &str) -> Self {
        Self(json!({ "kind": kind }))
    }

    /// Only these types, such as `image/png`.
    pub fn mime_types(mut self, types: &[&str]) -> Self {
        self.0["mimeTypes"] = types.into();
        self
    }

    /// Only up to this size.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.0["maxBytes"] = bytes.into();
        self
    }

    /// A few words on how the platform shows it.
    pub fn rendering(mut self, rendering: &str) -> Self {
        self.0["rendering"] = rendering.into();
        self
    }
}
