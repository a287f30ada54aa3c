use std::io;

use plugpen_host::Host;
use plugpen_host::history::{Handover, Withdrawal};

use crate::context::{Context, Exit};
use crate::terminal::{note, say};
use crate::wording::summary;

#[derive(clap::Args)]
pub struct Continue {
    /// The session's id, or its first four or more digits
    #[arg(required_unless_present = "cancel")]
    id: Option<String>,
    /// Take it back, so that no agent gets it or can read it. Without ID, the one that waits here
    #[arg(long)]
    cancel: bool,
}

impl Continue {
    pub fn run(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let workspace = Context::names_workspace().then(|| host.workspace());
        let Some(id) = self.id.as_deref().filter(|_| !self.cancel) else {
            let withdrawal = host.cancel_handover(self.id.as_deref(), workspace)?;
            return context.print(&withdrawal, show_withdrawal);
        };
        let handover = host.hand_over(id, workspace)?;
        if handover.agents.is_empty() {
            match host.client() {
                Some(agent) => note!(
                    "warning: {} is not connected; run `plugpen connect {agent}` before you start it",
                    agent.title()
                ),
                None => note!(
                    "warning: no agent is connected; run `plugpen connect AGENT` before you start one"
                ),
            }
        }
        context.print(&handover, |handover| show(handover, workspace.is_some()))
    }
}

fn show(handover: &Handover, is_named: bool) -> io::Result<()> {
    let Handover { id, title, workspace, agents, replaces } = handover;
    let titles: Vec<_> = agents.iter().map(|agent| agent.title()).collect();
    let agent = if titles.is_empty() { "a connected agent".into() } else { titles.join(" or ") };
    let whose =
        if is_named { "the workspace that you named" } else { "the session's own workspace" };
    say!("The next new session of {agent} begins with {id}: {}", summary(title))?;
    say!("Start it in {}, {whose}.", workspace.display())?;
    replaces.iter().try_for_each(|other| say!("The session {other} no longer waits there."))
}

fn show_withdrawal(Withdrawal { cancelled, workspace }: &Withdrawal) -> io::Result<()> {
    match cancelled {
        Some(id) => say!("Took {id} back from {}.", workspace.display()),
        None => say!("There is nothing to take back from {}.", workspace.display()),
    }
}
