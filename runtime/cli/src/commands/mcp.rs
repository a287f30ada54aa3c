mod accept;

use std::io::{self, IsTerminal};

use anyhow::Context as _;
use plugpen_host::proxy::{ServerInfo, ServerState};
use plugpen_host::{Host, wording};
use plugpen_manifest::text;

use crate::browser;
use crate::context::{Context, Exit, unless_interrupted};
use crate::terminal::{note, say};

#[derive(clap::Args)]
pub struct Mcp {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the servers, with how each was when it was last started
    List {
        /// Only this plugin's
        id: Option<String>,
        /// Start each one that is on, and list its tools again
        #[arg(long)]
        check: bool,
    },
    /// Turn a server on
    Enable(Named),
    /// Turn a server off
    Disable(Named),
    /// Show how a held server's tools have changed, and accept that
    Accept(accept::Accept),
    /// Log in to a remote server with OAuth
    Login(Named),
    /// Delete the tokens for a remote server
    Logout(Named),
}

#[derive(clap::Args)]
struct Named {
    /// The plugin's name
    id: String,
    /// The server's name
    server: String,
}

impl Mcp {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        match self.action {
            Action::List { id, check: false } => {
                context.print(&host.servers(id.as_deref())?, |servers| print(servers))
            }
            Action::List { id, check: true } => {
                let checking = unless_interrupted(host.refresh_servers(id.as_deref())).await?;
                let servers = checking.context("interrupted")??;
                context.print(&servers, |servers| print(servers))?;
                Ok(exit(&servers))
            }
            Action::Enable(named) => named.switch(context, &host, true),
            Action::Disable(named) => named.switch(context, &host, false),
            Action::Accept(accept) => accept.run(context, &host).await,
            Action::Login(named) => named.log_in(context, &host).await,
            Action::Logout(Named { id, server }) => {
                context.tell(&match host.log_out(&id, &server).await? {
                    true => format!("Logged out of {server} of {id}."),
                    false => format!("You were not logged in to {server} of {id}."),
                })?;
                Ok(Exit::Done)
            }
        }
    }
}

impl Named {
    fn switch(&self, context: &Context, host: &Host, enabled: bool) -> anyhow::Result<Exit> {
        host.set_server_enabled(&self.id, &self.server, enabled)?;
        context.tell(&wording::server_switched(&self.id, &self.server, enabled))?;
        Ok(Exit::Done)
    }

    async fn log_in(&self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let login = host.begin_login(&self.id, &self.server).await?;
        context.tell("To log in, open this page in a browser on this machine:")?;
        context.tell(login.url())?;
        if io::stdin().is_terminal() && io::stderr().is_terminal() {
            browser::open(login.url());
        }
        let server = login.finish().await?;
        context.tell("Logged in.")?;
        context.print(&server, |server| print(std::slice::from_ref(server)))?;
        Ok(exit(&[server]))
    }
}

fn exit(servers: &[ServerInfo]) -> Exit {
    let is_broken = |server: &ServerInfo| {
        matches!(server.state, ServerState::Failed | ServerState::NeedsAuth | ServerState::Held)
    };
    if servers.iter().any(is_broken) { Exit::Failed } else { Exit::Done }
}

fn print(servers: &[ServerInfo]) -> io::Result<()> {
    if servers.is_empty() {
        return say!("There are no MCP servers to list.");
    }
    let widest = |name: fn(&ServerInfo) -> &str| {
        let widths = servers.iter().map(|server| text::line(name(server)).chars().count());
        widths.fold("PLUGIN".len(), usize::max)
    };
    let (first, second) = (widest(|server| &server.plugin), widest(|server| &server.name));
    say!("{:first$}  {:second$}  TRANSPORT  STATE       TOOLS", "PLUGIN", "SERVER")?;
    for ServerInfo { plugin, name, transport, state, tools, withheld, .. } in servers {
        let count = match (tools.len(), withheld.len()) {
            (0, 0) if *state != ServerState::Connected => "-".into(),
            (served, 0) => served.to_string(),
            (served, withheld) => format!("{served}, and {withheld} withheld"),
        };
        say!("{plugin:first$}  {:second$}  {transport:9}  {state:10}  {count}", text::line(name))?;
    }
    for server in servers {
        for warning in server.warnings() {
            // Marked, so that what a server printed cannot pass for plugpen's advice.
            let mut lines = warning.lines();
            note!("warning: {}: {}", server.plugin, lines.next().unwrap_or_default());
            lines.for_each(|line| note!("  | {line}"));
        }
    }
    Ok(())
}
