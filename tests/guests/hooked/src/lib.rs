//! Hooks beside a tool. A prompt, or a shell command, says what the hook that sees it does.

use plugpen_sdk::hooks::{PreToolUse, SessionStart, Stop, UserPromptSubmit, Verdict};
use plugpen_sdk::serde_json::Value;
use plugpen_sdk::{Result, RevealedSecret, bail, export, hook, schemars, serde, settings, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(crate = "plugpen_sdk::serde")]
struct Settings {
    token: Option<RevealedSecret>,
}

fn obey(order: &str) -> Result<Verdict> {
    let (verb, text) = order.split_once(' ').unwrap_or((order, ""));
    Ok(match verb {
        "block" => Verdict::block(text),
        "context" => Verdict::add_context(text),
        "flood" => Verdict::add_context("é".repeat(1 << 20)),
        "read" => Verdict::add_context(std::fs::read_to_string(text)?),
        "secret" => match settings::<Settings>()?.token {
            Some(token) => Verdict::block(format_args!("it is {}!", token.expose())),
            None => bail!("no secret"),
        },
        "print" => {
            println!("{text}");
            Verdict::Proceed
        }
        "error" => bail!("{text}"),
        "panic" => panic!("{text}"),
        "spin" => loop {
            std::hint::black_box(text);
        },
        _ => Verdict::Proceed,
    })
}

#[hook(PreToolUse, matcher = "Bash")]
fn shell(call: PreToolUse) -> Result<Verdict> {
    obey(call.tool_input["command"].as_str().unwrap_or_default())
}

#[hook(PreToolUse, matcher = "Read")]
fn show(payload: Value) -> Verdict {
    Verdict::block(payload)
}

#[hook(UserPromptSubmit)]
fn prompt(event: UserPromptSubmit) -> Result<Verdict> {
    obey(&event.prompt)
}

#[hook(SessionStart)]
fn greet(event: SessionStart) -> Verdict {
    Verdict::add_context(format_args!("hello, {}", event.agent))
}

#[hook(Stop)]
fn never_stop(_: Stop) -> Verdict {
    Verdict::block("keep going")
}

/// Read a file.
#[tool]
fn read(path: String) -> Result<String> {
    Ok(std::fs::read_to_string(path)?)
}

export!(read; hooks = shell, show, prompt, greet, never_stop; settings = Settings);
