//! A memory plugin: seven hooks, a worker, and a timeline that is injected once.

use std::fs;

use serde_json::{Value, json};

use super::{AGENTS, Dialect, shell_call};
use crate::support::{Scratch, assert_has, wait_until};

#[test]
fn a_memory_plugin_works_under_every_agent() {
    let rule = |event: &str, matcher: &str, step: &str| json!({"event": event, "matcher": matcher, "command": format!("sh $KIMI_PLUGIN_ROOT/memory.sh {step}"), "timeout": 60});
    let rules = json!([
        rule("SessionStart", "startup|resume", "start"),
        rule("UserPromptSubmit", "", "inject"),
        rule("PreToolUse", "Read", "recall"),
        rule("PostToolUse", "", "observe"),
        rule("PostToolUseFailure", "", "observe"),
        rule("Stop", "", "summarise"),
        rule("PreCompact", "manual|auto", "compact"),
    ]);
    for agent in AGENTS {
        let scratch = Scratch::new();
        scratch.hooked(
            "memory",
            Dialect::Kimi,
            rules.clone(),
            &[("memory.sh", include_str!("memory.sh"))],
        );
        let fire = |event, payload: Value| {
            scratch.fire(agent, event, payload).never_says("warning").context()
        };
        let remembers = |line: &str| {
            let timeline = || fs::read_to_string(scratch.user_home.join("memory/timeline"));
            wait_until(line, || timeline().is_ok_and(|text| text.contains(line)));
        };

        assert_eq!(fire("SessionStart", json!({"source": "startup"})), "");
        remembers("worker up");
        assert_eq!(scratch.prompted(agent), "Timeline: worker up", "{agent}");
        assert_eq!(scratch.prompted(agent), "");

        let (tool, key) = match agent {
            "kimi" | "kiki" => ("Read", "path"),
            "gemini" => ("read_file", "file_path"),
            "opencode" => ("read", "filePath"),
            _ => ("Read", "file_path"),
        };
        let recalled = fire("PreToolUse", json!({"tool_name": tool, "tool_input": {key: "a.rs"}}));
        assert_eq!(recalled + &scratch.prompted(agent), "Notes on a.rs", "{agent}");

        let mut call = shell_call(agent, "ls");
        call[if agent.starts_with("ki") { "tool_output" } else { "tool_response" }] = "a.rs".into();
        fire("PostToolUse", call);
        remembers("Bash gave a.rs");
        fire("Stop", json!({}));
        remembers("summary of s1");

        fire("PreCompact", json!({"trigger": "manual"}));
        assert_has(&scratch.prompted(agent), "Bash gave a.rs");
        assert_eq!(scratch.prompted(agent), "");
        assert!(scratch.hook_records().iter().all(|record| record["outcome"] == "ok"));
    }
}
