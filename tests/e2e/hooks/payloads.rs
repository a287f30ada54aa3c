//! What a hook is told, under each agent.

use serde_json::{Value, json};

use super::{AGENTS, Dialect, RECORD, shell_call};
use crate::support::Scratch;

fn recording(dialect: Dialect, event: &str, matcher: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.hooked(
        "only",
        dialect,
        json!([{"event": event, "matcher": matcher, "command": RECORD}]),
        &[],
    );
    scratch
}

#[track_caller]
fn sole(scratch: &Scratch) -> Value {
    let [payload] = scratch.seen().try_into().unwrap();
    payload
}

#[test]
fn an_edit_arrives_in_the_hooks_own_words_from_every_agent() {
    for (dialect, key) in [(Dialect::Kimi, "path"), (Dialect::Claude, "file_path")] {
        let scratch = recording(dialect, "PreToolUse", "Edit|Write");
        let path = scratch.workspace.join("a b.txt");
        let patch = "*** Begin Patch\n*** Update File: a b.txt\n@@\n-old\n+new\n*** End Patch";
        for (agent, event, tool, input) in [
            ("kimi", "PreToolUse", "Edit", json!({"path": path, "new_string": "new"})),
            (
                "kiki",
                "PreToolUse",
                "Edit",
                json!({"path": path, "file_path": "decoy", "new_string": "new"}),
            ),
            ("claude", "PreToolUse", "Edit", json!({"file_path": path, "new_string": "new"})),
            ("codex", "PreToolUse", "apply_patch", json!({"command": patch})),
            ("gemini", "BeforeTool", "replace", json!({"file_path": path, "new_string": "new"})),
            ("opencode", "PreToolUse", "edit", json!({"filePath": path, "newString": "new"})),
            ("opencode", "PreToolUse", "apply_patch", json!({"patchText": patch})),
        ] {
            scratch.fire(agent, event, json!({"tool_name": tool, "tool_input": input})).succeeds();
            let seen = sole(&scratch);
            assert_eq!(seen["hook_event_name"], "PreToolUse");
            assert_eq!((&seen["tool_name"], &seen["session_id"]), (&json!("Edit"), &json!("s1")));
            assert_eq!(seen["tool_input"][key], json!(path), "{dialect:?} {agent}");
            assert_eq!(seen["tool_input"]["new_string"].as_str().unwrap().trim(), "new");

            scratch.before_shell(agent, "ls").succeeds();
            assert!(scratch.seen().is_empty());
        }
    }
}

