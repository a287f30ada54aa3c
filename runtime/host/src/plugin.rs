//! One installed copy of a plugin in this process. Each part is loaded when it is first needed.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use plugpen_manifest::agent::PythonTool;
use plugpen_manifest::{
    Diagnostics, Dialect, Extension, ManifestFile, McpServer, Origin, PluginId, Tool,
};
use plugpen_sandbox::{Connections, Program};
use tokio::sync::{OnceCell, Semaphore};

use crate::call::Checker;
use crate::error::{Error, IoContext, Result};
use crate::home::Home;
use crate::host::Shared;
use crate::manage::Card;
use crate::package::{Digest, Package, component_path};
use crate::proxy::Server;
use crate::records::Record;
use crate::segments::Segments;
use crate::settings::SettingsFiles;
use crate::shim::Supervisor;

/// A quarter of what may run in all, so that one plugin cannot keep the others waiting.
pub(crate) const MAX_CALLS_OF_ONE_PLUGIN: usize = 8;
/// Enough to see what recent calls printed.
const LOG_BYTES: u64 = 4 << 20;

pub(crate) struct Plugin {
    /// Its managed copy.
    pub copy: PathBuf,
    /// Its settings, secrets and storage.
    pub data: PathBuf,
    pub settings: SettingsFiles,
    log: Segments,
    pub running: Arc<Semaphore>,
    pub connections: Arc<Connections>,
    pub supervisor: Supervisor,
    pub card: OnceLock<Card>,
    pub panel_refused_at: Mutex<Option<Instant>>,
    /// Otherwise it stands in for an agent's spec, and has no copy.
    pub is_installed: bool,
    /// If not, its agents' folders are never searched for Python tools.
    is_trusted: bool,
    digest: Digest,
    /// The workspace. A host that is opened on plugpen's home stands for all of them, and has none.
    workspace: Option<PathBuf>,
    servers: OnceLock<Vec<Arc<Server>>>,
    package: OnceLock<Result<Package, Diagnostics>>,
    checkers: OnceLock<Vec<OnceLock<Arc<Checker>>>>,
    /// The file is from [`Plugin::hold`].
    program: OnceCell<(Arc<Program>, File)>,
}

/// The places among each copy's running calls, which all of a process's sessions share.
#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<(PluginId, Digest), Weak<Semaphore>>>);

impl Turns {
    fn of(&self, record: &Record) -> Arc<Semaphore> {
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|_, turns| turns.strong_count() > 0);
        }
        let known = all.entry((record.id.clone(), record.current.digest.clone())).or_default();
        known.upgrade().unwrap_or_else(|| {
            let turns = Arc::new(Semaphore::new(MAX_CALLS_OF_ONE_PLUGIN));
            *known = Arc::downgrade(&turns);
            turns
        })
    }
}

/// A writer of a plugin's log. There may be any number.
pub(crate) fn log(home: &Home, id: &PluginId) -> Segments {
    Segments::new(home.logs(id), "log", LOG_BYTES)
}

impl Plugin {
    pub fn new(host: &Shared, record: &Record) -> Self {
        let data = record.data(&host.home);
        Self {
            copy: host.home.package(&record.current.digest),
            settings: SettingsFiles::new(&data),
            log: log(&host.home, &record.id),
            running: host.turns.of(record),
            connections: Arc::new(Connections::new(host.route.clone())),
            supervisor: Supervisor::default(),
            card: OnceLock::new(),
            panel_refused_at: Mutex::default(),
            is_installed: true,
            is_trusted: record.is_trusted(),
            digest: record.current.digest.clone(),
            workspace: Some(host.workspace.path.clone()).filter(|path| path != host.home.root()),
            servers: OnceLock::new(),
            package: OnceLock::new(),
            checkers: OnceLock::new(),
            program: OnceCell::new(),
            data,
        }
    }

