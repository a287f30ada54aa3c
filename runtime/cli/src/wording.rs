//! How several commands show a plugin's own words.

use plugpen_host::ToolInfo;
use plugpen_manifest::text;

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
