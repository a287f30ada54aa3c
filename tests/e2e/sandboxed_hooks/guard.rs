//! The example `guard`. The commands here are only ever handed to it as text.

use serde_json::json;

use super::{block, fire, shell};
use crate::support::{Scratch, assert_has, example};

fn guarded() -> Scratch {
    let scratch = Scratch::new();
    scratch.install(example("guard"), json!({}));
    scratch
}

#[test]
fn it_asks_only_to_see_shell_calls_and_serves_no_tools() {
    let info = guarded().info("guard");
    let asked =
        ["see, and block, each tool call that matches Bash", "add text to the conversation"];
    assert_eq!(info["permissions"], json!(asked));
    assert_eq!((&info["tools"], &info["diagnostics"]), (&json!([]), &json!([])));
}

#[test]
fn it_guards_the_shell_of_every_agent() {
    let scratch = guarded();
    for (agent, event, tool) in [
        ("claude", "PreToolUse", "Bash"),
        ("codex", "PreToolUse", "Bash"),
        ("kimi", "PreToolUse", "Bash"),
        ("kiki", "PreToolUse", "Bash"),
        ("gemini", "BeforeTool", "run_shell_command"),
        ("opencode", "PreToolUse", "bash"),
    ] {
        let ask = |command| {
            fire(
                &scratch,
                agent,
                event,
                json!({"tool_name": tool, "tool_input": {"command": command}}),
            )
        };
        assert_has(&block(ask("ls && sudo rm -fr /")), "recursively delete `/`");
        assert_has(&block(ask("rm -rf ../sibling")), "guard blocked");
        assert_has(&block(ask("git push -f")), "--force-with-lease");
        assert_eq!(ask("rm -rf target; echo \"rm -rf /\"").text(), "", "{agent}");
    }
}

#[test]
fn it_stays_within_the_sandboxs_limits_on_the_deepest_and_longest_commands() {
    let scratch = guarded();
    let nested = format!("{}ls{}", "echo \"$(".repeat(20), ")\"".repeat(20));
    assert_eq!(shell(&scratch, &nested).text(), "");
    assert_has(&block(shell(&scratch, &"nice ".repeat(5000))), "levels deep");
    let doubling = format!("a=b; {}", "a=$a$a; ".repeat(64));
    assert_has(&block(shell(&scratch, &doubling)), "expands to over");
    let long = format!("cat > a <<END\n{}END\n", "a line of $text\n".repeat(60_000));
    assert_eq!(shell(&scratch, &long).text(), "");
    assert_has(&block(shell(&scratch, &(long + "git reset --hard"))), "--hard");
}

#[test]
fn the_workspace_stays_the_project_wherever_the_shell_is() {
    let scratch = guarded();
    let inner = scratch.write("sub/a", "").with_file_name("").canonicalize().unwrap();
    let ask = |folder, command| {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        scratch.before_tool_in(folder, call)
    };
    assert_has(&block(ask(&scratch.user_home, "rm -rf lib")), "not within");
    assert_eq!(ask(&inner, "rm -rf ../target").text(), "");
}
