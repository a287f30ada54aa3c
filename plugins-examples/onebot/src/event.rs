//! OneBot's events, and the messages that they make.

use plugpen_sdk::im::{Event, Identity, Message, Part, PartKind};
use plugpen_sdk::log;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::segment::{self, Segment};

/// A group and a person may have the same number.
#[derive(Clone, Copy)]
pub enum Chat {
    Private(i64),
    Group(i64),
}

impl Chat {
    pub fn parse(chat_id: &str) -> Option<Self> {
        match chat_id.split_once(':')? {
            ("private", id) => id.parse().ok().map(Self::Private),
            ("group", id) => id.parse().ok().map(Self::Group),
            _ => None,
        }
    }

    pub fn identity(self, sender: i64) -> Identity {
        match self {
            Self::Private(id) => Identity::private(format!("private:{id}"), sender.to_string()),
            Self::Group(id) => Identity::group(format!("group:{id}"), sender.to_string()),
        }
    }
}

#[derive(Deserialize)]
struct Post<'a> {
    post_type: String,
    #[serde(alias = "notice_type")]
    message_type: String,
    time: u64,
    self_id: i64,
    user_id: i64,
    group_id: Option<i64>,
    message_id: i64,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    sender: Option<Sender>,
}

#[derive(Deserialize)]
struct Sender {
    nickname: Option<String>,
    card: Option<String>,
}

/// A message or its recall, with the URLs of its files. Heartbeats and the like make none.
pub fn parse(json: &str) -> Option<(Event, Vec<String>)> {
    let post: Post = serde_json::from_str(json).inspect_err(|error| warn_of(json, error)).ok()?;
    let (chat, is_recall) = match (&*post.post_type, &*post.message_type) {
        ("message", "private") => (Chat::Private(post.user_id), false),
        ("message", "group") => (Chat::Group(post.group_id?), false),
        ("notice", "friend_recall") => (Chat::Private(post.user_id), true),
        ("notice", "group_recall") => (Chat::Group(post.group_id?), true),
        _ => return None,
    };
    let sender_name =
        post.sender.and_then(|it| it.card.filter(|card| !card.is_empty()).or(it.nickname));
    let identity = Identity { sender_name, ..chat.identity(post.user_id) };
    // A message's id has only 32 bits, and may come again.
    let id = format!("{}:{}:{}:{}", post.post_type, identity.chat_id, post.message_id, post.time);
    let (mut message, mut urls) =
        (Message::retraction(post.message_id.to_string(), identity), Vec::new());
    if !is_recall {
        message = Message::new(post.message_id.to_string(), message.identity, []);
        for segment in segment::parse(post.message?)? {
            add(segment, &mut message, &mut urls);
        }
        message.parts.first()?;
    }
    message.is_self = post.user_id == post.self_id;
    message.timestamp = post.time.checked_mul(1000);
    message.mentioned = message.mention_ids.iter().any(|id| id.parse() == Ok(post.self_id));
    Some((Event::new(id, message), urls))
}

/// plugpen masks the token wherever it is in a frame, which breaks a number that has it.
fn warn_of(json: &str, error: &serde_json::Error) {
    let is_message =
        || serde_json::from_str::<Value>(json).is_ok_and(|it| it["post_type"] == "message");
    if error.is_syntax() || is_message() {
        log::warn(format_args!(
            "An event is left out: {error}. If the token is all digits, choose another."
        ));
    }
}

fn add(segment: Segment, message: &mut Message, urls: &mut Vec<String>) {
    let kind = match &*segment.kind {
        "image" => PartKind::Image,
        "record" => PartKind::Audio,
        "video" => PartKind::Video,
        "file" => PartKind::File,
        "reply" => return message.reply_to_message_id = segment.get("id"),
        "text" => return add_text(message, segment.get("text").unwrap_or_default()),
        "at" => {
            let id = segment.get("qq").unwrap_or_default();
            add_text(message, format!("@{id}"));
            return message.mention_ids.extend(id.parse::<i64>().is_ok().then_some(id));
        }
        other => return add_text(message, format!("[{other}]")),
    };
    let name = segment.get("file").unwrap_or_else(|| segment.kind.clone());
    message.parts.push(match segment.get("url") {
        Some(url) => {
            urls.push(url);
            Part::remote(kind, &name, media_type(&name, kind))
        }
        None => Part::unavailable(kind, format!("{name} is unavailable: it has no address")),
    });
}

fn add_text(message: &mut Message, text: String) {
    match message.parts.last_mut() {
        Some(Part { kind: PartKind::Text, text: Some(before), .. }) => before.push_str(&text),
        _ if text.is_empty() => {}
        _ => message.parts.push(Part::text(text)),
    }
}

/// OneBot states none.
fn media_type(name: &str, kind: PartKind) -> &'static str {
    match (kind, &*name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()) {
        (_, "png") => "image/png",
        (_, "gif") => "image/gif",
        (_, "webp") => "image/webp",
        (_, "amr") => "audio/amr",
        (PartKind::Image, _) => "image/jpeg",
        (PartKind::Video, _) => "video/mp4",
        _ => "application/octet-stream",
    }
}
