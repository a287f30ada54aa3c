//! Kimi Code's sessions, and those of the older kimi-cli, whose log has the same name and other rows.

mod emit;
mod entry;
mod state;

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::Value;

use self::emit::Emitter;
use self::entry::{Entry, Origin};
use self::state::State;
use super::fields::has_ending;
use super::replay::{Home, Log, Row, Turns, name_of};
use super::{Format, Opened};
use crate::error::Result;
use crate::losses::Lost;
use crate::{Losses, Mode};

const HOME: Home = Home { variable: "KIMI_CODE_HOME", name: ".kimi-code" };
const OLDER_HOME: Home = Home { variable: "KIMI_SHARE_DIR", name: ".kimi" };
const WIRE: &str = "wire.jsonl";
const MAIN_WIRE: &str = "agents/main/wire.jsonl";
const STATE: &str = "state.json";
/// The first prompt follows the system prompt, which takes some tens of kilobytes.
const GLANCE_BYTES: u64 = 256 << 10;
const SUBAGENTS: Lost = Lost(
    "subagent_history_not_imported",
    "Subagents' own conversations, each in a file of its own",
);

pub(super) static FORMAT: Format = Format {
    id: "kimi-code",
    label: "Kimi Code",
    version: "kimi-wire-v1",
    usual_home: |user_home| Some(HOME.usual(user_home)),
    depth: 20,
    lists,
    main_file,
    // The state gives no message, and is rewritten when a session is only opened.
    companions: |_| Vec::new(),
    glance,
    recognises: |sample| sample.rows.iter().any(is_of_a_wire),
    open,
};

fn lists(path: &Path) -> bool {
    let above = |levels| path.ancestors().nth(levels).map(name_of).unwrap_or_default();
    if above(0) == WIRE {
        return path.ends_with(MAIN_WIRE) || !matches!(above(2), "agents" | "subagents");
    }
    has_ending(path, ".jsonl")
        && above(0) != "session_index.jsonl"
        && !above(0).starts_with("context")
        && !matches!(above(1), "user-history" | "telemetry")
        && !HOME.holds(path)
        && !OLDER_HOME.holds(path)
}

fn main_file(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|_| path.ends_with(STATE)).unwrap_or(path);
    let mut wires = [MAIN_WIRE, WIRE].into_iter().map(|wire| folder.join(wire));
    wires.find(|wire| wire.is_file()).unwrap_or_else(|| path.into())
}

fn is_of_a_wire(row: &Value) -> bool {
    match row["type"].as_str() {
        Some("metadata") => row["protocol_version"].is_string(),
        Some(kind) => kind.starts_with("context.append_"),
        None => row["timestamp"].is_number() && row["message"]["payload"].is_object(),
    }
}

fn glance(path: &Path) -> Option<String> {
    State::beside(path).title.or_else(|| {
        let (mut log, mut turns) = (Log::open(path).ok()?, Turns::new(Mode::Archive));
        let is_wanted = |line: &[u8]| memmem::find(line, br#""user"#).is_some();
        while turns.title().is_none() && log.lines.offset() < GLANCE_BYTES {
            log.next_if(is_wanted, |row| note(row, &mut turns)).ok()??;
        }
        turns.title()
    })
}

fn open(path: &Path, mode: Mode) -> Result<Opened> {
    let (mut log, mut turns, mut is_wire) = (Log::hashing(path)?, Turns::new(mode), false);
    let mut survey = |row: &Row| {
        is_wire = is_wire || entry::is_of_a_wire(&row.fields);
        note(row, &mut turns);
    };
    while log.next(&mut survey)?.is_some() {}
    if !is_wire {
        return log.refuse(&format!(
            "none of its lines is a row of a Kimi session; name a session's folder, which holds {MAIN_WIRE}"
        ));
    }
    let (state, mut losses) = (State::beside(path), Losses::default());
    losses.lose(SUBAGENTS, state.subagents);
    let title = state.title.or_else(|| turns.title());
    log.opened(path, title, losses, Emitter { mode, turns, tools: Default::default() })
}

fn note(row: &Row, turns: &mut Turns) {
    match Entry::of(&row.fields) {
        Entry::Prompt(Origin::Typed, content) => {
            turns.begin(row.index);
            content.texts.iter().for_each(|text| turns.offer_title(row.index, text));
        }
        Entry::Prompt(Origin::Command, _) => turns.begin(row.index),
        Entry::Undo(count) => turns.undo(count, row.index),
        Entry::Clear => turns.take_back(0..row.index),
        // Kimi's undo stops at a summary.
        Entry::Compaction(_) => turns.settle(),
        _ => {}
    }
}
