//! Our side of a conversation with one server, over any transport.
//!
//! rmcp's client is not used. It passes each message through tasks and channels of its own and
//! through typed models, and brings an HTTP client that is outside the sandbox's address rules.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use plugpen_manifest::text;
use plugpen_sandbox::{Progress, ProgressSink};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};
use tokio::task::AbortHandle;

use super::changes::Changes;
use super::fault::{Fault, MAX_MESSAGE_BYTES};
use super::filter::Filter;
use super::lines::Outbox;
use super::message::{self, Incoming, Outgoing, response};
use super::web::{Web, stateless_headers};

/// The revision with no handshake, where each request says what `initialize` did.
pub(super) const STATELESS_REVISION: &str = "2026-07-28";
/// Room for a cause and the end of a log.
const MAX_ERROR_BYTES: usize = 16 << 10;

/// Of the other side's own requests, at once.
const MAX_SERVED: usize = 1024;

/// Answers one method for the other side.
type Service = Arc<dyn Fn(Value) -> BoxFuture<'static, Result<Value, String>> + Send + Sync>;

pub(super) enum Link {
    /// Weak, so that the input closes when the process is dropped.
    Pipe(Weak<Outbox>),
    Web(Arc<Web>),
}

pub(crate) struct Peer {
    pub(super) link: Link,
    pub filter: Arc<Filter>,
    /// The answer to `roots/list`, for a server that may know the workspace.
    pub(super) roots: Option<Value>,
    pub(super) is_stateless: AtomicBool,
    pub(super) tools_changed: Changes,
    closing: Notify,
    services: Mutex<Services>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Services {
    offered: Vec<(&'static str, Service)>,
    /// By the other side's id.
    running: Vec<(Value, AbortHandle)>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, Waiting>,
    closed: Option<Fault>,
}

struct Waiting {
    answer: oneshot::Sender<Result<Value, Fault>>,
    progress: Option<Arc<ProgressSink>>,
}

/// What a call of a tool has beyond its parameters.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    pub progress: Option<Arc<ProgressSink>>,
    /// The tool's schema, which says which arguments are repeated in headers.
    pub schema: Option<&'a serde_json::Map<String, Value>>,
}

/// Tells the server when nobody waits for an answer any more.
struct Cancel<'a> {
    peer: &'a Peer,
    id: u64,
    method: &'a str,
}

impl Drop for Cancel<'_> {
    fn drop(&mut self) {
        let Self { peer, id, method } = *self;
        // Without a session, closing the response is what cancels.
        let is_told = matches!(peer.link, Link::Web(_)) && peer.is_stateless.load(Relaxed);
        if peer.forget(id).is_some() && method != "initialize" && !is_told {
            peer.tell(&Outgoing::new(None, "notifications/cancelled", &json!({"requestId": id})));
        }
    }
}

pub(super) fn client_info() -> Value {
    json!({"name": "plugpen", "version": env!("CARGO_PKG_VERSION")})
}

impl Peer {
    pub(super) fn new(link: Link, filter: Arc<Filter>, roots: Option<Value>) -> Arc<Self> {
        let (is_stateless, tools_changed, closing, services, calls) = Default::default();
        Arc::new(Self {
            link,
            filter,
            roots,
            is_stateless,
            tools_changed,
            closing,
            services,
            calls,
        })
    }

    /// The result, as it came. Dropping the future cancels the request.
    pub async fn request(
        &self,
        method: &str,
        params: &mut Value,
        Extras { progress, schema }: Extras<'_>,
    ) -> Result<Value, Fault> {
        let (answer, mut answered) = oneshot::channel();
        let wants_progress = progress.is_some();
        let id = self.expect(Waiting { answer, progress })?;
        let _cancel = Cancel { peer: self, id, method };
        if wants_progress {
            params["_meta"]["progressToken"] = id.into();
        }
        let is_stateless = self.is_stateless.load(Relaxed);
        if is_stateless {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = STATELESS_REVISION.into();
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
        }
        let request = Outgoing::new(Some(id), method, params);
        match &self.link {
            Link::Pipe(_) => self.tell(&request),
            Link::Web(web) => {
                let headers = is_stateless.then(|| stateless_headers(&request, schema));
                let posting = web.request(self, id, &request, headers.unwrap_or_default());
                tokio::select! {
                    biased;
                    Ok(answer) = &mut answered => return answer,
                    Err(fault) = Box::pin(posting) => self.settle(id, Err(fault)),
                }
            }
        }
        answered.await.unwrap_or(Err(Fault::Expired))
    }

