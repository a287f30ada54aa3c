//! A request to send, as a tool or a model writes it: checked, and with its files saved.

use std::path::Path;
use std::sync::LazyLock;

use plugpen_manifest::{bounds, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Item, MessageReceipt, SendReceipt, Sending};
use crate::call::Readable;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::im::ChatFile;
use crate::im::files::{Folder, MAX_FILE_BYTES, open_file, read_attachment};
use crate::im::hub::Request;
use crate::im::store::Store;
use crate::im::tools::SEND_TOOL;
use crate::{Host, Rule};

const MAX_TEXT: usize = 20_000;
/// Of messages in a batch, attachments in a message, and channels.
const MAX_ITEMS: usize = 32;
const MAX_MENTIONS: usize = 1000;
const MAX_ID: usize = 1024;
/// Of all the attachments of one request.
const MAX_BYTES: usize = 256 << 20;

/// Where the content of an attachment with a `path` comes from.
pub enum Files {
    /// From the workspace, other than secret files.
    Workspace,
    /// From this list of paths and contents. No file is opened.
    Given(Vec<(String, Vec<u8>)>),
}

pub(in crate::im) enum Reading {
    Within(Box<Readable>),
    Given(Vec<(String, Vec<u8>)>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Input {
    text: Option<String>,
    attachments: Option<Vec<Attachment>>,
    reply_to: Option<String>,
    mention_ids: Option<Vec<String>>,
    messages: Option<Vec<Message>>,
    to: Option<String>,
    channel: Option<String>,
    channels: Option<Vec<String>>,
    request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Message {
    text: Option<String>,
    attachments: Option<Vec<Attachment>>,
    reply_to: Option<String>,
    mention_ids: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"path\" or \"file_id\"")]
struct Attachment {
    path: Option<String>,
    file_id: Option<String>,
    title: Option<String>,
    kind: Option<String>,
    mime_type: Option<String>,
}

/// The properties of the input, for a model.
pub(in crate::im) fn schema() -> Value {
    let about = |kind: &str, words: &str| json!({"type": kind, "description": words});
    let list =
        |items: Value, words: &str| json!({"type": "array", "items": items, "description": words});
    let attachment = json!({"type": "object", "properties": {
        "path": about("string", "A file in the workspace."),
        "file_id": about("string", "In place of path: a file that a message of this session had, or that one of its media jobs made."),
        "title": about("string", "The name that it is given."),
        "kind": about("string", "Such as file, image, voice, audio or video. The default follows its content."),
        "mime_type": about("string", "The default follows its content."),
    }});
    let mut properties = json!({
        "text": about("string", "At most 20,000 characters."),
        "attachments": list(attachment, "At most 32."),
        "reply_to": about("string", "The id of the chat message that this replies to."),
        "mention_ids": list(json!({"type": "string"}), "The ids of senders to mention."),
    });
    properties["messages"] = list(
        json!({"type": "object", "properties": properties}),
        "Up to 32 messages to send in order, in place of text, attachments, reply_to and mention_ids.",
    );
    properties["channel"] =
        about("string", "One of this session's chats, by its id. The default is all of them.");
    properties["channels"] = list(json!({"type": "string"}), "Several of them.");
    properties["request_id"] = about(
        "string",
        "With the same id again, nothing is sent and the first receipt is returned.",
    );
    properties
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("nothing was sent, as the request {problem}"))
}

impl Message {
    fn check(&self) -> bounds::Checked {
        let (text, attachments) = (
            self.text.as_deref().unwrap_or_default(),
            self.attachments.as_deref().unwrap_or_default(),
        );
        if text.trim().is_empty() && attachments.is_empty() {
            return Err("has a message with neither text nor an attachment".into());
        }
        bounds::length("text", text, MAX_TEXT)?;
        bounds::count("attachments", attachments.len(), MAX_ITEMS)?;
        bounds::count("mention_ids", self.mention_ids.as_ref().map_or(0, Vec::len), MAX_MENTIONS)?;
        let mut ids = self.mention_ids.iter().flatten().chain(&self.reply_to);
        ids.try_for_each(|id| bounds::filled("id", id, MAX_ID))?;
        attachments.iter().try_for_each(Attachment::check)
    }
}

impl Attachment {
    fn check(&self) -> bounds::Checked {
        static MEDIA_TYPE: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r"^(?-u:[\w.+-]{1,63}/[\w.+-]{1,64})$").expect("the pattern is valid")
        });
        if self.path.is_some() == self.file_id.is_some() {
            return Err("has an attachment without exactly one of path and file_id".into());
        }
        if self.mime_type.as_ref().is_some_and(|it| !MEDIA_TYPE.is_match(it)) {
            return Err("has a mime_type that is not of the form type/subtype".into());
        }
        self.path.iter().try_for_each(|path| bounds::filled("path", path, 4096))?;
        self.title.iter().try_for_each(|title| bounds::filled("title", title, 512))?;
        self.kind.iter().try_for_each(|kind| bounds::filled("kind", kind, 64))
    }

    fn save(
        self,
        reading: &Reading,
        home: &Home,
        session: &str,
    ) -> Result<(ChatFile, Option<String>)> {
        let given = self.path.as_ref().or(self.file_id.as_ref()).map_or("", String::as_str);
        let bytes = if self.path.is_some() {
            reading.read(given)?
        } else {
            read_attachment(open_file(home, session, given)?)?
        };
        if bytes.len() > MAX_FILE_BYTES {
            return Err(invalid(format!(
                "has {given}, which is over the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        let name = Path::new(given).file_name().and_then(|name| name.to_str()).unwrap_or("file");
        let found = infer::get(&bytes).map(|kind| kind.mime_type());
        let plain =
            if str::from_utf8(&bytes).is_ok() { "text/plain" } else { "application/octet-stream" };
        let file = ChatFile {
            id: Some(Folder::of(home, session).save(name, &bytes)?),
            name: self.title.unwrap_or_else(|| name.into()),
            media_type: self.mime_type.unwrap_or_else(|| found.unwrap_or(plain).into()),
            size: bytes.len(),
        };
        Ok((file, self.kind))
    }
}

impl Reading {
    /// The workspace, and what `rules` add to it.
    pub fn within(host: &Host, workspace: &Path, rules: &[Rule]) -> Result<Self> {
        Ok(Self::Within(Readable::new(&host.0, workspace, rules)?.into()))
    }

    /// At most a byte over the limit.
    fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self {
            Self::Within(readable) => read_attachment(
                readable
                    .open(path)
                    .map_err(|it| Error::Invalid(format!("nothing was sent: {it}")))?,
            ),
            Self::Given(files) => {
                let found =
                    files.iter().find(|(name, _)| name == path).map(|(_, bytes)| bytes.clone());
                found.ok_or_else(|| invalid(format!("does not come with the content of {path}")))
            }
        }
    }
}

impl Input {
    fn messages(&mut self) -> Result<Vec<Message>, String> {
        let (text, attachments) = (self.text.take(), self.attachments.take());
        let one = Message {
            text,
            attachments,
            reply_to: self.reply_to.take(),
            mention_ids: self.mention_ids.take(),
        };
        let messages = match (self.messages.take(), one) {
            (None, one) => vec![one],
            (Some(batch), _) if batch.is_empty() => return Err("has no messages".into()),
            (
                Some(batch),
                Message { text: None, attachments: None, reply_to: None, mention_ids: None },
            ) => batch,
            _ => return Err("has both `messages` and the keys of a single message".into()),
        };
        bounds::count("messages", messages.len(), MAX_ITEMS)?;
        self.request_id.iter().try_for_each(|id| bounds::filled("request_id", id, 256))?;
        if let Some(channels) = &self.channels {
            bounds::count("channels", channels.len(), MAX_ITEMS)?;
            channels.first().ok_or("has an empty list of channels")?;
        }
        messages.iter().try_for_each(Message::check).map(|()| messages)
    }
}

impl Host {
    /// Sends to the chats that are bound to this session. `request` has the arguments of the served
    /// tool `SendMessage`. Dropping the future cancels the messages that have not been started on.
    pub async fn send_message(&self, request: Value, files: Files) -> Result<SendReceipt> {
        self.send_input("plugpen:session", &self.0.session.id(), request, self.reading(files)?)
            .await
    }

    /// For a tool of `plugin`, which the served agent's tool limits hold for too.
    pub(crate) async fn send_for_plugin(
        &self,
        plugin: &str,
        session: &str,
        request: Value,
        files: Files,
    ) -> Result<Value> {
        self.check_tool_limits(SEND_TOOL)?;
        Ok(json!(self.send_input(plugin, session, request, self.reading(files)?).await?))
    }

    fn reading(&self, files: Files) -> Result<Reading> {
        match files {
            Files::Workspace => Reading::within(self, self.workspace(), &[]),
            Files::Given(files) => Ok(Reading::Given(files)),
        }
    }

    pub(in crate::im) async fn send_input(
        &self,
        owner: &str,
        session: &str,
        request: Value,
        reading: Reading,
    ) -> Result<SendReceipt> {
        let mut input: Input = serde_path_to_error::deserialize(request).map_err(|error| {
            invalid(format!("is malformed: {}", text::head(&error.to_string(), 300)))
        })?;
        let is_batch = input.messages.is_some();
        let messages = input.messages().map_err(invalid)?;
        // In Kiki, `to` is the user or another persona, and plugpen has no personas.
        let to = input.to.filter(|to| to != "user");
        let channels: Vec<_> =
            input.channels.into_iter().flatten().chain(input.channel).chain(to).collect();
        self.0.chats()?.select(session, &channels)?;
        let own = session.to_owned();
        let items = self
            .on_own_thread(move |host| save_files(messages, &reading, &host.0.home, &own))
            .await?;
        let sending = Sending {
            request_id: input.request_id,
            channels,
            ..Sending::new(owner, session, items)
        };
        Ok(SendReceipt::new(self.dispatch(sending).await?, is_batch))
    }

    pub(in crate::im) async fn dispatch(&self, sending: Sending) -> Result<Vec<MessageReceipt>> {
        if let Err(error) = self.check_connected(&sending.session, &sending.channels) {
            let known = sending.key().zip(Store::existing(&self.0.home)?);
            return known.map_or(Ok(None), |(key, store)| store.earlier_send(&key))?.ok_or(error);
        }
        self.ask_hub(Request::Send(sending.into())).await
    }
}

fn save_files(
    messages: Vec<Message>,
    reading: &Reading,
    home: &Home,
    session: &str,
) -> Result<Vec<Item>> {
    let (mut items, mut bytes) = (Vec::new(), 0);
    for Message { text, attachments, reply_to, mention_ids } in messages {
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or_default();
        let mut item =
            Item { reply_to, mention_ids: mention_ids.unwrap_or_default(), ..Item::text(text) };
        for attachment in attachments.into_iter().flatten() {
            let (file, kind) = attachment.save(reading, home, session)?;
            Folder::of(home, session).settle()?;
            bytes += file.size;
            if bytes > MAX_BYTES {
                return Err(invalid(format!("has over {} MiB of attachments", MAX_BYTES >> 20)));
            }
            item.files.push((file, kind));
        }
        items.push(item);
    }
    Ok(items)
}
