use std::path::PathBuf;

use plugpen_host::{Host, Usage};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Trust {
    /// A folder of the project; the workspace by default
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Stop trusting it
    #[arg(long)]
    reset: bool,
}

impl Trust {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let mut options = context.options(Usage::OneCall)?;
        let folder = self.folder.unwrap_or(options.workspace.clone());
        let root = if self.reset {
            Host::open(options)?.distrust_project(&folder)?
        } else {
            options.workspace = folder;
            Host::open(options)?.trust_project()?
        };
        let state = if self.reset { "are no longer" } else { "are now" };
        context.print(&json!({"project": root, "trusted": !self.reset}), |_| {
            say!("The skills and agents of {} {state} loaded.", root.display())
        })
    }
}
