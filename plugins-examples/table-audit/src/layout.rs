//! Finds a file's delimiter and header from its first rows.

use std::cmp::Reverse;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use plugpen_sdk::{Context, Error, Result, bail, ensure};

use crate::columns::same_name;
use crate::rows::{Decoding, Rows};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Enough for data rows to outnumber any title block.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: u64 = 1 << 20;

/// What the caller said about a file.
pub struct Hints {
    pub key: Vec<String>,
    decoding: Decoding,
    delimiter: Option<u8>,
    header_row: Option<u32>,
}

impl Hints {
    pub fn new(
        key: Vec<String>,
        encoding: Option<String>,
        delimiter: Option<char>,
        header_row: Option<u32>,
    ) -> Result<Self> {
        let encoding = encoding.map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes()).with_context(|| {
                format!("{label:?} is not a known encoding. Use a name such as \"windows-1252\"")
            })
        });
        let encoding = encoding.transpose()?.filter(|&encoding| encoding != UTF_8);
        ensure!(
            delimiter.is_none_or(|character| character.is_ascii() && !"\"\r\n".contains(character)),
            "`delimiter` must be an ASCII character other than a quote or a line break"
        );
        Ok(Self {
            key,
            decoding: Decoding { encoding, argument: "encoding" },
            delimiter: delimiter.map(|character| character as u8),
            header_row,
        })
    }

    pub fn with_encoding_argument(mut self, argument: &'static str) -> Self {
        self.decoding.argument = argument;
        self
    }
}

/// How a file's text divides into cells.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    decoding: Decoding,
    has_sep_line: bool,
}

impl Dialect {
    pub fn rows(self, path: &Path) -> Result<Rows> {
        let mut rows = Rows::open(path, self.decoding, self.delimiter)?;
        if self.has_sep_line {
            rows.hide_first_line()?;
        }
        Ok(rows)
    }
}

/// Where a file's table is.
pub struct Layout {
    pub dialect: Dialect,
    pub header_row: u32,
    /// The header's cells, without the blank ones at its end.
    pub names: Vec<String>,
    /// The cells in a complete row: more than `names` if most rows end in blank padding.
    pub padded_width: usize,
    /// How many rows above the header hold anything.
    pub title_rows: usize,
}

pub fn find(path: &Path, hints: &Hints) -> Result<Layout> {
    let sample = best_sample(path, hints)?;
    ensure!(!sample.rows.is_empty(), "the file is empty");
    let Some(index) = sample.header(hints) else {
        bail!("found no column names where expected. Set `header_row` to the row that holds them");
    };
    let header = &sample.rows[index];
    let is_certain = hints.header_row.is_some() || !hints.key.is_empty();
    ensure!(
        is_certain || header.cells.len() >= sample.usual_extent(),
        "row {} has fewer cells than most rows, so it may be a title or the header. Set `key` or \
         `header_row`",
        header.number
    );
    let alike = sample.rows.iter().filter(|row| row.width == header.width);
    let is_padded = alike.count() * 2 > sample.rows.len();
    Ok(Layout {
        padded_width: if is_padded { header.width } else { header.cells.len() },
        dialect: sample.dialect,
        header_row: header.number,
        names: header.cells.clone(),
        title_rows: index,
    })
}

/// Reads the top of the file with each possible delimiter, and keeps the one that fits best.
fn best_sample(path: &Path, hints: &Hints) -> Result<Sample> {
    let declared = declared_delimiter(path, hints.decoding)?;
    let read = |delimiter| {
        let (decoding, has_sep_line) = (hints.decoding, declared.is_some());
        Sample::read(path, Dialect { delimiter, decoding, has_sep_line }, hints)
    };
    if let Some(delimiter) = hints.delimiter.or(declared) {
        return read(delimiter).intact();
    }

    let mut samples = DELIMITERS.map(read);
    samples.sort_by_cached_key(|sample| Reverse(sample.fit(hints)));
    let (fit, runner_up) = (samples[0].fit(hints), samples[1].fit(hints));
    if !fit.splits_header {
        // Either the table has one column, or a fault hid its header.
        for sample in samples {
            sample.intact()?;
        }
        let is_tsv = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("tsv"));
        return read(if is_tsv { b'\t' } else { b',' }).intact();
    }
    let [best, second, ..] = samples;
    let best = best.intact()?;
    ensure!(
        fit != runner_up,
        "both {:?} and {:?} could be the delimiter. Set `delimiter` to the right one",
        char::from(best.dialect.delimiter),
        char::from(second.dialect.delimiter)
    );
    Ok(best)
}

