//! The contract between plugpen and a source of conversations, and the sources that are built in.
//!
//! A source lists the conversations in a folder, says what one is, and hands it over in pages. This
//! crate has no engine and no home, and never writes.

mod check;
mod contract;
mod error;
mod formats;
mod json;
mod lines;
mod losses;
mod native;
mod output;

pub use contract::{
    Discovery, Listed, Loss, Mode, Page, Probe, Record, Role, SUMMARY_MARK, Status, Wanted,
};
pub use error::Error;
pub use formats::{FORMATS, Format};
pub use losses::Losses;
pub use native::Native;
