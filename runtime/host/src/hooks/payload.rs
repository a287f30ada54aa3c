//! What a hook reads on its standard input, in the shape that its contract promises.
//!
//! Keys that only the agent knows are passed on as they are.

use plugpen_manifest::HookEvent::{self, *};
use serde_json::{Map, Value, json};

use super::call::View;
use super::contract::Contract;
use super::event::Event;
use crate::Client;
use crate::host::Shared;

/// Kimi's key and Claude Code's for the same thing, and the event that has it, if only one has.
const KEYS: [(&str, &str, Option<HookEvent>); 6] = [
    ("tool_call_id", "tool_use_id", None),
    ("agent_name", "agent_type", None),
    ("response", "last_assistant_message", Some(SubagentStop)),
    ("body", "message", Some(Notification)),
    ("error_type", "error", Some(StopFailure)),
    ("error_message", "error_details", Some(StopFailure)),
];

impl Event {
    pub(super) fn payload_for(
        &self,
        host: &Shared,
        contract: Contract,
        occasion: HookEvent,
        view: Option<&View>,
    ) -> String {
        let mut payload = Payload(self.payload.clone());
        payload.set("hook_event_name", occasion.to_string());
        payload.or_set("session_id", &*host.session.id());
        payload.or_set("cwd", host.workspace.path.to_string_lossy());
        if let Some(View { name, input }) = view {
            payload.set("tool_name", name.as_str());
            payload.set("tool_input", input.clone());
        }
        if let Some(key @ ("source" | "reason" | "notification_type")) = subject_key(occasion) {
            let own = self.subject(occasion);
            payload.set(key, self.subject_in(contract, occasion).unwrap_or(own));
        }
        if let Some(error) = self.tool_error().filter(|_| occasion == PostToolUseFailure) {
            payload.or_set("error", error.clone());
        }
        if occasion == Stop {
            payload.or_set("stop_hook_active", false);
        }
        payload.rename("prompt_response", "last_assistant_message");
        for (kimi, claude, _) in KEYS.iter().filter(|key| key.2.is_none_or(|only| only == occasion))
        {
            match contract {
                Contract::Kimi => payload.rename(claude, kimi),
                _ => payload.rename(kimi, claude),
            }
        }
        match contract {
            Contract::Kimi => payload.shape_for_kimi(self.client, occasion),
            _ => payload.shape_for_claude(self.client, occasion),
        }
        if contract == Contract::Sandboxed {
            payload.set("agent", self.client.name());
            payload.set("workspace", host.workspace.path.to_string_lossy());
        }
        Value::Object(payload.0).to_string()
    }

    /// What a matcher is held against on an event that is not about a tool, in the agent's words.
    pub(super) fn subject(&self, occasion: HookEvent) -> String {
        if occasion == SessionStart && self.kind != SessionStart {
            return "compact".into();
        }
        let value = subject_key(occasion).and_then(|key| {
            let in_kimi = KEYS.iter().find(|(_, claude, _)| *claude == key);
            self.payload.get(key).or_else(|| self.payload.get(in_kimi?.0))
        });
        value.map_or_else(|| if occasion == SessionStart { "startup" } else { "" }.into(), text_of)
    }

    /// The same in a contract's words. `None` if its own host would not have fired the event.
    pub(super) fn subject_in(&self, contract: Contract, occasion: HookEvent) -> Option<String> {
        let own = self.subject(occasion);
        let word = match (contract, occasion, own.as_str()) {
            (Contract::Kimi, SessionStart, "compact") => return None,
            (Contract::Kimi, SessionStart, "clear") => "startup",
            (Contract::Kimi, SessionStart, "fork") => "resume",
            (Contract::Kimi, SessionEnd, reason) if reason != "archive" => "exit",
            (Contract::Kimi, ..) => return Some(own),
            (_, SessionEnd, "exit") => "prompt_input_exit",
            (_, SessionEnd, "archive") => "other",
            (_, Notification, "ToolPermission") => "permission_prompt",
            _ => return Some(own),
        };
        Some(word.into())
    }
}

/// The key whose value a matcher is held against, in Claude Code's words where it has the event.
pub(super) fn subject_key(event: HookEvent) -> Option<&'static str> {
    Some(match event {
        PreToolUse | PostToolUse | PostToolUseFailure | PermissionRequest | PermissionResult
        | PermissionDenied => "tool_name",
        UserPromptSubmit | UserPromptQueued => "prompt",
        SessionStart | ConfigChange | DirectoryAdded => "source",
        SessionEnd => "reason",
        SubagentStart | SubagentStop => "agent_type",
        PreCompact | PostCompact | Setup => "trigger",
        Notification => "notification_type",
        StopFailure => "error",
        TurnStarted => "origin_kind",
        TaskStarted => "kind",
        InstructionsLoaded => "load_reason",
        UserPromptExpansion => "command_name",
        Elicitation | ElicitationResult => "mcp_server_name",
        _ => return None,
    })
}

struct Payload(Map<String, Value>);

impl Payload {
    fn shape_for_kimi(&mut self, client: Client, occasion: HookEvent) {
        self.or_set("client_type", client.name());
        if let Some(prompt) = self.0.get("prompt").filter(|_| occasion == UserPromptSubmit) {
            let text = text_of(prompt);
            if prompt.is_string() {
                self.set("prompt", json!([{"type": "text", "text": text}]));
            }
            self.or_set("prompt_text", text);
            self.or_set("is_steer", false);
        }
        if let Some(result) = self.0.shift_remove("tool_response") {
            self.or_set("tool_output", text_of(&result));
        }
        if let Some(message) = self.0.get("error").filter(|error| error.is_string())
            && occasion == PostToolUseFailure
        {
            self.set("error", json!({"message": message}));
        }
    }

    fn shape_for_claude(&mut self, client: Client, occasion: HookEvent) {
        if client == Client::Claude {
            return;
        }
        self.or_set("transcript_path", "");
        self.or_set("permission_mode", "default");
        for key in ["prompt", "error"] {
            if let Some(value) = self.0.get_mut(key) {
                *value = text_of(value).into();
            }
        }
        if occasion == PreCompact {
            self.or_set("custom_instructions", "");
        }
        self.rename("tool_output", "tool_response");
        let is_shell = self.0.get("tool_name").is_some_and(|name| name == "Bash");
        if let Some(result) = self.0.get_mut("tool_response") {
            if is_shell && result.get("stdout").is_none() {
                *result = json!({"stdout": text_of(result), "stderr": "", "interrupted": false});
            } else if client == Client::Gemini {
                *result = text_of(result).into();
            }
        }
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    fn or_set(&mut self, key: &str, value: impl Into<Value>) {
        if self.0.get(key).is_none_or(Value::is_null) {
            self.set(key, value);
        }
    }

    fn rename(&mut self, from: &str, to: &str) {
        if let Some(value) = self.0.shift_remove(from) {
            self.or_set(to, value);
        }
    }
}

/// The text in a prompt, a tool's result or an error, whichever agent shaped it.
fn text_of(value: &Value) -> String {
    let joined = |parts: &mut dyn Iterator<Item = &Value>| {
        parts.map(text_of).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            joined(&mut parts.iter().filter(|part| part.is_string() || part.get("text").is_some()))
        }
        _ => {
            let keys = ["text", "llmContent", "content", "output", "stdout", "stderr", "message"];
            let mut parts = keys.iter().filter_map(|key| value.get(key)).peekable();
            if parts.peek().is_some() { joined(&mut parts) } else { value.to_string() }
        }
    }
}
