//! A broken entry, or a broken Node, fails only that plugin and says why.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{PROBE, Probe, pid};
use crate::support::{assert_has, write};

#[test]
fn an_entry_that_cannot_start_says_why_and_costs_only_itself() {
    let probe = Probe::new();
    let changed =
        PROBE.replace("Tool(definition,", "Tool({ ...definition, description: 'Other.' },");
    let extra = PROBE.replace(".tools) {", ".tools.concat({ name: 'extra' })) {");
    let cases = [
        ("syntax", "\nexport function register( {", "SyntaxError"),
        ("imports", "import 'left-out';", "left-out"),
        ("silent", "export const other = 1;", "exports no function register"),
        ("throws", "export function register() { throw new Error('no licence'); }", "no licence"),
        ("omits", "export function register() {}", "does not register \"read\""),
        ("differs", &changed, "\"description\" that differs"),
        ("adds", &extra, "registers \"extra\""),
    ];
    cases.iter().for_each(|(id, entry, _)| probe.install(id, entry, json!({})));
    let mut server = probe.scratch.serve();
    let sound = pid(&mut server);
    for (id, _, cause) in cases {
        assert_has(&server.call(&format!("{id}_run"), json!({"code": ""})).error(), cause);
    }
    assert_eq!(pid(&mut server), sound);
}

#[test]
fn a_hang_in_register_ends_with_the_log() {
    let probe = Probe::with("node_start_seconds = 4", json!({}));
    let entry = "export function register() { console.log('waiting', process.pid); for (;;); }";
    probe.install("hangs", entry, json!({}));
    let printed = probe
        .scratch
        .call("hangs", "run", json!({}))
        .fails()
        .says("`register` within 4 s")
        .printed();
    super::wait_for_end(
        printed.split("waiting").nth(1).unwrap().split_whitespace().next().unwrap(),
    );
}

#[test]
fn a_missing_or_old_node_is_named() {
    let probe = Probe::new();
    let (config, node) =
        (probe.scratch.home.join("config.toml"), probe.scratch.root.join("old node"));
    write(&config, format!("node = {node:?}"));
    probe.run("return 1").fails().says("was not found; install Node 20");
    write(
        &node,
        "#!/bin/sh\n[ \"$1\" = --version ] && echo v12.22.9 || { echo 'Unexpected token'; exit 1; }",
    );
    fs::set_permissions(&node, Permissions::from_mode(0o755)).unwrap();
    probe.run("return 1").fails().says("v12.22.9, which is too old").says("Unexpected token");
}

#[test]
fn an_oversized_reply_fails_only_its_call() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let first = pid(&mut server);
    assert_has(
        &server.call("probe_run", json!({"code": "return 'x'.repeat(17 << 20)"})).error(),
        "16 MiB",
    );
    assert_has(
        &server.call("probe_run", json!({"code": "return '語'.repeat(15 << 20)"})).error(),
        "16 MiB",
    );
    assert_eq!(pid(&mut server), first);
}

#[test]
fn a_call_that_never_ends_is_stopped_unless_it_reports_progress() {
    let probe = Probe::with("node_call_seconds = 4", json!({}));
    let mut server = probe.scratch.serve();
    pid(&mut server);
    let busy = "for (let i = 0; i < 25; i++) { context.progress({text: 'on'}); await new Promise((go) => setTimeout(go, 200)); } return 'done'";
    let [busy, stuck] = [busy, "await new Promise(() => {})"]
        .map(|code| server.start_call("probe_run", json!({"code": code})));
    assert_has(&server.finish_call(stuck).error(), "node_call_seconds");
    assert_eq!(server.finish_call(busy).text(), "done");
}

#[test]
fn the_cause_of_a_crash_outlasts_heavy_printing() {
    let code = "for (let i = 0; i < 20000; i++) console.log(i, 'filler'); console.error('THE CAUSE'); process.exit(1)";
    Probe::new().run(code).fails().says("THE CAUSE");
}
