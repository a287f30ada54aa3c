//! Puts a secret in its one place in a request, where the guest can neither see nor move it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;
use http::header::{IF_RANGE, RANGE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plugpen_manifest::{Origin, Place, Template};
use url::form_urlencoded;
use wasmtime_wasi_http::Error;

/// Everything but the characters that mean only themselves in a URL.
pub(super) const URL_RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Bot tokens hold a colon, and their servers expect it as it is.
pub(super) const PATH_RESERVED: &AsciiSet = &URL_RESERVED.remove(b':');

/// A secret that the host adds to every request for one origin.
pub struct SentSecret {
    /// Its setting's name.
    pub name: String,
    /// The only origin that gets it.
    pub origin: Origin,
    /// Where in the request it goes.
    pub place: Place,
    /// The text around it.
    pub template: Template,
    /// The secret.
    pub value: String,
}

impl SentSecret {
    pub(super) fn add_to(&self, request: &mut reqwest::Request) -> Result<(), Error> {
        // With these a guest could fetch an echo in pieces too small to recognise.
        request.headers_mut().remove(RANGE);
        request.headers_mut().remove(IF_RANGE);
        let (name, value) = match &self.place {
            Place::Header(name) => (name, self.template.fill(&self.value)),
            Place::Basic(name) => {
                (name, format!("Basic {}", STANDARD.encode(self.template.fill(&self.value))))
            }
            Place::Query(name) => {
                let encode = |text: &str| utf8_percent_encode(text, URL_RESERVED).to_string();
                let ours = format!("{}={}", encode(name), encode(&self.template.fill(&self.value)));
                let is_theirs = |pair: &&str| {
                    form_urlencoded::parse(pair.as_bytes())
                        .next()
                        .is_some_and(|(key, _)| !key.eq_ignore_ascii_case(name))
                };
                let theirs = request.url().query().unwrap_or_default().split('&').filter(is_theirs);
                let query = theirs.chain([ours.as_str()]).collect::<Vec<_>>().join("&");
                request.url_mut().set_query(Some(&query));
                return Ok(());
            }
            Place::PathPrefix(others) => {
                // Parsing has already worked out any `..`, so the guest's path cannot climb out.
                let path = request.url().path();
                let chosen = others.iter().find_map(|prefix| {
                    let rest = path.strip_prefix(prefix.fill("").trim_end_matches('/'))?;
                    rest.starts_with('/').then_some((prefix, rest))
                });
                let (prefix, rest) = chosen.unwrap_or((&self.template, path));
                let prefix =
                    prefix.fill(&utf8_percent_encode(&self.value, PATH_RESERVED).to_string());
                let path = format!("{}{rest}", prefix.trim_end_matches('/'));
                request.url_mut().set_path(&path);
                return Ok(());
            }
        };
        let unusable = |_| {
            Error::InternalError(Some("a secret holds a character that a header cannot".into()))
        };
        let mut value = HeaderValue::try_from(value).map_err(unusable)?;
        value.set_sensitive(true);
        request.headers_mut().insert(name, value);
        Ok(())
    }
}
