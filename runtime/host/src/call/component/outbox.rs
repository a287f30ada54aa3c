//! Carries what a tool sends through the `messages` import to its session's chats.

use plugpen_sandbox::{Capabilities, Outbox, Reason};

use crate::Host;
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::im::Files;

impl Shared {
    pub(super) fn outbox(&self, entry: &Entry, given: &Capabilities) -> Result<Outbox, Reason> {
        if !given.messages {
            let asks = entry.plugin.extension().is_ok_and(|it| it.permissions.messages);
            return Err(if asks { Reason::Revoked } else { Reason::NotGranted });
        }
        let (host, plugin, session) = (self.weak(), entry.record.id.clone(), entry.session.clone());
        Ok(Box::new(move |request, files| {
            let (host, plugin, session) = (Host::upgraded(&host), plugin.clone(), session.clone());
            Box::pin(async move {
                let host = host.map_err(|error| error.to_string())?;
                let request = serde_json::from_str(&request)
                    .map_err(|error| format!("the request is not JSON: {error}"))?;
                let sent =
                    host.send_for_plugin(plugin.as_str(), &session, request, Files::Given(files));
                sent.await.map(|receipt| receipt.to_string()).map_err(|error| error.to_string())
            })
        }))
    }
}
