//! What a plugin's author does: create it, build it, test it in the sandbox, and pack it.
//!
//! A build runs the project's own toolchain with the user's rights. Only the component that it
//! makes is confined.

mod build;
mod cases;
mod kit;
mod language;
mod new;
mod pack;
mod places;
mod project;

pub use build::Profile;
pub use cases::{Cases, Session, Verdict};
pub use language::Language;
pub use new::{Kind, create};
pub use pack::Packed;
pub use places::Places;
pub use project::{Project, Snapshot};
