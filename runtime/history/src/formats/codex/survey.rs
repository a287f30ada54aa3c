//! The first look through a rollout: its header, its title, and which messages are live.

use std::path::Path;

use memchr::memmem;

use super::emit::Emitter;
use super::entry::{Entry, Form, Message};
use super::mirrors::Mirrors;
use super::titles;
use crate::error::{Result, refuse};
use crate::formats::Opened;
use crate::formats::replay::{Log, Object, Row, Turns};
use crate::losses::Lost;
use crate::{Losses, Mode, Role};

/// The first prompt follows the instructions, which take some tens of kilobytes.
const GLANCE_BYTES: u64 = 256 << 10;
/// A row says within this what it is.
const ROW_START_BYTES: usize = 320;
/// An editor puts its open files ahead of this, and the prompt after it.
const REQUEST_HEADING: &str = "## My request for Codex:";

struct Survey {
    mode: Mode,
    /// Of the first header. A fork goes on with a copy of its parent's.
    header: Option<Header>,
    name: Option<String>,
    turns: Turns,
    mirrors: Mirrors,
    is_rollout: bool,
    is_exec_output: bool,
    /// Why it can only be an archive.
    fault: Option<String>,
}

struct Header {
    id: Option<String>,
    is_paginated: bool,
    inherits: bool,
}

pub(super) fn open(path: &Path, mode: Mode) -> Result<Opened> {
    let (mut log, mut survey) = (Log::hashing(path)?, Survey::new(mode));
    while log.next(|row| survey.note(row))?.is_some() {
        if let Some(fault) = survey.fault.as_ref().filter(|_| mode == Mode::Session) {
            refuse!("{fault}; import it as an archive");
        }
    }
    if !survey.is_rollout {
        let what = match survey.is_exec_output {
            true => "it is the output of `codex exec --json`, and no rollout",
            false => "none of its lines is a row of a Codex rollout",
        };
        return log.refuse(&format!("{what}; name a file in Codex's `sessions` folder"));
    }
    let mut losses = Losses::default();
    losses.lose(Lost::INHERITED, survey.header.as_ref().is_some_and(|it| it.inherits).into());
    let (title, is_paginated) = (survey.title(path), survey.is_paginated());
    let mirrors = survey.mirrors.finish(&survey.turns);
    let emitter =
        Emitter { mode, is_paginated, mirrors, turns: survey.turns, tools: <_>::default() };
    log.opened(path, title, losses, emitter)
}

pub(super) fn glance(path: &Path) -> Option<String> {
    let id = titles::id_in_name(path);
    if let Some(title) = id.and_then(|id| titles::indexed(path, id)) {
        return Some(title);
    }
    let (mut log, mut survey) = (Log::open(path).ok()?, Survey::new(Mode::Archive));
    while survey.turns.title().is_none() && log.lines.offset() < GLANCE_BYTES {
        let needs_id = id.is_none() && log.rows == 0;
        let is_wanted = |line: &[u8]| {
            let start = &line[..line.len().min(ROW_START_BYTES)];
            let signs = [r#""user"#, r#""UserMessage""#, r#""thread_name"#];
            needs_id || signs.iter().any(|sign| memmem::find(start, sign.as_bytes()).is_some())
        };
        let Ok(Some(_)) = log.next_if(is_wanted, |row| survey.note(row)) else { break };
    }
    survey.title(path)
}

impl Survey {
    fn new(mode: Mode) -> Self {
        let (header, name, mirrors, is_rollout, is_exec_output, fault) = Default::default();
        let turns = Turns::new(mode);
        Self { mode, header, name, turns, mirrors, is_rollout, is_exec_output, fault }
    }

    fn is_paginated(&self) -> bool {
        self.header.as_ref().is_some_and(|header| header.is_paginated)
    }

    fn title(&self, path: &Path) -> Option<String> {
        let id = self.header.as_ref().and_then(|header| header.id.as_deref());
        let indexed =
            id.or_else(|| titles::id_in_name(path)).and_then(|id| titles::indexed(path, id));
        indexed.or_else(|| self.name.clone()).or_else(|| self.turns.title())
    }

    fn note(&mut self, row: &Row) {
        let entry = Entry::of(&row.fields);
        self.is_rollout |= !matches!(entry, Entry::Unknown);
        match entry {
            Entry::Header(header) => self.note_header(&header, row.line),
            Entry::Message(message) => self.note_message(&message, row.index),
            Entry::Rollback(count) => {
                self.turns.undo(count, row.index);
                self.mirrors.interrupt();
            }
            Entry::Name(name) => self.name = name.as_deref().and_then(titles::of_name),
            Entry::Unknown => self.is_exec_output |= row.fields.kind() == "thread.started",
            _ => {}
        }
    }

    fn note_header(&mut self, header: &Object, line: u64) {
        let history = header.get("history_mode");
        let is_paginated = history.text() == "paginated";
        let first = self.header.get_or_insert_with(|| {
            let spawn = header.get("source").object().get("subagent").object().get("thread_spawn");
            let links = ["history_base", "forked_from_id", "parent_thread_id"];
            let inherits = links.iter().any(|link| !header.get(link).is_null())
                || !spawn.object().get("parent_thread_id").is_null();
            Header { id: header.string("id").map(Into::into), is_paginated, inherits }
        });
        let fault = match &*history.text() {
            "" => return,
            "legacy" | "paginated" if is_paginated == first.is_paginated => return,
            "legacy" | "paginated" => "differs from the first header's",
            _ => "is neither `legacy` nor `paginated`",
        };
        self.fault = Some(format!("line {line} has a history_mode that {fault}"));
    }

    fn note_message(&mut self, message: &Message, row: u64) {
        let is_unread = message.form == Form::Item && !self.is_paginated();
        if message.role == Role::User {
            for text in &message.content.texts {
                let request = text.split_once(REQUEST_HEADING).map_or(&**text, |(_, rest)| rest);
                self.turns.offer_title(row, request);
            }
        }
        if self.mode == Mode::Session && message.role != Role::System && !is_unread {
            let is_new = self.mirrors.note(row, message);
            if is_new && message.role == Role::User {
                self.turns.begin(row);
            }
        }
    }
}