#[test]
fn a_patch_runs_a_hook_for_each_file_unless_the_hook_asks_for_patches() {
    let patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Delete File: b\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    let scratch = recording(Dialect::Claude, "PreToolUse", "Edit|Write");
    scratch.fire("codex", "PreToolUse", call.clone()).succeeds();
    let mut tools: Vec<_> =
        scratch.seen().iter().map(|seen| seen["tool_name"].to_string()).collect();
    tools.sort();
    assert_eq!(tools, [r#""Edit""#, r#""Write""#]);

    let scratch = recording(Dialect::Claude, "PreToolUse", "Edit|Write|apply_patch");
    scratch.fire("codex", "PreToolUse", call).succeeds();
    assert_eq!(sole(&scratch)["tool_input"]["command"], patch);
}

#[test]
fn a_prompt_is_parts_for_kimi_and_a_string_for_claude_code() {
    let parts = json!([{"type": "text", "text": "hello"}]);
    for (dialect, expected) in [(Dialect::Kimi, parts), (Dialect::Claude, json!("hello"))] {
        let scratch = recording(dialect, "UserPromptSubmit", "");
        for agent in AGENTS {
            scratch.prompted(agent);
            assert_eq!(sole(&scratch)["prompt"], expected, "{agent}");
        }
    }
}

#[test]
fn a_result_arrives_under_the_hooks_own_key() {
    let [kimi, claude] =
        [Dialect::Kimi, Dialect::Claude].map(|dialect| recording(dialect, "PostToolUse", "Bash"));
    for (agent, key, result) in [
        ("kimi", "tool_output", json!("done")),
        ("claude", "tool_response", json!({"stdout": "done", "stderr": ""})),
        ("codex", "tool_response", json!("done")),
        ("gemini", "tool_response", json!({"llmContent": [{"text": "done"}]})),
    ] {
        let mut call = shell_call(agent, "ls");
        call[key] = result;
        kimi.fire(agent, "PostToolUse", call.clone()).succeeds();
        assert_eq!(sole(&kimi)["tool_output"], "done", "{agent}");
        claude.fire(agent, "PostToolUse", call).succeeds();
        assert_eq!(sole(&claude)["tool_response"]["stdout"], "done", "{agent}");
    }
}

#[test]
fn an_error_that_gemini_reports_after_a_tool_is_a_failure() {
    let scratch = recording(Dialect::Claude, "PostToolUseFailure", "");
    let mut call = shell_call("gemini", "ls");
    scratch.fire("gemini", "AfterTool", call.clone()).succeeds();
    assert!(scratch.seen().is_empty());
    call["tool_response"] = json!({"llmContent": "", "error": {"message": "no such file"}});
    scratch.fire("gemini", "AfterTool", call).succeeds();
    assert_eq!(sole(&scratch)["error"], "no such file");
}

#[test]
fn a_session_starts_from_the_sources_that_the_hooks_own_host_has() {
    let sources = |scratch: &Scratch| {
        Vec::from_iter(scratch.seen().iter().map(|seen| seen["source"].clone()))
    };
    let kimi = recording(Dialect::Kimi, "SessionStart", "startup|resume");
    for (source, expected) in
        [("clear", vec!["startup"]), ("resume", vec!["resume"]), ("compact", vec![])]
    {
        kimi.fire("claude", "SessionStart", json!({"source": source})).succeeds();
        assert_eq!(sources(&kimi), expected);
    }
    let claude = recording(Dialect::Claude, "SessionStart", "compact");
    for (agent, event, trigger, expected) in [
        ("kiki", "PostCompact", "auto", vec!["compact"]),
        ("kiki", "SessionStart", "", vec![]),
        ("gemini", "PreCompress", "manual", vec!["compact"]),
        ("gemini", "PreCompress", "auto", vec![]),
        ("claude", "PostCompact", "auto", vec![]),
    ] {
        claude.fire(agent, event, json!({"trigger": trigger})).succeeds();
        assert_eq!(sources(&claude), expected, "{agent} {event}");
    }
}

#[test]
fn a_served_tool_has_kikis_name_and_a_matcher_may_use_the_agents() {
    let scratch = Scratch::with("basics");
    let tool = scratch.info("basics")["tools"][0]["name"].as_str().unwrap().to_owned();
    let rule = |matcher| json!([{"event": "PreToolUse", "matcher": matcher, "command": RECORD}]);
    scratch.hooked("native", Dialect::Kimi, rule("^plugin__basics__"), &[]);
    scratch.hooked("foreign", Dialect::Kimi, rule("run_shell_command"), &[]);
    scratch.hooked("negative", Dialect::Kimi, rule("^(?!Bash|plugin__|other_)"), &[]);
    for (agent, prefix) in
        [("kimi", "mcp__plugpen__"), ("gemini", "mcp_plugpen_"), ("opencode", "plugpen_")]
    {
        // The second time, the name comes from the index.
        for _ in 0..2 {
            scratch
                .fire(agent, "PreToolUse", json!({"tool_name": format!("{prefix}basics_{tool}")}))
                .succeeds();
            assert_eq!(sole(&scratch)["tool_name"], format!("plugin__basics__{tool}"));
        }
        scratch
            .fire(agent, "PreToolUse", json!({"tool_name": format!("other_basics_{tool}")}))
            .succeeds();
        assert!(scratch.seen().is_empty());
    }
    scratch.before_shell("gemini", "ls").succeeds();
    assert_eq!(sole(&scratch)["tool_name"], "run_shell_command");
}

#[test]
fn the_payload_names_the_session_and_the_workspace_unless_an_option_does() {
    let scratch = recording(Dialect::Kimi, "Stop", "");
    let runs = |payload: Value| {
        scratch.fire("kimi", "Stop", payload).succeeds();
        scratch.seen().len()
    };
    scratch.run(&["disable", "only", "--scope", "session", "--session", "s2"]).succeeds();
    assert_eq!((runs(json!({})), runs(json!({"session_id": "s2"}))), (1, 0));
    scratch.run(&["disable", "only", "--scope", "workspace"]).succeeds();
    assert_eq!((runs(json!({})), runs(json!({"cwd": scratch.sibling}))), (0, 1));
    assert_eq!(runs(json!({"cwd": scratch.sibling.join("removed")})), 1);

    let mut command = scratch.command(&["hook", "Stop", "--agent", "kimi", "--workspace", "."]);
    crate::support::run(&mut command, json!({"cwd": scratch.sibling}).to_string()).succeeds();
    assert!(scratch.seen().is_empty());
}
