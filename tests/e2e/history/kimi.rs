use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

use super::{Folder, lost, turns};
use crate::support::{run, write};

const SESSION: &str = "sessions/wd_a_0/session_1";
const WIRE: &str = "sessions/wd_a_0/session_1/agents/main/wire.jsonl";
const STATE: &str = "sessions/wd_a_0/session_1/state.json";

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn message(message: Value) -> Value {
    json!({"type": "context.append_message", "message": message, "time": 1_767_323_045_678_u64})
}

fn from(origin: Value, words: &str) -> Value {
    message(json!({"role": "user", "content": [text(words)], "origin": origin}))
}

fn prompt(words: &str) -> Value {
    from(json!({"kind": "user"}), words)
}

fn event(event: Value) -> Value {
    json!({"type": "context.append_loop_event", "event": event})
}

fn reply(words: &str) -> Value {
    event(json!({"type": "content.part", "part": text(words)}))
}

fn undo(count: u64) -> Value {
    json!({"type": "context.undo", "count": count})
}

fn with(rows: &[Value]) -> Folder {
    let folder = Folder::new("kimi-code");
    folder.rows(WIRE, &[&[json!({"type": "metadata", "protocol_version": "1.5"})], rows].concat());
    folder
}

#[test]
fn a_session_has_the_turns_and_an_archive_has_all() {
    let image = json!({"type": "image_url", "imageUrl": {"url": "blobref:image/png;0"}});
    let folder = with(&[
        json!({"type": "turn.prompt", "input": [text("Look")]}),
        message(json!({"role": "user", "content": [text("A skill"), text("Look"), image],
            "origin": {"kind": "user", "skillActivations": [{"skillName": "s"}]}})),
        from(json!({"kind": "injection"}), "Reminder"),
        event(json!({"type": "step.begin"})),
        event(json!({"type": "content.part", "part": {"type": "think", "think": "Hm"}})),
        event(
            json!({"type": "tool.call", "toolCallId": "c", "name": "Read", "args": {"path": "a"}}),
        ),
        event(
            json!({"type": "tool.result", "toolCallId": "c", "result": {"output": [text("A"), image]}}),
        ),
        reply("Seen"),
        message(json!({"role": "assistant", "content": [],
            "toolCalls": [{"id": "d", "function": {"name": "Bash", "arguments": "ls"}}]})),
        message(json!({"role": "tool", "toolCallId": "d", "content": [text("B")]})),
        json!({"type": "context.apply_compaction", "summary": {"content": [text("So far")]}}),
        json!({"type": "context.apply_compaction", "contextSummary": "Since"}),
    ]);
    let session = folder.session(WIRE);
    let expected = [
        "user: Look",
        "assistant: [Historical tool call: Read]\n{\"path\":\"a\"}",
        "assistant: [Historical tool result: Read]\nA",
        "assistant: Seen",
        "assistant: [Historical tool call: Bash]\nls",
        "assistant: [Historical tool result: Bash]\nB",
        "assistant: [Imported historical compaction summary]\nSo far",
        "assistant: [Imported historical compaction summary]\nSince",
    ];
    assert_eq!(turns(&session), expected);
    assert_eq!(session["title"], "Look");
    assert_eq!(session["records"][0]["timestamp"], "2026-01-02T03:04:05.678Z");
    for (code, count) in [
        ("state_rows_not_imported", 2),
        ("duplicate_message_projection", 1),
        ("synthetic_text_not_imported", 2),
        ("attachment_not_imported", 1),
        ("thinking_not_imported", 1),
        ("tool_output_blocks_not_imported", 1),
        ("compaction_state_not_imported", 2),
    ] {
        assert_eq!(lost(&session, code), count, "{code}");
    }
    let archive = turns(&folder.archive(WIRE));
    for turn in [
        "system: Reminder",
        "assistant: Hm",
        "tool: A",
        r#"metadata: {"type":"context.append_loop_event","event":{"type":"step.begin"}}"#,
    ] {
        assert!(archive.contains(&turn.into()), "{turn} is not in {archive:?}");
    }
}

