use plugpen_host::daemon::{DaemonStatus, ServiceStatus, Stay};
use serde_json::json;

use crate::context::{Context, Exit, unless_interrupted};
use crate::terminal::say;

#[derive(clap::Subcommand)]
pub enum Daemon {
    /// Start it in the background, and keep it until it is stopped
    Start,
    /// Deactivate its Apps and end it. It starts again when one is needed
    Stop,
    /// Show whether it is running, and its Apps
    Status,
    /// Run it in the foreground, for a service manager
    Run {
        #[arg(long, hide = true)]
        detached: bool,
        #[arg(long, hide = true)]
        while_needed: bool,
    },
}

impl Daemon {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let status = match self {
            Self::Start => host.start_daemon().await.and(host.daemon_status().await)?,
            Self::Stop => host.stop_daemon().await.map(|_| None)?,
            Self::Status => host.daemon_status().await?,
            Self::Run { detached, while_needed } => {
                if detached {
                    // It must not get the signals of the terminal or the agent that needed it.
                    rustix::process::setsid()?;
                }
                let stay = if while_needed { Stay::WhileNeeded } else { Stay::UntilStopped };
                host.run_daemon(stay, async {
                    drop(unless_interrupted(std::future::pending::<()>()).await)
                })
                .await?;
                return Ok(Exit::Done);
            }
        };
        let mut data = status
            .as_ref()
            .map_or(json!({"services": [], "connections": []}), |status| json!(status));
        data["running"] = status.is_some().into();
        context.print(&data, |_| match &status {
            None => say!("The daemon is stopped."),
            Some(DaemonStatus { pid, services, connections, .. }) => {
                say!("The daemon is running, as process {pid}.")?;
                connections.iter().try_for_each(|id| say!("  {id}: an IM adapter"))?;
                services.iter().try_for_each(show)
            }
        })
    }
}

fn show(ServiceStatus { id, running, stopping, problem }: &ServiceStatus) -> std::io::Result<()> {
    let state = match problem {
        _ if *stopping => "stopping once its calls have ended",
        Some(_) => "failed",
        None if *running => "running",
        None => "starting",
    };
    say!("  {id}: {state}, with full access")?;
    problem.iter().flat_map(|problem| problem.lines()).try_for_each(|line| say!("    {line}"))
}
