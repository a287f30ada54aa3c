//! A session source: one instance that takes many steps, on one folder that it can only read.
//!
//! A step runs on its caller's thread and may block it, so that must not be an event loop's.

mod types;

use std::sync::Arc;
use std::time::Duration;

use plugpen_manifest::{Access, Limit};
use wasmtime::component::{ComponentNamedList, Lift, Lower};

pub use self::types::{Discovery, Listed, Loss, Mode, Outline, Page, Piece, Role, Status};
use crate::resident::Resident;
use crate::schedule::Lane;
use crate::{Capabilities, Extent, Failure, Grant, Journal, Program};

pub(crate) const INTERFACE: &str = "plugpen:plugin/session-sources@0.1.0";
pub(crate) const FUNCTIONS: [&str; 3] = ["discover", "probe", "parse"];

/// In the order of [`FUNCTIONS`].
enum Step {
    Discover,
    Probe,
    Parse,
}

/// One source of a [`Program`], open on one folder. Its instance starts with its first step.
///
/// After a step that gives anything but an answer or [`Failure::Tool`], or whose future is dropped,
/// the instance is gone, and the next step starts a fresh one.
pub struct Source {
    program: Arc<Program>,
    capabilities: Arc<Capabilities>,
    journal: Arc<Journal>,
    id: Arc<str>,
    folder: Arc<str>,
    running: Option<Resident>,
}

impl Source {
    /// All that a source is given of `folder`.
    pub fn grant(folder: &str) -> Grant {
        Grant { path: folder.into(), access: Access::Read, extent: Extent::Tree }
    }

    /// `folder` is absolute and has no links in it.
    pub fn new(
        program: Arc<Program>,
        capabilities: Arc<Capabilities>,
        journal: Arc<Journal>,
        id: &str,
        folder: &str,
    ) -> Self {
        Self { program, capabilities, journal, id: id.into(), folder: folder.into(), running: None }
    }

    /// Asks for a page of the folder's conversations.
    pub async fn discover(&mut self, cursor: Option<&str>) -> Result<Discovery, Failure> {
        let input = (self.id.clone(), self.folder.clone(), cursor);
        self.step(Step::Discover, input).await
    }

    /// Asks what a conversation is.
    pub async fn probe(&mut self, external_id: &str, mode: Mode) -> Result<Outline, Failure> {
        let input = (self.id.clone(), self.folder.clone(), external_id, mode);
        self.step(Step::Probe, input).await
    }

    /// Asks for a page of a conversation.
    pub async fn parse(
        &mut self,
        external_id: &str,
        mode: Mode,
        revision: &str,
        cursor: Option<&str>,
    ) -> Result<Page, Failure> {
        let input = (self.id.clone(), self.folder.clone(), external_id, mode, revision, cursor);
        self.step(Step::Parse, input).await
    }

    async fn step<P, T>(&mut self, step: Step, input: P) -> Result<T, Failure>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        T: Lift + Send + Sync + 'static,
    {
        let interface = self.program.sources.as_ref().ok_or_else(|| Failure::lacks(INTERFACE))?;
        let (function, limits) = (interface.functions[step as usize], self.capabilities.limits);
        let resident = self.running.take().unwrap_or_else(|| {
            let (program, capabilities) = (self.program.clone(), self.capabilities.clone());
            let (journal, folder) = (self.journal.clone(), vec![Self::grant(&self.folder)]);
            Resident::new(program, capabilities, journal, folder, Lane::default())
        });
        let _unkept = DiscardedLog(self.journal.clone());
        let patience = Duration::from_secs(limits.get(Limit::Timeout).into());
        let ended = tokio::time::timeout(patience, resident.step(function, input)).await;
        let (resident, result) = ended.map_err(|_| Failure::Limit(Limit::Timeout, limits))?;
        self.running = resident;
        result
    }
}

/// Empties the log however a step ends, so that no conversation outlasts its import there.
struct DiscardedLog(Arc<Journal>);

impl Drop for DiscardedLog {
    fn drop(&mut self) {
        self.0.entries().log = Default::default();
    }
}
