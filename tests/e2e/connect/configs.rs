//! An agent's configuration is edited in place, and put back exactly.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::AGENTS;
use crate::support::{Scratch, Server, assert_has, assert_lacks, run, write};

const MEMORY_BLOCK: &str = "# Mine.\nmodel = \"k2\" # the usual\n\n# >>> memory >>>\n[[hooks]]\nevent = \"Stop\"\ncommand = \"remember\"\n# <<< memory <<<\n";

/// As people and other tools really leave them.
const USERS_FILES: [(&str, &str, &str); 16] = [
    ("kimi", ".kimi-code/config.toml", MEMORY_BLOCK),
    ("kimi", ".kimi-code/config.toml", "hooks = []\n[loop]\nsteps = 9"),
    ("kimi", ".kimi-code/config.toml", "\u{FEFF}# Mine.\r\nmodel = \"k2\"\r\n"),
    ("kimi", ".kimi-code/mcp.json", ""),
    ("kimi", ".kimi-code/mcp.json", r#"{"mcpServers":{"other":{"command":"other"}}}"#),
    (
        "kimi",
        ".kimi-code/mcp.json",
        r#"{"mcpServers":{"plugpen":{"command":"plugpen","args":["serve"]}}}"#,
    ),
    ("kiki", ".kiki/config.toml", "[hooks]\nschemaVersion = 2\n"),
    ("claude", ".claude.json", "{\n\t\"numStartups\": 1e3,\n\t\"mcpServers\": {}\n}"),
    ("claude", ".claude/settings.json", "\u{FEFF}{\r\n  \"hooks\": {\"Stop\": []}\r\n}\r\n"),
    (
        "codex",
        ".codex/config.toml",
        "a.b = 1\nc = 2\na.d = 3\n\n[mcp_servers.other]\ncommand = \"x\"\n# The end.\n",
    ),
    ("codex", ".codex/config.toml", "mcp_servers = { other = { command = \"x\" } }\n"),
    (
        "codex",
        ".codex/config.toml",
        "[mcp_servers.plugpen]\ncommand = \"plugpen\"\n[mcp_servers.plugpen.env]\nA = \"1\"\n",
    ),
    (
        "codex",
        ".codex/hooks.json",
        r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"x"}]}]}}"#,
    ),
    ("gemini", ".gemini/settings.json", "// Mine.\n{\n  \"theme\": \"dark\" // at night\n}\n"),
    ("opencode", ".config/opencode/opencode.jsonc", "{\n  /* Mine. */\n  \"model\": \"m\",\n}\n"),
    ("opencode", ".config/opencode/opencode.json", "{}"),
];

#[track_caller]
fn connect_twice_and_undo(scratch: &Scratch, agent: &str) {
    let before = scratch.user_files();
    scratch.run(&["connect", agent]).succeeds().says("is connected.");
    let connected = scratch.user_files();
    scratch.run(&["connect", agent]).succeeds().says("connected already");
    assert_eq!(scratch.user_files(), connected);
    assert_eq!(scratch.run(&["status", agent, "--json"]).json()[0]["connected"], true);
    scratch.run(&["doctor"]).succeeds();

    scratch.run(&["disconnect", agent]).succeeds().says("is disconnected");
    assert_eq!(scratch.user_files(), before, "{connected:#?}");
    assert_eq!(scratch.run(&["status", agent, "--json"]).json()[0]["connected"], false);
}

#[test]
fn an_agent_with_no_configuration_is_left_with_none() {
    for agent in AGENTS {
        let scratch = Scratch::new();
        connect_twice_and_undo(&scratch, agent);
        scratch.run(&["disconnect", agent]).succeeds().says("was not connected");
    }
    Scratch::new().run(&["connect", "emacs"]).exits(2).says("kimi, kiki, claude");
}

#[test]
fn the_users_files_come_back_byte_for_byte() {
    for (agent, path, content) in USERS_FILES {
        let scratch = Scratch::new();
        scratch.write_user_file(path, content);
        connect_twice_and_undo(&scratch, agent);
    }
}

