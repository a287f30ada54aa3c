//! The fields of a row that an import needs. The rest, which is most of a file, is only passed over.
//!
//! A field of an unexpected shape counts as absent, so that it does not cost its row.

use std::ops::Range;

use super::content::Content;
use super::scan::{Scan, fields};
use crate::json;

/// A crash joins two rows. Past this many, the rest of the line counts as torn.
const MAX_ROWS_OF_A_LINE: usize = 1_000;
/// How Claude Code starts a row of the tree.
const ROW_START: &[u8] = br#"{"parentUuid":"#;

/// An absent string is empty.
#[derive(Default)]
pub(super) struct Row<'a> {
    pub json: &'a [u8],
    pub kind: &'a str,
    pub subtype: &'a str,
    pub uuid: &'a str,
    pub parent: &'a str,
    pub logical_parent: &'a str,
    pub leaf: &'a str,
    pub session: &'a str,
    pub timestamp: &'a str,
    pub is_meta: bool,
    pub is_sidechain: bool,
    pub is_compact_summary: bool,
    /// A task or another agent wrote it in the user's place.
    pub is_automatic: bool,
    pub message_id: &'a str,
    pub usage: &'a [u8],
    /// Of a message, a queued prompt, a title or a summary.
    pub content: Content<'a>,
    /// Where `toolUseResult` is in `json`.
    pub details: Range<usize>,
    /// The messages that a compaction kept.
    pub preserved: Vec<&'a str>,
    pub operation: &'a str,
    pub reason: &'a str,
    attachment: &'a str,
}

impl<'a> Row<'a> {
    /// The object that `bytes` start with. Its texts stay empty unless `with_text`.
    fn first(bytes: &'a [u8], with_text: bool) -> Option<Self> {
        let (mut row, scan) = (Self::default(), &mut Scan::new(bytes, with_text));
        (bytes.first() == Some(&b'{')).then_some(())?;
        // Rows that have a message may also have a `content` of their own.
        let mut own = Content::Absent;
        fields!(scan, {
            b"type" => row.kind = scan.word()?,
            b"subtype" => row.subtype = scan.word()?,
            b"uuid" => row.uuid = scan.word()?,
            b"parentUuid" => row.parent = scan.word()?,
            b"logicalParentUuid" => row.logical_parent = scan.word()?,
            b"leafUuid" => row.leaf = scan.word()?,
            b"sessionId" => row.session = scan.word()?,
            b"timestamp" => row.timestamp = scan.word()?,
            b"operation" => row.operation = scan.word()?,
            b"reason" => row.reason = scan.word()?,
            b"isMeta" => row.is_meta |= scan.is_true()?,
            b"isSidechain" => row.is_sidechain = scan.is_true()?,
            b"isCompactSummary" => row.is_compact_summary = scan.is_true()?,
            b"origin" => row.read_origin(scan)?,
            b"content" | b"summary" | b"customTitle" | b"aiTitle" => own = Content::read(scan)?,
            b"toolUseResult" => row.details = scan.skip()?,
            b"compactMetadata" => row.read_compaction(scan)?,
            b"message" => fields!(scan, {
                b"id" => row.message_id = scan.word()?,
                b"usage" => row.usage = scan.raw()?,
                b"content" => row.content = Content::read(scan)?,
            }),
            b"attachment" => fields!(scan, {
                b"type" => row.attachment = scan.word()?,
                b"prompt" => row.content = Content::read(scan)?,
                b"commandMode" => row.is_automatic |= !matches!(scan.word()?, "" | "prompt"),
                b"isMeta" => row.is_meta |= scan.is_true()?,
                b"origin" => row.read_origin(scan)?,
            }),
        });
        if matches!(row.content, Content::Absent) {
            row.content = own;
        }
        row.json = scan.json.slice_to_current(0);
        Some(row)
    }

    /// The row of a line that is one sound object, as nearly all are.
    pub fn alone(line: &'a [u8], with_text: bool) -> Option<Self> {
        Self::first(line, with_text).filter(|row| row.json.len() == line.len())
    }

    fn read_origin(&mut self, scan: &mut Scan<'a>) -> Option<()> {
        fields!(scan, {
            b"kind" => self.is_automatic |= !matches!(scan.word()?, "" | "human" | "cli"),
        });
        Some(())
    }

    fn read_compaction(&mut self, scan: &mut Scan<'a>) -> Option<()> {
        fields!(scan, {
            b"preservedSegment" | b"preservedMessages" => fields!(scan, {
                b"headUuid" | b"tailUuid" => self.preserved.push(scan.word()?),
                b"uuids" | b"allUuids" => scan.items(|scan| {
                    self.preserved.push(scan.word()?);
                    Some(())
                })?,
            }),
        });
        Some(())
    }

    pub fn is_message(&self) -> bool {
        matches!(self.kind, "user" | "assistant")
    }

    /// Whether it attaches a prompt that was typed during a turn. Only its text tells for sure.
    pub fn is_queued(&self) -> bool {
        let is_taken = self.kind == "attachment" && self.attachment == "queued_command";
        is_taken && !self.is_automatic && !self.is_meta && !matches!(self.content, Content::Absent)
    }
}

/// Gives `take` each row of a line that [`Row::alone`] does not read, and `None` for what is torn.
pub(super) fn salvage(line: &[u8], mut take: impl FnMut(Option<&Row>)) {
    let text = json::repaired(line);
    let mut rest = text.as_bytes();
    for _ in 0..MAX_ROWS_OF_A_LINE {
        let Some(row) = Row::first(rest, true) else { break };
        take(Some(&row));
        let is_filler = |byte: &&u8| b"\0\t\r ".contains(byte);
        rest = &rest[row.json.len()..];
        rest = &rest[rest.iter().take_while(is_filler).count()..];
    }
    if !rest.is_empty() {
        take(None);
        // The next writer starts its row where the last one broke off.
        let start = memchr::memmem::rfind(rest, ROW_START).filter(|start| *start > 0);
        if let Some(row) = start.and_then(|start| Row::alone(&rest[start..], true)) {
            take(Some(&row));
        }
    }
}

/// Gives `take` each row of a line with its texts, and `None` for what is torn.
pub(super) fn each(line: &[u8], mut take: impl FnMut(Option<&Row>)) {
    match Row::alone(line, true) {
        Some(row) => take(Some(&row)),
        None => salvage(line, take),
    }
}
