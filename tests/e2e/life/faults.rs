//! Whatever happens to an install, each plugin is whole at its old version or its new one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use serde_json::json;
use walkdir::WalkDir;

use super::machine::Machine;
use crate::support::{wait_until, write};

const PAGES: usize = 60;

/// A release with enough files for a copy to be caught half-way. Each holds `number`.
fn paged_release(machine: &Machine, number: u32) -> PathBuf {
    let source = machine.release("tool", number);
    for page in 0..PAGES {
        write(source.join(format!("pages/{page}.page")), number.to_string());
    }
    source
}

/// The release of `tool` that is installed, once its record, code and files are seen to agree.
#[track_caller]
fn whole_release(machine: &Machine) -> u32 {
    let number = machine.call_run("tool").text();
    assert_eq!(machine.info("tool")["version"], format!("{number}.0.0"));
    let files =
        WalkDir::new(machine.copy_of("tool")).into_iter().map(|entry| entry.unwrap().into_path());
    let pages = files.filter(|path| path.extension().is_some_and(|ending| ending == "page"));
    let contents: Vec<_> = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert_eq!(contents, [number.as_str(); PAGES]);
    number.parse().unwrap()
}

#[test]
fn a_killed_installer_leaves_a_whole_plugin_and_its_leftovers_are_swept() {
    const KILLS: u32 = 30;
    let machine = Machine::with(&["other"]);
    let source = paged_release(&machine, 1);
    let start = Instant::now();
    machine.install(&source, &["--enable"]).succeeds();
    let usual = start.elapsed();

    let (mut installed, mut killed, mut seed) = (1, 0, 0x2545_F491_u32);
    for number in 2..2 + KILLS {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let delay = usual.mul_f64(1.2 * f64::from(seed) / f64::from(u32::MAX));
        let mut install = machine.command(&["install"]);
        install.arg(paged_release(&machine, number)).stdout(Stdio::null()).stderr(Stdio::null());
        let mut installer = install.spawn().unwrap();
        thread::sleep(delay);
        installer.kill().unwrap();
        let status = installer.wait().unwrap();
        killed += u32::from(status.code().is_none());
        let now = whole_release(&machine);
        let is_untouched = now == installed && status.code().is_none();
        assert!(now == number || is_untouched, "{now} after {delay:?} of {number}: {status}");
        installed = now;
    }
    assert!(killed > 0, "every install ended before its signal");
    machine.assert_runs("other", 1);

    for number in [100, 101] {
        machine.install(&paged_release(&machine, number), &[]).succeeds();
    }
    assert_eq!(whole_release(&machine), 101);
    wait_until("only current and previous copies are left", || machine.copies() == 3);
    let hidden = WalkDir::new(&machine.home).into_iter().map(Result::unwrap);
    let hidden: Vec<_> =
        hidden.filter(|entry| entry.file_name().as_encoded_bytes()[0] == b'.').collect();
    assert!(hidden.is_empty(), "temporary files are left: {hidden:?}");
}

#[test]
fn twelve_installs_and_updates_at_once_all_take_effect() {
    let machine = Machine::with(&["p0", "p1", "p2", "p3"]);
    let sources: Vec<_> =
        (0..12).map(|index| machine.release(&format!("p{index}"), 2 + index)).collect();
    thread::scope(|scope| {
        for source in &sources {
            scope.spawn(|| machine.install(source, &["--enable"]).succeeds());
        }
    });
    for index in 0..12 {
        machine.assert_runs(&format!("p{index}"), 2 + index);
    }
    assert_eq!(machine.copies(), 12 + 4);
}

#[test]
fn twelve_installs_of_one_plugin_at_once_leave_one_of_them_whole() {
    let machine = Machine::new();
    let folders = (0..12).map(|index| {
        let folder = machine.sibling.join(index.to_string());
        // Pairs have the same files, and so race for the same copy.
        fs::rename(paged_release(&machine, 1 + index / 2), &folder).unwrap();
        folder
    });
    let folders: Vec<_> = folders.collect();
    thread::scope(|scope| {
        for folder in &folders {
            scope.spawn(|| machine.install(folder, &["--allow", "--enable"]).succeeds());
        }
    });
    assert!((1..=6).contains(&whole_release(&machine)));
    assert_eq!((machine.ids(), machine.copies()), (vec!["tool".into()], 1));
}

#[test]
fn no_verb_overwrites_a_damaged_list_or_sweeps_by_it() {
    let machine = Machine::with(&["tool"]);
    machine.update_to("tool", 2);
    machine.run(&["sync", "--write"]).succeeds();
    machine.release("tool", 3);
    let (records, lock) =
        (machine.home.join("installed.json"), machine.workspace.join("plugpen.lock"));
    let (whole, locked) = (fs::read_to_string(&records).unwrap(), fs::read(&lock).unwrap());
    for damaged in [&whole[..whole.len() / 2], "", "{}", &whole.replace("\"digest\"", "\"digets\"")]
    {
        write(&records, damaged);
        for arguments in [
            &["update"][..],
            &["update", "tool", "--trust"],
            &["rollback", "tool"],
            &["reload"],
            &["remove", "tool", "--yes", "--purge"],
            &["enable", "tool", "--scope", "workspace"],
            &["disable", "tool", "--reset"],
            &["sync", "--trust"],
            &["sync", "--check"],
            &["sync", "--write"],
        ] {
            machine.run(arguments).fails().says("installed.json");
            assert_eq!(fs::read_to_string(&records).unwrap(), damaged, "{arguments:?}");
        }
    }
    assert_eq!(fs::read(&lock).unwrap(), locked);
    write(&records, whole);
    machine.run(&["rollback", "tool"]).succeeds();
    machine.assert_runs("tool", 1);
}

#[test]
fn a_package_of_too_many_bytes_is_refused_and_leaves_nothing() {
    let machine = Machine::new();
    let source = machine.text_release("huge", 1, json!({}));
    let sparse = File::create(source.join("sparse.bin")).unwrap();
    // With the manifest, this is just over the limit.
    sparse.set_len(512 << 20).unwrap();
    machine.install(&source, &[]).fails().says("512 MiB");
    machine.assert_is_empty();
    sparse.set_len(1 << 20).unwrap();
    machine.install(&source, &[]).succeeds();
}

#[test]
fn a_package_of_too_many_entries_is_refused_and_leaves_nothing() {
    let machine = Machine::new();
    let source = machine.text_release("many", 1, json!({}));
    // Hard links are the quickest entries to make.
    let first = write(source.join("many/0"), "");
    for number in 1..50_000 {
        fs::hard_link(&first, first.with_file_name(number.to_string())).unwrap();
    }
    machine.install(&source, &[]).fails().says("50000");
    machine.assert_is_empty();
    fs::remove_dir_all(source.join("many")).unwrap();
    machine.install(&source, &[]).succeeds();
}
