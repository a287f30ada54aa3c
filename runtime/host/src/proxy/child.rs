//! A long-lived child process with the user's rights, which never outlives its owner.
//!
//! Its process group is led by a shell that waits on a pipe from us. The kernel closes that pipe
//! however we end, even on SIGKILL, and the shell then ends the whole group.

use std::io;
use std::process::Stdio;
use std::sync::Arc;

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use super::lines::Outbox;

/// The program's input closes with the pipe. It gets a second to end by itself, and two after SIGTERM.
const KEEPER: &str = "trap '' TERM HUP INT TTIN TTOU; read -r _; \
                      command -p sleep 1; kill -s TERM 0; command -p sleep 2; kill -s KILL 0";

/// Dropping it stops the program and all that it started in its process group.
pub(crate) struct Process {
    pub input: Arc<Outbox>,
    keeper: Child,
}

impl Process {
    /// Ends the whole group now, where dropping would give it time.
    pub fn kill(self) {
        // Until the keeper has been waited for, no other group can have its id.
        let group = self.keeper.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        group.inspect(|group| _ = kill_process_group(*group, Signal::KILL));
    }
}

/// What can still be read and awaited while the program stops.
pub(crate) struct Outputs {
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub child: Child,
}

/// The leader of a new process group, and that group's id. Dropping it ends the group.
pub(crate) fn start_keeper() -> io::Result<(Child, i32)> {
    let mut keeper = crate::shell::command(KEEPER);
    keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let keeper = keeper.env_clear().current_dir("/").process_group(0).spawn()?;
    let group = keeper.id().and_then(|id| id.try_into().ok()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((keeper, group))
}

/// Starts `command`, whose folder and environment the caller has set.
pub(crate) fn start(mut command: Command) -> io::Result<(Process, Outputs)> {
    let (keeper, group) = start_keeper()?;
    let (its_input, input) = io::pipe()?;
    fcntl_setfl(&input, OFlags::NONBLOCK)?;
    command.stdin(its_input).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(group).spawn()?;
    let (stdout, stderr) =
        child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let process = Process { input: Outbox::new(input.into()), keeper };
    Ok((process, Outputs { stdout, stderr, child }))
}
