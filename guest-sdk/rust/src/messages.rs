//! Sending from a tool to the chats that the user has bound to its session.
//!
//! ```no_run
//! use plugpen_sdk::messages::{Attachment, Message, Request};
//!
//! let chart = Message::text("This week:").attach(Attachment::path("reports/chart.png"));
//! let receipts = Request::new([chart, Message::text("That is all.")]).request_id("week-12").send()?;
//! assert!(receipts.iter().all(|receipt| receipt.is_delivered()));
//! # Ok::<(), plugpen_sdk::Error>(())
//! ```
//!
//! It needs `permissions.messages`. Hooks, sources and adapters cannot send.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::__private::extra_bindings::plugpen::plugin::messages::{self as wit, Attached};
use crate::IN_SANDBOX;

/// Sends one message. An error means that nothing was sent, and the receipt says the rest.
pub fn send(message: impl Into<Message>) -> Result<Receipt> {
    Request::new([message]).send()?.pop().context("the host gave no receipt")
}

/// Text of at most 20,000 UTF-16 units, and at most 32 attachments.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Message {
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply_to: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mention_ids: Vec<String>,
}

impl Message {
    /// A message that says `text`.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Adds a file.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// Quotes the message that has this id on the platform.
    pub fn reply_to(self, message_id: impl Into<String>) -> Self {
        Self { reply_to: Some(message_id.into()), ..self }
    }

    /// Mentions the person who has this id on the platform.
    pub fn mention(mut self, id: impl Into<String>) -> Self {
        self.mention_ids.push(id.into());
        self
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<Attachment> for Message {
    fn from(attachment: Attachment) -> Self {
        Self::default().attach(attachment)
    }
}

/// A file to send.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Attachment {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<String>,
    #[serde(skip)]
    bytes: Option<Vec<u8>>,
}

impl Attachment {
    /// A file that the plugin may read. The plugin reads it when it is sent, and the host never does.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().to_string_lossy().into_owned()), ..Self::default() }
    }

    /// A file that is not on the disk. In one request, a name stands for one content.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: Some(name.into()), bytes: Some(bytes.into()), ..Self::default() }
    }

    /// A file that the host keeps for this session.
    pub fn file_id(id: impl Into<String>) -> Self {
        Self { file_id: Some(id.into()), ..Self::default() }
    }

    /// What people are shown in place of its name.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// How the platform is to show it: `file`, `image`, `voice`, `audio` or `video`.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Its type, such as `image/png`.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), ..self }
    }
}

/// 1 to 32 messages, which are sent in order until one fails.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Request {
    messages: Vec<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    channels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<String>,
}

impl Request {
    /// For every chat that is bound to the session.
    pub fn new(messages: impl IntoIterator<Item: Into<Message>>) -> Self {
        Self { messages: messages.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Names the recipient, as `to` of `SendMessage` does.
    pub fn to(self, recipient: impl Into<String>) -> Self {
        Self { to: Some(recipient.into()), ..self }
    }

    /// Sends only to this bound chat, and to any others that are named in this way.
    pub fn channel(mut self, id: impl Into<String>) -> Self {
        self.channels.push(id.into());
        self
    }

    /// Makes it safe to repeat, across calls and restarts: the same content gets the first receipts
    /// and is not sent again, and other content is an error.
    pub fn request_id(self, id: impl Into<String>) -> Self {
        Self { request_id: Some(id.into()), ..self }
    }

    /// Gives a receipt for each message. An error from the host means that nothing was sent.
    pub fn send(mut self) -> Result<Vec<Receipt>> {
        let files = self.take_files()?;
        ensure!(IN_SANDBOX, "a native test has no host to send a message");
        receipts(&wit::send(&serde_json::to_string(&self)?, &files).map_err(Error::msg)?)
    }

    fn take_files(&mut self) -> Result<Vec<Attached>> {
        let mut files = Vec::<Attached>::new();
        for attachment in self.messages.iter_mut().flat_map(|message| &mut message.attachments) {
            let Some(path) = attachment.path.clone() else { continue };
            let bytes = match attachment.bytes.take() {
                Some(bytes) => bytes,
                None => std::fs::read(&path).with_context(|| format!("attaching {path}"))?,
            };
            match files.iter().find(|file| file.path == path) {
                Some(file) => ensure!(file.bytes == bytes, "two different files are named {path}"),
                None => files.push(Attached { path, bytes }),
            }
        }
        Ok(files)
    }
}

fn receipts(json: &str) -> Result<Vec<Receipt>> {
    #[derive(Deserialize)]
    struct Batch {
        messages: Vec<Receipt>,
    }
    let batch: Batch = serde_json::from_str(json).context("the host's receipt is not usable")?;
    Ok(batch.messages)
}

/// What became of one message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The host's id for it.
    pub message_id: String,
    /// Its fate as a whole.
    pub delivery: Delivery,
    /// Those who got it.
    pub delivered_to: Vec<String>,
    /// Its fate in each chat.
    pub channels: Vec<ChannelReceipt>,
    /// The `request_id` had been used, so this is the earlier receipt.
    pub deduplicated: bool,
    /// What went wrong.
    pub detail: Option<String>,
}

impl Receipt {
    /// Whether it is known to have arrived.
    pub fn is_delivered(&self) -> bool {
        self.delivery == Delivery::Delivered
    }
}

/// A message's fate as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// It arrived.
    Delivered,
    /// No chat took it.
    Undeliverable,
    /// The call was cancelled before its turn.
    Cancelled,
    /// An earlier message of the request failed.
    NotSent,
    /// It may have arrived, and is never sent again.
    #[default]
    #[serde(other)]
    Pending,
}

