//! What one entry of the live branch gives.

use serde_json::{Value, json};

use crate::Role;
use crate::formats::fields::{BLANK, filled, prompt_title, say, take, tool_text};
use crate::losses::Lost;
use crate::output::Output;

const ENTRY: Lost =
    Lost("pi_entry_not_imported", "Changes of model, labels and extensions' entries");
const MESSAGE: Lost =
    Lost("pi_message_not_imported", "The user's shell commands, and Pi's and extensions' messages");
const DETAILS: Lost =
    Lost("tool_details_not_imported", "What tools kept for display, such as diffs");

/// A title, if the entry is a typed prompt.
pub(super) fn title(row: &Value) -> Option<String> {
    let content = &row.get("message").filter(|message| message["role"] == "user")?["content"];
    let text = content.as_array().and_then(|blocks| blocks.iter().find_map(|it| it.get("text")));
    prompt_title(text.unwrap_or(content).as_str()?)
}

pub(super) fn emit(mut row: Value, output: &mut Output) {
    output.at(row["timestamp"].as_str());
    match row["type"].as_str() {
        Some("message") => message(take(&mut row, "message"), output),
        Some("compaction") => {
            match filled(&row["summary"]) {
                Some(summary) => output.summary(summary),
                None => output.lose(Lost::UNKNOWN_CONTENT, 1),
            }
            output.lose(Lost::COMPACTION_STATE, 1);
        }
        Some("session_info") => output.lose(Lost::STATE, 1),
        _ => output.lose(ENTRY, 1),
    }
}

fn message(mut message: Value, output: &mut Output) {
    let role = match message["role"].as_str() {
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        Some("toolResult") => Role::Tool,
        // Among them is `bashExecution`, which the user may have kept from the model on purpose.
        _ => return output.lose(MESSAGE, 1),
    };
    let blocks = match take(&mut message, "content") {
        Value::Array(blocks) => blocks,
        text @ Value::String(_) => vec![json!({ "type": "text", "text": text })],
        _ => return output.lose(Lost::UNKNOWN_CONTENT, 1),
    };
    output.lose(BLANK, blocks.is_empty().into());
    output.lose(DETAILS, message.get("details").is_some_and(|it| !it.is_null()).into());
    for mut block in blocks {
        let (text, arguments) = (take(&mut block, "text"), take(&mut block, "arguments"));
        match block["type"].as_str() {
            Some("text") if role == Role::Tool => {
                let (name, id) = (message["toolName"].as_str(), message["toolCallId"].as_str());
                output.tool_result(name, id, tool_text(text));
            }
            Some("text") => say(role, text, output),
            Some("toolCall") => {
                output.tool_call(
                    block["name"].as_str(),
                    block["id"].as_str(),
                    tool_text(arguments),
                );
            }
            Some("thinking" | "redactedThinking") => output.lose(Lost::THINKING, 1),
            Some("image") => output.attachment(block["mimeType"].as_str().unwrap_or("image")),
            _ => output.lose(Lost::UNKNOWN_BLOCK, 1),
        }
    }
}
