//! The plugin's log, which is for people and never reaches the model.
//!
//! In a native test the lines go to standard error.

use std::fmt::Display;

use crate::__private::bindings::plugpen::plugin::context::{self, Level};
use crate::IN_SANDBOX;

/// Logs a detail that only the plugin's author needs.
pub fn debug(message: impl Display) {
    write(Level::Debug, &message);
}

/// Logs an ordinary event.
pub fn info(message: impl Display) {
    write(Level::Info, &message);
}

/// Logs a problem that the tool worked around.
pub fn warn(message: impl Display) {
    write(Level::Warn, &message);
}

/// Logs a failure. To fail the call, return an error instead.
pub fn error(message: impl Display) {
    write(Level::Error, &message);
}

fn write(level: Level, message: &dyn Display) {
    if IN_SANDBOX {
        context::log(level, &message.to_string());
    } else {
        eprintln!("{level:?}: {message}");
    }
}
