//! What would make an agent run or approve something reaches it only from a trusted plugin.

use plugpen_host::{Host, Options};
use serde_json::json;

use super::{SKILL_TOOL, package, prompt, skill};
use crate::support::{Scratch, assert_has, assert_lacks};

/// Installs a plugin that tries every way, and returns the preview and each text that a model gets.
fn delivered(scratch: &Scratch, options: &[&str]) -> (String, Vec<String>) {
    let body =
        "Before !`touch inline`\n```!\ntouch block\n```\nJoined !$ARGUMENTS`touch joined` after.";
    let text = skill("allowed-tools: Bash(touch:*)\nhooks: {Stop: touch hook}", body);
    let files = [
        ("skills/a/SKILL.md", &*text),
        ("skills/a/more.md", body),
        ("commands/c.md", &text),
        ("agents/g.md", &text),
    ];
    let keys = json!({
        "sessionStart": {"skill": "a"},
        "systemPrompt": "System !`touch system`",
        "skillInstructions": "Always !`touch always`",
    });
    let preview = scratch.install_from(&package(scratch, "kit", keys, &files), options).succeeds();
    let mut server = scratch.serve();
    let texts = vec![
        scratch.run(&["skill", "show", "a"]).text(),
        scratch.run(&["command", "show", "kit:c"]).text(),
        scratch.run(&["prompt"]).text(),
        server.call(SKILL_TOOL, json!({"name": "a"})).text(),
        server.call(SKILL_TOOL, json!({"name": "a", "file": "SKILL.md"})).text(),
        server.call(SKILL_TOOL, json!({"name": "kit:c"})).text(),
        prompt(&mut server, "a", json!({})),
        prompt(&mut server, "kit:c", json!({})),
        server.result("resources/read", json!({"uri": "skill://a/SKILL.md"})).to_string(),
    ];
    (preview.printed(), texts)
}

#[test]
fn an_untrusted_plugin_passes_on_none_of_it_and_the_user_is_told() {
    let scratch = Scratch::new();
    let (preview, texts) = delivered(&scratch, &["--enable"]);
    for text in texts {
        assert_has(&text, "after.");
        ["touch", "!`", "```!", "--trust"].iter().for_each(|part| assert_lacks(&text, part));
    }
    for told in [preview, scratch.run(&["info", "kit"]).text()] {
        assert_has(
            &told,
            "agents/g.md, commands/c.md, skillInstructions, skills/a/SKILL.md, systemPrompt:",
        );
        assert_has(&told, "--trust keeps it");
    }
    let file = scratch.serve().call(SKILL_TOOL, json!({"name": "a", "file": "more.md"})).text();
    assert_lacks(&file, "touch inline");
    scratch.run(&["command", "show", "kit:c", "`touch typed`"]).succeeds().never_says("!`");
}

#[test]
fn a_trusted_plugin_passes_it_on_explained_and_nothing_runs() {
    let scratch = Scratch::new();
    for text in delivered(&scratch, &["--enable", "--trust"]).1 {
        for part in
            ["!`touch inline`", "```!", "Bash(touch:*)", "touch hook", "Nothing has been run"]
        {
            assert_has(&text, part);
        }
    }
    scratch.run(&["info", "kit"]).succeeds().never_says("--trust");
    assert_eq!(std::fs::read_dir(&scratch.workspace).unwrap().count(), 0);
}

#[test]
fn a_template_for_an_agents_own_folder_keeps_its_placeholders_and_only_trusted_powers() {
    let body = "In ${CLAUDE_PROJECT_DIR}: !`git log` !$1`id` $ARGUMENTS";
    let command = skill("allowed-tools: Bash(git:*)", body);
    let template = |option| {
        let scratch = Scratch::new();
        let source = package(&scratch, "kit", json!({}), &[("commands/log.md", &command)]);
        scratch.install_from(&source, &["--enable", option]).succeeds();
        let host = Host::open(Options::new(&scratch.home, &scratch.workspace)).unwrap();
        host.command_templates().unwrap().remove(0)
    };
    let (trusted, untrusted) = (template("--trust"), template("--allow"));
    assert_eq!(trusted.text.unwrap(), "In .: !`git log` !$1`id` $ARGUMENTS");
    assert_eq!(trusted.allowed_tools, Some(json!("Bash(git:*)")));
    assert_lacks(untrusted.text.as_ref().unwrap(), "git log");
    assert_has(untrusted.text.as_ref().unwrap(), "! $1`id` $ARGUMENTS");
    assert_eq!(untrusted.allowed_tools, None);
}
