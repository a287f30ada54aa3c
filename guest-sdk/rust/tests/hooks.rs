//! Hooks as the host sees them: their definitions, and runs on JSON payloads.

use plugpen_sdk::hooks::{PreToolUse, SessionEnd, UserPromptSubmit, Verdict};
use plugpen_sdk::serde_json::{self, Value, json};
use plugpen_sdk::{Context, Result, export, hook};

#[hook(PreToolUse, matcher = "Bash", fail_closed)]
fn shell(call: PreToolUse) -> Result<Verdict> {
    let command = call.tool_input["command"].as_str().context("no command")?;
    Ok(Verdict::block(format_args!("{command} in {}", call.cwd.display())))
}

#[hook(PreToolUse, matcher = r#"^"\w+$"#)]
fn whole(call: Value) -> Verdict {
    Verdict::add_context(&call["tool_use_id"])
}

mod prompts {
    use super::*;

    #[hook(UserPromptSubmit)]
    pub fn repeat(UserPromptSubmit { prompt, agent, .. }: UserPromptSubmit) -> Verdict {
        Verdict::add_context(format_args!("{agent}: {prompt}"))
    }
}

#[hook(SessionEnd)]
fn watch(_: SessionEnd) {}

export!(hooks = shell, whole, prompts::repeat, watch);

fn run(name: &str, payload: Value) -> Result<Verdict, String> {
    __HOOKS.run(name, &payload.to_string())
}

#[test]
fn only_hooks_that_share_an_event_are_named() {
    let described: Value = serde_json::from_str(&__HOOKS.describe(None)).unwrap();
    let expected = json!([
        {"event": "PreToolUse", "name": "shell", "matcher": "Bash", "failClosed": true},
        {"event": "PreToolUse", "name": "whole", "matcher": "^\"\\w+$"},
        {"event": "UserPromptSubmit"},
        {"event": "SessionEnd"},
    ]);
    assert_eq!(described, json!({"hooks": expected}));
}

#[test]
fn each_name_runs_its_own_function() {
    let call = json!({"cwd": "/a", "tool_use_id": 7, "tool_input": {"command": "ls"}});
    assert_eq!(run("shell", call.clone()), Ok(Verdict::block("ls in /a")));
    assert_eq!(run("whole", call.clone()), Ok(Verdict::add_context("7")));
    let prompt = json!({"agent": "kimi", "prompt": "go"});
    assert_eq!(run("UserPromptSubmit", prompt), Ok(Verdict::add_context("kimi: go")));
    assert_eq!(run("SessionEnd", json!({"reason": null})), Ok(Verdict::Proceed));
    assert!(run("PreToolUse", call).unwrap_err().contains("out of date"));
}

#[test]
fn an_error_or_an_event_of_another_shape_is_a_failure() {
    assert_eq!(run("shell", json!({})), Err("no command".into()));
    assert!(run("UserPromptSubmit", json!({"prompt": 1})).unwrap_err().contains("invalid event"));
}

#[test]
fn a_hook_is_an_ordinary_function() {
    let call = PreToolUse { tool_input: json!({"command": "ls"}), ..Default::default() };
    assert_eq!(shell(call).unwrap(), Verdict::block("ls in "));
}
