use plugpen_host::{Host, wording};

use super::batch::{self, Step};
use super::install::announce;
use crate::consent::{self, Agreement};
use crate::context::{Context, Exit};

#[derive(clap::Args)]
pub struct Update {
    /// The plugins to update; all of them by default
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    agreement: Agreement,
}

impl Update {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let ids = if self.ids.is_empty() {
            host.list()?.into_iter().map(|plugin| plugin.id).collect()
        } else {
            self.ids.clone()
        };
        batch::run(context, &ids, String::clone, async |id| self.update(context, &host, id).await)
            .await
    }

    async fn update(&self, context: &Context, host: &Host, id: &str) -> anyhow::Result<Step> {
        let preview = host.preview_update(id).await?;
        if preview.difference.unchanged {
            context.tell(&wording::up_to_date(id))?;
            return Ok(Step::Unchanged);
        }
        let shown = batch::show(context, &preview, consent::show)?;
        let Some(consent) = self
            .agreement
            .obtain(context, preview.difference.needs(), &wording::taking("update", id))
            .await?
        else {
            return Ok(Step::Waiting { preview: shown });
        };
        // One `--trust` for many plugins must not reach those that did not ask for it.
        let needed = consent.min(preview.difference.needs());
        host.install(preview, needed)?;
        announce(context, host, "Updated to", id)?;
        Ok(Step::Changed { preview: shown })
    }
}
