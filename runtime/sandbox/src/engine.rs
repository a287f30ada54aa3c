//! Configures Wasmtime, and turns components into native code and back into programs.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wasmparser::{Parser, Payload};
use wasmtime::component::Component;
use wasmtime::{
    Config, Enabled, PoolingAllocationConfig, Strategy, WasmBacktraceDetails, WasmFeatures,
};

use crate::limiter::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};

use crate::ticker::Ticker;
use crate::{Program, checkpoints, linker};

/// The caller must keep to this, as it is the size of the instance pool.
pub const MAX_CONCURRENT_CALLS: usize = 32;

/// What the pool reserves, with room to spare. With less, memories are bounds-checked instead.
const POOL_ADDRESS_SPACE: u64 = 1 << 40;
/// The guest's native stack. Recursion deeper than this traps.
pub(crate) const STACK_BYTES: usize = 512 << 10;
/// What a pool slot keeps between calls, wiped, so that a small call has no page faults.
const RESIDENT_BYTES: usize = 2 << 20;

/// A panic spends a dozen on its way from the author's code to the trap.
const MAX_TRAP_FRAMES: NonZeroUsize = NonZeroUsize::new(48).unwrap();

/// What WASI 0.2 toolchains emit. Every other proposal is attack surface that nothing needs.
const PROPOSALS: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::COMPONENT_MODEL)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::TAIL_CALL);

/// How a process uses its engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Usage {
    /// Many calls, which repay the cost of setting up an instance pool.
    #[default]
    ManyCalls,
    /// One call or none.
    OneCall,
}

/// Why a component cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ComponentError(String);

impl From<wasmtime::Error> for ComponentError {
    fn from(error: wasmtime::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

/// What a component offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Exports {
    /// plugpen's interfaces, whose parts the manifest lists.
    Interfaces {
        /// Of each, the key of `x-plugpen` that lists its parts.
        keys: Vec<String>,
    },
    /// Ordinary functions.
    Plain {
        /// A definition for each, in the manifest's shape.
        tools: Vec<Value>,
        /// What the author should know, such as a function that cannot be a tool.
        warnings: Vec<String>,
    },
}

impl Exports {
    pub(crate) const KEYS: [&str; 5] =
        ["tools", "hooks", "sessionSources", "imAdapters", "mediaProviders"];

    /// Each key of `x-plugpen` that lists what an interface offers, and whether it has that interface.
    pub fn interfaces(&self) -> [(&'static str, bool); Self::KEYS.len()] {
        let has =
            |key| matches!(self, Self::Interfaces { keys } if keys.iter().any(|it| it == key));
        Self::KEYS.map(|key| (key, has(key)))
    }
}

/// Loads compiled components.
pub struct Engine {
    wasmtime: wasmtime::Engine,
    ticker: Arc<Ticker>,
}

fn has_address_space() -> bool {
    getrlimit(Resource::As).current.is_none_or(|limit| limit >= POOL_ADDRESS_SPACE)
}

/// What compiling and running must agree on.
fn config() -> Config {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(PROPOSALS, true)
        .epoch_interruption(true)
        .max_wasm_stack(STACK_BYTES)
        .wasm_backtrace_max_frames(Some(MAX_TRAP_FRAMES))
        // Each one-shot process hashes all that is compiled.
        .native_unwind_info(false)
        .generate_address_map(false)
        .debug_symbols(false)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable);
    if !has_address_space() {
        config
            .memory_reservation(0)
            .memory_guard_size(64 << 10)
            .memory_reservation_for_growth(64 << 20);
    }
    config
}

impl Engine {
    /// Creates an engine. It has no compiler, which would cost start-up time and memory.
    pub fn new(usage: Usage) -> Result<Self, ComponentError> {
        let mut config = config();
        config.enable_compiler(false);
        // A kernel with a small address space refuses the pool, and calls then only start slower.
        let pooled = (usage == Usage::ManyCalls && has_address_space())
            .then(|| wasmtime::Engine::new(config.clone().allocation_strategy(pool())).ok());
        Ok(Self::over(pooled.flatten().map_or_else(|| wasmtime::Engine::new(&config), Ok)?))
    }

    fn over(wasmtime: wasmtime::Engine) -> Self {
        Self { ticker: Ticker::new(&wasmtime), wasmtime }
    }