#[test]
fn undo_counts_typed_prompts_and_clear_takes_everything() {
    let folder = with(&[
        prompt("Cleared"),
        reply("0"),
        json!({"type": "context.clear"}),
        undo(1),
        prompt("One"),
        reply("1"),
        from(json!({"kind": "skill_activation", "trigger": "user-slash"}), "Two"),
        from(json!({"kind": "skill_activation", "trigger": "model-tool"}), "No turn"),
        prompt("Three"),
        from(json!({"kind": "cron_job"}), "No turn"),
        undo(2),
        prompt("Four"),
    ]);
    let session = folder.session(WIRE);
    assert_eq!(turns(&session), ["user: One", "assistant: 1", "user: Four"]);
    assert_eq!(session["title"], "One");
    assert_eq!(lost(&session, "reverted_history_not_imported"), 6);
    assert!(turns(&folder.archive(WIRE)).contains(&"user: Cleared".into()));
}

#[test]
fn undo_stops_at_a_summary() {
    let summary = json!({"type": "context.apply_compaction", "summary": "So far"});
    let session = with(&[prompt("One"), summary, prompt("Two"), undo(2)]).session(WIRE);
    let expected = ["user: One", "assistant: [Imported historical compaction summary]\nSo far"];
    assert_eq!(turns(&session), expected);
}

#[test]
fn its_folder_its_state_and_its_log_name_one_session() {
    let folder = with(&[prompt("Hi")]);
    folder.write(STATE, "\u{feff}{\"title\":\"Named\",\"agents\":{\"main\":{},\"agent-0\":{}}}");
    let first = folder.import(SESSION, &[]).succeeds().json();
    assert_eq!(first["title"], "Named");
    assert_eq!(lost(&first, "subagent_history_not_imported"), 1);
    for name in [STATE, WIRE] {
        assert_eq!(folder.import(name, &[]).succeeds().json()["id"], first["id"]);
        let path = folder.path.join(name);
        let alone = ["history", "import", "kimi-code", path.to_str().unwrap(), "-y", "--json"];
        assert_eq!(folder.scratch.run(&alone).succeeds().json()["id"], first["id"]);
    }
    folder.import("sessions", &[]).fails();
}

#[test]
fn without_a_title_in_its_state_the_first_prompt_is_listed() {
    let folder = with(&[from(json!({"kind": "injection"}), "Reminder"), prompt("Hi")]);
    for state in [r#"{"title":"New Session"}"#, "{torn"] {
        folder.write(STATE, state);
        assert_eq!(folder.run("list", &["--json"]).succeeds().json()[0]["title"], "Hi");
    }
}

