//! When servers start and stop, and what is remembered of them.

use std::fs;

use rustix::process::{Pid, test_kill_process};
use serde_json::json;

use super::*;
use crate::support::{assert_has, wait_until};

fn is_running(id: &str) -> bool {
    // A container may have nothing that reaps an orphan.
    let is_zombie =
        fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") Z "));
    test_kill_process(Pid::from_raw(id.trim().parse().unwrap()).unwrap()).is_ok() && !is_zombie
}

/// Calls it, and returns the id of the process that answered.
fn answering(server: &mut Server, script: &Script) -> String {
    server.call("demo_echo", json!({"text": "hi"})).text();
    let id = script.starts().pop().unwrap();
    assert!(is_running(&id));
    id
}

#[test]
fn nothing_starts_until_it_is_needed_and_then_its_tools_are_remembered() {
    let scratch = Scratch::new();
    let script = Script::new(&scratch, "main");
    install(&scratch, "demo", json!({"main": script.entry(json!({}))}));
    scratch.info("demo");
    scratch.run(&["list"]).succeeds();
    assert_eq!(remembered(&scratch)["state"], "pending");
    let mut first = scratch.serve();
    assert_eq!(script.starts().len(), 0);

    await_tool(&mut first, "demo_echo", true);
    let mut second = scratch.serve();
    assert_has(&served(&mut second).join(" "), "demo_echo");
    assert_eq!((script.starts().len(), &remembered(&scratch)["state"]), (1, &json!("connected")));
    answering(&mut second, &script);
    assert_eq!(script.starts().len(), 2);
}

