//! One conversation that is being handed over in pages. A cursor counts pages.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{sample, title_or_name};
use crate::check::{MAX_PAGE_BYTES, MAX_RECORDS};
use crate::error::Result;
use crate::formats::{Opened, Rows};
use crate::output::Output;
use crate::{Error, Format, Mode, Page, Probe, Status};

/// Rows may give no record for long, and the caller must still get to show progress and to stop.
const MAX_SOURCE_BYTES_OF_A_PAGE: u64 = 8 << 20;

pub(super) struct Reading {
    pub probe: Probe,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// `None` once all is emitted.
    rows: Option<Box<dyn Rows>>,
    output: Output,
    pages: u64,
    bytes_read: u64,
}

/// Any write changes it, even one that keeps the size and puts the time back.
type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()))
}

impl Reading {
    pub fn new(format: &Format, home: &Path, path: &Path, mode: Mode) -> Result<Self> {
        let files = [path.to_owned()].into_iter().chain((format.companions)(path));
        let stamps = files.map(|file| (file.clone(), stamp(&file))).collect();
        sample::check_format(format, path)?;
        let Opened { revision, title, total_bytes, losses, rows } = (format.open)(path, mode)?;
        let probe = Probe {
            revision,
            title: title_or_name(title, path),
            format_version: format.version.into(),
            status: Status::Partial,
            losses: Vec::new(),
            total_bytes,
            source_home: home.to_string_lossy().into_owned(),
        };
        let mut output = Output::default();
        output.losses = losses;
        Ok(Self { probe, stamps, rows: Some(rows), output, pages: 0, bytes_read: 0 })
    }

    pub fn is_done(&self) -> bool {
        self.rows.is_none() && self.output.records.is_empty()
    }

    pub fn check_unchanged(&self) -> Result<()> {
        let is_same = self.stamps.iter().all(|(path, before)| stamp(path) == *before);
        is_same.then_some(()).ok_or(Error::Changed)
    }

    /// The same bytes give the same pages, so an import resumes by passing over those that it has.
    pub fn page(&mut self, cursor: Option<&str>) -> Result<Page> {
        let wanted = cursor.and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
        while self.pages < wanted && !self.is_done() {
            self.next_page()?;
        }
        self.next_page()
    }

    fn next_page(&mut self) -> Result<Page> {
        let (mut records, mut room, began) = (Vec::new(), MAX_PAGE_BYTES, self.bytes_read);
        while records.len() < MAX_RECORDS {
            if let Some(record) = self.output.records.front() {
                let Some(left) = room.checked_sub(record.json_bytes()) else { break };
                room = left;
                records.extend(self.output.records.pop_front());
            } else if let Some(rows) = &mut self.rows
                && self.bytes_read.saturating_sub(began) < MAX_SOURCE_BYTES_OF_A_PAGE
            {
                match rows.next(&mut self.output)? {
                    Some(bytes) => self.bytes_read = bytes,
                    None => (self.rows, self.bytes_read) = (None, self.probe.total_bytes),
                }
            } else {
                break;
            }
        }
        self.pages += 1;
        let (cursor, losses) = (self.pages.to_string(), std::mem::take(&mut self.output.losses).0);
        Ok(Page {
            records,
            cursor: (!self.is_done()).then_some(cursor),
            losses,
            bytes_read: self.bytes_read,
        })
    }
}
