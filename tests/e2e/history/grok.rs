use serde_json::{Value, json};

use super::reading::{assert_survives_saving, listed, losses, samples, values};
use super::{Folder, lost, turns};
use crate::support::run;

fn row(kind: &str, mut update: Value) -> Value {
    update["sessionUpdate"] = kind.into();
    let params = json!({ "sessionId": "s1", "update": update });
    json!({ "method": "session/update", "timestamp": 1_767_225_600, "params": params })
}

fn prompt(text: &str, meta: Value) -> Value {
    row("user_message_chunk", json!({ "content": { "type": "text", "text": text }, "_meta": meta }))
}

fn numbered(text: &str, index: u64) -> Value {
    prompt(text, json!({ "promptIndex": index }))
}

fn answer(text: &str) -> Value {
    row("agent_message_chunk", json!({ "content": { "type": "text", "text": text } }))
}

fn rewind(target: u64) -> Value {
    row("rewind_marker", json!({ "target_prompt_index": target }))
}

fn summary(count: usize) -> Value {
    json!({ "info": { "id": "s1", "cwd": "/project" }, "num_messages": count })
}

/// A folder whose session `s` has these updates.
fn with(updates: &[Value]) -> Folder {
    let folder = Folder::new("grok");
    folder.rows("s/summary.json", &[summary(updates.len())]);
    folder.rows("s/updates.jsonl", updates);
    folder
}

#[test]
fn a_folder_and_a_bundle_give_joined_chunks_and_named_results() {
    let tool = json!({ "x.ai/tool": { "name": "read_file" } });
    let blocks = json!([{ "type": "content", "content": { "text": "text" } }, { "type": "diff" }]);
    let mut updates = vec![
        prompt("[Imported conversation summary]\nSo far", json!({})),
        numbered("Read ", 0),
        numbered("it", 0),
        row(
            "user_message_chunk",
            json!({ "content": { "type": "image", "mimeType": "image/png" } }),
        ),
        prompt("Reminder", json!({ "hideFromScrollback": true })),
        prompt("", json!({ "hostTurn": true })),
        row("agent_thought_chunk", json!({})),
        row(
            "tool_call",
            json!({ "toolCallId": "c1", "title": "Read", "rawInput": {}, "_meta": tool }),
        ),
        row("tool_call_update", json!({ "toolCallId": "c1", "title": "Read `a`" })),
        row(
            "tool_call_update",
            json!({ "toolCallId": "c1", "status": "completed", "content": blocks }),
        ),
        row("tool_call", json!({ "toolCallId": "c2", "title": "run", "rawInput": "ls" })),
        answer("Done"),
    ];
    updates[1]["params"]["_meta"] = json!({ "agentTimestampMs": 1_767_225_601_500_u64 });
    let folder = with(&updates);
    let bundle =
        json!({ "schema": "session-migrate.grok.v1", "summary": summary(12), "updates": updates });
    folder.rows("b.grok.json", &[bundle]);
    for name in ["s", "s/summary.json", "s/updates.jsonl", "b.grok.json"] {
        let shown = folder.archive(name);
        assert_eq!(
            turns(&shown),
            [
                "assistant: [Imported historical compaction summary]\nSo far",
                "user: Read it",
                "metadata: [Attachment not imported: image/png]",
                "tool_call: {}",
                "tool: text",
                "tool_call: ls",
                "assistant: Done",
            ]
        );
        assert_eq!(
            losses(&shown),
            [
                "attachment_not_imported 1",
                "compaction_state_not_imported 1",
                "grok_update_not_imported 1",
                "stream_chunks_joined 1",
                "synthetic_text_not_imported 2",
                "thinking_not_imported 1",
                "tool_output_blocks_not_imported 1",
                "unfinished_tool_update_not_imported 1",
            ]
        );
        assert_eq!(shown["records"][0]["timestamp"], "2026-01-01T00:00:00Z");
        assert_eq!(shown["records"][1]["timestamp"], "2026-01-01T00:00:01.5Z");
        assert_eq!(shown["records"][4]["toolName"], "read_file");
    }
}

#[test]
fn a_rewind_cuts_at_the_surviving_prompt_that_it_names() {
    let plain = |text| prompt(text, json!({}));
    let host = prompt("", json!({ "hostTurn": true }));
    for (updates, kept, reverted) in [
        (vec![numbered("A", 0), answer("a"), rewind(0), numbered("B", 0)], "B", 2),
        (
            vec![numbered("A", 0), numbered("B", 1), answer("b"), rewind(1), numbered("C", 1)],
            "A C",
            2,
        ),
        (vec![numbered("A", 0), answer("a"), rewind(1)], "A a", 0),
        (vec![numbered("A", 0), plain("aside"), numbered("B", 1), rewind(1)], "A aside", 1),
        (
            vec![host, answer("x"), plain("A"), answer("a"), plain("B"), plain("b"), rewind(1)],
            "x A a",
            2,
        ),
        (vec![plain("A"), answer("a"), plain("B"), rewind(1), plain("C"), rewind(1)], "A a", 2),
        (
            vec![plain("A"), answer("a"), plain("B"), rewind(1), plain("C"), rewind(0), plain("D")],
            "D",
            5,
        ),
    ] {
        let shown = with(&updates).session("s");
        let texts: Vec<_> =
            turns(&shown).iter().map(|it| it.split_once(": ").unwrap().1.to_owned()).collect();
        assert_eq!(
            (&*texts.join(" "), lost(&shown, "reverted_history_not_imported")),
            (kept, reverted)
        );
        assert_eq!(
            shown["title"],
            *texts.iter().find(|text| text.to_uppercase() == **text).unwrap()
        );
    }
}

