//! Takes one conversation from a source, page by page, and counts what is kept and lost.

use std::collections::BTreeMap;

use plugpen_history::{Loss, Losses, Mode, Probe, Record, Role, Wanted};
use serde::{Deserialize, Serialize};

use super::checked::{Checked, Cursors, Halt};
use super::sources::Fault;

/// The largest real sessions hold one or two GB.
const MAX_TEXT_BYTES: u64 = 8 << 30;
const MAX_PAGES: u64 = 1_000_000;
/// Its parts are joined in memory when it is read back.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const MAX_LOSS_CODES: usize = 200;

/// How far a conversation has been read. An import that is stopped saves it, and goes on from it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tally {
    pub cursor: Option<String>,
    pub pages: u64,
    /// Of the source.
    pub bytes_read: u64,
    /// How many messages of each role are kept.
    pub kept: BTreeMap<Role, u64>,
    pub text_bytes: u64,
    losses: Losses,
    /// The latest message's id, role and size, since a later page may hold more of it.
    latest: Option<(String, Role, u64)>,
}

/// A record that is kept.
pub(super) struct Piece {
    pub record: Record,
    /// Otherwise it continues the message before it.
    pub starts: bool,
}

pub(super) struct Reading<'a> {
    checked: &'a Checked,
    pub wanted: Wanted<'a>,
    pub probe: Probe,
    pub tally: Tally,
    cursors: Cursors,
}

impl Tally {
    pub fn messages(&self) -> u64 {
        self.kept.values().sum()
    }
}

impl<'a> Reading<'a> {
    pub fn begin(checked: &'a Checked, wanted: Wanted<'a>) -> Result<Self, Halt> {
        let probe = checked.probe(wanted)?;
        Ok(Self { checked, wanted, probe, tally: Tally::default(), cursors: Cursors::default() })
    }

    pub fn is_done(&self) -> bool {
        self.tally.pages > 0 && self.tally.cursor.is_none()
    }

    /// The next page. After a fault of the source's own, the tally is as it was before.
    pub fn next(&mut self) -> Result<Vec<Piece>, Halt> {
        let tally = &mut self.tally;
        let page =
            self.checked.parse(self.wanted, &self.probe.revision, tally.cursor.as_deref())?;
        self.cursors.note(page.cursor.as_deref(), page.records.is_empty())?;
        (tally.cursor, tally.pages, tally.bytes_read) =
            (page.cursor, tally.pages + 1, page.bytes_read);
        page.losses.iter().for_each(|it| tally.losses.add(&it.code, it.count, &it.detail));
        let mut pieces = Vec::with_capacity(page.records.len());
        for record in page.records {
            let (role, bytes) = (record.role, record.text.len() as u64);
            let earlier = tally
                .latest
                .take()
                .filter(|it| record.part > 0 && it.0 == record.id && it.1 == role);
            let starts = earlier.is_none();
            let (id, _, before) = earlier.unwrap_or_else(|| (record.id.clone(), role, 0));
            tally.latest = Some((id, role, before + bytes));
            if before + bytes > MAX_MESSAGE_BYTES {
                return Err(Halt::Breach(format!(
                    "gave a message of over {} MiB",
                    MAX_MESSAGE_BYTES >> 20
                )));
            }
            if self.wanted.mode == Mode::Session && matches!(role, Role::System | Role::Metadata) {
                let detail =
                    "System text, metadata and placeholders, which a session does not take";
                tally.losses.add("native_records_not_imported", starts.into(), detail);
            } else {
                *tally.kept.entry(role).or_default() += u64::from(starts);
                tally.text_bytes += bytes;
                pieces.push(Piece { record, starts });
            }
        }
        let over = [
            (tally.text_bytes > MAX_TEXT_BYTES, MAX_TEXT_BYTES >> 30, "GiB of text"),
            (tally.pages > MAX_PAGES, MAX_PAGES, "pages"),
            (tally.losses.0.len() > MAX_LOSS_CODES, MAX_LOSS_CODES as u64, "kinds of loss"),
        ];
        match over.into_iter().find(|(is_over, ..)| *is_over) {
            Some((_, most, what)) => Err(Halt::Breach(format!("gave over {most} {what}"))),
            None => Ok(pieces),
        }
    }

    /// After the last page: it must still be what was probed, and hold something.
    pub fn finish(&self) -> Result<(), Halt> {
        let (before, after) = (&self.probe, self.checked.probe(self.wanted)?);
        if (&before.revision, &before.source_home) != (&after.revision, &after.source_home) {
            Err(Fault::Changed)?;
        }
        if self.tally.messages() == 0 {
            let has_others = self.wanted.mode == Mode::Session && !self.tally.losses.0.is_empty();
            let hint =
                if has_others { " that a session can take; an archive may keep more" } else { "" };
            Err(Fault::Empty(format!("it has no message{hint}")))?;
        }
        Ok(())
    }

    pub fn losses(&self) -> Vec<Loss> {
        let mut losses = self.tally.losses.clone();
        // Some sources report a loss in their probe, some in their pages, and some in both.
        for Loss { code, count, detail } in &self.probe.losses {
            losses.add(code, count.saturating_sub(self.tally.losses.count(code)), detail);
        }
        if self.wanted.mode == Mode::Session {
            let detail =
                "Tool calls and results become text about the past, and are never run again";
            losses.add("native_text_history", 1, detail);
            let detail = "The other tool's approvals, usage and unfinished tasks";
            losses.add("native_internal_state_not_imported", 1, detail);
        }
        losses.0
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.checked.source.backend.forget(self.wanted);
    }
}
