//! The pieces of a report. Counts are exact, and everything else is bounded.

use std::fmt::{self, Display};

const MAX_EXAMPLES: usize = 10;
const MAX_LIST_ITEMS: usize = 12;
const MAX_CELL_CHARACTERS: usize = 40;

/// How often something was found, with the examples nearest the top of the file.
#[derive(Default)]
pub struct Finding {
    pub count: u64,
    examples: Vec<(u32, String)>,
}

impl Finding {
    /// Counts one case. `describe` runs only if it may be shown.
    pub fn add(&mut self, row: u32, describe: impl FnOnce() -> String) {
        self.count += 1;
        if (self.examples.get(MAX_EXAMPLES - 1)).is_none_or(|(last, _)| row <= *last) {
            self.examples.push((row, describe()));
            self.examples.sort_unstable();
            self.examples.truncate(MAX_EXAMPLES);
        }
    }

    /// Counts one case that concerns a single row.
    pub fn add_row(&mut self, row: u32, describe: impl FnOnce() -> String) {
        self.add(row, || format!("row {row}: {}", describe()));
    }

    pub fn section(&self, title: &str) -> impl Display {
        fmt::from_fn(move |out| {
            writeln!(out, "{title}: {}", self.count)?;
            for (_, example) in &self.examples {
                writeln!(out, "  {example}")?;
            }
            match self.count - self.examples.len() as u64 {
                0 => Ok(()),
                rest => writeln!(out, "  and {rest} more"),
            }
        })
    }

    /// Like `section`, but nothing if nothing was found.
    pub fn section_if_any(&self, title: &str) -> String {
        match self.count {
            0 => String::new(),
            _ => self.section(title).to_string(),
        }
    }
}

/// A cell's text, escaped so that it cannot pass for part of the report.
pub fn quoted(cell: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(cell.as_ref());
    match text.char_indices().nth(MAX_CELL_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A cell before and after. Long cells are shown from near the place where they differ.
pub fn change(old: &[u8], new: &[u8]) -> String {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    if shared < MAX_CELL_CHARACTERS {
        return format!("{} -> {}", quoted(&*old), quoted(&*new));
    }
    let hidden = shared - MAX_CELL_CHARACTERS / 2;
    let rest = |cell: &str| quoted(cell.chars().skip(hidden).collect::<String>());
    format!("...{} -> ...{}", rest(&old), rest(&new))
}

/// The first few items, and how many more there are.
pub fn list(mut items: impl Iterator<Item = String>) -> String {
    let shown: Vec<_> = items.by_ref().take(MAX_LIST_ITEMS).collect();
    let total = shown.len() + items.count();
    list_of(shown, total)
}

pub fn list_of(shown: Vec<String>, total: usize) -> String {
    match total - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
