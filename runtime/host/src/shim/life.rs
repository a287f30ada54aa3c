//! The process of one Node entry: started on first use, stopped when idle, restarted after a crash.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use tokio::process::Command;
use tokio::sync::{SetOnce, watch};
use tokio::time::{sleep, timeout};

use super::definitions::Declared;
use super::node::too_old;
use crate::backoff::{SOUND_LIFE, pause};
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::proxy::child::Process;
use crate::proxy::{Extras, Fault, Filter, Peer, stdio};

/// Kiki's limit for `deactivate`.
const STOP_PATIENCE: Duration = Duration::from_secs(15);
/// A call waits out a pause this short, and otherwise fails at once.
const SHORT_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Supervisor {
    state: Arc<Mutex<State>>,
    /// Whether this process's workspace is in the entry's list of them.
    pub(super) knows_workspace: AtomicBool,
}

#[derive(Default)]
struct State {
    run: Option<Arc<Run>>,
    crashes: u32,
}

/// One process. It stops when the last reference goes, so calls that hold one end on it.
pub(crate) struct Run {
    pub peer: Arc<Peer>,
    shared: Arc<Status>,
    /// Its task holds the only receiver.
    wanted: watch::Sender<()>,
    ended: watch::Receiver<()>,
}

/// How to start a process.
pub(super) struct Launch {
    pub command: Command,
    pub node: PathBuf,
    pub filter: Filter,
    /// What it must register, and the hold on its copy. A user's script has neither.
    pub package: Option<(Declared, File)>,
    pub is_app: bool,
}

struct Status {
    began: Instant,
    registered: SetOnce<Result<(), Fault>>,
    last_used: Mutex<Instant>,
    failed: OnceLock<Instant>,
}

impl Supervisor {
    /// The process, once its entry has registered what it should.
    pub async fn run(&self, host: &Shared, entry: &Entry) -> Result<Arc<Run>, Fault> {
        self.run_as(host, || entry.launch(host)).await
    }

    pub(super) async fn run_as(
        &self,
        host: &Shared,
        launch: impl Fn() -> crate::error::Result<Launch>,
    ) -> Result<Arc<Run>, Fault> {
        let run = loop {
            match self.current_or_pause(host, &launch)? {
                Ok(run) => break run,
                Err(pause) => Box::pin(sleep(pause)).await,
            }
        };
        run.shared.registered.wait().await.clone().map(|()| run)
    }

    fn current_or_pause(
        &self,
        host: &Shared,
        launch: impl Fn() -> crate::error::Result<Launch>,
    ) -> Result<Result<Arc<Run>, Duration>, Fault> {
        let mut state = self.state.lock();
        if let Some(run) = &state.run {
            let Some(fault) = run.fault() else { return Ok(Ok(run.clone())) };
            let failed = *run.shared.failed.get_or_init(Instant::now);
            let earlier = if failed - run.shared.began < SOUND_LIFE { state.crashes } else { 0 };
            match pause(earlier).saturating_sub(failed.elapsed()) {
                Duration::ZERO => state.crashes = earlier + 1,
                left if left <= SHORT_PAUSE => return Ok(Err(left)),
                left => {
                    let again = format!(
                        "keeps failing, and is not started again for {} s. It",
                        left.as_secs()
                    );
                    return Err(Fault::Broken(format!("{again} {fault}")));
                }
            }
        }
        state.run = None;
        Ok(Ok(state.run.insert(Run::start(host, launch()?, Arc::downgrade(&self.state))?).clone()))
    }

    /// Whether calls would go to `run`, or to its successor after a crash.
    pub fn has(&self, run: &Arc<Run>) -> bool {
        self.state.lock().run.as_ref().is_some_and(|own| Arc::ptr_eq(own, run))
    }

    /// The next start does not wait, however many crashes there have been.
    pub fn forgive(&self) {
        self.state.lock().crashes = 0;
    }

    pub fn is_started(&self) -> bool {
        self.state.lock().run.is_some()
    }

    /// The next call starts another process. The one returned stops once its calls have ended.
    pub fn retire(&self) -> Option<Arc<Run>> {
        std::mem::take(&mut *self.state.lock()).run
    }
}

