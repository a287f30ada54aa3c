//! A home and a workspace, opened for use.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use plugpen_sandbox::{Engine, MAX_CONCURRENT_CALLS, Resolver, Route, Usage};
use plugpen_sources::{Download, Fetcher};
use tokio::sync::Semaphore;

use crate::Client;
use crate::agents::{StandIn, ToolLimits};
use crate::catalogue::{Catalogue, Viewer};
use crate::config::{self, Config};
use crate::daemon::Link;
use crate::error::{Error, IoContext, Result};
use crate::home::Home;
use crate::im::Chats;
use crate::install::Stage;
use crate::package::Digest;
use crate::plugin::Turns;
use crate::records::Records;
use crate::segments::Segments;
use crate::served::Told;
use crate::session::Session;
use crate::stored::Watched;

/// How to open a [`Host`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The folder that holds everything. It is created if it is missing.
    pub home: PathBuf,
    /// The folder that file arguments and folder permissions refer to.
    pub workspace: PathBuf,
    /// Selects session switches, and names these calls in the audit log. The default is a new id.
    pub session: Option<String>,
    /// With no `session`, take the one that the agent which started this process last gave to a hook.
    pub follows_agent: bool,
    /// The coding agent that is served. It decides which manifest of a package counts, and which
    /// skills it has already.
    pub client: Option<Client>,
    /// Where the user's own skills and agents are looked for. The default is this user's home.
    pub user_home: Option<PathBuf>,
    /// A `plugpen` binary of the same version, to compile components in a child process with a
    /// cap on its memory, and to be the daemon. Without one, both happen in this process.
    pub compiler: Option<PathBuf>,
    /// Whether to prepare for many calls.
    pub usage: Usage,
    /// Replaces the system's resolver. What it answers is checked all the same.
    pub resolver: Option<Resolver>,
    /// The marketplace to use in place of the configured one.
    pub marketplace: Option<String>,
    /// Told how far each download is.
    pub downloads: Option<Arc<dyn Fn(Download) + Send + Sync>>,
    /// Told as each stage of a preview begins.
    pub stages: Option<Arc<dyn Fn(Stage) + Send + Sync>>,
    pub(crate) sees_every_scope: bool,
    pub(crate) stand_in: Option<PathBuf>,
}

impl Options {
    /// The defaults for a long-running program.
    pub fn new(home: impl Into<PathBuf>, workspace: impl Into<PathBuf>) -> Self {
        let (session, compiler, usage, resolver, marketplace, downloads) = Default::default();
        Self {
            home: home.into(),
            workspace: workspace.into(),
            session,
            follows_agent: false,
            client: None,
            user_home: std::env::home_dir(),
            compiler,
            usage,
            resolver,
            marketplace,
            downloads,
            stages: None,
            sees_every_scope: false,
            stand_in: None,
        }
    }
}

/// The plugins of one home, as seen from one workspace. Clones share everything.
///
/// What other processes change in the home holds from the next call. The async methods need a
/// Tokio runtime with its time and I/O drivers on.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub home: Home,
    pub config: Config,
    pub workspace: Workspace,
    pub session: Session,
    pub user_home: Option<PathBuf>,
    client: OnceLock<Client>,
    pub compiler: Option<PathBuf>,
    pub route: Route,
    pub marketplace: Option<String>,
    pub fetcher: Fetcher,
    pub stages: Option<Arc<dyn Fn(Stage) + Send + Sync>>,
    pub told: Told,
    /// Those of the agent that is served, if it has been named.
    pub tool_limits: Arc<OnceLock<ToolLimits>>,
    pub stand_in: Arc<OnceLock<StandIn>>,
    pub audit: Arc<Segments>,
    pub running: Arc<Semaphore>,
    pub turns: Arc<Turns>,
    pub chats: Watched<Chats>,
    pub daemon: Mutex<Option<Link>>,
    itself: Weak<Self>,
    sees_every_scope: bool,
    usage: Usage,
    engine: Arc<OnceLock<Result<Engine, String>>>,
    catalogue: Watched<Catalogue>,
}

#[derive(Clone)]
pub(crate) struct Workspace {
    /// Absolute, with no links in it.
    pub path: PathBuf,
    /// It is the user's home or above it, so "the workspace" would mean all that they have.
    pub is_wide: bool,
    id: OnceLock<String>,
}

impl Workspace {
    pub fn open(given: &Path) -> Result<Self> {
        let path = given.canonicalize().doing("open the workspace", given)?;
        if !path.is_dir() || path.to_str().is_none() {
            return Err(Error::Invalid(format!(
                "the workspace {} must be a folder with a UTF-8 path",
                path.display()
            )));
        }
        Ok(Self { is_wide: Self::is_too_wide(&path), path, id: OnceLock::new() })
    }

    /// Kiki's id for it, under which its plugins keep their data.
    pub fn id(&self) -> &str {
        self.id.get_or_init(|| {
            let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_kept = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            let words: Vec<_> =
                name.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect();
            let joined = words.join("-");
            let slug = plugpen_manifest::text::head(joined.trim_matches('-'), 40).trim_matches('-');
            let slug = if ["", ".", ".."].contains(&slug) { "workspace" } else { slug };
            format!(
                "wd_{slug}_{}",
                &Digest::of(self.path.as_os_str().as_encoded_bytes()).as_str()[..12]
            )
        })
    }

    pub fn is_too_wide(path: &Path) -> bool {
        let user_home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        user_home.unwrap_or_else(|| "/".into()).starts_with(path)
    }
}

impl Host {
    /// Opens a home. Nothing is compiled or run until a tool is called.
    pub fn open(options: Options) -> Result<Self> {
        Self::open_or(options, Err)
    }

