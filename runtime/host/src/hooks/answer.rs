//! The one answer that the agent gets, in the form that it acts on.

use plugpen_manifest::HookEvent::*;
use serde_json::{Map, Value, json};

use super::event::Event;
use super::reply::{Permission, Reply};
use crate::Client;

/// What a hook's process should print, and how it should end.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Answer {
    /// Why the event is blocked. Every agent takes that on standard error, with exit status 2.
    pub block: Option<String>,
    /// For standard output. It is JSON if it starts with `{`, and may be empty.
    pub output: String,
    /// What went wrong without blocking anything, for people.
    pub warnings: Vec<String>,
}

impl Reply {
    /// Turns what the agent cannot act on into the nearest thing that it can. Returns the reason
    /// of a block that the model can only be told of.
    pub(super) fn adapt_to(&mut self, Event { client, kind, .. }: &Event) -> Option<String> {
        if let Some(reason) = self.halt.take_if(|_| !client.heeds_halt(*kind)) {
            match kind {
                Stop | SubagentStop => self.block = None,
                _ if reason.is_empty() => {
                    self.block = Some("A hook asked the agent to stop.".into())
                }
                _ => self.block = Some(reason),
            }
        } else if self.halt.is_some() && matches!(kind, Stop | SubagentStop) {
            self.block = None;
        }
        self.block.take_if(|_| !client.heeds_block(*kind))
    }

    pub(super) fn answer(
        self,
        event: &Event,
        context: Option<String>,
        warnings: Vec<String>,
    ) -> Answer {
        let (client, mut block) = (event.client, self.block);
        // An older Kimi shows JSON as it is, and any version acts on text that parses.
        if let (Client::Kimi | Client::Kiki, Some(text)) = (client, &context)
            && !text.trim_start().starts_with(['{', '['])
        {
            return Answer { block, output: text.clone(), warnings };
        }
        let (mut top, mut specific) = (Members::default(), Members::default());
        if matches!(client, Client::Claude | Client::Codex | Client::Gemini) {
            top.put("systemMessage", self.notice);
            top.put("continue", self.halt.as_ref().map(|_| false));
            top.put("stopReason", self.halt.filter(|reason| !reason.is_empty()));
        }
        if client == Client::Claude {
            top.put("terminalSequence", self.terminal_sequence);
            specific.0 = self.for_claude;
        }
        specific.put("additionalContext", context);
        match (event.kind, client) {
            // Here the exit status means nothing.
            (PermissionRequest, Client::Claude | Client::Codex) => {
                let denial =
                    block.take().map(|message| json!({"behavior": "deny", "message": message}));
                // Codex cannot change a call here, and the hook approved only the changed one.
                let approval = self.approval.and_then(|approval| match client {
                    Client::Claude => Some(approval),
                    _ => {
                        approval.get("updatedInput").is_none().then(|| json!({"behavior": "allow"}))
                    }
                });
                specific.put("decision", denial.or(approval));
            }
            _ if block.is_some() => {}
            (PreToolUse, Client::Claude) => {
                if let Some((permission, reason)) = self.permission {
                    specific.put(
                        "permissionDecision",
                        Some(["allow", "ask", "defer"][permission as usize]),
                    );
                    specific.put("permissionDecisionReason", reason);
                }
                specific.put("updatedInput", self.input);
            }
            // They take new arguments only beside this word.
            (PreToolUse, Client::Kimi | Client::Codex) if self.input.is_some() => {
                let is_doubted = self.permission.is_some_and(|(word, _)| word != Permission::Allow);
                specific.put(
                    "permissionDecision",
                    (client == Client::Codex || !is_doubted).then_some("allow"),
                );
                specific.put("updatedInput", self.input);
            }
            (PreToolUse, Client::OpenCode) => specific.put("updatedInput", self.input),
            (PreToolUse, Client::Gemini) => specific.put("tool_input", self.input),
            _ => {}
        }
        if !specific.0.is_empty() {
            specific.0.shift_insert(0, "hookEventName".into(), client.name_of(event.kind).into());
            top.put("hookSpecificOutput", Some(specific.0));
        }
        // Beside a block, Gemini would take any output in place of the reason.
        let is_silent = top.0.is_empty() || block.is_some() && client != Client::Claude;
        let output = if is_silent { String::new() } else { Value::Object(top.0).to_string() };
        Answer { block, output, warnings }
    }
}

#[derive(Default)]
struct Members(Map<String, Value>);

impl Members {
    fn put(&mut self, key: &str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (key.to_owned(), value.into())));
    }
}
