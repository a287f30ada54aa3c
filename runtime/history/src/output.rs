//! Where a reader puts its messages. They are cut and split here to fit the contract.

use std::collections::VecDeque;

use plugpen_manifest::bounds::start;

use crate::check::{MAX_NAME, MAX_TEXT, MAX_TIMESTAMP};
use crate::losses::Lost;
use crate::{Losses, Record, Role, SUMMARY_MARK};

#[derive(Default)]
pub(crate) struct Output {
    pub(crate) records: VecDeque<Record>,
    pub(crate) losses: Losses,
    timestamp: Option<String>,
    messages: u64,
}

impl Output {
    /// The time of the messages from here on.
    pub fn at(&mut self, timestamp: Option<&str>) {
        self.timestamp = timestamp.map(|time| start(time, MAX_TIMESTAMP).into());
    }

    pub fn message(&mut self, role: Role, text: impl Into<String>) {
        self.add(role, text.into(), None, None);
    }

    pub fn tool_call(&mut self, name: Option<&str>, id: Option<&str>, input: impl Into<String>) {
        self.add(Role::ToolCall, input.into(), name, id);
    }

    pub fn tool_result(&mut self, name: Option<&str>, id: Option<&str>, text: impl Into<String>) {
        self.add(Role::Tool, text.into(), name, id);
    }

    /// What stands for the turns before a compaction.
    pub fn summary(&mut self, text: &str) {
        self.message(Role::Assistant, format!("{SUMMARY_MARK}\n{text}"));
    }

    /// A placeholder for an image or another file, such as `image/png` or a name.
    pub fn attachment(&mut self, what: &str) {
        self.message(
            Role::Metadata,
            format!("[Attachment not imported: {}]", start(what, MAX_NAME)),
        );
        self.lose(Lost::ATTACHMENT, 1);
    }

    pub fn lose(&mut self, lost: Lost, count: usize) {
        self.losses.lose(lost, count);
    }

    fn add(&mut self, role: Role, text: String, name: Option<&str>, call: Option<&str>) {
        let short = |name: Option<&str>| name.map(|name| start(name, MAX_NAME).to_owned());
        let record = |part, text| Record {
            id: self.messages.to_string(),
            part,
            role,
            text,
            timestamp: self.timestamp.clone(),
            tool_name: short(name),
            tool_call_id: short(call),
        };
        if text.len() <= MAX_TEXT {
            self.records.push_back(record(0, text));
        } else {
            let (mut rest, mut part) = (text.as_str(), 0);
            while !rest.is_empty() {
                let piece = start(rest, MAX_TEXT);
                self.records.push_back(record(part, piece.into()));
                (rest, part) = (&rest[piece.len()..], part + 1);
            }
        }
        self.messages += 1;
    }
}
