//! Turns the rows of a `wire.jsonl` into records.

use super::entry::{Entry, Origin};
use crate::formats::fields::time_of_milliseconds;
use crate::formats::replay::{Content, Emit, Object, Row, Tools, Turns};
use crate::losses::Lost;
use crate::output::Output;
use crate::{Mode, Role};

pub(super) struct Emitter {
    pub mode: Mode,
    pub turns: Turns,
    pub tools: Tools,
}

impl Emit for Emitter {
    fn emit(&mut self, row: &Row, output: &mut Output) {
        let mode = self.mode;
        output.at(time_of(&row.fields).as_deref());
        match Entry::of(&row.fields) {
            Entry::Undo(_) | Entry::Clear | Entry::State => row.as_state(mode, output),
            Entry::Unknown => row.as_unknown(Lost::UNKNOWN_RECORD, mode, output),
            Entry::Duplicate => output.lose(Lost::DUPLICATE, 1),
            _ if self.turns.is_undone(row.index) => output.lose(Lost::REVERTED, 1),
            Entry::Prompt(Origin::Synthetic, content) => match mode {
                Mode::Session => output.lose(Lost::SYNTHETIC, 1),
                Mode::Archive => content.emit(Role::System, mode, output),
            },
            Entry::Prompt(_, content) => content.emit(Role::User, mode, output),
            Entry::Message(role, content, calls) => {
                let content = Content::of(content);
                if calls.is_empty() || !content.is_empty() {
                    content.emit(role, mode, output);
                }
                calls.iter().for_each(|call| self.call(&call.object(), output));
            }
            Entry::Call(call) => self.call(&call, output),
            Entry::Result { id, output: value } => {
                self.tools.result(id.string(), value, mode, output)
            }
            Entry::Compaction(mut summary) => {
                output.lose(Lost::COMPACTION_STATE, 1);
                match summary.text().trim() {
                    "" => {}
                    summary => output.summary(summary),
                }
            }
        }
    }
}

impl Emitter {
    fn call(&mut self, call: &Object, output: &mut Output) {
        // Protocol 1.0 and kimi-cli keep the name and the arguments one level down.
        let function = call.get("function").object();
        let name = call.get("name").or(function.get("name"));
        let input = call.get("args").or(call.get("arguments")).or(function.get("arguments"));
        let id = call.get("toolCallId").or(call.get("id"));
        self.tools.call(name.string(), id.string(), input, output);
    }
}

fn time_of(row: &Object) -> Option<String> {
    let milliseconds = row.get("time").or(row.get("created_at")).number();
    let older = || row.get("timestamp").number().map(|seconds| seconds * 1000.0);
    time_of_milliseconds(milliseconds.or_else(older).map(|time| time as i64))
}