    /// Names the kind of code that this process needs. Loading also checks it against the
    /// processor and against Wasmtime's own settings.
    pub fn fingerprint() -> String {
        let bounds = if has_address_space() { "guarded" } else { "checked" };
        format!("{}-{}-{bounds}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH)
    }

    /// Compiles a component to native code, and checks that it can be run. Runs none of it.
    ///
    /// A hostile component can make this take any time and memory, so do it in a child process.
    pub fn compile(bytes: &[u8]) -> Result<(Vec<u8>, Exports), ComponentError> {
        let problem = match bytes {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
                "it is a core WebAssembly module, not a component; build it for wasm32-wasip2, or \
                 wrap it with `wasm-tools component new`"
            }
            [0, b'a', b's', b'm', ..] => return Self::compile_component(bytes),
            _ => "it is not WebAssembly; name the .wasm file that the plugin's build produces",
        };
        Err(ComponentError(problem.into()))
    }

    fn compile_component(bytes: &[u8]) -> Result<(Vec<u8>, Exports), ComponentError> {
        let mut config = config();
        config.strategy(Strategy::Cranelift).generate_address_map(has_line_tables(bytes));
        let engine = Self::over(wasmtime::Engine::new(&config)?);
        let compiled = checkpoints::insert(bytes, 0)
            .and_then(|stoppable| Component::from_binary(&engine.wasmtime, &stoppable));
        let component = compiled.map_err(|error| {
            ComponentError(format!(
                "it is damaged, or needs more than WASI 0.2 components may use (threads, 64-bit \
                 memory, GC and exceptions are off): {error:#}"
            ))
        })?;
        check_resources(&component)?;
        let exports = engine.link(&component)?.exports();
        Ok((component.serialize()?, exports))
    }

    /// Loads the output of [`compile`](Self::compile).
    ///
    /// # Safety
    ///
    /// The file is run as native code. It must hold exactly what `compile` returned, and must not
    /// change while the program lives.
    #[expect(unsafe_code, reason = "only the caller can vouch for the file")]
    pub unsafe fn load(&self, file: &Path) -> Result<Program, ComponentError> {
        // SAFETY: the caller makes the promise that Wasmtime asks for.
        let component = unsafe { Component::deserialize_file(&self.wasmtime, file) }?;
        self.link(&component)
    }

    fn link(&self, component: &Component) -> Result<Program, ComponentError> {
        let linked = linker::build(component)?.instantiate_pre(component).map_err(|error| {
            ComponentError(format!(
                "it imports more than WASI 0.2 and plugpen:plugin@0.1: {error:#}; drop the library \
                 that needs that import, or compose the component with one that exports it"
            ))
        })?;
        Ok(Program::new(linked, self.ticker.clone())?)
    }
}

/// Only then can its author make sense of where it trapped.
fn has_line_tables(component: &[u8]) -> bool {
    let mut payloads = Parser::new(0).parse_all(component).map_while(Result::ok);
    payloads
        .any(|payload| matches!(payload, Payload::CustomSection(it) if it.name() == ".debug_line"))
}

/// Refuses at install what could never be instantiated, with or without the pool.
fn check_resources(component: &Component) -> Result<(), ComponentError> {
    let fits = component.resources_required().is_some_and(|needs| {
        needs.num_memories <= MAX_MEMORIES
            && needs.num_tables <= MAX_TABLES
            && needs.max_initial_table_size.is_none_or(|size| size <= MAX_TABLE_ELEMENTS as u64)
    });
    fits.then_some(()).ok_or_else(|| {
        ComponentError(format!(
            "it is over the fixed limits of {MAX_MEMORIES} memories, {MAX_TABLES} tables and \
             {MAX_TABLE_ELEMENTS} table elements"
        ))
    })
}

/// Sized so that calls at their own limits cannot use up one another's slots.
fn pool() -> PoolingAllocationConfig {
    let calls = MAX_CONCURRENT_CALLS as u32;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls)
        .total_stacks(calls)
        .total_core_instances(calls * MAX_INSTANCES)
        .total_memories(calls * MAX_MEMORIES)
        .total_tables(calls * MAX_TABLES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_core_instance_size(64 << 20)
        .max_component_instance_size(64 << 20)
        .max_unused_warm_slots(calls)
        .table_keep_resident(64 << 10);
    // Without a way to find the dirty pages, wiping all of them costs more than faulting.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(RESIDENT_BYTES);
    }
    pool
}
