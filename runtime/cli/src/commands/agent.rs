use std::collections::BTreeMap;
use std::io;

use plugpen_host::Client;

use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};
use crate::wording::print_columns;

#[derive(clap::Args)]
pub struct Agent {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the agents of the enabled plugins, your folders and a trusted project
    List,
    /// Print an agent's system prompt as the model would get it
    #[command(after_help = "Example: plugpen agent show ./reviewer.yaml --json")]
    Show {
        /// Its name, PLUGIN:NAME, or the path of its file
        name: String,
    },
    /// Print the files that `connect` gives a coding agent for the plugins' agents
    Files {
        /// kimi, kiki, claude, codex, gemini or opencode
        #[arg(value_name = "AGENT")]
        target: Client,
    },
}

impl Agent {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        match self.action {
            Action::List => list(context),
            Action::Show { name } => context.print(&context.host()?.agent(&name)?, |agent| {
                terminal::write_text(io::stdout(), &agent.prompt)
            }),
            Action::Files { target } => files(context, target),
        }
    }
}

fn list(context: &Context) -> anyhow::Result<Exit> {
    let host = context.host()?;
    host.agent_problems()?.iter().for_each(|problem| note!("{problem}"));
    context.print(&host.agents()?, |agents| {
        if agents.is_empty() {
            return say!("There are no agents here.");
        }
        let rows = agents.iter().map(|agent| {
            let from = agent.plugin.clone().unwrap_or_else(|| format!("({})", agent.source));
            [agent.name.clone(), from, agent.description.clone()]
        });
        print_columns(["AGENT", "FROM", "DESCRIPTION"], rows)
    })
}

fn files(context: &Context, client: Client) -> anyhow::Result<Exit> {
    let host = context.host()?;
    host.identify(client);
    host.agents_left_out(client)?.iter().for_each(|reason| note!("warning: {reason}"));
    context.print(&BTreeMap::from_iter(host.agent_files(client)?), |files| {
        files.iter().try_for_each(|(path, content)| {
            say!("==> {} <==", path.display())?;
            terminal::write_text(io::stdout(), content)
        })
    })
}
