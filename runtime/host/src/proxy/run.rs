//! One life of a server: a task that starts it, keeps its list current, and owns all that it needs.

use std::sync::Arc;
use std::time::Duration;

use plugpen_manifest::McpServer;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::connection::Connection;
use super::fault::Fault;
use super::gate::Gate;
use super::memory::Memory;
use super::peer::{Extras, Peer};
use super::plan::Plan;
use super::server::Server;
use super::tools::List;
use crate::audit::Witness;
use crate::error::Result;
use crate::package::Digest;

const MAX_PAGES: usize = 200;
const MAX_LIST_BYTES: usize = 16 << 20;
const METHOD_NOT_FOUND: i64 = -32601;

type Started = Option<Result<Arc<Peer>, Fault>>;

/// Dropping it stops the server, so each call holds it.
pub(crate) struct Run {
    pub(super) settings: Vec<(String, String)>,
    started: watch::Receiver<Started>,
    task: AbortHandle,
}

#[derive(Clone)]
struct Lister {
    spec: Arc<McpServer>,
    memory: Arc<Memory>,
    gate: Arc<Gate>,
    witness: Witness,
    patience: Duration,
    fix: &'static str,
}

impl Run {
    pub(super) fn start(server: &Server, plan: Plan, settings: Vec<(String, String)>) -> Self {
        let (announce, started) = watch::channel(None);
        let (spec, memory) = (server.spec.clone(), server.memory.clone());
        let (fix, _) = server.ways_to_wait_longer();
        let (gate, witness) = (server.gate.clone(), plan.witness.clone());
        let lister = Lister { spec, memory, gate, witness, patience: server.startup_timeout, fix };
        Self { settings, started, task: tokio::spawn(lister.live(plan, announce)).abort_handle() }
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.task.is_finished()
            && match &*self.started.borrow() {
                Some(started) => started.as_ref().is_ok_and(|peer| peer.why_closed().is_none()),
                None => true,
            }
    }

    /// Waits until the server has started, and the tools that it has now are judged.
    pub async fn peer(&self) -> Result<Arc<Peer>, Fault> {
        let known = self.started.borrow().clone();
        let started = match known {
            None => {
                let mut started = self.started.clone();
                started.wait_for(Option::is_some).await.ok().and_then(|started| started.clone())
            }
            known => known,
        };
        let stopped = || Err(Fault::Broken("was stopped while it started".into()));
        let peer = started.unwrap_or_else(stopped)?;
        // No call may slip in between a change and the hold that it brings.
        if let Some(listed) = peer.tools_changed.unlisted() {
            tokio::select! {
                () = listed => {}
                fault = peer.closed() => return Err(fault),
            }
        }
        Ok(peer)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Lister {
    async fn live(
        self,
        Plan { way, filter, in_use: _in_use, .. }: Plan,
        announce: watch::Sender<Started>,
    ) {
        let starting = async {
            let connection = Connection::open(way, filter.clone()).await?;
            self.list(&connection.peer).await?;
            Ok(connection)
        };
        let started = timeout(self.patience, starting).await.unwrap_or_else(|_| {
            let (seconds, printed) = (self.patience.as_secs_f64(), filter.last_words());
            let fix = self.fix;
            Err(Fault::Limit(format!("limit of {seconds} s for starting; {fix}{printed}")))
        });
        let connection = match started {
            Ok(connection) => connection,
            Err(fault) => {
                self.memory.note_failure(&fault);
                announce.send_replace(Some(Err(fault)));
                return;
            }
        };
        let peer = &connection.peer;
        announce.send_replace(Some(Ok(peer.clone())));
        let following = peer.tools_changed.follow(|| async {
            if let Ok(Err(fault)) = timeout(self.patience, self.list(peer)).await {
                filter.log(format!("[asked for its changed tools, it {fault}]").as_bytes());
            }
        });
        let fault = tokio::select! {
            fault = peer.closed() => fault,
            never = following => never,
        };
        // It is usual for a remote server to close a stream that is idle.
        if self.spec.remote().is_none() {
            self.memory.note_failure(&fault);
        }
    }

    async fn list(&self, peer: &Peer) -> Result<(), Fault> {
        let (listed, fingerprint) = pages(peer).await?;
        let lister = self.clone();
        let taken = tokio::task::spawn_blocking(move || lister.take(&listed, fingerprint)).await;
        Ok(taken.map_err(|_| Fault::Broken("has tools that could not be examined".into()))??)
    }

    /// Remembers the tools if they are approved. Otherwise the approved ones stay, so that a call
    /// can say what is wrong.
    fn take(&self, listed: &[Value], fingerprint: Digest) -> Result<()> {
        let known = || self.memory.get().list.clone();
        let same = known().filter(|list| list.fingerprint == fingerprint);
        let list = same.unwrap_or_else(|| Arc::new(List::vet(&self.spec, listed, fingerprint)));
        let served = match self.gate.admit(&list, listed, &self.witness)? {
            true => Some(list),
            false => {
                known().or_else(|| self.gate.approval.as_ref()?.list(&self.spec).map(Arc::new))
            }
        };
        match served {
            Some(list) => self.memory.adopt(list),
            None => self.memory.forget_failure(),
        }
        Ok(())
    }
}

async fn pages(peer: &Peer) -> Result<(Vec<Value>, Digest), Fault> {
    // Another version of plugpen may judge the same tools differently.
    let (mut tools, mut text) = (Vec::new(), env!("CARGO_PKG_VERSION").to_owned());
    let mut params = json!({});
    for _ in 0..MAX_PAGES {
        let mut page = match peer.request("tools/list", &mut params, Extras::default()).await {
            // It has only prompts or resources.
            Err(Fault::Answered(METHOD_NOT_FOUND, _)) => json!({"tools": []}),
            page => page?,
        };
        let listed = page.get_mut("tools").filter(|tools| tools.is_array());
        let listed = listed.ok_or_else(|| Fault::Broken("sent a list with no \"tools\"".into()))?;
        peer.filter.mask_within(listed);
        text += &listed.to_string();
        if text.len() > MAX_LIST_BYTES {
            break;
        }
        tools.extend(listed.as_array_mut().map(std::mem::take).unwrap_or_default());
        match page["nextCursor"].as_str() {
            None | Some("") => return Ok((tools, Digest::of(text.as_bytes()))),
            Some(cursor) => params = json!({"cursor": cursor}),
        }
    }
    let mib = MAX_LIST_BYTES >> 20;
    Err(Fault::Limit(format!(
        "fixed limit of {MAX_PAGES} pages or {mib} MiB for its list of tools"
    )))
}
