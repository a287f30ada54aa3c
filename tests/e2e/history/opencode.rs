use serde_json::{Value, json};

use super::reading::{assert_survives_saving, listed, losses, samples, values};
use super::{Folder, lost, turns};

const SUMMARY: &str = "assistant: [Imported historical compaction summary]\n";

fn text(text: &str) -> Value {
    json!({ "id": text, "type": "text", "text": text })
}

fn message(id: &str, role: &str, parts: &[Value]) -> Value {
    let info = json!({ "id": id, "role": role, "time": { "created": 1_767_225_600_000_u64 } });
    json!({ "info": info, "parts": parts })
}

fn export(messages: &[Value]) -> Value {
    json!({ "info": { "id": "ses_1", "title": "Notes" }, "messages": messages })
}

fn tool(state: Value) -> Value {
    json!({ "type": "tool", "tool": "read", "callID": "c1", "state": state })
}

fn with(document: &Value) -> Folder {
    let folder = Folder::new("opencode");
    folder.write("a.json", format!("{document:#}"));
    folder
}

#[test]
fn each_part_is_kept_or_counted_and_only_the_models_summary_is_one() {
    let injected = json!({ "type": "text", "text": "Injected", "synthetic": true });
    let steps = [
        json!({ "type": "step-start" }),
        json!({ "type": "reasoning", "text": "Hm" }),
        tool(json!({ "status": "completed", "input": {}, "output": "read", "attachments": [{}] })),
        tool(json!({ "status": "error", "input": {}, "error": "gone" })),
        tool(json!({ "status": "running", "input": {} })),
        json!({ "type": "text", "text": 7 }),
    ];
    let mut document = export(&[
        message(
            "m1",
            "user",
            &[injected, text("Hello"), json!({ "type": "file", "filename": "a.png" })],
        ),
        message("m2", "assistant", &steps),
        message("m3", "assistant", &[text("So far")]),
        message("m4", "narrator", &[text("Lost")]),
    ]);
    document["info"] =
        json!({ "id": "ses_1", "parentID": "ses_0", "title": "New session - 2026-01-01" });
    document["messages"][0]["info"]["summary"] = json!({ "diffs": [] });
    document["messages"][2]["info"]["summary"] = true.into();
    let shown = with(&document).archive("a.json");
    let (file, call) = ("metadata: [Attachment not imported: a.png]", "tool_call: {}");
    let summary = format!("{SUMMARY}So far");
    assert_eq!(
        turns(&shown),
        ["user: Hello", file, call, "tool: read", call, "tool: gone", call, &summary]
    );
    assert_eq!(
        losses(&shown),
        [
            "attachment_not_imported 2",
            "inherited_history_not_loaded 1",
            "opencode_part_not_imported 1",
            "synthetic_text_not_imported 1",
            "thinking_not_imported 1",
            "unfinished_tool_update_not_imported 1",
            "unknown_content 1",
            "unknown_message_role 1",
        ]
    );
    assert_eq!(shown["title"], "Hello");
    assert_eq!(shown["records"][0]["timestamp"], "2026-01-01T00:00:00Z");
}

#[test]
fn a_revert_removes_all_from_its_message_or_part() {
    let mut document = export(&[
        message("m1", "user", &[text("A")]),
        message("m2", "assistant", &[text("b"), text("c")]),
        message("m3", "user", &[text("D")]),
    ]);
    document["info"]["revert"] = json!({ "messageID": "m2" });
    let shown = with(&document).archive("a.json");
    assert_eq!(turns(&shown), ["user: A"]);
    assert_eq!(losses(&shown), ["reverted_history_not_imported 2"]);
    document["info"]["revert"]["partID"] = "c".into();
    assert_eq!(turns(&with(&document).session("a.json")), ["user: A", "assistant: b"]);
    document["info"]["revert"]["partID"] = "gone".into();
    with(&document).import("a.json", &[]).fails().says("a part that message 2 does not have");
    document["info"]["revert"]["messageID"] = "gone".into();
    with(&document).import("a.json", &[]).fails().says("a message that it does not have");
}

#[test]
fn a_share_is_grouped_by_message_in_the_order_first_seen() {
    let item = |kind, data| json!({ "type": kind, "data": data });
    let part =
        |of, text| item("part", json!({ "id": of, "messageID": of, "type": "text", "text": text }));
    let items = [
        item("session", json!({ "id": "ses_1", "title": "Shared" })),
        part("a", "Hi"),
        item("message", json!({ "id": "z", "role": "user" })),
        item("message", json!({ "id": "a", "role": "assistant" })),
        part("z", "Hel"),
        part("z", "Hello"),
        item("model", json!([])),
    ];
    let shown = with(&json!(items)).archive("a.json");
    assert_eq!(turns(&shown), ["user: Hello", "assistant: Hi"]);
    assert_eq!(losses(&shown), ["duplicate_message_projection 1", "state_rows_not_imported 1"]);
    assert_eq!(shown["title"], "Shared");
    for (items, cause) in [
        (&items[1..], "no `session`"),
        (&items[..2], "no `message`"),
        (&items[..3], "a part of a message that it does not have"),
    ] {
        with(&json!(items)).import("a.json", &[]).fails().says(cause);
    }
}

