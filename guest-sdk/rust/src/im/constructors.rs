//! Short ways to make the contract's records. Their fields are public, for the rest.

use std::time::Duration;

use super::{
    Account, Batch, Callback, ChatKind, Delivery, Event, Happening, Identity, Media, Message,
    NO_TOPIC, Operation, Part, PartKind, Receipt, Report, Trouble,
};
use crate::text::cut;

const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
const MAX_MEDIA_NAME: usize = 1024;
const MAX_MEDIA_TYPE: usize = 128;

impl Account {
    /// With no targets.
    pub fn new(id: impl Into<String>) -> Self {
        Self { account_id: id.into(), listener_account_id: None, targets: Vec::new() }
    }
}

impl Identity {
    /// Outside any topic, in a chat of unknown kind, with no names.
    pub fn new(chat_id: impl Into<String>, sender_id: impl Into<String>) -> Self {
        Self {
            chat_id: chat_id.into(),
            sender_id: sender_id.into(),
            topic_id: NO_TOPIC.into(),
            chat_kind: None,
            chat_title: None,
            sender_name: None,
            topic_title: None,
        }
    }

    /// In a chat of the account and one person.
    pub fn private(chat_id: impl Into<String>, sender_id: impl Into<String>) -> Self {
        Self { chat_kind: Some(ChatKind::Private), ..Self::new(chat_id, sender_id) }
    }

    /// In a group.
    pub fn group(chat_id: impl Into<String>, sender_id: impl Into<String>) -> Self {
        Self { chat_kind: Some(ChatKind::Group), ..Self::new(chat_id, sender_id) }
    }

    /// The thread or topic, if it is in one.
    pub fn topic(&self) -> Option<&str> {
        Some(self.topic_id.as_str()).filter(|topic| *topic != NO_TOPIC)
    }
}

impl Media {
    /// A sender chooses the name and the type, so those that the host would refuse are mended.
    pub fn new(name: impl Into<String>, media_type: impl Into<String>, bytes: Vec<u8>) -> Self {
        let fit = |text: String, units, default: &str| {
            if text.trim().is_empty() { default.into() } else { cut(text, units) }
        };
        Self {
            name: fit(name.into(), MAX_MEDIA_NAME, "file"),
            media_type: fit(media_type.into(), MAX_MEDIA_TYPE, "application/octet-stream"),
            bytes,
        }
    }
}

impl Part {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::unavailable(PartKind::Text, text)
    }

    /// A text that the sender passes on and did not write. It is never taken for their own word.
    pub fn quote(text: impl Into<String>) -> Self {
        Self::unavailable(PartKind::Quote, text)
    }

    /// A file.
    pub fn media(kind: PartKind, media: Media) -> Self {
        Self { kind, text: None, media: Some(media), too_large: false }
    }

    /// A file without its bytes, for [`Inbox`](super::Inbox) to download or for a page of history.
    pub fn remote(kind: PartKind, name: impl Into<String>, media_type: impl Into<String>) -> Self {
        Self::media(kind, Media::new(name, media_type, Vec::new()))
    }

    /// A file that cannot be had. `text` gives its name and the reason.
    pub fn unavailable(kind: PartKind, text: impl Into<String>) -> Self {
        Self { kind, text: Some(text.into()), media: None, too_large: false }
    }

    /// A file over the adapter's limit, for which the host refuses the whole message.
    pub fn too_large(kind: PartKind) -> Self {
        Self { too_large: true, ..Self::unavailable(kind, "The file is too large.") }
    }
}

impl Message {
    /// A new message from somebody else, with no time, mention or quotation.
    pub fn new(id: impl Into<String>, identity: Identity, parts: impl Into<Vec<Part>>) -> Self {
        Self {
            source_message_id: Some(id.into()),
            operation: Operation::Create,
            identity,
            parts: parts.into(),
            is_self: false,
            timestamp: None,
            mentioned: false,
            mention_ids: Vec::new(),
            reply_to_message_id: None,
        }
    }

