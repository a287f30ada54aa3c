//! Runs a WebAssembly component with only the capabilities that it is handed.
//!
//! This crate is the trusted base. It trusts its caller to hand over no more than the user
//! allowed, in a [`View`] of files and a [`Network`], and it trusts nothing that a guest does.
//! Every call gets a fresh instance, and all that it used or was refused lands in a [`Journal`].
//! Only a [`source`] and an [`im`] adapter keep an instance from one step to the next.
//!
//! Calls need a Tokio runtime with its time and I/O drivers on.

mod checkpoints;
mod engine;
mod errands;
mod failure;
mod files;
mod hook;
pub mod im;
mod journal;
mod limiter;
mod linker;
mod log;
mod media;
mod messages;
mod network;
mod plain;
mod program;
mod reliance;
mod resident;
mod schedule;
pub mod source;
mod state;
mod ticker;

pub use checkpoints::offset_before_checkpoints;
pub use engine::{ComponentError, Engine, Exports, MAX_CONCURRENT_CALLS, Usage};
pub use failure::{Failure, TRAP_FRAME};
pub use files::{
    Extent, Grant, PACKAGE_PATH, STAGING_PATH, STORAGE_PATH, Storage, View, is_secret_path,
    normalize, real_path,
};
pub use hook::Verdict;
pub use journal::{Activity, Journal, Reason, Refusal, Target};
pub use media::{MediaDesk, MediaErrand};
pub use messages::Outbox;
pub use network::{
    Audience, Connections, Network, Resolver, Route, STAND_IN_URL, Scrubber, SendError, SentSecret,
};
pub use program::{Call, Capabilities, Content, ImageFormat, Program, Progress, ProgressSink};
pub use reliance::{Reliance, Tree};
