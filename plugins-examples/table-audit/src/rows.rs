//! Splits a file into rows, numbered as a spreadsheet numbers them.
//!
//! This drives `csv_core` itself because `csv::Reader` hides two things: blank lines, which a
//! spreadsheet counts, and a quote that is never closed, which swallows the rows after it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use csv_core::ReadRecordResult;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use plugpen_sdk::{Error, Result, anyhow, bail, ensure};

/// Far above any real row, and small enough to keep several copies of one in memory.
const MAX_ROW_BYTES: usize = 2 << 20;
/// Each read is a call into the host, so reads are large.
const READ_BYTES: usize = 256 << 10;

/// How to turn a file's bytes into text.
#[derive(Clone, Copy)]
pub struct Decoding {
    /// `None` is UTF-8. A byte order mark overrides either.
    pub encoding: Option<&'static Encoding>,
    /// The tool's argument that sets `encoding`, for messages.
    pub argument: &'static str,
}

/// One row's cells, each valid UTF-8.
pub struct Row {
    pub number: u32,
    text: Vec<u8>,
    cell_ends: Vec<usize>,
    width: usize,
}

impl Row {
    /// The number of cells, blank ones included.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of cells up to the last that is not blank.
    pub fn extent(&self) -> usize {
        (0..self.width).rfind(|&column| !self.trimmed(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell as written. One that the row lacks is empty.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        if column >= self.width {
            return &[];
        }
        let start = column.checked_sub(1).map_or(0, |before| self.cell_ends[before]);
        &self.text[start..self.cell_ends[column]]
    }

    /// A cell without the spaces around it.
    #[inline(always)]
    pub fn trimmed(&self, column: usize) -> &[u8] {
        match self.cell(column) {
            cell @ ([] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~']) => cell,
            cell => str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes()),
        }
    }
}

/// A file's rows, from the top.
pub struct Rows {
    input: BufReader<Box<dyn Read>>,
    parser: csv_core::Reader,
    delimiter: u8,
    decoding: Decoding,
    row: Row,
    /// The current row as written, kept only while it spans several reads.
    spanning: Vec<u8>,
    after_carriage_return: bool,
    bytes_read: u64,
}

impl Rows {
    pub fn open(path: &Path, decoding: Decoding, delimiter: u8) -> Result<Self> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(decoding.encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(decoding.encoding.is_none())
            .build_with_buffer(File::open(path)?, vec![0; READ_BYTES])?;
        Ok(Self {
            // With a final line break, only an open quote can reach the end of the input.
            input: BufReader::with_capacity(READ_BYTES, Box::new(text.chain(&b"\n"[..]))),
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            decoding,
            row: Row { number: 0, text: vec![0; 1024], cell_ends: vec![0; 64], width: 0 },
            spanning: Vec::new(),
            after_carriage_return: false,
            bytes_read: 0,
        })
    }

    /// Passes over a line that a spreadsheet does not show, so that the next one is row 1.
    pub fn hide_first_line(&mut self) -> Result<()> {
        self.next()?;
        self.row.number = 0;
        Ok(())
    }

    /// The next row that holds anything.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<&Row>> {
        let found = self.read_plain_row().is_some() || self.read_any_row()?;
        Ok(found.then_some(&self.row))
    }

    /// About how much decoded text has been read.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Reads a row of unquoted ASCII that lies whole in the buffer, or else consumes nothing. On
    /// short rows the general path's fixed costs would outweigh all other work.
    #[inline(always)]
    fn read_plain_row(&mut self) -> Option<()> {
        let input = self.input.buffer();
        input.first().filter(|&&first| first > b' ' && first != self.delimiter)?;
        let (text, cell_ends) = (&mut self.row.text[..], &mut self.row.cell_ends[..]);
        let (mut length, mut width) = (0, 0);
        let line_end = loop {
            match *input.get(length + width)? {
                byte if byte == self.delimiter => {
                    *cell_ends.get_mut(width)? = length;
                    width += 1;
                }
                byte @ b' '..=b'~' if byte != b'"' => {
                    *text.get_mut(length)? = byte;
                    length += 1;
                }
                b'\n' => break 1,
                b'\r' if input.get(length + width + 1) == Some(&b'\n') => break 2,
                _ => return None,
            }
        };
        *cell_ends.get_mut(width)? = length;
        self.row.width = width + 1;
        self.row.number += 1;
        self.after_carriage_return = false;
        let read = length + width + line_end;
        self.bytes_read += read as u64;
        self.input.consume(read);
        Some(())
    }

    /// Returns whether there was another row that holds anything.
    fn read_any_row(&mut self) -> Result<bool> {
        while self.skip_blank_lines()? {
            self.parse_row()?;
            if self.row.extent() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether a row follows.
    fn skip_blank_lines(&mut self) -> Result<bool> {
        loop {
            match self.input.fill_buf()?.first() {
                None => return Ok(false),
                Some(&byte @ (b'\r' | b'\n')) => {
                    let ends_crlf = byte == b'\n' && self.after_carriage_return;
                    self.row.number += u32::from(!ends_crlf);
                    self.after_carriage_return = byte == b'\r';
                    self.input.consume(1);
                }
                Some(_) => return Ok(true),
            }
        }
    }

    fn parse_row(&mut self) -> Result<()> {
        let row = &mut self.row;
        row.number += 1;
        row.width = 0;
        self.spanning.clear();
        let mut length = 0;
        loop {
            let input = self.input.fill_buf()?;
            if input.is_empty() {
                return Err(unclosed_quote(row.number));
            }
            let (text, ends) = (&mut row.text[length..], &mut row.cell_ends[row.width..]);
            let (outcome, read, written, cells) = self.parser.read_record(input, text, ends);
            length += written;
            row.width += cells;
            self.bytes_read += read as u64;

            let mut source = &input[..read];
            let is_complete = outcome == ReadRecordResult::Record;
            if !is_complete || !self.spanning.is_empty() {
                self.spanning.extend_from_slice(source);
                source = &self.spanning;
            }
            ensure!(
                source.len() <= MAX_ROW_BYTES,
                "row {} is longer than {} MiB. Look there for a quote (\") that is never closed",
                row.number,
                MAX_ROW_BYTES >> 20
            );
            if is_complete {
                check_text(source, row.number, self.decoding)?;
                let has_quotes = source.len() > length + row.width;
                if has_quotes && !line_breaks_are_well_quoted(row, length, source) {
                    return Err(unclosed_quote(row.number));
                }
                self.after_carriage_return = source.last() == Some(&b'\r');
                self.input.consume(read);
                // Taking the rest of a CRLF now lets the next row be read as a plain one.
                if self.after_carriage_return && self.input.buffer().starts_with(b"\n") {
                    self.after_carriage_return = false;
                    self.input.consume(1);
                }
                return Ok(());
            }
            self.input.consume(read);
            match outcome {
                ReadRecordResult::OutputFull => row.text.resize(length * 2, 0),
                ReadRecordResult::OutputEndsFull => row.cell_ends.resize(row.width * 2, 0),
                _ => {}
            }
        }
    }
}

fn check_text(source: &[u8], number: u32, decoding: Decoding) -> Result<()> {
    if source.iter().all(|byte| matches!(byte, 1..0x80)) {
        return Ok(());
    }
    let Decoding { encoding, argument } = decoding;
    ensure!(
        !source.contains(&0),
        "row {number} holds NUL bytes. If this is a workbook, save it as CSV. If it is UTF-16 \
         text, set `{argument}` to \"utf-16le\" or \"utf-16be\""
    );
    match (str::from_utf8(source), encoding) {
        (Err(_), _) => bail!(
            "row {number} is not UTF-8. Set `{argument}` to the file's encoding, such as \
             \"windows-1252\", or save it as CSV UTF-8"
        ),
        (Ok(text), Some(encoding)) if text.contains(char::REPLACEMENT_CHARACTER) => bail!(
            "row {number} is not valid {}. Set `{argument}` to the file's encoding",
            encoding.name()
        ),
        _ => Ok(()),
    }
}

/// A stray quote runs on to the next quote in the file, and the parser forgives that. The cell it
/// makes, unlike a real cell of several lines, does not occur in the source in its quoted form.
fn line_breaks_are_well_quoted(row: &Row, length: usize, source: &[u8]) -> bool {
    let has_break = |text: &[u8]| text.iter().any(|byte| matches!(byte, b'\r' | b'\n'));
    if !has_break(&row.text[..length]) {
        return true;
    }
    let source = String::from_utf8_lossy(source);
    (0..row.width)
        .map(|column| row.cell(column))
        .filter(|cell| has_break(cell))
        .map(|cell| String::from_utf8_lossy(cell).replace('"', "\"\""))
        .all(|escaped| source.contains(&format!("\"{escaped}\"")))
}

fn unclosed_quote(number: u32) -> Error {
    anyhow!(
        "row {number} opens a quote (\") that is not closed at the end of its cell. Close it, and \
         double any quote that is part of the text"
    )
}