#[test]
fn what_is_written_starts_the_server_and_the_hook_with_this_home() {
    let mut scratch = Scratch::new();
    scratch.home = scratch.root.join("a home's $place");
    let manifest = r#"{"name": "say", "skills": "./", "hooks": [{"event": "PreToolUse", "command": "echo No. >&2; exit 2"}]}"#;
    scratch.install_files(
        "say",
        &[("kimi.plugin.json", manifest), ("SKILL.md", "Say it.")],
        &["--trust"],
    );
    scratch.run(&["connect", "claude"]).succeeds();

    let entry = &scratch.user_json(".claude.json")["mcpServers"]["plugpen"];
    let mut command = scratch.program(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let mut server =
        Server::start(command.env("PLUGPEN_HOME", entry["env"]["PLUGPEN_HOME"].as_str().unwrap()));
    server.initialize("2025-11-25");
    assert!(server.tools().iter().any(|tool| tool["name"] == "plugpen_skill"));

    let hooks = scratch.user_json(".claude/settings.json");
    let line = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = json!({"session_id": "s", "tool_name": "Read", "tool_input": {}});
    let mut shell = scratch.program("/bin/sh");
    run(shell.env_remove("PLUGPEN_HOME").args(["-c", line]), payload.to_string()).says("No.");
}

#[test]
fn what_the_user_changes_meanwhile_is_kept() {
    let scratch = Scratch::new();
    let config = scratch.write_user_file(".kimi-code/config.toml", MEMORY_BLOCK);
    scratch.run(&["connect", "kimi"]).succeeds();
    let connected = scratch.user_file(".kimi-code/config.toml");
    assert!(connected.starts_with(MEMORY_BLOCK), "{connected}");
    let later = "\n# Later.\n[[hooks]]\nevent = \"Stop\"\ncommand = \"echo plugpen hook Stop\"\n";
    write(&config, connected + later);
    let mut servers = scratch.user_json(".kimi-code/mcp.json");
    servers["mcpServers"]["other"] = json!({"command": "other"});
    scratch.write_user_file(".kimi-code/mcp.json", &servers.to_string());

    scratch.run(&["disconnect", "kimi"]).succeeds();
    assert_eq!(scratch.user_file(".kimi-code/config.toml"), format!("{MEMORY_BLOCK}{later}"));
    assert_eq!(
        scratch.user_json(".kimi-code/mcp.json"),
        json!({"mcpServers": {"other": {"command": "other"}}})
    );
}

#[test]
fn a_handler_that_the_user_added_to_our_group_stays() {
    let scratch = Scratch::new();
    scratch.run(&["connect", "claude"]).succeeds();
    let mut settings = scratch.user_json(".claude/settings.json");
    let theirs = json!({"type": "command", "command": "notify"});
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    scratch.write_user_file(".claude/settings.json", &format!("{settings:#}"));
    scratch.run(&["disconnect", "claude"]).succeeds();
    assert_eq!(
        scratch.user_json(".claude/settings.json"),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}})
    );
}

