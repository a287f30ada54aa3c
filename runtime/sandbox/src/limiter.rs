//! Caps a call's memories and tables as sums, which Wasmtime's own limiter does not.

use wasmtime::ResourceLimiterAsync;

use crate::schedule::Lane;

/// Toolchains emit one memory, and a composed component has one for each part.
pub(crate) const MAX_MEMORIES: u32 = 4;
/// Two for each part of a composed component.
pub(crate) const MAX_TABLES: u32 = 8;
/// A Python interpreter with native modules has about 20,000.
pub(crate) const MAX_TABLE_ELEMENTS: usize = 200_000;
/// A Python component has one for each shared library.
pub(crate) const MAX_INSTANCES: u32 = 256;

/// One `memory.fill` cannot be interrupted, and on more than this it would stall the event loop.
const EVENT_LOOP_MEMORY: u64 = 32 << 20;

pub(crate) struct Limiter {
    lane: Lane,
    max_memory: u64,
    memory: u64,
    table_elements: usize,
    /// A guest may recover from a refusal, so these only explain a trap that follows.
    pub refused_memory: bool,
    pub refused_table: bool,
}

impl Limiter {
    pub fn new(max_memory: u64, lane: Lane) -> Self {
        Self {
            lane,
            max_memory,
            memory: 0,
            table_elements: 0,
            refused_memory: false,
            refused_table: false,
        }
    }

    pub async fn leave_event_loop_if_large(&mut self) {
        if self.memory > EVENT_LOOP_MEMORY {
            self.lane.leave_event_loop().await;
        }
    }
}

#[wasmtime_wasi::async_trait]
impl ResourceLimiterAsync for Limiter {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let total = self.memory.saturating_add(desired.saturating_sub(current) as u64);
        if total > self.max_memory {
            self.refused_memory = true;
            return Ok(false);
        }
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.memory = total;
        self.leave_event_loop_if_large().await;
        Ok(true)
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let total = self.table_elements.saturating_add(desired.saturating_sub(current));
        if total > MAX_TABLE_ELEMENTS {
            self.refused_table = true;
            return Ok(false);
        }
        self.table_elements = total;
        Ok(true)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}
