//! What a sandboxed hook lets a plugin see of a conversation, and do to it.

use std::fmt;

use plugpen_manifest::HookEvent;
use plugpen_manifest::hooks::Matcher;

/// One event that a plugin is shown. It displays as the words after "it may".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sight {
    event: HookEvent,
    /// The tools whose calls it is limited to.
    tools: Option<String>,
}

impl Sight {
    /// A matcher counts only where it is held against a tool's name. Elsewhere it can be made to
    /// match whatever its author likes, or is ignored, so the user is asked about every such event.
    pub fn new(event: HookEvent, matcher: &Matcher) -> Self {
        use HookEvent::*;
        let is_about_a_tool = matches!(
            event,
            PreToolUse | PostToolUse | PostToolUseFailure | PermissionRequest | PermissionResult
        );
        Self {
            event,
            tools: (is_about_a_tool && !matcher.matches_all()).then(|| matcher.to_string()),
        }
    }

    pub fn key(&self) -> String {
        let tools = self.tools.as_ref().map(|tools| format!(":{tools}"));
        format!("sees:{}{}", self.event, tools.unwrap_or_default())
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.event == other.event
            && match (&self.tools, &other.tools) {
                (None, _) => true,
                (Some(_), None) => false,
                (Some(wide), Some(narrow)) => wide == narrow || has_all_names(wide, narrow),
            }
    }
}

/// Only lists such as `Edit|Write` are compared. Any other change to a pattern may widen it.
fn has_all_names(wide: &str, narrow: &str) -> bool {
    wide.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '|'))
        && narrow
            .split('|')
            .all(|name| !name.is_empty() && wide.split('|').any(|known| known == name))
}

impl fmt::Display for Sight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use HookEvent::*;
        let calls = match &self.tools {
            Some(tools) => format!("each tool call that matches {tools}"),
            None => "every tool call".into(),
        };
        let words = match self.event {
            PreToolUse => &format!("see, and block, {calls}"),
            PostToolUse => &format!("see {calls}, with its result"),
            PostToolUseFailure => &format!("see {calls} if it fails, with its error"),
            PermissionRequest => &format!("see, and refuse, {calls} if it needs your approval"),
            PermissionResult => &format!("see {calls} if it needs your approval, with your answer"),
            PermissionDenied => "see every tool call that is denied",
            PostToolBatch => "see every batch of tool calls, with their results",
            UserPromptSubmit | UserPromptExpansion => {
                "see every prompt that you write, and block it"
            }
            UserPromptQueued | TurnStarted => "see every prompt that you write",
            Stop => "see the agent's last answer in each turn, and make it go on working",
            SubagentStart => "see the task that each subagent is given",
            SubagentStop => "see each subagent's last answer, and make it go on working",
            SessionStart => "see when and in which folder a session starts",
            SessionEnd => "see when a session ends",
            PreCompact => "see, and block, each compaction of the conversation",
            PostCompact => "see each compaction of the conversation, with its summary",
            Notification => "see the agent's notifications",
            other => &format!("see, and block, each of the agent's {other} events"),
        };
        f.write_str(words)
    }
}
