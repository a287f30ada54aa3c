//! Cuts a conversation's items into the pages that the host takes.

use std::collections::VecDeque;

use super::{Item, Items, Loss, Message};
use crate::__private::source_bindings::exports::plugpen::plugin::session_sources as wit;
use crate::Result;
use crate::text::{cut, fitting};

const MAX_RECORDS: usize = 64;
const MAX_LOSSES: usize = 100;
/// A page may take 512 KiB as JSON, where a byte takes at most six. One record alone always fits.
const PAGE_BYTES: usize = (512 << 10) / 6;
/// More than a record's id and keys take.
const RECORD_OVERHEAD: usize = 32;
/// These count UTF-16 units.
const MAX_TEXT: usize = 49_152;
const MAX_NAME: usize = 200;
const MAX_TIMESTAMP: usize = 100;
const MAX_CODE: usize = 100;

/// A cursor is a count of these.
enum Step {
    Record(wit::Piece),
    Lost(Loss, u64),
}

pub(super) struct Pages {
    items: Items,
    waiting: VecDeque<Step>,
    messages: u64,
    text_bytes: u64,
    pub position: u64,
}

impl Pages {
    /// Starts at `position`, which an earlier page gave as its cursor.
    pub fn new(items: Items, position: u64) -> Result<Self> {
        let mut pages =
            Self { items, waiting: VecDeque::new(), messages: 0, text_bytes: 0, position: 0 };
        while pages.position < position {
            anyhow::ensure!(pages.peek()?.is_some(), "it is shorter than when it was last read");
            pages.take();
        }
        Ok(pages)
    }

    pub fn next(&mut self) -> Result<wit::Page> {
        let (mut records, mut losses, mut bytes) = (Vec::new(), Vec::<wit::Loss>::new(), 0);
        let has_more = loop {
            match self.peek()? {
                None => break false,
                Some(Step::Lost(..)) if losses.len() == MAX_LOSSES => break true,
                Some(Step::Lost(..)) => {}
                Some(Step::Record(record)) => {
                    bytes += size(record);
                    if records.len() == MAX_RECORDS || bytes > PAGE_BYTES && !records.is_empty() {
                        break true;
                    }
                }
            }
            match self.take() {
                Some(Step::Record(record)) => records.push(record),
                Some(Step::Lost(loss, count)) => add(&mut losses, loss, count),
                None => {}
            }
        };
        let cursor = has_more.then(|| self.position.to_string());
        Ok(wit::Page { records, cursor, losses, bytes_read: self.text_bytes })
    }

    fn peek(&mut self) -> Result<Option<&Step>> {
        if self.waiting.is_empty() {
            match self.items.next().transpose()? {
                Some(Item::Message(message)) => self.split(message),
                Some(Item::Lost(loss, count)) => self.waiting.push_back(Step::Lost(loss, count)),
                None => {}
            }
        }
        Ok(self.waiting.front())
    }

    fn take(&mut self) -> Option<Step> {
        let step = self.waiting.pop_front()?;
        self.position += 1;
        if let Step::Record(record) = &step {
            self.text_bytes += record.text.len() as u64;
        }
        Some(step)
    }

    fn split(&mut self, Message { role, text, timestamp, tool_name, tool_call_id }: Message) {
        let first = wit::Piece {
            id: self.messages.to_string(),
            part: 0,
            role,
            text: String::new(),
            timestamp: timestamp.map(|time| cut(time, MAX_TIMESTAMP)),
            tool_name: tool_name.map(|name| cut(name, MAX_NAME)),
            tool_call_id: tool_call_id.map(|id| cut(id, MAX_NAME)),
        };
        self.messages += 1;
        if text.len() <= MAX_TEXT {
            return self.waiting.push_back(Step::Record(wit::Piece { text, ..first }));
        }
        let (mut rest, mut part) = (text.as_str(), 0);
        while !rest.is_empty() {
            let (text, later) = rest.split_at(fitting(rest, MAX_TEXT));
            let piece = wit::Piece { part, text: text.into(), ..first.clone() };
            self.waiting.push_back(Step::Record(piece));
            (rest, part) = (later, part + 1);
        }
    }
}

fn size(record: &wit::Piece) -> usize {
    let others = [&record.timestamp, &record.tool_name, &record.tool_call_id];
    RECORD_OVERHEAD
        + record.text.len()
        + others.into_iter().flatten().map(String::len).sum::<usize>()
}

fn add(losses: &mut Vec<wit::Loss>, Loss { code, detail }: Loss, count: u64) {
    let code = &code[..fitting(code, MAX_CODE)];
    match losses.iter_mut().find(|loss| loss.code == code) {
        Some(loss) => loss.count = loss.count.saturating_add(count),
        None if count > 0 => losses.push(wit::Loss {
            code: code.into(),
            count,
            detail: cut(detail.into(), MAX_NAME),
        }),
        None => {}
    }
}
