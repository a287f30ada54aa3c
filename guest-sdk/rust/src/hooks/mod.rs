//! Hooks: functions that an agent's events are shown to, and that can block or add context.
//!
//! ```
//! use plugpen_sdk::hooks::{PreToolUse, Verdict};
//! use plugpen_sdk::{export, hook};
//!
//! #[hook(PreToolUse, matcher = "Edit|Write")]
//! fn keep_lock_files(call: PreToolUse) -> Verdict {
//!     match call.tool_input["file_path"].as_str() {
//!         Some(path) if path.ends_with(".lock") => Verdict::block("Let Cargo write that file."),
//!         _ => Verdict::Proceed,
//!     }
//! }
//!
//! export!(hooks = keep_lock_files);
//! # fn main() {}
//! ```

pub(crate) mod definition;
mod events;

use std::fmt::Display;

pub use self::events::*;
pub use crate::__private::hook_bindings::exports::plugpen::plugin::hooks::Verdict;

impl Verdict {
    /// Stops the event, and tells the model why.
    pub fn block(reason: impl Display) -> Self {
        Self::Block(reason.to_string())
    }

    /// Lets the event go on, and gives the model `text`.
    pub fn add_context(text: impl Display) -> Self {
        Self::AddContext(text.to_string())
    }
}

/// A hook's return type.
#[diagnostic::on_unimplemented(
    message = "a hook cannot return `{Self}`",
    note = "return `Verdict`, `()`, or a `Result` of one"
)]
pub trait Answer {
    /// The verdict, or why the hook failed.
    fn into_verdict(self) -> Result<Verdict, String>;
}

impl Answer for Verdict {
    fn into_verdict(self) -> Result<Verdict, String> {
        Ok(self)
    }
}

impl Answer for () {
    fn into_verdict(self) -> Result<Verdict, String> {
        Ok(Verdict::Proceed)
    }
}

impl<T: Answer, E: Display> Answer for Result<T, E> {
    fn into_verdict(self) -> Result<Verdict, String> {
        self.map_err(|error| format!("{error:#}"))?.into_verdict()
    }
}
