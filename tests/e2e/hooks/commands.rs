//! How command hooks are started and ended.

use std::fs;

use serde_json::json;

use super::{Dialect, RECORD};
use crate::support::{Scratch, run, wait_until, write};

#[test]
fn hooks_run_at_once_and_the_same_command_only_once_in_a_plugin() {
    let scratch = Scratch::new();
    let meeting = |own: &str, other: &str| {
        let command = format!(
            r#"touch "$HOME/{own}"; until [ -e "$HOME/{other}" ]; do sleep 0.02; done; echo {own}"#
        );
        json!({"event": "UserPromptSubmit", "command": command})
    };
    let record = json!({"event": "UserPromptSubmit", "command": RECORD});
    scratch.hooked("a", Dialect::Kimi, json!([meeting("a", "b"), record, record]), &[]);
    scratch.hooked("b", Dialect::Claude, json!([meeting("b", "a"), record]), &[]);
    assert_eq!(scratch.prompted("kimi"), "a\n\nb");
    assert_eq!(scratch.seen().len(), 2);

    scratch.run(&["disable", "a"]).succeeds();
    assert_eq!(scratch.prompted("kimi"), "b");
}

#[test]
fn a_background_child_is_not_waited_for_and_can_go_on_printing() {
    let child = r#"until [ -e "$HOME/go" ] || [ ! -e "$HOME" ]; do sleep 0.02; done; seq 50000 && seq 50000 >&2 && touch "$HOME/done""#;
    let scratch =
        Scratch::with_hook(Dialect::Kimi, "UserPromptSubmit", &format!("({child}) & echo started"));
    assert_eq!(scratch.prompted("kimi"), "started");
    write(scratch.user_home.join("go"), "");
    wait_until("the child has printed", || scratch.user_home.join("done").exists());
}

