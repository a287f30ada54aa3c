//! A table's columns, found by name however its case and spacing are written.

use hashbrown::HashMap;
use plugpen_sdk::{Result, bail};

use crate::report::{list, quoted};

pub struct Columns {
    names: Vec<String>,
    by_plain_name: HashMap<String, Vec<usize>, foldhash::fast::FixedState>,
}

impl Columns {
    /// A column without a name is called after its position, as in `column C`.
    pub fn new(mut names: Vec<String>) -> Self {
        let mut by_plain_name = HashMap::<_, Vec<_>, _>::default();
        for (column, name) in names.iter_mut().enumerate() {
            if name.is_empty() {
                *name = format!("column {}", letters(column));
            }
            by_plain_name.entry(plain_name(name)).or_default().push(column);
        }
        Self { names, by_plain_name }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column called `name`, if there is one. Several are an error.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        match self.by_plain_name.get(&plain_name(name)).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[column]) => Ok(Some(column)),
            Some(columns) => bail!(
                "columns {} are each named {}. Give them different names",
                list(columns.iter().map(|&column| letters(column))),
                quoted(name)
            ),
        }
    }

    /// The columns whose name an earlier column also has.
    pub fn repeated(&self) -> Vec<usize> {
        let later = self.by_plain_name.values().flat_map(|columns| &columns[1..]);
        let mut repeated: Vec<_> = later.copied().collect();
        repeated.sort_unstable();
        repeated
    }

    /// These columns' names, for a report.
    pub fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        list(columns.into_iter().map(|column| quoted(&self.names[column])))
    }
}

pub fn same_name(one: &str, other: &str) -> bool {
    plain_name(one) == plain_name(other)
}

fn plain_name(name: &str) -> String {
    let words = name.to_lowercase().replace('_', " ");
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A spreadsheet's label for a column: A to Z, then AA.
fn letters(column: usize) -> String {
    let mut label = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    label.push(char::from(b'A' + (column % 26) as u8));
    label
}
