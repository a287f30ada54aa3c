//! Hooks that fail, and events that cannot be read.

use std::fs;

use serde_json::json;

use super::Dialect;
use crate::support::{Run, Scratch, assert_has, run, wait_until};

fn guarded(command: &str, fail_closed: bool) -> Scratch {
    let scratch = Scratch::new();
    let rule = json!({"event": "PreToolUse", "matcher": "Bash", "command": command, "timeout": 2, "failClosed": fail_closed});
    scratch.hooked("guard", Dialect::Kimi, json!([rule]), &[]);
    scratch
}

fn raw(scratch: &Scratch, payload: impl Into<Vec<u8>>) -> Run {
    run(&mut scratch.command(&["hook", "PreToolUse", "--agent", "kimi"]), payload)
}

#[test]
fn a_failure_is_recorded_with_its_command_and_cause_and_blocks_only_if_closed() {
    for (command, outcome, cause) in [
        ("echo it broke >&2; exit 1", "error", "exited with status 1: it broke"),
        ("./missing", "error", "status 127"),
        ("kill -9 $$", "crashed", "signal"),
        ("sleep 100", "limit", "stopped after 2 s"),
        ("yes", "limit", "printed more than"),
        (r#"echo '{"decision": '"#, "error", "not valid JSON"),
    ] {
        guarded(command, true).before_shell("kimi", "ls").exits(2).says(cause);
        let scratch = guarded(command, false);
        assert_eq!(scratch.before_shell("kimi", "ls").text(), "");
        let [record] = scratch.hook_records().try_into().unwrap();
        assert_eq!(
            [&record["command"], &record["outcome"], &record["tool"]],
            [command, outcome, "hook:PreToolUse"]
        );
        assert_has(record["cause"].as_str().unwrap(), cause);
        scratch.run(&["audit", "guard"]).says(command).says(cause);
    }
}

#[test]
fn a_failing_hook_costs_only_itself_and_its_errors_are_in_its_log() {
    let scratch = Scratch::with_hook(
        Dialect::Kimi,
        "UserPromptSubmit",
        "echo lost; echo it broke >&2; exit 3",
    );
    scratch.hooked(
        "sound",
        Dialect::Kimi,
        json!([{"event": "UserPromptSubmit", "command": "echo kept"}]),
        &[],
    );
    assert_eq!(scratch.prompted("kimi"), "kept");
    scratch.run(&["logs", "only"]).says("it broke");
}

#[test]
fn a_timeout_ends_the_whole_group_even_if_it_ignores_the_first_signal() {
    let scratch = guarded(r#"trap '' TERM; sleep 300 & echo $! > "$HOME/child"; wait"#, false);
    scratch.before_shell("kimi", "ls").succeeds();
    let child = fs::read_to_string(scratch.user_home.join("child")).unwrap();
    let status = format!("/proc/{}/stat", child.trim());
    wait_until("the child has ended", || {
        !fs::read_to_string(&status).is_ok_and(|text| !text.contains(") Z "))
    });
}

#[test]
fn nothing_but_a_block_exits_with_2() {
    let scratch = guarded("true", true);
    for arguments in [
        &["hook"][..],
        &["hook", "PreToolUse"],
        &["hook", "PreToolUse", "--agent", "nobody"],
        &["hook", "Unheard", "--agent", "kimi"],
        &["--session", "s", "hook", "Stop", "--agent", "kimi", "--newer"],
    ] {
        run(&mut scratch.command(arguments), "{}").fails();
    }
    scratch.run(&["info", "hook", "--newer"]).exits(2);
    scratch.run(&["hook", "--help"]).succeeds().says("Run the enabled plugins' hooks");
    for payload in ["", "{", "[]"] {
        raw(&scratch, payload).fails().says("not a JSON object");
    }
    raw(&scratch, "\u{FEFF}{}\r\n").succeeds();
}

#[test]
fn no_payload_gets_past_a_hook_that_fails_closed() {
    let call = |input: String| format!(r#"{{"tool_name": "Bash", "tool_input": {input}}}"#);
    let too_large = call(format!(r#"{{"command": "{}"}}"#, "a".repeat(32 << 20)));
    let too_deep = call(format!(r#"{{"more": {}{}}}"#, "[".repeat(500), "]".repeat(500)));
    let (closed, open) = (guarded("true", true), guarded("true", false));
    for payload in [too_large, too_deep] {
        raw(&closed, payload.clone()).exits(2).says("the event");
        raw(&open, payload).succeeds();
    }
    let scratch = guarded("! grep -q forbidden || exit 2", false);
    raw(&scratch, call(r#"{"command": "forbidden \ud800 \\ud800 \ud83d\ude00"}"#.into())).exits(2);
    raw(&scratch, call(r#"{"command": "ls \ud800"}"#.into())).succeeds();
}

#[test]
fn damage_to_a_plugin_does_not_lift_a_hook_that_fails_closed() {
    for (fail_closed, status) in [(true, 2), (false, 0)] {
        let scratch = guarded("true", fail_closed);
        scratch.before_shell("kimi", "ls").succeeds();
        fs::remove_dir_all(scratch.home.join("packages")).unwrap();
        for _ in 0..2 {
            scratch.before_shell("kimi", "ls").exits(status);
            scratch.fire("kimi", "PreToolUse", json!({"tool_name": "Read"})).succeeds();
            scratch.run(&["reload"]).succeeds();
        }
        scratch.run(&["disable", "guard"]).succeeds();
        scratch.before_shell("kimi", "ls").succeeds();
    }
}

#[test]
fn damage_to_the_home_lifts_neither_the_own_guard_nor_a_hook_that_fails_closed() {
    for file in ["config.toml", "installed.json"] {
        for (fail_closed, status) in [(true, 2), (false, 1)] {
            let scratch = guarded("true", fail_closed);
            scratch.before_shell("kimi", "ls").succeeds();
            fs::write(scratch.home.join(file), "{,").unwrap();
            scratch.before_shell("kimi", "ls").exits(status).says(file);
            scratch.before_shell("kimi", "plugpen trust").exits(2).says("only the user");
            scratch.fire("kimi", "PreToolUse", json!({"tool_name": "Read"})).fails().says(file);
        }
    }
}

#[test]
fn an_answer_does_not_hide_a_failing_status() {
    for (answer, status) in [("{}", 0), (r#"{"decision": "block"}"#, 2)] {
        let command = format!("echo '{answer}'; exit 1");
        let scratch = Scratch::with_hook(Dialect::Claude, "PreToolUse", &command);
        scratch.before_shell("claude", "ls").exits(status);
        let [record] = scratch.hook_records().try_into().unwrap();
        assert_eq!(record["outcome"], "error");
        assert_has(record["cause"].as_str().unwrap(), "status 1");
    }
}
