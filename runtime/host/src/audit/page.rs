//! The audit log in pages, the newest first. Only records that may match are parsed.

use jiff::{SignedDuration, Timestamp};
use memchr::memmem::Finder;
use serde_json::json;

use super::{AuditFilter, AuditRecord, parse_record};
use crate::Host;
use crate::error::Result;
use crate::segments::Step;

/// Several processes append, so a record may stand a little out of the order of time.
const DISORDER: SignedDuration = SignedDuration::from_secs(10);

/// Texts that tell from a record's bytes that it cannot match. Within a value, their quotes would
/// be escaped.
struct Marks {
    plugin: Option<Finder<'static>>,
    time: Finder<'static>,
    refusals: Finder<'static>,
    refused: Finder<'static>,
}

impl Marks {
    fn new(filter: &AuditFilter) -> Self {
        let plugin = |id| Finder::new(&format!("\"plugin\":{}", json!(id))).into_owned();
        Self {
            plugin: filter.plugin.as_ref().map(plugin),
            time: Finder::new("\"time\":\""),
            refusals: Finder::new("\"refused\":[{"),
            refused: Finder::new("\"outcome\":\"refused\""),
        }
    }

    fn time_of(&self, line: &[u8]) -> Option<Timestamp> {
        let rest = &line[self.time.find(line)? + self.time.needle().len()..];
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()?.parse().ok()
    }
}

impl Host {
    /// Visits up to `most` records from before `cursor`, the newest first, and returns the cursor
    /// of the next page. One call looks through a bounded part of the log, and so may find none.
    pub fn audit_page(
        &self,
        filter: &AuditFilter,
        (cursor, mut most): (Option<&str>, usize),
        mut visit: impl FnMut(&AuditRecord),
    ) -> Result<Option<String>> {
        let marks = Marks::new(filter);
        let oldest = filter.since.and_then(|since| since.checked_sub(DISORDER).ok());
        let newest = filter.until.and_then(|until| until.checked_add(DISORDER).ok());
        let is_too_new = |line: &[u8]| newest.is_some() && marks.time_of(line) > newest;
        self.0.audit.read_back(cursor, is_too_new, |line| {
            if oldest.is_some_and(|oldest| marks.time_of(line).is_some_and(|time| time < oldest)) {
                return Step::End;
            }
            let has = |mark: &Finder| mark.find(line).is_some();
            let may_match = marks.plugin.as_ref().is_none_or(has)
                && (!filter.refused || has(&marks.refusals) || has(&marks.refused))
                && !is_too_new(line);
            let record = may_match.then(|| parse_record(line).0).flatten();
            match record.filter(|record| filter.admits(record)) {
                None => {}
                Some(_) if most == 0 => return Step::Pause,
                Some(record) => {
                    most -= 1;
                    visit(&record);
                }
            }
            Step::Go
        })
    }
}
