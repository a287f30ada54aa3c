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
            let parts = [
                ("the tools", &built.tools),
                ("hooks on", &built.hooks),
                ("the session sources", &built.session_sources),
                ("the IM adapters", &built.im_adapters),
            ];
            let parts = parts.iter().filter(|(_, names)| !names.is_empty());
            let parts: Vec<_> =
                parts.map(|(what, names)| format!("{what}: {}", names.join(", "))).collect();
            say!("Built {} with {}", built.component.display(), parts.join("; and "))
        })
    }
}
