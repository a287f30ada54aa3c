//! A blocking HTTP client for the origins that the plugin was granted.
//!
//! ```no_run
//! let page = plugpen_sdk::http::get("https://example.com/")?.error_for_status()?.text()?;
//! # Ok::<(), plugpen_sdk::Error>(())
//! ```
//!
//! Redirects are followed here. The host checks each hop, adds secrets and undoes gzip.

mod form;
mod redirect;
mod response;
mod transport;

pub use ::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, header};
pub use form::Form;
pub use response::Response;
pub use url::Url;

use std::time::Duration;

use anyhow::{Context, Error, Result};

use transport::{Failure, Patience};

/// Sends a GET request. Any status is a response, not an error.
pub fn get(url: impl AsRef<str>) -> Result<Response> {
    start(Method::GET, url.as_ref(), HeaderMap::new(), &[], None)
}

/// Sends a POST request. To add `Content-Type` or another header, use [`send`].
pub fn post(url: impl AsRef<str>, body: impl AsRef<[u8]>) -> Result<Response> {
    start(Method::POST, url.as_ref(), HeaderMap::new(), body.as_ref(), None)
}

/// Sends any request. For one without a body, build it with `.body("")`.
pub fn send(request: Request<impl AsRef<[u8]>>) -> Result<Response> {
    let (head, body) = request.into_parts();
    start(head.method, &head.uri.to_string(), head.headers, body.as_ref(), None)
}

/// As [`send`], but gives up when the server has been silent for `patience`, before its response or
/// within the body. Use it where waiting has no other end, as in an adapter's `receive`.
pub fn send_within(request: Request<impl AsRef<[u8]>>, patience: Duration) -> Result<Response> {
    let (head, body) = request.into_parts();
    let patience = Some(Patience::of(patience));
    start(head.method, &head.uri.to_string(), head.headers, body.as_ref(), patience)
}

/// A GET as [`send_within`] sends it, that fails unless `may_visit` takes the URL and each redirect.
pub fn get_only(
    url: Url,
    patience: Duration,
    may_visit: impl Fn(&Url) -> bool,
) -> Result<Response> {
    let first = Hop { method: Method::GET, url, headers: HeaderMap::new(), body: &[] };
    redirect::follow(first, |hop| {
        anyhow::ensure!(may_visit(&hop.url), "it leads to a server that is not to be asked");
        transport::exchange(hop, Some(Patience::of(patience)))
    })
}

/// Whether a request that failed with `error` surely reached no server.
pub fn was_never_sent(error: &Error) -> bool {
    error.downcast_ref::<Failure>().is_some_and(|failure| failure.never_sent)
}

/// Whether the plugin has no grant for the request, or for where it was redirected.
pub(crate) fn was_denied(error: &Error) -> bool {
    error.downcast_ref::<Failure>().is_some_and(|failure| failure.is_denied)
}

/// One request on the way to a response.
struct Hop<'a> {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: &'a [u8],
}

fn start(
    method: Method,
    url: &str,
    headers: HeaderMap,
    body: &[u8],
    patience: Option<Patience>,
) -> Result<Response> {
    let url = Url::parse(url)
        .with_context(|| format!("{url:?} is not a full URL, such as \"https://example.com/\""))?;
    redirect::follow(Hop { method, url, headers, body }, |hop| transport::exchange(hop, patience))
}