#[test]
fn what_a_crash_or_an_old_version_leaves_is_imported_and_counted() {
    let folder = with(&[]);
    folder.rows("s/summary.json", &[summary(7)]);
    let (bare, last) = (&numbered("Hello", 0)["params"], answer("two"));
    folder
        .write("s/updates.jsonl", format!("{bare}\n{}\n{{\"times\n{last}\n{{}}\n", answer("one")));
    let shown = folder.archive("s");
    assert_eq!(turns(&shown), ["user: Hello", "assistant: one", "assistant: two"]);
    assert_eq!(losses(&shown), ["bad_jsonl 1", "grok_updates_missing 2", "unknown_record 1"]);
    folder.rows("s/summary.json", &[summary(1)]);
    let again = folder.archive("s");
    assert_eq!((turns(&again), &again["revisionNumber"]), (turns(&shown), &json!(2)));
}

#[test]
fn what_is_not_one_whole_session_is_refused_by_name() {
    let mut foreign = answer("Hi");
    foreign["params"]["sessionId"] = "s2".into();
    with(&[answer("Hi"), foreign])
        .import("s", &[])
        .fails()
        .says("line 2 of updates.jsonl is of another session");
    with(&[row("tool_call", json!({}))]).import("s", &[]).fails().says("has no `toolCallId`");

    let folder = with(&[answer("Hi")]);
    folder.rows("a/summary.json", &[summary(3)]);
    folder.import("a", &[]).fails().says("no updates.jsonl");
    folder.rows("b/updates.jsonl", &[answer("Hi")]);
    folder.import("b", &[]).fails().says("no summary.json");
    folder.run("import", &["--all", "--yes"]).fails().says("Failed: 2");
    folder.write("b/summary.json", "{}");
    folder.import("b", &[]).fails().says("no `info.id`");
    folder.write("c.grok.json", r#"{"schema":"session-migrate.grok.v2","updates":[]}"#);
    folder.import("c.grok.json", &[]).fails().says("session-migrate.grok.v1");
}

#[test]
fn the_usual_folder_follows_the_variable_and_other_files_fail_nothing() {
    let folder = Folder::new("grok");
    let named =
        json!({ "info": { "id": "s1" }, "session_summary": "Worse", "generated_title": "Best" });
    folder.rows("sessions/%2Fp/s1/summary.json", &[named]);
    for name in
        ["s1/updates.jsonl", "s1/chat_history.jsonl", "s1/plan.json", "prompt_history.jsonl"]
    {
        folder.rows(&format!("sessions/%2Fp/{name}"), &[numbered("Hello", 0)]);
    }
    assert_eq!(listed(&folder), ["sessions/%2Fp/s1/summary.json: Best"]);
    folder.rows("sessions/%2Fp/never run/summary.json", &[summary(0)]);
    let mut command =
        folder.scratch.command(&["history", "import", "grok", "--all", "--yes", "--json"]);
    assert_eq!(
        run(command.env("GROK_HOME", &folder.path), "").succeeds().json()[0]["title"],
        "Best"
    );
}

#[test]
fn it_may_be_saved_in_any_way() {
    let clean = format!("{}\n{}\n", numbered("PROMPT", 0), row("turn_completed", json!({})));
    assert_survives_saving(&with(&[]), "s/updates.jsonl", &clean);
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_the_pair_imports_and_each_half_is_refused_until_it_is_whole() {
    let names = [
        "calculator/updates.jsonl",
        "loose-envelope/summary.json",
        "loose-envelope/updates.jsonl",
        "summary-only/summary.json",
    ];
    let folder = samples("grok", &names);
    folder.import(names[0], &[]).fails().says("no summary.json");
    folder.import(names[3], &[]).fails().says("no updates.jsonl");
    let shown = folder.archive(names[1]);
    assert_eq!(
        turns(&shown),
        ["user: inspect the grok stream", "assistant: the stream is readable"]
    );
    assert_eq!(shown["title"], values(&folder, names[1])[0]["generated_title"]);

    let rows = values(&folder, names[0]);
    let whole = with(&rows);
    whole.rows("s/summary.json", &values(&folder, names[3]));
    whole.import("s", &[]).fails().says("another session");
    whole.rows("s/summary.json", &[json!({ "info": { "id": rows[0]["params"]["sessionId"] } })]);
    let turn = |row: &Value| {
        let update = &row["params"]["update"];
        let (text, output) = (update["content"]["text"].as_str(), update["rawOutput"].to_string());
        let result = update["content"][0]["content"]["text"].as_str().unwrap_or(&output);
        match update["sessionUpdate"].as_str()? {
            "user_message_chunk" => Some(format!("user: {}", text?)),
            "agent_message_chunk" => Some(format!("assistant: {}", text?)),
            "tool_call" => Some(format!("tool_call: {}", update["rawInput"])),
            _ => update.get("status").map(|_| format!("tool: {result}")),
        }
    };
    let shown = whole.archive("s");
    assert_eq!(turns(&shown), rows.iter().filter_map(turn).collect::<Vec<_>>());
    assert_eq!(losses(&shown), ["grok_update_not_imported 7", "tool_output_blocks_not_imported 2"]);
}
