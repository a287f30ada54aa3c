//! What one message gives. OpenCode 1 has a `role` and `parts`, and OpenCode 2 a `type`.

use serde_json::{Value, json};

use crate::Role;
use crate::formats::fields::{
    BLANK, filled, items, prompt_title, say, take, time_of_milliseconds, tool_text,
};
use crate::losses::Lost;
use crate::output::Output;

const PART: Lost =
    Lost("opencode_part_not_imported", "Steps, snapshots, patches and other such parts");
const ROLE: Lost =
    Lost("unknown_message_role", "Messages that are neither the user's nor the model's");
const SHELL: Lost = Lost("opencode_shell_not_imported", "The user's own shell commands");

pub(super) struct Message {
    pub info: Value,
    pub parts: Vec<Value>,
}

impl Message {
    /// `None` if it has lost its parts.
    pub fn exported(mut message: Value) -> Option<Self> {
        if message["info"].is_null() && message["type"].is_string() {
            return Self::flat(message);
        }
        let Value::Array(parts) = take(&mut message, "parts") else { return None };
        Some(Self { info: take(&mut message, "info"), parts })
    }

    /// Gives a message of OpenCode 2 the parts that it would have had before.
    fn flat(mut info: Value) -> Option<Self> {
        if info["type"] == "assistant" {
            let Value::Array(parts) = take(&mut info, "content") else { return None };
            return Some(Self { info, parts });
        }
        let mut parts = vec![json!({ "type": "text", "text": take(&mut info, "text") })];
        for (key, kind) in [("files", "file"), ("agents", "agent"), ("skills", "skill")] {
            let part =
                |it: &Value| json!({ "type": kind, "filename": it["name"], "mime": it["mime"] });
            parts.extend(items(take(&mut info, key)).iter().map(part));
        }
        Some(Self { info, parts })
    }

    fn kind(&self) -> Option<&str> {
        self.info["role"].as_str().or(self.info["type"].as_str())
    }

    /// A title, if it is a typed prompt.
    pub fn title(&self) -> Option<String> {
        self.kind().filter(|kind| *kind == "user")?;
        let mut typed = self.parts.iter().filter(|it| it["type"] == "text" && !is_synthetic(it));
        typed.find_map(|part| prompt_title(part["text"].as_str()?))
    }

    pub fn emit(self, output: &mut Output) {
        output.at(time_of_milliseconds(self.info["time"]["created"].as_i64()).as_deref());
        let role = match self.kind() {
            Some("user") => Role::User,
            Some("assistant") => Role::Assistant,
            Some("system") if self.info["role"].is_null() => Role::System,
            Some("compaction") => return compaction(&self.info, output),
            Some("synthetic" | "skill") => return output.lose(Lost::SYNTHETIC, 1),
            Some("shell") => return output.lose(SHELL, 1),
            Some(kind) if kind == "idle" || kind.ends_with("-switched") => {
                return output.lose(Lost::STATE, 1);
            }
            _ => return output.lose(ROLE, 1),
        };
        // An ordinary prompt has a `summary` too, which is an object.
        let is_summary = role == Role::Assistant && self.info["summary"] == true;
        output.lose(BLANK, self.parts.is_empty().into());
        for mut part in self.parts {
            let text = take(&mut part, "text");
            match part["type"].as_str() {
                Some("text") if is_synthetic(&part) => output.lose(Lost::SYNTHETIC, 1),
                Some("text") => match filled(&text).filter(|_| is_summary) {
                    Some(summary) => output.summary(summary),
                    None => say(role, text, output),
                },
                Some("tool") => tool(part, output),
                Some("reasoning") => output.lose(Lost::THINKING, 1),
                Some("file") => {
                    output.attachment(
                        filled(&part["filename"]).or(filled(&part["mime"])).unwrap_or("file"),
                    );
                }
                _ => output.lose(PART, 1),
            }
        }
    }
}

fn is_synthetic(part: &Value) -> bool {
    part["synthetic"] == true || part["ignored"] == true
}

/// One that is running has only the start of its summary.
fn compaction(message: &Value, output: &mut Output) {
    if let Some(summary) = filled(&message["summary"])
        && message.get("status").is_none_or(|status| status == "completed")
    {
        output.summary(summary);
    }
    output.lose(Lost::COMPACTION_STATE, 1);
}

fn tool(mut part: Value, output: &mut Output) {
    let mut state = take(&mut part, "state");
    let name = part["tool"].as_str().or(part["name"].as_str());
    let id = part["callID"].as_str().or(part["id"].as_str());
    output.tool_call(name, id, tool_text(take(&mut state, "input")));
    output.lose(Lost::ATTACHMENT, items(take(&mut state, "attachments")).len());
    let outcome = match state["status"].as_str() {
        Some("completed") => take(&mut state, "output"),
        Some("error") => take(&mut state, "error"),
        _ => return output.lose(Lost::UNFINISHED_TOOL, 1),
    };
    // OpenCode 2 has blocks of content, and an error that is an object.
    let mut texts = Vec::new();
    for mut block in items(take(&mut state, "content")) {
        match take(&mut block, "text") {
            Value::String(text) => texts.push(text),
            _ if block["type"] == "file" => output.lose(Lost::ATTACHMENT, 1),
            _ => output.lose(Lost::TOOL_BLOCKS, 1),
        }
    }
    match outcome["message"].as_str().filter(|_| state["status"] == "error") {
        Some(message) => texts.push(message.into()),
        None if outcome.is_null() => {}
        None => texts.push(tool_text(outcome)),
    }
    output.tool_result(name, id, texts.join("\n"));
}
