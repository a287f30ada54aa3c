//! The JSON of Kiki's adapters, read into the contract's types. An error completes "the adapter …".

use plugpen_manifest::bounds::length;
use plugpen_manifest::text;
use plugpen_sandbox::im::{
    self, Callback, Coverage, Delivery, Happening, HistoryEnd, HistoryPage, Identity, Media,
    Message, Operation, PartKind, Trouble,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::check;

/// Starts the reason for an event that the runner could not pass on.
pub(super) const OVERSIZED: &str = "the whole message was refused for its size";
/// The parser's message may quote a value of any length.
const MAX_PROBLEM_BYTES: usize = 300;

pub(super) fn read<T: DeserializeOwned>(what: &str, value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        format!("gave a malformed {what}: {}", text::head(&error.to_string(), MAX_PROBLEM_BYTES))
    })
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Message,
    Callback,
    #[serde(untagged)]
    Single(PartKind),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Event {
    event_id: String,
    identity: Identity,
    kind: Kind,
    pub cursor: Option<u64>,
    source_message_id: Option<String>,
    operation: Option<Operation>,
    #[serde(default)]
    is_self: bool,
    timestamp: Option<u64>,
    #[serde(default)]
    mentioned: bool,
    #[serde(default)]
    mention_ids: Vec<String>,
    reply_to_message_id: Option<String>,
    preview: Option<String>,
    parts: Option<Vec<Part>>,
    text: Option<String>,
    media: Option<Described>,
    #[serde(default)]
    too_large: bool,
    callback_data: Option<String>,
    callback_query_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Part {
    kind: PartKind,
    text: Option<String>,
    media: Option<Described>,
    #[serde(default)]
    too_large: bool,
}

/// The runner keeps the bytes until it is asked for them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Described {
    name: String,
    media_type: String,
    #[serde(rename = "bytes")]
    size: usize,
}

impl Event {
    /// Its media are empty. Those of a message that is too large to fetch are marked so.
    pub fn convert(self, most: usize) -> Result<im::Event, String> {
        self.preview.iter().try_for_each(|it| length("preview", it, check::MAX_SHORT_TEXT))?;
        let operation = self.operation.unwrap_or(Operation::Create);
        let Self { event_id, identity, text, media, too_large, .. } = self;
        let parts = match (self.kind, self.parts) {
            (Kind::Message, _)
                if operation != Operation::Create || self.source_message_id.is_none() =>
            {
                return Err(
                    "gave a whole message that has no sourceMessageId, or is not new".into()
                );
            }
            (Kind::Message, Some(parts)) if text.is_none() && media.is_none() && !too_large => {
                parts
            }
            (Kind::Message, _) | (_, Some(_)) => {
                return Err(
                    "must give `parts`, and only those, exactly when `kind` is \"message\"".into(),
                );
            }
            (Kind::Callback, None) => {
                let (data, query_id) =
                    (self.callback_data.unwrap_or_default(), self.callback_query_id);
                let happening = Happening::Callback(Callback { identity, data, query_id });
                return Ok(im::Event { event_id, happening });
            }
            (Kind::Single(_), None) if operation == Operation::Retract => Vec::new(),
            (Kind::Single(kind), None) => {
                // A single event may lack what a part must have.
                let stand_in = if kind == PartKind::Text { "" } else { "no content was given" };
                let text = text.filter(|text| !text.trim().is_empty());
                let text = text.or_else(|| media.is_none().then(|| stand_in.into()));
                let kind =
                    if kind == PartKind::Text && media.is_some() { PartKind::File } else { kind };
                vec![Part { kind, text, media, too_large }]
            }
        };
        let sizes = || parts.iter().flat_map(|part| &part.media).map(|media| media.size);
        let is_over =
            sizes().any(|size| size > most) || sizes().sum::<usize>() > check::MAX_MEDIA_BYTES;
        let parts = parts.into_iter().map(|Part { kind, text, media, too_large }| im::Part {
            media: media.map(|it| Media {
                name: it.name,
                media_type: it.media_type,
                bytes: Vec::new(),
            }),
            too_large: too_large || is_over,
            kind,
            text,
        });
        let message = Message {
            source_message_id: self.source_message_id,
            parts: parts.collect(),
            is_self: self.is_self,
            timestamp: self.timestamp,
            mentioned: self.mentioned,
            mention_ids: self.mention_ids,
            reply_to_message_id: self.reply_to_message_id,
            operation,
            identity,
        };
        Ok(im::Event { event_id, happening: Happening::Message(message) })
    }
}