    /// Opens a home for [`hooks_for`](Self::hooks_for) alone, even if its `config.toml` is damaged.
    /// No plugin's hook then runs, but plugpen's own guard does, and hooks that fail closed block.
    pub fn open_for_hooks(options: Options) -> Result<Self> {
        Self::open_or(options, |error| Ok(Config::standing_in(error.to_string())))
    }

    fn open_or(options: Options, on_bad_config: fn(Error) -> Result<Config>) -> Result<Self> {
        let workspace = Workspace::open(&options.workspace)?;
        let home = Home::open(&options.home)?;
        let session = Session::new(options.session, options.follows_agent, &home)?;
        let config = Config::read(&home.config()).or_else(on_bad_config)?;
        let mut fetcher = Fetcher::default();
        fetcher.progress = options.downloads;
        Ok(Self(Arc::new_cyclic(|itself| Shared {
            itself: itself.clone(),
            marketplace: options.marketplace,
            told: Told::default(),
            tool_limits: Arc::default(),
            stand_in: Arc::default(),
            fetcher,
            stages: options.stages,
            route: Route {
                resolver: options.resolver,
                proxy: config.proxy.clone(),
                stand_in: options.stand_in,
            },
            audit: Segments::new(home.audit(), "jsonl", config::bytes(config.audit_mib)).into(),
            running: Arc::new(Semaphore::new(MAX_CONCURRENT_CALLS)),
            turns: Arc::default(),
            catalogue: Watched::new(home.records()),
            chats: Watched::new(home.chats()),
            engine: Arc::default(),
            compiler: options.compiler,
            usage: options.usage,
            daemon: Mutex::default(),
            sees_every_scope: options.sees_every_scope,
            user_home: options.user_home,
            client: options.client.map(OnceLock::from).unwrap_or_default(),
            home,
            config,
            workspace,
            session,
        })))
    }

    /// The same home and workspace as another session sees them.
    ///
    /// The two share one engine, and the limits on calls at once. Each starts its own Node entries
    /// and MCP servers, as two agents would.
    pub fn for_session(&self, session: &str) -> Result<Self> {
        let own = &*self.0;
        let session = Session::new(Some(session.into()), false, &own.home)?;
        Ok(Self(Arc::new_cyclic(|itself| Shared {
            itself: itself.clone(),
            session,
            told: Told::default(),
            catalogue: Watched::new(own.home.records()),
            chats: Watched::new(own.home.chats()),
            daemon: Mutex::default(),
            home: own.home.clone(),
            config: own.config.clone(),
            workspace: own.workspace.clone(),
            user_home: own.user_home.clone(),
            client: own.client.clone(),
            compiler: own.compiler.clone(),
            route: own.route.clone(),
            marketplace: own.marketplace.clone(),
            fetcher: own.fetcher.clone(),
            stages: own.stages.clone(),
            tool_limits: own.tool_limits.clone(),
            stand_in: own.stand_in.clone(),
            audit: own.audit.clone(),
            running: own.running.clone(),
            turns: own.turns.clone(),
            sees_every_scope: own.sees_every_scope,
            usage: own.usage,
            engine: own.engine.clone(),
        })))
    }

    /// Fails, with the reason, while the list of installed plugins cannot be read.
    pub fn check_home(&self) -> Result<()> {
        self.0.catalogue().map(drop)
    }

    /// The coding agent that is served, if that is known.
    pub fn client(&self) -> Option<Client> {
        self.0.client()
    }

    /// Says which coding agent is served, unless that is known already.
    pub fn identify(&self, client: Client) {
        self.0.client.get_or_init(|| client);
    }

    /// The host that [`Shared::weak`] stands for.
    pub(crate) fn upgraded(host: &Weak<Shared>) -> Result<Self> {
        host.upgrade().map(Self).ok_or_else(|| Error::NotFound("plugpen is stopping".into()))
    }

    /// For work that waits for the disk. It goes on to its end even if the future is dropped.
    pub(crate) async fn on_own_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let host = self.clone();
        tokio::task::spawn_blocking(move || work(&host)).await.doing("use", self.0.home.root())?
    }

    /// The workspace, with no links in its path.
    pub fn workspace(&self) -> &Path {
        &self.0.workspace.path
    }
}

impl Shared {
    /// For what outlives a borrow, and must not keep the host alive.
    pub fn weak(&self) -> Weak<Self> {
        self.itself.clone()
    }

    pub fn engine(&self) -> Result<&Engine> {
        let engine =
            self.engine.get_or_init(|| Engine::new(self.usage).map_err(|error| error.to_string()));
        engine.as_ref().map_err(|problem| {
            Error::Invalid(format!("the WebAssembly engine did not start: {problem}"))
        })
    }

    pub fn client(&self) -> Option<Client> {
        self.client.get().copied()
    }

    pub fn viewer(&self) -> Viewer {
        Viewer {
            session: self.session.id(),
            client: self.client(),
            sees_every_scope: self.sees_every_scope,
            has_stand_in: self.stand_in.get().is_some(),
        }
    }

    /// The plugins as the daemon sees them, where one is on if it is on anywhere.
    pub fn catalogue_everywhere(&self) -> Result<Catalogue> {
        let viewer = Viewer { sees_every_scope: true, ..self.viewer() };
        Ok(Catalogue::new(self, viewer, Records::read(&self.home)?, None))
    }

    /// The plugins as they are now. It is made anew when the session or the client changes too.
    pub fn catalogue(&self) -> Result<Arc<Catalogue>> {
        let viewer = self.viewer();
        self.catalogue.get_unless(
            |known| known.viewer != viewer,
            |records, outdated| Catalogue::new(self, viewer.clone(), records, outdated),
        )
    }
}
