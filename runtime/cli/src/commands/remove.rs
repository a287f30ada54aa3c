use plugpen_host::wording;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::{self, note, say};

#[derive(clap::Args)]
pub struct Remove {
    /// The plugin's name
    id: String,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Also delete its settings, secrets, storage and log
    #[arg(long)]
    purge: bool,
}

impl Remove {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let Self { id, yes, purge } = self;
        let host = context.host()?;
        if !purge {
            host.info(&id)?;
        }
        if !yes && terminal::confirm(&wording::removal(&id, purge))? != Some(true) {
            note!("{id} was not removed. To remove it without being asked, add --yes.");
            return Ok(Exit::ConsentNeeded);
        }
        if purge { host.purge(&id).await } else { host.remove(&id) }?;
        context.print(&json!({"id": id, "purged": purge}), |_| {
            say!("{}", wording::removed(&id, purge))
        })
    }
}
