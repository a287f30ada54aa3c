//! Notices when the skills and commands that are offered change.

use std::time::Duration;

use super::library::{Library, Owner};
use crate::Host;
use crate::host::Shared;

/// Each look is a `stat` of every skill in the user's and the project's folders.
const INTERVAL: Duration = Duration::from_secs(1);

/// Whose skills or commands have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changed {
    /// Only plugins'. [`Host::watch`] reports what that does to the served tools.
    Plugins,
    /// The user's or the project's, which may have changed the served tools too.
    Folders,
}

/// A hash of the plugins' texts, and one of the folders'.
fn state(host: &Shared) -> Option<[blake3::Hash; 2]> {
    let catalogue = host.catalogue().ok()?;
    let [mut plugins, mut folders] = [(); 2].map(|()| blake3::Hasher::new());
    for owner in catalogue.owners().filter(Owner::may_have_texts) {
        plugins.update(owner.entry.record.current.digest.as_str().as_bytes());
    }
    plugins.update(&[host.has_history().into()]);
    for shelf in Library::of_folders(host, &catalogue).shelves {
        for skill in &shelf.found.skills {
            folders.update(&serde_json::to_vec(skill).ok()?);
        }
    }
    Some([plugins.finalize(), folders.finalize()])
}

impl Host {
    /// Calls `changed` whenever the list of skills or commands changes, until the future is dropped.
    pub fn watch_texts<F: Fn(Changed) + Send>(
        &self,
        changed: F,
    ) -> impl Future<Output = ()> + Send + use<F> {
        let (host, mut known) = (self.0.clone(), state(&self.0));
        async move {
            loop {
                tokio::time::sleep(INTERVAL).await;
                let Some(now) = state(&host) else { continue };
                match known.replace(now) {
                    Some(before) if before == now => {}
                    Some([_, folders]) if folders == now[1] => changed(Changed::Plugins),
                    _ => changed(Changed::Folders),
                }
            }
        }
    }
}
