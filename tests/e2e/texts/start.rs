//! System prompts and `sessionStart`.

use serde_json::json;

use super::{install, serve_as, skill};
use crate::support::{Scratch, assert_has, assert_lacks};

fn with_start_text() -> Scratch {
    let scratch = Scratch::new();
    let keys = json!({
        "systemPrompt": " Inline. ",
        "systemPromptPath": "./SYSTEM.md",
        "sessionStart": {"skill": "Intro"},
        "skillInstructions": "Be brief.",
    });
    let intro = skill("type: reference", "Hello$ARGUMENTS.");
    let files = [("SYSTEM.md", "\u{FEFF}From\r\nfile.\r\n"), ("skills/intro/SKILL.md", &intro)];
    install(&scratch, "kit", keys, &files);
    scratch
}

#[test]
fn system_prompts_come_in_the_order_of_install_and_then_session_starts() {
    assert_eq!(Scratch::new().run(&["prompt"]).text(), "");
    let scratch = with_start_text();
    install(&scratch, "also", json!({"systemPrompt": "Second."}), &[]);
    assert_has(
        &scratch.run(&["prompt"]).text(),
        "<!-- From: plugin kit -->\nInline.\n\nFrom\nfile.\n\n<!-- From: plugin also -->\nSecond.\n\n\
         <plugin_session_start plugin=\"kit\" skill=\"intro\">\n<plugin-instructions plugin=\"kit\">\n\
         Be brief.\n</plugin-instructions>\n\nHello.\n</plugin_session_start>",
    );
    scratch.run(&["disable", "kit", "--scope", "workspace"]).succeeds();
    scratch.run(&["prompt"]).says("Second.").never_says("kit");
}

#[test]
fn a_prompt_over_either_budget_is_left_out_and_named() {
    let scratch = Scratch::new();
    let header = "<!-- From: plugin a -->\n".len();
    for (id, bytes) in [
        ("a", 32 << 10),
        ("b", (32 << 10) + 1),
        ("c", 32 << 10),
        ("d", (32 << 10) - 2 * header),
        ("e", 1),
    ] {
        install(&scratch, id, json!({"systemPrompt": id.repeat(bytes)}), &[]);
    }
    let run = scratch.run(&["prompt"]).succeeds();
    for (id, problem) in [
        ("a", None),
        ("b", Some("32 KiB")),
        ("c", Some("64 KiB")),
        ("d", None),
        ("e", Some("64 KiB")),
    ] {
        assert_eq!(run.stdout.contains(&format!("plugin {id} -->")), problem.is_none(), "{id}");
        assert_has(&scratch.info(id)["diagnostics"].to_string(), problem.unwrap_or("[]"));
    }
    assert_has(&run.stderr, "c: systemPrompt: does not fit");
    assert_lacks(&run.stderr, "d:");
}

#[test]
fn the_server_sends_it_unless_the_agents_hook_does() {
    let scratch = with_start_text();
    let text = scratch.run(&["prompt"]).text();
    for (client, options, is_sent) in [
        ("other", &[][..], true),
        ("kimi-code", &[], true),
        ("codex-mcp-client", &["--client", "codex"], true),
        ("kimi-code", &["--client", "kimi"], false),
        ("claude-code", &["--client", "claude"], false),
    ] {
        let result = serve_as(&scratch, client, options).1;
        assert_eq!(result["instructions"].as_str(), is_sent.then_some(&*text), "{options:?}");
    }
    assert!(serve_as(&Scratch::new(), "other", &[]).1.get("instructions").is_none());
}
