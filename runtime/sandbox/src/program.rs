//! A loaded component, and the life of one call to it.

use std::future::Future;
use std::sync::Arc;
use std::time::Instant;

use plugpen_manifest::{Limit, Limits};
use serde_json::{Map, Value};
use wasmtime::Store;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Lift};

use crate::linker::bindings::exports::plugpen::plugin::tools;
use crate::schedule::Lane;
use crate::state::{MAX_HANDLES, State};
use crate::ticker::Ticker;
use crate::{
    Exports, Failure, Grant, Journal, MediaDesk, Network, Outbox, Reason, Verdict, View, failure,
    im, linker, plain, source,
};

const TOOLS_INTERFACE: &str = "plugpen:plugin/tools@0.1.0";
const HOOKS_INTERFACE: &str = "plugpen:plugin/hooks@0.1.0";
const PROVIDERS_INTERFACE: &str = "plugpen:plugin/media-providers@0.1.0";

/// All that every call of one plugin may reach and use up. The default reaches nothing.
#[derive(Default)]
pub struct Capabilities {
    /// Its limits.
    pub limits: Limits,
    /// Its files.
    pub files: View,
    /// Its origins and secrets.
    pub network: Network,
    /// The settings that the guest may see, as a JSON object.
    pub settings: String,
    /// Whether its tools are to be given an [`Outbox`].
    pub messages: bool,
    /// Whether they are to be given a [`MediaDesk`].
    pub media: bool,
}

/// What one call is given, beside its arguments.
pub struct Call {
    /// What the plugin may always do.
    pub capabilities: Arc<Capabilities>,
    /// The files that this call's arguments name.
    pub file_arguments: Vec<Grant>,
    /// When it is stopped.
    pub deadline: Instant,
    /// Where what it does is recorded.
    pub journal: Arc<Journal>,
    /// Where its progress goes.
    pub progress: Option<ProgressSink>,
    /// Where its messages go, or why they are refused.
    pub outbox: Result<Outbox, Reason>,
    /// Where its requests for media go, or why they are refused.
    pub media: Result<MediaDesk, Reason>,
}

impl Call {
    /// One with none of what only a tool's call has.
    pub fn new(capabilities: Arc<Capabilities>, journal: Arc<Journal>, deadline: Instant) -> Self {
        let (file_arguments, outbox, media) =
            (Vec::new(), Err(Reason::NotATool), Err(Reason::NotATool));
        Self { capabilities, file_arguments, deadline, journal, progress: None, outbox, media }
    }
}

/// Receives progress reports on the guest's thread, so it must not block.
pub type ProgressSink = Box<dyn Fn(Progress) + Send + Sync>;

/// How far a call is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// The guest's words.
    pub message: String,
    /// From 0 to 100.
    pub percent: Option<f32>,
}

/// One part of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Text.
    Text(String),
    /// An encoded image, whose first bytes match its format.
    Image(ImageFormat, Vec<u8>),
}

/// The encoding of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the formats'")]
pub enum ImageFormat {
    Png,
    Jpeg,
    Webp,
}

impl ImageFormat {
    /// Its file extension, which is also its subtype under `image/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
        }
    }
}

impl TryFrom<tools::Content> for Content {
    type Error = Failure;

    fn try_from(content: tools::Content) -> Result<Self, Failure> {
        let tools::Image { format, bytes } = match content {
            tools::Content::Text(text) => return Ok(Self::Text(text)),
            tools::Content::Image(image) => image,
        };
        let format = match format {
            tools::ImageFormat::Png => ImageFormat::Png,
            tools::ImageFormat::Jpeg => ImageFormat::Jpeg,
            tools::ImageFormat::Webp => ImageFormat::Webp,
        };
        Self::image(format, bytes).ok_or_else(|| {
            Failure::Crash(format!("it returned an image that is not {}", format.name()))
        })
    }
}

impl Content {
    /// `None` unless `bytes` begin as `format` requires. A model's API rejects the whole
    /// conversation over one mislabelled image.
    pub fn image(format: ImageFormat, bytes: Vec<u8>) -> Option<Self> {
        let matches = match format {
            ImageFormat::Png => bytes.starts_with(b"\x89PNG\r\n\x1a\n"),
            ImageFormat::Jpeg => bytes.starts_with(b"\xff\xd8\xff"),
            ImageFormat::Webp => bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP"),
        };
        matches.then_some(Self::Image(format, bytes))
    }
}

