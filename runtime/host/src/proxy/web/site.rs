//! Sends a request to a remote server: each hop is checked, and credentials go to one origin.

use std::sync::Arc;

use plugpen_manifest::{Origin, text};
use plugpen_sandbox::{Audience, Network};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Method, Request, Response, StatusCode};
use url::Url;

use super::events::body;
use crate::proxy::fault::Fault;
use crate::proxy::filter::Filter;
use crate::proxy::oauth::Tokens;

const MAX_REDIRECTS: usize = 5;
const MAX_QUOTED_BYTES: usize = 500;

pub(crate) struct Site {
    pub url: Url,
    pub origin: Origin,
    pub network: Arc<Network>,
    /// From the manifest and its helper. They may hold secrets.
    pub headers: HeaderMap,
    /// Present unless the manifest gives other credentials.
    pub tokens: Option<Arc<Tokens>>,
    pub filter: Arc<Filter>,
}

/// A request, in a form that can be sent again.
pub(crate) struct Draft {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

impl Draft {
    pub fn new(method: Method, url: &Url) -> Self {
        Self { method, url: url.clone(), headers: HeaderMap::new(), body: None }
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    pub fn body(self, media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(body.into()), ..self }.header("content-type", media_type)
    }

    /// Follows redirects, for a body only those that keep it. `private` goes to its origin alone.
    pub async fn send(
        &self,
        network: &Network,
        audience: Audience,
        private: Option<(&Origin, &HeaderMap)>,
    ) -> Result<Response, Fault> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::new(self.method.clone(), url.clone());
            let private = private.filter(|(origin, _)| Origin::of(&url).as_ref() == Some(origin));
            *request.headers_mut() = private.map(|(_, all)| all.clone()).unwrap_or_default();
            request.headers_mut().extend(self.headers.clone());
            *request.body_mut() = self.body.clone().map(Into::into);
            let response = network.send(request, audience).await?;
            let is_moved = match response.status().as_u16() {
                301..=303 => self.body.is_none(),
                status => matches!(status, 307 | 308),
            };
            let location = response.headers().get(LOCATION).filter(|_| is_moved);
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                // What is posted to a public origin is a credential itself.
                Some(next)
                    if audience == Audience::Granted
                        || self.body.is_none()
                        || next.origin() == url.origin() =>
                {
                    url = next;
                }
                _ => return Ok(response),
            }
        }
        Err(Fault::Limit(format!("fixed limit of {MAX_REDIRECTS} redirects")))
    }
}

pub(crate) fn secret_header(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

impl Site {
    /// Sends with the credentials and `session`. A token that is turned away is renewed, once.
    pub async fn send(&self, draft: &Draft, session: HeaderMap) -> Result<Response, Fault> {
        let mut private = self.headers.clone();
        private.extend(session);
        let Some(tokens) = &self.tokens else { return self.send_as_is(draft, &private).await };
        let mut rejected = None;
        loop {
            let token = tokens.access(rejected.as_deref()).await?;
            let bearer = token.as_ref().and_then(|token| secret_header(&format!("Bearer {token}")));
            if let Some(bearer) = bearer {
                private.insert(AUTHORIZATION, bearer);
            }
            let response = self.send_as_is(draft, &private).await?;
            if response.status() != StatusCode::UNAUTHORIZED {
                return Ok(response);
            }
            rejected = Some(token.filter(|_| rejected.is_none()).ok_or(Fault::NeedsLogin)?);
        }
    }

    pub async fn send_as_is(&self, draft: &Draft, private: &HeaderMap) -> Result<Response, Fault> {
        draft.send(&self.network, Audience::Granted, Some((&self.origin, private))).await
    }

    /// Fails with the start of the body, unless the response is a success.
    pub async fn accepted(&self, response: Response) -> Result<Response, Fault> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(self.failure(status, &error_body(response).await))
    }

    pub fn failure(&self, status: StatusCode, body: &[u8]) -> Fault {
        let words = self.filter.text(String::from_utf8_lossy(body).trim().to_owned());
        let lead = if words.is_empty() { "" } else { ": " };
        Fault::Status(status.as_u16(), [lead, text::head(&words, MAX_QUOTED_BYTES)].concat())
    }
}

pub(super) async fn error_body(response: Response) -> Vec<u8> {
    body(response, 1 << 20).await.unwrap_or_default()
}
