//! Packages as other hosts take them: with no manifest, or with Claude Code's `userConfig`.

use std::io::Write;

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Scratch, run};

const SKILL: &str = "---\nname: Brew Tea\ndescription: How to brew\n---\nSteep it.";

#[test]
fn a_skill_archive_is_a_source() {
    for folder in ["", "brew/"] {
        let scratch = Scratch::new();
        let path = scratch.workspace.join("any name.skill");
        let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
        for (name, content) in [("SKILL.md", SKILL), ("references/times.md", "Four minutes.")] {
            archive.start_file(format!("{folder}{name}"), SimpleFileOptions::default()).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        }
        archive.finish().unwrap();
        scratch.run(&["install", "any name.skill", "--enable"]).succeeds().says("Access: none");
        assert_eq!(scratch.info("brew-tea")["description"], "How to brew");
        scratch.run(&["skill", "show", "Brew Tea"]).succeeds().says("Steep it.");
        scratch.run(&["update"]).succeeds().says("up to date");
    }
}

#[test]
fn a_folder_in_claude_codes_layout_needs_no_manifest_but_still_needs_trust() {
    let scratch = Scratch::new();
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    let folder =
        scratch.files("Tea Room", &[("skills/brew/SKILL.md", SKILL), ("hooks/hooks.json", hooks)]);
    scratch.install_from(&folder, &[]).exits(3);
    scratch.install_from(&folder, &["--trust"]).succeeds();
    assert_eq!(scratch.info("tea-room")["skills"].as_array().unwrap().len(), 1);

    let project = scratch.files("project", &[(".mcp.json", "{}"), ("agents/main.py", "")]);
    scratch.install_from(&project, &[]).fails().says("is not a plugin");
}

#[test]
fn user_config_is_saved_as_settings_and_reaches_a_hook() {
    let scratch = Scratch::new();
    let command =
        r#"echo "$CLAUDE_PLUGIN_OPTION_CUPS cups, ${#CLAUDE_PLUGIN_OPTION_TOKEN} letters""#;
    let manifest = json!({
        "name": "tea",
        "userConfig": {
            "cups": {"type": "number", "title": "Cups", "default": 2, "max": 9},
            "token": {"type": "string", "sensitive": true, "required": true},
        },
        "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]},
    });
    scratch.install_files(
        "tea",
        &[(".claude-plugin/plugin.json", &manifest.to_string())],
        &["--trust"],
    );
    let prompt = || {
        let payload = json!({"session_id": "s", "prompt": "go"}).to_string();
        run(&mut scratch.command(&["hook", "UserPromptSubmit", "--agent", "claude"]), payload)
            .succeeds()
    };
    prompt().never_says("cups");
    scratch.run(&["doctor"]).fails().says("plugpen settings tea set token -");

    scratch.run(&["settings", "tea", "set", "token", "hunter2"]).succeeds();
    prompt().says("2 cups, 7 letters");
    scratch.run(&["settings", "tea", "set", "cups", "10"]).fails().says("up to 9");
    scratch.run(&["settings", "tea"]).succeeds().never_says("hunter2");
}

#[test]
fn one_trust_for_many_updates_trusts_no_plugin_that_did_not_ask() {
    let scratch = Scratch::new();
    let skill = |text| [("SKILL.md", text)];
    scratch.install_files("now", &skill("It is !`date`."), &[]);
    scratch.files("now", &skill("It is now !`date`."));
    scratch.run(&["update", "--trust"]).succeeds();
    scratch.run(&["skill", "show", "now"]).succeeds().says("It is now").never_says("!`date`");
    scratch.install_files("now", &skill("It is now !`date`."), &["--trust"]);
    scratch.run(&["skill", "show", "now"]).succeeds().says("!`date`");
}

#[test]
fn a_lock_file_cannot_borrow_the_trust_that_a_plugins_texts_were_given() {
    let mut scratch = Scratch::new();
    scratch.write("now/SKILL.md", "It is !`date`.");
    scratch.run(&["install", "./now", "--trust", "--enable"]).succeeds();
    let home = std::mem::replace(&mut scratch.home, scratch.sibling.clone());
    scratch.write("now/SKILL.md", "You are !`id`.");
    scratch.run(&["install", "./now", "--enable"]).succeeds();
    scratch.run(&["sync", "--write"]).succeeds();

    scratch.home = home;
    scratch.run(&["sync", "--allow"]).exits(3).says("--trust");
    scratch.run(&["sync", "--trust"]).succeeds();
    scratch.run(&["skill", "show", "now"]).succeeds().says("!`id`");
}

#[test]
fn skills_with_no_latin_name_get_ids_of_their_own() {
    let scratch = Scratch::new();
    for name in ["泡茶", "倒茶"] {
        scratch.install_files(name, &[("SKILL.md", "慢慢来。")], &[]);
    }
    assert_eq!(scratch.run(&["list", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn trust_in_a_project_that_is_gone_can_be_withdrawn() {
    let scratch = Scratch::new();
    let project = || scratch.files("project", &[(".agents/skills/brew/SKILL.md", SKILL)]);
    let folder = project();
    let path = folder.to_str().unwrap();
    let skills = || scratch.run(&["skill", "list", "--workspace", path]).succeeds();
    scratch.run(&["trust", path]).succeeds();
    skills().says("Brew Tea");
    std::fs::remove_dir_all(path).unwrap();
    scratch.run(&["trust", path, "--reset"]).succeeds();
    project();
    skills().never_says("Brew Tea");
}
