//! Reads what a plugin logged and printed.

use std::fs;

use jiff::Timestamp;

use crate::Host;
use crate::error::{Error, Result};
use crate::segments::{Segments, Step, Tail};

/// One line of a plugin's log.
pub struct LogLine<'a> {
    /// When it was written. A line that a full disk cut short may have lost that.
    pub time: Option<Timestamp>,
    /// The tool or other part that wrote it.
    pub part: &'a str,
    /// Its words.
    pub text: &'a str,
}

impl<'a> LogLine<'a> {
    fn parse(line: &'a str) -> Self {
        let mut fields = line.trim_end_matches('\n').splitn(3, ' ');
        let mut field = || fields.next().unwrap_or_default();
        Self { time: field().parse().ok(), part: field(), text: field() }
    }
}

/// Reads a plugin's log, and remembers how far it got.
pub struct LogReader {
    log: Segments,
    tail: Tail,
}

impl Host {
    /// What a plugin's recent calls logged and printed.
    pub fn log(&self, id: &str) -> Result<String> {
        let files = self.log_reader(id)?.log.files()?;
        // A file may have been rotated away since it was listed.
        let bytes: Vec<_> = files.iter().flat_map(fs::read).flatten().collect();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Visits up to `most` lines from before `cursor`, the newest first, and returns the cursor of
    /// the next page.
    pub fn log_page(
        &self,
        id: &str,
        (cursor, mut most): (Option<&str>, usize),
        mut visit: impl FnMut(LogLine),
    ) -> Result<Option<String>> {
        let take = |line: &[u8]| {
            let Some(fewer) = most.checked_sub(1) else { return Step::Pause };
            most = fewer;
            visit(LogLine::parse(&String::from_utf8_lossy(line)));
            Step::Go
        };
        self.log_reader(id)?.log.read_back(cursor, |_| false, take)
    }

    /// A reader at the start of a plugin's log.
    pub fn log_reader(&self, id: &str) -> Result<LogReader> {
        let log = crate::plugin::log(&self.0.home, &self.0.catalogue()?.entry(id)?.record.id);
        Ok(LogReader { log, tail: Tail::default() })
    }
}

impl LogReader {
    /// Visits the lines that were added since the last time, oldest first.
    pub fn read<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(LogLine) -> Result<(), E>,
    ) -> Result<(), E> {
        self.tail.read(&self.log, |line| visit(LogLine::parse(&String::from_utf8_lossy(line))))
    }
}
