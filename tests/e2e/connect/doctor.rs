//! `doctor` finds what is broken, and says how to fix it.

use std::fs;

use crate::support::{Scratch, run, write};

#[test]
fn a_connection_that_was_damaged_is_found_and_mended() {
    let scratch = Scratch::new();
    scratch.run(&["doctor"]).succeeds().says("no agent is connected");
    scratch.run(&["connect", "kimi"]).succeeds();
    scratch.run(&["doctor"]).succeeds().says("Nothing is wrong");

    scratch.write_user_file(".kimi-code/config.toml", "");
    scratch.run(&["doctor"]).fails().says("config.toml").says("plugpen connect kimi");
    scratch.run(&["connect", "kimi"]).succeeds();
    scratch.run(&["doctor"]).succeeds();

    let narrowed = scratch
        .user_file(".kimi-code/config.toml")
        .replace("timeout", "matcher = \"Read\"\ntimeout");
    scratch.write_user_file(".kimi-code/config.toml", &narrowed);
    scratch.run(&["doctor"]).fails().says("out of date");
    scratch.run(&["connect", "kimi"]).succeeds();

    let foreign = "\n[[hooks]]\nevent = \"Stop\"\ncommand = \"x\"\nowner = \"y\"\n";
    scratch.write_user_file(
        ".kimi-code/config.toml",
        &(scratch.user_file(".kimi-code/config.toml") + foreign),
    );
    scratch.run(&["doctor"]).fails().says("\"owner\"").says("remove that key");
}

#[test]
fn a_program_that_has_moved_is_found() {
    let scratch = Scratch::new();
    let link = scratch.sibling.join("plugpen");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_plugpen"), &link).unwrap();
    run(scratch.command(&["connect", "claude"]).env("PATH", &scratch.sibling), "").succeeds();
    scratch.run(&["doctor"]).succeeds();
    fs::remove_file(link).unwrap();
    scratch.run(&["doctor"]).fails().says("no longer there");
    scratch.run(&["connect", "claude"]).succeeds();
    scratch.run(&["doctor"]).succeeds();
}

#[test]
fn each_broken_part_of_a_plugin_is_named() {
    let scratch = Scratch::new();
    let manifest = r#"{"name": "parts", "skills": "./skills",
        "hooks": [{"event": "Stop", "command": "no-such-runtime hook.js"}, {"event": "Stop", "command": "exit 0"}],
        "mcpServers": {"dead": {"command": "/bin/false"}, "absent": {"command": "no-such-server"}}}"#;
    let files = [("kimi.plugin.json", manifest), ("skills/bad/SKILL.md", "---\nname: bad\n")];
    scratch.install_files("parts", &files, &["--trust"]);
    let report = scratch.run(&["doctor"]).fails().says("no-such-runtime").says("no-such-server");
    report.says("skills/bad/SKILL.md").never_says("exit");

    scratch.run(&["disable", "parts"]).succeeds();
    scratch.run(&["doctor"]).succeeds().never_says("parts");
}

#[test]
fn a_damaged_home_is_a_finding() {
    let scratch = Scratch::new();
    write(scratch.home.join("installed.json"), "{");
    let findings = scratch.run(&["doctor", "--json"]).fails().json();
    assert!(findings[0]["message"].as_str().unwrap().contains("installed.json"), "{findings}");
}
