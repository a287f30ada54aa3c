//! Telegram's updates, and the events that they make.

use plugpen_sdk::im::{
    Callback, ChatKind, Event, Identity, Inbox, MAX_INBOUND_BYTES, Message, Operation, Part,
    PartKind,
};
use plugpen_sdk::{Context, Result, log};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::api::Answer;

#[derive(Default, Deserialize)]
pub struct Update {
    pub update_id: u64,
    #[serde(alias = "channel_post")]
    message: Option<Box<Post>>,
    #[serde(alias = "edited_channel_post")]
    edited_message: Option<Box<Post>>,
    callback_query: Option<Box<Query>>,
}

#[derive(Default, Deserialize)]
pub struct User {
    pub id: i64,
    first_name: Option<String>,
    last_name: Option<String>,
    username: Option<String>,
}

#[derive(Deserialize)]
struct Chat {
    id: i64,
    #[serde(rename = "type")]
    kind: String,
    title: Option<String>,
}

#[derive(Deserialize)]
struct Post {
    message_id: i64,
    date: u64,
    edit_date: Option<u64>,
    chat: Chat,
    from: Option<User>,
    sender_chat: Option<Chat>,
    message_thread_id: Option<i64>,
    #[serde(default)]
    is_topic_message: bool,
    reply_to_message: Option<Quoted>,
    forward_origin: Option<IgnoredAny>,
    via_bot: Option<IgnoredAny>,
    migrate_to_chat_id: Option<i64>,
    #[serde(alias = "caption")]
    text: Option<String>,
    #[serde(default, alias = "caption_entities")]
    entities: Vec<Entity>,
    #[serde(default)]
    photo: Vec<File>,
    sticker: Option<File>,
    voice: Option<File>,
    audio: Option<File>,
    #[serde(alias = "video_note")]
    video: Option<File>,
    /// An animation is one too.
    document: Option<File>,
}

#[derive(Deserialize)]
struct Quoted {
    message_id: i64,
}

#[derive(Deserialize)]
struct Entity {
    #[serde(rename = "type")]
    kind: String,
    offset: usize,
    length: usize,
    user: Option<User>,
    url: Option<String>,
}

#[derive(Deserialize)]
struct File {
    file_id: String,
    file_name: Option<String>,
    mime_type: Option<String>,
    #[serde(default)]
    file_size: u64,
    #[serde(default)]
    is_animated: bool,
    #[serde(default)]
    is_video: bool,
}

#[derive(Deserialize)]
struct Query {
    id: String,
    from: User,
    message: Option<Post>,
    data: Option<String>,
}

/// An update that is not understood keeps only its id, so that the stream goes on past it.
pub fn parse(json: &[u8]) -> Result<Vec<Update>> {
    #[derive(Deserialize)]
    struct Bare {
        update_id: u64,
    }
    let alone = |raw: &RawValue| {
        serde_json::from_str(raw.get()).or_else(|_| {
            let Bare { update_id } = serde_json::from_str(raw.get())?;
            log::warn(format_args!("Update {update_id} is not understood, and is left out."));
            Ok(Update { update_id, ..Update::default() })
        })
    };
    let updates: serde_json::Result<_> = match serde_json::from_slice(json) {
        Ok(Answer { result }) => Ok(result),
        Err(_) => serde_json::from_slice::<Answer<Vec<&RawValue>>>(json)
            .and_then(|answer| answer.result.into_iter().map(alone).collect()),
    };
    updates.context("Telegram's updates are not understood")
}

impl Update {
    pub fn date(&self) -> Option<u64> {
        self.message.as_ref().or(self.edited_message.as_ref()).map(|post| post.time())
    }

    pub fn put_in(self, inbox: &mut Inbox, me: &User) {
        if let Some(query) = self.callback_query
            && let Query { id, from, message: Some(post), data: Some(data) } = *query
        {
            let (sender_id, sender_name) = (from.id.to_string(), from.name());
            let identity = Identity { sender_id, sender_name, ..post.identity() };
            let event_id = format!("press:{id}");
            let callback = Callback { identity, data, query_id: Some(id) };
            return inbox.push(Event::new(event_id, callback), Vec::new());
        }
        let is_edit = self.edited_message.is_some();
        let Some(post) = self.message.or(self.edited_message) else { return };
        if let Some(new) = post.migrate_to_chat_id {
            log::warn(format_args!(
                "The chat {} is now {new}, which must be bound anew.",
                post.chat.id
            ));
        }
        // An update's id may come again in a later week, so it is not enough.
        let id = format!("{}:{}", self.update_id, post.time());
        if let Some((mut message, files)) = post.into_message(me) {
            if is_edit {
                message.operation = Operation::Edit;
            }
            inbox.push(Event::new(id, message), files);
        }
    }
}

impl User {
    fn name(&self) -> Option<String> {
        let first = self.first_name.as_ref()?;
        Some(
            self.last_name.as_ref().map_or_else(|| first.clone(), |last| format!("{first} {last}")),
        )
    }
}

