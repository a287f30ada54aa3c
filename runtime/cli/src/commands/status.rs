use plugpen_host::Client;
use plugpen_host::connect::ClientStatus;

use super::doctor;
use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Status {
    /// Only this agent
    agent: Option<Client>,
}

impl Status {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let wanted =
            Client::ALL.into_iter().filter(|agent| self.agent.is_none_or(|only| only == *agent));
        let all = wanted.map(|agent| host.status(agent)).collect::<Result<Vec<_>, _>>()?;
        context.print(&all, |all| {
            all.iter().try_for_each(|status| say!("{:<9} {}", status.agent, state(status)))?;
            all.iter().try_for_each(|status| doctor::show(&status.problems))
        })
    }
}

fn state(status: &ClientStatus) -> String {
    match status {
        ClientStatus { connected: true, problems, .. } if problems.is_empty() => "connected".into(),
        ClientStatus { connected: true, .. } => "connected, but see below".into(),
        ClientStatus { found: true, agent, .. } => {
            format!("not connected; run `plugpen connect {agent}`")
        }
        ClientStatus { .. } => "not connected, and not found here".into(),
    }
}