    /// The new parts of the message `id`.
    pub fn edit(id: impl Into<String>, identity: Identity, parts: impl Into<Vec<Part>>) -> Self {
        Self { operation: Operation::Edit, ..Self::new(id, identity, parts) }
    }

    /// The withdrawal of the message `id`.
    pub fn retraction(id: impl Into<String>, identity: Identity) -> Self {
        Self { operation: Operation::Retract, ..Self::new(id, identity, []) }
    }
}

impl From<Message> for Happening {
    fn from(message: Message) -> Self {
        Self::Message(message)
    }
}

impl From<Callback> for Happening {
    fn from(callback: Callback) -> Self {
        Self::Callback(callback)
    }
}

impl Event {
    /// A [`Message`] or a [`Callback`]. `id` must be the same whenever it is given again.
    pub fn new(id: impl Into<String>, happening: impl Into<Happening>) -> Self {
        Self { event_id: id.into(), happening: happening.into() }
    }
}

impl Report {
    /// Trouble with the event `event_id`, which is hashed so that the report shows nothing of it.
    pub fn failed(event_id: &str, code: Trouble) -> Self {
        // FNV-1a, since it must not change with the compiler.
        let hash = event_id.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        Self { recovered: false, source_id: format!("{hash:016x}"), code }
    }

    /// Clears what [`failed`](Self::failed) reported.
    pub fn recovered(event_id: &str, code: Trouble) -> Self {
        Self { recovered: true, ..Self::failed(event_id, code) }
    }
}

impl Batch {
    /// With no reports, and the cursor as it was.
    pub fn new(events: impl Into<Vec<Event>>) -> Self {
        Self { events: events.into(), reports: Vec::new(), cursor: None }
    }

    /// Says where to go on from, once these events are stored.
    #[must_use]
    pub fn with_cursor(self, cursor: impl Into<String>) -> Self {
        Self { cursor: Some(cursor.into()), ..self }
    }
}

impl Receipt {
    /// The platform took it, and gave it these ids.
    pub fn delivered(message_ids: impl IntoIterator<Item = String>) -> Self {
        Self {
            message_ids: message_ids.into_iter().collect(),
            ..Self::of(Delivery::Delivered, None)
        }
    }

    /// The platform surely did not take it.
    pub fn failed(detail: impl Into<String>) -> Self {
        Self::of(Delivery::Failed, Some(detail.into()))
    }

    /// The platform refused it for its rate, and named a `pause`. The host tries again after that,
    /// unless it is over a minute.
    pub fn rate_limited(detail: impl Into<String>, pause: Duration) -> Self {
        let retry_after_ms = (pause <= MAX_RETRY_AFTER).then_some(pause.as_millis() as u32);
        Self { retry_after_ms, ..Self::failed(detail) }
    }

    /// The platform may have taken it, so it is never sent again.
    pub fn unknown(detail: impl Into<String>) -> Self {
        Self::of(Delivery::Unknown, Some(detail.into()))
    }

    /// Nothing was sent, since the platform cannot show `what`.
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self { unsupported: vec![what.into()], ..Self::of(Delivery::Unsupported, None) }
    }

    /// Says that `what` was left out, which makes a delivery partial.
    #[must_use]
    pub fn without(mut self, what: impl Into<String>) -> Self {
        if self.status == Delivery::Delivered {
            self.status = Delivery::Partial;
        }
        self.unsupported.push(what.into());
        self
    }

    /// For a request that got no response: `failed` if it never left, and otherwise `unknown`.
    #[cfg(feature = "http")]
    pub fn unanswered(error: &crate::Error) -> Self {
        let detail = format!("{error:#}");
        if crate::http::was_never_sent(error) {
            Self::failed(detail)
        } else {
            Self::unknown(detail)
        }
    }

    fn of(status: Delivery, detail: Option<String>) -> Self {
        let (message_ids, unsupported) = (Vec::new(), Vec::new());
        Self { status, message_ids, unsupported, detail, retry_after_ms: None }
    }
}