#[derive(Deserialize)]
#[serde(
    tag = "status",
    rename_all = "lowercase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
pub(super) enum Diagnostic {
    Failed { source_id: String, code: Trouble },
    Recovered { source_id: String, code: Trouble },
}

impl From<Diagnostic> for im::Report {
    fn from(diagnostic: Diagnostic) -> Self {
        match diagnostic {
            Diagnostic::Failed { source_id, code } => Self { recovered: false, source_id, code },
            Diagnostic::Recovered { source_id, code } => Self { recovered: true, source_id, code },
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Receipt {
    status: Delivery,
    #[serde(default)]
    message_ids: Vec<String>,
    #[serde(default)]
    unsupported: Vec<String>,
    detail: Option<String>,
    error_kind: Option<ErrorKind>,
    retry_after_ms: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ErrorKind {
    RateLimited,
}

impl From<Receipt> for im::Receipt {
    fn from(receipt: Receipt) -> Self {
        let Receipt { status, message_ids, unsupported, detail, error_kind, retry_after_ms } =
            receipt;
        Self {
            status,
            message_ids,
            unsupported,
            detail,
            retry_after_ms: error_kind.and(retry_after_ms),
        }
    }
}

#[derive(Deserialize)]
#[serde(
    tag = "status",
    rename_all = "lowercase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
pub(super) enum Page {
    Unsupported {
        detail: Option<String>,
    },
    Ok {
        messages: Vec<Row>,
        order: Order,
        next_cursor: Option<String>,
        coverage: Coverage,
        end: HistoryEnd,
    },
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Order {
    Chronological,
    ReverseChronological,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Row {
    source_message_id: String,
    identity: Identity,
    kind: PartKind,
    text: Option<String>,
    #[serde(default)]
    media: Vec<RowMedia>,
    operation: Option<Operation>,
    #[serde(default)]
    is_self: bool,
    timestamp: Option<u64>,
    #[serde(default)]
    mentioned: bool,
    #[serde(default)]
    mention_ids: Vec<String>,
    reply_to_message_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RowMedia {
    kind: String,
    name: String,
    media_type: String,
}

impl Page {
    /// An error is the adapter's own reason for having none.
    pub fn convert(self) -> Result<Option<HistoryPage>, String> {
        match self {
            Self::Unsupported { detail: None } => Ok(None),
            Self::Unsupported { detail: Some(detail) } => {
                Err(format!("unsupported: {}", text::head(&detail, check::MAX_NAME)))
            }
            Self::Ok { messages, order, next_cursor, coverage, end } => {
                let messages = messages.into_iter().map(Message::from).collect();
                let newest_first = order == Order::ReverseChronological;
                Ok(Some(HistoryPage { messages, newest_first, next_cursor, coverage, end }))
            }
        }
    }
}

impl From<Row> for Message {
    fn from(row: Row) -> Self {
        let part = |kind, text, media| im::Part { kind, text, media, too_large: false };
        let has_words = row.text.is_some() || row.media.is_empty();
        let kind = if row.media.is_empty() { row.kind } else { PartKind::Text };
        let media = row.media.into_iter().map(|RowMedia { kind, name, media_type }| {
            let media = Media { name, media_type, bytes: Vec::new() };
            part(crate::im::message::attachment_kind(&kind), None, Some(media))
        });
        Self {
            source_message_id: Some(row.source_message_id),
            operation: row.operation.unwrap_or(Operation::Create),
            identity: row.identity,
            parts: has_words.then(|| part(kind, row.text, None)).into_iter().chain(media).collect(),
            is_self: row.is_self,
            timestamp: row.timestamp,
            mentioned: row.mentioned,
            mention_ids: row.mention_ids,
            reply_to_message_id: row.reply_to_message_id,
        }
    }
}
