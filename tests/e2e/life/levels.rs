//! Each level of access, and the consent that it needs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use super::machine::{Machine, hook, patch_manifest, texts};
use crate::support::{Server, assert_has, run, wait_until, write};

const REMOTE: &str = "https://mcp.example.com";

fn marker(machine: &Machine) -> PathBuf {
    machine.sibling.join("marker")
}

fn marking_command(machine: &Machine) -> String {
    format!("echo ran > {}", marker(machine).display())
}

fn marking_server(machine: &Machine) -> Value {
    json!({"mcpServers": {"local": {"command": "sh", "args": ["-c", marking_command(machine)]}}})
}

fn add_entry(machine: &Machine, folder: &Path) {
    let script =
        format!("import fs from 'node:fs'; fs.writeFileSync({}, 'ran');", json!(marker(machine)));
    write(folder.join("index.mjs"), script);
    let kiki = json!({"engines": {"kiki": ">=0.4.0"}, "entry": "./index.mjs"});
    patch_manifest(folder, json!({"x-kiki": kiki}));
}

fn claude_package(machine: &Machine, file: &str, content: Value) -> PathBuf {
    let folder = machine.source("tool");
    write(folder.join(".claude-plugin/plugin.json"), r#"{"name": "tool"}"#);
    write(folder.join(file), content.to_string());
    folder
}

/// Installs, lists and serves `tool` with a `PATH` on which its programs could start. Only an MCP
/// server does, when `serve` first needs its tools.
#[track_caller]
fn assert_nothing_runs(machine: &Machine, source: &Path) {
    let command = |arguments: &[&str]| {
        let mut command = machine.command(arguments);
        command.env("PATH", env::var_os("PATH").unwrap());
        command
    };
    let install = ["install", source.to_str().unwrap(), "--trust", "--enable"];
    for arguments in [&install[..], &["list"], &["info", "tool"]] {
        run(&mut command(arguments), "").succeeds().says("tool");
    }
    assert!(!marker(machine).exists());
    let has_server = machine.run(&["mcp", "list", "--json"]).succeeds().json() != json!([]);
    let mut server = Server::start(&mut command(&["serve"]));
    server.initialize("2025-11-25");
    server.tools();
    wait_until("its server has run", || !has_server || marker(machine).exists());
    assert_eq!(server.close(), Some(0));
    assert_eq!(marker(machine).exists(), has_server);
}

#[track_caller]
fn assert_needs_trust(machine: &Machine, source: &Path, shown: &str) {
    for options in [&[][..], &["--allow", "--enable"]] {
        machine.install(source, options).exits(3).says("--trust").says("not sandboxed").says(shown);
        machine.assert_is_empty();
    }
    assert_nothing_runs(machine, source);
    assert_eq!(machine.info("tool")["access"], "full");
    machine.run(&["list"]).says("full");
    machine.run(&["info", "tool"]).says("not sandboxed");
}

#[test]
fn text_is_previewed_and_needs_no_consent() {
    let machine = Machine::new();
    let source = machine.text_release("notes", 1, json!({}));
    machine.install(&source, &[]).succeeds().says("greet");
    assert_eq!(machine.info("notes")["access"], "none");
}

#[test]
fn a_remote_server_needs_allow_for_its_origin_and_each_variable() {
    let machine = Machine::new();
    let mut server = json!({"url": format!("{REMOTE}/mcp")});
    let release =
        |server: &Value| machine.text_release("remote", 1, json!({"mcpServers": {"docs": server}}));
    machine.install(&release(&server), &[]).exits(3).says(REMOTE).says("--allow");
    machine.assert_is_empty();
    machine.install(&release(&server), &["--allow"]).succeeds();
    assert_eq!(machine.info("remote")["access"], "sandboxed");

    server["bearerTokenEnvVar"] = "DOCS_TOKEN".into();
    machine.install(&release(&server), &[]).exits(3).says("DOCS_TOKEN");
    machine.install(&release(&server), &["--allow"]).succeeds();
}

#[test]
fn a_node_entry_needs_trust() {
    let machine = Machine::new();
    let source = machine.text_release("tool", 1, json!({}));
    add_entry(&machine, &source);
    assert_needs_trust(&machine, &source, "index.mjs");
}

#[test]
fn a_command_hook_needs_trust() {
    let machine = Machine::new();
    let source = machine.text_release("tool", 1, hook(&marking_command(&machine)));
    assert_needs_trust(&machine, &source, "echo ran");
}

#[test]
fn a_stdio_server_needs_trust() {
    let machine = Machine::new();
    let source = machine.text_release("tool", 1, marking_server(&machine));
    assert_needs_trust(&machine, &source, "echo ran");
}

#[test]
fn a_claude_code_hook_needs_trust_even_beside_a_harmless_kimi_manifest() {
    for has_kimi_manifest in [false, true] {
        let machine = Machine::new();
        let hooks = json!([{"hooks": [{"type": "command", "command": marking_command(&machine)}]}]);
        let file = json!({"hooks": {"SessionStart": hooks}});
        let source = claude_package(&machine, "hooks/hooks.json", file);
        if has_kimi_manifest {
            machine.text_release("tool", 1, json!({}));
        }
        assert_needs_trust(&machine, &source, "echo ran");
    }
}

#[test]
fn a_claude_code_stdio_server_needs_trust() {
    let machine = Machine::new();
    let source = claude_package(&machine, ".mcp.json", marking_server(&machine));
    assert_needs_trust(&machine, &source, "echo ran");
}

#[test]
fn a_component_beside_an_entry_is_sandboxed_until_the_component_goes() {
    let machine = Machine::new();
    let source = machine.release("tool", 1);
    add_entry(&machine, &source);
    machine.install(&source, &["--enable"]).succeeds();
    assert_eq!(machine.info("tool")["access"], "sandboxed");
    machine.assert_runs("tool", 1);
    assert_nothing_runs(&machine, &source);

    fs::remove_dir_all(&source).unwrap();
    add_entry(&machine, &machine.text_release("tool", 2, json!({})));
    machine.install(&source, &["--allow"]).exits(3).says("--trust");
    machine.assert_runs("tool", 1);
}

#[test]
fn info_lists_each_kind_of_contribution() {
    let machine = Machine::new();
    let declared = json!({
        "commands": "./commands/",
        "agents": "./agents/",
        "mcpServers": {"docs": {"url": REMOTE}},
    });
    let source = machine.text_release("all", 1, declared);
    patch_manifest(&source, hook("true"));
    write(source.join("commands/ship.md"), "---\ndescription: Ships.\n---\nShip it.\n");
    write(
        source.join("agents/critic.md"),
        "---\nname: critic\ndescription: Judges.\n---\nJudge.\n",
    );
    machine.install(&source, &["--trust"]).succeeds();
    let info = machine.info("all");
    assert_eq!(info["diagnostics"], json!([]));
    for (kind, name) in [
        ("skills", "greet"),
        ("commands", "ship"),
        ("agents", "critic"),
        ("hooks", "SessionStart"),
        ("mcpServers", "docs"),
    ] {
        let names = texts(&info[kind], "name");
        assert_eq!(names.len(), 1, "{kind}: {names:?}");
        assert_has(&names[0], name);
    }
}
