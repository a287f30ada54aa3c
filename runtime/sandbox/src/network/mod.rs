//! The guest's network: HTTP and WebSockets to its origins, by one outgoing path, and no more.
//!
//! - `sender` checks each request, and `secret` adds what is bound to its origin.
//! - `connections` resolves a name once for each connection and uses only checked addresses.
//! - `direct` holds the host to the same rules when it talks to a plugin's remote MCP server.
//! - `websocket` upgrades such a request.
//! - `body` meters both directions, and `scrub` masks secrets that come back.
//!
//! The host follows no redirect. A guest that does makes a new request, checked like any other.

mod body;
mod connections;
mod direct;
mod imports;
mod scrub;
mod secret;
mod sender;
mod websocket;

use std::sync::Arc;

use plugpen_manifest::{Origin, is_public};

use self::connections::Destination;
pub use self::connections::{Connections, Resolver, Route, STAND_IN_URL};
pub use self::direct::{Audience, SendError};
pub(crate) use self::imports::{add_http, refuse_sockets};
pub use self::scrub::Scrubber;
pub use self::secret::SentSecret;
pub(crate) use self::sender::Sender;
pub use self::websocket::Socket;
use crate::Reason;

/// The network of one plugin. The default reaches nothing.
#[derive(Default)]
pub struct Network {
    /// Where requests may go.
    pub origins: Vec<Origin>,
    /// Where they may not, unless a narrower entry in `origins` says so.
    pub revoked: Vec<Origin>,
    /// What the host adds to requests.
    pub secrets: Vec<SentSecret>,
    /// Knows every secret of the plugin, sent or revealed.
    pub scrubber: Option<Arc<Scrubber>>,
    /// Kept alive between the plugin's calls, and shared with no other plugin.
    pub connections: Arc<Connections>,
}

impl Network {
    /// `text` with every secret of the plugin masked.
    pub fn scrubbed(&self, text: String) -> String {
        match &self.scrubber {
            Some(scrubber) => scrubber.text(text),
            None => text,
        }
    }

    /// Like [`scrubbed`](Self::scrubbed), for any bytes.
    pub fn scrubbed_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        match &self.scrubber {
            Some(scrubber) => scrubber.masked(&bytes),
            None => bytes,
        }
    }

    /// Whether requests may go to `origin`.
    pub fn judge(&self, origin: &Origin) -> Result<(), Reason> {
        let granting = || self.origins.iter().filter(|granted| granted.includes(origin));
        let stands = |revoked: &Origin| {
            !granting().any(|granted| granted != revoked && revoked.includes(granted))
        };
        if self.revoked.iter().any(|revoked| revoked.includes(origin) && stands(revoked)) {
            return Err(Reason::Revoked);
        }
        granting().next().map(drop).ok_or(Reason::NotGranted)
    }

    fn destination(&self, origin: Origin) -> Destination {
        let spelled_out = self
            .origins
            .iter()
            .filter(|granted| granted.port() == origin.port() && self.judge(granted).is_ok());
        let mut private: Vec<_> = spelled_out.flat_map(Origin::addresses).collect();
        private.retain(|address| !is_public(*address));
        Destination { origin, private }
    }
}
