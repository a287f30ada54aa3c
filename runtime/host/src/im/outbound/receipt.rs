//! What became of a send, in Kiki's shapes.

use plugpen_sandbox::im::{Delivery, Receipt};
use serde::{Deserialize, Serialize};

/// For one message, or for a batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SendReceipt {
    /// For a request with `messages`.
    Batch {
        /// In their order.
        messages: Vec<MessageReceipt>,
    },
    /// For any other.
    Single(MessageReceipt),
}

/// What became of one message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessageReceipt {
    /// Its place in a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// plugpen's own id of it.
    pub message_id: String,
    /// In a word.
    pub delivery: Fate,
    /// The channels that have all or some of it.
    pub delivered_to: Vec<String>,
    /// What each channel said.
    pub channels: Vec<ChannelReceipt>,
    /// Its files, each with `blob_id`, `path`, `title`, `mime_type` and `size`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<serde_json::Value>,
    /// Nothing was sent now, as this is the receipt of an earlier request with the same id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deduplicated: bool,
}

/// What became of a message, over all its channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It may have arrived, and is never sent again.
    Pending,
    /// A channel has it.
    Delivered,
    /// No channel has it.
    Undeliverable,
    /// Its sender gave up before its turn.
    Cancelled,
    /// An earlier message of its batch did not arrive.
    NotSent,
}

/// What became of a message in one chat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChannelReceipt {
    /// The [binding](crate::im::Binding::channel).
    pub channel_id: String,
    /// In a word.
    pub status: Delivery,
    /// The platform's ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub message_ids: Vec<String>,
    /// What the adapter cannot send.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsupported: Vec<String>,
    /// Why it was not delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl SendReceipt {
    pub(in crate::im) fn new(mut messages: Vec<MessageReceipt>, is_batch: bool) -> Self {
        match messages.pop_if(|_| !is_batch) {
            Some(only) => Self::Single(MessageReceipt { index: None, ..only }),
            None => Self::Batch { messages },
        }
    }

    /// Each message's.
    pub fn messages(&self) -> &[MessageReceipt] {
        match self {
            Self::Batch { messages } => messages,
            Self::Single(only) => std::slice::from_ref(only),
        }
    }

    /// Whether all of it has arrived in every channel.
    pub fn is_whole(&self) -> bool {
        self.messages().iter().all(|message| {
            message.delivery == Fate::Delivered
                && message.channels.iter().all(|channel| channel.status == Delivery::Delivered)
        })
    }
}

impl MessageReceipt {
    pub(super) fn settle(&mut self, channels: Vec<ChannelReceipt>) {
        let arrived = channels
            .iter()
            .filter(|it| matches!(it.status, Delivery::Delivered | Delivery::Partial));
        self.delivered_to = arrived.map(|channel| channel.channel_id.clone()).collect();
        self.delivery = match self.delivered_to.is_empty() {
            false => Fate::Delivered,
            true if channels.iter().any(|it| it.status == Delivery::Unknown) => Fate::Pending,
            true => Fate::Undeliverable,
        };
        self.channels = channels;
    }
}

impl ChannelReceipt {
    /// From the receipts of a message's pieces.
    pub(super) fn of(channel_id: String, pieces: Vec<Receipt>) -> Self {
        let has = |status| pieces.iter().any(|piece| piece.status == status);
        let status = match [Delivery::Unknown, Delivery::Failed, Delivery::Unsupported]
            .into_iter()
            .find(|it| has(*it))
        {
            None if !has(Delivery::Partial) => Delivery::Delivered,
            Some(worst) if !has(Delivery::Delivered) && !has(Delivery::Partial) => worst,
            _ => Delivery::Partial,
        };
        let (mut message_ids, mut unsupported, mut details) = (Vec::new(), Vec::new(), Vec::new());
        for piece in pieces {
            message_ids.extend(piece.message_ids);
            unsupported.extend(piece.unsupported);
            details.extend(piece.detail);
        }
        unsupported.dedup();
        details.dedup();
        let mut detail = Some(details.join("; ")).filter(|it| !it.is_empty());
        detail.iter_mut().for_each(plugpen_manifest::text::strip_tags);
        Self { channel_id, status, message_ids, unsupported, detail }
    }
}
