use std::path::PathBuf;

use plugpen_author::Profile;

use super::build::{self, Folder};
use crate::context::{Context, Exit};
use crate::terminal::{self, say};

/// An entry's libraries may be thousands of files. JSON has them all.
const MOST_NAMED: usize = 40;

#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    folder: Folder,
    /// Where the archive goes, in place of the plugin's folder
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Pack {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let (host, project) = (context.host()?, self.folder.open()?);
        build::refresh(&host, &project, Profile::Release).await?;
        let packed = project.pack(&host, self.output.as_ref().unwrap_or(&project.folder)).await?;
        context.print(&packed, |packed| {
            packed.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
            say!("Packed {}", packed.archive.display())?;
            say!("  holds: {}", named(&packed.files))?;
            if !packed.left_out.is_empty() {
                say!("  left out: {}", named(&packed.left_out))?;
            }
            say!("  SHA-256: {}", packed.sha256)?;
            say!("Its entry, for a marketplace in the same folder or at the same address:")?;
            terminal::json(&format!("{:#}", packed.marketplace_entry))
        })
    }
}

fn named(paths: &[PathBuf]) -> String {
    let names = paths.iter().take(MOST_NAMED).map(|path| path.display().to_string());
    let rest = (paths.len() > MOST_NAMED).then(|| format!("and {} more", paths.len() - MOST_NAMED));
    names.chain(rest).collect::<Vec<_>>().join(", ")
}
