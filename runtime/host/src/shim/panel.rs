//! A request from a plugin's panel to its entry.

use plugpen_manifest::text;
use serde_json::{Value, json};

use crate::Host;
use crate::call::{Receipt, Status, Stop};
use crate::error::{Error, Result};

impl Host {
    /// What the entry's `handlePanelRequest` returns. It is in the audit log as `panel:ACTION`.
    pub async fn panel_request(&self, id: &str, action: &str, arguments: Value) -> Result<Value> {
        let (host, catalogue) = (&*self.0, self.0.catalogue()?);
        let entry = catalogue.usable_entry(id)?;
        let settings = entry.entry_settings()?;
        host.audit.prepare()?;
        let label = format!("panel:{}", text::head(action, 64));
        let receipt = Receipt::new(host, entry, &label);
        let params = json!({"action": action, "args": arguments, "settings": settings.values});
        let answer = host.ask_entry(entry, "panel", params, &settings, None).await;
        receipt.conclude(answer)
    }
}

impl Receipt<'_> {
    /// Closes it for a request that is not a tool's call, whose failure is an error.
    pub(super) fn conclude<T>(self, answer: Result<T, Stop>) -> Result<T> {
        let status = answer.as_ref().map_or_else(|Stop(status, _)| *status, |_| Status::Ok);
        let outcome = self.close(status, Vec::new());
        let answer = answer.map_err(|Stop(_, words)| Error::Invalid(words))?;
        if outcome.is_error() { Err(Error::Invalid(outcome.text())) } else { Ok(answer) }
    }
}
