//! The `plugpen` command. It parses, asks and prints, and leaves every rule to the host.

mod commands;
mod consent;
mod context;
mod status_line;
mod terminal;
mod wording;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use crate::commands::Verb;
use crate::context::{Context, Exit};

/// The system's allocator gives memory back after each batch of reads, and then faults it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Lets a cancelled call undo its writes, without waiting on one that is stuck in the kernel.
const SHUTDOWN_PATIENCE: Duration = Duration::from_millis(500);

/// A plugin runtime for coding agents, where a plugin reaches only what you allowed.
#[derive(Parser)]
#[command(
    name = "plugpen",
    version,
    after_help = "\
Everything is kept in PLUGPEN_HOME, which is ~/.plugpen by default.
Exit status: 0 done, 1 failed, 2 wrong usage, 3 consent needed."
)]
struct Arguments {
    #[command(subcommand)]
    command: Verb,
    #[command(flatten)]
    context: Context,
}

fn main() -> ExitCode {
    let Arguments { command, context } = Arguments::parse();
    let exit = run(command, &context).unwrap_or_else(|error| context.report(&error));
    ExitCode::from(exit as u8)
}

fn run(command: Verb, context: &Context) -> anyhow::Result<Exit> {
    // A call that needs a thread of its own moves to one, so the event loop needs no more than this.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(command.run(context));
    runtime.shutdown_timeout(SHUTDOWN_PATIENCE);
    exit
}
