//! Runs a toolchain's programs.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Output, Stdio};

use anyhow::{Result, anyhow};
use tokio::process::Command;

/// It prints its problems straight to standard error, and ends if its future is dropped.
pub(super) fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    command
}

/// `how_to_get` is the advice for a program that cannot be started.
pub(super) async fn run(command: &mut Command, how_to_get: &str) -> Result<Output> {
    let program = command.as_std().get_program().display().to_string();
    let child = command.spawn();
    let child = child.map_err(|error| anyhow!("cannot run {program}: {error}; {how_to_get}"))?;
    Ok(child.wait_with_output().await?)
}
