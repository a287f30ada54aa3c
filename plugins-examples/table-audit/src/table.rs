//! A file as a table: its data rows, each with its key.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use plugpen_sdk::{Context, Result};

use crate::columns::Columns;
use crate::layout::{self, Dialect, Hints};
use crate::report::{Finding, counted, list, quoted};
use crate::rows::Row;

/// Goes between cells that are stored as one. UTF-8 never holds this byte.
const CELL_SEPARATOR: u8 = 0xff;

pub struct Table {
    pub name: String,
    pub size: u64,
    pub columns: Columns,
    pub key_columns: Vec<usize>,
    /// The cells to keep with each key, for comparing.
    pub value_columns: Vec<usize>,
    path: PathBuf,
    dialect: Dialect,
    header_row: u32,
    title_rows: usize,
    padded_width: usize,
}

/// What can be told of a table one row at a time.
#[derive(Default)]
pub struct Survey {
    pub rows: u64,
    pub blank_keys: Finding,
    pub partly_blank_keys: Finding,
    pub ragged_rows: Finding,
}

impl Table {
    pub fn open(path: &Path, hints: &Hints) -> Result<Self> {
        let name = quoted(path.file_name().unwrap_or_default().as_encoded_bytes());
        Self::read_header(path, name.clone(), hints).context(name)
    }

    fn read_header(path: &Path, name: String, hints: &Hints) -> Result<Self> {
        let layout = layout::find(path, hints)?;
        let columns = Columns::new(layout.names);
        let find_key = |name: &String| {
            columns.find(name)?.with_context(|| {
                format!(
                    "no column is named {}. The header, in row {}, has {}. Set `key` to one of \
                     those, or `header_row` if that row is not the header",
                    quoted(name),
                    layout.header_row,
                    columns.list(0..columns.names().len())
                )
            })
        };
        let key = if hints.key.is_empty() { &columns.names()[..1] } else { &hints.key };
        Ok(Self {
            name,
            size: path.metadata()?.len(),
            key_columns: key.iter().map(find_key).collect::<Result<_>>()?,
            value_columns: Vec::new(),
            columns,
            path: path.to_owned(),
            dialect: layout.dialect,
            header_row: layout.header_row,
            title_rows: layout.title_rows,
            padded_width: layout.padded_width,
        })
    }

    pub fn key_names(&self) -> Vec<String> {
        let names = self.columns.names();
        self.key_columns.iter().map(|&column| names[column].clone()).collect()
    }

    /// Reads the whole file. `visit` gets each row whose key is not blank, that key, and how many
    /// bytes have been read.
    pub fn scan(&self, mut visit: impl FnMut(&Row, &[u8], u64)) -> Result<Survey> {
        let in_file = || self.name.clone();
        let mut rows = self.dialect.rows(&self.path).with_context(in_file)?;
        let mut survey = Survey::default();
        let mut joined = Vec::new();
        loop {
            let bytes_read = rows.bytes_read();
            let Some(row) = rows.next().with_context(in_file)? else {
                return Ok(survey);
            };
            if row.number <= self.header_row {
                continue;
            }
            survey.rows += 1;
            if row.width() != self.padded_width || row.width() != self.columns.names().len() {
                self.check_width(row, &mut survey);
            }
            if let Some(key) = self.key(row, &mut joined, &mut survey) {
                visit(row, key, bytes_read);
            }
        }
    }

    /// The row's cells in `value_columns`, as one.
    #[inline(always)]
    pub fn value<'a>(&self, row: &'a Row, joined: &'a mut Vec<u8>) -> &'a [u8] {
        match self.value_columns[..] {
            [] => &[],
            [column] => row.cell(column),
            ref columns => join_cells(columns.iter().map(|&column| row.cell(column)), joined),
        }
    }

    fn check_width(&self, row: &Row, survey: &mut Survey) {
        let expected = self.columns.names().len();
        // Spreadsheets pad rows with blank cells, so only a filled one makes a row too long.
        let filled = row.extent();
        if filled > expected || (filled < expected && row.width() < self.padded_width) {
            let actual = if row.width() < expected { row.width() } else { filled };
            let describe = || format!("{}, not {expected}", counted(actual as u64, "cell"));
            survey.ragged_rows.add_row(row.number, describe);
        }
    }

    #[inline(always)]
    fn key<'a>(
        &self,
        row: &'a Row,
        joined: &'a mut Vec<u8>,
        survey: &mut Survey,
    ) -> Option<&'a [u8]> {
        if let [column] = self.key_columns[..]
            && let key @ [_, ..] = row.trimmed(column)
        {
            return Some(key);
        }
        self.joined_key(row, joined, survey)
    }

    fn joined_key<'a>(
        &self,
        row: &Row,
        joined: &'a mut Vec<u8>,
        survey: &mut Survey,
    ) -> Option<&'a [u8]> {
        let parts = || self.key_columns.iter().map(|&column| row.trimmed(column));
        let blank_parts = parts().filter(|part| part.is_empty()).count();
        if blank_parts == self.key_columns.len() {
            let cells = || list((0..row.extent()).map(|column| quoted(row.cell(column))));
            survey.blank_keys.add_row(row.number, cells);
            return None;
        }
        let key = join_cells(parts(), joined);
        if blank_parts > 0 {
            survey.partly_blank_keys.add_row(row.number, || show_key(key));
        }
        Some(key)
    }

    /// Says how the file was read, so that a wrong guess is seen.
    pub fn summary(&self, survey: &Survey) -> impl Display {
        fmt::from_fn(move |out| {
            write!(
                out,
                "{}: {}, {}, delimiter {:?}, header in row {}",
                self.name,
                counted(survey.rows, "data row"),
                counted(self.columns.names().len() as u64, "column"),
                char::from(self.dialect.delimiter),
                self.header_row
            )?;
            match self.title_rows {
                0 => Ok(()),
                count => write!(out, " ({} skipped)", counted(count as u64, "title row")),
            }
        })
    }
}

fn join_cells<'a, 'b>(cells: impl Iterator<Item = &'a [u8]>, joined: &'b mut Vec<u8>) -> &'b [u8] {
    joined.clear();
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            joined.push(CELL_SEPARATOR);
        }
        joined.extend_from_slice(cell);
    }
    joined
}

/// The cells of a key or a value.
pub fn split_cells(joined: &[u8]) -> impl Iterator<Item = &[u8]> {
    joined.split(|&byte| byte == CELL_SEPARATOR)
}

pub fn show_key(key: &[u8]) -> String {
    split_cells(key).map(quoted).collect::<Vec<_>>().join(" + ")
}
