//! Opens the user's browser.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Print the address too, for where there is no browser to start. Other users can see `target`.
pub fn open(target: impl AsRef<OsStr>) {
    let mut opener = Command::new(OPENER);
    opener.arg(target).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    opener.spawn().ok();
}
