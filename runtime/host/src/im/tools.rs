//! The tools that a session is served while a chat is bound to it.

use plugpen_manifest::text;
use plugpen_sandbox::im::HistoryEnd;
use serde::Deserialize;
use serde_json::{Value, json};

use super::files::Folder;
use super::history::MAX_PLATFORM_PAGE;
use super::prompt::{NOTICE, Prompt};
use super::{ChatHistory, Files, HistoryQuery, PromptPart, outbound};
use crate::call::{Status, Stop};
use crate::texts::reading_tool;
use crate::{Host, ServedTool};

pub(super) const SEND_TOOL: &str = "SendMessage";
const HISTORY_TOOL: &str = "ReadMessageHistory";
pub(crate) const TOOLS: [&str; 2] = [SEND_TOOL, HISTORY_TOOL];

/// Of the texts in a page of history. With their tags, that is shown to a model uncut.
const PAGE_BYTES: usize = 30_000;

const ABOUT_SENDING: &str = "Send text or files to the chats that the user has bound to this session, and get a \
    receipt. A delivery that is pending or unknown may have arrived, so do not send it again.";
const ABOUT_HISTORY: &str = "Read what was said in the chats that are bound to this session, a page at a time, \
    starting with the latest. Long messages are cut, unless the limit is 1.";

pub(crate) fn tools() -> [ServedTool; 2] {
    let query = json!({
        "source": {"type": "string", "enum": ["records", "platform"], "description": "What plugpen has recorded, which is the default, or what the chat service has."},
        "channel": {"type": "string", "description": "One of this session's chats, by its id."},
        "topic": {"type": "string", "description": "For the platform's history: a topic or thread."},
        "cursor": {"type": "string", "description": "From the page before."},
        "limit": {"type": "integer", "minimum": 1, "maximum": MAX_PLATFORM_PAGE, "description": "The default is 20."},
    });
    let send = reading_tool(SEND_TOOL, ABOUT_SENDING.into(), outbound::schema());
    let read = reading_tool(HISTORY_TOOL, ABOUT_HISTORY.into(), query);
    [
        ServedTool { read_only: false, open_world: true, ..send },
        ServedTool { open_world: true, ..read },
    ]
}

impl Host {
    pub(crate) async fn call_chat_tool(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<String, Stop> {
        if name == SEND_TOOL {
            let receipt = self.send_message(arguments, Files::Workspace).await?;
            let words = json!(receipt).to_string();
            return if receipt.is_whole() { Ok(words) } else { Err(Stop(Status::Error, words)) };
        }
        let query = HistoryQuery::deserialize(arguments).map_err(|error| {
            Stop(
                Status::Invalid,
                format!("invalid arguments: {}", text::head(&error.to_string(), 500)),
            )
        })?;
        query.limit(MAX_PLATFORM_PAGE)?;
        let ChatHistory { messages, next_cursor, end, .. } =
            self.chat_history(query.clone()).await?;
        let (chats, session) = (self.0.chats()?, self.0.session.id());
        let mut prompt = Prompt::new(Folder::of(&self.0.home, &session), None);
        prompt.line(&format!(
            "This is a record of {} messages, the oldest first. {NOTICE}",
            messages.len()
        ));
        // One long message must not push out the others. Asked for alone, it comes whole.
        let room = if messages.len() > 1 { PAGE_BYTES / messages.len() } else { usize::MAX };
        for record in &messages {
            prompt.binding = chats.of_session(&session).find(|it| it.channel() == record.channel);
            prompt.message(&record.message, room, false);
        }
        prompt.line(&match (next_cursor, end) {
            (Some(cursor), _) => {
                let mut next = json!(HistoryQuery { cursor: Some(cursor), ..query });
                next.as_object_mut()
                    .into_iter()
                    .for_each(|keys| keys.retain(|_, it| !it.is_null()));
                format!("To read on, call {HISTORY_TOOL} with {}", text::json(&next.to_string()))
            }
            (None, HistoryEnd::Reached) => "There are no more.".into(),
            (None, _) => "There may be more, which cannot be read.".into(),
        });
        let texts = prompt.parts.into_iter().map(|part| match part {
            PromptPart::Text(words) => words,
            PromptPart::File { .. } => String::new(),
        });
        Ok(texts.collect())
    }
}
