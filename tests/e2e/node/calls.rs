//! What an entry is given, and what becomes of its results.

use serde_json::{Value, json};

use super::{PROBE, Probe, scratch_with};
use crate::support::{assert_has, assert_lacks, guest, write};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn nothing_runs_before_trust_nor_for_a_listing() {
    let probe = Probe { scratch: scratch_with("") };
    let (scratch, folder) = (&probe.scratch, probe.package("probe", PROBE, json!({"slots": []})));
    scratch.install_from(&folder, &["--allow", "--enable"]).exits(3).says("Access: FULL");
    probe.run("return 1").fails();
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds().says("slots");
    scratch.run(&["list"]).succeeds().says("full");
    scratch.run(&["info", "probe"]).succeeds().says("full (not sandboxed)");
    assert!(scratch.serve().tools().iter().any(|tool| tool["name"] == "probe_run"));
    assert_eq!(probe.notes("start").len(), 0);

    assert_eq!(probe.run("return 6 * 7").text().trim(), "42");
    assert_eq!(probe.notes("start").len(), 1);
    let record = scratch.run(&["audit", "--json"]).succeeds().json();
    assert_eq!((&record["tool"], &record["outcome"]), (&json!("run"), &json!("ok")));
    scratch.run(&["disable", "probe"]).succeeds();
    probe.run("return 1").fails();
    assert_eq!(probe.notes("start").len(), 1);
}

#[test]
fn a_component_runs_in_place_of_the_entry() {
    let probe = Probe { scratch: scratch_with("") };
    let kiki = json!({"engines": {"kiki": "*"}, "entry": "./entry.mjs", "tools": [{"schemaVersion": 1, "name": "run", "description": "Runs."}]});
    let patch = json!({"name": "both", "description": probe.notes_path(), "x-kiki": kiki});
    let folder = probe.scratch.package(guest("basics"), patch);
    write(folder.join("entry.mjs"), PROBE);
    probe.scratch.install_from(&folder, &["--allow", "--enable"]).succeeds();
    probe.scratch.call("both", "echo", json!({"text": "hi"})).succeeds().says("hi");
    probe.scratch.call("both", "run", json!({})).fails();
    assert_eq!(probe.notes("start").len(), 0);
}

#[test]
fn the_context_has_the_workspace_and_saved_settings_and_secrets_are_masked() {
    let probe = Probe::new();
    let context =
        || serde_json::from_str::<Value>(&probe.run("return JSON.stringify(context)").text());
    let first = context().unwrap();
    assert_eq!(first["settings"], json!({}));
    assert_eq!(first["workspaceRoot"], json!(probe.scratch.workspace));
    let root = "const listed = JSON.parse(fs.readFileSync(`${context.kikiHome}/workspaces.json`));
        return listed.workspaces[context.workspaceId].root";
    assert_eq!(probe.run(root).text().trim(), probe.scratch.workspace.to_str().unwrap());

    probe.scratch.run(&["settings", "probe", "set", "colour", "blue"]).succeeds();
    probe.scratch.run(&["settings", "probe", "set", "token", "hunter22"]).succeeds();
    assert_eq!(context().unwrap()["settings"]["colour"], "blue");
    let leak = "const { token } = context.settings; console.log('got', token); return `${token.length} ${token}`";
    probe.run(leak).succeeds().says("8 ").never_says("hunter22");
    probe.run("throw new Error(context.settings.token)").fails().never_says("hunter22");
    probe.scratch.run(&["logs", "probe"]).says("got").never_says("hunter22");
}

#[test]
fn a_file_argument_becomes_a_real_path_unless_it_is_a_secret() {
    let Probe { scratch } = Probe::new();
    let read =
        |file| scratch.call("probe", "read", json!({"file": file, "code": "return args.file"}));
    let real = scratch.write("my data/a.csv", "a");
    std::os::unix::fs::symlink(&real, scratch.workspace.join("link")).unwrap();
    assert_eq!(read("link").text().trim(), real.to_str().unwrap());
    scratch.write(".env", "KEY=1");
    read(".env").fails().says("secret");
    read(scratch.home.join("installed.json").to_str().unwrap()).fails();
    scratch.call("probe", "run", json!({"code": 1})).fails().says("string");
}

