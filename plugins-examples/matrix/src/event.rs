//! A room's events, and the messages that they make.

use plugpen_sdk::im::{Identity, MAX_INBOUND_BYTES, Message, NO_TOPIC, Part, PartKind};
use serde::Deserialize;
use serde_json::value::RawValue;

pub const MESSAGE: &str = "m.room.message";
pub const STICKER: &str = "m.sticker";
pub const THREAD: &str = "m.thread";
pub const REPLACE: &str = "m.replace";
const MAX_MENTIONS: usize = 1000;

/// Any member can write any content, so each event is parsed alone and a malformed one is left out.
#[derive(Default, Deserialize)]
pub struct Events(Vec<Box<RawValue>>);

impl Events {
    pub fn iter(&self) -> impl Iterator<Item = RoomEvent> {
        self.0.iter().filter_map(|raw| RoomEvent::parse(raw))
    }
}

#[derive(Deserialize)]
pub struct RoomEvent {
    #[serde(rename = "type")]
    pub kind: String,
    /// An invitation's events have none.
    #[serde(default)]
    pub event_id: String,
    pub sender: String,
    pub origin_server_ts: Option<u64>,
    pub state_key: Option<String>,
    /// Before room version 11 it is here, and from then on in the content.
    pub redacts: Option<String>,
    pub content: Content,
    #[serde(default)]
    pub unsigned: Unsigned,
}

#[derive(Default, Deserialize)]
pub struct Unsigned {
    pub prev_content: Option<Membership>,
    #[serde(rename = "m.relations")]
    pub relations: Option<Bundled>,
}

#[derive(Deserialize)]
pub struct Membership {
    pub membership: Option<String>,
}

#[derive(Deserialize)]
pub struct Bundled {
    #[serde(rename = "m.replace")]
    pub latest_edit: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
pub struct Content {
    msgtype: Option<String>,
    body: Option<String>,
    filename: Option<String>,
    url: Option<String>,
    info: Option<Info>,
    #[serde(rename = "m.mentions")]
    mentions: Option<Mentions>,
    #[serde(rename = "m.relates_to")]
    relation: Option<Relation>,
    #[serde(rename = "m.new_content")]
    new_content: Option<Box<Content>>,
    pub redacts: Option<String>,
    pub name: Option<String>,
    pub membership: Option<String>,
    pub displayname: Option<String>,
}

#[derive(Default, Deserialize)]
struct Info {
    mimetype: Option<String>,
    size: Option<f64>,
}

#[derive(Deserialize)]
struct Mentions {
    #[serde(default)]
    user_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Relation {
    rel_type: Option<String>,
    event_id: Option<String>,
    #[serde(rename = "m.in_reply_to")]
    in_reply_to: Option<Quoted>,
    /// The reply is there only for clients that show no threads.
    #[serde(default)]
    is_falling_back: bool,
}

#[derive(Deserialize)]
struct Quoted {
    event_id: String,
}

impl RoomEvent {
    pub fn parse(raw: &RawValue) -> Option<Self> {
        serde_json::from_str(raw.get()).ok()
    }

    /// The event to which it has a relation of this type.
    pub fn related(&self, rel_type: &str) -> Option<&str> {
        let relation = self.content.relation.as_ref()?;
        relation.event_id.as_deref().filter(|_| relation.rel_type.as_deref() == Some(rel_type))
    }

    pub fn topic(&self) -> &str {
        self.related(THREAD).unwrap_or(NO_TOPIC)
    }

    pub fn is_erased_message(&self) -> bool {
        [MESSAGE, STICKER].contains(&&*self.kind) && self.content.body.is_none()
    }

    /// Takes the content of `edit`, if the specification lets it replace this event. Servers pass on
    /// any edit, so without this one member could rewrite another's message.
    pub fn apply(&mut self, edit: Self) -> bool {
        let is_valid = (&edit.sender, &edit.kind) == (&self.sender, &self.kind)
            && edit.state_key.is_none()
            && self.related(REPLACE).is_none()
            && self.content.body.is_some();
        let Some(content) = edit.content.new_content.filter(|_| is_valid) else { return false };
        self.content = Content { relation: self.content.relation.take(), ..*content };
        true
    }

    /// Bots write these, and must not answer them, or two could keep each other busy for ever.
    pub fn is_notice(&self) -> bool {
        self.content.msgtype.as_deref() == Some("m.notice")
    }

    /// The message, and where its file is. What has been redacted makes none.
    pub fn into_message(self, identity: Identity, me: &str) -> Option<(Message, Vec<String>)> {
        if ![MESSAGE, STICKER].contains(&&*self.kind) || self.state_key.is_some() {
            return None;
        }
        let Content { msgtype, body, filename, url, info, mentions, relation, .. } = self.content;
        let quoted = relation.filter(|it| !it.is_falling_back).and_then(|it| it.in_reply_to);
        let body = if quoted.is_some() { without_quotation(body?) } else { body? };
        let kind = match msgtype.as_deref() {
            _ if self.kind == STICKER => PartKind::Image,
            Some("m.image") => PartKind::Image,
            Some("m.audio") => PartKind::Audio,
            Some("m.video") => PartKind::Video,
            Some("m.file") => PartKind::File,
            _ => PartKind::Text,
        };
        let (mut parts, mut locations) = (Vec::new(), Vec::new());
        if kind == PartKind::Text {
            parts.push(Part::text(body));
        } else {
            let Info { mimetype, size } = info.unwrap_or_default();
            let name = filename.unwrap_or_else(|| body.clone());
            parts.push(match url {
                _ if size.is_some_and(|it| it > MAX_INBOUND_BYTES.into()) => Part::too_large(kind),
                Some(url) => {
                    locations.push(url);
                    Part::remote(kind, &name, mimetype.unwrap_or_default())
                }
                None => Part::unavailable(kind, format!("{name} is encrypted or has no address")),
            });
            // Beside a file's own name, the body is its caption.
            parts.extend((name != body && !body.is_empty()).then(|| Part::text(body)));
        }
        let mut mention_ids = mentions.map_or(Vec::new(), |it| it.user_ids);
        let mentioned = mention_ids.iter().any(|id| id == me);
        mention_ids.truncate(MAX_MENTIONS);
        let message = Message {
            is_self: self.sender == me,
            timestamp: self.origin_server_ts,
            mentioned,
            mention_ids,
            reply_to_message_id: quoted.map(|it| it.event_id),
            ..Message::new(self.event_id, identity, parts)
        };
        Some((message, locations))
    }
}

/// Older clients begin a reply with the lines that it answers, which are not the sender's words.
fn without_quotation(body: String) -> String {
    match body.split_once("\n\n") {
        Some((quotation, reply))
            if (quotation.starts_with("> <") || quotation.starts_with("> * <"))
                && quotation.lines().all(|line| line.starts_with('>')) =>
        {
            reply.into()
        }
        _ => body,
    }
}
