//! The `websocket` import. A handshake is one more request through the `Sender`, so it is under
//! every rule of HTTP, and frames are metered and scrubbed as bodies are.

mod wire;

use std::sync::Arc;
use std::time::Duration;

use http::header::{
    CONNECTION, CONTENT_LENGTH, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_EXTENSIONS, SEC_WEBSOCKET_KEY,
    SEC_WEBSOCKET_VERSION, UPGRADE,
};
use http::{HeaderName, HeaderValue, Request, StatusCode};
use reqwest::{Upgraded, Url};
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use wasmtime::component::Resource;
use wasmtime_wasi_http::{DEFAULT_FORBIDDEN_HEADERS, Error, WasiBody};

use self::wire::{PATIENCE, Wire};
use super::Scrubber;
use super::body::Traffic;
use super::sender::execute;
use crate::linker::extras::plugpen::plugin::websocket::{Frame, Host, HostSocket, SocketError};
use crate::state::{MAX_HEADER_BYTES, State};

/// Each may hold a whole message in the host's memory.
const MAX_SOCKETS: usize = 8;
/// What servers accept.
const MAX_HEADERS: usize = 100;

/// An open socket.
pub struct Socket {
    wire: Wire<Upgraded>,
    traffic: Arc<Traffic>,
}

fn failed(words: impl ToString) -> SocketError {
    SocketError::Failed(words.to_string())
}

impl From<Error> for SocketError {
    fn from(error: Error) -> Self {
        match error {
            Error::HttpRequestDenied | Error::DestinationIpProhibited => Self::Denied,
            other => failed(other),
        }
    }
}

impl Frame {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

fn handshake(
    url: &str,
    headers: Vec<(String, String)>,
    key: &str,
) -> Result<Request<WasiBody>, SocketError> {
    let bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    if headers.len() > MAX_HEADERS || url.len() + bytes > MAX_HEADER_BYTES {
        let kib = MAX_HEADER_BYTES >> 10;
        return Err(failed(format!("a handshake may have {MAX_HEADERS} headers and {kib} KiB")));
    }
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "ws" | "wss"));
    let url = url.ok_or_else(|| failed("the address must be a ws:// or wss:// URL"))?;
    let mut request = Request::get(url.as_str().replacen("ws", "http", 1))
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, "13")
        .header(SEC_WEBSOCKET_KEY, key);
    // An extension such as compression would hide a secret from the scrubber.
    let ours = [SEC_WEBSOCKET_VERSION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_EXTENSIONS, CONTENT_LENGTH];
    for (name, value) in headers {
        let known = HeaderName::try_from(&name).ok();
        let free = known.filter(|it| !ours.contains(it) && !DEFAULT_FORBIDDEN_HEADERS.contains(it));
        let (name, value) = free.zip(HeaderValue::try_from(value).ok()).ok_or_else(|| {
            failed(format!("the header {name:?} is not valid, or is the host's to set"))
        })?;
        request = request.header(name, value);
    }
    request.body(WasiBody::default()).map_err(failed)
}

impl State {
    async fn open_socket(
        &mut self,
        url: &str,
        headers: Vec<(String, String)>,
    ) -> Result<Socket, SocketError> {
        if self.sockets >= MAX_SOCKETS {
            return Err(failed(format!("{MAX_SOCKETS} sockets are open already; drop one first")));
        }
        let key = generate_key();
        let (destination, request, traffic) = self.sender.admit(handshake(url, headers, &key)?)?;
        let (capabilities, journal) = (&self.capabilities, &self.journal);
        let upgrading = async {
            let response = execute(capabilities, journal, destination, request).await?;
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                return Err(SocketError::Rejected(response.status().as_u16()));
            }
            let accept = derive_accept_key(key.as_bytes());
            let headers = response.headers();
            let agrees = headers.get(SEC_WEBSOCKET_ACCEPT).is_some_and(|given| *given == *accept)
                && !headers.contains_key(SEC_WEBSOCKET_EXTENSIONS);
            // The cause is left out, as it may quote the URL with its secret.
            let upgraded = response.upgrade().await.ok().filter(|_| agrees);
            upgraded.ok_or_else(|| failed("the server's answer is not a WebSocket handshake"))
        };
        let upgraded = tokio::time::timeout(PATIENCE, upgrading).await.map_err(|_| {
            failed(format!("the server did not answer the handshake in {} s", PATIENCE.as_secs()))
        })??;
        Ok(Socket { wire: Wire::open(upgraded, PATIENCE, traffic.clone()).await, traffic })
    }

    /// Counts `frames` against the limit on transfer, and says whether they fit.
    async fn charge(&mut self, traffic: Arc<Traffic>, frames: &[Frame]) -> Result<(), SocketError> {
        let bytes: usize = frames.iter().map(|frame| frame.bytes().len()).sum();
        if bytes > Scrubber::EVENT_LOOP_BYTES {
            self.lane.leave_event_loop().await;
        }
        traffic.charge(bytes).then_some(()).ok_or_else(|| failed("the transfer limit is used up"))
    }
}

impl Host for State {}

impl HostSocket for State {
    async fn connect(
        &mut self,
        url: String,
        headers: Vec<(String, String)>,
    ) -> wasmtime::Result<Result<Resource<Socket>, SocketError>> {
        Ok(match self.open_socket(&url, headers).await {
            Ok(socket) => {
                self.sockets += 1;
                Ok(self.table.push(socket)?)
            }
            Err(error) => Err(error),
        })
    }

    async fn send(
        &mut self,
        socket: Resource<Socket>,
        frame: Frame,
    ) -> wasmtime::Result<Result<(), SocketError>> {
        let traffic = self.table.get(&socket)?.traffic.clone();
        Ok(match self.charge(traffic, std::slice::from_ref(&frame)).await {
            Ok(()) => self.table.get_mut(&socket)?.wire.send(frame).await,
            Err(error) => Err(error),
        })
    }

    async fn receive(
        &mut self,
        socket: Resource<Socket>,
        timeout_ms: Option<u32>,
    ) -> wasmtime::Result<Result<Vec<Frame>, SocketError>> {
        let Socket { wire, traffic } = self.table.get_mut(&socket)?;
        let traffic = traffic.clone();
        let timeout = timeout_ms.map_or(Duration::MAX, |ms| Duration::from_millis(ms.into()));
        let frames = match tokio::time::timeout(timeout, wire.receive()).await {
            Ok(Ok(frames)) => frames,
            Ok(Err(error)) => return Ok(Err(error)),
            Err(_) => Vec::new(),
        };
        let charged = self.charge(traffic, &frames).await;
        let network = &self.capabilities.network;
        let scrubbed = frames.into_iter().map(|frame| match frame {
            Frame::Text(text) => Frame::Text(network.scrubbed(text)),
            Frame::Binary(bytes) => Frame::Binary(network.scrubbed_bytes(bytes)),
        });
        Ok(charged.map(|()| scrubbed.collect()))
    }

    fn drop(&mut self, socket: Resource<Socket>) -> wasmtime::Result<()> {
        self.table.delete(socket)?;
        self.sockets -= 1;
        Ok(())
    }
}
