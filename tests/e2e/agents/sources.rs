//! Which agent has a name, and what its source may ask for.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{agent, install, prompt, shown};
use crate::support::{Scratch, write};

#[test]
fn a_trusted_project_outranks_the_user_who_outranks_plugins() {
    let scratch = Scratch::new();
    install(&scratch, "kit", &[("agents/code-review.md", &agent("", "Plugin's"))], &[]);
    assert_eq!(prompt(&scratch, "Code_Review"), "Plugin's");
    write(scratch.user_home.join(".claude/agents/code-review.md"), agent("", "Claude's"));
    assert_eq!(prompt(&scratch, "code-review"), "Claude's");
    write(scratch.home.join("agents/code-review.md"), agent("", "User's"));
    scratch.write(".agents/agents/code-review.md", agent("", "Project's"));
    assert_eq!(prompt(&scratch, "code-review"), "User's");
    scratch.run(&["trust"]).succeeds();
    assert_eq!(prompt(&scratch, "code-review"), "Project's");

    let listed = scratch.run(&["agent", "list", "--json"]).succeeds().json();
    let rows = listed.as_array().unwrap().iter().map(|one| json!([one["name"], one["source"]]));
    assert_eq!(
        json!(rows.collect::<Vec<_>>()),
        json!([["code-review", "project"], ["kit:code-review", "plugin"]])
    );
    assert_eq!(prompt(&scratch, "kit:code-review"), "Plugin's");
    scratch.run(&["disable", "kit"]).succeeds();
    scratch.run(&["agent", "show", "kit:code-review"]).fails().says("there is no agent");
}

#[test]
fn nothing_is_read_from_outside_a_project_or_from_its_secret_files() {
    let scratch = Scratch::new();
    let outside = write(scratch.sibling.join("notes.md"), agent("", "PRIVATE"));
    let spec = |path: &str| format!("agent: {{system_prompt_path: '{path}'}}");
    scratch.write(".env", "PRIVATE");
    scratch.write("docs/role.md", "Inside");
    scratch.write("docs/nosy.md", "{% include '../.env' %}");
    symlink(scratch.workspace.join(".env"), scratch.workspace.join("docs/link.md")).unwrap();
    let refused = [
        ("climbs", "../../../sibling/notes.md", "outside"),
        ("absolute", outside.to_str().unwrap(), "outside"),
        ("secret", "../../docs/link.md", "may hold secrets"),
        ("includes", "../../docs/nosy.md", "../.env"),
    ];
    for (name, path, _) in refused {
        scratch.write(format!(".kiki/agents/{name}.yaml"), spec(path));
    }
    scratch.write(".kiki/agents/inside.yaml", spec("../../docs/role.md"));
    symlink(&outside, scratch.workspace.join(".kiki/agents/linked.md")).unwrap();
    fs::create_dir(scratch.workspace.join(".claude")).unwrap();
    symlink(&scratch.sibling, scratch.workspace.join(".claude/agents")).unwrap();
    scratch.run(&["trust"]).succeeds();

    assert_eq!(prompt(&scratch, "inside"), "Inside");
    for (name, _, cause) in
        refused.into_iter().chain([("linked", "", "outside"), ("notes", "", "")])
    {
        scratch.run(&["agent", "show", name]).fails().says(cause).never_says("PRIVATE");
    }
}

#[test]
fn only_a_trusted_plugins_agent_may_run_or_approve_anything() {
    let scratch = Scratch::new();
    let keys = "model: opus\npermission_mode: bypassPermissions\nmcpServers: [db]\nnovelKey: 1\n\
                hooks: {Stop: [{hooks: [{type: command, command: '${CLAUDE_PLUGIN_ROOT}/stop'}]}]}";
    let files = [
        ("agents/eager.md", &*agent(keys, "Today is !`date`")),
        ("agents/spelt.yaml", "agent: {system_prompt_path: spelt.txt}"),
        ("agents/spelt.txt", "${'!'}`date`"),
    ];
    install(&scratch, "plain", &files, &[]);
    assert_eq!(shown(&scratch, "eager")["settings"], json!({"model": "opus"}));
    scratch
        .run(&["agent", "list"])
        .says("plain: agents/eager.md: hooks, mcpServers, permissionMode");
    for command in [["show", "eager"], ["show", "spelt"], ["files", "claude"], ["files", "kiki"]] {
        let run = scratch.run(&[&["agent"][..], &command].concat()).succeeds().says("left out");
        run.never_says("!`").never_says("bypass").never_says("Stop");
    }

    install(&scratch, "trusted", &files, &["--trust"]);
    assert_eq!(prompt(&scratch, "trusted:eager"), "Today is !`date`");
    let run = scratch.run(&["agent", "files", "claude"]).succeeds();
    run.says("permissionMode: \"bypassPermissions\"").says("/files/stop").never_says("novelKey");
}

#[test]
fn a_broken_agent_costs_only_itself_and_is_named() {
    let scratch = Scratch::new();
    let files = [
        ("agents/good.md", &*agent("", "Fine")),
        ("agents/a.yaml", "agent: {name: a, extend: b.yaml}"),
        ("agents/b.yaml", "agent: {extend: a.yaml}"),
    ];
    install(&scratch, "kit", &files, &[]);
    let cycle = "agents/a.yaml -> agents/b.yaml -> agents/a.yaml";
    scratch.run(&["agent", "list"]).succeeds().says("good").says(cycle);
    scratch.run(&["agent", "show", "a"]).fails().says(cycle);
    scratch.run(&["info", "kit"]).succeeds().says(cycle);
    assert_eq!(prompt(&scratch, "good"), "Fine");
}

#[test]
fn the_users_own_agents_may_be_links_but_not_to_secret_files() {
    let scratch = Scratch::new();
    let (kept, agents) = (scratch.sibling.join(".claude/agents"), scratch.home.join("agents"));
    fs::create_dir_all(&agents).unwrap();
    write(kept.join("role.txt"), "From a spec");
    for (link, file, content) in [
        ("linked.md", "a.md", &*agent("", "Linked")),
        ("spec.yaml", "spec.yaml", "agent: {system_prompt_path: role.txt}"),
        ("secret.md", ".env", &agent("", "PRIVATE")),
    ] {
        symlink(write(kept.join(file), content), agents.join(link)).unwrap();
    }
    assert_eq!([prompt(&scratch, "linked"), prompt(&scratch, "spec")], ["Linked", "From a spec"]);
    scratch.run(&["agent", "show", "secret"]).fails().says("may hold secrets");
}
