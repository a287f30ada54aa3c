//! The limits of the contract. Every answer of every source is held against them.
//!
//! An error completes "the source …".

use plugpen_manifest::bounds::{Checked, count, filled, length};

use crate::{Discovery, Loss, Page, Probe, Record};

pub(crate) const MAX_ENTRIES: usize = 100;
pub(crate) const MAX_RECORDS: usize = 64;
/// As UTF-8 JSON.
pub(crate) const MAX_PAGE_BYTES: usize = 512 << 10;
/// These count UTF-16 units, as JavaScript does.
pub(crate) const MAX_TEXT: usize = 49_152;
pub(crate) const MAX_TITLE: usize = 500;
pub(crate) const MAX_NAME: usize = 200;
pub(crate) const MAX_TIMESTAMP: usize = 100;
const MAX_PATH: usize = 4096;
const MAX_CURSOR: usize = 8192;
const MAX_CODE: usize = 100;
const MAX_LOSSES: usize = 100;

impl Discovery {
    /// Whether it keeps to the contract.
    pub fn check(&self) -> Checked {
        count("conversations in a page", self.entries.len(), MAX_ENTRIES)?;
        for entry in &self.entries {
            filled("externalId", &entry.external_id, MAX_PATH)?;
            length("title", &entry.title, MAX_TITLE)?;
        }
        self.cursor.iter().try_for_each(|cursor| length("cursor", cursor, MAX_CURSOR))
    }
}

impl Probe {
    /// Whether it keeps to the contract, for a source whose definition has `format_version`.
    pub fn check(&self, format_version: &str) -> Checked {
        filled("revision", &self.revision, MAX_NAME)?;
        length("title", &self.title, MAX_TITLE)?;
        filled("sourceHome", &self.source_home, MAX_PATH)?;
        if self.format_version != format_version {
            return Err(format!(
                "gave another formatVersion than its definition's {format_version:?}"
            ));
        }
        losses(&self.losses)
    }
}

impl Page {
    /// Whether it keeps to the contract.
    pub fn check(&self) -> Checked {
        count("records in a page", self.records.len(), MAX_RECORDS)?;
        for Record { id, text, timestamp, tool_name, tool_call_id, .. } in &self.records {
            filled("record id", id, MAX_NAME)?;
            length("record text", text, MAX_TEXT)?;
            timestamp.iter().try_for_each(|time| length("timestamp", time, MAX_TIMESTAMP))?;
            tool_name.iter().try_for_each(|name| length("toolName", name, MAX_NAME))?;
            tool_call_id.iter().try_for_each(|id| length("toolCallId", id, MAX_NAME))?;
        }
        count(
            "bytes in a page",
            self.records.iter().map(Record::json_bytes).sum(),
            MAX_PAGE_BYTES,
        )?;
        self.cursor.iter().try_for_each(|cursor| length("cursor", cursor, MAX_CURSOR))?;
        losses(&self.losses)
    }
}

impl Record {
    /// The least that it takes in JSON.
    pub(crate) fn json_bytes(&self) -> usize {
        const KEYS: usize = r#"{"id":"","part":0,"role":"user","text":""},"#.len();
        let others = [&self.timestamp, &self.tool_name, &self.tool_call_id].into_iter().flatten();
        KEYS + [&self.id, &self.text]
            .into_iter()
            .chain(others)
            .map(|it| escaped_bytes(it))
            .sum::<usize>()
    }
}

fn escaped_bytes(text: &str) -> usize {
    let added = |byte: &u8| {
        let is_short = matches!(byte, b'"' | b'\\' | 8..=10 | 12 | 13);
        u8::from(is_short) + 5 * u8::from(*byte < 0x20 && !is_short)
    };
    // Sums that fit a byte, which the compiler takes many at a time.
    let of_chunk = |chunk: &[u8]| usize::from(chunk.iter().map(added).fold(0, u8::wrapping_add));
    text.len() + text.as_bytes().chunks(32).map(of_chunk).sum::<usize>()
}

fn losses(losses: &[Loss]) -> Checked {
    count("losses in a list", losses.len(), MAX_LOSSES)?;
    losses.iter().try_for_each(|loss| {
        length("loss code", &loss.code, MAX_CODE)?;
        length("loss detail", &loss.detail, MAX_NAME)
    })
}
