//! The `plugpen` command. It parses, asks and prints, and leaves every rule to the host.

mod browser;
mod commands;
mod consent;
mod context;
mod status_line;
mod terminal;
mod wording;

use std::io::{self, IsTerminal};
use std::pin::pin;
use std::process::ExitCode;
use std::task::{Poll, Waker};
use std::time::Duration;

use clap::{Args, Command, CommandFactory, FromArgMatches, Parser};
use plugpen_host::Usage;

use crate::commands::Verb;
use crate::context::{Context, Exit};

/// Lets a cancelled call undo its writes, without waiting on one that is stuck in the kernel.
const SHUTDOWN_PATIENCE: Duration = Duration::from_millis(500);
const HOOK: &str = "hook";

/// A plugin runtime for coding agents, where a plugin reaches only what you allowed.
#[derive(Parser)]
#[command(
    name = "plugpen",
    version,
    after_help = "\
With no command, on a terminal, it opens the manager.
Everything is kept in PLUGPEN_HOME, which is ~/.plugpen by default.
Exit status: 0 done, 1 failed, 2 wrong usage, 3 consent needed. For hook, 2 means block."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Verb>,
    #[command(flatten)]
    context: Context,
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
    let Arguments { command, context } = match parse() {
        Ok(arguments) => arguments,
        Err(exit) => return ExitCode::from(exit as u8),
    };
    let exit = match command {
        Some(Verb::Hook(hook)) => run_eagerly(hook.run(&context)),
        Some(command) => run_verb(command, &context),
        None => run_manager(&context),
    };
    ExitCode::from(exit.unwrap_or_else(|error| context.report(&error)) as u8)
}

/// Otherwise glibc gives memory back after each large call, and faults it in again for the next.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator's settings have no safe wrapper")]
fn keep_freed_memory() {
    // SAFETY: both calls only store a number, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

fn parse() -> Result<Arguments, Exit> {
    let words: Vec<_> = std::env::args_os().collect();
    if words.iter().any(|word| word == HOOK)
        && let Ok(matches) = with_only(HOOK, Verb::Hook).try_get_matches_from(&words)
        && let Ok(arguments @ Arguments { command: Some(_), .. }) =
            Arguments::from_arg_matches(&matches)
    {
        return Ok(arguments);
    }
    Arguments::try_parse_from(&words).map_err(|error| {
        // Where even this cannot be printed, the status is all that is left to give.
        error.print().ok();
        let verbs = Arguments::command();
        let verb = words.iter().skip(1).find_map(|word| verbs.find_subcommand(word));
        match verb.map(Command::get_name) {
            _ if !error.use_stderr() => Exit::Done,
            // To an agent, 2 means "block", and a stale rule would then block everything.
            Some(HOOK) => Exit::Failed,
            _ => Exit::WrongUsage,
        }
    })
}

/// The command line with one verb and no help, as building all of it is a large part of a hook's time.
fn with_only<Options: Args>(name: &'static str, _verb: fn(Options) -> Verb) -> Command {
    let verb = Options::augment_args(Command::new(name));
    let command = Command::new("plugpen").disable_help_flag(true).disable_help_subcommand(true);
    Context::augment_args(command.subcommand(verb))
}

/// Apart, so that a hook does not touch the stack that the other verbs' futures need.
#[inline(never)]
fn run_verb(mut command: Verb, context: &Context) -> anyhow::Result<Exit> {
    if let Verb::Serve(serve) = &mut command {
        serve.before_any_thread();
    }
    run(command.run(context))
}

/// Where nobody could use the manager, this prints the help.
#[inline(never)]
fn run_manager(context: &Context) -> anyhow::Result<Exit> {
    if context.json || !io::stdin().is_terminal() || !terminal::is_capable() {
        terminal::write_text(io::stderr(), &Arguments::command().render_help().to_string())?;
        return Ok(Exit::WrongUsage);
    }
    let options = context.options(Usage::OneCall)?;
    run(async { plugpen_manager::run(options, terminal::has_colour()).await.map(|()| Exit::Done) })
}

/// Builds no event loop for `work` until it first waits, which most hooks never do.
fn run_eagerly(work: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    let mut work = pin!(work);
    match work.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop())) {
        Poll::Ready(exit) => exit,
        Poll::Pending => run(work),
    }
}

fn run(work: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    // A call that needs a thread of its own moves to one, so the event loop needs no more than this.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(work);
    runtime.shutdown_timeout(SHUTDOWN_PATIENCE);
    exit
}
