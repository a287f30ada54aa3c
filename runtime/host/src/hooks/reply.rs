//! What one hook answered, read by the rules of its own contract.

use plugpen_manifest::HookEvent::{self, *};
use plugpen_manifest::text;
use serde_json::{Map, Value};

use super::contract::Contract;

/// What only Claude Code acts on, within `hookSpecificOutput`.
#[rustfmt::skip]
const CLAUDE_KEYS: [&str; 9] = [
    "updatedToolOutput", "updatedMCPToolOutput", "sessionTitle", "initialUserMessage", "watchPaths",
    "reloadSkills", "retry", "action", "content",
];
/// JSON with none of these is, to Kimi, only text.
const ANSWER_KEYS: [&str; 6] = [
    "hookSpecificOutput",
    "additionalContext",
    "decision",
    "message",
    "continue",
    "suppressOutput",
];

/// What a hook says of the agent's own approval. The later one outranks the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Permission {
    Allow,
    Ask,
    Defer,
}

#[derive(Default)]
pub(super) struct Reply {
    /// The reason.
    pub block: Option<String>,
    pub context: Option<String>,
    /// With its reason.
    pub permission: Option<(Permission, Option<String>)>,
    /// The tool's new arguments.
    pub input: Option<Value>,
    /// Why the agent should stop altogether.
    pub halt: Option<String>,
    /// For the user.
    pub notice: Option<String>,
    pub terminal_sequence: Option<String>,
    /// The approval of a `PermissionRequest`, as the hook wrote it.
    pub approval: Option<Value>,
    pub for_claude: Map<String, Value>,
    pub failure: Option<String>,
}

impl Reply {
    /// An error says what is wrong with the output, unless the fault is the exit status.
    pub fn read(
        contract: Contract,
        event: HookEvent,
        status: Option<i32>,
        stdout: &str,
        stderr: &str,
    ) -> Result<Self, Option<String>> {
        let (stdout, is_claude) = (stdout.trim(), contract == Contract::Claude);
        let parsed = serde_json::from_str::<Map<String, Value>>(stdout);
        let is_answer = |json: &Map<String, Value>| {
            is_claude || json.is_empty() || ANSWER_KEYS.iter().any(|key| json.contains_key(*key))
        };
        let mut reply = match (status, parsed) {
            (Some(code), Ok(json)) if is_answer(&json) && (code == 0 || code == 2 && is_claude) => {
                Self::from_json(contract, event, &json.into())
            }
            (Some(0), Err(error))
                if stdout.starts_with('{')
                    && ANSWER_KEYS.iter().any(|key| stdout.contains(key)) =>
            {
                return Err(Some(format!("printed an answer that is not valid JSON ({error})")));
            }
            (Some(0), _) => {
                let context = contract.shows_plain_output(event).then(|| stdout.to_owned());
                Self { context, ..Self::default() }
            }
            (Some(2), _) => Self::default(),
            _ => return Err(None),
        };
        if status == Some(2) && event != PermissionRequest {
            reply.block =
                reply.block.filter(|reason| !reason.is_empty()).or(Some(stderr.to_owned()));
        }
        Ok(reply.without_hidden_text())
    }

    /// The block in the output of a hook that failed. Claude Code heeds it whatever the status.
    pub fn refusal(contract: Contract, event: HookEvent, stdout: &str) -> Option<String> {
        let json = serde_json::from_str(stdout).ok().filter(|_| contract == Contract::Claude)?;
        Self::from_json(contract, event, &json).without_hidden_text().block
    }

    /// Of the words that a model may get. A tool's arguments and output are data, and stay as they are.
    fn without_hidden_text(mut self) -> Self {
        let reason = self.permission.iter_mut().map(|(_, reason)| reason);
        let words = [&mut self.block, &mut self.context, &mut self.halt].into_iter().chain(reason);
        words.flatten().for_each(text::strip_hidden);
        let message = self.for_claude.get_mut("initialUserMessage");
        message.into_iter().for_each(text::strip_invisible_within);
        self
    }

    fn from_json(contract: Contract, event: HookEvent, json: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let specific = &json["hookSpecificOutput"];
        let reason = text(&specific["permissionDecisionReason"]).or(text(&json["reason"]));
        let decision = specific["permissionDecision"].as_str().or(json["decision"].as_str());
        let mut reply = Self {
            context: text(&specific["additionalContext"]).or(text(&json["additionalContext"])),
            input: specific
                .get("updatedInput")
                .filter(|input| input.is_object() && event == PreToolUse)
                .cloned(),
            notice: text(&json["systemMessage"]),
            ..Self::default()
        };
        if decision == Some("deny") || json["decision"] == "block" {
            reply.block = Some(reason.clone().or(reply.notice.clone()).unwrap_or_default());
        }
        if contract == Contract::Kimi {
            let message = text(&json["message"]).or(text(&specific["message"]));
            reply.context =
                reply.context.or(message.filter(|_| contract.shows_plain_output(event)));
            return reply;
        }
        let permission = match decision.filter(|_| event == PreToolUse) {
            Some("allow" | "approve") => Some(Permission::Allow),
            Some("ask") => Some(Permission::Ask),
            Some("defer") => Some(Permission::Defer),
            _ => None,
        };
        reply.permission = permission.map(|permission| (permission, reason));
        match (event, specific["decision"]["behavior"].as_str()) {
            (PermissionRequest, Some("allow")) => {
                reply.approval = Some(specific["decision"].clone())
            }
            (PermissionRequest, Some("deny")) => {
                reply.block = Some(text(&specific["decision"]["message"]).unwrap_or_default())
            }
            // There, context makes the agent go on, as a block does.
            (Stop | SubagentStop, _) if reply.block.is_none() => reply.block = reply.context.take(),
            _ => {}
        }
        reply.halt =
            (json["continue"] == false).then(|| text(&json["stopReason"]).unwrap_or_default());
        reply.terminal_sequence = text(&json["terminalSequence"]);
        let for_claude =
            CLAUDE_KEYS.iter().filter_map(|key| Some(((*key).into(), specific.get(key)?.clone())));
        reply.for_claude = for_claude.collect();
        reply
    }

    /// A hook that saw one file of a patch can neither approve the whole nor rewrite it.
    pub fn keep_to_one_file(&mut self) {
        (self.input, self.approval) = (None, None);
        self.permission.take_if(|(permission, _)| *permission == Permission::Allow);
    }

    /// Adds the reply of a later hook, whose context has been taken out. The first word stands.
    pub fn merge(mut self, later: Self) -> Self {
        self.for_claude.extend(later.for_claude);
        let notices: Vec<_> = self.notice.into_iter().chain(later.notice).collect();
        Self {
            block: self.block.or(later.block),
            permission: self.permission.max(later.permission),
            input: self.input.or(later.input),
            halt: self.halt.or(later.halt),
            notice: (!notices.is_empty()).then(|| notices.join("\n")),
            terminal_sequence: self.terminal_sequence.or(later.terminal_sequence),
            approval: self.approval.or(later.approval),
            ..self
        }
    }
}
