use plugpen_host::{Host, Usage};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::context::{Context, Exit, unless_interrupted};

/// Room for every call to be at its own limits of files and sockets at once.
const OPEN_FILES: u64 = 10_240;

#[derive(clap::Args)]
pub struct Serve {
    /// Serve only the tools that this agent may use; `plugpen agent list` shows their names
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

pub async fn run(context: &Context, Serve { agent }: Serve) -> anyhow::Result<Exit> {
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < OPEN_FILES) {
        // With fewer, a busy server fails single calls and is otherwise fine.
        setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(limit.maximum.unwrap_or(u64::MAX).min(OPEN_FILES)), ..limit },
        )
        .ok();
    }
    let mut options = context.options(Usage::ManyCalls)?;
    options.follows_agent = true;
    let host = Host::open(options)?;
    agent.iter().try_for_each(|name| host.serve_as(name))?;
    unless_interrupted(plugpen_server::serve_stdio(host.clone())).await?.transpose()?;
    host.shut_down().await;
    Ok(Exit::Done)
}
