//! What a session's `state.json` adds to its log.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{MAIN_WIRE, STATE, WIRE};
use crate::formats::fields::filled;
use crate::json;
use crate::lines::BOM;

/// It grows by a few hundred bytes with each subagent.
const MAX_BYTES: u64 = 4 << 20;
const UNTITLED: &str = "New Session";

#[derive(Default)]
pub(super) struct State {
    pub title: Option<String>,
    pub subagents: usize,
}

impl State {
    /// A log is whole without it, so one that is missing or damaged says nothing.
    pub fn beside(wire: &Path) -> Self {
        let Some(state) = read(wire) else { return Self::default() };
        let title = filled(&state["title"]).or(filled(&state["custom_title"]));
        let agents = state["agents"].as_object().into_iter().flatten();
        Self {
            title: title.filter(|title| *title != UNTITLED).map(Into::into),
            subagents: agents.filter(|(id, _)| *id != "main").count(),
        }
    }
}

fn read(wire: &Path) -> Option<Value> {
    let place = [MAIN_WIRE, WIRE].into_iter().find(|place| wire.ends_with(place))?;
    let path = wire.ancestors().nth(Path::new(place).iter().count())?.join(STATE);
    path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    let bytes = fs::read(path).ok()?;
    serde_json::from_str(&json::repaired(bytes.strip_prefix(BOM).unwrap_or(&bytes))).ok()
}
