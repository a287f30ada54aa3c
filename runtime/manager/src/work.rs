//! Runs the host's work away from the loop that draws.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use plugpen_host::{Download, Host, Options, Stage};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use crate::changes::Change;
use crate::events::{Event, Sender};

pub struct Work {
    pub host: Host,
    events: Sender,
    queue: mpsc::UnboundedSender<Request>,
    unfinished_changes: usize,
    progress: Arc<Mutex<Option<Progress>>>,
    _worker: Task<()>,
}

#[derive(Clone, Copy)]
pub enum Progress {
    Download(Download),
    Stage(Stage),
}

enum Request {
    Change(Change),
    Refresh,
}

/// Work on a thread of its own. Dropping this cancels it at its next wait.
pub struct Task<T>(oneshot::Receiver<T>);

impl<T: Send + 'static> Task<T> {
    /// The host's futures also copy files and take locks, so they cannot share the loop's thread.
    fn start(events: Sender, work: impl AsyncFnOnce() -> T + Send + 'static) -> Self {
        let (mut sender, receiver) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let result = Handle::current().block_on(async {
                tokio::select! {
                    biased;
                    () = sender.closed() => None,
                    result = work() => Some(result),
                }
            });
            if result.is_some_and(|result| sender.send(result).is_ok()) {
                events.send(Event::Wake).ok();
            }
        });
        Self(receiver)
    }

    /// Its result, once.
    pub fn finished(&mut self) -> Option<T> {
        self.0.try_recv().ok()
    }
}

impl Work {
    pub fn new(mut options: Options, events: Sender) -> Result<Self> {
        let progress = Arc::default();
        options.downloads = Some(noting(&progress, Progress::Download));
        options.stages = Some(noting(&progress, Progress::Stage));
        let host = Host::open(options)?;
        let (queue, requests) = mpsc::unbounded_channel();
        let (own_host, own_events) = (host.clone(), events.clone());
        let worker = Task::start(events.clone(), async move || {
            serve(&own_host, requests, &own_events).await;
        });
        Ok(Self { host, events, queue, unfinished_changes: 0, progress, _worker: worker })
    }

    pub fn start<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(Host) -> Result<T> + Send + 'static,
    ) -> Task<Result<T>> {
        let host = self.host.clone();
        Task::start(self.events.clone(), async move || work(host).await)
    }

    /// Changes are made in the order in which they were asked for. Each ends in [`Event::Changed`].
    pub fn change(&mut self, change: Change) {
        self.unfinished_changes += usize::from(self.queue.send(Request::Change(change)).is_ok());
    }

    pub fn count_change(&mut self) {
        self.unfinished_changes -= 1;
    }

    pub fn is_changing(&self) -> bool {
        self.unfinished_changes > 0
    }

    /// Each call of it has the plugins read again.
    pub fn refresher(&self) -> impl Fn() + Send + use<> {
        let queue = self.queue.clone();
        move || drop(queue.send(Request::Refresh))
    }

    /// What the host has reported since this was last asked.
    pub fn take_progress(&self) -> Option<Progress> {
        self.progress.lock().ok()?.take()
    }
}

fn noting<T: 'static>(
    latest: &Arc<Mutex<Option<Progress>>>,
    kind: fn(T) -> Progress,
) -> Arc<dyn Fn(T) + Send + Sync> {
    let latest = latest.clone();
    Arc::new(move |report| {
        if let Ok(mut latest) = latest.lock() {
            *latest = Some(kind(report));
        }
    })
}

async fn serve(host: &Host, mut requests: mpsc::UnboundedReceiver<Request>, events: &Sender) {
    while let Some(request) = requests.recv().await {
        let outcome = match request {
            Request::Change(change) => Some(change.apply(host).await),
            // What waits behind it reads the plugins too.
            Request::Refresh if !requests.is_empty() => continue,
            Request::Refresh => None,
        };
        events.send(Event::Plugins(host.overviews().map_err(Into::into))).ok();
        if let Some(outcome) = outcome {
            events.send(Event::Changed(outcome)).ok();
        }
    }
}
