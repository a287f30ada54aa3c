//! The daemon's lock, its socket, and the requests on it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use plugpen_sandbox::{Progress, ProgressSink};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use super::apps::{Apps, Use};
use super::client::{PATIENCE, RETRY};
use super::{DaemonStatus, PROTOCOL, Stay};
use crate::call::{Status, Stop};
use crate::error::{Error, IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::im::Hub;
use crate::media::Engine;
use crate::proxy::{Outbox, response, stdio};
use crate::shim::Failure;
use crate::stored::{self, Stamp};
use crate::{Host, Options, Usage};

/// How soon it notices a change to the plugins or their settings.
const TICK: Duration = Duration::from_millis(200);
/// With no App to restart, it looks only after a connection, which whoever changes the home makes,
/// and this often for what people edit by hand.
const RESTING_TICK: Duration = Duration::from_secs(10);
/// A reply may be twice the largest line of MCP, and a request carries one such line.
const MAX_REQUEST_BYTES: usize = 32 << 20;

#[derive(Deserialize)]
struct Request {
    id: Option<u64>,
    method: String,
    #[serde(default)]
    params: Value,
}

struct Daemon {
    apps: Arc<Apps>,
    hub: Arc<Hub>,
    media: Arc<Engine>,
    stopping: Notify,
    stays: AtomicBool,
}

impl Host {
    /// Does the daemon's work for this home until `stop` is ready or it is told to stop.
    ///
    /// One that is to stay replaces one that is not. Otherwise it fails if another is running.
    pub async fn run_daemon(&self, stay: Stay, stop: impl Future<Output = ()>) -> Result<()> {
        let (home, stays) = (&self.0.home, stay == Stay::UntilStopped);
        if stays && self.daemon_status().await?.is_some_and(|other| !other.stays) {
            self.stop_daemon().await?;
        }
        let _lock = take_lock(home).await?;
        let socket = home.socket();
        stored::remove(&socket)?;
        let listener = home.at_socket(UnixListener::bind).and_then(|listener| {
            listener
                .set_nonblocking(true)
                .and_then(|()| tokio::net::UnixListener::from_std(listener))
        });
        let (listener, own) = (listener.doing("listen on", &socket)?, Stamp::of(&socket));

        let mut options = Options::new(home.root(), home.root());
        (options.usage, options.sees_every_scope) = (Usage::OneCall, true);
        (options.compiler, options.resolver) =
            (self.0.compiler.clone(), self.0.route.resolver.clone());
        options.stand_in = self.0.route.stand_in.clone();
        let host = Self::open(options)?;
        let apps = Apps::new(host.clone());
        let daemon = Arc::new(Daemon {
            media: Engine::new(host.clone(), apps.clone()),
            hub: Hub::new(host, apps.clone()),
            apps,
            stopping: Notify::new(),
            stays: stays.into(),
        });
        let (mut connections, mut ticks, mut stop) =
            (JoinSet::new(), tokio::time::interval(TICK), std::pin::pin!(stop));
        let mut is_resting = false;
        loop {
            tokio::select! {
                () = &mut stop => break,
                () = daemon.stopping.notified() => break,
                Some(_) = connections.join_next() => {}
                Ok((stream, _)) = listener.accept() => {
                    connections.spawn(daemon.clone().attend(stream));
                    if std::mem::take(&mut is_resting) {
                        ticks.reset_after(RETRY);
                    }
                }
                _ = ticks.tick() => {
                    is_resting = !daemon.apps.reconcile();
                    let is_needed = daemon.hub.reconcile() | daemon.media.reconcile() || !is_resting || daemon.stays.load(Relaxed);
                    if is_resting {
                        ticks.reset_after(RESTING_TICK);
                    }
                    // With its home gone, nobody could reach it to stop it.
                    if !is_needed || Stamp::of(&socket) != own {
                        break;
                    }
                }
            }
        }
        if Stamp::of(&socket) == own {
            fs::remove_file(&socket).ok();
        }
        drop(listener);
        // First, so that whoever is sending gets a receipt.
        tokio::join!(daemon.hub.stop_all(), daemon.media.stop_all());
        connections.shutdown().await;
        daemon.apps.stop_all().await;
        Ok(())
    }
}

/// Waits for a daemon that is stopping, and not for one that is running.
async fn take_lock(home: &Home) -> Result<File> {
    create_private_folder(&home.daemon())?;
    let (path, began) = (home.daemon_lock(), Instant::now());
    let lock = File::options().create(true).append(true).open(&path).doing("open", &path)?;
    while lock.try_lock().is_err() {
        if home.at_socket(UnixStream::connect).is_ok() || began.elapsed() > PATIENCE {
            return Err(Error::Invalid(
                "this home's daemon is running already; end it with `plugpen daemon stop`".into(),
            ));
        }
        tokio::time::sleep(RETRY).await;
    }
    Ok(lock)
}

impl Daemon {
    /// A caller that goes away cancels its requests.
    async fn attend(self: Arc<Self>, stream: tokio::net::UnixStream) {
        let Ok(output) = std::os::fd::AsFd::as_fd(&stream).try_clone_to_owned().map(Outbox::new)
        else {
            return;
        };
        let (mut tasks, mut running) = (JoinSet::new(), HashMap::<u64, AbortHandle>::new());
        stdio::each_line(stream, MAX_REQUEST_BYTES, |line| {
            while tasks.try_join_next().is_some() {}
            running.retain(|_, task| !task.is_finished());
            match line.ok().and_then(|line| serde_json::from_slice(line).ok()) {
                Some(Request { id: Some(id), method, params }) => {
                    running.insert(
                        id,
                        tasks.spawn(self.clone().answer(id, method, params, output.clone())),
                    );
                }
                Some(Request { params, .. }) => {
                    params["requestId"]
                        .as_u64()
                        .and_then(|id| running.remove(&id))
                        .inspect(|task| task.abort());
                }
                None => {}
            }
        })
        .await;
    }

    async fn answer(self: Arc<Self>, id: u64, method: String, params: Value, output: Arc<Outbox>) {
        let reports = output.clone();
        let progress: ProgressSink = Box::new(move |Progress { message, percent }| {
            let params =
                json!({"progressToken": id, "message": message, "progress": percent, "total": 100});
            // Reports give way while the caller is not reading.
            if reports.queued_bytes() == 0 {
                reports.send(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
            }
        });
        let result =
            self.result(&method, params, progress).await.map_err(|Stop(status, message)| {
                let code = match status {
                    Status::Error => Failure::Thrown,
                    Status::Crashed => Failure::Crashed,
                    _ => Failure::Failed,
                };
                (code as i64, message)
            });
        output.send(&response(&id, result));
        if method == "stop" {
            self.stopping.notify_one();
        }
    }

    async fn result(
        &self,
        method: &str,
        params: Value,
        progress: ProgressSink,
    ) -> Result<Value, Stop> {
        let failed = |words: String| Stop(Status::Failed, words);
        match method {
            // Any release can stop any other.
            "stop" | "ping" => Ok(Value::Null),
            _ if params["protocol"] != PROTOCOL => Err(failed(
                "the daemon is of another release; end it with `plugpen daemon stop`".into(),
            )),
            "stay" => Ok(self.stays.swap(true, Relaxed).into()),
            "status" => {
                let version = env!("CARGO_PKG_VERSION").into();
                Ok(json!(DaemonStatus {
                    pid: std::process::id(),
                    version,
                    stays: self.stays.load(Relaxed),
                    services: self.apps.statuses()?,
                    connections: self.hub.connected(),
                }))
            }
            "use" => {
                self.apps
                    .ask(
                        Use::deserialize(params).map_err(|error| failed(error.to_string()))?,
                        progress,
                    )
                    .await
            }
            "im" => {
                let request = Deserialize::deserialize(&params["request"]);
                Ok(self.hub.answer(request.map_err(|error| failed(error.to_string()))?).await?)
            }
            "media" => Ok(self.media.answer(params["request"].clone(), progress).await?),
            _ => Err(failed(format!("the daemon has no method {method:?}"))),
        }
    }
}
