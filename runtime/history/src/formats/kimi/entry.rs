//! What a row of a `wire.jsonl` is. Version numbers overlap between the two tools, so its shape decides.

use crate::Role;
use crate::formats::replay::{Content, Json, Object};

pub(super) enum Entry<'a> {
    /// A message in the user's name.
    Prompt(Origin, Content<'a>),
    /// Another message, with the calls that it makes.
    Message(Role, Json<'a>, Vec<Json<'a>>),
    Call(Object<'a>),
    Result {
        id: Json<'a>,
        output: Json<'a>,
    },
    Compaction(Content<'a>),
    Undo(usize),
    Clear,
    Duplicate,
    State,
    Unknown,
}

pub(super) enum Origin {
    Typed,
    /// What a slash command stands for. Like a typed prompt, it is a turn that can be undone.
    Command,
    /// The user's, and no turn: a scheduled prompt, say, or a shell command.
    Other,
    Synthetic,
}

pub(super) fn is_of_a_wire(row: &Object) -> bool {
    row.string("protocol_version").is_some()
        || row.kind().starts_with("context.")
        || row.get("message").object().get("payload").is_object()
}

impl<'a> Entry<'a> {
    pub fn of(row: &Object<'a>) -> Self {
        match &*row.kind() {
            "context.append_message" => Self::message(&row.get("message").object()),
            "context.append_loop_event" => Self::loop_event(row.get("event").object()),
            "context.apply_compaction" => {
                let summary = row.get("summary");
                let summary = Content::of(summary.object().get("content").or(summary));
                Self::Compaction(match summary.is_empty() {
                    true => Content::of(row.get("contextSummary")),
                    false => summary,
                })
            }
            "context.undo" => Self::Undo(row.get("count").number().unwrap_or(0.0) as usize),
            "context.clear" => Self::Clear,
            "turn.prompt" | "turn.steer" => Self::Duplicate,
            "" => Self::older(&row.get("message").object()),
            _ => Self::State,
        }
    }

    fn message(message: &Object<'a>) -> Self {
        let (content, origin) = (message.get("content"), message.get("origin").object());
        let calls = message.get("toolCalls").list().unwrap_or_default();
        match (message.string("role").as_deref(), origin.string("kind").as_deref()) {
            (_, Some("compaction_summary")) => Self::Compaction(Content::of(content)),
            (Some("user"), _) => Self::prompt(Content::of(content), &origin),
            (Some("assistant"), _) => Self::Message(Role::Assistant, content, calls),
            (Some("system"), _) => Self::Message(Role::System, content, calls),
            (Some("tool"), _) => Self::Result { id: message.get("toolCallId"), output: content },
            _ => Self::Unknown,
        }
    }

    fn prompt(mut content: Content<'a>, origin: &Object) -> Self {
        // The text of each skill that was picked comes ahead of the user's own.
        let skills = origin.get("skillActivations").list().map_or(0, |skills| skills.len());
        content.synthetic = content.texts.drain(..skills.min(content.texts.len())).count();
        let is_slash = origin.get("trigger").text() == "user-slash";
        let origin = match &*origin.get("kind").text() {
            "" | "user" => Origin::Typed,
            "skill_activation" | "plugin_command" if is_slash => Origin::Command,
            "injection" | "system_trigger" | "retry" | "skill_activation" | "hook_result"
            | "task" | "background_task" | "cron_missed" => Origin::Synthetic,
            _ => Origin::Other,
        };
        Self::Prompt(origin, content)
    }

    fn loop_event(event: Object<'a>) -> Self {
        match &*event.kind() {
            "content.part" => Self::Message(Role::Assistant, event.get("part"), Vec::new()),
            "tool.call" => Self::Call(event),
            "tool.result" if event.get("result").is_object() => Self::Result {
                id: event.get("toolCallId"),
                output: event.get("result").object().get("output"),
            },
            kind if kind.starts_with("step.") => Self::State,
            _ => Self::Unknown,
        }
    }

    fn older(message: &Object<'a>) -> Self {
        let payload = message.get("payload");
        match &*message.kind() {
            "TurnBegin" | "SteerInput" => {
                Self::Prompt(Origin::Typed, Content::of(payload.object().get("user_input")))
            }
            "ContentPart" => Self::Message(Role::Assistant, payload, Vec::new()),
            "ToolCall" => Self::Call(payload.object()),
            "ToolResult" => {
                let payload = payload.object();
                let value = payload.get("return_value").object();
                // A tool that fails, or prints nothing, says so in its message.
                let is_silent = Content::of(value.get("output")).is_empty();
                let output = value.get(if is_silent { "message" } else { "output" });
                Self::Result { id: payload.get("tool_call_id"), output }
            }
            "" => Self::Unknown,
            _ => Self::State,
        }
    }
}
