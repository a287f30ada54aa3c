//! Starts the daemon, and talks to it.

use std::fs::File;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_sandbox::ProgressSink;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{ARGUMENTS, DaemonStatus, PROTOCOL, Stay};
use crate::catalogue::Entry;
use crate::error::{Error, IoContext, Result};
use crate::home::create_private_folder;
use crate::host::Shared;
use crate::proxy::{Extras, Fault, Filter, Outbox, Peer, stdio};
use crate::records::Records;
use crate::shim::EntrySettings;
use crate::{Host, Options, Usage};

/// Longer than one that is stopping needs to deactivate its Apps.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
pub(super) const RETRY: Duration = Duration::from_millis(5);
const MAX_MEDIA_TRIES: u32 = 8;
/// What describes the user and the machine. An agent's own variables hold its keys and its project.
const KEPT_VARIABLES: [&str; 14] = [
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PATH",
    "TMPDIR",
    "TZ",
    "LANG",
    "LC_ALL",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
];

/// An open connection.
#[derive(Clone)]
pub(crate) struct Link {
    peer: Arc<Peer>,
    _output: Arc<Outbox>,
}

impl Link {
    async fn request(
        &self,
        method: &str,
        mut params: Value,
        progress: Option<Arc<ProgressSink>>,
    ) -> Result<Value, Fault> {
        params["protocol"] = PROTOCOL.into();
        self.peer.request(method, &mut params, Extras { progress, schema: None }).await
    }

    async fn ask(&self, method: &str) -> Result<Value> {
        let answer = timeout(PATIENCE, self.request(method, json!({}), None)).await;
        let answer = answer.unwrap_or_else(|_| Err(Fault::Broken("does not answer".into())));
        answer.map_err(|fault| Error::Invalid(format!("the daemon {fault}")))
    }

    /// `None` if the daemon ends first, as one that is not needed does by itself.
    async fn ask_unless_ended(&self, method: &str) -> Result<Option<Value>> {
        match self.ask(method).await {
            Err(_) if self.peer.why_closed().is_some() => Ok(None),
            answer => answer.map(Some),
        }
    }
}

impl Shared {
    pub(crate) async fn ask_daemon(
        &self,
        entry: &Entry,
        method: &str,
        params: Value,
        settings: &EntrySettings,
        progress: Arc<ProgressSink>,
    ) -> Result<Value, Fault> {
        let link = self.reach_daemon(Stay::WhileNeeded).await?;
        let (plugin, digest) = (&entry.record.id, &entry.record.current.digest);
        // A secret from this process's environment is new to the daemon.
        let mut request = json!({"plugin": plugin, "digest": digest, "method": method, "secrets": settings.secrets});
        request["params"] = params;
        link.request("use", request, Some(progress)).await
    }

    /// Asks the chats' hub. `None` if the daemon is not running, and is not to be `started`.
    pub(crate) async fn ask_hub(&self, request: Value, started: bool) -> Result<Option<Value>> {
        let link = match started {
            true => Some(self.reach_daemon(Stay::WhileNeeded).await?),
            false => self.daemon_link(),
        };
        let Some(link) = link else { return Ok(None) };
        let answer = link.request("im", json!({"request": request}), None).await;
        if answer.is_err() && !started && link.peer.why_closed().is_some() {
            return Ok(None);
        }
        answer.map(Some).map_err(|fault| match fault {
            Fault::Answered(_, words) => Error::Invalid(words),
            other => Error::Invalid(format!(
                "the request {other}; anything that it was to send may have arrived"
            )),
        })
    }

    /// Asks the engine of media jobs. Each request is safe to repeat, so one that a daemon ends
    /// before answering goes to the next.
    pub(crate) async fn ask_media(
        &self,
        request: Value,
        progress: Option<Arc<ProgressSink>>,
    ) -> Result<Value> {
        let mut tries = 1..MAX_MEDIA_TRIES;
        loop {
            let link = self.reach_daemon(Stay::WhileNeeded).await?;
            match link.request("media", json!({"request": request}), progress.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(Fault::Answered(_, words)) => return Err(Error::Invalid(words)),
                Err(_) if tries.next().is_some() => {}
                Err(fault) => {
                    return Err(Error::Invalid(format!(
                        "the daemon {fault}; `plugpen media jobs` shows what was started"
                    )));
                }
            }
        }
    }

    /// `None` if it is not running.
    fn daemon_link(&self) -> Option<Link> {
        let mut kept = self.daemon.lock();
        if kept.as_ref().is_none_or(|link| link.peer.why_closed().is_some()) {
            let filter = Arc::new(Filter::new("daemon", self.home.daemon_log()));
            let attached = self
                .home
                .at_socket(UnixStream::connect)
                .and_then(|socket| stdio::attach(socket, filter));
            *kept = attached.ok().map(|(peer, output)| Link { peer, _output: output });
        }
        kept.clone()
    }

