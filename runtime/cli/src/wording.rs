//! How several commands show a plugin's own words.

use std::collections::BTreeMap;
use std::io;

use plugpen_host::ToolInfo;
use plugpen_manifest::{Contribution, Kind, text};

use crate::terminal::say;

pub fn tool_lines(tools: &[ToolInfo]) -> Vec<String> {
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
    let lines =
        tools.iter().map(|tool| format!("  {:width$}  {}", tool.name, summary(&tool.description)));
    tools.first().map(|_| "Tools:".to_owned()).into_iter().chain(lines).collect()
}

/// The start of a plugin's own words, without the runs of spaces that could fake a line of ours.
pub fn summary(words: &str) -> String {
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    if words.len() > 160 { format!("{}…", text::head(&words, 160)) } else { words }
}

/// One line for each kind.
pub fn contribution_lines(contributions: &[Contribution]) -> Vec<String> {
    const MOST_NAMES: usize = 50;
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for contribution in contributions {
        kinds.entry(contribution.kind).or_default().push(summary(&contribution.name));
    }
    let line = |(kind, names): (Kind, Vec<String>)| {
        let more = names
            .len()
            .checked_sub(MOST_NAMES)
            .filter(|&more| more > 0)
            .map(|more| format!(" and {more} more"));
        format!(
            "  {}: {}{}",
            kind.plural(),
            names[..names.len().min(MOST_NAMES)].join(", "),
            more.unwrap_or_default()
        )
    };
    let (used, unused): (Vec<_>, Vec<_>) = kinds.into_iter().partition(|(kind, _)| kind.is_used());
    let groups = [
        ("It adds:", used),
        (
            "It also has these, which your consent covers although plugpen does not run them:",
            unused,
        ),
    ];
    let groups = groups.into_iter().filter(|(_, kinds)| !kinds.is_empty());
    groups
        .flat_map(|(heading, kinds)| {
            [heading.to_owned()].into_iter().chain(kinds.into_iter().map(line))
        })
        .collect()
}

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
