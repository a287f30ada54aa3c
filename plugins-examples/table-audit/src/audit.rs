//! The report on one table's keys.

use std::fmt::Write;

use plugpen_sdk::Result;

use crate::groups::for_each_key;
use crate::report::{Finding, counted};
use crate::table::{Table, show_key};

pub fn report(table: &Table, memory_budget: usize) -> Result<String> {
    let mut distinct_keys = 0;
    let mut duplicates = Finding::default();
    let [survey] = for_each_key([table], memory_budget, |key, [found]| {
        distinct_keys += 1;
        if found.count > 1 {
            let describe = || format!("{}: {}", show_key(key), found.show_rows());
            duplicates.add(found.first_row(), describe);
        }
    })?;

    let mut out = String::new();
    writeln!(out, "{}", table.summary(&survey))?;
    let key = table.columns.list(table.key_columns.iter().copied());
    writeln!(out, "Key: {key}, with {}", counted(distinct_keys, "distinct value"))?;
    let repeated = table.columns.repeated();
    if !repeated.is_empty() {
        writeln!(out, "Repeated column names: {}", table.columns.list(repeated))?;
    }
    write!(
        out,
        "\n{}{}{}{}",
        duplicates.section("Duplicate keys"),
        survey.blank_keys.section("Blank keys"),
        survey.partly_blank_keys.section_if_any("Partly blank keys"),
        survey.ragged_rows.section("Ragged rows"),
    )?;
    Ok(out)
}
