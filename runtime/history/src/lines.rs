//! Streams the lines of a file, which may be compressed, and hashes it on the way.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::{Result, refuse};

const MAX_LINE_BYTES: usize = 128 << 20;
/// It stays in the processor's cache while it is hashed and parsed.
const BUFFER_BYTES: usize = 256 << 10;
pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

pub(crate) struct Lines {
    reader: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// What has been read and not yet returned, and how far it is known to have no line end.
    start: usize,
    searched: usize,
    end: usize,
    /// Of `start`, in the decoded file.
    offset: u64,
    number: u64,
    hasher: Option<Sha256>,
}

/// A line that is not blank, without the white space and NULs around it.
pub(crate) struct Line<'a> {
    pub bytes: &'a [u8],
    /// From 1, with the blank ones.
    pub number: u64,
}

impl Lines {
    /// A name that ends in `.zst` is decoded.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let is_compressed =
            path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zst"));
        let (reader, bytes): (Box<dyn Read + Send>, _) = match is_compressed {
            true => (Box::new(zstd::Decoder::new(file)?), BUFFER_BYTES),
            false => {
                let bytes = file.metadata()?.len().min(BUFFER_BYTES as u64) as usize + 1;
                (Box::new(file), bytes)
            }
        };
        let (start, searched, end, offset, number, hasher) = Default::default();
        Ok(Self { reader, buffer: vec![0; bytes], start, searched, end, offset, number, hasher })
    }

    /// Like [`open`](Self::open), adding all that is decoded to `hasher`.
    pub fn hashing(path: &Path, hasher: Sha256) -> Result<Self> {
        Ok(Self { hasher: Some(hasher), ..Self::open(path)? })
    }

    /// The hasher, once every line has been taken.
    pub fn into_hasher(self) -> Sha256 {
        self.hasher.unwrap_or_default()
    }

    /// How many decoded bytes have been taken.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        loop {
            let line_end = match memchr::memchr(b'\n', &self.buffer[self.searched..self.end]) {
                Some(found) => self.searched + found + 1,
                None if self.fill()? => continue,
                None if self.start == self.end => return Ok(None),
                None => self.end,
            };
            let mut line = self.start..line_end;
            if self.offset == 0
                && matches!(self.buffer[line.clone()], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
            {
                refuse!("it is in UTF-16; save it as UTF-8");
            }
            self.offset += line.len() as u64;
            (self.start, self.searched, self.number) = (line_end, line_end, self.number + 1);
            // Files that were joined have a mark on later lines too.
            line.start += if self.buffer[line.clone()].starts_with(BOM) { BOM.len() } else { 0 };
            let (bytes, is_content) =
                (&self.buffer[line.clone()], |byte: &u8| !b"\0\t\n\r ".contains(byte));
            if let Some((first, last)) =
                bytes.iter().position(is_content).zip(bytes.iter().rposition(is_content))
            {
                let bytes = &self.buffer[line.start + first..=line.start + last];
                return Ok(Some(Line { bytes, number: self.number }));
            }
        }
    }

    /// Whether there was more to read.
    fn fill(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.searched = self.end;
        if self.end > MAX_LINE_BYTES {
            refuse!("line {} is over the limit of {} MiB", self.number + 1, MAX_LINE_BYTES >> 20);
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(self.end + BUFFER_BYTES, 0);
        }
        let room = self.end..self.buffer.len().min(self.end + BUFFER_BYTES);
        let length = loop {
            match self.reader.read(&mut self.buffer[room.clone()]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read?,
            }
        };
        self.hasher
            .iter_mut()
            .for_each(|hasher| hasher.update(&self.buffer[room.start..][..length]));
        self.end += length;
        Ok(length > 0)
    }
}
