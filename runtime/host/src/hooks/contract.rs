//! Which events each agent has, what it does with an answer, and what each kind of hook expects.

use plugpen_manifest::Dialect;
use plugpen_manifest::HookEvent::{self, *};
use plugpen_manifest::hooks::Vocabulary;
use serde::{Deserialize, Serialize};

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
const GEMINI_NAMES: [(&str, HookEvent); 5] = [
    ("BeforeAgent", UserPromptSubmit),
    ("AfterAgent", Stop),
    ("BeforeTool", PreToolUse),
    ("AfterTool", PostToolUse),
    ("PreCompress", PreCompact),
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

    pub(super) fn event_named(self, name: &str) -> Result<HookEvent, String> {
        let own = GEMINI_NAMES.iter().find(|(own, _)| self == Self::Gemini && *own == name);
        own.map_or_else(|| HookEvent::named(name), |(_, event)| Ok(*event))
    }

    pub(super) fn name_of(self, event: HookEvent) -> String {
        let own = GEMINI_NAMES.iter().find(|(_, known)| self == Self::Gemini && *known == event);
        own.map_or_else(|| event.to_string(), |(name, _)| (*name).to_owned())
    }

    pub(super) fn tool_vocabulary(self) -> Vocabulary {
        match self {
            Self::Kimi | Self::Kiki => Vocabulary::Kimi,
            Self::Claude => Vocabulary::Claude,
            Self::Codex => Vocabulary::Codex,
            Self::Gemini => Vocabulary::Gemini,
            Self::OpenCode => Vocabulary::OpenCode,
        }
    }

    /// What it puts before the name of a tool that plugpen serves.
    pub(super) fn served_prefix(self) -> &'static str {
        match self {
            Self::Gemini => "mcp_plugpen_",
            Self::OpenCode => "plugpen_",
            _ => "mcp__plugpen__",
        }
    }

    /// Whether it acts on a block, if only by showing the reason to the model.
    pub(super) fn heeds_block(self, event: HookEvent) -> bool {
        match self {
            Self::Claude => Contract::Claude.can_block(event),
            Self::Codex => {
                Contract::Kimi.can_block(event)
                    || matches!(event, PostToolUse | PermissionRequest | SubagentStop)
            }
            Self::Kimi | Self::Kiki | Self::Gemini => Contract::Kimi.can_block(event),
            Self::OpenCode => event == PreToolUse,
        }
    }

    /// Whether context in the answer reaches the model.
    pub(super) fn shows_context(self, event: HookEvent) -> bool {
        match event {
            UserPromptSubmit => true,
            // A newer Kimi shows it, but no payload gives the version, and a prompt comes next.
            SessionStart | PostToolUse => !matches!(self, Self::Kimi | Self::Kiki),
            PreToolUse | SubagentStart => matches!(self, Self::Claude | Self::Codex),
            PostToolUseFailure | PostToolBatch | UserPromptExpansion | Setup => {
                self == Self::Claude
            }
            _ => false,
        }
    }

    /// Whether it has `"continue": false`.
    pub(super) fn heeds_halt(self, event: HookEvent) -> bool {
        match self {
            Self::Claude | Self::Gemini => true,
            Self::Codex => !matches!(event, PreToolUse | PermissionRequest),
            Self::Kimi | Self::Kiki | Self::OpenCode => false,
        }
    }
}

/// What a hook was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Contract {
    Kimi,
    Claude,
    /// Claude Code's payloads, and no answer but a block or context.
    Sandboxed,
}

impl From<Dialect> for Contract {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Kimi => Self::Kimi,
            Dialect::ClaudeCode => Self::Claude,
        }
    }
}

impl Contract {
    pub fn dialect(self) -> Dialect {
        if self == Self::Kimi { Dialect::Kimi } else { Dialect::ClaudeCode }
    }

    pub fn vocabulary(self) -> Vocabulary {
        if self == Self::Kimi { Vocabulary::Kimi } else { Vocabulary::Claude }
    }

    /// Whether a block means anything. After a tool has run, it is feedback for the model.
    #[rustfmt::skip]
    pub fn can_block(self, event: HookEvent) -> bool {
        matches!(event, PreToolUse | UserPromptSubmit | Stop)
            || self != Self::Kimi && matches!(event,
                PermissionRequest | PostToolUse | PostToolUseFailure | PostToolBatch | UserPromptExpansion
                | SubagentStop | TeammateIdle | TaskCreated | TaskCompleted | ConfigChange | PreCompact
                | Elicitation | ElicitationResult)
    }

    /// Whether output that is not JSON is meant for the model.
    pub fn shows_plain_output(self, event: HookEvent) -> bool {
        event == UserPromptSubmit
            || self == Self::Claude && matches!(event, SessionStart | UserPromptExpansion)
    }
}