#[test]
fn the_flat_messages_of_version_two_are_read() {
    let call = |state| json!({ "type": "tool", "id": "c1", "name": "read", "state": state });
    let content = json!([{ "type": "text", "text": "read" }, { "type": "file", "uri": "data:" }]);
    let mut messages = [
        json!({ "type": "system", "text": "Be brief" }),
        json!({ "type": "user", "text": "Hello", "files": [{ "mime": "image/png" }] }),
        json!({ "type": "assistant", "content": [
            { "type": "reasoning", "text": "Hm" },
            call(json!({ "status": "completed", "input": {}, "content": content })),
            call(json!({ "status": "error", "input": {}, "error": { "type": "x", "message": "gone" } })),
            text("Done"),
        ] }),
        json!({ "type": "compaction", "status": "completed", "summary": "So far" }),
        json!({ "type": "compaction", "status": "running", "summary": "So" }),
        json!({ "type": "synthetic", "text": "Go on" }),
        json!({ "type": "shell", "command": "ls" }),
        json!({ "type": "model-switched" }),
    ];
    messages.iter_mut().zip(1..).for_each(|(it, number)| it["id"] = format!("msg_{number}").into());
    let shown = with(&export(&messages)).archive("a.json");
    let opening =
        ["system: Be brief", "user: Hello", "metadata: [Attachment not imported: image/png]"];
    let summary = format!("{SUMMARY}So far");
    let rest =
        ["tool_call: {}", "tool: read", "tool_call: {}", "tool: gone", "assistant: Done", &summary];
    assert_eq!(turns(&shown), [&opening[..], &rest].concat());
    assert_eq!(shown["records"][4]["toolName"], "read");
    assert_eq!(
        losses(&shown),
        [
            "attachment_not_imported 2",
            "compaction_state_not_imported 2",
            "opencode_shell_not_imported 1",
            "state_rows_not_imported 1",
            "synthetic_text_not_imported 1",
            "thinking_not_imported 1",
        ]
    );
}

#[test]
fn broken_links_are_refused_by_message() {
    let sound = message("m1", "user", &[text("Hello")]);
    let with_part = |part| export(&[message("m1", "user", &[part])]);
    for (document, cause) in [
        (json!({ "info": {}, "messages": [sound] }), "session has no `id`"),
        (json!({ "info": { "id": "ses_1" } }), "no array of `messages`"),
        (export(&[message("", "user", &[])]), "message 1 has no `id`"),
        (export(&[sound.clone(), sound.clone()]), "message 2 repeats the `id`"),
        (export(&[json!({ "info": sound["info"] })]), "message 1 has no array of `parts`"),
        (with_part(json!({ "sessionID": "ses_2" })), "`sessionID` of another session"),
        (with_part(json!({ "messageID": "m2" })), "`messageID` of another"),
    ] {
        with(&document).import("a.json", &[]).fails().says(cause);
    }
}

#[test]
fn other_json_is_skipped_and_a_piped_export_says_what_happened_to_it() {
    let document = export(&[message("m1", "user", &[text("Hello")])]);
    let folder = with(&document);
    for name in
        ["opencode/auth.json", "opencode/storage/part/p.json", "node_modules/x/package.json"]
    {
        folder.write(name, "{}");
    }
    assert_eq!(listed(&folder), ["a.json: Notes"]);
    folder.write("openapi.json", r#"{"info":{"title":"API"}}"#);
    folder.write("below/list.json", r#"[{"type":"model"}]"#);
    folder.run("import", &["--all", "--yes"]).succeeds().says("Skipped: 2. Failed: 0");
    folder.write("cut.json", &document.to_string()[..70]);
    folder.write("banner.json", format!("[plugin] ready\nExporting session: ses_1{document}"));
    folder.run("import", &["--all", "--yes"]).fails().says("cut short").says("has a banner");
}

#[test]
fn it_may_be_saved_in_any_way() {
    let part = json!({ "type": "text", "text": "PROMPT" });
    let clean = format!("{:#}", export(&[message("m1", "user", &[part])]));
    assert_survives_saving(&Folder::new("opencode"), "a.json", &clean);
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_sample_imports() {
    let names = ["basic.json", "comprehensive.json", "tool-calls.json"];
    let folder = samples("opencode", &names);
    for name in names {
        let (mut expected, mut others) = (Vec::new(), 0);
        for message in values(&folder, name)[0]["messages"].as_array().unwrap() {
            let (info, plain) = (&message["info"], |it: &Value| it.as_str().unwrap().to_owned());
            for part in message["parts"].as_array().unwrap() {
                match part["type"].as_str().unwrap() {
                    "reasoning" => {}
                    "text" if part["ignored"] == true => {}
                    "text" if info["summary"] == true => {
                        expected.push(format!("{SUMMARY}{}", plain(&part["text"])))
                    }
                    "text" => {
                        expected.push(format!("{}: {}", plain(&info["role"]), plain(&part["text"])))
                    }
                    "tool" => expected.extend([
                        format!("tool_call: {}", part["state"]["input"]),
                        format!("tool: {}", plain(&part["state"]["output"])),
                    ]),
                    "file" => {
                        let what = plain(part.get("filename").unwrap_or(&part["mime"]));
                        expected.push(format!("metadata: [Attachment not imported: {what}]"));
                    }
                    _ => others += 1,
                }
            }
        }
        let shown = folder.archive(name);
        assert_eq!(turns(&shown), expected, "{name}");
        assert_eq!(lost(&shown, "opencode_part_not_imported"), others, "{name}");
    }
}
