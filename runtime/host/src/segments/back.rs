//! Reads a log from its end, a bounded part at a time.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use memchr::{memchr, memrchr};

use super::Segments;
use crate::error::{Error, IoContext, Result};

/// No line is this long. One that was would be passed over.
const BLOCK_BYTES: u64 = 256 << 10;
/// Some 100,000 audit records, which take about 10 ms to look through.
const MAX_READ_BYTES: u64 = 32 << 20;
/// Enough of a file to hold the time of its first line.
const START_BYTES: usize = 256;

/// What a reader says of a line.
pub(crate) enum Step {
    /// Show me the one before it.
    Go,
    /// The next page begins with this one.
    Pause,
    /// Nothing older is wanted.
    End,
}

fn parse_cursor(cursor: &str) -> Result<(u64, u64)> {
    let parts = cursor.split_once('-');
    let parsed = parts.and_then(|(file, offset)| file.parse().ok().zip(offset.parse().ok()));
    parsed.ok_or_else(|| Error::Invalid("the cursor is not one that a page gave as `next`".into()))
}

impl Segments {
    /// Visits the whole lines before `cursor`, the newest first, and returns the cursor to go on from.
    /// A file is passed over if `is_too_new` says so of its first bytes.
    pub fn read_back(
        &self,
        cursor: Option<&str>,
        is_too_new: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(&[u8]) -> Step,
    ) -> Result<Option<String>> {
        let (newest, offset) = cursor.map_or(Ok((u64::MAX, 0)), parse_cursor)?;
        let (mut block, mut read) = (Vec::new(), 0);
        for number in self.numbers()?.into_iter().rev().filter(|number| *number <= newest) {
            let path = self.path(number);
            let file = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened.doing("read", &path)?,
            };
            let mut first = [0; START_BYTES];
            let length = file.read_at(&mut first, 0).doing("read", &path)?;
            if is_too_new(&first[..length]) {
                continue;
            }
            let length = file.metadata().doing("read", &path)?.len();
            let mut end = if number == newest { offset.min(length) } else { length };
            let pause = |at: u64| Ok(Some(format!("{number}-{at}")));
            while end > 0 {
                if read >= MAX_READ_BYTES {
                    return pause(end);
                }
                let start = end.saturating_sub(BLOCK_BYTES);
                block.resize((end - start) as usize, 0);
                file.read_exact_at(&mut block, start).doing("read", &path)?;
                read += end - start;
                let after = |newline: Option<usize>| newline.map_or(0, |at| at + 1);
                // The first line may begin in the block before, and the last may be half written.
                let whole = if start == 0 { 0 } else { after(memchr(b'\n', &block)) };
                let mut stop = after(memrchr(b'\n', &block));
                while stop > whole {
                    let begin = after(memrchr(b'\n', &block[..stop - 1]));
                    match visit(&block[begin..stop]) {
                        Step::Go => stop = begin,
                        Step::Pause => return pause(start + stop as u64),
                        Step::End => return Ok(None),
                    }
                }
                end = if whole < block.len() { start + whole as u64 } else { start };
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_hold_each_whole_line_once_across_blocks_and_files() {
        let folder = tempfile::tempdir().unwrap();
        let log = Segments::new(folder.path().into(), "log", 16 * 600_000);
        let lines: Vec<_> = (0..3000).map(|n| format!("{n} {}\n", "x".repeat(n % 900))).collect();
        lines.iter().for_each(|line| log.append(line.as_bytes()).unwrap());
        log.append(b"half a li").unwrap();
        assert!(log.files().unwrap().len() > 1);

        let (mut seen, mut cursor) = (Vec::new(), None);
        loop {
            let full = seen.len() + 701;
            let take = |line: &[u8]| {
                if seen.len() == full {
                    return Step::Pause;
                }
                seen.push(String::from_utf8(line.into()).unwrap());
                Step::Go
            };
            cursor = log.read_back(cursor.as_deref(), |_| false, take).unwrap();
            if cursor.is_none() {
                break;
            }
        }
        seen.reverse();
        assert!(seen == lines);
    }
}
