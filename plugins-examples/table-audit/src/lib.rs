//! Checks the keys of a CSV or TSV file, and compares two tables by key.
//!
//! Each layer builds on the one before: `rows` splits a file, `layout` finds its delimiter and
//! header, `table` gives each row its key, and `groups` brings equal keys together.

mod audit;
mod columns;
mod compare;
mod groups;
mod key_log;
mod layout;
mod report;
mod rows;
mod table;
#[cfg(test)]
mod tests;

use plugpen_sdk::schemars::{self, JsonSchema};
use plugpen_sdk::serde::Deserialize;
use plugpen_sdk::{ReadFile, Result, export, tool};

use crate::layout::Hints;
use crate::table::Table;

/// What the default limit of 256 MiB leaves for keys, after buffers for the longest rows.
const MEMORY_BUDGET: usize = 192 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(crate = "plugpen_sdk::serde", untagged)]
enum Key {
    One(String),
    Several(Vec<String>),
}

fn key_names(key: Option<Key>) -> Vec<String> {
    match key {
        None => Vec::new(),
        Some(Key::One(name)) => vec![name],
        Some(Key::Several(names)) => names,
    }
}

/// Check a CSV or TSV file for duplicate keys, blank keys and ragged rows. Counts are exact, and
/// row numbers are those that a spreadsheet shows.
#[tool]
fn audit(
    /// The table to check.
    file: ReadFile,
    /// The column, or columns, that should identify a row. Default: the first column.
    key: Option<Key>,
    /// The encoding of a file that is not UTF-8, such as "windows-1252".
    encoding: Option<String>,
    /// The character between cells. Default: found from the file.
    delimiter: Option<char>,
    /// The row that holds the column names. Default: found from the file.
    #[schemars(range(min = 1))]
    header_row: Option<u32>,
) -> Result<String> {
    let hints = Hints::new(key_names(key), encoding, delimiter, header_row)?;
    audit::report(&Table::open(&file, &hints)?, MEMORY_BUDGET)
}

/// Compare two CSV or TSV files by key: which rows were added, removed or changed, and in which
/// columns. Columns are matched by name, and the order of rows does not matter.
#[tool]
fn compare(
    /// The older table.
    left: ReadFile,
    /// The newer table.
    right: ReadFile,
    /// The column, or columns, that identify a row. Default: the left table's first column.
    key: Option<Key>,
    /// The left file's encoding if it is not UTF-8, such as "windows-1252".
    left_encoding: Option<String>,
    /// The right file's encoding if it is not UTF-8.
    right_encoding: Option<String>,
    /// The character between cells in both files. Default: found from each file.
    delimiter: Option<char>,
    /// The row that holds the column names in both files. Default: found from each file.
    #[schemars(range(min = 1))]
    header_row: Option<u32>,
) -> Result<String> {
    let hints = Hints::new(key_names(key), left_encoding, delimiter, header_row)?;
    let left = Table::open(&left, &hints.with_encoding_argument("left_encoding"))?;
    let hints = Hints::new(left.key_names(), right_encoding, delimiter, header_row)?;
    let right = Table::open(&right, &hints.with_encoding_argument("right_encoding"))?;
    compare::report(left, right, MEMORY_BUDGET)
}

export!(audit, compare);
