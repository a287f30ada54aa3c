use std::io;

use plugpen_host::{PluginInfo, wording};
use plugpen_manifest::Kind;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal;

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
    terminal::write_page(&wording::details(plugin))
}
