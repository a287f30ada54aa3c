//! One request and its response, over `wasi:http`.

use std::fmt;
use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use url::Position;
use wasip2::clocks::monotonic_clock;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    self as wasi, ErrorCode, Fields, IncomingBody, IncomingResponse, OutgoingBody, OutgoingRequest,
    Scheme,
};
use wasip2::io::poll::{Pollable, poll};
use wasip2::io::streams::{InputStream, StreamError};

use super::header::CONTENT_LENGTH;
use super::{HeaderMap, HeaderName, HeaderValue, Hop, Method, Response, StatusCode, Url};
use crate::IN_SANDBOX;

/// Why a request got no response.
#[derive(Debug)]
pub(super) struct Failure {
    pub message: String,
    pub never_sent: bool,
    pub is_denied: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// How long a server may be silent.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    nanoseconds: u64,
    /// A pointer, so that only a plugin that sets a time imports the clock.
    wait: fn(&Pollable, u64) -> bool,
}

impl Patience {
    pub fn of(time: Duration) -> Self {
        Self {
            nanoseconds: time.as_nanos().try_into().unwrap_or(u64::MAX),
            wait: |event, nanoseconds| {
                poll(&[event, &monotonic_clock::subscribe_duration(nanoseconds)]).contains(&0)
            },
        }
    }

    fn ends_before(self, event: &Pollable) -> bool {
        !(self.wait)(event, self.nanoseconds)
    }
}

pub(super) fn exchange(hop: &Hop, patience: Option<Patience>) -> Result<Response> {
    ensure!(IN_SANDBOX, "a native test has no host to send a request. Use `Response::new`");
    let request = outgoing_request(hop)?;
    let body = match hop.body {
        [] => None,
        _ => Some(request.body().map_err(refused("body"))?),
    };
    let failed = |code| {
        let origin = hop.url.origin().ascii_serialization();
        let is_denied =
            matches!(code, ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited);
        let never_sent = is_denied || precedes_sending(&code);
        let message = format!("the request to {origin} failed: {}", explain(code));
        Error::new(Failure { message, never_sent, is_denied })
    };
    let pending = outgoing_handler::handle(request, None).map_err(failed)?;
    if let Some(body) = body {
        // If sending stops early, the outcome below says why: a refusal, or an answer such as 413.
        let _ = send_body(body, hop.body);
    }
    match patience {
        None => pending.subscribe().block(),
        Some(patience) if patience.ends_before(&pending.subscribe()) => {
            return Err(failed(ErrorCode::HttpResponseTimeout));
        }
        Some(_) => {}
    }
    let outcome = pending.get().and_then(Result::ok).context("the host gave no response")?;
    response(hop.url.clone(), &outcome.map_err(failed)?, patience)
}

fn outgoing_request(hop: &Hop) -> Result<OutgoingRequest> {
    let url = &hop.url;
    let scheme = match url.scheme() {
        "https" => Scheme::Https,
        "http" => Scheme::Http,
        other => bail!("a URL must start with `https://` or `http://`, not `{other}:`"),
    };
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "a URL cannot hold a user name or password. Send an `Authorization` header"
    );
    let request = OutgoingRequest::new(fields(hop)?);
    let authority = &url[Position::BeforeHost..Position::AfterPort];
    let path = &url[Position::BeforePath..Position::AfterQuery];
    if hop.method != Method::GET {
        request.set_method(&method(&hop.method)).map_err(refused("method"))?;
    }
    request.set_scheme(Some(&scheme)).map_err(refused("scheme"))?;
    request.set_authority(Some(authority)).map_err(refused("host"))?;
    request.set_path_with_query(Some(path)).map_err(refused("path"))?;
    Ok(request)
}

fn fields(hop: &Hop) -> Result<Fields> {
    let fields = Fields::new();
    for (name, value) in hop.headers.iter().filter(|(name, _)| *name != CONTENT_LENGTH) {
        (fields.append(name.as_str(), value.as_bytes()))
            .with_context(|| format!("a plugin cannot send the header `{name}`"))?;
    }
    // Without a length the body is sent in chunks, which some servers refuse.
    if !hop.body.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&hop.method) {
        fields.append(CONTENT_LENGTH.as_str(), hop.body.len().to_string().as_bytes())?;
    }
    Ok(fields)
}

