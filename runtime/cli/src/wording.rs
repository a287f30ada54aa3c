//! How several commands show a plugin's own words.

use std::collections::BTreeMap;

use plugpen_host::ToolInfo;
use plugpen_manifest::{Contribution, text};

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
    let heading = contributions.first().map(|_| {
        "It also has these, which your consent covers although plugpen does not run them yet:"
            .to_owned()
    });
    let lines = kinds.into_iter().map(|(kind, names)| {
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
    });
    heading.into_iter().chain(lines).collect()
}
