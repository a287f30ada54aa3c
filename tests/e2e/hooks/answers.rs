//! What each agent is told of a hook's answer.

use serde_json::{Value, json};

use super::{AGENTS, Dialect, printing, shell_call};
use crate::support::Scratch;

fn specific(keys: Value) -> String {
    printing(json!({"hookSpecificOutput": keys}))
}

#[test]
fn every_way_to_block_a_call_works_under_every_agent() {
    for dialect in [Dialect::Kimi, Dialect::Claude] {
        for block in [
            "echo not that >&2; exit 2".to_owned(),
            specific(json!({"permissionDecision": "deny", "permissionDecisionReason": "not that"})),
            printing(json!({"decision": "block", "reason": "not that"})),
        ] {
            let command = format!("if grep -q forbidden; then {block}; fi");
            let scratch = Scratch::with_hook(dialect, "PreToolUse", &command);
            for agent in AGENTS {
                assert_eq!(
                    scratch.before_shell(agent, "forbidden").exits(2).printed(),
                    "not that\n"
                );
                assert_eq!(scratch.before_shell(agent, "ls").succeeds().printed(), "");
            }
            assert_eq!(scratch.hook_records()[0]["blocked"], true);
        }
    }
}

#[test]
fn a_block_after_a_tool_is_feedback_only_where_the_hooks_own_host_has_that() {
    let command = "echo fix the lint >&2; exit 2";
    let after =
        |scratch: &Scratch, agent| scratch.fire(agent, "PostToolUse", shell_call(agent, "ls"));
    let claude = Scratch::with_hook(Dialect::Claude, "PostToolUse", command);
    after(&claude, "claude").exits(2).says("fix the lint");
    assert_eq!(after(&claude, "gemini").context(), "fix the lint");
    assert_eq!(after(&claude, "kimi").context(), "");
    assert_eq!(claude.prompted("kimi"), "fix the lint");

    let kimi = Scratch::with_hook(Dialect::Kimi, "PostToolUse", command);
    assert_eq!(after(&kimi, "claude").succeeds().printed(), "");
}

#[test]
fn plain_output_is_context_only_where_the_hooks_own_host_shows_it() {
    for (dialect, event, expected) in [
        (Dialect::Kimi, "UserPromptSubmit", "words"),
        (Dialect::Kimi, "SessionStart", ""),
        (Dialect::Claude, "UserPromptSubmit", "words"),
        (Dialect::Claude, "SessionStart", "words"),
        (Dialect::Claude, "PreToolUse", ""),
    ] {
        let scratch = Scratch::with_hook(dialect, event, "echo words");
        for agent in AGENTS {
            let all = scratch.fire(agent, "SessionStart", json!({"source": "startup"})).context()
                + &scratch.before_shell(agent, "ls").context()
                + &scratch.prompted(agent);
            assert_eq!(all, expected, "{dialect:?} {event} {agent}");
        }
    }
}

#[test]
fn context_that_an_agent_would_drop_comes_once_with_its_next_event_in_that_session() {
    let scratch = Scratch::with_hook(
        Dialect::Claude,
        "PreToolUse",
        &specific(json!({"additionalContext": "note"})),
    );
    for agent in AGENTS {
        let is_shown = matches!(agent, "claude" | "codex");
        assert_eq!(scratch.before_shell(agent, "ls").context() == "note", is_shown, "{agent}");
        assert_eq!(
            scratch.fire(agent, "UserPromptSubmit", json!({"session_id": "s2"})).context(),
            ""
        );
        assert_eq!(scratch.fire(agent, "PostToolUse", json!({"agent_id": "child"})).context(), "");
        assert_eq!(scratch.prompted(agent) == "note", !is_shown, "{agent}");
        assert_eq!(scratch.prompted(agent), "");
    }
}

#[test]
fn an_answer_names_the_event_as_the_agent_does_and_text_never_becomes_an_answer() {
    let text = r#"{"decision":"block"}"#;
    let scratch =
        Scratch::with_hook(Dialect::Kimi, "UserPromptSubmit", &printing(json!({"message": text})));
    for (agent, name) in
        [("gemini", "BeforeAgent"), ("codex", "UserPromptSubmit"), ("kiki", "UserPromptSubmit")]
    {
        let expected =
            json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}});
        assert_eq!(scratch.fire(agent, "UserPromptSubmit", json!({})).succeeds().json(), expected);
    }
}

