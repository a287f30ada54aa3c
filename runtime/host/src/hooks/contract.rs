//! Which events each agent has, and what it does with a hook's answer.

use crate::Client;

#[rustfmt::skip]
const KIMI_EVENTS: &[&str] = &[
    "SessionStart", "SessionEnd", "SessionHeartbeat", "UserPromptSubmit", "UserPromptQueued", "TurnStarted",
    "PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionResult",
    "SubagentStart", "SubagentStop", "TaskStarted", "PreCompact", "PostCompact", "Stop", "StopFailure",
    "Interrupt", "Notification",
];
/// Not the worktree events, where any rule replaces what git would do, nor `FileChanged`, whose
/// matcher is the list of files to watch.
#[rustfmt::skip]
const CLAUDE_EVENTS: &[&str] = &[
    "SessionStart", "SessionEnd", "Setup", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse",
    "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied",
    "SubagentStart", "SubagentStop", "TaskCreated", "TaskCompleted", "TeammateIdle", "PreCompact",
    "PostCompact", "Stop", "StopFailure", "Notification", "InstructionsLoaded", "ConfigChange",
    "CwdChanged", "DirectoryAdded", "Elicitation", "ElicitationResult",
];
#[rustfmt::skip]
const CODEX_EVENTS: &[&str] = &[
    "SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
    "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Stop", "Interrupt",
];
/// Not the events round each request to the model, which no plugin format has.
#[rustfmt::skip]
const GEMINI_EVENTS: &[&str] = &[
    "SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress",
    "Notification",
];
const OPENCODE_EVENTS: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop"];

impl Client {
    /// The events, in its own spelling, on which it should run `plugpen hook`, each with no matcher.
    pub fn hook_events(self) -> &'static [&'static str] {
        match self {
            Self::Kimi | Self::Kiki => KIMI_EVENTS,
            Self::Claude => CLAUDE_EVENTS,
            Self::Codex => CODEX_EVENTS,
            Self::Gemini => GEMINI_EVENTS,
            Self::OpenCode => OPENCODE_EVENTS,
        }
    }
}
