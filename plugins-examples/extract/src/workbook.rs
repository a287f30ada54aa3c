//! Excel files. A cell gives the value that it holds, which its format may round or hide.

use std::fmt::Write;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{
    Data, ExcelDateTime, Reader, SheetType, Xls, XlsError, Xlsx, XlsxError, open_workbook,
};
use plugpen_sdk::Result;

use crate::document::Document;
use crate::fault::Fault;

const ENGINE: &str = "calamine";
const SECONDS_A_DAY: f64 = 86_400.0;
/// Excel's own limit, which a damaged file may not keep to.
const MAX_COLUMNS: usize = 16_384;

/// A cell at a time, since a sheet with one far cell would not fit as a grid.
pub fn read_xlsx(file: &Path) -> Result<Document> {
    let fault = |error| match error {
        XlsxError::Password => Fault::Encrypted,
        other => Fault::Damaged(other.to_string()),
    };
    let mut workbook: Xlsx<_> = open_workbook(file).map_err(fault)?;
    let mut markdown = String::new();
    for name in worksheets(&workbook) {
        let (mut cells, mut table) =
            (workbook.worksheet_cells_reader(&name).map_err(fault)?, Table::default());
        while let Some(cell) = cells.next_cell_with_formula().map_err(fault)? {
            // A program that writes a formula need not work it out.
            let value = match (Data::from(cell.value), cell.formula) {
                (Data::Empty, Some(formula)) => Data::String(format!("={formula}")),
                (value, _) => value,
            };
            table.add(cell.pos.0 as usize, cell.pos.1 as usize, &value)?;
        }
        table.finish(&name, &mut markdown)?;
    }
    Ok(Document::new(ENGINE, markdown))
}

pub fn read_xls(file: &Path) -> Result<Document> {
    let fault = |error| match error {
        XlsError::Password => Fault::Encrypted,
        other => Fault::Damaged(other.to_string()),
    };
    let mut workbook: Xls<_> = open_workbook(file).map_err(fault)?;
    let mut markdown = String::new();
    for name in worksheets(&workbook) {
        let (cells, mut table) =
            (workbook.worksheet_range(&name).map_err(fault)?, Table::default());
        let first_column = cells.start().unwrap_or_default().1 as usize;
        cells
            .used_cells()
            .try_for_each(|(row, column, it)| table.add(row, first_column + column, it))?;
        table.finish(&name, &mut markdown)?;
    }
    Ok(Document::new(ENGINE, markdown))
}

fn worksheets(workbook: &impl Reader<BufReader<File>>) -> Vec<String> {
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

/// The rows of one sheet that have anything in them. Each ends with its last value.
#[derive(Default)]
struct Table {
    rows: String,
    /// The row that is being written, and how many cells it has so far.
    place: Option<(usize, usize)>,
    width: usize,
}

impl Table {
    fn add(&mut self, row: usize, column: usize, value: &Data) -> Result<()> {
        let text = show(value);
        if text.is_empty() {
            return Ok(());
        }
        if column >= MAX_COLUMNS {
            return Err(Fault::Damaged(format!("it has over {MAX_COLUMNS} columns")).into());
        }
        let filled = match self.place {
            Some((current, filled)) if current == row && filled <= column => filled,
            _ => {
                self.rows.push_str(if self.place.is_some() { "\n|" } else { "|" });
                0
            }
        };
        write!(self.rows, "{} {text} |", " |".repeat(column - filled))?;
        (self.place, self.width) = (Some((row, column + 1)), self.width.max(column + 1));
        Ok(())
    }

    /// The first row is the header, which must be as wide as the widest.
    fn finish(self, name: &str, markdown: &mut String) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let (header, rest) = self.rows.split_at(self.rows.find('\n').unwrap_or(self.rows.len()));
        let padding = " |"
            .repeat(self.width + 1 - (header.matches('|').count() - header.matches("\\|").count()));
        let gap = if markdown.is_empty() { "" } else { "\n" };
        markdown.reserve(self.rows.len() + 1024);
        Ok(writeln!(
            markdown,
            "{gap}## {name}\n\n{header}{padding}\n|{}{rest}",
            " --- |".repeat(self.width)
        )?)
    }
}

fn show(value: &Data) -> String {
    match value {
        Data::String(text) => {
            text.trim().replace('|', "\\|").replace("\r\n", "\n").replace(['\n', '\r'], "<br>")
        }
        // Excel keeps 15 digits, and any after them are the noise of binary fractions.
        Data::Float(number) if number.fract() != 0.0 => {
            format!("{number:.14e}").parse().unwrap_or(*number).to_string()
        }
        Data::DateTime(time) => show_time(time),
        other => other.to_string(),
    }
}

fn show_time(time: &ExcelDateTime) -> String {
    let seconds = (time.as_f64() * SECONDS_A_DAY).round();
    if time.is_duration() || seconds < SECONDS_A_DAY {
        let (sign, seconds) = (if seconds < 0.0 { "-" } else { "" }, seconds.abs() as u64);
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
