//! Opens a transport, and agrees with the server on a revision of the protocol.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;
use tokio::task::JoinSet;

use super::child::Process;
use super::fault::Fault;
use super::filter::Filter;
use super::message::Outgoing;
use super::peer::{Extras, Link, Peer, client_info};
use super::plan::Way;
use super::stdio;
use super::web::{Site, Web};

/// The newest that begins with `initialize`. For tools, every older one that a server may answer
/// with is the same.
const REVISION: &str = "2025-11-25";

/// Dropping it ends the conversation, and the process if there is one.
pub(super) struct Connection {
    pub peer: Arc<Peer>,
    listeners: JoinSet<()>,
    _process: Option<Process>,
}

impl Connection {
    pub async fn open(way: Way, filter: Arc<Filter>) -> Result<Self, Fault> {
        match way {
            Way::Program(command, roots) => {
                let (peer, process) = stdio::start(*command, filter, Some(roots))?;
                Self { peer, listeners: JoinSet::new(), _process: Some(process) }.greet(false).await
            }
            Way::Remote(visit) if visit.is_sse => Self::by_sse(visit.site().await?.into()).await,
            Way::Remote(visit) => {
                let site = Arc::new(visit.site().await?);
                match Self::over(Web::new(site.clone(), None), filter).greet(true).await {
                    // MCP's own way to find out that a server has only the older transport.
                    Err(fault @ Fault::Status(400 | 404 | 405, _)) => {
                        Self::by_sse(site).await.or(Err(fault))
                    }
                    greeted => greeted,
                }
            }
        }
    }

    fn over(web: Arc<Web>, filter: Arc<Filter>) -> Self {
        let peer = Peer::new(Link::Web(web), filter, None);
        Self { peer, listeners: JoinSet::new(), _process: None }
    }

    async fn by_sse(site: Arc<Site>) -> Result<Self, Fault> {
        let (web, stream) = Web::open_stream(site.clone()).await?;
        let mut connection = Self::over(web, site.filter.clone());
        connection.listeners.spawn(stream.attend(connection.peer.clone()));
        connection.greet(false).await
    }

    async fn greet(mut self, needs_listener: bool) -> Result<Self, Fault> {
        let peer = self.peer.clone();
        let capabilities = if peer.roots.is_some() { json!({"roots": {}}) } else { json!({}) };
        let mut params = json!({"protocolVersion": REVISION, "capabilities": capabilities, "clientInfo": client_info()});
        let greeting = match peer.request("initialize", &mut params, Extras::default()).await {
            Err(fault @ (Fault::Answered(..) | Fault::Status(400 | 404, _))) => {
                return self.greet_stateless().await.or(Err(fault));
            }
            greeting => greeting?,
        };
        let empty = json!({});
        let initialized = Outgoing::new(None, "notifications/initialized", &empty);
        match &peer.link {
            Link::Pipe(_) => peer.tell(&initialized),
            Link::Web(web) => {
                web.agree_on(greeting["protocolVersion"].as_str().unwrap_or(REVISION));
                web.notify(&initialized).await?;
                if needs_listener {
                    self.listeners.spawn(web.clone().listen(peer.clone()));
                }
            }
        }
        Ok(self)
    }

    async fn greet_stateless(mut self) -> Result<Self, Fault> {
        let peer = self.peer.clone();
        peer.is_stateless.store(true, Relaxed);
        let found = peer.request("server/discover", &mut json!({}), Extras::default()).await?;
        if found["capabilities"]["tools"]["listChanged"] == true {
            self.listeners.spawn(async move {
                let mut params = json!({"notifications": {"toolsListChanged": true}});
                // When it ends, changes are seen at the next start.
                peer.request("subscriptions/listen", &mut params, Extras::default()).await.ok();
            });
        }
        Ok(self)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Link::Web(web) = &self.peer.link {
            web.end_session();
        }
    }
}