impl Run {
    fn start(host: &Shared, launch: Launch, state: Weak<Mutex<State>>) -> Result<Arc<Self>, Fault> {
        let Launch { command, node, filter, package, is_app } = launch;
        let (peer, process) = stdio::start(command, filter.into(), None)?;
        host.offer_messages(&peer);
        host.offer_media(&peer);
        let now = Instant::now();
        let shared = Arc::new(Status {
            began: now,
            registered: SetOnce::new(),
            last_used: now.into(),
            failed: OnceLock::new(),
        });
        let ((wanted, is_wanted), (ending, ended)) = (watch::channel(()), watch::channel(()));
        let keeper = Keeper {
            peer: peer.clone(),
            shared: shared.clone(),
            package,
            start_patience: host.config.node_start(),
            idle: (!is_app).then(|| host.config.node_idle()),
            node,
            state,
            process,
            _ending: ending,
        };
        tokio::spawn(keeper.keep(is_wanted));
        Ok(Arc::new(Self { peer, shared, wanted, ended }))
    }

    /// Why it takes no more requests, if so.
    pub fn fault(&self) -> Option<Fault> {
        match self.shared.registered.get() {
            Some(Err(fault)) => Some(fault.clone()),
            // Its task goes with the runtime that started it.
            _ if self.wanted.is_closed() => {
                self.peer.why_closed().or(Some(Fault::Broken("was stopped".into())))
            }
            Some(Ok(())) => self.peer.why_closed(),
            None => None,
        }
    }

    pub fn note_use(&self) {
        *self.shared.last_used.lock() = Instant::now();
    }

    /// Lets go of it, and waits until the others have too and the process is gone.
    pub async fn stop(self: Arc<Self>) {
        let mut ended = self.ended.clone();
        drop(self);
        ended.changed().await.ok();
    }
}

/// Owns the process.
struct Keeper {
    peer: Arc<Peer>,
    shared: Arc<Status>,
    package: Option<(Declared, File)>,
    start_patience: Duration,
    /// `None` for an App.
    idle: Option<Duration>,
    node: PathBuf,
    state: Weak<Mutex<State>>,
    process: Process,
    _ending: watch::Sender<()>,
}

impl Keeper {
    async fn keep(self, mut is_wanted: watch::Receiver<()>) {
        let living = async {
            let registered = self.register().await;
            self.shared.registered.set(registered.clone()).ok();
            if registered.is_ok() {
                tokio::select! {
                    _ = self.peer.closed() => {}
                    _ = self.retire_when_idle() => {}
                }
            }
            self.shared.failed.get_or_init(Instant::now);
        };
        tokio::select! {
            () = living => {}
            _ = is_wanted.changed() => {
                // It exits without answering, and its last lines are in the log by then.
                let mut nothing = json!({});
                timeout(STOP_PATIENCE, self.peer.request("shutdown", &mut nothing, Extras::default())).await.ok();
            }
        }
        self.process.kill();
    }

    async fn register(&self) -> Result<(), Fault> {
        let mut nothing = json!({});
        let asking = self.peer.request("initialize", &mut nothing, Extras::default());
        let problem = match timeout(self.start_patience, asking).await {
            Ok(Ok(registered)) => {
                match self.package.iter().try_for_each(|(declared, _)| declared.check(&registered))
                {
                    Ok(()) => return Ok(()),
                    Err(problem) => problem + &self.peer.filter.last_words(),
                }
            }
            Ok(Err(fault)) => match too_old(&self.node).await {
                Some(problem) => format!("cannot start, since {problem}. It {fault}"),
                None => format!("failed to start: it {fault}"),
            },
            Err(_) => format!(
                "did not load and return from `register` within {} s{}",
                self.start_patience.as_secs_f64(),
                self.peer.filter.last_words()
            ),
        };
        Err(Fault::Broken(problem))
    }

    async fn retire_when_idle(&self) {
        while let Some(idle) = self.idle {
            let left = idle.saturating_sub(self.shared.last_used.lock().elapsed());
            sleep(if left.is_zero() { idle } else { left }).await;
            let Some(state) = self.state.upgrade() else { break };
            let is_idle = |run: &mut Arc<Run>| {
                Arc::ptr_eq(&run.shared, &self.shared)
                    && Arc::strong_count(run) == 1
                    && self.shared.last_used.lock().elapsed() >= idle
            };
            state.lock().run.take_if(is_idle);
        }
        std::future::pending().await
    }
}
