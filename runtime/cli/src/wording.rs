//! How several commands show a plugin's own words.

use std::io;

pub use plugpen_host::wording::summary;

use crate::terminal::say;

/// A table whose cells are a plugin's own words.
pub fn print_columns<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows = rows.map(|row| row.map(|cell| summary(&cell)));
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().try_for_each(|row| say!("{}", line(row)))
}

/// A state, as JSON has it.
pub fn name_of(state: impl serde::Serialize) -> String {
    serde_json::json!(state).as_str().unwrap_or_default().into()
}
