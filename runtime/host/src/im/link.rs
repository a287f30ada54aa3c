//! Keeps one adapter connected in the daemon: started, listened to, and started again after a pause.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use plugpen_sandbox::im::Account;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::adapter::Adapter;
use super::chats::Connection;
use super::inbound::Inlet;
use super::store::Seen;
use super::{AdapterId, ConnectionState, Hub, LinkStatus};
use crate::Rule;
use crate::backoff::{SOUND_LIFE, pause};
use crate::catalogue::Catalogue;
use crate::package::Digest;
use crate::plugin::Plugin;
use crate::settings::Saved;

const MAX_OPEN_QUERIES: usize = 32;
/// Keeps an adapter that never waits from spinning.
const LEAST_EMPTY_WAIT: Duration = Duration::from_millis(20);
/// Between looks at a `chats.json` that is damaged.
const REPAIR_WAIT: Duration = Duration::from_millis(200);
/// How long running sends may hold up a connection's end.
pub(super) const DRAIN_PATIENCE: Duration = Duration::from_secs(15);

/// All that a connection depends on. It starts anew when any of it changes.
#[derive(Clone)]
pub(super) struct Setup {
    plugin: Arc<Plugin>,
    facts: (Timestamp, Vec<Rule>, Option<Saved>, Vec<Digest>),
}

impl Setup {
    pub fn of(connection: &Connection, catalogue: &Catalogue) -> Option<Self> {
        let (entry, _) = connection.id.find(catalogue).ok()?;
        let copies = catalogue.needed_copies(entry).into_values().cloned().collect();
        let facts = (
            connection.since,
            entry.record.rules.clone(),
            entry.plugin.settings.current().ok(),
            copies,
        );
        Some(Self { plugin: entry.plugin.clone(), facts })
    }
}

impl PartialEq for Setup {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plugin, &other.plugin) && self.facts == other.facts
    }
}

/// A started adapter, which is not stopped while this is held.
#[derive(Clone)]
pub(super) struct Live {
    pub adapter: Arc<Adapter>,
    pub account: Seen,
    _in_use: watch::Receiver<()>,
}

#[derive(Default)]
struct State {
    status: LinkStatus,
    live: Option<Live>,
    is_running: bool,
}

pub(super) struct Link {
    id: AdapterId,
    wanted: watch::Sender<Option<Setup>>,
    state: watch::Sender<State>,
}

/// Why a connection has ended.
enum End {
    Failed(String),
    /// The realm and the account that another has.
    InUse((String, String), AdapterId),
    /// It was given the cursor of another account, so what it would fetch cannot be trusted.
    OtherAccount,
}

impl<E: ToString> From<E> for End {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Link {
    pub fn start(hub: Arc<Hub>, id: AdapterId, tasks: &mut JoinSet<()>) -> Arc<Self> {
        let link = Arc::new(Self { id, wanted: Default::default(), state: Default::default() });
        tasks.spawn(link.clone().keep(hub));
        link
    }

