//! What every command shares: its options, its host, and how it ends.

use std::future::Future;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use plugpen_host::{Client, Error, Host, Options, Usage, wording};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};

use crate::status_line;
use crate::terminal::{self, note};

/// What an error calls standard output.
pub const OUTPUT: &str = "the output";

#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    ConsentNeeded = 3,
}

/// An error in how the command was called.
#[derive(Debug)]
pub struct WrongUsage(pub String);

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for WrongUsage {}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// The folder that plugins work in
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
    /// Selects a session, and names its calls in the audit log
    #[arg(long, global = true, value_name = "ID", env = "PLUGPEN_SESSION")]
    session: Option<String>,
    /// See plugins as this coding agent does: kimi, kiki, claude, codex, gemini or opencode
    #[arg(long, global = true, value_name = "AGENT")]
    client: Option<Client>,
    /// Print data as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn host(&self) -> anyhow::Result<Host> {
        self.host_for(Usage::OneCall)
    }

    pub fn host_for(&self, usage: Usage) -> anyhow::Result<Host> {
        Ok(Host::open(self.options(usage)?)?)
    }

    pub fn options(&self, usage: Usage) -> anyhow::Result<Options> {
        let home =
            std::env::var_os("PLUGPEN_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let user_home = || {
            std::env::home_dir()
                .context("you have no home folder; set PLUGPEN_HOME to an absolute path")
        };
        let home = match home {
            // An agent's configuration is not read by a shell, so a `~` there arrives as it is.
            Some(home) => home
                .strip_prefix("~")
                .map_or(Ok(home.clone()), |inner| user_home().map(|user| user.join(inner)))?,
            None => user_home()?.join(".plugpen"),
        };
        let mut options = Options::new(home, &self.workspace);
        options.session = self.session();
        options.marketplace =
            std::env::var("PLUGPEN_MARKETPLACE_URL").ok().filter(|source| !source.is_empty());
        options.downloads =
            Some(Arc::new(|download| status_line::show(|| wording::downloading(download))));
        // The link still leads to this very program after an upgrade has replaced its file.
        options.compiler = Some(if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        });
        options.usage = usage;
        options.client = self.client;
        Ok(options)
    }

    /// Whether `--workspace` was given.
    pub fn names_workspace() -> bool {
        std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"--workspace"))
    }

    pub fn session(&self) -> Option<String> {
        self.session.clone().filter(|session| !session.is_empty())
    }

    /// Prints a line for a person, and keeps it out of any JSON.
    pub fn tell(&self, line: &str) -> io::Result<()> {
        if self.json {
            terminal::write_line(io::stderr(), line)
        } else {
            terminal::write_line(io::stdout(), line)
        }
    }

    /// Prints `data` as JSON if that was asked for, and otherwise as `for_people` does.
    pub fn print<T: Serialize>(
        &self,
        data: &T,
        for_people: impl FnOnce(&T) -> io::Result<()>,
    ) -> anyhow::Result<Exit> {
        if self.json {
            terminal::json(&serde_json::to_string_pretty(data)?)?
        } else {
            for_people(data)?
        };
        Ok(Exit::Done)
    }

    pub fn report(&self, error: &anyhow::Error) -> Exit {
        // The reader, such as `head`, has all that it wants.
        let cause = match error.downcast_ref() {
            Some(Error::Io { cause, path, .. }) if path.as_os_str() == OUTPUT => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return Exit::Done;
        }
        for line in format!("{error:#}").lines() {
            note!("error: {line}");
        }
        match error.downcast_ref() {
            Some(Error::ConsentNeeded(_)) => Exit::ConsentNeeded,
            _ if error.is::<WrongUsage>() => Exit::WrongUsage,
            _ => Exit::Failed,
        }
    }
}

/// Drops `work` at an [`interruption`], so that calls are recorded and half-done work is undone.
pub async fn unless_interrupted<T>(work: impl Future<Output = T>) -> io::Result<Option<T>> {
    Ok(tokio::select! {
        biased;
        () = interruption()? => None,
        result = work => Some(result),
    })
}

/// Is ready on Ctrl-C, SIGTERM or a hang-up, which from now on do not end the process.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hang_up = (!ignores_hang_up()).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            Some(()) = async { hang_up.as_mut()?.recv().await } => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// As under `nohup`.
#[expect(unsafe_code, reason = "asking how a signal is handled has no safe wrapper")]
fn ignores_hang_up() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
