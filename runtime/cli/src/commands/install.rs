use plugpen_host::{Host, Wanted, wording};

use crate::consent::{self, Agreement};
use crate::context::{Context, Exit};

#[derive(clap::Args)]
pub struct Install {
    /// A folder, a .zip or .wasm file or URL, a GitHub URL, an oci:// reference, or a marketplace's id
    source: String,
    /// The checksum that the .zip or .wasm file must have
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Look the id up in this marketplace
    #[arg(long, value_name = "SOURCE")]
    marketplace: Option<String>,
    #[command(flatten)]
    agreement: Agreement,
    /// Also turn it on
    #[arg(long)]
    enable: bool,
}

impl Install {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let Self { source, sha256, marketplace, agreement, enable } = self;
        let host = context.host()?;
        let preview = host.preview(Wanted { source, sha256, marketplace }).await?;
        let id = preview.metadata.id.to_string();
        context.print(&preview, consent::show)?;
        let Some(consent) = agreement
            .obtain(context, preview.difference.needs(), &wording::taking("install", &id))
            .await?
        else {
            return Ok(Exit::ConsentNeeded);
        };
        host.install(preview, consent)?;
        if enable {
            host.set_enabled(&id, true)?;
        }
        announce(context, &host, "Installed", &id)?;
        Ok(Exit::Done)
    }
}

/// Says where a plugin stands after a change, and what it still needs.
pub fn announce(context: &Context, host: &Host, done: &str, id: &str) -> anyhow::Result<()> {
    let info = host.info(id)?;
    context.tell(&wording::changed(done, &info.summary, &info.reason))?;
    Ok(wording::shortfalls(host, id)?.iter().try_for_each(|problem| context.tell(problem))?)
}
