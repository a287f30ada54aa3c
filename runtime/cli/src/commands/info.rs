use std::fmt::Display;
use std::io;

use plugpen_host::PluginInfo;
use serde::Serialize;

use super::list::state;
use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::{summary, tool_lines};

/// Scripts rely on a list for each kind of contribution, also those that plugpen does not load.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Info {
    #[serde(flatten)]
    plugin: PluginInfo,
    skills: [(); 0],
    commands: [(); 0],
    agents: [(); 0],
    hooks: [(); 0],
    mcp_servers: [(); 0],
}

pub fn run(context: &Context, id: &str) -> anyhow::Result<Exit> {
    let plugin = context.host()?.info(id)?;
    let info = Info { plugin, skills: [], commands: [], agents: [], hooks: [], mcp_servers: [] };
    context.print(&info, |Info { plugin, .. }| {
        say!("{id} {}", summary(plugin.summary.version.as_deref().unwrap_or_default()))?;
        plugin.description.iter().try_for_each(|description| say!("  {}", summary(description)))?;
        say!("State: {}", state(&plugin.summary))?;
        say!("Access: {}", plugin.summary.access)?;
        say!("From: {}", plugin.source)?;
        say!("Digest: {}", plugin.digest)?;
        tool_lines(&plugin.tools).iter().try_for_each(|line| say!("{line}"))?;
        section("Its manifest lets it:", &plugin.permissions)?;
        section("You have said, the latest last, that it:", &plugin.rules)?;
        plugin.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))
    })
}

fn section(heading: &str, items: &[impl Display]) -> io::Result<()> {
    items.first().into_iter().try_for_each(|_| say!("{heading}"))?;
    items.iter().try_for_each(|item| say!("  - {item}"))
}