#[test]
fn an_async_hook_is_not_waited_for_and_speaks_with_a_later_event() {
    let scratch = Scratch::new();
    let answer = super::printing(json!({"hookSpecificOutput": {"additionalContext": "late"}}));
    let command = format!(r#"until [ -e "$HOME/go" ]; do sleep 0.02; done; {answer}"#);
    scratch.hooked(
        "slow",
        Dialect::Claude,
        json!([{"event": "PreToolUse", "command": command, "async": true, "timeout": 120}]),
        &[],
    );
    assert_eq!(scratch.before_shell("claude", "ls").text(), "");
    write(scratch.user_home.join("go"), "");
    wait_until("its context arrives", || scratch.prompted("claude") == "late");
    assert_eq!(scratch.hook_records().len(), 1);
}

#[test]
fn each_dialect_has_its_folder_and_variables() {
    let kimi = Scratch::with_hook(
        Dialect::Kimi,
        "UserPromptSubmit",
        r#"[ "$(pwd -P)" = "$KIKI_PLUGIN_ROOT" ] && ls"#,
    );
    assert_eq!(kimi.prompted("claude"), "kimi.plugin.json");
    let command =
        r#"[ -d "$CLAUDE_PLUGIN_DATA" ] && echo "$(pwd -P) $CLAUDE_PROJECT_DIR $CLAUDE_ENV_FILE""#;
    let claude = Scratch::with_hook(Dialect::Claude, "SessionStart", command);
    let inner = claude.write("src/a", "").with_file_name("").canonicalize().unwrap();
    let mut command = claude.command(&["hook", "SessionStart", "--agent", "claude"]);
    command.env("CLAUDE_PROJECT_DIR", &claude.workspace).env("CLAUDE_ENV_FILE", "/env");
    let expected = format!("{} {} /env", inner.display(), claude.workspace.display());
    assert_eq!(run(&mut command, json!({"cwd": inner}).to_string()).context(), expected);
}

#[test]
fn paths_with_spaces_work_quoted_or_not() {
    let mut scratch = Scratch::new();
    scratch.home = scratch.root.join("my home");
    scratch.workspace = write(scratch.root.join("it's a $(project)/word"), "ok").with_file_name("");
    let lines = [
        "cat $ROOT/word",
        "cat ${ROOT}/word",
        r#"cat "${ROOT}/word""#,
        r#"cat "$ROOT"/word"#,
        r#"echo "$(cat $ROOT/word)""#,
        "sh -c 'cat $ROOT/word'",
        r#"sh -c "cat ${ROOT}/word""#,
        "sh $ROOT/script.sh",
    ];
    let rule = |line: &str| json!({"event": "UserPromptSubmit", "command": line});
    let mut expected = 0;
    for (id, dialect, name) in
        [("k", Dialect::Kimi, "KIMI_PLUGIN_ROOT"), ("c", Dialect::Claude, "CLAUDE_PLUGIN_ROOT")]
    {
        let mut rules = Vec::from(lines.map(|line| rule(&line.replace("ROOT", name))));
        if dialect == Dialect::Claude {
            rules.extend([
                rule("cat '${CLAUDE_PLUGIN_ROOT}/word'"),
                rule("cat $CLAUDE_PROJECT_DIR/word"),
            ]);
            rules.push(json!({"event": "UserPromptSubmit", "command": "cat", "args": ["${CLAUDE_PLUGIN_ROOT}/word"]}));
        }
        expected += rules.len();
        scratch.hooked(
            id,
            dialect,
            rules.into(),
            &[("word", "ok"), ("script.sh", &format!("cat ${name}/word"))],
        );
    }
    let answer = scratch.fire("kimi", "UserPromptSubmit", json!({})).never_says("warning");
    assert_eq!(answer.context(), vec!["ok"; expected].join("\n\n"));
}

#[test]
fn a_condition_narrows_a_hook_under_any_agent() {
    let scratch = Scratch::new();
    let rule = |condition| json!({"event": "PreToolUse", "if": condition, "command": RECORD});
    scratch.hooked(
        "only",
        Dialect::Claude,
        json!([rule("Bash(git push:*)"), rule("Edit(src/**/*.ts)")]),
        &[],
    );
    for (line, runs) in [
        ("git push", 1),
        ("make && A=1 git push -f", 1),
        ("git pushy", 0),
        ("echo 'git push'", 0),
        ("timeout 5 git push o", 1),
        ("nohup git push", 1),
        ("time git push", 1),
        ("time git pull", 0),
    ] {
        scratch.before_shell("gemini", line).succeeds();
        assert_eq!(scratch.seen().len(), runs, "{line}");
    }
    for (path, runs) in [("src/a.ts", 1), ("src/b/a.ts", 1), ("src/a.js", 0), ("lib/a.ts", 0)] {
        scratch
            .fire("kimi", "PreToolUse", json!({"tool_name": "Write", "tool_input": {"path": path}}))
            .succeeds();
        assert_eq!(scratch.seen().len(), runs, "{path}");
    }
}

#[test]
fn a_condition_names_the_same_files_wherever_the_shell_is() {
    let scratch = Scratch::new();
    let rule = |condition| json!({"event": "PreToolUse", "if": condition, "command": RECORD});
    let rules = json!([rule("Edit(src/**)"), rule("Edit(/lib/**/a.rs)"), rule("Edit(*.md)")]);
    scratch.hooked("only", Dialect::Claude, rules, &[]);
    let inner = scratch.write("sub/a", "").with_file_name("");
    for (path, runs) in [
        ("src/a.rs", 1),
        ("sub/../src/a.rs", 1),
        ("src/../a.rs", 0),
        ("lib/a.rs", 1),
        ("lib/b/c/a.rs", 1),
        ("library/a.rs", 0),
        ("lib/ba.rs", 0),
        ("sub/b.md", 1),
    ] {
        for folder in [&scratch.workspace, &inner, &scratch.root] {
            let input = json!({"file_path": scratch.workspace.join(path)});
            let call = json!({"tool_name": "Edit", "tool_input": input});
            scratch.before_tool_in(folder, call).succeeds();
            assert_eq!(scratch.seen().len(), runs, "{path} from {folder:?}");
        }
    }
}

#[test]
fn losing_or_damaging_the_index_loses_nothing() {
    let scratch = Scratch::with_hook(Dialect::Kimi, "UserPromptSubmit", "echo here");
    assert_eq!(scratch.prompted("kimi"), "here");
    fs::write(scratch.home.join("index/hooks.json"), "{").unwrap();
    assert_eq!(scratch.prompted("kimi"), "here");
    fs::remove_dir_all(scratch.home.join("index")).unwrap();
    assert_eq!(scratch.prompted("kimi"), "here");

    let records = scratch.home.join("installed.json");
    let edited = fs::read_to_string(&records).unwrap().replace('\n', "\r\n");
    fs::write(&records, format!("\u{FEFF}{edited}")).unwrap();
    assert_eq!(scratch.prompted("kimi"), "here");
}

#[test]
fn a_plugins_hooks_wait_for_what_it_depends_on() {
    let scratch = Scratch::new();
    let manifest = json!({"name": "needy", "hooks": [{"event": "UserPromptSubmit", "command": "echo here"}],
        "x-kiki": {"engines": {"kiki": "*"}, "dependencies": {"base": "*"}}});
    let base =
        scratch.files("base", &[("kimi.plugin.json", r#"{"name": "base", "version": "1.0.0"}"#)]);
    let needy = scratch.files("needy", &[("kimi.plugin.json", &manifest.to_string())]);
    for folder in [base, needy] {
        scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    }
    assert_eq!(scratch.prompted("kimi"), "here");
    scratch.run(&["disable", "base"]).succeeds();
    assert_eq!(scratch.prompted("kimi"), "");
}
