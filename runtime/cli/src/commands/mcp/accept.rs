use std::io::{self, IsTerminal};

use anyhow::{Context as _, ensure};
use plugpen_host::Host;
use plugpen_host::proxy::{FieldDifference, ToolChange};
use serde_json::{Value, json};

use super::Named;
use crate::context::{Context, Exit, unless_interrupted};
use crate::terminal::{self, note, say};

/// Letters and symbols by Unicode's account, which show as nothing.
const BLANKS: [char; 5] = ['\u{115F}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{FFA0}'];
/// A tag character is this much above the ASCII character that it stands for.
const FIRST_TAG: u32 = 0xE0000;

#[derive(clap::Args)]
pub struct Accept {
    #[command(flatten)]
    named: Named,
    /// Accept the change without being asked
    #[arg(long)]
    allow: bool,
    /// Fail unless the change is the one that was shown with this digest
    #[arg(long, value_name = "DIGEST")]
    sha256: Option<String>,
}

impl Accept {
    pub async fn run(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let Named { id, server } = &self.named;
        let change = unless_interrupted(host.server_change(id, server)).await?;
        let Some(change) = change.context("interrupted")?? else {
            let data = json!({"plugin": id, "server": server, "tools": [], "accepted": false});
            return context.print(&data, |_| {
                say!("The MCP server {server} of {id} has no change to accept.")
            });
        };
        ensure!(
            self.sha256.iter().all(|given| given.trim().eq_ignore_ascii_case(&change.sha256)),
            "that is not the digest of the change that waits; run this without --allow and --sha256 to see it"
        );
        if !context.json {
            show(&change)?;
        }
        let answer = match self.allow {
            true => Some(true),
            // Nobody may be asked about a change that they were not shown.
            false if context.json || !io::stdout().is_terminal() => None,
            false => ask().await?,
        };
        let mut data = serde_json::to_value(&change)?;
        data["accepted"] = json!(answer == Some(true));
        let digest = change.sha256.clone();
        let exit = match answer {
            Some(true) if host.accept_change(change)? => {
                context.tell(&format!("Accepted. The MCP server {server} of {id} is released."))?;
                Exit::Done
            }
            Some(true) => {
                note!("Accepted, but its tools have changed again, so it is still held.");
                Exit::ConsentNeeded
            }
            Some(false) => {
                note!("It is still held.");
                Exit::ConsentNeeded
            }
            None => {
                note!("It is still held. To accept this change, add --allow --sha256 {digest}");
                Exit::ConsentNeeded
            }
        };
        context.print(&data, |_| Ok(()))?;
        Ok(exit)
    }
}

/// On a thread that nothing waits for, since Ctrl-C no longer ends the process by itself.
async fn ask() -> anyhow::Result<Option<bool>> {
    let (sender, answer) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| sender.send(terminal::confirm("Do you want to accept these tools?")));
    Ok(unless_interrupted(answer).await?.context("interrupted")???)
}

/// The counts come last, so that no amount of the server's own text scrolls them away.
fn show(change: &ToolChange) -> io::Result<()> {
    let ToolChange { plugin, server, tools, removed, damage, .. } = change;
    say!("The MCP server {server} of {plugin} is held. A model will read what you accept.")?;
    damage.iter().try_for_each(|cause| say!("Every tool is shown as new, since {cause}"))?;
    for tool in tools {
        say!("")?;
        say!("{} {}", if tool.added { "Added:" } else { "Changed:" }, visible(&tool.name))?;
        for FieldDifference { path, before, after } in &tool.fields {
            say!("  {}", visible(path))?;
            before.iter().try_for_each(|value| show_value('-', value))?;
            after.iter().try_for_each(|value| show_value('+', value))?;
        }
    }
    say!("")?;
    removed.iter().try_for_each(|name| say!("No longer offered: {}", visible(name)))?;
    let added = tools.iter().filter(|tool| tool.added).count();
    say!("Tools: {added} added, {} changed, {} removed.", tools.len() - added, removed.len())
}

fn show_value(sign: char, value: &Value) -> io::Result<()> {
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    written.split('\n').try_for_each(|line| say!("    {sign} {}", visible(line)))?;
    let tags = written.chars().filter_map(|c| u32::from(c).checked_sub(FIRST_TAG));
    let hidden: String =
        tags.filter_map(char::from_u32).filter(|c| matches!(c, ' '..='~')).collect();
    if hidden.is_empty() { Ok(()) } else { say!("    ! its hidden characters spell: {hidden}") }
}

/// Spells out every character that a person could miss.
fn visible(words: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ if BLANKS.contains(&c) => c.escape_unicode().to_string(),
        _ => c.escape_debug().to_string(),
    };
    words.chars().map(spell).collect()
}
