//! One server of one installed copy, which is running or not.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use plugpen_manifest::{Dialect, McpServer};
use tokio::sync::Semaphore;

use super::approval::Approval;
use super::fault::Fault;
use super::gate::Gate;
use super::memory::{Memory, Remembered};
use super::plan::Plan;
use super::run::Run;
use super::tools::List;
use crate::catalogue::Entry;
use crate::host::Shared;
use crate::package::Digest;

/// More than an agent and its subagents make at once.
pub(crate) const MAX_CALLS_OF_ONE_SERVER: usize = 128;
const STARTUP_SECONDS: u64 = 30;
const KIMI_TOOL_SECONDS: u64 = 60;
/// Claude Code waits for hours, and Kimi CLI for ever on a Python tool, so theirs do not hurry.
const LONG_TOOL_SECONDS: u64 = 10 * 60;

pub(crate) struct Server {
    pub spec: Arc<McpServer>,
    pub dialect: Dialect,
    pub startup_timeout: Duration,
    pub tool_timeout: Duration,
    pub running: Arc<Semaphore>,
    pub(super) memory: Arc<Memory>,
    pub(super) gate: Arc<Gate>,
    folder: PathBuf,
    run: Mutex<Option<Arc<Run>>>,
    has_doubted: AtomicBool,
}

impl Server {
    /// `data` is the plugin's data folder, and `digest` is its package's.
    pub fn new(
        spec: &McpServer,
        dialect: Dialect,
        data: &Path,
        digest: &Digest,
        workspace: Option<&Path>,
    ) -> Self {
        let folder = data.join("servers").join(short_digest(&spec.name));
        let is_claude = dialect == Dialect::ClaudeCode;
        let timeout = |own: Option<Duration>, kimi: &str, claude: &str, seconds| {
            let names = [kimi].into_iter().chain(is_claude.then_some(claude));
            let mut set = names.filter_map(|name| std::env::var(name).ok()?.trim().parse().ok());
            let set = set.find(|&milliseconds: &u32| milliseconds > 0).map(u64::from);
            own.or(set.map(Duration::from_millis)).unwrap_or(Duration::from_secs(seconds))
        };
        let (file, tool_seconds) = match dialect {
            Dialect::Kimi if spec.is_python() => ("kimi.json", LONG_TOOL_SECONDS),
            Dialect::Kimi => ("kimi.json", KIMI_TOOL_SECONDS),
            Dialect::ClaudeCode => ("claude.json", LONG_TOOL_SECONDS),
        };
        let mut memory = Memory::new(folder.join(file), digest.clone());
        let runs_in_workspace = is_claude && spec.remote().is_none() || spec.is_python();
        // What it says of its tools may then be about that project.
        let workspace = workspace.filter(|_| runs_in_workspace);
        if let Some(workspace) = workspace {
            let name = short_digest(workspace.as_os_str().as_encoded_bytes()) + ".json";
            memory = memory.for_workspace(folder.join("workspaces").join(name));
        }
        Self {
            startup_timeout: timeout(
                spec.startup_timeout,
                "KIMI_MCP_STARTUP_TIMEOUT_MS",
                "MCP_TIMEOUT",
                STARTUP_SECONDS,
            ),
            tool_timeout: timeout(
                spec.tool_timeout,
                "KIMI_MCP_TOOL_TIMEOUT_MS",
                "MCP_TOOL_TIMEOUT",
                tool_seconds,
            ),
            memory: Arc::new(memory),
            gate: Arc::new(Gate::new(Approval::new(spec, (data, &folder), digest, workspace))),
            running: Arc::new(Semaphore::new(MAX_CALLS_OF_ONE_SERVER)),
            spec: Arc::new(spec.clone()),
            run: Mutex::default(),
            has_doubted: AtomicBool::default(),
            dialect,
            folder,
        }
    }

    pub fn title(&self) -> String {
        match self.spec.is_python() {
            true => "the runner of Python tools".into(),
            false => format!("the MCP server {:?}", self.spec.name),
        }
    }

    /// How to raise its limits for starting, and for a call.
    pub fn ways_to_wait_longer(&self) -> (&'static str, &'static str) {
        match self.spec.is_python() {
            true => ("set KIMI_MCP_STARTUP_TIMEOUT_MS", "set KIMI_MCP_TOOL_TIMEOUT_MS"),
            false => {
                ("raise startupTimeoutMs in its manifest", "raise toolTimeoutMs in its manifest")
            }
        }
    }

    pub fn is_on(&self, entry: &Entry) -> bool {
        entry.record.mcp_servers.get(&self.spec.name).copied().unwrap_or(self.spec.enabled)
    }

    /// Its tools, as far as they are known without starting it.
    pub fn list(&self) -> Option<Arc<List>> {
        self.memory.get().list.clone()
    }

    /// While it runs here, what it told this process comes before what it told another.
    pub(super) fn recall(&self) -> Arc<Remembered> {
        self.settle();
        if self.is_running() { self.memory.get() } else { self.memory.reload() }
    }

    /// Whether Python tools are to be listed again, once in this process. The user may have edited
    /// those outside a package, or installed what a withheld one imports.
    pub(super) fn doubts(&self, entry: &Entry, known: &Remembered) -> bool {
        let lacks_some = known.list.as_ref().is_some_and(|list| !list.withheld.is_empty());
        self.spec.is_python()
            && (lacks_some || !entry.plugin.is_installed)
            && !self.has_doubted.swap(true, Relaxed)
    }

    pub(super) fn login_folder(&self) -> PathBuf {
        self.folder.join(short_digest(self.spec.remote().map_or("", |remote| &remote.url)))
    }

    pub(super) fn is_running(&self) -> bool {
        self.run.lock().as_ref().is_some_and(|run| run.is_alive())
    }

    /// Starts it in the background, unless it is running with the settings that hold now.
    pub fn start(&self, host: &Shared, entry: &Entry) -> Result<Arc<Run>, Fault> {
        let mut slot = self.run.lock();
        let started =
            entry.server_settings(self.dialect).map_err(Fault::from).and_then(|settings| {
                if let Some(run) =
                    slot.take().filter(|run| run.is_alive() && run.settings == settings)
                {
                    return Ok(run);
                }
                Ok(Arc::new(Run::start(self, Plan::new(host, entry, self)?, settings)))
            });
        *slot = started.as_ref().ok().cloned();
        started.inspect_err(|fault| self.memory.note_failure(fault))
    }

    /// It stops once the calls that are under way have ended.
    pub fn retire(&self) {
        self.run.lock().take();
    }

    /// Like [`retire`](Self::retire), unless `run` has been replaced already.
    pub fn discard(&self, run: &Arc<Run>) {
        self.run.lock().take_if(|current| Arc::ptr_eq(current, run));
    }
}

pub(super) fn short_digest(text: impl AsRef<[u8]>) -> String {
    Digest::of(text.as_ref()).as_str()[..16].to_owned()
}
