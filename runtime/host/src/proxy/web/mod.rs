//! A server on the network: streamable HTTP, and the older transport of server-sent events.

mod events;
mod site;
mod stateless;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, Response, StatusCode};
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use url::Url;

pub(super) use self::events::body;
use self::events::{Events, Position};
use self::site::error_body;
pub(super) use self::site::{Draft, Site, secret_header};
pub(super) use self::stateless::stateless_headers;
use super::fault::{Fault, MAX_MESSAGE_BYTES};
use super::peer::Peer;

const SESSION: &str = "mcp-session-id";
/// The words of the SDK's example. Some copies of it add the request's id, which they have not run.
const UNKNOWN_SESSION: &str = "bad request: no valid session id";
const EVENT_STREAM: &str = "text/event-stream";
/// How long a request goes on that nobody waits for.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(10);
/// A server that asks faster than it takes our answers gets no more of them.
const MAX_BACKGROUND_REQUESTS: usize = 64;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Web {
    site: Arc<Site>,
    /// Where the older transport takes messages. Its answers come on one long stream.
    endpoint: Option<Url>,
    /// The session's id and revision.
    session: Mutex<HeaderMap>,
    background: Arc<Semaphore>,
}

/// The one long stream of the older transport.
pub(super) struct Stream(Response, Events);

impl Web {
    pub fn new(site: Arc<Site>, endpoint: Option<Url>) -> Arc<Self> {
        let background = Arc::new(Semaphore::new(MAX_BACKGROUND_REQUESTS));
        Arc::new(Self { site, endpoint, session: Mutex::default(), background })
    }

    /// Opens the older transport, whose first event says where to post.
    pub async fn open_stream(site: Arc<Site>) -> Result<(Arc<Self>, Stream), Fault> {
        let mut response = Self::new(site.clone(), None).get(&Position::default()).await?;
        let mut events = Events::new(Position::default());
        while let Some(event) = events.next(&mut response).await? {
            if event.name == "endpoint"
                && let Ok(url) = response.url().join(String::from_utf8_lossy(&event.data).trim())
            {
                return Ok((Self::new(site, Some(url)), Stream(response, events)));
            }
        }
        Err(Fault::Broken("ended its event stream without naming an endpoint".into()))
    }

    pub fn agree_on(&self, revision: &str) {
        if let Ok(revision) = revision.parse() {
            self.session.lock().insert("mcp-protocol-version", revision);
        }
    }

    async fn send(&self, draft: Draft) -> Result<Response, Fault> {
        self.send_for(draft, None).await
    }

    /// `asker` is who waits for an answer, with the id of the request.
    async fn send_for(&self, draft: Draft, asker: Option<(&Peer, u64)>) -> Result<Response, Fault> {
        let session = self.session.lock().clone();
        let has_session = session.contains_key(SESSION);
        let response = self.site.send(&draft, session).await?;
        match (response.status(), response.headers().get(SESSION)) {
            (StatusCode::NOT_FOUND, _) if has_session => return Err(Fault::Expired),
            (status, Some(id)) if status.is_success() && !has_session => {
                self.session.lock().insert(SESSION, id.clone());
            }
            _ => {}
        }
        if !has_session || response.status() != StatusCode::BAD_REQUEST {
            return self.site.accepted(response).await;
        }
        let body = error_body(response).await;
        let words = String::from_utf8_lossy(&body).to_ascii_lowercase();
        Err(match asker.and_then(|(peer, id)| peer.error_in(&body, id)) {
            Some(answer) if !words.contains(UNKNOWN_SESSION) => answer,
            // Many servers say it this way, after an example that came with the SDK.
            _ if words.contains("session") => Fault::Expired,
            _ => self.site.failure(StatusCode::BAD_REQUEST, &body),
        })
    }

    async fn get(&self, position: &Position) -> Result<Response, Fault> {
        let mut draft = Draft::new(Method::GET, &self.site.url).header("accept", EVENT_STREAM);
        if let Some(id) = position.last_id.as_ref().and_then(|id| id.parse().ok()) {
            draft.headers.insert("last-event-id", id);
        }
        self.send(draft).await
    }

    pub fn draft(&self, message: &impl Serialize) -> Draft {
        Draft::new(Method::POST, self.endpoint.as_ref().unwrap_or(&self.site.url))
            .header("accept", "application/json, text/event-stream")
            .body("application/json", serde_json::to_vec(message).unwrap_or_default())
    }

