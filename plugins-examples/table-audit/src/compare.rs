//! The report on how two tables differ.

use std::fmt::Write;

use plugpen_sdk::{Context, Result};

use crate::groups::{Occurrences, for_each_key};
use crate::report::{Finding, change, list, quoted};
use crate::table::{Table, show_key, split_cells};

pub fn report(mut left: Table, mut right: Table, memory_budget: usize) -> Result<String> {
    let only_left = unmatched_columns(&left, &right)?;
    let only_right = unmatched_columns(&right, &left)?;
    let mut differences = Differences::default();
    for (column, name) in left.columns.names().iter().enumerate() {
        if !left.key_columns.contains(&column)
            && let Some(counterpart) = right.columns.find(name)?
        {
            left.value_columns.push(column);
            right.value_columns.push(counterpart);
            differences.columns.push((quoted(name), 0));
        }
    }
    let [left_survey, right_survey] =
        for_each_key([&left, &right], memory_budget, |key, found| {
            differences.add(key, found);
        })?;

    let mut out = String::new();
    let mut faults = String::new();
    for (side, table, survey, unmatched) in
        [("Left", &left, left_survey, only_left), ("Right", &right, right_survey, only_right)]
    {
        writeln!(out, "{side}: {}", table.summary(&survey))?;
        if !unmatched.is_empty() {
            writeln!(out, "  columns only here: {}", table.columns.list(unmatched))?;
        }
        let title = format!("{side} rows not compared, as the key is blank");
        faults += &survey.blank_keys.section_if_any(&title);
        faults += &survey.ragged_rows.section_if_any(&format!("{side} rows that are ragged"));
    }
    writeln!(out, "Key: {}\n", left.columns.list(left.key_columns.iter().copied()))?;
    differences.write(&mut out)?;
    Ok(out + &faults)
}

/// The columns of `table` that `other` lacks. It is an error if `other` has several of one name.
fn unmatched_columns(table: &Table, other: &Table) -> Result<Vec<usize>> {
    let mut unmatched = Vec::new();
    for (column, name) in table.columns.names().iter().enumerate() {
        if other.columns.find(name).with_context(|| other.name.clone())?.is_none() {
            unmatched.push(column);
        }
    }
    Ok(unmatched)
}

#[derive(Default)]
struct Differences {
    /// Each compared column's quoted name, and how many rows changed in it.
    columns: Vec<(String, u64)>,
    added: Finding,
    removed: Finding,
    changed: Finding,
    unchanged: u64,
    duplicated: Finding,
}

impl Differences {
    fn add(&mut self, key: &[u8], [left, right]: &[Occurrences; 2]) {
        let place = || {
            let (left, right) = (left.show_rows(), right.show_rows());
            format!("{} (left {left}; right {right})", show_key(key))
        };
        match (left.count, right.count) {
            (0, 1) => self.added.add_row(right.first_row(), || show_key(key)),
            (1, 0) => self.removed.add_row(left.first_row(), || show_key(key)),
            (1, 1) if left.value == right.value => self.unchanged += 1,
            (1, 1) => {
                let changes = || {
                    let pairs = split_cells(left.value).zip(split_cells(right.value));
                    pairs.enumerate().filter(|(_, (old, new))| old != new)
                };
                changes().for_each(|(column, _)| self.columns[column].1 += 1);
                self.changed.add(left.first_row(), || {
                    let cells = changes().map(|(column, (old, new))| {
                        format!("{} {}", self.columns[column].0, change(old, new))
                    });
                    format!("{}: {}", place(), list(cells))
                });
            }
            (0, _) => self.duplicated.add(right.first_row(), place),
            _ => self.duplicated.add(left.first_row(), place),
        }
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        write!(out, "{}", self.added.section("Added"))?;
        write!(out, "{}", self.removed.section("Removed"))?;
        write!(out, "{}", self.changed.section("Changed"))?;
        if self.changed.count > 0 {
            let changed = self.columns.iter().filter(|(_, count)| *count > 0);
            let counts = changed.map(|(name, count)| format!("{name} {count}"));
            writeln!(out, "Changes by column: {}", list(counts))?;
        }
        writeln!(out, "Unchanged: {}", self.unchanged)?;
        let title = "Keys not compared, as they are duplicated";
        write!(out, "{}", self.duplicated.section_if_any(title))
    }
}