#[test]
fn the_older_tools_log_is_read_too() {
    let row =
        |kind, payload| json!({"timestamp": 1.5, "message": {"type": kind, "payload": payload}});
    let failure = json!({"is_error": true, "output": "", "message": "Blocked"});
    let folder = Folder::new("kimi-code");
    let rows = [
        row("TurnBegin", json!({"user_input": "Run it"})),
        row("StepBegin", json!({"n": 1})),
        row("ToolCall", json!({"id": "c", "function": {"name": "Shell", "arguments": "ls"}})),
        row("ToolResult", json!({"tool_call_id": "c", "return_value": failure})),
        row("ContentPart", text("I cannot")),
    ];
    folder.rows("old/wire.jsonl", &rows);
    folder.write("old/state.json", r#"{"custom_title":"Named"}"#);
    let session = folder.session("old");
    let expected = [
        "user: Run it",
        "assistant: [Historical tool call: Shell]\nls",
        "assistant: [Historical tool result: Shell]\nBlocked",
        "assistant: I cannot",
    ];
    assert_eq!(turns(&session), expected);
    assert_eq!(session["title"], "Named");
    assert_eq!(session["records"][0]["timestamp"], "1970-01-01T00:00:01.5Z");
}

#[test]
fn the_usual_home_is_imported_without_its_other_files() {
    let scratch = Folder::new("kimi-code").scratch;
    let (usual, chosen) = (scratch.user_home.join(".kimi-code"), scratch.sibling.join("chosen"));
    for (home, variable, words) in
        [(&usual, "".into(), "Usual"), (&chosen, chosen.clone(), "Chosen")]
    {
        write(home.join(WIRE), prompt(words).to_string());
        write(home.join(WIRE.replace("main", "agent-0")), prompt("A subagent's").to_string());
        for other in ["session_index.jsonl", "user-history/a.jsonl", "plugins/a/b.jsonl"] {
            write(home.join(other), "{\"content\":\"x\"}\n");
        }
        let mut command =
            scratch.command(&["history", "import", "kimi-code", "--all", "-y", "--json"]);
        let imported = run(command.env::<_, PathBuf>("KIMI_CODE_HOME", variable), "").succeeds();
        assert_eq!((imported.json().as_array().unwrap().len(), &*imported.stderr), (1, ""));
        assert_eq!(imported.json()[0]["title"], words);
    }
}

#[test]
fn what_is_no_session_is_refused() {
    let mut folder = with(&[prompt("Hi")]);
    folder.rows("other.jsonl", &[json!({"type": "note"})]);
    folder.import("other.jsonl", &["--archive"]).fails().says("agents/main/wire.jsonl");
    folder.format = "codex".into();
    folder.import(WIRE, &[]).fails().says("use the format `kimi-code`");
}

/// What a row adds to a session. A tool's call or result is only its label's start.
fn expected_of(row: &Value) -> Option<String> {
    let (message, event) = (&row["message"], &row["event"]);
    let said = |role: &str, text: &Value| Some(format!("{role}: {}", text.as_str()?));
    let kinds = [event, row, message].map(|it| it["type"].as_str());
    match kinds.into_iter().flatten().next()? {
        "context.append_message" if message["origin"]["kind"] != "injection" => {
            said(message["role"].as_str()?, &message["content"][0]["text"])
        }
        "content.part" => said("assistant", &event["part"]["text"]),
        "TurnBegin" => said("user", &message["payload"]["user_input"]),
        "ContentPart" => said("assistant", &message["payload"]["text"]),
        "tool.call" | "ToolCall" => Some("assistant: [Historical tool call".into()),
        "tool.result" | "ToolResult" => Some("assistant: [Historical tool result".into()),
        "context.apply_compaction" => Some(format!(
            "assistant: [Imported historical compaction summary]\n{}",
            row["summary"].as_str()?.trim()
        )),
        _ => None,
    }
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_log_has_the_turns_of_its_rows() {
    let mut folder = Folder::new("kimi-code");
    folder.path = PathBuf::from(env::var_os("PLUGPEN_CORPUS").unwrap()).join("history/kimi-code");
    let listed = folder.run("list", &["--json"]).succeeds().json();
    assert_eq!(listed.as_array().unwrap().len(), fs::read_dir(&folder.path).unwrap().count());
    for name in listed.as_array().unwrap().iter().map(|it| it["externalId"].as_str().unwrap()) {
        let text = fs::read_to_string(folder.path.join(name)).unwrap();
        let expected: Vec<_> =
            text.lines().filter_map(|it| expected_of(&serde_json::from_str(it).unwrap())).collect();
        let found = turns(&folder.session(name));
        assert_eq!(found.len(), expected.len(), "{name}");
        for (found, expected) in found.iter().zip(&expected) {
            let is_tool = expected.contains("[Historical tool") && found.starts_with(expected);
            assert!(is_tool || found == expected, "{name} has {found:?} for {expected:?}");
        }
        let copies = text.matches(r#""type":"turn.prompt""#).count();
        assert_eq!(turns(&folder.archive(name)).len(), text.lines().count() - copies, "{name}");
    }
}
