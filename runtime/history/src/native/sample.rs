//! Tells one format from another by the start of a file.

use std::path::Path;

use crate::error::{Result, refuse};
use crate::formats::Sample;
use crate::lines::Lines;
use crate::{FORMATS, Format, json};

const MAX_ROWS: usize = 64;
/// Of a document, and of the rows that are parsed before it is read in earnest.
const MAX_BYTES: (usize, usize) = (16 << 10, 1 << 20);

/// Refuses a file that `format` does not recognise and another does.
pub(super) fn check_format(format: &Format, path: &Path) -> Result<()> {
    let mut sample = Sample { rows: Vec::new(), start: String::new() };
    // The reader names these faults better.
    let Ok(mut lines) = Lines::open(path) else { return Ok(()) };
    while sample.rows.len() < MAX_ROWS
        && (sample.start.len() < MAX_BYTES.0 || !sample.rows.is_empty())
        && lines.offset() < MAX_BYTES.1 as u64
        && let Ok(Some(line)) = lines.next()
    {
        let room = MAX_BYTES.0.saturating_sub(sample.start.len());
        let start = String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(room)]);
        sample.start.extend(start.split_ascii_whitespace());
        if line.bytes.len() <= MAX_BYTES.1 {
            sample.rows.extend(json::objects(line.bytes).0);
        }
        if (format.recognises)(&sample) {
            return Ok(());
        }
    }
    match FORMATS.iter().find(|other| (other.recognises)(&sample)) {
        Some(Format { id, label, .. }) => {
            refuse!(
                "it is not in the {} format, and looks like {label}; use the format `{id}`",
                format.label
            )
        }
        None => Ok(()),
    }
}
