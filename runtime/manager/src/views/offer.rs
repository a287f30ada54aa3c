//! A preview that waits for the user's answer.

use plugpen_host::{Consent, Preview, Scope, wording};

use super::Action;
use crate::changes::Change;
use crate::work::Work;

#[derive(Default)]
pub struct Offer {
    /// It is gone once it has been accepted.
    pub preview: Option<Box<Preview>>,
    /// Where to turn the plugin on afterwards.
    pub on_in: Option<Scope>,
}

impl Offer {
    pub fn accept(&mut self, consent: Consent, work: &mut Work) -> Action {
        if let Some(preview) = self.preview.take() {
            work.change(Change::Install { preview, consent, on_in: self.on_in });
        }
        Action::Close
    }
}

impl Drop for Offer {
    /// That deletes the copied files, of which there may be too many for the thread that draws.
    fn drop(&mut self) {
        if let Some(preview) = self.preview.take() {
            tokio::task::spawn_blocking(move || drop(preview));
        }
    }
}

/// What the user is asked, when their answer gives `consent`.
pub fn question(preview: &Preview, consent: Consent) -> String {
    let verb = if preview.difference.is_update { "update" } else { "install" };
    let action = wording::taking(verb, preview.metadata.id.as_str());
    wording::question(&wording::with_consent(&action, consent))
}
