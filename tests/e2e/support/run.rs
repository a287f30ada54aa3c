//! Runs a command to its end, and checks how it ended.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{PATIENCE, assert_has, assert_lacks, excerpt};

pub struct Run {
    command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, input: impl Into<Vec<u8>>) -> Run {
    run_within(PATIENCE, command, input.into())
}

pub fn run_within(patience: Duration, command: &mut Command, input: Vec<u8>) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let (pid, mut stdin) = (Pid::from_child(&child), child.stdin.take().unwrap());
    // A command may end without reading its input.
    thread::spawn(move || stdin.write_all(&input).ok());
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output().unwrap()).ok());
    let command = format!("{:?}", command.get_args().collect::<Vec<_>>());
    let Ok(output) = ended.recv_timeout(patience) else {
        kill_process(pid, Signal::KILL).unwrap();
        panic!("{command} did not end");
    };
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        command,
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert!(self.status == Some(status), "expected exit status {status}: {self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// Expects `part` on either stream.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert_has(&self.printed(), part);
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert_lacks(&self.printed(), part);
        self
    }

    /// The standard output of a command that succeeded, without its line end.
    #[track_caller]
    pub fn text(self) -> String {
        let stdout = self.succeeds().stdout;
        stdout.strip_suffix('\n').unwrap_or(&stdout).into()
    }

    /// Standard output as JSON, whatever the exit status.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    pub fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stdout, stderr) = (excerpt(&self.stdout), excerpt(&self.stderr));
        writeln!(f, "{} ended with {:?}", self.command, self.status)?;
        write!(f, "--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
