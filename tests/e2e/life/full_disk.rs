//! A home on a real full disk: a small tmpfs in a namespace of this test's own.

#![cfg(target_os = "linux")]

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::machine::Machine;
use crate::support::{Run, Server, run, wait_until};

const BINARY: &str = env!("CARGO_BIN_EXE_plugpen");
const DISK_BYTES: usize = 1 << 20;
const PAGE_BYTES: u64 = 4 << 10;

struct SmallHome {
    machine: Machine,
    /// Keeps the namespace alive.
    server: Server,
}

impl SmallHome {
    fn new() -> Self {
        let machine = Machine::new();
        let script = format!(
            r#"mount -t tmpfs -o size={DISK_BYTES},mode=700 tmpfs "$PLUGPEN_HOME" && exec "$0" serve"#
        );
        let mut command = machine.program("unshare");
        command
            .env("PATH", env::var_os("PATH").unwrap())
            .args(["-rm", "sh", "-c", &script, BINARY]);
        let mut server = Server::start(&mut command);
        server.initialize("2025-11-25");
        Self { machine, server }
    }

    /// A path in the home, as this process reaches it.
    fn path(&self, inner: &str) -> PathBuf {
        let home = self.machine.home.display();
        format!("/proc/{}/root{home}/{inner}", self.server.process.id()).into()
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let mut command = self.machine.program("nsenter");
        command.env("PATH", env::var_os("PATH").unwrap());
        command.args([
            "--user",
            "--mount",
            "--preserve-credentials",
            "-t",
            &self.server.process.id().to_string(),
        ]);
        run(command.arg(BINARY).arg("--workspace").arg(&self.machine.workspace).args(arguments), "")
    }

    fn install(&self, number: u32) -> Run {
        self.run(&["install", self.machine.release("tool", number).to_str().unwrap()])
    }

    /// Runs `work` with only `pages` of the disk free.
    fn with_room(&self, pages: u64, work: impl FnOnce() -> Run) -> Run {
        // A replaced file keeps its pages until the server lets go of it, which would then make room.
        let descriptors = format!("/proc/{}/fd", self.server.process.id());
        wait_until("the server holds no replaced file", || {
            let mut held = fs::read_dir(&descriptors)
                .unwrap()
                .flatten()
                .flat_map(|it| fs::read_link(it.path()));
            !held.any(|path| path.to_string_lossy().ends_with("installed.json (deleted)"))
        });
        let mut filler = File::create(self.path("filler")).unwrap();
        filler.write_all(&vec![0; DISK_BYTES + 1]).unwrap_err();
        filler.set_len(filler.metadata().unwrap().len() - pages * PAGE_BYTES).unwrap();
        let result = work();
        filler.set_len(0).unwrap();
        result
    }

    #[track_caller]
    fn assert_runs(&self, number: u32) {
        assert_eq!(self.run(&["call", "tool", "run", "{}"]).text(), number.to_string());
        assert_eq!(self.run(&["list", "--json"]).json()[0]["version"], format!("{number}.0.0"));
    }

    fn with_first_release() -> Self {
        let home = Self::new();
        home.install(1).succeeds();
        home.run(&["enable", "tool"]).succeeds();
        home
    }
}

#[test]
fn an_update_that_fills_the_disk_at_any_point_leaves_the_old_version() {
    let home = SmallHome::with_first_release();
    let enough = (0..100).find(|&pages| {
        // A failed attempt's leftovers would take the next one past the point where it failed.
        home.run(&["reload"]).succeeds();
        assert_eq!(fs::read_dir(home.path("packages")).unwrap().count(), 1);
        let update = home.with_room(pages, || home.install(2));
        let fits = update.status == Some(0);
        if !fits {
            update.fails().says("space");
            home.assert_runs(1);
        }
        fits
    });
    assert!(matches!(enough, Some(1..)), "{enough:?}");
    home.assert_runs(2);
}

#[test]
fn a_change_that_cannot_be_recorded_changes_nothing() {
    let home = SmallHome::with_first_release();
    home.install(2).succeeds();
    for arguments in [&["rollback", "tool"][..], &["disable", "tool"], &["reload"]] {
        home.with_room(0, || home.run(arguments)).fails().says("installed.json");
        home.assert_runs(2);
    }
    home.run(&["rollback", "tool"]).succeeds();
    home.assert_runs(1);
}
