//! What the user can change, and what they are told afterwards.

use anyhow::Result;
use plugpen_host::{Consent, Host, Preview, Scope, wording};

/// A switch is flipped from where it stands when its turn comes, so two quick presses undo each other.
pub enum Change {
    Flip { id: String, scope: Scope },
    Reset { id: String, scope: Scope },
    FlipServer { id: String, server: String },
    Install { preview: Box<Preview>, consent: Consent, on_in: Option<Scope> },
    RollBack { id: String, digest: String },
    Remove { id: String, purge: bool },
    Reload,
}

#[derive(Default)]
pub struct Outcome {
    pub words: String,
    /// What the plugin needs before it works.
    pub shortfalls: Vec<String>,
    /// The plugin that was installed or updated.
    pub installed: Option<String>,
}

impl From<String> for Outcome {
    fn from(words: String) -> Self {
        Self { words, ..Self::default() }
    }
}

impl Change {
    pub async fn apply(self, host: &Host) -> Result<Outcome> {
        Ok(match self {
            Self::Flip { id, scope } => {
                switch(host, &id, scope, Some(!host.overview(&id)?.is_chosen(scope)))?
            }
            Self::Reset { id, scope } => switch(host, &id, scope, None)?,
            Self::FlipServer { id, server } => {
                let servers = host.servers(Some(&id))?;
                let is_on = !servers.iter().any(|known| known.name == server && known.enabled);
                host.set_server_enabled(&id, &server, is_on)?;
                wording::server_switched(&id, &server, is_on).into()
            }
            Self::Install { preview, consent, on_in } => {
                let id = preview.metadata.id.to_string();
                let done = if preview.difference.is_update { "Updated to" } else { "Installed" };
                host.install_as_shown(*preview, consent)?;
                on_in.iter().try_for_each(|scope| host.switch(&id, *scope, Some(true)))?;
                Outcome { installed: Some(id.clone()), ..standing(host, done, &id)? }
            }
            Self::RollBack { id, digest } => {
                host.rollback_as_shown(&id, Some(&digest))?;
                standing(host, "Rolled back to", &id)?
            }
            Self::Remove { id, purge } => {
                if purge { host.purge(&id).await } else { host.remove(&id) }?;
                wording::removed(&id, purge).into()
            }
            Self::Reload => {
                host.reload()?;
                "Every installed copy was read again.".to_owned().into()
            }
        })
    }
}

/// A narrower scope may still decide otherwise, so it says how the plugin stands here.
fn switch(host: &Host, id: &str, scope: Scope, is_on: Option<bool>) -> Result<Outcome> {
    host.switch(id, scope, is_on)?;
    Ok(format!("{id} is {}.", host.overview(id)?.reason).into())
}

fn standing(host: &Host, done: &str, id: &str) -> Result<Outcome> {
    let plugin = host.overview(id)?;
    let words = wording::changed(done, &plugin.summary, &plugin.reason);
    Ok(Outcome { shortfalls: wording::shortfalls(host, id)?, ..words.into() })
}
