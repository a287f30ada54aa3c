//! Turns the rows of a rollout into records.

use super::entry::{Entry, Form, Message};
use crate::formats::replay::{Content, Emit, Object, Row, Tools, Turns};
use crate::losses::Lost;
use crate::output::Output;
use crate::{Mode, Role};

const ENCRYPTED: Lost = Lost("encrypted_reasoning", "Reasoning that only the provider can read");
const PROVIDER_CONTEXT: Lost = Lost(
    "paginated_provider_context_not_imported",
    "The provider's copies of messages, and the context that was sent with them",
);
const UNKNOWN_RESPONSE: Lost =
    Lost("unknown_response", "Items for the model of a kind that is not known");

pub(super) struct Emitter {
    pub mode: Mode,
    pub is_paginated: bool,
    /// The rows of events that repeat a response, in order.
    pub mirrors: Vec<u64>,
    pub turns: Turns,
    pub tools: Tools,
}

impl Emit for Emitter {
    fn emit(&mut self, row: &Row, output: &mut Output) {
        let mode = self.mode;
        output.at(row.fields.string("timestamp").as_deref());
        match Entry::of(&row.fields) {
            Entry::Message(message) => self.message(message, row, output),
            Entry::Call(_) | Entry::Result(_) | Entry::Compaction(_)
                if self.turns.is_undone(row.index) =>
            {
                output.lose(Lost::REVERTED, 1)
            }
            Entry::Call(call) => self.call(&call, output),
            Entry::Result(result) => {
                let value = result.get("output").or(result.get("tools"));
                self.tools.result(result.string("call_id"), value, mode, output)
            }
            Entry::Reasoning(_) if mode == Mode::Session => output.lose(Lost::THINKING, 1),
            Entry::Reasoning(item) => reasoning(&item, output),
            Entry::Compaction(summary) => {
                output.lose(Lost::COMPACTION_STATE, 1);
                // A provider that compacts by itself leaves no summary to read.
                match (summary.text().trim(), mode) {
                    ("", _) => {}
                    (summary, Mode::Session) => output.summary(summary),
                    (summary, Mode::Archive) => output.message(Role::System, summary),
                }
            }
            Entry::Header(_) | Entry::Rollback(_) | Entry::Name(_) | Entry::State => {
                row.as_state(mode, output)
            }
            Entry::UnknownResponse => row.as_unknown(UNKNOWN_RESPONSE, mode, output),
            Entry::Unknown => row.as_unknown(Lost::UNKNOWN_RECORD, mode, output),
        }
    }
}

impl Emitter {
    fn message(&self, Message { role, form, content }: Message, row: &Row, output: &mut Output) {
        let is_session = self.mode == Mode::Session;
        let is_paginated = is_session && self.is_paginated && role != Role::System;
        let is_mirror = || self.mirrors.binary_search(&row.index).is_ok();
        let lost = match form {
            Form::Item if !is_paginated => return row.as_state(self.mode, output),
            Form::Response if is_paginated => PROVIDER_CONTEXT,
            Form::Event if is_paginated || is_mirror() => Lost::DUPLICATE,
            _ if self.turns.is_undone(row.index) => Lost::REVERTED,
            _ => return content.emit(role, self.mode, output),
        };
        output.lose(lost, 1);
    }

    fn call(&mut self, call: &Object, output: &mut Output) {
        let kind = call.kind();
        let name = call.string("name").unwrap_or_else(|| kind.trim_end_matches("_call").into());
        let input = call.get("arguments").or(call.get("input"));
        let input = input.or(call.get("action")).or(call.get("revised_prompt"));
        self.tools.call(Some(name), call.get("call_id").or(call.get("id")).string(), input, output);
        if kind == "image_generation_call" && !call.get("result").is_null() {
            output.attachment("image");
        }
    }
}

fn reasoning(item: &Object, output: &mut Output) {
    let is_encrypted = !item.get("encrypted_content").is_null();
    output.lose(ENCRYPTED, is_encrypted.into());
    let forms = ["summary", "content", "text"].map(|key| Content::of(item.get(key)));
    let mut forms = forms.into_iter().filter(|content| !content.is_empty());
    match forms.next() {
        Some(content) => content.emit(Role::Assistant, Mode::Archive, output),
        None => output.lose(Lost::THINKING, (!is_encrypted).into()),
    }
    output.lose(Lost::THINKING, forms.count());
}
