//! One event, as an agent reported it.

use std::path::{Path, PathBuf};

use plugpen_manifest::{HookEvent, text};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::Client;
use crate::error::{Error, Result};
use crate::history::Moment;

/// Twice the largest MCP message, so that a payload has room for a call and its result.
pub const MAX_PAYLOAD_BYTES: usize = 32 << 20;
/// As for any session.
const MAX_SESSION_BYTES: usize = 256;

/// Something that happened in an agent, or is about to.
pub struct Event {
    pub(super) client: Client,
    pub(super) kind: HookEvent,
    pub(super) payload: Map<String, Value>,
    /// Why `payload` is empty, though the agent did no wrong. A hook that fails closed then blocks.
    pub(super) unreadable: Option<String>,
}

impl Event {
    /// `name` is in the agent's spelling or the canonical one, and `payload` is the JSON that it
    /// gives to a hook. To report one over [`MAX_PAYLOAD_BYTES`], pass any part that is itself over.
    pub fn new(client: Client, name: &str, payload: &[u8]) -> Result<Self> {
        let kind = client.event_named(name).map_err(Error::Invalid)?;
        let unreadable =
            |why: String| Self { client, kind, payload: Map::new(), unreadable: Some(why) };
        if payload.len() > MAX_PAYLOAD_BYTES {
            let limit = MAX_PAYLOAD_BYTES >> 20;
            return Ok(unreadable(format!("the event is over the fixed limit of {limit} MiB")));
        }
        let json = text::decode(payload).unwrap_or_else(|| String::from_utf8_lossy(payload));
        match serde_json::from_str(&json).or_else(|_| serde_json::from_str(&well_formed(&json))) {
            Ok(payload) => Ok(Self { client, kind, payload, unreadable: None }),
            // A model can nest a tool's arguments more deeply than they are parsed here.
            Err(error)
                if json.trim_start().starts_with('{')
                    && serde_json::from_str::<IgnoredAny>(&json).is_ok() =>
            {
                Ok(unreadable(format!("the event cannot be read: {error}")))
            }
            Err(error) => Err(Error::Invalid(format!("the event is not a JSON object: {error}"))),
        }
    }

    /// The agent's id for its session.
    pub fn session(&self) -> Option<&str> {
        self.text("session_id").filter(|id| (1..=MAX_SESSION_BYTES).contains(&id.len()))
    }

    /// The folder that the agent works in.
    pub fn workspace(&self) -> Option<PathBuf> {
        // Claude Code's `cwd` follows the model's shell, even out of the project.
        let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
        let project = project.filter(|path| self.client == Client::Claude && path.is_absolute());
        project.as_deref().map_or_else(|| self.folder(), what_is_left).map(Path::to_owned)
    }

    /// Its `cwd`.
    pub(super) fn folder(&self) -> Option<&Path> {
        what_is_left(self.text("cwd")?.as_ref())
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.payload.get(key)?.as_str()
    }

    /// The events that it stands for, as some agents report two as one.
    pub(super) fn occasions(&self) -> Vec<HookEvent> {
        use HookEvent::*;
        match (self.client, self.kind) {
            (Client::Gemini, PostToolUse) if self.tool_error().is_some() => {
                vec![PostToolUseFailure]
            }
            (Client::Kimi | Client::Kiki, PostCompact) if !self.is_in_subagent() => {
                vec![PostCompact, SessionStart]
            }
            // Gemini reports each automatic check of the size, whether or not it then compacts.
            (Client::Gemini, PreCompact) if self.text("trigger") == Some("auto") => {
                vec![PreCompact]
            }
            (Client::Gemini | Client::OpenCode, PreCompact) => {
                vec![PreCompact, PostCompact, SessionStart]
            }
            (_, kind) => vec![kind],
        }
    }

    pub(super) fn tool_error(&self) -> Option<&Value> {
        self.payload.get("tool_response")?.get("error").filter(|error| !error.is_null())
    }

    /// Whether an answer would reach a subagent, and not the conversation itself.
    pub(super) fn is_in_subagent(&self) -> bool {
        match (self.kind, self.client) {
            (HookEvent::SubagentStart | HookEvent::SubagentStop, _) => true,
            // They report only what the user wrote.
            (HookEvent::UserPromptSubmit, Client::Kimi | Client::Kiki) => false,
            _ => self.text("agent_id").is_some_and(|id| !matches!(id, "" | "main")),
        }
    }

    /// What it means for a session that the user hands over, if anything.
    pub(super) fn moment(&self, is_shown: bool) -> Option<Moment> {
        use HookEvent::*;
        let source = (self.kind == SessionStart).then(|| self.text("source").unwrap_or("startup"));
        // OpenCode reports a subagent's session, and one that is resumed, as it does a new one.
        let is_fresh = self.payload.get("is_fresh") != Some(&Value::Bool(false));
        let moment = Moment {
            is_start: matches!(source, Some("startup" | "clear")) && is_fresh,
            is_prompt: self.kind == UserPromptSubmit,
            // These two report both a compaction's end and a new start.
            is_compacted: source == Some("compact")
                || !matches!(self.client, Client::Claude | Client::OpenCode)
                    && matches!(self.kind, PreCompact | PostCompact)
                    && self.occasions().contains(&PostCompact),
            is_shown: is_shown
                && matches!(self.kind, SessionStart | UserPromptSubmit | PostToolUse),
        };
        (moment.is_start || moment.is_compacted || moment.is_shown).then_some(moment)
    }

    /// Whether the agent is working on only because a hook would not let it stop.
    pub(super) fn is_second_stop(&self) -> bool {
        self.payload.get("stop_hook_active") == Some(&Value::Bool(true))
    }

    /// Whether a hook that fails closed may block it. Where a block makes the agent work on, a
    /// failure that lasts would keep it working for ever, so repeats must be marked.
    pub(super) fn can_fail_closed(&self) -> bool {
        !self.is_second_stop()
            && !matches!(self.kind, HookEvent::TeammateIdle | HookEvent::TaskCompleted)
    }
}

/// `folder`, or the nearest one above it, so that removing a folder switches no hook off.
fn what_is_left(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.is_dir())
}

/// `json` with U+FFFD for each half of a surrogate pair that stands alone, as JavaScript allows.
fn well_formed(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (length, is_whole) = match unit(escape) {
            Some(0xD800..0xDC00) if matches!(unit(&escape[6..]), Some(0xDC00..0xE000)) => {
                (12, true)
            }
            Some(0xD800..0xE000) => (6, false),
            _ => (escape.ceil_char_boundary(2), true),
        };
        mended.push_str(&rest[..at]);
        mended.push_str(if is_whole { &escape[..length] } else { "\u{FFFD}" });
        rest = &escape[length..];
    }
    mended + rest
}
