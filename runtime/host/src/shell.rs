//! Runs a trusted plugin's command to its end, within a time and a size of output.
//!
//! The command has the user's rights, and this is no sandbox. It is over when its own process exits:
//! what it left running in the background is neither waited for nor disturbed.

use std::io;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

/// From SIGTERM to SIGKILL, as in Kimi.
const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(100);
/// For output that a filter such as `tee` still holds when the command exits.
const TIME_TO_FLUSH: Duration = Duration::from_millis(20);

/// What a command that ended by itself left.
pub(crate) struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// The start of it, if it was over the limit.
    pub stderr: Vec<u8>,
}

/// Each reads on from the words "the command".
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("could not be run: {0}")]
    Start(#[from] io::Error),
    #[error("was stopped after {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("printed more than {0} bytes")]
    TooMuchOutput(usize),
}

/// A line for the system's shell.
pub(crate) fn command(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// Runs `command`, whose folder and environment the caller has set, in a process group of its own.
/// A failure ends that whole group, and so does dropping the future.
pub(crate) async fn run(
    command: Command,
    stdin: &[u8],
    patience: Duration,
    max_output_bytes: usize,
) -> Result<Output, Failure> {
    run_in(None, command, stdin, patience, max_output_bytes).await
}

/// Like [`run`], and ends the group too if this process is killed meanwhile. That costs a process.
pub(crate) async fn run_kept(
    command: Command,
    stdin: &[u8],
    patience: Duration,
    max_output_bytes: usize,
) -> Result<Output, Failure> {
    let (mut keeper, group) = crate::proxy::child::start_keeper()?;
    let output = run_in(Some(group), command, stdin, patience, max_output_bytes).await?;
    keeper.start_kill()?;
    Ok(output)
}

async fn run_in(
    group: Option<i32>,
    mut command: Command,
    stdin: &[u8],
    patience: Duration,
    max_output_bytes: usize,
) -> Result<Output, Failure> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(group.unwrap_or(0)).spawn()?;
    let mut group = Group(group.or_else(|| child.id()?.try_into().ok()).and_then(Pid::from_raw));
    let (Some(mut input), Some(out), Some(err)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::from(io::ErrorKind::BrokenPipe).into());
    };
    let (mut out, mut err) = (Stream::new(out), Stream::new(err));
    let status = {
        let feeding = async move {
            // A command need not read its input.
            input.write_all(stdin).await.ok();
            Ok(())
        };
        let reading = async {
            let stdout = async {
                out.read(max_output_bytes).await?;
                out.has_ended.then_some(()).ok_or(Failure::TooMuchOutput(max_output_bytes))
            };
            let stderr = async { Ok(err.read_or_skip(max_output_bytes).await?) };
            tokio::try_join!(stdout, stderr, feeding).map(drop)
        };
        timeout(patience, wait(&mut child, reading)).await.or(Err(Failure::Timeout(patience)))??
    };
    group.0 = None;
    Ok(Output { status, stdout: out.finish(), stderr: err.finish() })
}

async fn wait(
    child: &mut Child,
    reading: impl Future<Output = Result<(), Failure>>,
) -> Result<ExitStatus, Failure> {
    let mut reading = pin!(reading);
    tokio::select! {
        read = &mut reading => {
            read?;
            Ok(child.wait().await?)
        }
        status = child.wait() => {
            tokio::select! {
                biased;
                read = reading => read?,
                () = sleep(TIME_TO_FLUSH) => {}
            }
            Ok(status?)
        }
    }
}

struct Stream<Pipe> {
    pipe: Pipe,
    bytes: Vec<u8>,
    has_ended: bool,
}

impl<Pipe: AsyncRead + Unpin + TryInto<Stdio>> Stream<Pipe> {
    fn new(pipe: Pipe) -> Self {
        Self { pipe, bytes: Vec::new(), has_ended: false }
    }

    /// Until the end, or until there is more than `most`.
    async fn read(&mut self, most: usize) -> io::Result<()> {
        while !self.has_ended && self.bytes.len() <= most {
            self.bytes.reserve(16 << 10);
            self.has_ended = self.pipe.read_buf(&mut self.bytes).await? == 0;
        }
        Ok(())
    }

    async fn read_or_skip(&mut self, most: usize) -> io::Result<()> {
        while !self.has_ended {
            self.read(most).await?;
            self.bytes.truncate(most);
        }
        Ok(())
    }

    /// A background child that writes to a pipe with no reader dies, so `cat` reads on until it ends.
    fn finish(self) -> Vec<u8> {
        if !self.has_ended
            && let Ok(pipe) = self.pipe.try_into()
        {
            let mut reader = Command::new("cat");
            reader.stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null());
            // The command's own result does not depend on it.
            reader.current_dir("/").process_group(0).spawn().ok();
        }
        self.bytes
    }
}

/// Ends a process group when it is dropped.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        let Some(id) = self.0.filter(|id| kill_process_group(*id, Signal::TERM).is_ok()) else {
            return;
        };
        let kill = Kill(id);
        // A runtime that shuts down waits for this task, or drops it and so kills at once.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || {
                std::thread::sleep(TIME_TO_CLEAN_UP);
                drop(kill);
            });
        }
    }
}

struct Kill(Pid);

impl Drop for Kill {
    fn drop(&mut self) {
        // It fails if SIGTERM was enough.
        kill_process_group(self.0, Signal::KILL).ok();
    }
}
