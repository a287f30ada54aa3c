//! Plugins' agents and commands, as files in an agent's own formats.

use std::path::PathBuf;

use serde_json::json;

use crate::support::{Scratch, assert_has, assert_lacks, write};

const TEA: [(&str, &str); 3] = [
    (".claude-plugin/plugin.json", r#"{"name": "tea"}"#),
    ("agents/taster.md", "---\ndescription: Judges tea\n---\nYou taste tea."),
    ("commands/pour.md", "---\ndescription: Pour a cup\n---\nPour $ARGUMENTS slowly."),
];

fn holding(scratch: &Scratch, text: &str) -> Vec<PathBuf> {
    let files = scratch.user_files().into_iter();
    files
        .filter(|(_, content)| content.as_ref().is_some_and(|it| it.contains(text)))
        .map(|(path, _)| path)
        .collect()
}

#[test]
fn the_files_follow_the_plugin_through_its_life() {
    for agent in ["kimi", "kiki", "claude", "opencode"] {
        let scratch = Scratch::new();
        let counts = || {
            ["You taste tea.", "Pour $ARGUMENTS slowly."].map(|text| holding(&scratch, text).len())
        };
        scratch.run(&["connect", agent]).succeeds();
        let connected = scratch.user_files();
        scratch.install_files("tea", &TEA, &[]);
        assert_eq!(counts(), [1, 1], "{agent}");
        // What plugpen wrote is not taken for the user's own.
        assert_eq!(scratch.run(&["agent", "list", "--json"]).json().as_array().unwrap().len(), 1);
        assert_eq!(scratch.run(&["skill", "list", "--json"]).json().as_array().unwrap().len(), 0);

        scratch.run(&["disable", "tea"]).succeeds();
        assert_eq!(scratch.user_files(), connected);
        scratch.run(&["disable", "tea", "--reset"]).succeeds();
        scratch.run(&["enable", "tea", "--scope", "workspace"]).succeeds();
        assert_eq!(counts(), [0, 0], "the files would count in every project");
        scratch.run(&["enable", "tea"]).succeeds();
        assert_eq!(counts(), [1, 1]);
        scratch.run(&["remove", "tea", "--yes"]).succeeds();
        assert_eq!(scratch.user_files(), connected);
    }
}

#[test]
fn a_file_that_the_user_changed_is_never_replaced_or_removed() {
    let scratch = Scratch::new();
    scratch.install_files("tea", &TEA, &[]);
    scratch.run(&["connect", "claude"]).succeeds();
    let agent = write(holding(&scratch, "You taste tea.").remove(0), "Mine now.");
    scratch.run(&["connect", "claude"]).succeeds().says("left as it is");
    scratch.run(&["disconnect", "claude"]).succeeds();
    assert_eq!(holding(&scratch, "Mine now."), [agent]);
    assert!(holding(&scratch, "Pour").is_empty());
}

#[test]
fn what_makes_the_agent_act_is_written_only_for_a_trusted_plugin() {
    let command = "---\ndescription: Now\nallowed-tools: Bash(date)\n---\nIt is !`date`. Or !$1`date`. See @~/notes.txt";
    let files = [TEA[0], ("commands/now.md", command)];
    let scratch = Scratch::new();
    scratch.run(&["connect", "claude"]).succeeds();
    scratch.install_files("tea", &files, &[]);
    let written = scratch.user_file(".claude/commands/tea/now.md");
    assert_has(&written, "tea:now");
    for part in ["allowed-tools", "`date`", "@~"] {
        assert_lacks(&written, part);
    }

    scratch.install_files("tea", &files, &["--trust"]);
    let written = scratch.user_file(".claude/commands/tea/now.md");
    for part in ["Bash(date)", "!`date`", "@~/notes.txt"] {
        assert_has(&written, part);
    }
}

#[test]
fn all_that_only_the_user_may_start_can_be_typed_with_its_arguments() {
    let user_only = "---\ndescription: Mine\ndisable-model-invocation: true\n---\n";
    let (command, skill) =
        (format!("{user_only}Deploy $1 to $2."), format!("{user_only}Sip $ARGUMENTS."));
    let files = [
        TEA[0],
        ("commands/go/now.md", &command),
        ("commands/go-now.md", &command),
        ("skills/sip/SKILL.md", &skill),
    ];
    for agent in ["kimi", "claude", "codex", "opencode"] {
        let scratch = Scratch::new();
        scratch.install_files("tea", &files, &[]);
        scratch.run(&["connect", agent]).succeeds();
        let mut server = scratch.serve();
        for (name, text) in [
            ("go/now", "Deploy app to prod."),
            ("go-now", "Deploy app to prod."),
            ("sip", "Sip app prod."),
        ] {
            let typed = format!("typed:tea:{name}");
            assert_eq!(holding(&scratch, &typed).len(), 1, "{agent} {name}");
            assert_has(
                &server
                    .call("plugpen_skill", json!({"name": typed, "arguments": "app prod"}))
                    .text(),
                text,
            );
            assert_has(
                &server.call("plugpen_skill", json!({"name": format!("tea:{name}")})).error(),
                "only the user",
            );
        }
    }
}
