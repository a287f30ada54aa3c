//! The daemon's part: it follows `chats.json` with connections and agents, and answers requests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use plugpen_manifest::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};

use super::link::{DRAIN_PATIENCE, Link, Setup};
use super::outbound::{Lanes, Sending};
use super::questions::Questions;
use super::store::Store;
use super::{AdapterId, Agent, HistoryQuery, LinkStatus, agent};
use crate::Host;
use crate::daemon::Apps;
use crate::database::SharedTables;
use crate::error::{Error, Result};

/// None of these changes what is connected or bound.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Request {
    /// Gives a [`HubStatus`].
    Status,
    /// Gives a [`LinkStatus`], once the adapter has connected, failed or stopped.
    Settle(AdapterId),
    Send(Box<Sending>),
    History {
        session: String,
        query: HistoryQuery,
    },
    /// Returns when a message waits for the session's embedding program.
    Wait {
        session: String,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct HubStatus {
    pub links: Vec<(AdapterId, LinkStatus)>,
    /// By session.
    pub agent_problems: BTreeMap<String, String>,
}

pub(crate) struct Hub {
    pub(super) host: Host,
    pub(super) apps: Arc<Apps>,
    pub(super) store: SharedTables<Store>,
    pub(super) questions: Questions,
    pub(super) lanes: Lanes,
    /// Each send that is under way holds a receiver.
    pub(super) sends: watch::Sender<()>,
    running: Mutex<Running>,
    /// Who listens on each realm and account.
    listeners: watch::Sender<HashMap<(String, String), AdapterId>>,
    /// For the sessions that somebody waits for.
    arrivals: Mutex<HashMap<String, watch::Sender<()>>>,
}

#[derive(Default)]
struct Running {
    links: BTreeMap<AdapterId, Arc<Link>>,
    /// By session.
    agents: BTreeMap<String, (Agent, AbortHandle)>,
    agent_problems: BTreeMap<String, String>,
    tasks: JoinSet<()>,
    is_stopping: bool,
}

impl Hub {
    pub fn new(host: Host, apps: Arc<Apps>) -> Arc<Self> {
        let (questions, lanes, sends, running, listeners, arrivals) = Default::default();
        let store = SharedTables::new(host.clone());
        Arc::new(Self { host, apps, store, questions, lanes, sends, running, listeners, arrivals })
    }

    /// Starts, replaces and stops connections and agents. Returns whether any connection is wanted.
    pub fn reconcile(self: &Arc<Self>) -> bool {
        let Running { links, agents, agent_problems, tasks, is_stopping: false } =
            &mut *self.running.lock()
        else {
            return false;
        };
        // While either file is damaged, what runs goes on.
        let (Ok(chats), Ok(catalogue)) = (self.host.0.chats(), self.host.0.catalogue()) else {
            return links.values().any(|link| link.is_wanted());
        };
        while tasks.try_join_next().is_some() {}
        let mut setups: BTreeMap<_, _> = chats
            .connections
            .iter()
            .filter_map(|it| Some((&it.id, Setup::of(it, &catalogue)?)))
            .collect();
        let driven = chats.bindings.iter().filter(|it| setups.contains_key(&it.via));
        let wanted: BTreeMap<_, _> =
            driven.filter_map(|it| Some((&it.session, it.agent.as_ref()?))).collect();
        for id in setups.keys().copied() {
            if !links.contains_key(id) {
                links.insert(id.clone(), Link::start(self.clone(), id.clone(), tasks));
            }
        }
        links.iter().for_each(|(id, link)| link.want(setups.remove(id)));

        agents.retain(|session, (agent, task)| {
            let stays = wanted.get(session) == Some(&&*agent) && !task.is_finished();
            if !stays {
                task.abort();
                agent_problems.remove(session);
            }
            stays
        });
        for (session, agent) in wanted {
            if !agents.contains_key(session) {
                let task = tasks.spawn(agent::attend(self.clone(), session.clone(), agent.clone()));
                agents.insert(session.clone(), (agent.clone(), task));
            }
        }
        links.values().any(|link| link.is_wanted())
    }

    /// As `PLUGIN/ADAPTER`.
    pub fn connected(&self) -> Vec<String> {
        let links = &self.running.lock().links;
        links.iter().filter(|(_, link)| link.is_wanted()).map(|(id, _)| id.to_string()).collect()
    }

    pub async fn stop_all(&self) {
        let stopping = Running { is_stopping: true, ..Running::default() };
        let Running { links, agents, mut tasks, .. } =
            std::mem::replace(&mut *self.running.lock(), stopping);
        agents.values().for_each(|(_, task)| task.abort());
        links.values().for_each(|link| link.want(None));
        futures_util::future::join_all(links.values().map(|link| link.stopped())).await;
        tokio::time::timeout(DRAIN_PATIENCE, self.sends.closed()).await.ok();
        tasks.shutdown().await;
    }

    pub async fn answer(self: &Arc<Self>, request: Request) -> Result<Value> {
        // The caller may have changed something just now.
        self.reconcile();
        Ok(match request {
            Request::Status => {
                let Running { links, agent_problems, .. } = &*self.running.lock();
                let links = links.iter().map(|(id, link)| (id.clone(), link.status())).collect();
                json!(HubStatus { links, agent_problems: agent_problems.clone() })
            }
            Request::Settle(id) => match self.link(&id) {
                Ok(link) if link.is_wanted() => json!(link.outcome().await),
                Ok(link) => {
                    link.stopped().await;
                    json!(link.status())
                }
                Err(_) => json!(LinkStatus::default()),
            },
            Request::Send(sending) => json!(self.send(*sending).await?),
            Request::History { session, query } => {
                json!(self.platform_history(&session, query).await?)
            }
            Request::Wait { session } => {
                self.wait_for_turn(&session, false).await.map(|_| Value::Null)?
            }
        })
    }

    pub(super) fn link(&self, id: &AdapterId) -> Result<Arc<Link>, String> {
        self.running.lock().links.get(id).cloned().ok_or_else(|| format!("{id} is not connected"))
    }

    /// An error names the adapter that has it.
    pub(super) fn claim_account(
        &self,
        claim: (String, String),
        id: &AdapterId,
    ) -> Result<(), AdapterId> {
        let mut holder = id.clone();
        self.listeners
            .send_modify(|all| holder = all.entry(claim).or_insert_with(|| id.clone()).clone());
        if holder == *id { Ok(()) } else { Err(holder) }
    }

    pub(super) fn release_account(&self, id: &AdapterId) {
        self.listeners.send_modify(|all| all.retain(|_, holder| holder != id));
    }

    pub(super) async fn account_is_free(&self, claim: &(String, String)) {
        // The sender is our own, so it cannot have gone.
        self.listeners.subscribe().wait_for(|all| !all.contains_key(claim)).await.ok();
    }

    /// Is marked whenever a message starts to wait for `session`.
    pub(super) fn arrivals(&self, session: &str) -> watch::Receiver<()> {
        let mut arrivals = self.arrivals.lock();
        arrivals.retain(|_, sender| !sender.is_closed());
        arrivals.entry(session.into()).or_default().subscribe()
    }

    pub(super) fn wake(&self, sessions: &BTreeSet<String>) {
        let arrivals = self.arrivals.lock();
        sessions
            .iter()
            .filter_map(|it| arrivals.get(it))
            .for_each(|sender| sender.send_replace(()));
    }

    /// What `im list` shows for the session's agent.
    pub(super) fn set_agent_problem(&self, session: &str, problem: Option<String>) {
        let problems = &mut self.running.lock().agent_problems;
        problems.remove(session);
        problems.extend(problem.map(|problem| (session.into(), problem)));
    }

    /// Adds a line to the log of the adapter's plugin.
    pub(super) fn log(&self, id: &AdapterId, words: &str) {
        let Ok(plugin) = id.plugin.clone().try_into() else { return };
        let line = format!("{:.3} im:{} {}\n", Timestamp::now(), id.adapter, text::line(words));
        // `im list` shows it too.
        crate::plugin::log(&self.host.0.home, &plugin).append(line.as_bytes()).ok();
    }
}

impl Host {
    /// Starts the daemon if need be.
    pub(super) async fn ask_hub<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        read(self.0.ask_hub(json!(request), true).await?.unwrap_or_default())
    }

    /// `None` if the daemon is not running.
    pub(super) async fn ask_running_hub<T: DeserializeOwned>(
        &self,
        request: Request,
    ) -> Result<Option<T>> {
        self.0.ask_hub(json!(request), false).await?.map(read).transpose()
    }
}

fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer)
        .map_err(|error| Error::Invalid(format!("the daemon's answer cannot be read: {error}")))
}
