//! Starts an agent's command, and carries lines to and from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plugpen_acp::{Error, Server, Wire};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::Client;
use crate::host::Shared;
use crate::im::Agent;
use crate::proxy::child::{self, Outputs, Process};
use crate::proxy::stdio::{TIME_TO_FLUSH, log_lines};
use crate::proxy::{Filter, Lines, TooLong};

/// Room for the largest image, which an agent may replay.
const MAX_LINE_BYTES: usize = 16 << 20;
/// More than the largest prompt.
const MAX_UNREAD_BYTES: usize = 64 << 20;
/// An agent that prints without pause must not hold up the daemon.
const LINES_AT_A_TIME: usize = 32;
/// Unlike other agents, OpenCode asks about none of these unless it is told to.
const OPENCODE_ASKS: (&str, &str) =
    ("OPENCODE_PERMISSION", r#"{"bash":"ask","edit":"ask","webfetch":"ask"}"#);

/// Dropping it stops the agent and all that it started in its process group.
pub(super) struct Pipes {
    process: Process,
    child: Child,
    stdout: ChildStdout,
    lines: Lines,
    line_count: usize,
    has_ended: bool,
    logging: JoinSet<()>,
    log: Arc<Filter>,
}

pub(super) fn start(
    host: &Shared,
    session: &str,
    agent: &Agent,
    log: Arc<Filter>,
) -> Result<Pipes, Error> {
    let mut command = crate::shell::command(&agent.command);
    command.current_dir(&agent.workspace).envs(agent.path.iter().map(|path| ("PATH", path)));
    command.env("PLUGPEN_HOME", host.home.root()).env("PLUGPEN_SESSION", session);
    command.envs([OPENCODE_ASKS]);
    let (process, Outputs { stdout, stderr, child }) = child::start(command).map_err(|error| {
        Error::Broken(format!("cannot be started in {}: {error}", agent.workspace.display()))
    })?;
    let (lines, mut logging) = (Lines::new(MAX_LINE_BYTES), JoinSet::new());
    logging.spawn(log_lines(stderr, log.clone()));
    Ok(Pipes { process, child, stdout, lines, line_count: 0, has_ended: false, logging, log })
}

/// `plugpen serve`, for an agent that calls itself `name`. It has the name that `connect` gives it,
/// so it takes that one's place. `None` in an embedding program that has named no binary.
pub(super) fn server(host: &Shared, session: &str, name: Option<&str>) -> Option<Server> {
    let mut arguments = vec!["serve".into(), format!("--session={session}")];
    // That option says that the agent's hooks are there to give it the start-up text.
    let client = name.and_then(|name| name.parse::<Client>().ok());
    let connected = client.filter(|client| host.connection_file(*client).exists());
    arguments.extend(connected.map(|client| format!("--client={client}")));
    let variables = vec![("PLUGPEN_HOME".into(), host.home.root().to_str()?.into())];
    Some(Server {
        name: "plugpen".into(),
        program: real_path(host.compiler.as_ref()?)?,
        arguments,
        variables,
    })
}

/// For the agent, `/proc/self/exe` would be the agent itself. After an upgrade, that link names a
/// deleted file, in whose place the new one is.
fn real_path(program: &Path) -> Option<PathBuf> {
    let replaced = || Some(program.read_link().ok()?.to_str()?.strip_suffix(" (deleted)")?.into());
    program.canonicalize().ok().or_else(replaced)
}

impl Pipes {
    async fn read(&mut self) {
        let count = tokio::select! {
            biased;
            count = self.stdout.read_buf(self.lines.room()) => count.unwrap_or(0),
            // A child of its own may hold the pipe open.
            () = async {
                self.child.wait().await.ok();
                tokio::time::sleep(TIME_TO_FLUSH).await;
            } => 0,
        };
        if count == 0 {
            self.has_ended = true;
            self.lines.end();
        }
    }

    async fn how_it_ended(&mut self) -> String {
        let status = timeout(TIME_TO_FLUSH, self.child.wait());
        let ended = match tokio::join!(status, timeout(TIME_TO_FLUSH, self.logging.join_next())).0 {
            Ok(Ok(status)) => format!("has ended ({status})"),
            _ => "has closed its output".into(),
        };
        ended + &self.log.last_words()
    }
}

impl Wire for Pipes {
    fn send(&mut self, message: &Value) {
        self.process.input.send(message);
    }

    async fn receive(&mut self) -> Result<Vec<u8>, String> {
        self.line_count += 1;
        if self.line_count.is_multiple_of(LINES_AT_A_TIME) {
            tokio::task::yield_now().await;
        }
        if self.process.input.queued_bytes() > MAX_UNREAD_BYTES {
            return Err("does not read its input".into());
        }
        loop {
            match self.lines.take() {
                Some(Ok(line)) => return Ok(line.into()),
                Some(Err(TooLong)) => {
                    return Err(format!("printed a line of over {} MiB", MAX_LINE_BYTES >> 20));
                }
                None if self.has_ended => return Err(self.how_it_ended().await),
                None => self.read().await,
            }
        }
    }
}