#[test]
fn new_arguments_reach_each_agent_under_its_own_names() {
    let rewrite =
        specific(json!({"permissionDecision": "allow", "updatedInput": {"file_path": "/b"}}));
    let scratch = Scratch::with_hook(Dialect::Claude, "PreToolUse", &rewrite);
    for (agent, tool, key, place, approves) in [
        ("kimi", "Read", "path", "updatedInput", true),
        ("claude", "Read", "file_path", "updatedInput", true),
        ("gemini", "read_file", "file_path", "tool_input", false),
        ("opencode", "read", "filePath", "updatedInput", false),
    ] {
        let answer = scratch.fire(
            agent,
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": {key: "/a"}}),
        );
        let answer = &answer.succeeds().json()["hookSpecificOutput"];
        assert_eq!(answer[place], json!({key: "/b"}), "{agent}");
        assert_eq!(answer["permissionDecision"] == "allow", approves, "{agent}");
    }
    assert_eq!(scratch.before_shell("kiki", "ls").text(), "");
}

#[test]
fn only_claude_codes_hooks_approve_and_the_most_careful_word_wins() {
    let scratch = Scratch::new();
    let mut count = 0;
    let mut add = |dialect, word: &str| {
        count += 1;
        let rules = json!([{"event": "PreToolUse", "command": specific(json!({"permissionDecision": word}))}]);
        scratch.hooked(&format!("p{count}"), dialect, rules, &[]);
        scratch.before_shell("claude", "ls")
    };
    assert_eq!(add(Dialect::Kimi, "allow").text(), "");
    for (word, expected) in [("allow", "allow"), ("ask", "ask"), ("allow", "ask")] {
        assert_eq!(
            add(Dialect::Claude, word).json()["hookSpecificOutput"]["permissionDecision"],
            expected
        );
        assert_eq!(scratch.before_shell("codex", "ls").text(), "");
    }
    add(Dialect::Kimi, "deny").exits(2).says("plugin p5").never_says("allow");
}

#[test]
fn a_permission_request_is_answered_in_json() {
    for (decision, key, value) in [
        (json!({"behavior": "allow"}), "behavior", "allow"),
        (json!({"behavior": "deny", "message": "no"}), "message", "no"),
    ] {
        let scratch = Scratch::with_hook(
            Dialect::Claude,
            "PermissionRequest",
            &specific(json!({"decision": decision})),
        );
        for agent in ["claude", "codex"] {
            let answer =
                scratch.fire(agent, "PermissionRequest", shell_call(agent, "ls")).succeeds().json();
            assert_eq!(answer["hookSpecificOutput"]["decision"][key], value);
        }
        assert_eq!(scratch.fire("kimi", "PermissionRequest", shell_call("kimi", "ls")).text(), "");
    }
}

#[test]
fn a_halt_becomes_a_block_where_the_agent_has_none() {
    let halt = json!({"systemMessage": "see", "continue": false, "stopReason": "enough"});
    let scratch = Scratch::with_hook(Dialect::Claude, "PreToolUse", &printing(halt.clone()));
    assert_eq!(scratch.before_shell("claude", "ls").succeeds().json(), halt);
    scratch.before_shell("kimi", "ls").exits(2).says("enough");
}

#[test]
fn a_kimi_hook_keeps_an_agent_working_only_once_in_a_turn() {
    let scratch = Scratch::with_hook(Dialect::Kimi, "Stop", "echo go on >&2; exit 2");
    scratch.fire("claude", "Stop", json!({"stop_hook_active": false})).exits(2).says("go on");
    scratch.fire("claude", "Stop", json!({"stop_hook_active": true})).succeeds();
}

#[test]
fn context_for_a_blocked_prompt_is_dropped() {
    let scratch = Scratch::new();
    let rule = |command| json!({"event": "UserPromptSubmit", "command": command});
    let rules = [rule("grep -o 'topic [a-z]*'"), rule("! grep -q forbidden || exit 2")];
    scratch.hooked("only", Dialect::Claude, json!(rules), &[]);
    let prompt = |text| scratch.fire("claude", "UserPromptSubmit", json!({"prompt": text}));
    prompt("topic forbidden").exits(2);
    assert_eq!(prompt("topic allowed").context(), "topic allowed");
}
