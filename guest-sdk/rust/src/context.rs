//! The running call's surroundings: where it starts, and how it reports progress.

use std::fmt::Display;

use crate::{__private::bindings::plugpen::plugin::context, IN_SANDBOX};

/// Tells the caller how far the work is. `percent` runs from 0 to 100, or is `None` if unknown.
///
/// This never blocks, and does nothing in a native test.
pub fn progress(message: impl Display, percent: impl Into<Option<f32>>) {
    if IN_SANDBOX {
        context::progress(&message.to_string(), percent.into());
    }
}

/// Makes relative paths start in the workspace, since wasi-libc ignores `initial-cwd`.
pub(crate) fn enter_workspace() {
    if IN_SANDBOX && let Some(workspace) = wasip2::cli::environment::initial_cwd() {
        // A tool that may not see the workspace can still run, on absolute paths or on none.
        let _ = std::env::set_current_dir(workspace);
    }
}