    /// One that has nothing but these tools.
    pub fn stand_in(host: &Shared, record: &Record, tools: Vec<PythonTool>) -> Result<Self> {
        let document = [("name".to_owned(), record.id.as_str().into())].into_iter().collect();
        let manifest = ManifestFile { path: record.source.clone().into(), document }.try_into()?;
        let package = Ok(Package { manifest, component: None }).into();
        let copy = tools.iter().flat_map(|tool| &tool.folders).next().cloned().unwrap_or_default();
        let plugin = Self { is_installed: false, copy, package, ..Self::new(host, record) };
        let server = plugin.server(&McpServer::of_python(tools, &[]), Dialect::Kimi);
        Ok(Self { servers: vec![server].into(), ..plugin })
    }

    pub fn package(&self) -> Result<&Package, Diagnostics> {
        self.package.get_or_init(|| Package::load(&self.copy)).as_ref().map_err(Diagnostics::clone)
    }

    pub fn extension(&self) -> Result<&Extension> {
        let package = self.package()?;
        package.extension().ok_or_else(|| {
            Error::NotFound(format!("{} has no component", package.manifest.metadata.id))
        })
    }

    /// None if the copy is damaged.
    pub fn tools(&self) -> &[Tool] {
        self.package().map_or(&[], Package::tools)
    }

    pub fn checker(&self, tool: usize) -> &Arc<Checker> {
        let checkers =
            self.checkers.get_or_init(|| self.tools().iter().map(|_| OnceLock::new()).collect());
        checkers[tool].get_or_init(|| {
            let new = if self.extension().is_ok() { Checker::new } else { Checker::lenient };
            Arc::new(new(&self.tools()[tool], self.package().map_or(0, Package::patterns)))
        })
    }

    /// The MCP servers of all its manifests, and those that stand for its Python tools.
    pub fn servers(&self) -> &[Arc<Server>] {
        self.servers.get_or_init(|| {
            let sets = self.package().into_iter().flat_map(|package| &package.manifest.declared);
            let specs = sets.flat_map(|set| set.mcp_servers.iter().map(|spec| (spec, set.dialect)));
            let trusted = self.package().into_iter().filter(|_| self.is_trusted);
            let python = trusted.flat_map(|package| package.manifest.python_servers());
            let specs = specs.chain(python.map(|(spec, dialect)| (spec, *dialect)));
            specs.map(|(spec, dialect)| self.server(spec, dialect)).collect()
        })
    }

    fn server(&self, spec: &McpServer, dialect: Dialect) -> Arc<Server> {
        Server::new(spec, dialect, &self.data, &self.digest, self.workspace.as_deref()).into()
    }

    /// Like [`servers`](Self::servers), but none if that would have to read the manifest.
    pub fn loaded_servers(&self) -> &[Arc<Server>] {
        self.servers.get().map_or(&[], Vec::as_slice)
    }

    pub fn server_origins(&self) -> impl Iterator<Item = &Origin> {
        self.servers().iter().filter_map(|server| Some(&server.spec.remote()?.origin))
    }

    /// Adds what `part` printed to the log. Nothing is withheld or stopped over a failure here.
    pub fn write_log(&self, time: Timestamp, part: &str, text: &str) {
        if !text.is_empty() {
            let lines: String =
                text.lines().map(|line| format!("{time:.3} {part} {line}\n")).collect();
            self.log.append(lines.as_bytes()).ok();
        }
    }

    /// A shared lock on the copy, which keeps other processes from removing it.
    pub fn hold(&self) -> Result<File> {
        let in_use = File::open(&self.copy).doing("open", &self.copy)?;
        in_use.lock_shared().doing("lock", &self.copy)?;
        Ok(in_use)
    }

    pub async fn program(&self, host: &Shared) -> Result<Arc<Program>> {
        if let Some((program, _)) = self.program.get() {
            return Ok(program.clone());
        }
        let load = || async {
            let in_use = self.hold()?;
            let path = component_path(&self.copy, self.extension()?);
            let digest = self
                .package()?
                .component
                .as_ref()
                .ok_or_else(|| Error::NotFound("it has no component".into()))?;
            Ok::<_, Error>((Arc::new(host.load(digest, &path).await?), in_use))
        };
        // Boxed, so that every later call does not carry the room that loading needs.
        Ok(Box::pin(self.program.get_or_try_init(load)).await?.0.clone())
    }
}
