//! Command hooks: Kimi's flat rules, and Claude Code's groups flattened into the same.

use std::fmt;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::CommandLine;
use super::launch::word;
use crate::diagnostic::Report;
use crate::fields::{self, MAX_ITEMS};
use crate::hooks::Matcher;

/// Kimi's default.
const KIMI_TIMEOUT: Duration = Duration::from_secs(30);
/// Kimi's limit and Claude Code's default.
const MAX_TIMEOUT: Duration = Duration::from_secs(600);

/// When a hook fires. Not every agent has every event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[expect(missing_docs, reason = "the names are the agents' own")]
pub enum HookEvent {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    PermissionRequest,
    PermissionResult,
    PermissionDenied,
    UserPromptSubmit,
    UserPromptQueued,
    UserPromptExpansion,
    TurnStarted,
    Stop,
    StopFailure,
    Interrupt,
    Setup,
    SessionStart,
    SessionHeartbeat,
    SessionEnd,
    SubagentStart,
    SubagentStop,
    TeammateIdle,
    TaskCreated,
    TaskStarted,
    TaskCompleted,
    PreCompact,
    PostCompact,
    Notification,
    Elicitation,
    ElicitationResult,
    InstructionsLoaded,
    ConfigChange,
    CwdChanged,
    DirectoryAdded,
    FileChanged,
    WorktreeCreate,
    WorktreeRemove,
}

impl HookEvent {
    /// The event of this name.
    pub fn named(name: &str) -> Result<Self, String> {
        // Serde's own message would list every event.
        Self::deserialize(Value::from(name))
            .map_err(|_| format!("{name:?} is not an event, such as \"PreToolUse\""))
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A command that runs, with the user's rights, on one of the agent's events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// When it fires.
    pub event: HookEvent,
    /// `None` matches everything.
    pub matcher: Option<Matcher>,
    /// A permission rule of Claude Code's that the call must also fit.
    pub condition: Option<String>,
    /// A line for the shell, or with `args` a program.
    pub command: CommandLine,
    /// If present, no shell is used.
    pub args: Option<Vec<String>>,
    /// The shell, if not the system's.
    pub shell: Option<String>,
    /// How long it may take.
    pub timeout: Duration,
    /// Whether the agent goes on without waiting for it.
    pub background: bool,
    /// Whether its failure blocks the event.
    pub fail_closed: bool,
}

impl Hook {
    /// All that it runs, for people.
    pub fn command_line(&self) -> String {
        let args = self.args.iter().flatten();
        args.fold(self.command.to_string(), |line, argument| line + " " + &word(argument))
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "an object with \"event\" and \"command\"")]
pub(crate) struct KimiRule {
    event: String,
    command: CommandLine,
    matcher: Option<Matcher>,
    timeout: Option<f64>,
    #[serde(default)]
    fail_closed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"hooks\"")]
struct ClaudeGroup {
    matcher: Option<Matcher>,
    hooks: Value,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"type\" and \"command\"")]
struct ClaudeHandler {
    command: CommandLine,
    args: Option<Vec<String>>,
    shell: Option<String>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default, rename = "async")]
    background: bool,
    #[serde(default, rename = "asyncRewake")]
    background_with_feedback: bool,
    #[serde(rename = "type")]
    _kind: Option<IgnoredAny>,
    #[serde(rename = "statusMessage")]
    _status_message: Option<IgnoredAny>,
}

/// Reads a list of rules, or the `legacy` list of Kiki's version 2 document.
pub(super) fn read_kimi(value: &Value, key: &str, report: &mut Report) -> Vec<Hook> {
    if value.get("schemaVersion").is_none_or(|version| version != 2) {
        let rules = fields::items(value, key, MAX_ITEMS, report).into_iter();
        return rules.filter_map(|(key, rule)| kimi_rule(rule, &key, report)).collect();
    }
    let mut hooks = Vec::new();
    for (name, part) in fields::members(value, key, report) {
        let key = format!("{key}.{name}");
        match name.as_str() {
            "schemaVersion" | "enabled" => {}
            "legacy" if value["enabled"] == false => report.info(&key, "is switched off"),
            "legacy" => hooks = read_kimi(part, &key, report),
            _ => report.warn(&key, "has no effect: plugpen reads only the rules under \"legacy\""),
        }
    }
    hooks
}

fn kimi_rule(value: &Value, key: &str, report: &mut Report) -> Option<Hook> {
    let rule: KimiRule = fields::read(value, key, report)?;
    Some(Hook {
        event: report.keep(key, HookEvent::named(&rule.event))?,
        matcher: narrowing(rule.matcher),
        condition: None,
        command: rule.command,
        args: None,
        shell: None,
        timeout: timeout(rule.timeout, KIMI_TIMEOUT, key, report),
        background: false,
        fail_closed: rule.fail_closed,
    })
}

/// Reads `{Event: [{matcher, hooks: [handler]}]}`.
pub(super) fn read_claude(value: &Value, key: &str, hooks: &mut Vec<Hook>, report: &mut Report) {
    for (name, groups) in fields::members(value, key, report) {
        let key = format!("{key}.{name}");
        let Some(event) = report.keep(&key, HookEvent::named(name)) else { continue };
        for (key, group) in fields::items(groups, &key, MAX_ITEMS, report) {
            let Some(group) = fields::read::<ClaudeGroup>(group, &key, report) else { continue };
            let matcher = narrowing(group.matcher);
            let key = format!("{key}.hooks");
            for (key, handler) in fields::items(&group.hooks, &key, MAX_ITEMS, report) {
                if let Some(hook) = claude_handler(handler, event, &matcher, &key, report) {
                    fields::add(hooks, hook, &key, report);
                }
            }
        }
    }
}

fn claude_handler(
    value: &Value,
    event: HookEvent,
    matcher: &Option<Matcher>,
    key: &str,
    report: &mut Report,
) -> Option<Hook> {
    if let Some(kind) = value.get("type").filter(|kind| *kind != "command") {
        report
            .left_out(key, format_args!("has the type {kind}, and plugpen knows only \"command\""));
        return None;
    }
    let handler: ClaudeHandler = fields::read(value, key, report)?;
    Some(Hook {
        event,
        matcher: matcher.clone(),
        condition: handler.condition,
        command: handler.command,
        args: handler.args,
        shell: handler.shell,
        timeout: timeout(handler.timeout, MAX_TIMEOUT, key, report),
        background: handler.background || handler.background_with_feedback,
        fail_closed: false,
    })
}

fn narrowing(matcher: Option<Matcher>) -> Option<Matcher> {
    matcher.filter(|matcher| !matcher.matches_all())
}

fn timeout(seconds: Option<f64>, default: Duration, key: &str, report: &mut Report) -> Duration {
    let Some(seconds) = seconds else { return default };
    let most = MAX_TIMEOUT.as_secs_f64();
    let allowed = seconds.clamp(1.0, most);
    if allowed != seconds {
        let problem = format!("must be 1 to {most} seconds, so {allowed} is used");
        report.warn(&format!("{key}.timeout"), problem);
    }
    Duration::from_secs_f64(allowed)
}
