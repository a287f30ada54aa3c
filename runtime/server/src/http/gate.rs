//! The checks on every request, before any route sees it.

use std::net::IpAddr;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::{AUTHORIZATION, AsHeaderName, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};

use super::Token;

/// Far more than a model can write in one call.
pub(crate) const MAX_BODY_BYTES: usize = 16 << 20;
/// For a request's head, and again for its body. An idle connection is closed after it too.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// A body gets one more second for each of these in its declared length.
const BYTES_A_SECOND: u64 = 256 << 10;

pub(crate) struct Gate {
    pub token: Token,
    /// Names that the server goes by, besides `localhost` and the address that was connected to.
    pub names: Vec<String>,
    /// `GET /?token=...` is let in too, since a link cannot carry a header.
    pub opens_by_link: bool,
}

pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl Gate {
    /// The whole body of a request that came in at `local`. Nothing is read for a stranger.
    pub(super) async fn admit(
        &self,
        head: &Parts,
        body: Incoming,
        local: IpAddr,
    ) -> Result<Bytes, Refusal> {
        self.check(head, local)?;
        let too_large = || {
            let limit = MAX_BODY_BYTES >> 20;
            let message = format!("the body is over the fixed limit of {limit} MiB");
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
        };
        let declared = body.size_hint().lower();
        if declared > MAX_BODY_BYTES as u64 {
            return Err(too_large());
        }
        let patience = PATIENCE + Duration::from_secs(declared / BYTES_A_SECOND);
        match tokio::time::timeout(patience, Limited::new(body, MAX_BODY_BYTES).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(error)) => Err(Refusal::new(StatusCode::BAD_REQUEST, error.to_string())),
            Err(_) => {
                let message = format!("the body did not arrive within {} s", patience.as_secs());
                Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, message))
            }
        }
    }

    fn check(&self, head: &Parts, local: IpAddr) -> Result<(), Refusal> {
        let forbidden = |message| Refusal::new(StatusCode::FORBIDDEN, message);
        let is_target = |host: &&str| head.uri.authority().is_none_or(|target| target == host);
        let host = only(head, HOST).filter(is_target).filter(|host| self.goes_by(host, local));
        let host = host.ok_or_else(|| forbidden("the Host header is not a name of this server"))?;
        let is_own = |origin: &str| {
            let site = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            site.is_some_and(|site| site.eq_ignore_ascii_case(host))
        };
        if head.headers.contains_key(ORIGIN) && !only(head, ORIGIN).is_some_and(is_own) {
            return Err(forbidden("pages of another origin may not use this server"));
        }
        if !self.shown_token(head).is_some_and(|token| self.token.is(token)) {
            let message = "send this server's token in the header `Authorization: Bearer TOKEN`";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, message));
        }
        Ok(())
    }

    /// Any port will do, since a tunnel or a load balancer changes it.
    fn goes_by(&self, host: &str, local: IpAddr) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
            return false;
        };
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut names = self.names.iter().map(String::as_str).chain(["localhost"]);
        address.is_ok_and(|address| address.is_loopback() || address == local.to_canonical())
            || names.any(|known| known.eq_ignore_ascii_case(name))
    }

    fn shown_token<'a>(&self, head: &'a Parts) -> Option<&'a str> {
        let bearer = only(head, AUTHORIZATION).and_then(|value| value.split_once(' '));
        match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, token)) => Some(token.trim_start()),
            None if self.opens_by_link && head.method == Method::GET && head.uri.path() == "/" => {
                head.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("token="))
            }
            None => None,
        }
    }
}

/// A header's text, unless it is missing or repeated.
pub(crate) fn only(head: &Parts, name: impl AsHeaderName) -> Option<&str> {
    let mut values = head.headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