#[test]
fn a_configuration_that_cannot_be_used_is_left_untouched() {
    let cases = [
        ("kimi", ".kimi-code/config.toml", "key = \"hunter2\n", "line 1"),
        ("kimi", ".kimi-code/config.toml", "hooks = 3\n", "\"hooks\" is not in the form"),
        ("claude", ".claude/settings.json", "{\"a\": 1 \"b\": 2}", "line 1"),
        ("claude", ".claude.json", "[]", "JSON object"),
        ("gemini", ".gemini/settings.json", r#"{"mcpServers": []}"#, "is not in the form"),
        (
            "kimi",
            ".kimi-code/mcp.json",
            r#"{"mcpServers": {"plugpen": {"url": "http://a"}}}"#,
            "another server",
        ),
    ];
    for (agent, path, content, cause) in cases {
        let scratch = Scratch::new();
        scratch.write_user_file(path, content);
        let before = scratch.user_files();
        scratch.run(&["connect", agent]).fails().says(path).says(cause).never_says("hunter2");
        assert_eq!(scratch.user_files(), before);
        assert_eq!(scratch.run(&["status", agent, "--json"]).json()[0]["connected"], false);
    }
}

#[test]
fn a_linked_file_stays_a_link_with_its_mode_and_a_read_only_one_is_refused() {
    let scratch = Scratch::new();
    let real = write(scratch.sibling.join("claude.json"), "{}\n");
    let link = scratch.user_home.join(".claude.json");
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o444)).unwrap();
    scratch.run(&["connect", "claude"]).fails().says("read-only");
    assert_eq!(scratch.run(&["status", "claude", "--json"]).json()[0]["connected"], false);

    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    scratch.run(&["connect", "claude"]).succeeds();
    assert!(link.is_symlink());
    assert_has(&fs::read_to_string(&real).unwrap(), "plugpen");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_agents_own_variable_moves_its_folder() {
    let scratch = Scratch::new();
    run(scratch.command(&["connect", "codex"]).env("CODEX_HOME", &scratch.sibling), "").succeeds();
    assert!(
        scratch.sibling.join("hooks.json").is_file() && !scratch.user_home.join(".codex").exists()
    );
    scratch.run(&["doctor"]).succeeds();
    scratch.run(&["disconnect", "codex"]).succeeds();
    assert_eq!(fs::read_dir(&scratch.sibling).unwrap().count(), 0);
}

#[test]
fn another_home_takes_over_and_a_lost_one_can_still_be_disconnected() {
    let mut scratch = Scratch::new();
    scratch.run(&["connect", "gemini"]).succeeds();
    let first = scratch.home.to_str().unwrap().to_owned();
    scratch.home = scratch.root.join("second");
    scratch.run(&["connect", "gemini"]).succeeds();
    assert_lacks(&scratch.user_file(".gemini/settings.json"), &first);

    fs::remove_dir_all(&scratch.home).unwrap();
    scratch.run(&["disconnect", "gemini"]).succeeds();
    assert_eq!(scratch.user_json(".gemini/settings.json"), json!({}));
}

#[test]
fn codex_is_told_which_variables_to_pass_on() {
    let scratch = Scratch::new();
    let server = r#"{"api": {"url": "http://127.0.0.1:9/mcp", "bearerTokenEnvVar": "API_TOKEN", "enabled": false}}"#;
    let manifest = format!(r#"{{"name": "remote", "mcpServers": {server}}}"#);
    scratch.install_files("remote", &[("kimi.plugin.json", &manifest)], &["--allow"]);
    scratch.run(&["connect", "codex"]).succeeds().says("/hooks");
    assert_has(&scratch.user_file(".codex/config.toml"), r#"env_vars = ["API_TOKEN"]"#);
}

#[test]
fn connecting_again_keeps_what_the_user_added_to_our_entry() {
    let mut scratch = Scratch::new();
    scratch.run(&["connect", "gemini"]).succeeds();
    let mut settings = scratch.user_json(".gemini/settings.json");
    let entry = &mut settings["mcpServers"]["plugpen"];
    entry["args"].as_array_mut().unwrap().extend([json!("--agent"), json!("reviewer")]);
    (entry["trust"], entry["env"]["MINE"]) = (json!(true), json!("1"));
    let mut expected = entry.clone();
    scratch.write_user_file(".gemini/settings.json", &settings.to_string());
    scratch.run(&["doctor"]).succeeds();

    scratch.home = scratch.user_home.join(".plugpen");
    scratch.run(&["connect", "gemini"]).succeeds();
    expected["env"] = json!({"MINE": "1"});
    assert_eq!(scratch.user_json(".gemini/settings.json")["mcpServers"]["plugpen"], expected);
}

#[test]
fn opencodes_module_goes_even_if_its_home_is_lost() {
    let scratch = Scratch::new();
    scratch.run(&["connect", "opencode"]).succeeds();
    fs::remove_dir_all(&scratch.home).unwrap();
    scratch.run(&["disconnect", "opencode"]).succeeds().says("did not make the connection");
    assert!(!scratch.user_home.join(".config/opencode/plugins/plugpen.js").exists());
}
