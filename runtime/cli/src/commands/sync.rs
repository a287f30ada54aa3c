use plugpen_host::{Consent, Drift, Host, Locked, Scope};

use super::batch::{self, Step};
use super::install::announce;
use crate::consent::{self, Agreement};
use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::summary;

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
        let source = &locked.source;
        let mut preview = None;
        if matches!(drift, Drift::Missing | Drift::Different) {
            let fetching = format!("fetch {id} from {}", summary(source));
            if locked.is_remote()
                && self.agreement.obtain(context, Consent::Given, &fetching).await?.is_none()
            {
                return Ok(Step::Waiting { preview: serde_json::to_value(locked)? });
            }
            preview = Some(host.preview_locked(locked).await?);
        }
        let (shown, action) = match (&preview, drift) {
            (Some(preview), _) => (
                batch::show(context, preview, consent::show)?,
                format!("install {id} and turn it on here"),
            ),
            (None, Drift::Off) => (
                batch::show(context, &host.info(id)?, super::info::show)?,
                format!("turn {id} on here"),
            ),
            (None, _) => {
                (serde_json::to_value(locked)?, format!("roll {id} back and turn it on here"))
            }
        };
        if preview.as_ref().map_or(drift == Drift::Previous, |preview| preview.difference.is_update)
        {
            context.tell("The project chose this version. It keeps your grants and secrets, and runs in your other workspaces too.")?;
        }
        let needed = if drift == Drift::Off { Consent::Given } else { host.consent_for(locked)? };
        let Some(consent) = self.agreement.obtain(context, needed, &action).await? else {
            return Ok(Step::Waiting { preview: shown });
        };
        match preview {
            Some(preview) => host.install(preview, consent.min(needed))?,
            None if drift == Drift::Previous => host.rollback(id)?,
            None => {}
        }
        host.switch(id, Scope::Workspace, Some(true))?;
        announce(context, host, "Synced", id)?;
        Ok(Step::Changed { preview: shown })
    }
}
