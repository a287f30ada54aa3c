use std::path::PathBuf;
use std::{env, io};

use plugpen_host::Client;
use plugpen_host::connect::Changes;
use serde_json::json;

use super::doctor;
use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Connection {
    /// kimi, kiki, claude, codex, gemini or opencode
    agent: Client,
}

impl Connection {
    pub async fn connect(self, context: &Context) -> anyhow::Result<Exit> {
        let (host, agent) = (context.host()?, self.agent);
        host.identify(agent);
        let changes = host.connect(agent, &program()?)?;
        // Some agents list tools only once, so the first session must find each list remembered.
        let mut problems = host.check_servers().await?;
        problems.extend(host.status(agent)?.problems);
        let data = json!({"agent": agent, "changed": changes.changed, "problems": problems});
        context.print(&data, |_| {
            list(&changes)?;
            match changes.changed.is_empty() {
                true => say!("{} is connected already.", agent.title()),
                false => {
                    say!("{} is connected. Start it again to use your plugins.", agent.title())
                }
            }?;
            doctor::show(&problems)
        })
    }

    pub fn disconnect(self, context: &Context) -> anyhow::Result<Exit> {
        let changes = context.host()?.disconnect(self.agent)?;
        context.print(&changes, |changes| {
            list(changes)?;
            changes.notes.iter().try_for_each(|note| say!("note: {note}"))?;
            let state =
                if changes.changed.is_empty() { "was not connected" } else { "is disconnected" };
            say!("{} {state}.", self.agent.title())
        })
    }
}

fn list(changes: &Changes) -> io::Result<()> {
    changes.changed.iter().try_for_each(|file| {
        say!("{} {}", if file.exists() { "Wrote" } else { "Removed" }, file.display())
    })
}

/// A link on `PATH` outlasts an upgrade, where the file that it leads to may not.
fn program() -> io::Result<PathBuf> {
    let running = env::current_exe()?;
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("plugpen"))
        .find(|link| link.is_absolute() && link.canonicalize().is_ok_and(|real| real == running));
    Ok(on_path.unwrap_or(running))
}
