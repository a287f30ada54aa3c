//! App services, and the daemon that holds them.

use serde_json::{Value, json};

use super::{PROBE, Probe, is_alive, pid, scratch_with, wait_for_end};
use crate::support::{Scratch, assert_has, wait_until};

fn app() -> Probe {
    Probe::with("", json!({"activation": "app"}))
}

fn status(scratch: &Scratch) -> Value {
    scratch.run(&["daemon", "status", "--json"]).succeeds().json()
}

#[test]
fn every_server_reaches_one_process_which_ends_when_the_app_is_off() {
    let probe = app();
    let (mut first, mut second) = (probe.scratch.serve(), probe.scratch.serve());
    let running = pid(&mut first);
    assert_eq!(pid(&mut second), running);
    first.close();
    assert_eq!(probe.run("return process.pid").text().trim(), running);
    assert_eq!((probe.notes("start").len(), probe.notes("activate").len()), (1, 1));
    probe.scratch.run(&["daemon", "status"]).says("probe: running, with full access");

    probe.scratch.run(&["disable", "probe"]).succeeds();
    wait_for_end(&running);
    assert_eq!(probe.notes("deactivate").len(), 1);
    probe.run("return 1").fails();
    wait_until("the daemon has ended", || status(&probe.scratch)["running"] == false);
}

#[test]
fn the_users_settings_activate_it_again_and_its_own_do_not() {
    let probe = app();
    probe.wait_for("activate", 1);
    probe.scratch.run(&["settings", "probe", "set", "colour", "blue"]).succeeds();
    probe.wait_for("activate", 2);
    probe.run("await state.app.updateSettings({colour: null, program: 'own'})").succeeds();
    assert_eq!(
        probe.run("return JSON.stringify(context.settings)").text().trim(),
        r#"{"program":"own"}"#
    );
    probe.run("await state.app.updateSettings({undeclared: 1})").fails().says("undeclared");
    assert_eq!(probe.notes("activate"), ["{}", r#"{"colour":"blue"}"#]);
    assert_eq!((probe.notes("start").len(), probe.notes("deactivate").len()), (1, 0));
}

#[test]
fn an_update_stops_the_old_process_before_the_new_one_starts() {
    let probe = app();
    let old = probe.run("return process.pid").text();
    probe.package("probe", &format!("{PROBE}\n"), json!({"activation": "app"}));
    probe.scratch.run(&["update", "probe", "--trust"]).succeeds();
    probe.wait_for("start", 2);
    assert!(!is_alive(old.trim()));
    assert_ne!(probe.run("return process.pid").text(), old);
}

#[test]
fn a_crashed_app_comes_back_and_a_failed_activation_is_shown() {
    let probe = app();
    probe.run("process.exit(3)").fails().says("exit status: 3");
    probe.wait_for("activate", 2);
    probe.scratch.run(&["settings", "probe", "set", "colour", "bad"]).succeeds();
    let problem = || status(&probe.scratch)["services"][0]["problem"].to_string();
    wait_until("it has failed", || problem().contains("no such colour"));
    wait_until("it pauses for long", || problem().contains("keeps failing"));
    probe.scratch.run(&["settings", "probe", "set", "colour", "blue"]).succeeds();
    probe.run("return 1").succeeds();
}

#[test]
fn progress_and_cancellation_cross_the_daemon() {
    let probe = app();
    let mut server = probe.scratch.serve();
    let code = "context.progress({text: 'half'});
        await new Promise((done) => context.signal.addEventListener('abort', done)); note('aborted')";
    let call = server.start_call("probe_run", json!({"code": code}));
    assert_eq!(server.progress(call)["message"], "half");
    server.cancel(call);
    probe.wait_for("aborted", 1);
}

#[test]
fn a_killed_daemon_leaves_no_app_and_the_next_call_starts_another() {
    let probe = app();
    let mut server = probe.scratch.serve();
    let first = pid(&mut server);
    let code = "process.kill(process.ppid, 'SIGKILL'); await new Promise(() => {})";
    assert_has(&server.call("probe_run", json!({"code": code})).error(), "probe");
    wait_for_end(&first);
    assert_ne!(pid(&mut server), first);
}

#[test]
fn there_is_one_daemon_for_a_home() {
    let scratch = scratch_with("");
    assert_eq!(status(&scratch)["running"], false);
    scratch.run(&["daemon", "start"]).succeeds().says("is running");
    let first = status(&scratch)["pid"].clone();
    scratch.run(&["daemon", "start"]).succeeds();
    scratch.run(&["daemon", "run"]).fails().says("running already");
    assert_eq!(status(&scratch)["pid"], first);
    scratch.run(&["daemon", "stop"]).succeeds().says("stopped");
    wait_for_end(&first.to_string());

    let mut foreground = scratch.command(&["daemon", "run"]).spawn().unwrap();
    wait_until("it listens", || status(&scratch)["pid"] == foreground.id());
    scratch.run(&["daemon", "stop"]).succeeds();
    assert!(foreground.wait().unwrap().success());
}

#[test]
fn a_daemon_that_started_by_itself_is_kept_or_replaced_on_request() {
    let probe = app();
    let scratch = &probe.scratch;
    probe.wait_for("activate", 1);
    let mut foreground = scratch.command(&["daemon", "run"]).spawn().unwrap();
    probe.wait_for("activate", 2);
    assert_eq!(status(scratch)["pid"], foreground.id());
    scratch.run(&["daemon", "stop"]).succeeds();
    foreground.wait().unwrap();

    probe.run("return 1").succeeds();
    assert_eq!(status(scratch)["stays"], false);
    assert_eq!(scratch.run(&["daemon", "start", "--json"]).json()["stays"], true);
}

#[test]
fn a_call_that_never_ends_does_not_keep_an_app_that_is_off() {
    let probe = Probe::with("node_start_seconds = 4", json!({"activation": "app"}));
    let mut server = probe.scratch.serve();
    let call = server.start_call(
        "probe_run",
        json!({"code": "context.progress({}); await new Promise(() => {})"}),
    );
    server.progress(call);
    probe.scratch.run(&["disable", "probe"]).succeeds();
    wait_until("it is stopping", || status(&probe.scratch)["services"][0]["stopping"] == true);
    assert_has(&server.finish_call(call).error(), "turned off");
    probe.wait_for("deactivate", 1);
}

#[test]
fn a_purge_waits_for_what_an_app_saves_as_it_stops() {
    let probe = app();
    let code = "const { dataDir } = state.app;
        process.on('exit', () => { fs.mkdirSync(dataDir, {recursive: true}); note('saved'); })";
    probe.run(code).succeeds();
    probe.scratch.run(&["remove", "probe", "--yes", "--purge"]).succeeds();
    probe.wait_for("saved", 1);
    assert!(!probe.scratch.home.join("data/probe").exists());
}