    /// Answers a child process's requests for `method` from now on.
    pub fn offer<Answer: Future<Output = crate::error::Result<Value>> + Send + 'static>(
        &self,
        method: &'static str,
        service: impl Fn(Value) -> Answer + Send + Sync + 'static,
    ) {
        let service: Service = Arc::new(move |params| {
            let answer = service(params);
            Box::pin(async { answer.await.map_err(|error| error.to_string()) })
        });
        let offered = &mut self.services.lock().offered;
        offered.retain(|(known, _)| *known != method);
        offered.push((method, service));
    }

    fn serve(&self, id: Value, method: &str, params: Value) {
        let services = &mut *self.services.lock();
        services.running.retain(|(_, task)| !task.is_finished());
        let service = services.offered.iter().find(|(known, _)| *known == method);
        let (Some((_, service)), Link::Pipe(input)) = (service, &self.link) else {
            let words = format!("plugpen does not offer {}", text::head(method, 100));
            return self.tell(&response(&id, Err((-32601, words))));
        };
        if services.running.len() >= MAX_SERVED {
            let words = format!("over {MAX_SERVED} requests are under way; await them first");
            return self.tell(&response(&id, Err((-32602, words))));
        }
        let (answer, input, own_id) = (service(params), input.clone(), id.clone());
        let task = tokio::spawn(async move {
            let response = response(&own_id, answer.await.map_err(|words| (-32602, words)));
            input.upgrade().inspect(|input| input.send(&response));
        });
        services.running.push((id, task.abort_handle()));
    }

    /// Whether nobody waits for an answer.
    pub fn is_idle(&self) -> bool {
        self.calls.lock().waiting.is_empty()
    }

    fn expect(&self, waiting: Waiting) -> Result<u64, Fault> {
        let mut calls = self.calls.lock();
        calls.closed.clone().map_or(Ok(()), Err)?;
        calls.last_id += 1;
        let id = calls.last_id;
        calls.waiting.insert(id, waiting);
        Ok(id)
    }

    fn forget(&self, id: u64) -> Option<Waiting> {
        self.calls.lock().waiting.remove(&id)
    }

    fn settle(&self, id: u64, answer: Result<Value, Fault>) {
        if let Some(waiting) = self.forget(id) {
            // Its caller may have gone this very moment.
            waiting.answer.send(answer).ok();
        }
    }

    pub(super) fn awaits(&self, id: u64) -> bool {
        self.calls.lock().waiting.contains_key(&id)
    }

    /// Sends without waiting. If the server has gone, whatever reads from it finds that out.
    pub(super) fn tell(&self, message: &impl Serialize) {
        match &self.link {
            Link::Pipe(input) => match input.upgrade() {
                Some(input) if input.queued_bytes() > 2 * MAX_MESSAGE_BYTES => {
                    self.close(Fault::Broken("has stopped reading its input".into()));
                }
                Some(input) => input.send(message),
                None => {}
            },
            Link::Web(web) => web.tell(message),
        }
    }

    /// Acts on a line or an event. What is no message goes to the log.
    pub(super) fn receive(&self, bytes: &[u8]) {
        match message::parse(bytes) {
            Some(messages) => messages.into_iter().for_each(|message| self.act_on(message)),
            None => self.filter.log(bytes),
        }
    }

    fn act_on(&self, Incoming { id, method, params, result, error, .. }: Incoming) {
        match (method.as_deref(), id) {
            (None, Some(id)) => {
                let answer = error.map_or(Ok(result), |error| Err(self.answered(&error)));
                self.settle(own_id(&id).unwrap_or_default(), answer);
            }
            (Some(method), Some(id)) => match (method, &self.roots) {
                ("ping", _) => self.tell(&response(&id, Ok(json!({})))),
                ("roots/list", Some(roots)) => self.tell(&response(&id, Ok(roots.clone()))),
                _ => self.serve(id, method, params),
            },
            (Some("notifications/cancelled"), None) => {
                let running = &self.services.lock().running;
                let cancelled = running.iter().find(|(id, _)| *id == params["requestId"]);
                cancelled.inspect(|(_, task)| task.abort());
            }
            (Some("notifications/progress"), None) => self.report(&params),
            (Some("notifications/tools/list_changed"), None) => self.tools_changed.announce(),
            (Some("notifications/message"), None) => {
                let data = &params["data"];
                self.filter.log(data.as_str().map_or(data.to_string(), str::to_owned).as_bytes());
            }
            (_, None) => {}
        }
    }

    fn words(&self, value: &Value) -> String {
        let words = self.filter.text(value.as_str().unwrap_or_default().to_owned());
        text::head(&words, MAX_ERROR_BYTES).to_owned()
    }

    /// The error with which `bytes` answer the request `id`.
    pub(super) fn error_in(&self, bytes: &[u8], id: u64) -> Option<Fault> {
        let mut messages = message::parse(bytes)?.into_iter();
        let answer = messages.find(|message| message.id.as_ref().and_then(own_id) == Some(id))?;
        Some(self.answered(&answer.error?))
    }

    fn answered(&self, error: &Value) -> Fault {
        let message = self.words(error.get("message").unwrap_or(error));
        Fault::Answered(error["code"].as_i64().unwrap_or_default(), message)
    }

    fn report(&self, params: &Value) {
        let id = own_id(&params["progressToken"]).unwrap_or_default();
        let sink = self.calls.lock().waiting.get(&id).and_then(|waiting| waiting.progress.clone());
        let total = params["total"].as_f64().filter(|total| *total > 0.0);
        let share = params["progress"].as_f64().zip(total).map(|(done, total)| done / total);
        let percent = share.map(|share| (share.clamp(0.0, 1.0) * 100.0) as f32);
        if let Some(sink) = sink {
            sink(Progress { message: self.words(&params["message"]), percent });
        }
    }

    /// Fails the requests that are under way.
    pub fn fail_waiting(&self, fault: &Fault) {
        for waiting in std::mem::take(&mut self.calls.lock().waiting).into_values() {
            waiting.answer.send(Err(fault.clone())).ok();
        }
    }

    /// Fails those, and every later one.
    pub fn close(&self, fault: Fault) {
        let fault = self.calls.lock().closed.get_or_insert(fault).clone();
        self.fail_waiting(&fault);
        self.closing.notify_one();
    }

    pub fn why_closed(&self) -> Option<Fault> {
        self.calls.lock().closed.clone()
    }

    /// Only one task may wait for this.
    pub async fn closed(&self) -> Fault {
        loop {
            match self.why_closed() {
                Some(fault) => return fault,
                None => self.closing.notified().await,
            }
        }
    }
}

/// Some servers give our numbers back as text. No request has the id 0.
fn own_id(id: &Value) -> Option<u64> {
    id.as_u64().or_else(|| id.as_str()?.parse().ok())
}
