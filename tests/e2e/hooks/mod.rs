//! `plugpen hook`, with command hooks written in shell.

mod answers;
mod commands;
mod failures;
mod guard;
mod memory;
mod payloads;
mod start_up;
mod values;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, run};

const AGENTS: [&str; 6] = ["kimi", "kiki", "claude", "codex", "gemini", "opencode"];
/// Saves the payload where [`Scratch::seen`] finds it.
const RECORD: &str = r#"cat > "$HOME/seen.$$""#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Dialect {
    Kimi,
    Claude,
}

impl Scratch {
    /// Installs and turns on a plugin with `rules`, which are in Kimi's shape for either dialect.
    #[track_caller]
    fn hooked(&self, id: &str, dialect: Dialect, rules: Value, files: &[(&str, &str)]) {
        let (path, manifest) = match dialect {
            Dialect::Kimi => ("kimi.plugin.json", json!({"name": id, "hooks": rules})),
            Dialect::Claude => {
                let mut events = serde_json::Map::new();
                for mut rule in
                    rules.as_array().unwrap().iter().map(|rule| rule.as_object().unwrap().clone())
                {
                    let event = rule.remove("event").unwrap().as_str().unwrap().to_owned();
                    let group = json!({"matcher": rule.remove("matcher"), "hooks": [rule]});
                    events.entry(event).or_insert(json!([])).as_array_mut().unwrap().push(group);
                }
                (".claude-plugin/plugin.json", json!({"name": id, "hooks": events}))
            }
        };
        let folder = self.files(id, &[files, &[(path, &manifest.to_string())]].concat());
        self.install_from(&folder, &["--trust", "--enable"]).succeeds().never_says("warning");
    }

    #[track_caller]
    fn with_hook(dialect: Dialect, event: &str, command: &str) -> Self {
        let scratch = Self::new();
        scratch.hooked("only", dialect, json!([{"event": event, "command": command}]), &[]);
        scratch
    }

    /// Reports an event, in the session `s1` and the workspace unless `payload` says otherwise.
    fn fire(&self, agent: &str, event: &str, payload: Value) -> Run {
        let mut whole =
            json!({"hook_event_name": event, "session_id": "s1", "cwd": self.workspace});
        whole.as_object_mut().unwrap().extend(payload.as_object().unwrap().clone());
        run(&mut self.command(&["hook", event, "--agent", agent]), whole.to_string())
    }

    /// Reports a tool call as Claude Code does when its shell is in `folder`.
    pub fn before_tool_in(&self, folder: &Path, mut call: Value) -> Run {
        call["cwd"] = json!(folder);
        let mut command = self.command(&["hook", "PreToolUse", "--agent", "claude"]);
        run(command.env("CLAUDE_PROJECT_DIR", &self.workspace), call.to_string())
    }

    /// Reports that the agent is about to run a shell command.
    fn before_shell(&self, agent: &str, line: &str) -> Run {
        self.fire(agent, "PreToolUse", shell_call(agent, line))
    }

    /// The context that a prompt brings.
    #[track_caller]
    fn prompted(&self, agent: &str) -> String {
        let prompt = match agent {
            "kimi" | "kiki" => json!([{"type": "text", "text": "hello"}]),
            _ => json!("hello"),
        };
        self.fire(agent, "UserPromptSubmit", json!({"prompt": prompt})).context()
    }

    /// The payloads that [`RECORD`] has saved since the last time, in no order.
    fn seen(&self) -> Vec<Value> {
        let files = fs::read_dir(&self.user_home).unwrap().map(|entry| entry.unwrap().path());
        let take = |path| {
            let payload = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            fs::remove_file(&path).unwrap();
            payload
        };
        files.filter(|path| path.file_stem().unwrap() == "seen").map(take).collect()
    }

    fn hook_records(&self) -> Vec<Value> {
        let lines = self.run(&["audit", "--json"]).text();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Run {
    /// The text for the model in an answer that blocks nothing.
    #[track_caller]
    fn context(self) -> String {
        let printed = self.text();
        match serde_json::from_str::<Value>(&printed) {
            Ok(answer) => {
                answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("").into()
            }
            Err(_) => printed,
        }
    }
}

fn shell_call(agent: &str, line: &str) -> Value {
    let tool = match agent {
        "gemini" => "run_shell_command",
        "opencode" => "bash",
        _ => "Bash",
    };
    json!({"tool_name": tool, "tool_input": {"command": line}})
}

/// A command that prints `answer`.
fn printing(answer: Value) -> String {
    format!("printf %s '{answer}'")
}
