//! When an entry's process starts and ends.

use serde_json::json;

use super::{PROBE, Probe, is_alive, pid, wait_for_end};
use crate::support::assert_has;

#[test]
fn it_stops_when_idle_and_starts_again() {
    let probe = Probe::with("node_idle_seconds = 0.3", json!({}));
    let mut server = probe.scratch.serve();
    let slow = "await new Promise((go) => setTimeout(go, 1000)); return process.pid";
    let first = server.call("probe_run", json!({"code": slow})).text();
    wait_for_end(&first);
    assert_eq!(probe.notes("deactivate").len(), 1);
    assert_ne!(pid(&mut server), first);
}

#[test]
fn it_restarts_after_a_crash_and_then_backs_off() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let crash = json!({"code": "console.error('last words'); process.exit(7)"});
    let error = server.call("probe_run", crash.clone()).error();
    assert_has(&error, "exit status: 7");
    assert_has(&error, "last words");
    pid(&mut server);
    let errors: Vec<_> = (0..4).map(|_| server.call("probe_run", crash.clone()).error()).collect();
    assert_has(&errors[3], "keeps failing");
    assert_eq!(probe.notes("start").len(), 4);
}

#[test]
fn an_update_lets_running_calls_end_on_the_old_process() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let (old, go) = (pid(&mut server), probe.scratch.root.join("go"));
    let code = format!(
        "context.progress({{}}); while (!fs.existsSync({go:?})) await new Promise((on) => setTimeout(on, 20)); return process.pid"
    );
    let running = server.start_call("probe_run", json!({"code": code}));
    server.progress(running);
    probe.package("probe", &format!("{PROBE}\n"), json!({}));
    probe.scratch.run(&["update", "probe", "--trust"]).succeeds();
    assert_ne!(pid(&mut server), old);
    assert!(is_alive(&old));
    crate::support::write(go, "");
    assert_eq!(server.finish_call(running).text(), old);
    wait_for_end(&old);
}

#[test]
fn it_stops_when_it_is_turned_off() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let running = pid(&mut server);
    probe.scratch.run(&["disable", "probe"]).succeeds();
    wait_for_end(&running);
}

#[test]
fn nothing_outlives_a_killed_host() {
    let probe = Probe::new();
    let code = "const child = processes.spawn('/bin/sleep', ['600']); note(`child ${child.pid}`);
        process.kill(process.ppid, 'SIGKILL'); for (;;);";
    probe.run(code);
    wait_for_end(&probe.notes("start")[0]);
    wait_for_end(&probe.notes("child")[0]);
}

#[test]
fn one_that_is_stuck_in_a_cancelled_call_is_replaced() {
    let probe = Probe::with("node_start_seconds = 4", json!({}));
    let mut server = probe.scratch.serve();
    let stuck = pid(&mut server);
    let call = server.start_call("probe_run", json!({"code": "context.progress({}); for (;;);"}));
    server.progress(call);
    server.cancel(call);
    wait_for_end(&stuck);
    assert_ne!(pid(&mut server), stuck);
}

#[test]
fn it_stops_when_something_that_it_needs_indirectly_is_updated() {
    let probe = Probe::with("", json!({"dependencies": {"middle": "*"}}));
    probe.install("middle", PROBE, json!({"dependencies": {"base": "*"}}));
    probe.install("base", PROBE, json!({}));
    let mut server = probe.scratch.serve();
    let first = pid(&mut server);
    probe.install("other", PROBE, json!({}));
    assert_eq!(pid(&mut server), first);
    probe.package("base", &format!("{PROBE}\n"), json!({}));
    probe.scratch.run(&["update", "base", "--trust"]).succeeds();
    assert_ne!(pid(&mut server), first);
}
