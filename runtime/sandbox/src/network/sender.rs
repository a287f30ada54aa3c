//! The one path by which a guest's request leaves the host.

use std::future::{Future, ready};
use std::io;
use std::sync::Arc;

use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, TE};
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use plugpen_manifest::{Limit, Origin};
use reqwest::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::body::{Download, Traffic, Upload};
use super::connections::{Destination, causes, private_address};
use crate::reliance::add_once;
use crate::{Capabilities, Failure, Journal, Reason, Target};

/// Each open request holds a socket.
const MAX_OPEN_REQUESTS: usize = 64;

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Sending = Box<dyn Future<Output = Result<(Response<WasiBody>, Completion), Error>> + Send>;

/// The network of one call.
pub(crate) struct Sender {
    capabilities: Arc<Capabilities>,
    journal: Arc<Journal>,
    requests: u32,
    /// Made on first use. Each open request holds a reference, which is how they are counted.
    traffic: Option<Arc<Traffic>>,
}

impl WasiHttpHooks for Sender {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Sending {
        let (destination, request, traffic) = match self.admit(request) {
            Ok(admitted) => admitted,
            Err(error) => return Box::new(ready(Err(error))),
        };
        let sending =
            send(self.capabilities.clone(), self.journal.clone(), destination, request, traffic);
        let patience = options.and_then(|options| {
            Some(
                options
                    .first_byte_timeout?
                    .saturating_add(options.connect_timeout.unwrap_or_default()),
            )
        });
        Box::new(async move {
            let response = match patience {
                Some(patience) => tokio::time::timeout(patience, sending)
                    .await
                    .map_err(|_| Error::HttpResponseTimeout)?,
                None => sending.await,
            };
            Ok((response?, Box::new(ready(Ok(()))) as Completion))
        })
    }

    /// The client sets it from the URL that was checked.
    fn set_host_header(&mut self) -> bool {
        false
    }

    /// The default allocates a filter for each header.
    fn is_forbidden_header(&mut self, name: &http::HeaderName) -> bool {
        wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS.contains(name)
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 << 10
    }
}

impl Sender {
    pub fn new(capabilities: Arc<Capabilities>, journal: Arc<Journal>) -> Self {
        Self { capabilities, journal, requests: 0, traffic: None }
    }

    /// Bodies and sockets that stay open are charged to the step in which they are read.
    pub fn begin_step(&mut self) {
        self.requests = 0;
        self.traffic.iter().for_each(|traffic| traffic.begin_step());
    }

