//! The one process of a home that keeps what must exist only once: App services, the
//! connections and agents of chats, and media jobs.
//!
//! It holds a lock, and listens on a socket in a folder that only its user can enter. The protocol
//! there is JSON-RPC, one message to a line, and each request carries `protocol`:
//!
//! | Method | Does |
//! |---|---|
//! | `use` | Passes `method` and `params` to the Node entry of `plugin`, if its copy has `digest` |
//! | `im` | Passes `request` to the chats' hub |
//! | `media` | Passes `request` to the engine of media jobs |
//! | `status` | Returns a [`DaemonStatus`] |
//! | `ping` | Nothing |
//! | `stay` | Keeps the daemon until it is stopped |
//! | `stop` | Stops the daemon |
//!
//! It can use plugins and cannot manage them. A caller has checked scopes and arguments, and writes
//! the audit record.

mod apps;
mod client;
mod server;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) use self::apps::Apps;
pub(crate) use self::client::Link;
use crate::home::Home;
use crate::segments::Segments;

/// The arguments with which a `plugpen` binary is started as the daemon.
const ARGUMENTS: [&str; 3] = ["daemon", "run", "--detached"];
const PROTOCOL: u64 = 1;
const SOCKET: &str = "socket";
/// What every system takes as a socket's path.
const MAX_ADDRESS_BYTES: usize = 100;

/// How long a daemon stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stay {
    /// Until no App is on, no IM adapter is connected, and no media job is under way.
    WhileNeeded,
    /// Until it is stopped.
    UntilStopped,
}

/// What a running daemon says of itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct DaemonStatus {
    /// Its process id.
    pub pid: u32,
    /// Its release.
    pub version: String,
    /// Whether it stays when nothing needs it.
    pub stays: bool,
    /// The Apps that are on anywhere, or still stopping.
    pub services: Vec<ServiceStatus>,
    /// The IM adapters that it keeps connected, as `PLUGIN/ADAPTER`.
    pub connections: Vec<String>,
}

/// One App, which has full access.
#[derive(Debug, Serialize, Deserialize)]
pub struct ServiceStatus {
    /// The plugin's id.
    pub id: String,
    /// Whether it has been activated, and has not ended since.
    pub running: bool,
    /// Whether its process is to be replaced or turned off, once its running calls have ended.
    pub stopping: bool,
    /// Why its last start failed.
    pub problem: Option<String>,
}

impl Home {
    fn daemon_lock(&self) -> PathBuf {
        self.daemon().join("lock")
    }

    /// For whatever arrives on the socket and is no message.
    fn daemon_log(&self) -> Segments {
        Segments::new(self.daemon().join("log"), "log", 1 << 20)
    }

    fn socket(&self) -> PathBuf {
        self.daemon().join(SOCKET)
    }

    /// Has a resting daemon look at the home now. Mostly there is none.
    pub(crate) fn nudge_daemon(&self) {
        self.at_socket(UnixStream::connect).ok();
    }

    /// Binds or connects, by way of an open folder if the socket's own path is too long.
    fn at_socket<T>(&self, open: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
        if self.socket().as_os_str().len() <= MAX_ADDRESS_BYTES {
            return open(self.socket());
        }
        let folder = File::open(self.daemon())?;
        open(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()).into())
    }
}
