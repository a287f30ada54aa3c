//! Requests that the host makes in a plugin's name, under the rules for a guest's own.

use plugpen_manifest::{Origin, is_public};
use reqwest::{Request, Response, Url};

use super::Network;
use super::connections::{causes, private_address};
use crate::{Journal, Reason, Refusal, Target};

/// Where a request may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// To the plugin's origins.
    Granted,
    /// To those, and over TLS to any public address that the user has not revoked.
    Public,
}

/// Why a request got no response.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SendError {
    /// It was not sent.
    #[error("{0}")]
    Refused(Refusal),
    /// The network failed. The words never quote the URL, which may hold a secret.
    #[error("{0} could not be reached: {1}")]
    Failed(Origin, String),
}

fn refusal(origin: impl ToString, reason: Reason) -> SendError {
    SendError::Refused(Refusal { target: Target::Origin(origin.to_string()), reason })
}

impl Network {
    /// The origin of `url`, if requests may go there. A name's addresses are checked on connecting.
    pub fn admit(&self, url: &Url, audience: Audience) -> Result<Origin, SendError> {
        let origin = Origin::of(url)
            .ok_or_else(|| refusal(url.origin().ascii_serialization(), Reason::NotHttp))?;
        match self.judge(&origin) {
            Err(Reason::NotGranted) if audience == Audience::Public => {
                if !origin.addresses().into_iter().all(is_public) {
                    return Err(refusal(origin, Reason::PrivateAddress));
                } else if !origin.is_secure() {
                    return Err(refusal(origin, Reason::NotGranted));
                }
            }
            judged => judged.map_err(|reason| refusal(&origin, reason))?,
        }
        Ok(origin)
    }

    /// Sends one request. It follows no redirect, and adds no secret.
    pub async fn send(&self, request: Request, audience: Audience) -> Result<Response, SendError> {
        let origin = self.admit(request.url(), audience)?;
        let sent = self.connections.execute(self.destination(origin.clone()), request).await;
        sent.map_err(|error| match private_address(&*error) {
            Some(address) => refusal(origin.at(address), Reason::PrivateAddress),
            None => {
                let cause = causes(&*error).last().map(ToString::to_string);
                SendError::Failed(origin, cause.unwrap_or_default())
            }
        })
    }
}

impl Journal {
    /// Records that a call goes to `origin`.
    pub fn contacts(&self, origin: &Origin) {
        self.used(Target::Origin(origin.to_string()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_audience_opens_only_public_origins_over_tls() {
        let network = Network {
            origins: vec!["http://127.0.0.1:8080".parse().unwrap()],
            revoked: vec!["https://revoked.example".parse().unwrap()],
            ..Network::default()
        };
        let reason = |url: &str, audience| match network.admit(&url.parse().unwrap(), audience) {
            Err(SendError::Refused(refusal)) => Some(refusal.reason),
            _ => None,
        };
        assert_eq!(reason("https://login.example/a", Audience::Granted), Some(Reason::NotGranted));
        for (url, expected) in [
            ("https://login.example/a", None),
            ("http://127.0.0.1:8080/a", None),
            ("http://login.example/a", Some(Reason::NotGranted)),
            ("https://revoked.example/a", Some(Reason::Revoked)),
            ("https://10.0.0.1/a", Some(Reason::PrivateAddress)),
            ("https://localhost/a", Some(Reason::PrivateAddress)),
            ("file:///a", Some(Reason::NotHttp)),
        ] {
            assert_eq!(reason(url, Audience::Public), expected, "{url}");
        }
    }
}
