use crate::context::{Context, Exit};
use crate::terminal::{note, say};
use crate::wording::summary;

#[derive(clap::Args)]
pub struct Marketplace {
    /// A URL, file or repository. The default is PLUGPEN_MARKETPLACE_URL, then config.toml's, then Kiki's
    source: Option<String>,
    /// Only entries with all of these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

impl Marketplace {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let mut marketplace = host.marketplace(self.source.as_deref()).await?;
        marketplace
            .entries
            .retain(|entry| self.search.as_deref().is_none_or(|words| entry.matches(words)));
        let installed = host.list()?;
        context.print(&marketplace, |marketplace| {
            marketplace.warnings.iter().for_each(|warning| note!("warning: {warning}"));
            for entry in &marketplace.entries {
                let have = installed.iter().find(|plugin| plugin.id == entry.id);
                let have = have.map(|plugin| {
                    format!(
                        " (installed: {})",
                        summary(plugin.version.as_deref().unwrap_or("no version"))
                    )
                });
                say!(
                    "{} {}{}",
                    summary(&entry.id),
                    summary(entry.version.as_deref().unwrap_or_default()),
                    have.unwrap_or_default()
                )?;
                say!("  {}", summary(entry.description.as_deref().unwrap_or(&entry.display_name)))?;
            }
            match (marketplace.entries.is_empty(), self.source.is_some()) {
                (true, _) => say!("Nothing in {} matches.", marketplace.location),
                (false, true) => {
                    say!("Install one with `plugpen install ID --marketplace SOURCE`.")
                }
                (false, false) => say!("Install one with `plugpen install ID`."),
            }
        })
    }
}
