//! The manager on a terminal of 80 by 24, in the home of the `managers` section.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::managers::{INSTANT_MS, install_plugins, write_audit};
use crate::machine::processor_seconds;
use crate::options::Options;
use crate::programs::Programs;
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

const ROWS: NonZeroU16 = NonZeroU16::new(24).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(80).unwrap();
const PATIENCE: Timespec = Timespec { tv_sec: 30, tv_nsec: 0 };
const IDLE: Duration = Duration::from_secs(5);
const AT_THE_TOP: &str = " 1 of 500 ";

/// Keys, and what the screen then shows.
type Step = (&'static str, &'static str);

/// The first step is timed, and the second undoes it.
const CASES: [(&str, [Step; 2]); 5] = [
    ("A key that moves one row", [("j", " 2 of 500 "), ("k", AT_THE_TOP)]),
    ("A key that changes every row", [("\x1b[F", " 500 of 500 "), ("\x1b[H", AT_THE_TOP)]),
    ("Details", [("i", "Digest: "), ("q", AT_THE_TOP)]),
    ("A switch, saved", [(" ", "is off everywhere"), (" ", "is on by default")]),
    // Last, since the plugin that it found stays selected.
    ("A search", [("/9", " 1 of 95 "), ("\x1b", " 13 of 500 ")]),
];

struct Manager {
    process: Child,
    terminal: File,
    emulator: vt100::Parser,
}

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    install_plugins(programs)?;
    write_audit(programs)?;
    let row = |label: &str, times: &[f64]| {
        Row::new(format!("{label}, ms"), times, MILLISECONDS).below(INSTANT_MS)
    };
    let first = medians(1, |_| Ok(Manager::start(programs)?.1))?;
    let mut rows = vec![row("Start, to the first full screen", &first)];

    let (mut manager, _) = Manager::start(programs)?;
    for (label, [timed, undoing]) in CASES {
        let times = medians(1, |_| {
            let seconds = manager.step(timed)?;
            manager.step(undoing).map(|_| seconds)
        })?;
        rows.push(row(label, &times));
    }
    let before = processor_seconds(manager.process.id())?;
    sleep(IDLE);
    let idle = processor_seconds(manager.process.id())? - before;
    let label = format!("Processor time in {} idle seconds, ms", IDLE.as_secs());
    rows.push(Row::new(label, &[idle], MILLISECONDS));
    Ok(rows)
}

impl Manager {
    /// With the seconds until its screen is whole.
    fn start(programs: &Programs) -> Result<(Self, f64)> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let terminal = File::from(openpt(flags)?);
        unlockpt(&terminal)?;
        let (ws_row, ws_col) = (ROWS.get(), COLUMNS.get());
        tcsetwinsize(&terminal, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 })?;
        let its_end = ioctl_tiocgptpeer(&terminal, flags)?;
        let mut command = programs.plugpen(&[]);
        command.stdin(its_end.try_clone()?).stdout(its_end);
        // Otherwise it would take its size from the terminal that the benchmark runs in.
        // SAFETY: this is one system call, which takes no lock and allocates nothing.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let (emulator, start) = (vt100::Parser::new(ROWS, COLUMNS, 0), Instant::now());
        let mut manager = Self { process: command.spawn()?, terminal, emulator };
        manager.wait_for(AT_THE_TOP)?;
        manager.wait_for("? help")?;
        Ok((manager, start.elapsed().as_secs_f64()))
    }

    fn step(&mut self, (keys, shown): Step) -> Result<f64> {
        ensure!(!self.emulator.screen().contents().contains(shown), "{shown:?} is there already");
        let start = Instant::now();
        self.terminal.write_all(keys.as_bytes())?;
        self.wait_for(shown)?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn wait_for(&mut self, text: &str) -> Result<()> {
        let mut bytes = [0; 1 << 14];
        while !self.emulator.screen().contents().contains(text) {
            let ready = poll(&mut [PollFd::new(&self.terminal, PollFlags::IN)], Some(&PATIENCE))?;
            ensure!(ready > 0, "no {text:?} in:\n{}", self.emulator.screen().contents());
            let length = self.terminal.read(&mut bytes)?;
            self.emulator.process(&bytes[..length]);
        }
        Ok(())
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