impl Post {
    fn time(&self) -> u64 {
        self.edit_date.unwrap_or(self.date)
    }

    /// Outside a forum, a chain of replies has a thread's id too.
    fn topic(&self) -> Option<i64> {
        self.message_thread_id.filter(|_| self.is_topic_message)
    }

    fn identity(&self) -> Identity {
        // All who write in a chat's name share one false `from`.
        let (sender_id, sender_name) = match (&self.sender_chat, &self.from) {
            (Some(chat), _) => (chat.id, chat.title.clone()),
            (None, Some(user)) => (user.id, user.name()),
            (None, None) => (self.chat.id, None),
        };
        let kind = if self.chat.kind == "private" { ChatKind::Private } else { ChatKind::Group };
        Identity {
            chat_id: self.chat.id.to_string(),
            sender_id: sender_id.to_string(),
            topic_id: self.topic().unwrap_or(0).to_string(),
            chat_kind: Some(kind),
            chat_title: self.chat.title.clone(),
            sender_name,
            topic_title: None,
        }
    }

    /// The ids that it mentions. Of a mention by name, only the bot's own id is known.
    fn mentions(&self, me: &User) -> Vec<String> {
        let names_me = |entity: &Entity| {
            let units = self.text.iter().flat_map(|text| text.encode_utf16());
            let units: Vec<_> = units.skip(entity.offset).take(entity.length).collect();
            let names = String::from_utf16_lossy(&units);
            let names = names.split_once('@').zip(me.username.as_ref());
            names.is_some_and(|((_, name), mine)| name.eq_ignore_ascii_case(mine))
        };
        let ids = self.entities.iter().filter_map(|entity| match &*entity.kind {
            "text_mention" => entity.user.as_ref().map(|user| user.id),
            "mention" | "bot_command" if names_me(entity) => Some(me.id),
            _ => None,
        });
        ids.map(|id| id.to_string()).collect()
    }

    /// Its file, with the name and the type to use where Telegram gives none.
    fn file(&self) -> Option<(&File, PartKind, &str, &str)> {
        let mut sizes = self.photo.iter().filter(|it| it.file_size <= MAX_INBOUND_BYTES.into());
        let sticker = match &self.sticker {
            Some(it) if it.is_animated => (PartKind::File, "sticker.tgs", "application/gzip"),
            Some(it) if it.is_video => (PartKind::Video, "sticker.webm", "video/webm"),
            _ => (PartKind::Image, "sticker.webp", "image/webp"),
        };
        let files = [
            (sizes.next_back().or(self.photo.last()), (PartKind::Image, "photo.jpg", "image/jpeg")),
            (self.sticker.as_ref(), sticker),
            (self.voice.as_ref(), (PartKind::Audio, "voice.ogg", "audio/ogg")),
            (self.audio.as_ref(), (PartKind::Audio, "audio", "")),
            (self.video.as_ref(), (PartKind::Video, "video.mp4", "video/mp4")),
            (self.document.as_ref(), (PartKind::File, "file", "")),
        ];
        files.into_iter().find_map(|(file, (kind, name, form))| Some((file?, kind, name, form)))
    }

    /// What has neither text nor a file, such as a notice that somebody joined, makes none.
    fn into_message(self, me: &User) -> Option<(Message, Vec<String>)> {
        let (mut parts, mut files) = (Vec::new(), Vec::new());
        if let Some((file, kind, name, media_type)) = self.file() {
            parts.push(if file.file_size > MAX_INBOUND_BYTES.into() {
                Part::too_large(kind)
            } else {
                files.push(file.file_id.clone());
                let name = file.file_name.as_deref().unwrap_or(name);
                Part::remote(kind, name, file.mime_type.as_deref().unwrap_or(media_type))
            });
        }
        let mention_ids = self.mentions(me);
        // In a topic, what answers nothing is shown as an answer to the topic's start.
        let quoted = self.reply_to_message.as_ref().map(|it| it.message_id);
        let quoted = quoted.filter(|id| Some(*id) != self.topic());
        let mut message = Message {
            is_self: self.from.as_ref().is_some_and(|user| user.id == me.id),
            timestamp: self.time().checked_mul(1000),
            mentioned: mention_ids.iter().any(|id| id.parse() == Ok(me.id)),
            mention_ids,
            reply_to_message_id: quoted.map(|id| id.to_string()),
            ..Message::new(self.message_id.to_string(), self.identity(), parts)
        };
        // The address of a linked word is not in the text.
        let links = self.entities.iter().flat_map(|entity| &entity.url);
        let text = self.text.map(|text| links.fold(text, |text, url| text + "\n" + url));
        message.parts.extend(match self.forward_origin.or(self.via_bot) {
            Some(_) if !message.parts.is_empty() => Some(Part::quote(text.unwrap_or_default())),
            Some(_) => text.map(Part::quote),
            None => text.map(Part::text),
        });
        (!message.parts.is_empty()).then_some((message, files))
    }
}
