use std::path::PathBuf;

use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Build {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Build {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        context.print(&context.host()?.build(&self.dir).await?, |built| {
            built.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
            say!("Built {} with the tools: {}", built.component.display(), built.tools.join(", "))
        })
    }
}