/// What became of a message in one chat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChannelReceipt {
    /// What [`Request::channel`] takes.
    pub channel_id: String,
    /// What the adapter said.
    pub status: Status,
    /// The platform's ids, which [`Message::reply_to`] takes.
    pub message_ids: Vec<String>,
    /// What the platform cannot show.
    pub unsupported: Vec<String>,
    /// What went wrong.
    pub detail: Option<String>,
}

/// What an adapter says of a send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The platform took all of it.
    Delivered,
    /// It took some.
    Partial,
    /// It cannot show it.
    Unsupported,
    /// It surely did not take it.
    Failed,
    /// It may have taken it.
    #[default]
    #[serde(other)]
    Unknown,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_has_the_arguments_of_send_message_and_each_file_once() {
        let manifest = || Attachment::path("Cargo.toml");
        let first = Message::text("a").attach(manifest().title("T")).reply_to("7").mention("u");
        let second =
            Message::from(manifest()).attach(Attachment::bytes("b.ogg", "b").kind("voice"));
        let mut request = Request::new([first, second]).channel("c").request_id("r");
        let files = request.take_files().unwrap();
        let files: Vec<_> = files.into_iter().map(|file| (file.path, file.bytes)).collect();
        let on_disk = std::fs::read("Cargo.toml").unwrap();
        assert_eq!(files, [("Cargo.toml".into(), on_disk), ("b.ogg".into(), b"b".to_vec())]);
        let messages = json!([
            {
                "text": "a",
                "attachments": [{"path": "Cargo.toml", "title": "T"}],
                "reply_to": "7",
                "mention_ids": ["u"],
            },
            {"attachments": [{"path": "Cargo.toml"}, {"path": "b.ogg", "kind": "voice"}]},
        ]);
        let expected = json!({"messages": messages, "channels": ["c"], "request_id": "r"});
        assert_eq!(json!(request), expected);
    }

    #[test]
    fn a_file_that_is_missing_or_in_doubt_stops_the_request() {
        assert_eq!(send(Attachment::path("absent")).unwrap_err().to_string(), "attaching absent");
        let twins = Request::new([Attachment::bytes("a", "1"), Attachment::bytes("a", "2")]);
        assert_eq!(twins.send().unwrap_err().to_string(), "two different files are named a");
    }

    #[test]
    fn a_fate_that_is_not_understood_is_not_taken_for_a_sure_one() {
        let json = json!({"messages": [
            {"index": 0, "delivery": "delivered", "channels": [{"status": "partial"}]},
            {"index": 1, "delivery": "new", "channels": [{"status": "new"}]},
        ]});
        let receipts = receipts(&json.to_string()).unwrap();
        let fates: Vec<_> =
            receipts.iter().map(|it| (it.delivery, it.channels[0].status)).collect();
        assert_eq!(
            fates,
            [(Delivery::Delivered, Status::Partial), (Delivery::Pending, Status::Unknown)]
        );
    }
}
