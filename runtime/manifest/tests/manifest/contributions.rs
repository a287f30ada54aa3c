//! What is found in a package's folders.

use plugpen_manifest::Manifest;

use crate::{EVERY_PART, listed, package};

const KIMI: &str = "kimi.plugin.json";
/// Enough for a skill, a command or an agent.
const TEXT: &str = "---\ndescription: Judges.\n---\nJudge.";

#[test]
fn every_kind_of_part_is_listed() {
    let files = "skills/intro/SKILL.md skills/intro/scripts/run skills/intro/notes.txt skills/flat.md \
                 skills/group/deep/SKILL.md skills/group/notes.md skills/node_modules/a/SKILL.md \
                 commands/git/push.md commands/notes.txt agents/team/critic.md agents/.draft.md \
                 prompt.md icon.svg entry.mjs panel.html dusk.json";
    let files = files.split(' ').map(|name| (name, TEXT)).chain([(KIMI, EVERY_PART)]);
    let root = package(&Vec::from_iter(files));
    assert_eq!(Manifest::load(root.path()).unwrap().warnings, []);
    assert_eq!(
        listed(&root).join(", "),
        "Skill deep, Skill intro, Skill flat, Script skills/intro/scripts/run, Command git/push, \
         Command draft, Agent critic, Prompt system prompt, Prompt session start, \
         Prompt skill instructions, Theme dusk, Hook PreToolUse, Hook PostToolUse, McpServer local, \
         McpServer remote, Entry ./entry.mjs, Panel board, ImAdapter chat, \
         SessionSource old, MediaProvider paint, MediaSource studio, Prerequisite python"
    );
}

#[test]
fn kimi_finds_only_a_root_skill_and_agents_by_convention() {
    let with = |manifest| {
        let files = ["SKILL.md", "skills/b/SKILL.md", "commands/c.md", "agents/d.md", "build.sh"];
        listed(&package(&[&files.map(|name| (name, TEXT))[..], &[(KIMI, manifest)]].concat()))
    };
    assert_eq!(with(r#"{"name": "a"}"#), ["Skill a", "Agent d"]);
    assert_eq!(with(r#"{"name": "a", "skills": [], "agents": []}"#), [""; 0]);
}

#[test]
fn a_missing_entry_refuses_the_plugin() {
    let refusal = Manifest::load(package(&[(KIMI, EVERY_PART)]).path()).unwrap_err().to_string();
    assert!(refusal.ends_with("x-kiki.entry: ./entry.mjs is not in the package"), "{refusal}");
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_within_the_package_and_never_round_a_loop() {
    let outside = package(&[("SKILL.md", ""), ("a.md", "")]);
    let root = package(&[
        (KIMI, r#"{"name": "a", "skills": "./skills", "commands": "./commands"}"#),
        ("skills/own/SKILL.md", ""),
        ("shared/SKILL.md", ""),
    ]);
    for (target, link) in [
        (outside.path(), "commands"),
        (outside.path(), "skills/outside"),
        ("../shared".as_ref(), "skills/linked"),
        ("..".as_ref(), "skills/loop"),
    ] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    assert_eq!(listed(&root), ["Skill linked", "Skill own"]);
    let warnings = Manifest::load(root.path()).unwrap().warnings;
    assert!(warnings[0].message.contains("./commands is not in the package"), "{warnings:?}");
}
