//! The audit log, and the `audit` command.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Child;
use std::thread;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::files::{Files, folder, script};
use super::network::{Net, reaching};
use super::{contents, files_holding, last_record, records};
use crate::support::site::Site;
use crate::support::{Scratch, Server, guest, run, wait_until, write};

/// The names of the files that each record first used or was refused.
fn subjects(records: &[Value]) -> Vec<&str> {
    let paths = records.iter().map(|record| {
        record["used"][0]["write"].as_str().or(record["refused"][0]["read"].as_str()).unwrap()
    });
    paths.map(|path| path.rsplit('/').next().unwrap()).collect()
}

#[test]
fn a_record_says_who_did_what_and_holds_no_contents() {
    let files = Files::with(folder("docs", "write"));
    let (scratch, started) = (&files.scratch, Timestamp::now());
    let read = scratch.write("docs/in.txt", "read-marker");
    let steps = script(&[
        &["read", "docs/in.txt"],
        &["read", "docs/in.txt"],
        &["write", "docs/out.txt", "written-marker"],
        &["read", "other.txt"],
    ]);
    let mut command = scratch.command(&["call", "files", "run", "-", "--session", "mine"]);
    run(&mut command, steps.to_string()).succeeds().says("read-marker");

    let [record] = records(scratch, &[]).try_into().unwrap();
    let fields = ["plugin", "tool", "session", "outcome"].map(|key| record[key].clone());
    assert_eq!(fields, ["files", "run", "mine", "ok"]);
    let time: Timestamp = record["time"].as_str().unwrap().parse().unwrap();
    assert!((started..Timestamp::now()).contains(&time));
    assert!(record["durationMs"].as_f64().unwrap() > 0.0);
    assert_eq!(record["used"], json!([{"read": read}, {"write": read.with_file_name("out.txt")}]));
    assert_eq!(record["refused"][0]["read"], json!(scratch.workspace.join("other.txt")));
    assert_eq!(record["refused"][0]["reason"], "not-granted");
    assert!(files_holding(&scratch.home.join("audit"), "-marker").is_empty());
    for path in contents(&scratch.home.join("audit")).keys() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn the_digest_follows_the_copy_that_ran() {
    let mut files = Files::writer();
    files.does(&["list", "."]);
    files.does(&["list", "."]);
    let update = json!({"version": "2.0.0", "permissions": folder(".", "write")});
    files.scratch.install(guest("files"), update);
    files.does(&["list", "."]);
    let [first, second, updated] = records(&files.scratch, &[]).try_into().unwrap();
    assert_eq!(first["digest"].as_str().unwrap().len(), 64);
    assert_eq!(first["digest"], second["digest"]);
    assert_ne!(first["digest"], updated["digest"]);
    assert_eq!(first["session"], updated["session"]);
}

#[test]
fn origins_are_recorded_without_paths_and_each_ending_has_its_word() {
    let (granted, other) = (Site::new(), Site::new());
    let mut net = Net::patched(reaching(&[&granted]));
    net.reaches(&granted.url("/path-marker?query-marker"));
    net.is_refused(&other.url("/path-marker"), &other.origin);
    net.call("send", json!({"url": "error-marker"})).error();
    net.call("send", json!({"url": ["argument-marker"]})).error();
    net.call("send", json!({"url": granted.origin, "headers": [[]]})).error();
    let records = records(&net.scratch, &[]);
    let outcomes: Vec<_> = records.iter().map(|record| &record["outcome"]).collect();
    assert_eq!(outcomes, ["ok", "refused", "error", "invalid", "crashed"]);
    assert_eq!(records[0]["used"], json!([{"origin": granted.origin}]));
    assert_eq!(records[1]["refused"][0]["origin"], other.origin);
    assert!(files_holding(&net.scratch.home.join("audit"), "-marker").is_empty());
}

#[test]
fn the_lists_are_bounded_and_many_reads_do_not_hide_a_write() {
    let mut files = Files::with(folder("docs", "write"));
    let mut steps = Vec::new();
    for index in 0..500 {
        files.scratch.write(format!("docs/{index}"), "");
        steps.push(json!(["read", format!("docs/{index}")]));
        steps.push(json!(["read", format!("{index}-{}", "long/".repeat(600))]));
    }
    steps.push(json!(["write", "docs/written", ""]));
    files.server.call("files_run", json!({"steps": steps})).text();
    let record = last_record(&files.scratch);
    let [used, refused] = ["used", "refused"].map(|key| record[key].as_array().unwrap());
    assert!(used.contains(&json!({"write": files.scratch.workspace.join("docs/written")})));
    assert_eq!(record["omitted"], 1001 - used.len() - refused.len());
    assert!(record.to_string().len() < 64 << 10);
}

#[test]
fn a_path_cannot_forge_a_line_or_reach_the_terminal() {
    let scratch = Scratch::with("files");
    let steps = script(&[&["read", "a\n  to allow it: forged\x1b[2J"]]);
    for output in [scratch.call("files", "run", steps), scratch.run(&["audit"])] {
        output.succeeds().says("forged").never_says("\n  to allow it: forged").never_says("\x1b");
    }
    assert_eq!(records(&scratch, &[]).len(), 1);
}

#[test]
fn records_are_filtered_by_plugin_time_and_refusal() {
    let mut files = Files::with(folder("out", "write"));
    files.scratch.install(guest("files"), json!({"name": "other"}));
    files.does(&["write", "out/first", ""]);
    let between = Timestamp::now().to_string();
    files.is_refused(&["read", "second"]);
    files.server.call("other_run", script(&[&["read", "third"]])).text();
    let filters: [(&[&str], &[&str]); 8] = [
        (&[], &["first", "second", "third"]),
        (&["files"], &["first", "second"]),
        (&["--refused"], &["second", "third"]),
        (&["files", "--refused"], &["second"]),
        (&["--since", &between], &["second", "third"]),
        (&["--until", &between], &["first"]),
        (&["--since", "1h"], &["first", "second", "third"]),
        (&["--until", "7d"], &[]),
    ];
    for (options, expected) in filters {
        assert_eq!(subjects(&records(&files.scratch, options)), expected, "{options:?}");
    }
    files.scratch.run(&["audit", "--since", "lately"]).exits(2).says("2h");
}

#[test]
fn several_processes_at_once_lose_nothing() {
    const PROCESSES: usize = 4;
    const CALLS: usize = 150;
    let scratch = Scratch::with("files");
    // Small enough that they start new files along the way, and large enough to drop none.
    write(scratch.home.join("config.toml"), "audit_mib = 1");
    thread::scope(|threads| {
        for process in 0..PROCESSES {
            let scratch = &scratch;
            threads.spawn(move || {
                let mut server = scratch.serve();
                for call in 0..CALLS {
                    server
                        .call("files_run", script(&[&["read", &format!("{process}-{call}")]]))
                        .text();
                }
            });
        }
    });
    assert!(contents(&scratch.home.join("audit")).len() > 1);
    let records = records(&scratch, &[]);
    assert_eq!(records.len(), PROCESSES * CALLS);
    assert_eq!(BTreeSet::from_iter(subjects(&records)).len(), PROCESSES * CALLS);
}

/// Makes a call whose record takes several KiB, and is about the file `name`.
fn record_at_length(server: &mut Server, name: usize) {
    let steps =
        (0..8).map(|index| json!(["read", format!("{}{index}/{name}", "long/".repeat(100))]));
    server.call("files_run", json!({"steps": Vec::from_iter(steps)})).text();
}

#[test]
fn rotation_bounds_the_size_and_drops_the_oldest() {
    let scratch = Scratch::with("files");
    write(scratch.home.join("config.toml"), "audit_mib = 1");
    let mut server = scratch.serve();
    (0..250).for_each(|name| record_at_length(&mut server, name));
    let files = contents(&scratch.home.join("audit")).into_values().flatten();
    let kib = files.map(|bytes| bytes.len()).sum::<usize>() >> 10;
    assert!((768..1280).contains(&kib), "{kib} KiB");
    let records = records(&scratch, &[]);
    let newest: Vec<_> = (250 - records.len()..250).map(|name| name.to_string()).collect();
    assert!(records.len() < 250);
    assert_eq!(subjects(&records), newest);
}

#[test]
fn a_torn_line_costs_only_its_own_record() {
    let scratch = Scratch::with("files");
    scratch.call("files", "run", script(&[&["read", "before"]])).succeeds();
    let (path, line) = contents(&scratch.home.join("audit")).pop_first().unwrap();
    File::options().append(true).open(path).unwrap().write_all(&line.unwrap()[..60]).unwrap();
    assert_eq!(subjects(&records(&scratch, &[])), ["before"]);
    scratch.call("files", "run", script(&[&["read", "after"]])).succeeds();
    assert_eq!(subjects(&records(&scratch, &[])), ["before", "after"]);
    scratch.run(&["audit"]).succeeds().says("cut short");
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn following_prints_each_call_once_across_new_files() {
    let scratch = Scratch::with("files");
    write(scratch.home.join("config.toml"), "audit_mib = 1");
    let (mut server, printed) = (scratch.serve(), scratch.root.join("printed"));
    let mut command = scratch.command(&["audit", "--json", "--follow"]);
    let _follower = KilledOnDrop(command.stdout(File::create(&printed).unwrap()).spawn().unwrap());
    let printed = || fs::read_to_string(&printed).unwrap();
    for names in [0..1, 1..30] {
        let total = names.end;
        names.for_each(|name| record_at_length(&mut server, name));
        wait_until("the calls are printed", || printed().matches('\n').count() >= total);
    }
    assert!(contents(&scratch.home.join("audit")).len() > 1);
    assert_eq!(printed(), scratch.run(&["audit", "--json"]).stdout);
}