fn method(method: &Method) -> wasi::Method {
    match *method {
        Method::HEAD => wasi::Method::Head,
        Method::POST => wasi::Method::Post,
        Method::PUT => wasi::Method::Put,
        Method::DELETE => wasi::Method::Delete,
        Method::OPTIONS => wasi::Method::Options,
        Method::PATCH => wasi::Method::Patch,
        _ => wasi::Method::Other(method.to_string()),
    }
}

fn send_body(body: OutgoingBody, bytes: &[u8]) -> Result<()> {
    let mut stream = body.write().map_err(refused("body"))?;
    stream.write_all(bytes)?;
    stream.blocking_flush()?;
    drop(stream);
    Ok(OutgoingBody::finish(body, None)?)
}

fn response(url: Url, incoming: &IncomingResponse, patience: Option<Patience>) -> Result<Response> {
    let headers = (incoming.headers().entries().into_iter())
        .map(|(name, value)| Ok((HeaderName::try_from(name)?, HeaderValue::try_from(value)?)))
        .collect::<Result<HeaderMap>>()?;
    let owner = incoming.consume().map_err(refused("response"))?;
    let stream = owner.stream().map_err(refused("response"))?;
    let status = StatusCode::from_u16(incoming.status())?;
    Ok(Response::new(url, status, headers, Body { stream, _owner: owner, patience }))
}

/// The stream comes first because it must be dropped before its owner.
struct Body {
    stream: InputStream,
    _owner: IncomingBody,
    patience: Option<Patience>,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.patience.is_some_and(|it| it.ends_before(&self.stream.subscribe())) {
                return Err(io::Error::other(explain(ErrorCode::ConnectionReadTimeout)));
            }
            match self.stream.blocking_read(buffer.len() as u64) {
                // To a reader, no bytes would mean the end.
                Ok(chunk) if chunk.is_empty() && !buffer.is_empty() => {}
                Ok(chunk) => return chunk.as_slice().read(buffer),
                Err(StreamError::Closed) => return Ok(0),
                Err(StreamError::LastOperationFailed(error)) => {
                    let cause = wasi::http_error_code(&error).map(explain);
                    return Err(io::Error::other(cause.unwrap_or_else(|| error.to_debug_string())));
                }
            }
        }
    }
}

fn refused(part: &'static str) -> impl Fn(()) -> Error {
    move |()| anyhow!("the host does not accept this request's {part}")
}

fn precedes_sending(code: &ErrorCode) -> bool {
    use ErrorCode::*;
    matches!(
        code,
        DnsTimeout
            | DnsError(_)
            | DestinationNotFound
            | ConnectionRefused
            | ConnectionLimitReached
            | TlsCertificateError
    )
}

fn explain(code: ErrorCode) -> String {
    use ErrorCode::*;
    let cause = match code {
        HttpRequestDenied => "the plugin is not allowed to make it",
        DestinationIpProhibited => "the address is not public, and the plugin was not granted it",
        DnsTimeout | DnsError(_) | DestinationNotFound => "the name could not be resolved",
        ConnectionRefused => "the connection was refused",
        DestinationUnavailable | DestinationIpUnroutable => "the server could not be reached",
        ConnectionTerminated | HttpResponseIncomplete => "the connection closed early",
        ConnectionTimeout
        | ConnectionReadTimeout
        | ConnectionWriteTimeout
        | HttpResponseTimeout => "the server took too long",
        ConnectionLimitReached => "the call has made too many requests",
        TlsCertificateError => "the server's certificate is not trusted",
        TlsProtocolError | TlsAlertReceived(_) => "a secure connection could not be made",
        HttpRequestBodySize(_) => "the request's body is over the limit",
        HttpResponseBodySize(_) => "the response's body is over the limit",
        HttpProtocolError => "the server's answer is not valid HTTP",
        InternalError(Some(message)) => return message,
        other => return other.to_string(),
    };
    cause.to_owned()
}
