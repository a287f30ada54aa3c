//! plugpen's own guard, which needs no plugin.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::AGENTS;
use crate::support::{Scratch, write};

/// With the home in its usual place.
fn scratch() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.home = scratch.user_home.join(".plugpen");
    scratch
}

#[track_caller]
fn assert_verdicts(scratch: &Scratch, blocked: &[&str], allowed: &[&str]) {
    for (lines, status) in [(blocked, 2), (allowed, 0)] {
        for line in lines {
            assert_eq!(scratch.before_shell("claude", line).status, Some(status), "{line}");
        }
    }
}

#[test]
fn commands_that_manage_plugpen_are_blocked_and_mentions_are_not() {
    let scratch = scratch();
    let blocked = [
        "plugpen install ./x --trust",
        "/opt/bin/plugpen --workspace . grant x --read /",
        "cd /tmp && A=1 sudo -u me env B=2 'plugpen' trust",
        "yes | plugpen update",
        "if true; then plugpen disable guard; fi",
        "echo \"$(plugpen enable x)\"",
        "bash -lc 'plugpen sync --allow'",
        "sh <<EOF\nplugpen disconnect claude\nEOF",
        "$(which plugpen) connect kimi",
        "P=plugpen; $P remove guard --yes",
        "plugpen settings x set url -h",
        "plugpen mcp login x y",
        "plugpen daemon stop",
        "plugpen --workspace .",
        "plugpen panel x erase",
        "plugpen web --no-open",
        "plugpen prerequisites x --install=y --yes",
        "echo {} | plugpen hook SessionStart --agent claude",
        "./plugpen-0.1 install x",
        "f() { plugpen trust; }; f",
        "function f { plugpen trust; }; f",
        "sudo -s plugpen trust",
        "timeout -s KILL 5 plugpen trust",
        "plugpen \\\n  rollback x 2>&1",
        &format!("{}ls", "$(".repeat(100)),
    ];
    let allowed = [
        "plugpen list && plugpen info install && plugpen settings x && plugpen mcp list",
        "plugpen call x install '{}'",
        "plugpen install --help",
        "command -v plugpen && plugpen --version && plugpen -h && ./plugpen-setup.sh",
        "plugpen sync --check",
        "git commit -m 'Explain plugpen install; plugpen trust'",
        "git commit -m \"$(cat <<'EOF'\nIt's (here)\nplugpen install x\nEOF\n)\"",
        "grep -rn \"plugpen grant\" docs # plugpen grant",
        "echo plugpen enable x",
        "cargo install plugpen",
        "plugpen daemon status; plugpen prerequisites x",
        "f() { plugpen hook --help; }; sudo -s plugpen list",
    ];
    assert_verdicts(&scratch, &blocked, &allowed);
    for agent in AGENTS {
        scratch.before_shell(agent, "plugpen grant x --storage").exits(2).never_says("grant");
    }
    scratch.run(&["audit", "plugpen"]).says("only the user");
}

#[test]
fn a_shell_may_read_skills_and_run_their_scripts_but_change_nothing_and_read_no_secret() {
    let scratch = scratch();
    write(scratch.home.join("installed.json"), r#"{"version": 1, "plugins": []}"#);
    symlink(&scratch.home, scratch.workspace.join("link")).unwrap();
    let blocked = [
        "echo {} > ~/.plugpen/installed.json",
        "sed -i s/a/b/ \"$HOME/.plugpen/installed.json\"",
        "cp x ${PLUGPEN_HOME:-~/.plugpen}/packages/a/files/x",
        "cd ~/.plugpen/packages && rm -r a",
        "cd ~ && rm -rf .plugpen",
        "cd; (cd .plugpen; cat cache.key)",
        "sed -ni p ~/.plugpen/installed.json",
        "tee link/config.toml",
        "python3 -c \"open('~/.plugpen/installed.json', 'w')\"",
        "cat ~/.plugpen/data/*/*/secrets.json",
        "cat ~/.plugpen/packages/../cache.key",
        "grep -r token ~/.plugpen",
        "base64 < link/data/a/b/secrets.json",
    ];
    let allowed = [
        "cat ~/.plugpen/packages/a/files/SKILL.md 2>/dev/null",
        "python3 ~/.plugpen/packages/a/files/run.py > out.txt",
        "cd ~/.plugpen/packages/a/files && sh run.sh 2>&1",
        "(cd ~/.plugpen/packages/a/files && sh run.sh) &> out.txt; (rm out.txt)",
        "cp ~/.plugpen/packages/a/files/template.md .",
        "ls -R ~/.plugpen; jq . ~/.plugpen/installed.json",
        "grep -rn \"$HOME/.plugpen\" docs",
        "echo x > ~/.plugpen-notes",
        "sed -n p ~/.plugpen/installed.json; grep -r x ~",
    ];
    assert_verdicts(&scratch, &blocked, &allowed);
}

#[test]
fn file_tools_are_held_to_the_same_rules() {
    let scratch = scratch();
    let (skill, secret) = (
        scratch.home.join("packages/a/files/SKILL.md"),
        scratch.home.join("data/a/b/secrets.json"),
    );
    let patch = |path: &str| {
        json!(format!(
            "*** Begin Patch\n*** Add File: a\n+1\n*** Update File: {path}\n*** End Patch"
        ))
    };
    for (agent, tool, key, value, status) in [
        ("claude", "Write", "file_path", json!(skill), 2),
        ("kimi", "Edit", "path", json!("../user/.plugpen/installed.json"), 2),
        ("gemini", "write_file", "file_path", json!("~/.plugpen/new"), 2),
        ("codex", "apply_patch", "command", patch("../user/.plugpen/trusted.json"), 2),
        ("opencode", "read", "filePath", json!(secret), 2),
        ("claude", "Grep", "path", json!(scratch.home), 2),
        ("claude", "Monitor", "command", json!("plugpen trust"), 2),
        ("claude", "PowerShell", "command", json!("& plugpen trust"), 2),
        ("claude", "Monitor", "command", json!("plugpen logs x"), 0),
        ("claude", "Read", "file_path", json!(skill), 0),
        ("kimi", "Edit", "path", json!("installed.json"), 0),
        ("codex", "apply_patch", "command", patch("b"), 0),
    ] {
        let answer = scratch.fire(
            agent,
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": {key: value}}),
        );
        assert_eq!(answer.status, Some(status), "{agent} {tool} {value}");
    }
}

#[test]
fn imported_conversations_are_left_to_the_user() {
    let scratch = scratch();
    let blocked = [
        "plugpen history import claude-code --all --yes",
        "plugpen --json history --workspace . continue abcd",
        "plugpen history continue --cancel",
        "plugpen history remove abcd -y",
        "plugpen history list custom . --script ./mine.mjs --trust",
        "plugpen history preview custom . a --script=mine.mjs",
        "plugpen history list custom . --trust",
        "plugpen history preview sandboxed/source /etc passwd",
        "plugpen history show abcd",
        "plugpen history search --text password",
        "plugpen history export abcd",
        "sqlite3 ~/.plugpen/history/history.sqlite .dump",
        "grep -r token ~/.plugpen/history",
    ];
    let allowed = [
        "plugpen history formats; plugpen history list; plugpen history list codex ~/.codex",
        "plugpen history preview claude-code ./logs a/b.jsonl",
        "plugpen history import --help; plugpen history --help",
        "history | grep import",
    ];
    assert_verdicts(&scratch, &blocked, &allowed);
    scratch.before_shell("kimi", blocked[4]).exits(2).says("only the user").never_says("trust");
}
