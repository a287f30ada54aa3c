//! A report for a terminal, a pull request or a code-scanning service.
//!
//! The first two lay out the same sections. All their texts are single lines with no control
//! character, so each has only its own markup to escape.

mod changes;
mod findings;
mod inventory;
mod line;
mod markdown;
mod rules;
mod sarif;
mod terminal;

use plugpen_manifest::text;

pub use self::line::{Line, Tone};
pub use self::markdown::{inline as markdown_line, markdown};
pub use self::rules::{rule_list, rules};
pub use self::sarif::sarif;
pub use self::terminal::{Terminal, finding_lines, report_lines};
use crate::Severity;

/// How much of a long list to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Its start. Permissions and findings of high severity are still whole.
    Usual,
    /// All of it.
    All,
}

struct Section {
    title: String,
    blocks: Vec<Block>,
}

enum Block {
    /// Words that start with ours.
    Line(String),
    /// The same, of less weight.
    Aside(String),
    List(Vec<String>),
    /// Lines that each start with `+` or `-`.
    Difference(Vec<String>),
    /// Headings, and rows of as many cells.
    Table(&'static [&'static str], Vec<Vec<String>>),
    /// The findings of one rule.
    Findings {
        severity: Severity,
        title: &'static str,
        rule: &'static str,
        items: Vec<Item>,
    },
}

struct Item {
    place: Option<String>,
    message: String,
    evidence: Option<String>,
    is_new: bool,
}

impl Length {
    fn start(self, words: &str, bytes: usize) -> String {
        match self == Self::Usual && words.len() > bytes {
            true => format!("{}…", text::head(words, bytes).trim_end()),
            false => words.into(),
        }
    }

    /// The start of `items`, and a line for the rest.
    fn cut<T>(self, items: &[T], most: usize) -> (&[T], Option<Block>) {
        // One more takes no more room than saying so.
        if self == Self::All || items.len() <= most + 1 {
            return (items, None);
        }
        (&items[..most], Some(more(items.len() - most)))
    }
}

fn more(count: usize) -> Block {
    Block::Aside(format!("and {count} more, which --all shows"))
}

/// Such as `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `1.5 KiB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

/// A variant's name in JSON, as words: `mcpServer` gives `mcp server`.
fn words(value: impl serde::Serialize) -> String {
    let spaced = |c: char| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase());
    serde_json::json!(value).as_str().unwrap_or_default().chars().flat_map(spaced).collect()
}