    /// Posts a notification, and waits until it is accepted.
    pub async fn notify(&self, message: &impl Serialize) -> Result<(), Fault> {
        self.send(self.draft(message)).await.map(finish)
    }

    /// Posts what has no answer, in the background.
    pub fn tell(self: &Arc<Self>, message: &impl Serialize) {
        self.send_later(self.draft(message));
    }

    pub fn end_session(self: &Arc<Self>) {
        if self.session.lock().contains_key(SESSION) {
            self.send_later(Draft::new(Method::DELETE, &self.site.url));
        }
    }

    fn send_later(self: &Arc<Self>, draft: Draft) {
        let (web, turn) = (self.clone(), self.background.clone().try_acquire_owned());
        if let (Ok(runtime), Ok(turn)) = (Handle::try_current(), turn) {
            runtime.spawn(timeout_in_task(async move {
                web.send(draft).await.map(finish).ok();
                drop(turn);
            }));
        }
    }

    /// Posts the request `id`, and hands `peer` what comes back until that holds its answer.
    pub async fn request(
        &self,
        peer: &Peer,
        id: u64,
        request: &impl Serialize,
        headers: HeaderMap,
    ) -> Result<(), Fault> {
        let mut draft = self.draft(request);
        draft.headers.extend(headers);
        let mut response = self.send_for(draft, Some((peer, id))).await?;
        let unanswered = || Fault::Broken("closed the connection without an answer".into());
        if self.endpoint.is_some() || response.status() == StatusCode::ACCEPTED {
            finish(response);
            return Ok(());
        } else if !is_event_stream(&response) {
            peer.receive(&body(response, MAX_MESSAGE_BYTES).await?);
            let not_mcp = || Fault::Broken("answered with something other than MCP".into());
            return if peer.awaits(id) { Err(not_mcp()) } else { Ok(()) };
        }
        let mut position = Position::default();
        loop {
            let mut events = Events::new(position);
            while let Some(event) = events.next(&mut response).await? {
                peer.receive(&event.data);
                if !peer.awaits(id) {
                    finish(response);
                    return Ok(());
                }
            }
            position = events.position;
            position.last_id.as_ref().ok_or_else(unanswered)?;
            sleep(position.retry.unwrap_or(USUAL_PAUSE).max(SHORTEST_PAUSE)).await;
            // The request has been read, so no failure here may lead to its being sent again.
            response = self.get(&position).await.map_err(|_| unanswered())?;
        }
    }

    /// Hears what the server says unasked, for as long as it offers a stream for that.
    pub async fn listen(self: Arc<Self>, peer: Arc<Peer>) {
        let (mut position, mut pause) = (Position::default(), USUAL_PAUSE);
        loop {
            let opened = Instant::now();
            match self.get(&position).await {
                Ok(response) if is_event_stream(&response) => {
                    let mut stream = Stream(response, Events::new(position));
                    stream.relay(&peer).await.ok();
                    position = stream.1.position;
                }
                Err(Fault::Broken(_) | Fault::Status(500.., _)) => {}
                _ => return,
            }
            pause =
                if opened.elapsed() > pause { USUAL_PAUSE } else { LONGEST_PAUSE.min(2 * pause) };
            sleep(pause.max(position.retry.unwrap_or_default())).await;
        }
    }
}

impl Stream {
    async fn relay(&mut self, peer: &Peer) -> Result<(), Fault> {
        while let Some(event) = self.1.next(&mut self.0).await? {
            if matches!(event.name.as_str(), "" | "message") {
                peer.receive(&event.data);
            }
        }
        Ok(())
    }

    /// The conversation ends with the stream.
    pub async fn attend(mut self, peer: Arc<Peer>) {
        let fault = self.relay(&peer).await.err();
        peer.close(fault.unwrap_or(Fault::Broken("has closed its event stream".into())));
    }
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    media_type.is_some_and(|name| name.to_ascii_lowercase().starts_with(EVENT_STREAM))
}

/// A connection is kept for the next request only if its body is read to the end.
fn finish(response: Response) {
    tokio::spawn(timeout(USUAL_PAUSE, body(response, 1 << 20)));
}

/// The timer is made on first poll, since a runtime that is shutting down has none.
async fn timeout_in_task(work: impl Future<Output = ()>) {
    timeout(BACKGROUND_PATIENCE, work).await.ok();
}
