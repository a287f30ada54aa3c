//! What a row of a rollout is, whichever version wrote it.

use std::borrow::Cow;

use crate::Role;
use crate::formats::replay::{Content, Json, Object};

/// How the texts open that Codex gives the model in the user's name.
const INJECTED: [&str; 17] = [
    "# AGENTS.md",
    "<INSTRUCTIONS>",
    "<agent_message_board_notification>",
    "<codex_internal_context",
    "<environment_context>",
    "<external_",
    "<goal_context>",
    "<hook_prompt",
    "<recommended_plugins>",
    "<skill>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_instructions>",
    "<user_shell_command>",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
    "Warning: apply_patch was requested via",
];

pub(super) enum Entry<'a> {
    Header(Object<'a>),
    Message(Message<'a>),
    Call(Object<'a>),
    Result(Object<'a>),
    /// As the provider gave it, or as it was shown.
    Reasoning(Object<'a>),
    Compaction(Json<'a>),
    Rollback(usize),
    Name(Option<Cow<'a, str>>),
    State,
    UnknownResponse,
    Unknown,
}

pub(super) struct Message<'a> {
    pub role: Role,
    pub form: Form,
    pub content: Content<'a>,
}

/// A message is written twice: as a response, and as an event or a completed item.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Response,
    Event,
    Item,
}

impl<'a> Entry<'a> {
    pub fn of(row: &Object<'a>) -> Self {
        let payload = row.get("payload");
        match &*row.kind() {
            "session_meta" => Self::Header(payload.object()),
            "response_item" => match payload.object() {
                // The provider's API takes a message without a type, and other programs write it so.
                item if item.get("type").is_null() => Self::said(&item),
                item => Self::response(item),
            },
            "event_msg" => Self::event(payload.object()),
            "compacted" => Self::Compaction(payload.object().get("message")),
            "turn_context" => Self::State,
            "" if !row.get("record_type").is_null() => Self::State,
            "" if row.string("id").and(row.string("timestamp")).is_some() => {
                Self::Header(row.clone())
            }
            // The oldest rollouts have items with no envelope.
            _ => match Self::response(row.clone()) {
                Self::UnknownResponse => Self::Unknown,
                entry => entry,
            },
        }
    }

    fn response(item: Object<'a>) -> Self {
        match &*item.kind() {
            "message" => Self::said(&item),
            "reasoning" => Self::Reasoning(item),
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                Self::Result(item)
            }
            kind if kind.ends_with("_call") => Self::Call(item),
            _ => Self::UnknownResponse,
        }
    }

    fn said(item: &Object<'a>) -> Self {
        let mut content = Content::of(item.get("content"));
        let is_injected = |text: &str| INJECTED.iter().any(|it| text.trim_start().starts_with(it));
        let role = match item.string("role").as_deref() {
            Some("user") if content.texts.iter().any(|text| is_injected(text)) => Role::System,
            Some("user") => Role::User,
            Some("assistant") => Role::Assistant,
            Some("developer" | "system") => Role::System,
            _ => return Self::UnknownResponse,
        };
        if role == Role::User {
            content.synthetic = content.texts.extract_if(.., |it| frames_an_image(it)).count();
        }
        Self::Message(Message { role, form: Form::Response, content })
    }

    fn event(event: Object<'a>) -> Self {
        let message = |role, form, content| Self::Message(Message { role, form, content });
        match &*event.kind() {
            "user_message" => {
                let mut content = Content::of(event.get("message"));
                content.attach("image", event.get("images"));
                content.attach("image", event.get("local_images"));
                content.attach("audio", event.get("audio"));
                content.attach("audio", event.get("local_audio"));
                // Early versions also showed their own context, and said what it was.
                let is_typed = event.string("kind").is_none_or(|kind| kind == "plain");
                message(if is_typed { Role::User } else { Role::System }, Form::Event, content)
            }
            "agent_message" => {
                message(Role::Assistant, Form::Event, Content::of(event.get("message")))
            }
            "item_completed" => {
                let item = event.get("item").object();
                let (role, field) = match &*item.kind() {
                    "UserMessage" => (Role::User, "content"),
                    "AgentMessage" => (Role::Assistant, "content"),
                    // It is cut out of the reply that proposed it.
                    "Plan" => (Role::Assistant, "text"),
                    _ => return Self::State,
                };
                message(role, Form::Item, Content::of(item.get(field)))
            }
            "agent_reasoning" | "agent_reasoning_raw_content" => Self::Reasoning(event),
            "thread_rolled_back" => {
                Self::Rollback(event.get("num_turns").number().unwrap_or(0.0) as usize)
            }
            "thread_name_updated" => Self::Name(event.string("thread_name")),
            _ => Self::State,
        }
    }
}

fn frames_an_image(text: &str) -> bool {
    matches!(text, "<image>" | "</image>")
        || text.starts_with("<image name=") && text.ends_with('>') && !text.contains('\n')
}
