//! All that the host holds for one running call.

use std::sync::Arc;

use plugpen_manifest::{Limit, text};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::errands::Errands;
use crate::files::{Files, WasiFiles};
use crate::im::IsBound;
use crate::limiter::Limiter;
use crate::linker::bindings::plugpen::plugin::context::{self, Level};
use crate::log::Printer;
use crate::network::Sender;
use crate::schedule::Lane;
use crate::{Call, Capabilities, Journal, MediaDesk, Outbox, Progress, ProgressSink};

/// Each handle can pin host memory, such as a set of headers.
pub(crate) const MAX_HANDLES: usize = 1024;
/// What servers accept.
pub(crate) const MAX_HEADER_BYTES: usize = 64 << 10;
/// Seeds and keys are tiny, and the host fills the buffer in one go.
pub(crate) const MAX_RANDOM_BYTES: u64 = 1 << 20;
const MAX_PROGRESS_BYTES: usize = 1 << 10;

pub(crate) struct State {
    pub capabilities: Arc<Capabilities>,
    pub journal: Arc<Journal>,
    pub limiter: Limiter,
    pub files: Files,
    pub table: ResourceTable,
    pub lane: Lane,
    pub sender: Sender,
    /// How many WebSockets it holds.
    pub sockets: usize,
    pub messages: Errands<Outbox>,
    pub media: Errands<MediaDesk>,
    /// Only an IM adapter has one.
    pub is_bound: Option<IsBound>,
    /// Seeding its generators is a large part of a small call, and most calls never need it.
    wasi: Option<Box<WasiCtx>>,
    http: WasiHttpCtx,
    progress: Option<ProgressSink>,
    knows_workspace: bool,
}

impl State {
    pub fn new(call: Call, lane: Lane, opens_files: bool) -> Self {
        let Call { capabilities, file_arguments, journal, progress, outbox, media, .. } = call;
        let mut table = ResourceTable::new();
        // A timer takes two entries.
        table.set_max_capacity(2 * MAX_HANDLES);
        let mut http = WasiHttpCtx::new();
        http.set_field_size_limit(MAX_HEADER_BYTES);
        Self {
            // Entering the workspace is a sixth of a small call, and its path names the user.
            knows_workspace: opens_files
                || !file_arguments.is_empty()
                || !capabilities.files.grants.is_empty(),
            limiter: Limiter::new(capabilities.limits.bytes(Limit::Memory), lane.clone()),
            files: Files::new(capabilities.clone(), file_arguments, journal.clone(), lane.clone()),
            sender: Sender::new(capabilities.clone(), journal.clone()),
            sockets: 0,
            is_bound: None,
            messages: Errands::new(outbox),
            media: Errands::new(media),
            wasi: None,
            lane,
            capabilities,
            journal,
            table,
            http,
            progress,
        }
    }

    /// Gives a long-lived instance the whole of each limit again, but for memory and storage.
    pub fn begin_step(&mut self) {
        (self.limiter.refused_memory, self.limiter.refused_table) = (false, false);
        self.sender.begin_step();
        self.files.begin_step();
        let mut entries = self.journal.entries();
        entries.log.begin_step();
        (entries.last_refusal, entries.failure) = (None, None);
    }

    pub fn wasi_files(&mut self) -> WasiFiles<'_> {
        WasiFiles { files: &mut self.files, table: &mut self.table }
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self.wasi.get_or_insert_with(|| {
            let printer = |is_error| Printer {
                journal: self.journal.clone(),
                limits: self.capabilities.limits,
                is_error,
            };
            let mut builder = WasiCtx::builder();
            builder.stdout(printer(false)).stderr(printer(true)).max_random_size(MAX_RANDOM_BYTES);
            Box::new(builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).build())
        });
        WasiCtxView { ctx, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.sender, table: &mut self.table, ctx: &mut self.http }
    }
}

impl wasmtime_wasi::p2::bindings::cli::environment::Host for State {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(self
            .capabilities
            .files
            .workspace()
            .to_str()
            .filter(|_| self.knows_workspace)
            .map(str::to_owned))
    }
}

impl context::Host for State {
    fn progress(&mut self, message: String, percent: Option<f32>) -> wasmtime::Result<()> {
        if let Some(sink) = &self.progress {
            let mut message = self.capabilities.network.scrubbed(message);
            message.truncate(text::head(&message, MAX_PROGRESS_BYTES).len());
            text::strip_tags(&mut message);
            let percent = percent
                .filter(|percent| percent.is_finite())
                .map(|percent| percent.clamp(0.0, 100.0));
            sink(Progress { message, percent });
        }
        Ok(())
    }

    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        let label = match level {
            Level::Debug => "debug",
            Level::Info => "info",
            Level::Warn => "warn",
            Level::Error => "error",
        };
        let line = format!("{label}: {message}\n");
        Ok(self.journal.log(line.as_bytes(), self.capabilities.limits)?)
    }

    fn settings(&mut self) -> wasmtime::Result<String> {
        self.journal.reliance().settings = true;
        Ok(self.capabilities.settings.clone())
    }
}