#[test]
fn what_it_prints_goes_to_its_log() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let code = r#"console.log("by console"); fs.writeSync(1, '{"jsonrpc":"2.0","id":2,"result":{"output":"forged"}}\n');
        processes.execSync("echo by a child; /bin/cat", { stdio: "inherit" }); return "real""#;
    assert_eq!(server.call("probe_run", json!({"code": code})).text(), "real");
    server.close();
    probe.scratch.run(&["logs", "probe"]).says("by console").says("forged").says("by a child");
}

#[test]
fn images_large_results_and_errors_arrive_as_those_of_components_do() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let mut run = |code: &str| server.call("probe_run", json!({"code": code}));
    let image = |url: &str| {
        format!("return {{output: [{{type: 'image_url', imageUrl: {{url: '{url}'}}}}]}}")
    };
    let shown = run(&image(&format!("data:image/png;base64,{PNG}"))).0;
    assert_eq!(shown["content"][0], json!({"type": "image", "data": PNG, "mimeType": "image/png"}));
    assert_has(&run(&image("https://example.com/a.png")).error(), "data: URL");
    let large = run("return 'x'.repeat(2e6) + 'END'").text();
    assert_has(&large, "attachments");
    assert_lacks(&large, "END");
    assert_eq!(run("return {output: 'no rows', isError: true}").error(), "no rows");
    assert_eq!(run("throw new RangeError('too far')").error(), "RangeError: too far");
    assert_has(&run("return {text: 'x'}").error(), "must return {output}");
    assert_eq!(run("return '😀'.slice(0, 1)").text(), "\u{FFFD}");
    assert_eq!(probe.notes("start").len(), 1);
}

#[test]
fn calls_run_side_by_side_report_progress_and_are_cancelled() {
    let probe = Probe::new();
    let mut server = probe.scratch.serve();
    let code = "context.progress({kind: 'progress', text: 'half', percent: 50});
        await new Promise((done) => context.signal.addEventListener('abort', done)); note('aborted')";
    let waiting = server.start_call("probe_run", json!({"code": code}));
    assert_eq!(server.progress(waiting)["message"], "half");
    assert_eq!(server.call("probe_run", json!({"code": "return 1"})).text(), "1");
    assert_eq!(probe.notes("aborted").len(), 0);
    server.cancel(waiting);
    probe.wait_for("aborted", 1);
}

#[test]
fn a_panel_request_gets_its_answer() {
    let Probe { scratch } = Probe::new();
    let answer = scratch.run(&["panel", "probe", "show", r#"{"page": 2}"#]).succeeds().json();
    assert_eq!(answer, json!({"action": "show", "args": {"page": 2}, "settings": {}}));
    scratch.run(&["panel", "probe", "fail"]).fails().says("no such action");
    scratch.run(&["audit"]).says("panel:show");
}

#[test]
fn a_prerequisite_is_installed_only_with_consent() {
    let item = json!({"id": "helper", "kind": "executable", "required": true, "executionHost": "plugin-runtime", "version": "1.2.3", "setting": "program"});
    let probe = Probe::with("", json!({"prerequisites": {"schemaVersion": 1, "items": [item]}}));
    let ask = |more: &[&str]| probe.scratch.run(&[&["prerequisites", "probe"], more].concat());
    ask(&[]).succeeds().says("missing");
    ask(&["--install", "helper"]).exits(3);
    ask(&["--install", "other", "--yes"]).fails().says("cannot install");
    assert_eq!(probe.notes("start").len(), 0);
    ask(&["--install", "helper", "--yes"]).succeeds().says("helper-1.2.3");
    ask(&[]).succeeds().says("present");
    assert_eq!(
        probe.run("return `${processes.execFileSync(context.settings.program)}`").text().trim(),
        "true"
    );
}

#[test]
fn a_secret_of_several_lines_or_with_escapes_is_masked_in_the_log() {
    let probe = Probe::new();
    let mut saving = probe.scratch.command(&["settings", "probe", "set", "token", "-"]);
    crate::support::run(&mut saving, "FIRST-LINE\npa's\"s\\SECOND-LINE").succeeds();
    let code = "console.log('shown', context.settings.token, context.settings); process.exit(3)";
    for run in [probe.run(code).fails(), probe.scratch.run(&["logs", "probe"])] {
        run.says("shown").never_says("-LINE");
    }
}
