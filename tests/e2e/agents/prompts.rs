//! What a prompt's variables become.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{agent, install, prompt, shown};
use crate::support::{Scratch, assert_has, assert_lacks, write};

#[test]
fn a_spec_named_by_its_path_extends_the_default() {
    let scratch = Scratch::new();
    scratch.write("AGENTS.md", "Use tabs.");
    let spec = "\u{feff}version: 1\r\nagent:\r\n  extend: default\r\n  name: Data Analyst\r\n  \
                system_prompt_args:\r\n    ROLE_ADDITIONAL: Count twice.\r\n  \
                exclude_tools: ['kimi_cli.tools.file:WriteFile']\r\n";
    scratch.write("my agents/analyst.yaml", spec);
    let analyst = shown(&scratch, "my agents/analyst.yaml");
    let text = analyst["prompt"].as_str().unwrap();
    for part in [scratch.workspace.to_str().unwrap(), "Use tabs.", "Count twice."] {
        assert_has(text, part);
    }
    assert_eq!(
        json!([analyst["name"], analyst["tools"], analyst["disallowedTools"]]),
        json!(["Data Analyst", null, ["kimi_cli.tools.file:WriteFile"]])
    );

    scratch.write("typo.yaml", "agent: {extend: my agents/analyst.yaml, system_prompt_path: p.md}");
    scratch.write("p.md", "${ROLE_ADDITIONAL} ${MISSING}");
    scratch.run(&["agent", "show", "typo.yaml"]).fails().says("MISSING").says("system_prompt_args");
    scratch.run(&["agent", "show", "./absent.yaml"]).fails().says("cannot read");
}

#[test]
fn variables_give_the_project_s_outline_and_nothing_else() {
    let scratch = Scratch::new();
    let text = agent("", "${cwd_listing}|${agents_md}|${HOME}");
    install(&scratch, "kit", &[("agents/a.md", &text)], &[]);
    scratch.write(".env", "PRIVATE");
    scratch.write("src/main.rs", "");
    let instructions = scratch.write("AGENTS.md", "Use ${cwd}.");
    assert_eq!(prompt(&scratch, "a"), "AGENTS.md\nsrc/|Use ${cwd}.|${HOME}");
    scratch.run(&["agent", "files", "claude"]).succeeds().never_says("Use ").never_says("src/");

    for target in [write(scratch.sibling.join("x.md"), "PRIVATE"), scratch.workspace.join(".env")] {
        fs::remove_file(&instructions).unwrap();
        symlink(target, &instructions).unwrap();
        assert_eq!(prompt(&scratch, "a"), "AGENTS.md\nsrc/||${HOME}");
    }
}

#[test]
fn skills_are_listed_only_to_an_agent_that_may_load_them() {
    let scratch = Scratch::new();
    let manifest = json!({"name": "kit", "skills": "./skills", "systemPrompt": "Be brief."});
    let body = "${skills_section}${plugin_sections}";
    let files = [
        ("kimi.plugin.json", &*manifest.to_string()),
        ("skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships it\n---\nShip."),
        ("agents/with.md", &agent("tools: Read, Skill", body)),
        ("agents/without.md", &agent("tools: Read", body)),
    ];
    install(&scratch, "kit", &files, &[]);
    assert_has(&prompt(&scratch, "with"), "Ships it");
    let without = prompt(&scratch, "without");
    assert_has(&without, "Be brief.");
    assert_lacks(&without, "Ships it");
}
