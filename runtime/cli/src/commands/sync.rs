use plugpen_host::{Consent, Drift, Host, Locked, Scope};

use super::batch::{self, Step};
use super::install::announce;
use crate::consent::{self, Agreement};
use crate::context::{Context, Exit};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Sync {
    /// Write plugpen.lock from the plugins that are on here
    #[arg(long, conflicts_with_all = ["check", "allow", "trust"])]
    write: bool,
    /// Change nothing, and exit with 1 if anything differs
    #[arg(long, conflicts_with_all = ["allow", "trust"])]
    check: bool,
    #[command(flatten)]
    agreement: Agreement,
}

impl Sync {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        if self.write {
            return context.print(&host.write_lock()?, |plugins| {
                for Locked { id, source, .. } in plugins.iter().filter(|locked| locked.source.starts_with('/')) {
                    say!("warning: {id} comes from {source}, which is outside the project, so others may not have it")?;
                }
                say!("Wrote plugpen.lock. Plugins in it: {}.", plugins.len())
            });
        }
        batch::run(
            context,
            &host.read_lock()?,
            |locked| locked.id.to_string(),
            async |locked| self.sync(context, &host, locked).await,
        )
        .await
    }

    async fn sync(&self, context: &Context, host: &Host, locked: &Locked) -> anyhow::Result<Step> {
        let id = locked.id.as_str();
        let Some(drift) = host.drift(locked)? else {
            context.tell(&format!("{id} matches plugpen.lock."))?;
            return Ok(Step::Unchanged);
        };
        context.tell(&format!("{id} {drift}."))?;
        if self.check {
            return Ok(Step::Differs { drift });
        }
        let preview =
            if drift == Drift::Off { None } else { Some(host.preview_locked(locked).await?) };
        let (shown, needed, action) = match &preview {
            Some(preview) => (
                batch::show(context, preview, consent::show)?,
                preview.difference.needs(),
                format!("install {id} and turn it on here"),
            ),
            None => (
                batch::show(context, &host.info(id)?, super::info::show)?,
                Consent::Given,
                format!("turn {id} on here"),
            ),
        };
        // The project chose it, not the user, so even a change that asks for nothing needs a yes.
        let Some(consent) =
            self.agreement.obtain(context, needed.max(Consent::Given), &action).await?
        else {
            return Ok(Step::Waiting { preview: shown });
        };
        preview.into_iter().try_for_each(|preview| host.install(preview, consent))?;
        host.switch(id, Scope::Workspace, Some(true))?;
        announce(context, host, "Synced", id)?;
        Ok(Step::Changed { preview: shown })
    }
}