    pub(super) fn admit(
        &mut self,
        request: Request<WasiBody>,
    ) -> Result<(Destination, reqwest::Request, Arc<Traffic>), Error> {
        let Capabilities { network, limits, .. } = &*self.capabilities;
        let refuse = |target: String, reason| {
            self.journal.refuse(Target::Origin(target), reason);
            Error::HttpRequestDenied
        };
        // The origin comes from the very URL that is sent, so two parsers cannot disagree.
        let url =
            Url::parse(&request.uri().to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let origin = Origin::of(&url)
            .ok_or_else(|| refuse(url.origin().ascii_serialization(), Reason::NotHttp))?;
        network.judge(&origin).map_err(|reason| refuse(origin.to_string(), reason))?;
        // One opens a tunnel, and the others ask the server to echo the request with its secrets.
        if [Method::CONNECT.as_str(), Method::TRACE.as_str(), "TRACK"]
            .iter()
            .any(|name| request.method().as_str().eq_ignore_ascii_case(name))
        {
            return Err(refuse(origin.to_string(), Reason::NotHttp));
        }
        self.requests = self.requests.saturating_add(1);
        if self.requests > limits.get(Limit::Requests) {
            self.journal.fail(Failure::Limit(Limit::Requests, *limits));
            return Err(Error::HttpRequestDenied);
        }
        let traffic = self
            .traffic
            .get_or_insert_with(|| Arc::new(Traffic::new(*limits, self.journal.clone())));
        if Arc::strong_count(traffic) > MAX_OPEN_REQUESTS {
            return Err(Error::ConnectionLimitReached);
        }

        let (parts, body) = request.into_parts();
        let mut request = reqwest::Request::new(parts.method, url);
        *request.headers_mut() = parts.headers;
        // The client asks for the one encoding that it can undo, so bodies are seen as they are.
        request.headers_mut().remove(ACCEPT_ENCODING);
        request.headers_mut().remove(TE);
        *request.body_mut() = Upload::wrap(body, traffic);
        let mut reliance = self.journal.reliance();
        for secret in network.secrets.iter().filter(|secret| secret.origin == origin) {
            add_once(&mut reliance.secrets, &secret.name);
            secret.add_to(&mut request)?;
        }
        reliance.add_origin(&origin, &network.origins);
        let destination = network.destination(origin);
        // A name may lead to a private address only because another origin spells that out.
        if destination.origin.addresses().is_empty() {
            let spells_one = |granted: &&Origin| {
                granted.port() == destination.origin.port()
                    && granted.addresses().iter().any(|it| destination.private.contains(it))
            };
            let spelled_out = network.origins.iter().filter(spells_one);
            spelled_out.for_each(|granted| add_once(&mut reliance.origins, granted));
        }
        Ok((destination, request, traffic.clone()))
    }
}

/// Sends a request that was admitted. Nothing in the response has been scrubbed.
pub(super) async fn execute(
    capabilities: &Capabilities,
    journal: &Journal,
    destination: Destination,
    request: reqwest::Request,
) -> Result<reqwest::Response, Error> {
    let network = &capabilities.network;
    let origin = destination.origin.clone();
    // Before it is sent, so that a call stopped in mid-request still shows it.
    journal.contacts(&origin);
    network.connections.execute(destination, request).await.map_err(|error| {
        match private_address(&*error) {
            Some(address) => {
                journal
                    .refuse(Target::Origin(origin.at(address).to_string()), Reason::PrivateAddress);
                Error::DestinationIpProhibited
            }
            None => classify(&*error, |text| network.scrubbed(text)),
        }
    })
}

async fn send(
    capabilities: Arc<Capabilities>,
    journal: Arc<Journal>,
    destination: Destination,
    request: reqwest::Request,
    traffic: Arc<Traffic>,
) -> Result<Response<WasiBody>, Error> {
    let network = &capabilities.network;
    let response = execute(&capabilities, &journal, destination, request).await?;
    let (mut parts, body) = Response::<reqwest::Body>::from(response).into_parts();
    parts.extensions.clear();
    if let Some(scrubber) = &network.scrubber {
        if parts.headers.get_all(CONTENT_ENCODING).iter().any(|coding| coding != "identity") {
            return Err(Error::HttpResponseContentCoding(None));
        }
        scrubber.headers(&mut parts.headers);
    }
    Ok(Response::from_parts(
        parts,
        Download::new(body, traffic, network.scrubber.clone()).boxed_unsync(),
    ))
}

fn classify(error: &(dyn std::error::Error + 'static), scrub: impl Fn(String) -> String) -> Error {
    let known = causes(error).find_map(|cause| {
        match (cause.downcast_ref(), cause.downcast_ref().map(io::Error::kind)) {
            (Some(rustls::Error::InvalidCertificate(_)), _) => Some(Error::TlsCertificateError),
            (Some(_), _) => Some(Error::TlsProtocolError),
            (_, Some(io::ErrorKind::ConnectionRefused)) => Some(Error::ConnectionRefused),
            (_, Some(io::ErrorKind::ConnectionReset)) => Some(Error::ConnectionTerminated),
            (_, Some(io::ErrorKind::TimedOut)) => Some(Error::ConnectionTimeout),
            _ => None,
        }
    });
    known.unwrap_or_else(|| {
        Error::InternalError(causes(error).last().map(|cause| scrub(cause.to_string())))
    })
}