    pub fn want(&self, setup: Option<Setup>) {
        if *self.wanted.borrow() != setup {
            let state = if setup.is_some() {
                ConnectionState::Connecting
            } else {
                ConnectionState::Stopped
            };
            self.note(state, None);
            self.wanted.send_replace(setup);
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted.borrow().is_some()
    }

    pub fn status(&self) -> LinkStatus {
        self.state.borrow().status.clone()
    }

    /// Its status once it has connected or failed.
    pub async fn outcome(&self) -> LinkStatus {
        self.until(|state| state.status.state != ConnectionState::Connecting).await;
        self.status()
    }

    pub async fn unwanted(&self) {
        self.until(|state| state.status.state == ConnectionState::Stopped).await;
    }

    pub async fn stopped(&self) {
        self.until(|state| !state.is_running).await;
    }

    /// Waits through a restart. An error says why it is not connected.
    pub async fn live(&self, patience: Duration) -> Result<Live, String> {
        let is_settled =
            |it: &State| it.live.is_some() || it.status.state == ConnectionState::Stopped;
        timeout(patience, self.until(is_settled)).await.ok();
        let State { live, status, .. } = &*self.state.borrow();
        let cause = status.problem.as_ref().map(|problem| format!(": {problem}"));
        live.clone()
            .ok_or_else(|| format!("{} is not connected{}", self.id, cause.unwrap_or_default()))
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        // The sender is our own, so it cannot have gone.
        self.state.subscribe().wait_for(holds).await.ok();
    }

    fn note(&self, state: ConnectionState, problem: Option<String>) {
        self.state.send_modify(|it| {
            (it.status.state, it.status.problem, it.live) = (state, problem, None)
        });
    }

    async fn keep(self: Arc<Self>, hub: Arc<Hub>) {
        let (mut wanted, mut failures) = (self.wanted.subscribe(), 0);
        loop {
            // Its account stays its own through a restart.
            if !self.is_wanted() {
                hub.release_account(&self.id);
            }
            // The sender is our own, so it cannot have gone.
            wanted.wait_for(Option::is_some).await.ok();
            self.state.send_modify(|state| state.is_running = true);
            let (began, mut adapter, (in_use, token)) = (Instant::now(), None, watch::channel(()));
            let end = tokio::select! {
                biased;
                _ = wanted.changed() => None,
                Err(end) = self.connect(&hub, &mut adapter, token) => Some(end),
            };
            match &end {
                Some(End::Failed(problem)) => {
                    hub.log(&self.id, problem);
                    self.note(ConnectionState::Failed, Some(problem.clone()));
                }
                Some(End::InUse(_, other)) => {
                    let problem = format!("account_in_use: {other} listens on the same account");
                    self.note(ConnectionState::AccountInUse, Some(problem));
                }
                Some(End::OtherAccount) | None => {}
            }
            timeout(DRAIN_PATIENCE, in_use.closed()).await.ok();
            if let Some(adapter) = adapter {
                adapter.stop().await;
            }
            self.state.send_modify(|state| state.is_running = false);
            let earlier = if began.elapsed() < SOUND_LIFE { failures } else { 0 };
            let waiting = async {
                match &end {
                    Some(End::InUse(claim, _)) => hub.account_is_free(claim).await,
                    Some(_) => sleep(pause(earlier)).await,
                    None => return 0,
                }
                earlier + 1
            };
            failures = tokio::select! {
                failures = waiting => failures,
                _ = wanted.changed() => 0,
            };
        }
    }

    async fn connect(
        &self,
        hub: &Arc<Hub>,
        opened: &mut Option<Arc<Adapter>>,
        token: watch::Receiver<()>,
    ) -> Result<(), End> {
        let catalogue = hub.host.0.catalogue()?;
        let (entry, definition) = self.id.find(&catalogue)?;
        let adapter =
            opened.insert(Adapter::open(&hub.host, &hub.apps, entry, definition).await?.into());
        drop(catalogue);
        let id = self.id.clone();
        let last = hub.store.with(move |store| store.last_account(&id)).await?;
        let account = adapter.start(last.as_ref().and_then(|it| it.cursor.as_deref())).await?;
        hub.release_account(&self.id);
        if let Some(realm) =
            adapter.definition.listener_realm.as_ref().filter(|_| adapter.definition.inbound)
        {
            let Account { account_id, listener_account_id, .. } = &account;
            let claim =
                (realm.to_string(), listener_account_id.as_ref().unwrap_or(account_id).clone());
            hub.claim_account(claim.clone(), &self.id).map_err(|other| End::InUse(claim, other))?;
        }
        let (via, questions, host) = (self.id.clone(), hub.questions.clone(), hub.host.clone());
        let starting = hub.store.with(move |store| {
            let inlet = Inlet { account: store.note_start(&via, account)?, via, questions };
            inlet.claim_bindings(&host.0).map(|()| inlet)
        });
        let inlet = starting.await?;
        let account = inlet.account.clone();
        if last.is_some_and(|last| last.id != account.id && last.cursor != account.cursor) {
            return Err(End::OtherAccount);
        }
        self.state.send_modify(|State { status, live, .. }| {
            if status.account.replace(account.id.clone()).is_some_and(|last| last != account.id) {
                status.diagnostics.clear();
            }
            (status.state, status.problem) = (ConnectionState::Connected, None);
            *live = Some(Live { adapter: adapter.clone(), account, _in_use: token });
        });
        self.listen(hub, adapter, Arc::new(inlet)).await
    }

    async fn listen(
        &self,
        hub: &Hub,
        adapter: &Arc<Adapter>,
        inlet: Arc<Inlet>,
    ) -> Result<(), End> {
        let (mut cursor, mut refusals, mut queries) =
            (inlet.account.cursor.clone(), Vec::new(), JoinSet::new());
        loop {
            let asked = Instant::now();
            let received = adapter.receive(cursor.as_deref(), refusals).await?;
            self.state.send_modify(|state| state.status.note_troubles(&received));
            let (events, next) =
                (received.events, received.cursor.filter(|it| Some(it) != cursor.as_ref()));
            refusals = received.refusals;
            if events.is_empty() {
                sleep(LEAST_EMPTY_WAIT.saturating_sub(asked.elapsed())).await;
                if next.is_none() {
                    continue;
                }
            }
            // An adapter with no cursor could not give these again.
            while hub.host.0.chats().is_err() {
                sleep(REPAIR_WAIT).await;
            }
            cursor = next.clone().or(cursor);
            let (inlet, host) = (inlet.clone(), hub.host.clone());
            let admitting =
                hub.store.with(move |store| inlet.admit(&host.0, store, events, next.as_deref()));
            let admitted = admitting.await?;
            hub.wake(&admitted.woken);
            while queries.try_join_next().is_some() {}
            for query in
                admitted.queries.into_iter().take(MAX_OPEN_QUERIES.saturating_sub(queries.len()))
            {
                let adapter = adapter.clone();
                // It only stops a spinner on the platform's side.
                queries.spawn(async move { drop(adapter.answer_callback(query).await) });
            }
        }
    }
}
