//! A chat's message, as it is kept and shown.

use jiff::Timestamp;
use plugpen_sandbox::im::{Identity, Media, Message, Operation, PartKind};
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// What somebody wrote. All of it is their word, or the adapter's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatMessage {
    /// The platform's id of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_message_id: Option<String>,
    /// Where it is, and whose.
    pub identity: Identity,
    /// In their order. A retracted message has none.
    pub parts: Vec<MessagePart>,
    /// The account itself sent it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_self: bool,
    /// The platform's time, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<u64>,
    /// It mentions the account.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mentioned: bool,
    /// Whom it mentions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mention_ids: Vec<String>,
    /// What it replies to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to_message_id: Option<String>,
    /// Its sender has changed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    /// It was taken back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retracted: bool,
}

/// One part of a message. An attachment with no `file` could not be had, and `text` says why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessagePart {
    /// What it is.
    pub kind: PartKind,
    /// Its text, or an attachment's caption.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<ChatFile>,
}

/// An attachment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatFile {
    /// The `file_id` by which its session can send it. One in a platform's history has none.
    pub id: Option<String>,
    /// As its sender gave it.
    pub name: String,
    /// As its sender gave it.
    pub media_type: String,
    /// In bytes.
    pub size: usize,
}

/// A message in a session's history.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatRecord {
    /// The [binding](super::Binding::channel) that it came through.
    pub channel: String,
    /// When it was recorded. One from a platform's history has no such time.
    pub received_at: Option<Timestamp>,
    /// Its texts and captions, a line apart.
    pub text: String,
    /// The message.
    #[serde(flatten)]
    pub message: ChatMessage,
}

impl ChatMessage {
    /// `keep` gives each attachment its id.
    pub(super) fn new(
        message: Message,
        mut keep: impl FnMut(&Media) -> Result<Option<String>>,
    ) -> Result<Self> {
        let retracted = message.operation == Operation::Retract;
        let parts = message.parts.into_iter().filter(|_| !retracted).map(|part| {
            let file = part.media.map(|media| {
                let (id, Media { name, media_type, bytes }) = (keep(&media)?, media);
                Ok::<_, crate::Error>(ChatFile { id, name, media_type, size: bytes.len() })
            });
            Ok(MessagePart { kind: part.kind, text: part.text, file: file.transpose()? })
        });
        Ok(Self {
            parts: parts.collect::<Result<_>>()?,
            source_message_id: message.source_message_id,
            identity: message.identity,
            is_self: message.is_self,
            timestamp: message.timestamp,
            mentioned: message.mentioned,
            mention_ids: message.mention_ids,
            reply_to_message_id: message.reply_to_message_id,
            edited: message.operation == Operation::Edit,
            retracted,
        })
    }

    /// Its texts and captions, a line apart.
    pub fn text(&self) -> String {
        let texts =
            self.parts.iter().filter(|part| part.kind == PartKind::Text || part.file.is_some());
        texts.filter_map(|part| part.text.as_deref()).collect::<Vec<_>>().join("\n")
    }

    /// Applies an edit or a retraction. An edit with no attachment changes only the words.
    pub(super) fn revise(&mut self, revision: &Self) {
        let is_attachment = |part: &MessagePart| part.kind != PartKind::Text;
        let keeps_attachments = revision.edited && !revision.parts.iter().any(is_attachment);
        self.parts.retain(|part| keeps_attachments && is_attachment(part));
        self.parts.splice(..0, revision.parts.iter().cloned());
        (self.edited, self.retracted) = (revision.edited, revision.retracted);
    }
}

impl ChatRecord {
    pub(super) fn new(
        channel: String,
        received_at: Option<Timestamp>,
        message: ChatMessage,
    ) -> Self {
        Self { channel, received_at, text: message.text(), message }
    }
}

/// For one of the open kinds that adapters send, or a media type.
pub(super) fn attachment_kind(name: &str) -> PartKind {
    match name.split('/').next() {
        Some("image") => PartKind::Image,
        Some("audio" | "voice") => PartKind::Audio,
        Some("video") => PartKind::Video,
        _ => PartKind::File,
    }
}
