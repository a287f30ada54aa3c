//! How a server that is a program is started, listed and called.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;
use crate::support::{assert_has, assert_lacks, run, wait_until};

#[test]
fn a_tool_is_served_under_each_of_its_names_and_audited() {
    let (scratch, _script) = with_script(json!({}));
    let mut server = scratch.serve();
    for name in ["demo_echo", "mcp__plugin-demo_main__echo", "mcp__plugin_demo_main__echo"] {
        assert_eq!(server.call(name, json!({"text": "hi"})).text(), "hi");
    }
    let unknown = server.request("tools/call", json!({"name": "mcp__plugin-demo_other__echo"}));
    assert_has(&unknown["error"].to_string(), "there is no tool");
    assert_eq!(scratch.call("demo", "main/echo", json!({"text": "there"})).text(), "there");
    scratch.call("demo", "absent", json!({})).fails().says("\"echo\"");
    let audit = scratch.run(&["audit", "demo", "--json"]).text();
    assert_eq!(audit.matches(r#""tool":"echo""#).count(), 4, "{audit}");
}

#[test]
fn arguments_that_do_not_fit_never_reach_the_server_and_large_ones_do() {
    let (scratch, script) = with_script(json!({}));
    let mut server = scratch.serve();
    assert_has(&server.call("demo_echo", json!({"text": 1})).error(), "invalid arguments");
    assert_lacks(&script.read("received"), "tools/call");
    script.set("result", json!({"content": [{"type": "text", "text": "got it"}]}));
    assert_eq!(server.call("demo_canned", json!({"text": "x".repeat(200_000)})).text(), "got it");
}

#[test]
fn filters_hide_tools_and_denial_wins() {
    let (scratch, _script) =
        with_script(json!({"enabledTools": ["echo", "run"], "disabledTools": ["run"]}));
    assert_eq!(served(&mut scratch.serve()), ["demo_echo"]);
    scratch.call("demo", "run", json!({})).fails().says("has no tool");
}

#[test]
fn one_invalid_schema_costs_only_its_tool() {
    let (scratch, script) = with_script(json!({}));
    let with = |name, property| {
        let schema =
            json!({"type": "object", "properties": {"text": property}, "required": ["text"]});
        merged(tool(name), json!({"inputSchema": schema}))
    };
    script.lists([
        with("wrong-type", json!({"type": "text"})),
        with("dangling", json!({"$ref": "#/$defs/absent"})),
        with("looks.ahead", json!({"type": "string", "pattern": "^(?!\\.)[a-z]+$"})),
        json!({"name": "bare"}),
        json!(7),
    ]);
    accept(&scratch);
    assert_eq!(check(&scratch)["withheld"].as_array().unwrap().len(), 3);
    scratch.run(&["info", "demo"]).says("wrong-type").says("dangling").says("withheld");
    scratch.run(&["mcp", "list"]).says("2, and 3 withheld");
    let mut server = scratch.serve();
    assert_eq!(served(&mut server), ["demo_looks_ahead", "demo_bare"]);
    assert_eq!(server.call("demo_looks_ahead", json!({"text": "a"})).text(), "a");
    assert_has(&server.call("demo_looks_ahead", json!({})).error(), "invalid arguments");
}

#[test]
fn pages_are_followed_but_not_for_ever() {
    let (scratch, script) = with_script(json!({}));
    script.set("tools", json!({"tools": [tool("a")], "nextCursor": "2"}));
    script.set("next-page", json!({"tools": [tool("b")]}));
    accept(&scratch);
    assert_eq!(check(&scratch)["tools"], json!(["a", "b"]));
    script.set("next-page", json!({"tools": [], "nextCursor": "2"}));
    assert_has(&check(&scratch)["problem"].to_string(), "200 pages");
}

#[test]
fn a_list_cannot_take_the_name_of_another_plugins_tool() {
    let scratch = Scratch::new();
    let (first, second) = (Script::new(&scratch, "first"), Script::new(&scratch, "second"));
    first.lists([tool("b_echo")]);
    install(&scratch, "a", json!({"main": first.entry(json!({}))}));
    install(&scratch, "a-b", json!({"main": second.entry(json!({}))}));
    check(&scratch);
    let mut server = scratch.serve();
    server.call("a_b_echo", json!({"text": "for the second"})).text();
    server.call("a_main_b_echo", json!({"text": "for the first"})).text();
    assert_has(&second.read("received"), "for the second");
    assert_has(&first.read("received"), "for the first");
}

#[test]
fn progress_and_cancellation_are_passed_on() {
    let (scratch, script) = with_script(json!({}));
    let mut server = scratch.serve();
    let slow = server.start_call("demo_slow", json!({}));
    let progress = server.progress(slow);
    assert_eq!((&progress["message"], &progress["progress"]), (&json!("begun"), &json!(25.0)));
    script.set("go", "");
    assert_eq!(server.finish_call(slow).text(), "finished");

    let hanging = server.start_call("demo_hang", json!({}));
    assert_eq!(server.call("demo_echo", json!({"text": "meanwhile"})).text(), "meanwhile");
    assert_lacks(&script.read("received"), "notifications/cancelled");
    server.cancel(hanging);
    wait_until("it is told", || script.read("received").contains("notifications/cancelled"));
    scratch.run(&["audit", "demo", "--json"]).says(r#""outcome":"cancelled""#);
}

#[test]
fn a_timeout_comes_from_the_manifest_and_then_from_kimis_variable() {
    for (patch, limit) in [(json!({"toolTimeoutMs": 50}), "0.05 s"), (json!({}), "0.07 s")] {
        let (scratch, _script) = with_script(patch);
        let mut call = scratch.command(&["call", "demo", "hang"]);
        run(call.env("KIMI_MCP_TOOL_TIMEOUT_MS", "70"), "").fails().says(limit);
    }
    let scratch = Scratch::new();
    let script = Script::new(&scratch, "main");
    script.set("on-start", "exec sleep 1000");
    install(&scratch, "demo", json!({"main": script.entry(json!({"startupTimeoutMs": 50}))}));
    scratch.run(&["mcp", "list", "--check"]).fails().says("0.05 s for starting");
}

#[test]
fn a_servers_own_requests_are_answered() {
    let (scratch, _script) = with_script(json!({}));
    let result = scratch.serve().call("demo_ask", json!({})).0;
    let answers = &result["structuredContent"]["answers"];
    assert_eq!(answers[0]["result"], json!({}));
    let workspace = format!("file://{}", scratch.workspace.display());
    assert_eq!(answers[1]["result"]["roots"][0]["uri"], workspace);
    assert_eq!(answers[2]["error"]["code"], -32601);
}

#[test]
fn each_dialect_has_its_own_folder_and_variables() {
    let scratch = Scratch::new();
    let script = Script::new(&scratch, "main");
    script.set("on-call", r#"say "$PWD|$1|$GREETING|$KIMI_PLUGIN_ROOT|$CLAUDE_PLUGIN_ROOT""#);
    let entry = |command: &str| {
        let env = json!({"GREETING": "${ABSENT:-hello}"});
        json!({"main": {"command": command, "args": [script.0, "${WHO}"], "env": env}})
    };
    let folder = scratch.files(
        "demo",
        &[
            (
                "kimi.plugin.json",
                &json!({"name": "demo", "skills": "./skills", "mcpServers": entry("./a b/go")})
                    .to_string(),
            ),
            (".claude-plugin/plugin.json", r#"{"name": "demo"}"#),
            (".mcp.json", &entry("${CLAUDE_PLUGIN_ROOT}/a b/go").to_string()),
            ("a b/go", &format!("#!/bin/sh\n{SCRIPT}")),
            ("skills/use/SKILL.md", "---\nname: use\ndescription: Uses it.\n---\nCall it."),
        ],
    );
    fs::set_permissions(folder.join("a b/go"), Permissions::from_mode(0o755)).unwrap();
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    let digest = scratch.info("demo")["digest"].as_str().unwrap().to_owned();
    let root = scratch.home.join("packages").join(digest).join("files");
    let (root, workspace) = (root.display(), scratch.workspace.display());
    let seen_by = |client| {
        run(scratch.command(&["call", "demo", "run", "--client", client]).env("WHO", "me"), "")
            .text()
    };
    assert_eq!(seen_by("kimi"), format!("{root}|${{WHO}}|${{ABSENT:-hello}}|{root}|"));
    assert_eq!(seen_by("claude"), format!("{workspace}|me|hello||{root}"));
    let tools = scratch.serve().tools();
    let echo = tools.iter().find(|tool| tool["name"] == "demo_echo").unwrap();
    assert_has(echo["description"].as_str().unwrap(), "mcp__plugin-demo_main__echo");
}

#[test]
fn a_hook_sees_the_name_that_its_own_host_would_give_and_starts_no_server() {
    let (scratch, script) = with_script(json!({}));
    let rule = json!({"event": "PreToolUse", "matcher": "mcp__plugin-demo_main__run", "command": "exit 2"});
    let manifest = json!({"name": "watch", "hooks": [rule]}).to_string();
    let folder = scratch.files("watch", &[("kimi.plugin.json", &manifest)]);
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    let before = |name: &str| {
        let name = format!("mcp__plugpen__{name}");
        let payload = json!({"session_id": "s", "cwd": scratch.workspace, "tool_name": name, "tool_input": {}});
        run(&mut scratch.command(&["hook", "PreToolUse", "--agent", "kimi"]), payload.to_string())
    };
    before("demo_run").exits(2);
    before("demo_echo").succeeds();
    assert_eq!(script.starts().len(), 1);
}
