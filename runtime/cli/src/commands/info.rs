use std::fmt::Display;
use std::io;

use plugpen_host::PluginInfo;
use plugpen_manifest::{AccessLevel, Kind};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::{contribution_lines, summary, tool_lines};

/// The kinds that scripts can rely on finding as lists of their own.
const LISTS: [(&str, Kind); 5] = [
    ("skills", Kind::Skill),
    ("commands", Kind::Command),
    ("agents", Kind::Agent),
    ("hooks", Kind::Hook),
    ("mcpServers", Kind::McpServer),
];

pub fn run(context: &Context, id: &str) -> anyhow::Result<Exit> {
    let plugin = context.host()?.info(id)?;
    let mut data = serde_json::to_value(&plugin)?;
    for (key, kind) in LISTS {
        data[key] =
            json!(plugin.contributions.iter().filter(|item| item.kind == kind).collect::<Vec<_>>());
    }
    context.print(&data, |_| show(&plugin))
}

pub fn show(plugin: &PluginInfo) -> io::Result<()> {
    say!(
        "{} {}",
        plugin.summary.id,
        summary(plugin.summary.version.as_deref().unwrap_or_default())
    )?;
    plugin.description.iter().try_for_each(|description| say!("  {}", summary(description)))?;
    say!("State: {}", plugin.reason)?;
    let caution = if plugin.summary.access == AccessLevel::Full { " (not sandboxed)" } else { "" };
    say!("Access: {}{caution}", plugin.summary.access)?;
    say!("From: {}", plugin.location)?;
    say!("Digest: {}", plugin.digest)?;
    for line in
        tool_lines(&plugin.tools).into_iter().chain(contribution_lines(&plugin.contributions))
    {
        say!("{line}")?;
    }
    section("Its manifest lets it:", &plugin.permissions)?;
    section("You have said, the latest last, that it:", &plugin.rules)?;
    plugin.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))
}

fn section(heading: &str, items: &[impl Display]) -> io::Result<()> {
    items.first().into_iter().try_for_each(|_| say!("{heading}"))?;
    items.iter().try_for_each(|item| say!("  - {item}"))
}