/// One of plugpen's interfaces, as a component exports it.
pub(crate) struct Interface<const N: usize = 1> {
    pub functions: [ComponentExportIndex; N],
    describe: ComponentExportIndex,
}

impl<const N: usize> Interface<N> {
    fn find(
        component: &Component,
        name: &str,
        functions: [&str; N],
    ) -> wasmtime::Result<Option<Self>> {
        let Some(interface) = component.get_export_index(None, name) else { return Ok(None) };
        let function = |function| {
            let index = component.get_export_index(Some(&interface), function);
            index.ok_or_else(|| wasmtime::format_err!("its {name} has no `{function}`"))
        };
        let describe = function("describe")?;
        let mut found = [describe; N];
        for (index, name) in found.iter_mut().zip(functions) {
            *index = function(name)?;
        }
        Ok(Some(Self { functions: found, describe }))
    }
}

/// A component that is ready to be called.
pub struct Program {
    pub(crate) linked: InstancePre<State>,
    tools: Option<Interface>,
    hooks: Option<Interface>,
    pub(crate) sources: Option<Interface<3>>,
    pub(crate) adapters: Option<Interface<6>>,
    providers: Option<Interface>,
    /// Its functions, if it has none of those interfaces.
    plain: Option<Vec<plain::Function>>,
    opens_files: bool,
    pub(crate) ticker: Arc<Ticker>,
}

impl Program {
    pub(crate) fn new(linked: InstancePre<State>, ticker: Arc<Ticker>) -> wasmtime::Result<Self> {
        let component = linked.component();
        let mut program = Self {
            tools: Interface::find(component, TOOLS_INTERFACE, ["call"])?,
            hooks: Interface::find(component, HOOKS_INTERFACE, ["run"])?,
            sources: Interface::find(component, source::INTERFACE, source::FUNCTIONS)?,
            adapters: Interface::find(component, im::INTERFACE, im::FUNCTIONS)?,
            providers: Interface::find(component, PROVIDERS_INTERFACE, ["run"])?,
            opens_files: linker::opens_files(component),
            plain: None,
            linked,
            ticker,
        };
        if program.describers().iter().all(Option::is_none) {
            program.plain = Some(plain::functions(program.linked.component())?);
        }
        Ok(program)
    }

    /// The `describe` of each interface that it has, in the order of [`Exports::KEYS`].
    fn describers(&self) -> [Option<ComponentExportIndex>; Exports::KEYS.len()] {
        [
            self.tools.as_ref().map(|it| it.describe),
            self.hooks.as_ref().map(|it| it.describe),
            self.sources.as_ref().map(|it| it.describe),
            self.adapters.as_ref().map(|it| it.describe),
            self.providers.as_ref().map(|it| it.describe),
        ]
    }

    pub(crate) fn exports(&self) -> Exports {
        if self.plain.is_some() {
            return plain::describe(self.linked.component());
        }
        let all = Exports::KEYS.into_iter().zip(self.describers());
        Exports::Interfaces { keys: all.filter_map(|(key, it)| it.map(|_| key.into())).collect() }
    }

