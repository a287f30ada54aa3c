use serde_json::{Value, json};

use super::reading::{assert_survives_saving, listed, losses, samples, values};
use super::{Folder, lost, turns};
use crate::support::{run, write};

const TIME: &str = "2026-01-02T03:04:05.000Z";
const SUMMARY: &str = "assistant: [Imported historical compaction summary]\n";

fn header() -> Value {
    json!({ "type": "session", "version": 3, "id": "s", "cwd": "/project", "timestamp": TIME })
}

fn entry(id: &str, parent: Option<&str>, message: Value) -> Value {
    json!({ "type": "message", "id": id, "parentId": parent, "timestamp": TIME, "message": message })
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({ "role": role, "content": content.into() })
}

fn opening(prompt: &str) -> String {
    format!("{}\n{}\n", header(), entry("a", None, said("user", prompt)))
}

#[test]
fn only_the_branch_of_the_last_entry_is_imported() {
    let folder = Folder::new("pi");
    let mut rows = vec![
        header(),
        entry("a", None, said("user", "Abandoned")),
        entry("b", None, said("user", "Again")),
        entry("c", Some("b"), said("assistant", "Kept")),
        entry("d", Some("b"), said("assistant", "Left")),
        json!({ "type": "label", "id": "e", "parentId": "c" }),
    ];
    folder.rows("a.jsonl", &rows);
    let shown = folder.archive("a.jsonl");
    assert_eq!(turns(&shown), ["user: Again", "assistant: Kept"]);
    let counts = ["inactive_pi_branch 2", "pi_entry_not_imported 1", "state_rows_not_imported 1"];
    assert_eq!(losses(&shown), counts);
    assert_eq!(shown["title"], "Again");
    assert_eq!(shown["records"][0]["timestamp"], TIME);

    rows.insert(2, json!({ "type": "session_info", "id": "n", "parentId": "a", "name": "Named" }));
    folder.rows("named.jsonl", &rows);
    assert_eq!(folder.session("named.jsonl")["title"], "Named");
}

