//! A session source: one instance that takes many steps, on one folder that it can only read.
//!
//! A step runs on its caller's thread and may block it, so that must not be an event loop's.

mod types;

use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::{Access, Limit};
use wasmtime::Store;
use wasmtime::component::{ComponentNamedList, Lift, Lower, TypedFunc};

pub use self::types::{Discovery, Listed, Loss, Mode, Outline, Page, Piece, Role, Status};
use crate::program::{Interface, finish};
use crate::schedule::Lane;
use crate::state::State;
use crate::{Call, Capabilities, Extent, Failure, Grant, Journal, Program};

pub(crate) const INTERFACE: &str = "plugpen:plugin/session-sources@0.1.0";
pub(crate) const FUNCTIONS: [&str; 3] = ["discover", "probe", "parse"];

type Function<P, T> = TypedFunc<P, (Result<T, String>,)>;
/// The parameters are owned, since a typed function outlives any one step's.
type Text = Arc<str>;

#[derive(Clone, Copy)]
struct Functions {
    discover: Function<(Text, Text, Option<Text>), Discovery>,
    probe: Function<(Text, Text, Text, Mode), Outline>,
    parse: Function<ParseArguments, Page>,
}

type ParseArguments = (Text, Text, Text, Mode, Text, Option<Text>);

/// One source of a [`Program`], open on one folder. Its instance starts with its first step.
///
/// After a step that gives anything but an answer or [`Failure::Tool`], or whose future is dropped,
/// the instance is gone, and the next step starts a fresh one.
pub struct Source {
    program: Arc<Program>,
    capabilities: Arc<Capabilities>,
    journal: Arc<Journal>,
    id: Text,
    folder: Text,
    running: Option<(Store<State>, Functions)>,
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
        let input = (self.id.clone(), self.folder.clone(), cursor.map(Text::from));
        self.step(|functions| functions.discover, input).await
    }

    /// Asks what a conversation is.
    pub async fn probe(&mut self, external_id: &str, mode: Mode) -> Result<Outline, Failure> {
        let input = (self.id.clone(), self.folder.clone(), external_id.into(), mode);
        self.step(|functions| functions.probe, input).await
    }

    /// Asks for a page of a conversation.
    pub async fn parse(
        &mut self,
        external_id: &str,
        mode: Mode,
        revision: &str,
        cursor: Option<&str>,
    ) -> Result<Page, Failure> {
        let (id, folder, cursor) = (self.id.clone(), self.folder.clone(), cursor.map(Text::from));
        let input = (id, folder, external_id.into(), mode, revision.into(), cursor);
        self.step(|functions| functions.parse, input).await
    }

    async fn step<P, T>(
        &mut self,
        choose: fn(Functions) -> Function<P, T>,
        input: P,
    ) -> Result<T, Failure>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        T: Lift + Send + Sync + 'static,
    {
        let limits = self.capabilities.limits;
        let deadline = Instant::now() + Duration::from_secs(limits.get(Limit::Timeout).into());
        let _ticking =
            self.program.ticker.start().map_err(|error| Failure::Crash(error.to_string()))?;
        let (mut store, mut functions) = match self.running.take() {
            Some((store, functions)) => (store, Some(functions)),
            None => (self.store(deadline), None),
        };
        let _unkept = DiscardedLog(self.journal.clone());
        store.data_mut().limiter.refused_memory = false;
        let work = async {
            let found = match functions {
                Some(found) => found,
                None => *functions.insert(instantiate(&self.program, &mut store).await?),
            };
            let (answer,) = choose(found).call_async(&mut store, input).await?;
            Ok(answer.map_err(Failure::Tool)?)
        };
        let result = tokio::time::timeout_at(deadline.into(), work).await;
        let result = result.map_err(|_| Failure::Limit(Limit::Timeout, limits))?;
        let result = finish(store.data_mut(), result);
        if matches!(result, Ok(_) | Err(Failure::Tool(_))) {
            self.running = functions.map(|functions| (store, functions));
        }
        result
    }

    fn store(&self, deadline: Instant) -> Store<State> {
        let call = Call {
            capabilities: self.capabilities.clone(),
            file_arguments: vec![Self::grant(&self.folder)],
            deadline,
            journal: self.journal.clone(),
            progress: None,
        };
        self.program.store(call, Lane::default())
    }
}

async fn instantiate(program: &Program, store: &mut Store<State>) -> wasmtime::Result<Functions> {
    let Some(Interface { functions: [discover, probe, parse], .. }) = &program.sources else {
        wasmtime::bail!("it does not export {INTERFACE}");
    };
    let instance = program.linked.instantiate_async(&mut *store).await?;
    Ok(Functions {
        discover: instance.get_typed_func(&mut *store, discover)?,
        probe: instance.get_typed_func(&mut *store, probe)?,
        parse: instance.get_typed_func(store, parse)?,
    })
}

/// Empties the log however a step ends, so that no conversation outlasts its import there.
struct DiscardedLog(Arc<Journal>);

impl Drop for DiscardedLog {
    fn drop(&mut self) {
        self.0.entries().log = Default::default();
    }
}
