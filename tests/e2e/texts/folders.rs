//! The user's own skills, and a project's.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::{SKILL_TOOL, menu, names, serve_as, skill, with_kit};
use crate::support::{Scratch, assert_has, assert_lacks, wait_until, write};

fn users(scratch: &Scratch, agent: &str, name: &str, text: &str) -> PathBuf {
    write(scratch.user_home.join(agent).join("skills").join(name).join("SKILL.md"), text)
}

fn listed(scratch: &Scratch, options: &[&str]) -> String {
    let list = scratch.run(&[&["skill", "list", "--json"], options].concat()).succeeds().json();
    names(&list).join(" ")
}

#[test]
fn a_trusted_project_wins_a_name_over_the_user_who_wins_it_over_a_plugin() {
    let scratch = with_kit(&[("skills/plan/SKILL.md", "The plugin's.")]);
    let shows = |name, body| drop(scratch.run(&["skill", "show", name]).succeeds().says(body));
    scratch.write(".agents/skills/plan/SKILL.md", "The project's.");
    shows("plan", "The plugin's.");
    users(&scratch, ".agents", "plan", "The user's.");
    shows("plan", "The user's.");
    write(scratch.home.join("skills/plan.md"), "The home's.");
    shows("plan", "The home's.");
    scratch.run(&["trust"]).succeeds();
    shows("plan", "The project's.");
    shows("kit:plan", "The plugin's.");
    assert_eq!(listed(&scratch, &[]), "plan kit:plan");
}

#[test]
fn a_client_is_not_given_what_it_loads_itself() {
    let scratch = Scratch::new();
    for agent in [".agents", ".claude", ".codex", ".kimi-code", ".config/opencode"] {
        users(&scratch, agent, agent.rsplit(['.', '/']).next().unwrap(), "Text.");
    }
    let shared = users(&scratch, ".agents", "linked", "Text.");
    symlink(shared.parent().unwrap(), scratch.user_home.join(".claude/skills/linked")).unwrap();
    assert_eq!(listed(&scratch, &[]), "agents claude codex kimi-code linked opencode");
    for (client, expected) in [
        ("kimi", "claude codex opencode"),
        ("claude", "agents codex kimi-code opencode"),
        ("codex", "claude kimi-code opencode"),
        ("opencode", "codex kimi-code"),
    ] {
        assert_eq!(listed(&scratch, &["--client", client]), expected);
    }
    let menu = menu(&mut serve_as(&scratch, "codex-mcp-client", &[]).0).unwrap();
    assert_has(&menu, "- claude:");
    assert_lacks(&menu, "- codex:");
}

#[test]
fn a_projects_links_lead_neither_outside_nor_to_its_secrets() {
    let scratch = Scratch::new();
    let outside = write(scratch.sibling.join("far/SKILL.md"), "PRIVATE");
    let secret = scratch.write(".env", "PRIVATE");
    scratch.write("shared/SKILL.md", "Near.");
    scratch.write(".agents/skills/file/notes.txt", "");
    fs::create_dir(scratch.workspace.join(".claude")).unwrap();
    for (target, link) in [
        (&*scratch.workspace.join("shared"), ".agents/skills/near"),
        (outside.parent().unwrap(), ".agents/skills/far"),
        (&outside, ".agents/skills/file/SKILL.md"),
        (&secret, ".agents/skills/env.md"),
        (&scratch.sibling, ".claude/skills"),
    ] {
        symlink(target, scratch.workspace.join(link)).unwrap();
    }
    assert_eq!(listed(&scratch, &[]), "");
    scratch.run(&["trust"]).succeeds();
    assert_eq!(listed(&scratch, &[]), "near");
    scratch
        .run(&["skill", "list"])
        .says("env.md: leads to a file of secrets")
        .never_says("PRIVATE");
}

#[test]
fn a_running_server_sees_an_edit_and_tells_its_client() {
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    assert_eq!(menu(&mut server), None);
    users(&scratch, ".agents", "mine", &skill("name: one", "First."));
    for list in ["tools", "prompts", "resources"] {
        server.receive(|it| it["method"] == format!("notifications/{list}/list_changed"));
    }
    assert_has(&server.call(SKILL_TOOL, json!({"name": "one"})).text(), "First.");
    wait_until("the folder is remembered", || {
        fs::read_dir(scratch.home.join("index/skills")).is_ok_and(|files| files.count() > 0)
    });
    users(&scratch, ".agents", "mine", &skill("name: two", "Other."));
    assert_has(&server.call(SKILL_TOOL, json!({"name": "two"})).text(), "Other.");
    server.call(SKILL_TOOL, json!({"name": "one"})).error();
}

#[test]
fn a_broken_skill_of_the_users_is_named_and_the_rest_load() {
    let scratch = Scratch::new();
    users(&scratch, ".agents", "good", "Text.");
    let broken = users(&scratch, ".agents", "broken", "---\nname: open\n");
    scratch
        .run(&["skill", "list"])
        .succeeds()
        .says("good")
        .says(&format!("{}: opens", broken.display()));
}
