//! An archive: every row, in the file's order. It needs no index, so each row is parsed once.

use super::records::Records;
use super::{refuse_torn, row};
use crate::Mode;
use crate::error::Result;
use crate::formats::Rows;
use crate::lines::Lines;
use crate::losses::Lost;
use crate::output::Output;

pub(super) struct Archive {
    lines: Lines,
    records: Records,
    has_sound_rows: bool,
    has_torn_rows: bool,
}

impl Archive {
    pub fn new(lines: Lines) -> Self {
        let records = Records::new(Mode::Archive);
        Self { lines, records, has_sound_rows: false, has_torn_rows: false }
    }
}

impl Rows for Archive {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        let Some(line) = self.lines.next()? else {
            if self.has_torn_rows && !self.has_sound_rows {
                refuse_torn()?;
            }
            return Ok(None);
        };
        row::each(line.bytes, |row| match row {
            Some(row) => {
                self.has_sound_rows = true;
                self.records.emit(row, output);
            }
            None => {
                self.has_torn_rows = true;
                output.lose(Lost::BAD_ROW, 1);
            }
        });
        Ok(Some(self.lines.offset()))
    }
}