    /// Runs a tool in a fresh instance. Dropping the future cancels it.
    ///
    /// `held` is dropped once the instance is gone, which may be after a cancelled call returns.
    pub fn call<H: Send + 'static>(
        self: Arc<Self>,
        tool: String,
        arguments: Map<String, Value>,
        call: Call,
        held: H,
    ) -> impl Future<Output = Result<Vec<Content>, Failure>> + Send {
        self.run(call, held, |program, mut store| async move {
            let result = program.invoke(&mut store, &tool, arguments).await;
            (store, result)
        })
    }

    /// Runs the hook `name` on a JSON `payload`, as [`call`](Self::call) runs a tool.
    pub fn hook<H: Send + 'static>(
        self: Arc<Self>,
        name: String,
        payload: String,
        call: Call,
        held: H,
    ) -> impl Future<Output = Result<Verdict, Failure>> + Send {
        self.run(call, held, |program, mut store| async move {
            let result = program.enter(&program.hooks, &mut store, &name, &payload).await;
            (store, result)
        })
    }

    /// Runs a JSON `step` of the media provider `id`, as [`call`](Self::call) runs a tool.
    pub fn provide<H: Send + 'static>(
        self: Arc<Self>,
        id: String,
        step: String,
        call: Call,
        held: H,
    ) -> impl Future<Output = Result<String, Failure>> + Send {
        self.run(call, held, |program, mut store| async move {
            let result = program.enter(&program.providers, &mut store, &id, &step).await;
            (store, result)
        })
    }

    /// Asks the guest for its definitions: a JSON text from each interface that it exports.
    pub async fn describe(self: Arc<Self>, call: Call) -> Result<Vec<String>, Failure> {
        let describing = self.run(call, (), |program, mut store| async move {
            let result = async {
                let instance = program.linked.instantiate_async(&mut store).await?;
                let mut texts = Vec::new();
                for describe in program.describers().into_iter().flatten() {
                    let describe =
                        instance.get_typed_func::<(), (String,)>(&mut store, describe)?;
                    texts.push(describe.call_async(&mut store, ()).await?.0);
                }
                Ok(texts)
            };
            let result = result.await;
            (store, result)
        });
        describing.await
    }

    async fn invoke(
        &self,
        store: &mut Store<State>,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> wasmtime::Result<Vec<Content>> {
        if let Some(functions) = &self.plain {
            let instance = self.linked.instantiate_async(&mut *store).await?;
            return plain::call(functions, store, instance, tool, arguments).await;
        }
        let arguments = serde_json::to_string(&arguments)?;
        let parts: Vec<tools::Content> = self.enter(&self.tools, store, tool, &arguments).await?;
        Ok(parts.into_iter().map(Content::try_from).collect::<Result<_, _>>()?)
    }

    /// These interfaces take a name and a JSON text, and may give an error of the guest's own.
    async fn enter<T: Lift + 'static>(
        &self,
        interface: &Option<Interface>,
        store: &mut Store<State>,
        name: &str,
        json: &str,
    ) -> wasmtime::Result<T> {
        let Some(Interface { functions: [run], .. }) = interface else {
            wasmtime::bail!("it does not export the interface that `{name}` needs");
        };
        let instance = self.linked.instantiate_async(&mut *store).await?;
        let run =
            instance.get_typed_func::<(&str, &str), (Result<T, String>,)>(&mut *store, run)?;
        let (reply,) = run.call_async(store, (name, json)).await?;
        Ok(reply.map_err(Failure::Tool)?)
    }

    async fn run<T, F>(
        self: Arc<Self>,
        call: Call,
        held: impl Send + 'static,
        enter: impl FnOnce(Arc<Self>, Store<State>) -> F + Send + 'static,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = (Store<State>, wasmtime::Result<T>)> + Send,
    {
        let (limits, deadline, lane) = (call.capabilities.limits, call.deadline, Lane::default());
        let ticking = self.ticker.start().map_err(|error| Failure::Crash(error.to_string()))?;
        let store = self.store(call, lane.clone());
        let work = async move {
            let _outlive_the_store = (held, ticking);
            let (mut store, result) = enter(self, store).await;
            finish(store.data_mut(), result)
        };
        lane.run(deadline, work).await.unwrap_or(Err(Failure::Limit(Limit::Timeout, limits)))
    }

    pub(crate) fn store(&self, call: Call, lane: Lane) -> Store<State> {
        let state = State::new(call, lane, self.opens_files);
        let output = state.capabilities.limits.bytes(Limit::Output);
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter_async(|state| &mut state.limiter);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store.set_max_component_handles(MAX_HANDLES);
        match self.plain {
            Some(_) => store.set_hostcall_fuel(output as usize * plain::LIFT_OVERHEAD),
            None => allow_answers_of(&mut store, output),
        }
        store
    }
}

/// Bounds what the guest can hand to the host at once.
pub(crate) fn allow_answers_of(store: &mut Store<State>, bytes: u64) {
    // The margin is for what frames the result, so that exactly the limit fits.
    store.set_hostcall_fuel(bytes as usize + 4096);
}

/// Keeps the files that a guest left open only if it returned by itself, within its limits.
pub(crate) fn finish<T>(state: &mut State, result: wasmtime::Result<T>) -> Result<T, Failure> {
    let mut entries = state.journal.entries();
    if let Some(failure) = entries.failure.take() {
        return Err(failure);
    }
    let limits = state.capabilities.limits;
    let result = result.map_err(|error| {
        // The trap matters more than a log that is over its limit.
        entries.log.append(failure::frames(&error).as_bytes(), limits).ok();
        Failure::explain(&error, &state.limiter, limits, &entries.log.last_words())
    });
    drop(entries);
    if matches!(result, Ok(_) | Err(Failure::Tool(_))) {
        state.files.keep_changes(|_| true)?;
    }
    result
}
