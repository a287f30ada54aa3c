//! `plugpen hook` and a Node hook script, as whole processes, and through a shell as most
//! agents start them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::options::Options;
use crate::programs::{Programs, describe, output_of, plain_command};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const GUARD: &str = "plugins-examples/guard";

const RUNS_PER_ROUND: u32 = 10;
const OTHER_PLUGINS: usize = 200;
const BLOCKED: i32 = 2;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let commands = [
        programs.plugpen(&["hook", "PreToolUse", "--agent", "claude"]),
        programs.node_server("hook.js"),
    ];
    let (mut in_shell, mut alone) = (commands.each_ref().map(through_shell), commands);
    let event = |tool: &str, input: Value| {
        let (folder, event) = (programs.workspace(), "PreToolUse");
        json!({"hook_event_name": event, "session_id": "bench", "cwd": folder, "tool_name": tool, "tool_input": input})
            .to_string()
    };
    let cases = [
        ("No matching rule", event("Read", json!({"file_path": "src/main.rs"})), 15.0),
        ("The guard's Wasm hook", event("Bash", json!({"command": "cargo test"})), 10.0),
    ];
    let mut rows = Vec::new();
    for others in [0, OTHER_PLUGINS] {
        (0..others).try_for_each(|number| install_other(programs, number))?;
        for (way, contenders) in [("alone", &mut alone), ("through a shell", &mut in_shell)] {
            // A contender that let everything through would be quick too.
            for contender in contenders.iter_mut() {
                answer(contender, &event("Bash", json!({"command": "rm -rf /"})), BLOCKED)?;
            }
            for (label, event, times_faster) in &cases {
                let times = medians(contenders.len(), |index| {
                    let start = Instant::now();
                    (0..RUNS_PER_ROUND)
                        .try_for_each(|_| answer(&mut contenders[index], event, 0))?;
                    Ok((start.elapsed() / RUNS_PER_ROUND).as_secs_f64())
                })?;
                let label = format!("{label}, {way}, with {others} other plugins, ms");
                rows.push(Row::new(label, &times, MILLISECONDS).at_most(1.0 / times_faster));
            }
        }
    }
    Ok(rows)
}

/// A plugin with a rule of its own on the same event, which fits neither call.
fn install_other(programs: &Programs, number: usize) -> Result<()> {
    let hook = json!({"event": "PreToolUse", "matcher": format!("mcp__other{number}__.*"), "command": "exit 2"});
    let manifest = json!({"name": format!("other{number}"), "hooks": [hook]});
    let package = programs.workspace().join(format!("other{number}"));
    fs::create_dir(&package)?;
    fs::write(package.join("kimi.plugin.json"), manifest.to_string())?;
    output_of(programs.plugpen(&["install", "--trust", "--enable"]).arg(package)).map(drop)
}

fn through_shell(command: &Command) -> Command {
    let mut shell = plain_command("/bin/sh");
    shell.args(["-c", r#""$0" "$@""#]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

fn answer(command: &mut Command, event: &str, expected: i32) -> Result<()> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    child.stdin.take().context("it has no standard input")?.write_all(event.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(
        output.status.code() == Some(expected) && output.stderr.is_empty() == (expected == 0),
        "{} ended with {} on {event}:\n{}",
        describe(command),
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
