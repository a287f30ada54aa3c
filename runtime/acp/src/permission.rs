//! What an agent asks leave to do.
//!
//! Agents put a call's arguments in different places: its title, its raw input, its content, or only
//! an earlier update of it. So all of them are gathered.

use std::collections::VecDeque;

use agent_client_protocol::v1::schema::{
    ContentBlock, Diff, PermissionOption, PermissionOptionKind, ToolCallContent, ToolCallId,
    ToolCallStatus, ToolCallUpdate,
};
use serde_json::{Value, json};

/// More than an agent has under way at once.
const MAX_CALLS: usize = 64;
/// More than anybody reads before they decide.
const MAX_DETAIL_BYTES: usize = 64 << 10;

/// One call that waits for a decision. Its words are the agent's, and may hold anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permission {
    /// The call's title, its input, and the files that it names and changes, each once.
    pub details: Vec<String>,
    /// False if there was more than 64 KiB in one place, which `details` then lacks.
    pub is_whole: bool,
}

/// Each is `None` if it was too large.
#[derive(Clone)]
struct Call {
    title: Option<Vec<String>>,
    input: Option<Vec<String>>,
    content: Option<Vec<String>>,
    paths: Option<Vec<String>>,
}

impl Call {
    fn new(update: ToolCallUpdate, earlier: Option<Self>) -> Self {
        let none = || Some(Vec::new());
        let mut call = earlier.unwrap_or(Self {
            title: none(),
            input: none(),
            content: none(),
            paths: none(),
        });
        let set = |place: &mut Option<Vec<String>>, texts: Option<Vec<String>>| {
            if let Some(texts) = texts {
                let bytes: usize = texts.iter().map(|text| text.len() + 1).sum();
                *place = (bytes <= MAX_DETAIL_BYTES).then_some(texts);
            }
        };
        let fields = update.fields;
        set(&mut call.title, fields.title.map(|title| vec![title]));
        set(&mut call.input, fields.raw_input.map(arguments));
        set(&mut call.content, fields.content.map(|all| all.into_iter().map(content).collect()));
        let paths =
            fields.locations.map(|all| all.into_iter().map(|at| at.path.display().to_string()));
        set(&mut call.paths, paths.map(Iterator::collect));
        call
    }
}

/// The calls of a turn that have not ended.
#[derive(Default)]
pub(crate) struct Calls(VecDeque<(ToolCallId, Call)>);

impl Calls {
    pub fn note(&mut self, update: ToolCallUpdate) {
        let id = update.tool_call_id.clone();
        let at = self.0.iter().position(|(known, _)| *known == id);
        let earlier = at.and_then(|at| self.0.remove(at)).map(|(_, call)| call);
        let has_ended = matches!(
            update.fields.status,
            Some(ToolCallStatus::Completed | ToolCallStatus::Failed)
        );
        if !has_ended && id.0.len() <= MAX_DETAIL_BYTES {
            self.0.truncate(MAX_CALLS - 1);
            self.0.push_front((id, Call::new(update, earlier)));
        }
    }

    pub fn describe(&self, asked: ToolCallUpdate) -> Permission {
        let known = self.0.iter().find(|(id, _)| *id == asked.tool_call_id).map(|(_, call)| call);
        let call = Call::new(asked, known.cloned());
        let earlier_content = known.map_or(Some(Vec::new()), |call| call.content.clone());
        let places = [call.title, call.input, call.content, earlier_content, call.paths];
        let is_whole = places.iter().all(Option::is_some);
        let mut details = Vec::new();
        for text in places.into_iter().flatten().flatten() {
            if !text.trim().is_empty() && !details.contains(&text) {
                details.push(text);
            }
        }
        Permission { details, is_whole }
    }
}

fn arguments(input: Value) -> Vec<String> {
    let plain = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match input {
        Value::Null => Vec::new(),
        Value::Object(members) => {
            members.into_iter().map(|(name, value)| format!("{name}: {}", plain(value))).collect()
        }
        other => vec![plain(other)],
    }
}

fn content(content: ToolCallContent) -> String {
    match content {
        ToolCallContent::Content(content) => match content.content {
            ContentBlock::Text(text) => text.text,
            ContentBlock::ResourceLink(link) => link.uri,
            _ => String::new(),
        },
        ToolCallContent::Diff(diff) => change(&diff),
        _ => String::new(),
    }
}

/// Some agents send the whole file twice, so the lines that stay at either end are left out.
fn change(diff: &Diff) -> String {
    let old: Vec<_> = diff.old_text.iter().flat_map(|text| text.lines()).collect();
    let new: Vec<_> = diff.new_text.lines().collect();
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let mut text = diff.path.display().to_string();
    for (sign, lines) in [("\n- ", old), ("\n+ ", new)] {
        text.extend(lines[..lines.len() - end].iter().flat_map(|line| [sign, line]));
    }
    text
}

fn option(options: &[PermissionOption], kind: PermissionOptionKind) -> Option<&PermissionOption> {
    options.iter().find(|option| option.kind == kind)
}

pub(crate) fn can_be_allowed(options: &[PermissionOption]) -> bool {
    option(options, PermissionOptionKind::AllowOnce).is_some()
}

/// Never an "always" option: the agent would keep it, and apply it to its user's own sessions too.
pub(crate) fn outcome(options: &[PermissionOption], is_allowed: bool) -> Value {
    let kind =
        if is_allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    match option(options, kind) {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option.option_id}}),
        None => json!({"outcome": {"outcome": "cancelled"}}),
    }
}