#[test]
fn a_slow_server_comes_late_and_a_dead_one_is_named_and_left_alone() {
    let scratch = Scratch::new();
    let [quick, slow, dead] = ["quick", "slow", "dead"].map(|name| Script::new(&scratch, name));
    slow.set("on-start", r#"until [ -f "$state/go" ]; do sleep 0.05; done"#);
    dead.set("on-start", "echo 'no such module' >&2; exit 3");
    for (id, script) in [("dead", &dead), ("slow", &slow), ("quick", &quick)] {
        install(&scratch, id, json!({"main": script.entry(json!({}))}));
    }
    let mut server = scratch.serve();
    await_tool(&mut server, "quick_echo", true);
    assert_eq!(server.call("quick_echo", json!({"text": "hi"})).text(), "hi");
    assert!(served(&mut server).iter().all(|name| name.starts_with("quick_")));
    slow.set("go", "");
    await_tool(&mut server, "slow_echo", true);

    wait_until("the failure is known", || remembered(&scratch)["state"] == "failed");
    scratch.run(&["info", "dead"]).says("no such module").says("exit status: 3");
    scratch.serve().tools();
    assert_eq!(dead.starts().len(), 1);
    scratch.call("dead", "echo", json!({})).fails().says("no such module").never_says("no tool");
    dead.set("on-start", "");
    assert_eq!(scratch.call("dead", "echo", json!({"text": "mended"})).text(), "mended");
    await_tool(&mut server, "dead_echo", true);
}

#[test]
fn a_server_that_crashed_is_started_again() {
    let (scratch, script) = with_script(json!({}));
    script.set("on-call", "echo 'out of luck' >&2; sleep 1000 & exit 9");
    let mut server = scratch.serve();
    let before = answering(&mut server, &script);
    assert_has(&server.call("demo_run", json!({})).error(), "out of luck");
    assert_ne!(answering(&mut server, &script), before);
}

#[test]
fn an_accepted_list_is_announced_and_a_changed_tool_asks_for_a_retry() {
    let (scratch, script) = with_script(json!({}));
    let mut server = scratch.serve();
    server.tools();
    script.lists([merged(tool("echo"), json!({"description": "Now different."})), tool("run")]);
    accept(&scratch);
    assert_has(&server.call("demo_echo", json!({"text": "hi"})).error(), "Now different.");
    assert_eq!(server.call("demo_echo", json!({"text": "hi"})).text(), "hi");

    script.lists([tool("new")]);
    script.set("on-call", r#"say done; send '"method":"notifications/tools/list_changed"'"#);
    server.call("demo_run", json!({})).text();
    wait_until("it is held", || remembered(&scratch)["state"] == "held");
    accept(&scratch);
    await_tool(&mut server, "demo_new", true);
    assert_eq!(remembered(&scratch)["tools"], json!(["new"]));
}

#[test]
fn a_switch_stops_a_server_and_overrides_its_manifest() {
    let (scratch, script) = with_script(json!({"enabled": false}));
    let mut server = scratch.serve();
    assert_eq!((served(&mut server).len(), script.starts().len()), (0, 0));
    scratch.run(&["mcp", "enable", "demo", "other"]).fails().says("\"main\"");
    for (on, off) in [
        (&["mcp", "enable", "demo", "main"][..], &["disable", "demo"][..]),
        (&["enable", "demo"], &["mcp", "disable", "demo", "main"]),
    ] {
        scratch.run(on).succeeds();
        await_tool(&mut server, "demo_echo", true);
        let id = answering(&mut server, &script);
        scratch.run(off).succeeds();
        wait_until("it stops", || !is_running(&id));
        await_tool(&mut server, "demo_echo", false);
        scratch.call("demo", "echo", json!({})).fails();
        assert_eq!(remembered(&scratch)["state"], "disabled");
    }
}

#[test]
fn an_update_lets_a_running_call_end_on_the_old_server() {
    let (scratch, script) = with_script(json!({}));
    let mut server = scratch.serve();
    let old = answering(&mut server, &script);
    let slow = server.start_call("demo_slow", json!({}));
    server.progress(slow);
    install(&scratch, "demo", json!({"main": script.entry(json!({"toolTimeoutMs": 100_000}))}));
    await_tool(&mut server, "demo_echo", true);
    assert_ne!(answering(&mut server, &script), old);
    script.set("go", "");
    assert_eq!(server.finish_call(slow).text(), "finished");
    wait_until("the old one stops", || !is_running(&old));
}

#[test]
fn nothing_is_left_running_even_when_plugpen_is_killed() {
    let (scratch, script) = with_script(json!({}));
    script.set("on-start", r#"trap '' TERM; sleep 1000 & echo $! >"$state/child""#);
    script.set("on-end", "exec sleep 1000");
    let mut server = scratch.serve();
    let id = answering(&mut server, &script);
    assert!(is_running(&script.read("child")));
    server.process.kill().unwrap();
    wait_until("both stop", || !is_running(&id) && !is_running(&script.read("child")));
}

#[test]
fn a_server_that_runs_in_the_workspace_is_remembered_for_each_and_for_not_too_many() {
    let mut scratch = Scratch::new();
    let script = Script::new(&scratch, "main");
    let entry = script.entry(json!({"args": ["${CLAUDE_PLUGIN_ROOT}/server.sh", script.0]}));
    let manifest = json!({"name": "demo", "mcpServers": {"main": entry}}).to_string();
    let files = [
        (".claude-plugin/plugin.json", &*manifest),
        ("server.sh", SCRIPT),
        ("agents/a.md", "---\ntools: mcp__main\n---\nWork."),
    ];
    scratch.install_from(&scratch.files("demo", &files), &["--trust", "--enable"]).succeeds();
    script.lists([tool("first")]);
    check(&scratch);
    let first = std::mem::replace(&mut scratch.workspace, scratch.sibling.clone());
    assert_eq!(remembered(&scratch)["tools"], json!([]));
    script.lists([tool("second")]);
    assert_eq!(check(&scratch)["state"], "held");
    accept(&scratch);
    await_tool(&mut scratch.serve(), "demo_second", true);
    scratch.workspace = first.clone();
    assert_eq!(served(&mut scratch.serve()), ["demo_first"]);

    scratch.run(&["connect", "kimi"]).succeeds();
    let exported = scratch.user_home.join(".kimi-code/agents/plugpen.a.md");
    assert_has(&fs::read_to_string(exported).unwrap(), "mcp__plugpen__demo_second");

    for number in 0..64 {
        scratch.workspace =
            write(scratch.sibling.join(format!("{number}/a")), "").with_file_name("");
        check(&scratch);
    }
    scratch.workspace = first;
    assert_eq!(remembered(&scratch)["state"], "pending");
}