#[test]
fn each_block_is_kept_or_counted_and_a_private_command_is_never_kept() {
    let folder = Folder::new("pi");
    let call =
        json!({ "type": "toolCall", "id": "c1", "name": "read", "arguments": { "path": "a" } });
    let messages = [
        said("user", json!([{ "type": "image", "mimeType": "image/png" }, { "type": "video" }])),
        said("assistant", json!([{ "type": "thinking", "thinking": "Hm" }, call])),
        json!({ "role": "toolResult", "toolName": "read", "toolCallId": "c1", "details": {},
            "content": [{ "type": "text", "text": "one" }, { "type": "text", "text": "two" }] }),
        json!({ "role": "bashExecution", "command": "env", "output": "KEY=1", "excludeFromContext": true }),
        said("assistant", json!([])),
        said("assistant", 7),
    ];
    // Version 1, which has no ids.
    let mut rows = vec![
        json!({ "type": "session", "id": "s", "cwd": "/", "timestamp": TIME, "branchedFrom": "b" }),
    ];
    rows.extend(messages.map(|message| json!({ "type": "message", "message": message })));
    rows.push(json!({ "type": "compaction", "summary": "So far" }));
    folder.rows("a.jsonl", &rows);
    let shown = folder.archive("a.jsonl");
    let (image, summary) =
        ("metadata: [Attachment not imported: image/png]", format!("{SUMMARY}So far"));
    assert_eq!(
        turns(&shown),
        [image, r#"tool_call: {"path":"a"}"#, "tool: one", "tool: two", &summary]
    );
    assert_eq!(shown["records"][3]["toolCallId"], "c1");
    assert_eq!(
        losses(&shown),
        [
            "attachment_not_imported 1",
            "compaction_state_not_imported 1",
            "empty_message_not_imported 1",
            "inherited_history_not_loaded 1",
            "pi_message_not_imported 1",
            "state_rows_not_imported 1",
            "thinking_not_imported 1",
            "tool_details_not_imported 1",
            "unknown_block 1",
            "unknown_content 1",
        ]
    );
    assert!(!folder.session("a.jsonl").to_string().contains("KEY=1"));
}

#[test]
fn a_session_follows_the_edits_of_its_branch_and_an_archive_keeps_what_was_said() {
    let folder = Folder::new("pi");
    let edit = |id, parent, target, replacement| json!({ "type": "context_edit", "id": id, "parentId": parent, "targetId": target, "replacement": replacement });
    let rows = [
        header(),
        entry("a", None, said("user", "Private")),
        entry("b", Some("a"), said("assistant", "Long")),
        edit("c", "b", "a", Value::Null),
        edit("d", "c", "b", Value::Null),
        edit("e", "d", "b", json!({ "content": "Short" })),
        edit("left", "e", "b", Value::Null),
        entry("f", Some("e"), said("user", "Next")),
    ];
    folder.rows("a.jsonl", &rows);
    let shown = folder.session("a.jsonl");
    assert_eq!(turns(&shown), ["assistant: Short", "user: Next"]);
    assert_eq!(lost(&shown, "pi_context_edited"), 2);
    assert!(!shown.to_string().contains("Private"));
    assert_eq!(
        turns(&folder.archive("a.jsonl")),
        ["user: Private", "assistant: Long", "user: Next"]
    );
}

#[test]
fn version_two_and_a_title_ahead_of_the_header_are_read() {
    let folder = Folder::new("pi");
    let text = opening("Hello").replace(r#""version":3"#, r#""version":2"#);
    folder.write("a.jsonl", format!("{}\n{text}", json!({ "type": "title", "title": "Fork" })));
    assert_eq!(listed(&folder), ["a.jsonl: Fork"]);
    let shown = folder.session("a.jsonl");
    assert_eq!(turns(&shown), ["user: Hello"]);
    assert_eq!(shown["title"], "Fork");
}

#[test]
fn only_the_last_line_may_be_torn() {
    let folder = Folder::new("pi");
    let torn = opening("Hello") + r#"{"type":"mess"#;
    folder.write("live.jsonl", &torn);
    let shown = folder.session("live.jsonl");
    assert_eq!((turns(&shown), lost(&shown, "bad_jsonl")), (vec!["user: Hello".into()], 1));
    folder.write("bad.jsonl", format!("{torn}\n{}", entry("b", Some("a"), said("user", "More"))));
    folder.import("bad.jsonl", &[]).fails().says("line 3 is not a JSON object");
}

#[test]
fn broken_links_and_headers_are_refused_by_line() {
    let folder = Folder::new("pi");
    let row = |id, parent| entry(id, parent, said("user", "Hello"));
    for (rows, cause) in [
        (vec![header(), row("a", Some("gone"))], "line 2 has no `parentId`"),
        (vec![header(), row("a", Some("a"))], "line 2 has no `parentId`"),
        (vec![header(), row("a", Some("b")), row("b", Some("a"))], "line 2 has no `parentId`"),
        (vec![header(), row("a", None), row("a", Some("a"))], "line 3 repeats the `id`"),
        (vec![header(), row("", None)], "line 2 has no `id`"),
        (vec![header(), row("a", None), header()], "line 3 starts a second session"),
        (vec![row("a", None)], "line 1 comes before any `session` header"),
        (vec![json!({ "type": "session", "id": "s" })], "line 1 has no `cwd`"),
    ] {
        folder.rows("a.jsonl", &rows);
        folder.import("a.jsonl", &[]).fails().says(cause);
    }
    folder.write("a.jsonl", opening("Hello").replace(r#""version":3"#, r#""version":4"#));
    folder.import("a.jsonl", &[]).fails().says("a version other than 1 to 3");
}

#[test]
fn it_may_be_saved_in_any_way() {
    assert_survives_saving(&Folder::new("pi"), "a.jsonl", &opening("PROMPT"));
}

#[test]
fn the_usual_folder_follows_the_variables_and_other_files_fail_nothing() {
    let Folder { scratch, .. } = Folder::new("pi");
    for (variable, value, sessions) in [
        ("PI_CODING_AGENT_DIR", "", ".pi/agent/sessions"),
        ("PI_CODING_AGENT_DIR", "~/agent", "agent/sessions"),
        ("PI_CODING_AGENT_SESSION_DIR", "~/kept", "kept"),
    ] {
        let path = scratch.user_home.join(sessions);
        write(path.join("--project--/a.jsonl"), opening(sessions));
        write(path.join("log.jsonl"), "{\"level\":\"info\"}\n");
        write(path.join("node_modules/x/a.jsonl"), "{\n{\n");
        let mut command = scratch.command(&["history", "import", "pi", "--all", "--yes", "--json"]);
        let imported = run(command.env(variable, value), "").succeeds().json();
        assert_eq!(imported[0]["title"], sessions);
    }
}

/// The turns of a row that is on the live branch.
fn expected(row: &Value) -> Vec<String> {
    let role = match row["message"]["role"].as_str() {
        Some("toolResult") => "tool",
        Some(role @ ("user" | "assistant")) => role,
        _ => return Vec::from_iter(row["summary"].as_str().map(|it| format!("{SUMMARY}{it}"))),
    };
    let turn = |block: &Value| match (block["type"].as_str().unwrap(), block["text"].as_str()) {
        ("text", Some(text)) if role == "tool" || !text.trim().is_empty() => {
            Some(format!("{role}: {text}"))
        }
        ("toolCall", _) => Some(format!("tool_call: {}", block["arguments"])),
        ("image", _) => Some("metadata: [Attachment not imported: image/png]".into()),
        _ => None,
    };
    let content = &row["message"]["content"];
    let blocks =
        content.as_array().cloned().unwrap_or(vec![json!({ "type": "text", "text": content })]);
    blocks.iter().filter_map(turn).collect()
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_sample_imports_but_the_one_with_a_bad_line() {
    let names = [
        "v1-before-compaction.jsonl",
        "v3-bad-line.jsonl",
        "v3-basic.jsonl",
        "v3-compaction.jsonl",
        "v3-tool-calls.jsonl",
    ];
    let folder = samples("pi", &names);
    folder.import(names[1], &[]).fails().says("line 4 is not a JSON object");
    // None of them has a second branch.
    for name in names.into_iter().filter(|name| *name != names[1]) {
        let (rows, shown) = (values(&folder, name), folder.archive(name));
        assert!(turns(&shown) == rows.iter().flat_map(expected).collect::<Vec<_>>(), "{name}");
        let blocks = rows.iter().filter_map(|row| row["message"]["content"].as_array()).flatten();
        let thoughts = blocks.filter(|block| block["type"] == "thinking").count();
        assert_eq!(lost(&shown, "thinking_not_imported"), thoughts as u64, "{name}");
        let commands = rows.iter().filter(|row| row["message"]["role"] == "bashExecution").count();
        assert_eq!(lost(&shown, "pi_message_not_imported"), commands as u64, "{name}");
    }
}
