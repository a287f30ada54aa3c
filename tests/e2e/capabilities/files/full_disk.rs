//! A real full disk: a small tmpfs that only the server and this test can see.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::json;

use super::{Files, folder};
use crate::capabilities::contents;
use crate::support::{Scratch, Server, assert_has, guest, write};

/// Serves with 256 KiB of disk at `mount`, and returns this process's way to that disk.
fn with_small_disk(scratch: Scratch, mount: &Path) -> (Files, PathBuf) {
    scratch.install(guest("files"), json!({"permissions": folder(".", "write")}));
    fs::create_dir_all(mount).unwrap();
    let script = r#"mount -t tmpfs -o size=256k,mode=700 tmpfs "$1" && exec "$0" serve"#;
    let mut command = scratch.program("unshare");
    command.env("PATH", env::var_os("PATH").unwrap());
    command.args(["-rm", "sh", "-c", script, env!("CARGO_BIN_EXE_plugpen")]).arg(mount);
    let mut server = Server::start(&mut command);
    server.initialize("2025-11-25");
    let disk = format!("/proc/{}/root{}", server.process.id(), mount.display());
    (Files { server, scratch }, disk.into())
}

#[test]
fn a_full_disk_fails_the_call_and_damages_nothing() {
    let scratch = Scratch::new();
    let mount = scratch.workspace.join("disk");
    let (mut files, disk) = with_small_disk(scratch, &mount);
    write(disk.join("old.txt"), "original");
    let before = contents(&disk);
    let steps: [&[&str]; 4] = [
        &["write-bytes", "disk/old.txt", "300000"],
        &["append-bytes", "disk/old.txt", "300000"],
        &["write-bytes", "disk/new.txt", "300000"],
        &["raw", "stream", "disk/new.txt", "300000"],
    ];
    for step in steps {
        assert_has(&files.run(&[step]).error(), "disk is full");
        assert!(contents(&disk) == before, "{step:?} left a change");
    }
    files.does(&["write-bytes", "disk/new.txt", "200000"]);
}

#[test]
fn a_call_that_cannot_be_recorded_fails_until_there_is_room() {
    let scratch = Scratch::new();
    let mount = scratch.home.join("audit");
    let (mut files, disk) = with_small_disk(scratch, &mount);
    let filler = write(disk.join("filler"), vec![0; 256 << 10]);
    assert_has(&files.run(&[&["list", "."]]).error(), "audit log");
    fs::remove_file(filler).unwrap();
    files.does(&["write", "a.txt", "a"]);
    let log: Vec<_> = contents(&disk).into_values().flatten().flatten().collect();
    let record: serde_json::Value = serde_json::from_slice(&log).unwrap();
    assert_eq!(record["outcome"], "ok");
}
