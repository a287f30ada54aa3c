//! References to artifacts in OCI registries.

mod login;
mod registry;

use std::fmt;

use url::{Position, Url};

use crate::checksum::{self, is_hex};
use crate::error::{Result, refuse};
use crate::http::is_loopback;
pub(crate) use registry::Registry;

const DOCKER_HUB: &str = "docker.io";
const MAX_TAG_LENGTH: usize = 128;

/// A repository in a registry, with a tag or a digest.
#[derive(Clone, Debug, PartialEq)]
pub struct Oci {
    registry: String,
    /// Where the registry's API is.
    api: Url,
    repository: String,
    /// A tag, or a digest with its `sha256:`.
    reference: String,
}

impl Oci {
    /// Takes what follows `oci://`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        match Self::read(text) {
            Some(artifact) => Ok(artifact),
            // Not quoted, since it may hold a password.
            None => refuse!(
                "the OCI reference is not valid; write oci://REGISTRY/REPOSITORY in lower case, \
                 then :TAG or @sha256:DIGEST, and log in with `docker login`"
            ),
        }
    }

    fn read(text: &str) -> Option<Self> {
        let (host, rest) = text.split_once('/')?;
        let (name, digest) = rest.split_once('@').map_or((rest, None), |(a, b)| (a, Some(b)));
        let (repository, tag) = name.split_once(':').unwrap_or((name, "latest"));
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let is_valid = !host.is_empty()
            && !host.contains(['@', '?', '#', '\\'])
            && repository.split('/').all(is_word)
            && !repository.contains(char::is_uppercase)
            && is_word(tag)
            && tag.len() <= MAX_TAG_LENGTH
            && digest.is_none_or(|digest| sha256_of(digest).is_some());
        let mut api = Url::parse(&format!("https://{host}/v2/")).ok().filter(|_| is_valid)?;
        let registry = api[Position::BeforeHost..Position::AfterPort].to_owned();
        if is_loopback(&api) {
            api = Url::parse(&format!("http://{registry}/v2/")).ok()?;
        } else if registry == DOCKER_HUB {
            api.set_host(Some("registry-1.docker.io")).ok()?;
        }
        let reference = digest.unwrap_or(tag).into();
        Some(Self { registry, api, repository: repository.into(), reference })
    }

    pub(crate) fn identity(&self) -> String {
        format!("oci://{}/{}", self.registry, self.repository)
    }

    pub(crate) fn api(&self) -> &Url {
        &self.api
    }
}

impl fmt::Display for Oci {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if sha256_of(&self.reference).is_some() { '@' } else { ':' };
        write!(f, "{}{separator}{}", self.identity(), self.reference)
    }
}

/// The hex digits of a well-formed digest.
fn sha256_of(digest: &str) -> Option<&str> {
    digest.strip_prefix("sha256:").filter(|digits| is_hex(digits, checksum::DIGITS))
}
