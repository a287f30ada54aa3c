//! Turns one message into records, and counts what of it is left out.

use jiff::Timestamp;
use plugpen_sdk::history::{Item, Message, Mode, Role};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{json, losses};

/// Private characters, as in `\u{e200}cite\u{e202}turn0search1\u{e201}`.
const MARK_START: char = '\u{e200}';
const MARK_SEPARATOR: char = '\u{e202}';
const MARK_END: char = '\u{e201}';

#[derive(Deserialize)]
struct Exported {
    author: Author,
    content: Content,
    #[serde(default)]
    create_time: Value,
    /// `all`, or the tool that an assistant's message calls.
    recipient: Option<String>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Author {
    role: String,
    name: Option<String>,
}

/// Each `content_type` fills a few of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    content_type: String,
    parts: Option<Vec<Value>>,
    title: Value,
    url: Value,
    text: Value,
    result: Value,
    summary: Value,
    content: Value,
    user_profile: Value,
    user_instructions: Value,
    model_set_context: Value,
    thoughts: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    is_visually_hidden_from_conversation: Option<bool>,
    is_thinking_preamble_message: Option<bool>,
    attachments: Option<Vec<Value>>,
    aggregate_result: Option<Run>,
    citations: Option<Vec<IgnoredAny>>,
}

/// A run of Python, whose plots are listed only here.
#[derive(Deserialize)]
struct Run {
    messages: Option<Vec<Output>>,
}

#[derive(Deserialize)]
struct Output {
    message_type: Option<String>,
}

pub fn add(json: &str, mode: Mode, items: &mut Vec<Item>) {
    let parsed = serde_json::from_str::<Exported>(json)
        .or_else(|_| serde_json::from_str(&json::repaired(json.as_bytes())));
    if parsed.ok().and_then(|message| message.add(mode, items)).is_none() {
        items.push(Item::Lost(losses::UNKNOWN_CONTENT, 1));
    }
}

impl Exported {
    /// `None` if its author or its kind is not known.
    fn add(self, mode: Mode, items: &mut Vec<Item>) -> Option<()> {
        let Self { author, content, create_time, recipient, metadata } = self;
        let (metadata, kind) = (metadata.unwrap_or_default(), content.content_type.as_str());
        let is_thinking = matches!(kind, "thoughts" | "reasoning_recap")
            || metadata.is_thinking_preamble_message == Some(true);
        let is_hidden = kind.ends_with("_editable_context")
            || metadata.is_visually_hidden_from_conversation == Some(true);
        let (role, tool_name) = match (author.role.as_str(), recipient.filter(|it| it != "all")) {
            _ if is_thinking => (Role::Metadata, None),
            ("tool", _) => (Role::Tool, author.name),
            ("assistant", Some(tool)) => (Role::ToolCall, Some(tool)),
            ("system" | "developer", _) => (Role::System, None),
            ("user" | "assistant", _) if is_hidden => (Role::System, None),
            ("user", _) => (Role::User, None),
            ("assistant", _) => (Role::Assistant, None),
            _ => return None,
        };
        if is_thinking && mode == Mode::Session {
            items.push(Item::Lost(losses::THINKING, 1));
            return Some(());
        }
        let mut body = Body::of(content, &metadata)?;
        let mut citations = metadata.citations.map_or(0, |it| it.len() as u64);
        if role == Role::Assistant && body.text.contains(MARK_START) {
            citations += body.remove_citations();
        }
        let is_empty = body.text.is_empty() && body.attachments.is_empty() && body.unknown == 0;
        let counts = [
            (losses::ATTACHMENT, body.attachments.len() as u64),
            (losses::CITATION, citations),
            (losses::UNKNOWN_BLOCK, body.unknown),
            (losses::EMPTY, is_empty.into()),
        ];
        items.extend(counts.into_iter().filter(|it| it.1 > 0).map(|it| Item::Lost(it.0, it.1)));
        let timestamp = create_time.as_f64().and_then(timestamp);
        let timed =
            |role, text| Message { timestamp: timestamp.clone(), ..Message::new(role, text) };
        let placeholder =
            |name| timed(Role::Metadata, format!("[Attachment not imported: {name}]"));
        items.extend(body.attachments.into_iter().map(placeholder).map(Item::from));
        if !body.text.is_empty() {
            items.push(Message { tool_name, ..timed(role, body.text) }.into());
        }
        Some(())
    }
}

#[derive(Default)]
struct Body {
    text: String,
    attachments: Vec<String>,
    unknown: u64,
}

impl Body {
    fn of(mut content: Content, metadata: &Metadata) -> Option<Self> {
        let mut body = Self::default();
        let uploads = metadata.attachments.as_deref().unwrap_or_default();
        body.attachments
            .extend(uploads.iter().map(|it| it["name"].as_str().unwrap_or("file").into()));
        let mut is_known = content.parts.is_some() || content.thoughts.is_array();
        for field in [
            content.title,
            content.url,
            content.text,
            content.result,
            content.summary,
            content.content,
            content.user_profile,
            content.user_instructions,
            content.model_set_context,
        ] {
            is_known |= field.is_string();
            body.push(field);
        }
        for thought in content.thoughts.as_array_mut().into_iter().flatten() {
            for key in ["summary", "content"] {
                body.push(thought.get_mut(key).map(Value::take).unwrap_or_default());
            }
        }
        content.parts.into_iter().flatten().for_each(|part| body.push_part(part, uploads));
        let outputs =
            metadata.aggregate_result.iter().flat_map(|run| run.messages.iter().flatten());
        let plots = outputs.filter(|output| output.message_type.as_deref() == Some("image"));
        body.attachments.extend(plots.map(|_| "image".into()));
        is_known.then_some(body)
    }

    fn push(&mut self, value: Value) {
        match value {
            Value::Null => {}
            Value::String(text) if self.text.is_empty() => self.text = text,
            Value::String(text) if text.is_empty() => {}
            Value::String(text) => self.text.extend(["\n", &text]),
            _ => self.unknown += 1,
        }
    }

    fn push_part(&mut self, mut part: Value, uploads: &[Value]) {
        let kind = part["content_type"].as_str().unwrap_or_default();
        if let Some(medium) = kind.strip_suffix("_asset_pointer") {
            // An uploaded image is among the attachments too, as the end of its pointer.
            let file = part["asset_pointer"].as_str().and_then(|it| it.rsplit('/').next());
            if file.is_none_or(|file| uploads.iter().all(|upload| upload["id"] != file)) {
                self.attachments.push(medium.into());
            }
        } else if part["text"].is_string() {
            self.push(part["text"].take());
        } else {
            self.push(part);
        }
    }

    /// Counts them. Other marks, such as an entity's, hold words of the answer and so stay.
    fn remove_citations(&mut self) -> u64 {
        let text = std::mem::take(&mut self.text);
        let mut count = 0;
        for piece in text.split_inclusive(MARK_END) {
            let mark = piece.rsplit_once(MARK_START).filter(|(_, mark)| {
                let kind = mark.split_once(MARK_SEPARATOR).map(|it| it.0);
                mark.ends_with(MARK_END) && matches!(kind, Some("cite" | "filecite"))
            });
            count += u64::from(mark.is_some());
            self.text.push_str(mark.map_or(piece, |(before, _)| before));
        }
        count
    }
}

fn timestamp(seconds: f64) -> Option<String> {
    let time = Timestamp::from_millisecond((seconds * 1000.0) as i64).ok()?;
    Some(format!("{time:.3}"))
}
