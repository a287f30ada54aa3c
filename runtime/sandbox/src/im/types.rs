//! The types of `im-adapters`. Those that Kiki's adapters share are read from its JSON too.

#![expect(missing_docs, reason = "the WIT file describes each")]

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wasmtime::component::{ComponentType, Lift, Lower};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    ComponentType,
    Lift,
    Lower,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum ChatKind {
    #[component(name = "private")]
    Private,
    #[component(name = "group")]
    Group,
}

#[derive(
    Clone, Debug, PartialEq, ComponentType, Lift, Lower, Serialize, Deserialize, JsonSchema,
)]
#[component(record)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Identity {
    #[component(name = "chat-id")]
    pub chat_id: String,
    #[component(name = "sender-id")]
    pub sender_id: String,
    #[component(name = "topic-id")]
    pub topic_id: String,
    #[component(name = "chat-kind")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_kind: Option<ChatKind>,
    #[component(name = "chat-title")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_title: Option<String>,
    #[component(name = "sender-name")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sender_name: Option<String>,
    #[component(name = "topic-title")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic_title: Option<String>,
}

#[derive(Clone, Debug, ComponentType, Lift, Deserialize)]
#[component(record)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Account {
    #[component(name = "account-id")]
    pub account_id: String,
    #[component(name = "listener-account-id")]
    pub listener_account_id: Option<String>,
    #[serde(default)]
    pub targets: Vec<Identity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum PartKind {
    #[component(name = "text")]
    Text,
    #[component(name = "image")]
    Image,
    #[component(name = "file")]
    File,
    #[component(name = "audio")]
    Audio,
    #[component(name = "video")]
    Video,
    #[component(name = "quote")]
    Quote,
}

#[derive(Clone, Debug, ComponentType, Lift, Lower)]
#[component(record)]
pub struct Media {
    pub name: String,
    #[component(name = "media-type")]
    pub media_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Part {
    pub kind: PartKind,
    pub text: Option<String>,
    pub media: Option<Media>,
    #[component(name = "too-large")]
    pub too_large: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Operation {
    #[component(name = "create")]
    Create,
    #[component(name = "edit")]
    Edit,
    #[component(name = "retract")]
    Retract,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Message {
    #[component(name = "source-message-id")]
    pub source_message_id: Option<String>,
    pub operation: Operation,
    pub identity: Identity,
    pub parts: Vec<Part>,
    #[component(name = "is-self")]
    pub is_self: bool,
    pub timestamp: Option<u64>,
    pub mentioned: bool,
    #[component(name = "mention-ids")]
    pub mention_ids: Vec<String>,
    #[component(name = "reply-to-message-id")]
    pub reply_to_message_id: Option<String>,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Callback {
    pub identity: Identity,
    pub data: String,
    #[component(name = "query-id")]
    pub query_id: Option<String>,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(variant)]
pub enum Happening {
    #[component(name = "message")]
    Message(Message),
    #[component(name = "callback")]
    Callback(Callback),
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Event {
    #[component(name = "event-id")]
    pub event_id: String,
    pub happening: Happening,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize, JsonSchema,
)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Trouble {
    #[component(name = "hydrate-failed")]
    HydrateFailed,
    #[component(name = "download-failed")]
    DownloadFailed,
    #[component(name = "message-too-large")]
    MessageTooLarge,
    #[component(name = "admission-failed")]
    AdmissionFailed,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Report {
    pub recovered: bool,
    #[component(name = "source-id")]
    pub source_id: String,
    pub code: Trouble,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Batch {
    pub events: Vec<Event>,
    pub reports: Vec<Report>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, ComponentType, Lower, Serialize)]
#[component(record)]
#[serde(rename_all = "camelCase")]
pub struct Button {
    pub id: String,
    pub label: String,
}

#[derive(Clone, Debug, ComponentType, Lower, Serialize)]
#[component(record)]
#[serde(rename_all = "camelCase")]
pub struct OutgoingText {
    pub identity: Identity,
    pub text: String,
    pub code: String,
    #[component(name = "message-id")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    #[component(name = "reply-to-message-id")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to_message_id: Option<String>,
    #[component(name = "mention-ids")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mention_ids: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<Button>,
}

#[derive(Clone, Debug, ComponentType, Lower)]
#[component(record)]
pub struct OutgoingMedia {
    pub identity: Identity,
    pub kind: String,
    pub media: Media,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Delivery {
    #[component(name = "delivered")]
    Delivered,
    #[component(name = "partial")]
    Partial,
    #[component(name = "unsupported")]
    Unsupported,
    #[component(name = "failed")]
    Failed,
    #[component(name = "unknown")]
    Unknown,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct Receipt {
    pub status: Delivery,
    #[component(name = "message-ids")]
    pub message_ids: Vec<String>,
    pub unsupported: Vec<String>,
    pub detail: Option<String>,
    #[component(name = "retry-after-ms")]
    pub retry_after_ms: Option<u32>,
}

#[derive(Clone, Debug, ComponentType, Lower, Serialize)]
#[component(record)]
#[serde(rename_all = "camelCase")]
pub struct HistoryRequest {
    #[component(name = "chat-id")]
    pub chat_id: String,
    #[component(name = "topic-id")]
    pub topic_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    pub limit: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Coverage {
    #[component(name = "complete")]
    Complete,
    #[component(name = "partial")]
    Partial,
    #[component(name = "unknown")]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift, Serialize, Deserialize)]
#[component(enum)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum HistoryEnd {
    #[component(name = "reached")]
    Reached,
    #[component(name = "more")]
    More,
    #[component(name = "unknown")]
    Unknown,
}

#[derive(Clone, Debug, ComponentType, Lift)]
#[component(record)]
pub struct HistoryPage {
    pub messages: Vec<Message>,
    #[component(name = "newest-first")]
    pub newest_first: bool,
    #[component(name = "next-cursor")]
    pub next_cursor: Option<String>,
    pub coverage: Coverage,
    pub end: HistoryEnd,
}
