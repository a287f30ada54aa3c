//! The server that stands in for the whole network during one case, and gives its canned replies.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::{SinkExt, StreamExt};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use plugpen_host::authoring::STAND_IN_URL;
use tokio::net::UnixListener;
use tokio::task::JoinSet;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use url::Url;

use super::expect::lacking;
use super::file::{Frame, Reply};

type Answer = Response<Full<Bytes>>;

/// It stops when it is dropped.
pub(super) struct StandIn {
    script: Arc<Mutex<Script>>,
    _serving: JoinSet<()>,
}

#[derive(Default)]
struct Script {
    exchanges: Vec<Exchange>,
    problems: Vec<String>,
}

struct Exchange {
    reply: Reply,
    /// Taken by the first request that it fits.
    answer: Option<Answer>,
    /// That request's body, or the frames that its socket has sent.
    received: String,
}

impl StandIn {
    pub fn start(socket: &Path, replies: &[Reply], project: &Path) -> Result<Self> {
        let exchanges = replies.iter().map(|reply| {
            let answer =
                canned(reply, project).with_context(|| format!("the reply for {}", reply.url))?;
            Ok(Exchange { reply: reply.clone(), answer: Some(answer), received: String::new() })
        });
        let script = Script { exchanges: exchanges.collect::<Result<_>>()?, problems: Vec::new() };
        let (script, mut serving) = (Arc::new(Mutex::new(script)), JoinSet::new());
        let listener =
            UnixListener::bind(socket).context("cannot listen for the plugin's requests")?;
        serving.spawn(serve(listener, script.clone()));
        Ok(Self { script, _serving: serving })
    }

    /// The requests that had no reply or were not as expected, and the replies that were not asked for.
    pub fn problems(&self) -> Vec<String> {
        let Script { exchanges, mut problems } = std::mem::take(&mut *self.script.lock());
        for Exchange { reply: Reply { url, request_contains, .. }, answer, received } in exchanges {
            match answer {
                Some(_) => problems.push(format!("no request came for {url}")),
                None => problems.extend(lacking(
                    &format!("the request to {url}"),
                    &received,
                    &request_contains,
                )),
            }
        }
        problems
    }
}

fn canned(reply: &Reply, project: &Path) -> Result<Answer> {
    let mut answer = Response::builder().status(reply.status.unwrap_or(200));
    for (name, value) in &reply.headers {
        answer = answer.header(name, value);
    }
    let body = reply.body.as_ref().map(|body| body.bytes(project)).transpose()?;
    Ok(answer.body(body.unwrap_or_default().into())?)
}

async fn serve(listener: UnixListener, script: Arc<Mutex<Script>>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let script = script.clone();
        let service = service_fn(move |request| answer(script.clone(), request));
        let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        connections.spawn(connection.with_upgrades());
    }
}

async fn answer(
    script: Arc<Mutex<Script>>,
    request: Request<Incoming>,
) -> Result<Answer, Infallible> {
    Ok(try_to_answer(&script, request).await.unwrap_or_else(|problem| {
        script.lock().problems.push(format!("{problem:#}"));
        let mut answer = Answer::default();
        *answer.status_mut() = StatusCode::NOT_IMPLEMENTED;
        answer
    }))
}

async fn try_to_answer(
    script: &Arc<Mutex<Script>>,
    mut request: Request<Incoming>,
) -> Result<Answer> {
    let upgrade = hyper::upgrade::on(&mut request);
    let (head, body) = request.into_parts();
    let url: Url =
        head.headers.get(STAND_IN_URL).context("a request has no URL")?.to_str()?.parse()?;
    let body = body.collect().await?.to_bytes();

    let Script { exchanges, problems } = &mut *script.lock();
    let found = exchanges.iter_mut().enumerate().find_map(|(index, exchange)| {
        let answer = exchange.answer.take_if(|_| exchange.reply.fits(&head.method, &url))?;
        Some((index, exchange, answer))
    });
    let (index, Exchange { reply, received, .. }, answer) = found.with_context(|| {
        format!("{} {url} has no reply left; add one under `http`", head.method)
    })?;
    *received = String::from_utf8_lossy(&body).into_owned();
    for (name, expected) in &reply.request_headers {
        let sent = head.headers.get(name.as_str());
        if sent.is_none_or(|sent| sent != expected) {
            let sent = sent.map_or("missing".into(), |sent| format!("{sent:?}"));
            problems.push(format!("the header {name} to {url} is {sent}, not {expected:?}"));
        }
    }
    let Some(frames) = reply.frames.clone() else { return Ok(answer) };
    let key = head.headers.get(SEC_WEBSOCKET_KEY);
    let key =
        key.with_context(|| format!("{url} has frames, but got a request that is no WebSocket's"))?;
    tokio::spawn(talk(upgrade, frames, script.clone(), index));
    let accepted = Response::builder()
        .status(StatusCode::SWITCHING_PROTOCOLS)
        .header(CONNECTION, "upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()));
    Ok(accepted.body(Full::default())?)
}

/// Ends when the plugin closes the socket, as it does at the end of its case.
async fn talk(
    upgrade: OnUpgrade,
    frames: Vec<Frame>,
    script: Arc<Mutex<Script>>,
    index: usize,
) -> Result<()> {
    let stream = TokioIo::new(upgrade.await?);
    let mut socket = WebSocketStream::from_raw_socket(stream, Role::Server, None).await;
    let mut frames = frames.into_iter().peekable();
    let mut heard = None::<String>;
    loop {
        let mut is_due = |frame: &Frame| match frame {
            Frame::AtOnce(_) => true,
            Frame::Answer { after, .. } => heard.take_if(|it| it.contains(after)).is_some(),
        };
        while let Some(Frame::AtOnce(text) | Frame::Answer { text, .. }) =
            frames.next_if(&mut is_due)
        {
            socket.send(text.into()).await?;
        }
        let Some(frame) = socket.next().await.transpose()? else { return Ok(()) };
        let text = heard.insert(String::from_utf8_lossy(&frame.into_data()).into_owned());
        if let Some(exchange) = script.lock().exchanges.get_mut(index) {
            exchange.received += text;
        }
    }
}

impl Reply {
    /// A reply that names no method or no query fits any, and a last `*` stands for any rest of a path.
    fn fits(&self, method: &Method, url: &Url) -> bool {
        // A WebSocket's handshake is an HTTP request.
        let is_secure = |url: &Url| matches!(url.scheme(), "https" | "wss");
        let wanted = &self.url;
        let has_path = match wanted.path().strip_suffix('*') {
            Some(start) => url.path().starts_with(start),
            None => url.path() == wanted.path(),
        };
        self.method.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(method.as_str()))
            && (is_secure(wanted), wanted.host(), wanted.port())
                == (is_secure(url), url.host(), url.port())
            && has_path
            && (wanted.query().is_none() || wanted.query_pairs().eq(url.query_pairs()))
    }
}