    /// Like [`daemon_link`](Self::daemon_link). One that is ending may still take a connection, so a
    /// new one is tried before it is given a request that could not be repeated.
    async fn sound_daemon_link(&self) -> Option<Link> {
        let kept = self.daemon.lock().clone().filter(|link| link.peer.why_closed().is_none());
        if kept.is_some() {
            return kept;
        }
        let link = self.daemon_link()?;
        timeout(PATIENCE, link.request("ping", json!({}), None)).await.ok();
        link.peer.why_closed().is_none().then_some(link)
    }

    async fn reach_daemon(&self, stay: Stay) -> Result<Link> {
        if let Some(link) = self.sound_daemon_link().await {
            return Ok(link);
        }
        self.launch_daemon(stay)?;
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            sleep(RETRY).await;
            if let Some(link) = self.sound_daemon_link().await {
                return Ok(link);
            }
        }
        Err(Error::Invalid("the daemon did not start; `plugpen daemon run` shows why".into()))
    }

    /// Of several that start at once, one gets the lock and the rest end.
    fn launch_daemon(&self, stay: Stay) -> Result<()> {
        create_private_folder(&self.home.daemon())?;
        let Some(binary) = &self.compiler else {
            let host = Host::open(Options {
                usage: Usage::OneCall,
                resolver: self.route.resolver.clone(),
                stand_in: self.route.stand_in.clone(),
                ..Options::new(self.home.root(), self.home.root())
            })?;
            // Whoever needs it finds out that it is not there.
            tokio::runtime::Handle::try_current()
                .map(|runtime| {
                    runtime
                        .spawn(async move { host.run_daemon(stay, std::future::pending()).await })
                })
                .ok();
            return Ok(());
        };
        let mut command = Command::new(binary);
        command
            .arg0("plugpen")
            .args(ARGUMENTS)
            .args((stay == Stay::WhileNeeded).then_some("--while-needed"));
        command
            .env_clear()
            .envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("PLUGPEN_HOME", self.home.root()).current_dir("/");
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .doing("start", binary)?;
        // If it ends first, it must not be left as a zombie.
        std::thread::Builder::new().spawn(move || child.wait()).map(drop).doing("start", binary)
    }
}

impl Host {
    /// Starts the daemon, unless it is running, and keeps it until it is stopped.
    pub async fn start_daemon(&self) -> Result<()> {
        let stay = || async { self.0.reach_daemon(Stay::UntilStopped).await };
        match stay().await?.ask_unless_ended("stay").await? {
            Some(_) => Ok(()),
            None => stay().await?.ask("stay").await.map(drop),
        }
    }

    /// Starts the daemon in the background if it is not running, and an App is on anywhere, an IM
    /// adapter is connected or a media job is unfinished.
    pub fn start_services(&self) -> Result<()> {
        let host = &*self.0;
        let is_needed = crate::media::has_unfinished_jobs(&host.home) || self.has_services()?;
        if is_needed && host.home.at_socket(UnixStream::connect).is_err() {
            host.launch_daemon(Stay::WhileNeeded)?;
        }
        Ok(())
    }

    fn has_services(&self) -> Result<bool> {
        // The commands for chats say what is wrong with a damaged file.
        let (records, chats) = (Records::read(&self.0.home)?, self.0.chats().unwrap_or_default());
        if chats.connections.is_empty() && !records.plugins.iter().any(|record| record.is_trusted())
        {
            return Ok(false);
        }
        let catalogue = self.0.catalogue_everywhere()?;
        Ok(catalogue.apps().next().is_some()
            || chats.connections.iter().any(|it| it.id.find(&catalogue).is_ok()))
    }

    /// `None` if it is not running. Asking never starts it.
    pub async fn daemon_status(&self) -> Result<Option<DaemonStatus>> {
        let Some(link) = self.0.daemon_link() else { return Ok(None) };
        let Some(status) = link.ask_unless_ended("status").await? else { return Ok(None) };
        serde_json::from_value(status)
            .map_err(|error| Error::Invalid(format!("the daemon's status cannot be read: {error}")))
    }

    /// Returns once its Apps are deactivated and it has ended, and says whether it was running.
    pub async fn stop_daemon(&self) -> Result<bool> {
        let Some(link) = self.0.daemon_link() else { return Ok(false) };
        link.ask_unless_ended("stop").await?;
        let (path, began) = (self.0.home.daemon_lock(), Instant::now());
        let lock = File::open(&path).doing("open", &path)?;
        // Something that needs an App may have started the next one already.
        while link.peer.why_closed().is_none()
            || (lock.try_lock_shared().is_err() && !self.0.home.socket().exists())
        {
            if began.elapsed() > PATIENCE {
                return Err(Error::Invalid(
                    "the daemon is still stopping its Apps; try again".into(),
                ));
            }
            sleep(RETRY).await;
        }
        Ok(true)
    }
}
