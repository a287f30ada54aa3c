//! The ways in which a call can fail, kept apart so that each gets its own words.

use plugpen_manifest::{Limit, Limits};
use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use crate::engine::STACK_BYTES;
use crate::limiter::{Limiter, MAX_INSTANCES, MAX_TABLE_ELEMENTS};
use crate::log::PANIC_MARK;
use crate::state::{MAX_HANDLES, MAX_HEADER_BYTES, MAX_RANDOM_BYTES};

/// Starts a line of the log that has a place on the way to a trap, as an offset in hex.
pub const TRAP_FRAME: &str = "trap: at 0x";

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The tool returned an error of its own.
    #[error("{0}")]
    Tool(String),
    /// The call used up something that the manifest can ask for more of.
    #[error("the call {}", .1.reached(*.0))]
    Limit(Limit, Limits),
    /// The call used up something that is the same for all plugins.
    #[error("the call reached the fixed limit of {0}")]
    FixedLimit(String),
    /// The disk had no room for what the guest wrote.
    #[error("the disk is full, so the unfinished write was undone; free some space and call again")]
    DiskFull,
    /// The guest panicked, trapped or broke its contract.
    #[error("the plugin crashed: {0}")]
    Crash(String),
}

impl Failure {
    pub(crate) fn lacks(interface: &str) -> Self {
        Self::Crash(format!("it does not export {interface}"))
    }

    /// Explains an error from Wasmtime. `last_words` is the end of the guest's standard error.
    pub(crate) fn explain(
        error: &wasmtime::Error,
        limiter: &Limiter,
        limits: Limits,
        last_words: &str,
    ) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        let cause = error.root_cause().to_string();
        let stack = format!(
            "{} KiB of stack, which cannot be raised; use a loop in place of deep recursion",
            STACK_BYTES >> 10
        );
        let summary = match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => return Self::FixedLimit(stack),
            _ if limiter.refused_memory && !last_words.contains(PANIC_MARK) => {
                return Self::Limit(Limit::Memory, limits);
            }
            _ if limiter.refused_table => {
                return Self::FixedLimit(format!("{MAX_TABLE_ELEMENTS} table elements"));
            }
            // Compilers keep a second stack in linear memory, and running off it looks like this.
            Some(Trap::MemoryOutOfBounds) => format!(
                "{cause}. If it recursed deeply, it reached the limit of its own stack; use a loop, \
                 or link it with a larger `-z stack-size`"
            ),
            Some(Trap::UnreachableCodeReached) if !last_words.is_empty() => {
                return Self::Crash(last_words.into());
            }
            Some(_) => cause,
            None if cause.contains("fuel allocated for hostcalls") => {
                return Self::Limit(Limit::Output, limits);
            }
            None if let Some(limit) = fixed_limit(error, &cause) => return Self::FixedLimit(limit),
            None => match error.downcast_ref() {
                Some(I32Exit(status)) => {
                    format!("it exited with status {status} and returned nothing")
                }
                None => cause,
            },
        };
        Self::Crash([summary.as_str(), last_words].join("\n").trim_end().to_owned())
    }
}

/// Lines for the log, innermost first. There are none unless the component has line tables.
pub(crate) fn frames(error: &wasmtime::Error) -> String {
    let frames = error.downcast_ref().map_or(&[][..], WasmBacktrace::frames);
    let mut offsets: Vec<_> = frames.iter().filter_map(|frame| frame.module_offset()).collect();
    offsets.dedup();
    offsets.iter().map(|offset| format!("{TRAP_FRAME}{offset:x}\n")).collect()
}

/// Wasmtime has no public types for most of these, so they are known by their words.
fn fixed_limit(error: &wasmtime::Error, cause: &str) -> Option<String> {
    let table_is_full = matches!(error.downcast_ref(), Some(ResourceTableError::Full));
    Some(match cause {
        _ if table_is_full || cause.contains("handle limit exceeded") => {
            format!("{MAX_HANDLES} open handles; close each one when it is done with")
        }
        _ if cause.contains("size of fields exceeds") => {
            format!("{} KiB of HTTP headers; send large data in the body", MAX_HEADER_BYTES >> 10)
        }
        _ if cause.starts_with("requested len") => {
            format!("{} MiB of random bytes at once; ask in pieces", MAX_RANDOM_BYTES >> 20)
        }
        _ if cause.contains("instance count too high") => {
            format!("{MAX_INSTANCES} core instances; compose fewer parts")
        }
        _ => return None,
    })
}
