use std::path::PathBuf;

use plugpen_author::{Kind, Language};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct New {
    /// The plugin's name, and so its folder's
    name: PathBuf,
    /// rust, js or python
    #[arg(long, default_value = "rust")]
    language: Language,
    /// tool, hook, im (a chat adapter), source (of conversations) or skill
    #[arg(long, default_value = "tool")]
    kind: Kind,
}

impl New {
    pub fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let id = plugpen_author::create(&self.name, self.language, self.kind)?;
        context.print(
            &json!({"id": id, "folder": self.name.canonicalize()?.to_string_lossy()}),
            |_| {
                say!("Created {}. In that folder:", self.name.display())?;
                say!("  plugpen test   builds it, and runs its cases in the sandbox")?;
                say!("  plugpen dev    installs it, and again each time that you save")?;
                say!("  plugpen pack   makes the archive to publish")
            },
        )
    }
}
