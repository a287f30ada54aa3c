//! Start-up text, for the agents that get it through a hook.

use serde_json::json;

use crate::support::{Scratch, assert_has, assert_lacks};

fn install(scratch: &Scratch, id: &str, text: &str) {
    let manifest = json!({"name": id, "systemPrompt": text}).to_string();
    scratch
        .install_from(&scratch.files(id, &[("kimi.plugin.json", &manifest)]), &["--enable"])
        .succeeds();
}

/// What the start of a session and its first prompt bring.
fn start(scratch: &Scratch, agent: &str, source: &str) -> [String; 2] {
    [
        scratch.fire(agent, "SessionStart", json!({"source": source})).context(),
        scratch.prompted(agent),
    ]
}

#[test]
fn it_comes_once_on_the_event_that_the_agent_shows_and_again_when_the_model_has_lost_it() {
    for (agent, event) in [("claude", 0), ("kimi", 1), ("kiki", 1)] {
        let scratch = Scratch::new();
        install(&scratch, "style", "Be brief.");
        let mut once = [String::new(), String::new()];
        once[event] = scratch.run(&["prompt"]).text();
        assert_has(&once[event], "Be brief.");

        assert_eq!(start(&scratch, agent, "startup"), once);
        assert_eq!(scratch.prompted(agent), "");
        assert_eq!(start(&scratch, agent, "resume"), ["", ""]);
        assert_eq!(start(&scratch, agent, "clear"), once);
        assert_eq!(
            scratch.fire(agent, "UserPromptSubmit", json!({"session_id": "s2"})).context(),
            once[event]
        );

        scratch.fire(agent, "PreCompact", json!({"trigger": "auto"})).succeeds();
        let mut after = String::new();
        if agent == "claude" {
            after = scratch.fire(agent, "SessionStart", json!({"source": "compact"})).context();
        }
        scratch.fire(agent, "PostCompact", json!({"trigger": "auto"})).succeeds();
        assert_eq!(after + &scratch.prompted(agent), once[event]);
    }
}

#[test]
fn agents_that_show_the_servers_instructions_do_not_get_it_twice() {
    let scratch = Scratch::new();
    install(&scratch, "style", "Be brief.");
    for agent in ["codex", "gemini", "opencode"] {
        assert_eq!(start(&scratch, agent, "startup"), ["", ""]);
    }
}

#[test]
fn it_comes_again_only_if_it_has_changed() {
    let scratch = Scratch::new();
    install(&scratch, "style", "Be brief.");
    start(&scratch, "kimi", "startup");
    scratch.run(&["reload"]).succeeds();
    assert_eq!(scratch.prompted("kimi"), "");

    install(&scratch, "style", "Be thorough.");
    let changed = scratch.prompted("kimi");
    assert_has(&changed, "replaces");
    assert_has(&changed, "Be thorough.");
    scratch.run(&["disable", "style"]).succeeds();
    assert_has(&scratch.prompted("kimi"), "no longer apply");
    assert_eq!(scratch.prompted("kimi"), "");
}

#[test]
fn claude_code_gets_a_long_text_whole_in_parts_that_it_does_not_cut() {
    let scratch = Scratch::new();
    let lines: Vec<_> = (0..1500).map(|number| format!("Rule {number:04} 规则.")).collect();
    install(&scratch, "style", &lines.join("\n"));
    let mut parts = start(&scratch, "claude", "startup").to_vec();
    parts.push(scratch.before_shell("claude", "ls").context());
    assert!(parts.iter().all(|part| (1..=10_000).contains(&part.encode_utf16().count())));
    assert_lacks(&parts[2], "continued");
    let all = parts.join("\n");
    assert_eq!(all.lines().filter(|line| line.starts_with("Rule")).collect::<Vec<_>>(), lines);
}
