//! What an agent says in a turn, without its thoughts and its tools' output.

use agent_client_protocol::v1::schema::{ContentBlock, ContentChunk, MessageId, StopReason};

/// The outcome of a turn.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    /// Its messages, with a blank line between them.
    pub text: String,
    /// Whether some of them were left out for their size. The earlier ones go first.
    pub is_cut: bool,
    /// Why the turn ended.
    pub ending: Ending,
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The agent had no more to do.
    Done,
    /// It reached its own limit of tokens or of requests.
    AtLimit,
    /// Its model would not go on.
    Refused,
    /// It was called off.
    Cancelled,
}

#[derive(Default)]
pub(crate) struct Draft {
    max_bytes: usize,
    earlier: String,
    /// The message that is being written.
    current: String,
    id: Option<MessageId>,
    is_full: bool,
    is_cut: bool,
}

impl Draft {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    pub fn add(&mut self, chunk: ContentChunk) {
        if chunk.message_id.is_some() && chunk.message_id != self.id {
            self.end_message();
            self.id = chunk.message_id;
        }
        let text = match chunk.content {
            _ if self.is_full => return,
            ContentBlock::Text(content) => content.text,
            ContentBlock::ResourceLink(link) => link.uri,
            _ => return,
        };
        if self.earlier.len() + self.current.len() + text.len() > self.max_bytes {
            self.earlier.clear();
            self.is_cut = true;
        }
        let fitting = text.floor_char_boundary(self.max_bytes - self.current.len());
        self.current += &text[..fitting];
        self.is_full = fitting < text.len();
    }

    pub fn end_message(&mut self) {
        let message = std::mem::take(&mut self.current);
        if !message.trim().is_empty() {
            self.earlier.extend([message.trim_start_matches('\n').trim_end(), "\n\n"]);
        }
        self.is_full = false;
    }

    pub fn finish(mut self, reason: StopReason) -> Answer {
        self.end_message();
        let ending = match reason {
            StopReason::MaxTokens | StopReason::MaxTurnRequests => Ending::AtLimit,
            StopReason::Refusal => Ending::Refused,
            StopReason::Cancelled => Ending::Cancelled,
            _ => Ending::Done,
        };
        Answer { text: self.earlier.trim_end().into(), is_cut: self.is_cut, ending }
    }
}
