//! The sessions that requests name. One that was closed is opened again by its next request.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::http::request::Parts;
use futures_util::future::join_all;
use parking_lot::Mutex;
use plugpen_host::Host;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::handler::Handler;
use crate::http::{MAX_BODY_BYTES, Refusal};

const HEADER: &str = "plugpen-session";
/// Each may have child processes of its own.
const MAX_SESSIONS: usize = 256;
const MAX_IDLE: Duration = Duration::from_secs(30 * 60);
const IDLE_CHECK: Duration = Duration::from_secs(60);

pub(super) struct Session {
    pub host: Host,
    pub handler: Arc<Handler>,
    pub rmcp: StreamableHttpService<Arc<Handler>, NeverSessionManager>,
    watching: Mutex<JoinSet<()>>,
}

impl Session {
    fn new(host: Host) -> Arc<Self> {
        let ((changed, changes), mut watching) = (watch::channel(()), JoinSet::new());
        watching.spawn(host.watch(move || changed.send_replace(())));
        let handler = Arc::new(Handler::shared(host.clone(), changes));
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            // The gate has checked it.
            .disable_allowed_hosts();
        let same = handler.clone();
        let rmcp = StreamableHttpService::new(move || Ok(same.clone()), Arc::default(), config);
        Arc::new(Self { host, handler, rmcp, watching: Mutex::new(watching) })
    }
}

struct Named {
    session: Arc<Session>,
    last_used: Instant,
}

impl Named {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.session) > 1
    }

    async fn close(self) {
        self.session.host.shut_down().await;
    }
}

pub(super) struct Sessions {
    /// The server's own, for requests that name none.
    unnamed: Arc<Session>,
    named: Mutex<HashMap<String, Named>>,
    is_stopping: AtomicBool,
}

impl Sessions {
    pub fn new(host: Host) -> Self {
        Self { unnamed: Session::new(host), named: Mutex::default(), is_stopping: false.into() }
    }

    pub fn host(&self) -> &Host {
        &self.unnamed.host
    }

    pub fn of(&self, head: &Parts) -> Result<Arc<Session>, Refusal> {
        let invalid = |problem: &dyn std::fmt::Display| {
            Refusal::new(StatusCode::BAD_REQUEST, format!("Plugpen-Session: {problem}"))
        };
        let name = match head.headers.get_all(HEADER).iter().collect::<Vec<_>>()[..] {
            [] => return Ok(self.unnamed.clone()),
            [name] => str::from_utf8(name.as_bytes()).map_err(|error| invalid(&error))?,
            _ => return Err(invalid(&"send the header once")),
        };
        let (mut named, last_used) = (self.named.lock(), Instant::now());
        if let Some(known) = named.get_mut(name) {
            known.last_used = last_used;
            return Ok(known.session.clone());
        }
        let host = self.host().for_session(name).map_err(|error| invalid(&error))?;
        if named.len() >= MAX_SESSIONS {
            let idle = named.iter().filter(|(_, known)| !known.is_in_use());
            let oldest =
                idle.min_by_key(|(_, known)| known.last_used).map(|(name, _)| name.clone());
            let oldest = oldest.and_then(|name| named.remove(&name)).ok_or_else(|| {
                let message =
                    format!("{MAX_SESSIONS} sessions, the fixed limit, are in use; retry");
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
            })?;
            tokio::spawn(oldest.close());
        }
        let session = Session::new(host);
        if self.is_stopping.load(Relaxed) {
            session.watching.lock().abort_all();
        }
        named.insert(name.into(), Named { session: session.clone(), last_used });
        Ok(session)
    }

    /// Never returns.
    pub async fn close_idle(&self) {
        loop {
            tokio::time::sleep(IDLE_CHECK).await;
            self.close(|known| {
                if known.is_in_use() {
                    known.last_used = Instant::now();
                }
                known.last_used.elapsed() > MAX_IDLE
            })
            .await;
        }
    }

    /// Ends the streams of notifications, which would otherwise hold up a stop.
    pub fn end_streams(&self) {
        let named = self.named.lock();
        self.is_stopping.store(true, Relaxed);
        let sessions = named.values().map(|known| &known.session).chain([&self.unnamed]);
        sessions.for_each(|session| session.watching.lock().abort_all());
    }

    pub async fn close_all(&self) {
        self.close(|_| true).await;
    }

    async fn close(&self, is_due: impl Fn(&mut Named) -> bool) {
        let due: Vec<_> = self.named.lock().extract_if(|_, known| is_due(known)).collect();
        join_all(due.into_iter().map(|(_, known)| known.close())).await;
    }
}