/// The delimiter that a first line such as `sep=;` names.
fn declared_delimiter(path: &Path, decoding: Decoding) -> Result<Option<u8>> {
    // Text holds no NUL, so with that as the delimiter the line is one cell.
    let mut lines = Rows::open(path, decoding, 0)?;
    // A fault in this line is reported later, when it is read with the real delimiter.
    let line = lines.next().ok().flatten();
    Ok(line.and_then(|line| match line.cell(0).split_at_checked(4)? {
        (start, [delimiter, padding @ ..])
            if start.eq_ignore_ascii_case(b"sep=")
                && padding.iter().all(|byte| byte == delimiter) =>
        {
            Some(*delimiter)
        }
        _ => None,
    }))
}

struct SampleRow {
    number: u32,
    width: usize,
    /// Trimmed, and without the blank ones at the end.
    cells: Vec<String>,
}

impl SampleRow {
    fn has_names(&self, names: &[String]) -> bool {
        let has = |name: &String| self.cells.iter().any(|cell| same_name(cell, name));
        !names.is_empty() && names.iter().all(has)
    }

    /// A title fills one cell, or a few at the left.
    fn is_title(&self, usual_extent: usize) -> bool {
        let filled = self.cells.iter().filter(|cell| !cell.is_empty()).count();
        self.cells.len() * 2 <= usual_extent || (filled == 1 && usual_extent > 2)
    }
}

/// How well a delimiter explains a sample. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    header_has_key: bool,
    splits_header: bool,
    split_rows: usize,
    rows_as_wide_as_header: usize,
}

/// The top of a file, read with one delimiter.
struct Sample {
    dialect: Dialect,
    rows: Vec<SampleRow>,
    /// What cut the sample short. It counts only if this delimiter is the right one.
    fault: Option<Error>,
}

impl Sample {
    fn read(path: &Path, dialect: Dialect, hints: &Hints) -> Self {
        let mut sample = Self { dialect, rows: Vec::new(), fault: None };
        sample.fault = sample.fill(path, hints.header_row.unwrap_or(0)).err();
        sample
    }

    fn fill(&mut self, path: &Path, header_row: u32) -> Result<()> {
        let mut rows = self.dialect.rows(path)?;
        while rows.bytes_read() < SAMPLE_BYTES
            && let Some(row) = rows.next()?
        {
            let cell = |column| String::from_utf8_lossy(row.trimmed(column)).into_owned();
            let cells = (0..row.extent()).map(cell).collect();
            self.rows.push(SampleRow { number: row.number, width: row.width(), cells });
            if self.rows.len() >= SAMPLE_ROWS && row.number >= header_row {
                break;
            }
        }
        Ok(())
    }

    fn intact(mut self) -> Result<Self> {
        self.fault.take().map_or(Ok(self), Err)
    }

    /// The commonest number of cells in a row, not counting blank ones at its end.
    fn usual_extent(&self) -> usize {
        let mut extents: Vec<_> = self.rows.iter().map(|row| row.cells.len()).collect();
        extents.sort_unstable();
        let commonest = extents.chunk_by(usize::eq).max_by_key(|run| run.len());
        commonest.map_or(0, |run| run[0])
    }

    fn header(&self, hints: &Hints) -> Option<usize> {
        let first = |test: &dyn Fn(&SampleRow) -> bool| self.rows.iter().position(test);
        if let Some(number) = hints.header_row {
            return first(&|row| row.number == number);
        }
        let usual_extent = self.usual_extent();
        first(&|row| row.has_names(&hints.key) && !row.is_title(usual_extent))
            .or_else(|| first(&|row| row.has_names(&hints.key)))
            .or_else(|| first(&|row| !row.is_title(usual_extent)))
    }

    fn fit(&self, hints: &Hints) -> Fit {
        let header = self.header(hints).map(|index| &self.rows[index]);
        let header_width = header.map_or(0, |header| header.width);
        let widths = || self.rows.iter().map(|row| row.width);
        Fit {
            header_has_key: header.is_some_and(|header| header.has_names(&hints.key)),
            splits_header: header_width > 1,
            split_rows: widths().filter(|&width| width > 1).count(),
            rows_as_wide_as_header: widths().filter(|&width| width == header_width).count(),
        }
    }
}
