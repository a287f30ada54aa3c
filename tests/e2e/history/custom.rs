use serde_json::json;

use super::reading::{assert_survives_saving, listed, losses};
use super::{Folder, turns};

#[test]
fn every_role_is_kept_and_other_messages_are_counted() {
    let folder = Folder::new("custom");
    let messages = json!([
        { "role": "system", "text": "Be brief" },
        { "role": "User", "text": null, "content": "Hello", "timestamp": "2026-01-02T03:04:05Z" },
        { "role": "assistant", "text": "Hi", "content": "unused", "tool_calls": [{}] },
        { "role": "tool_call", "text": "{}", "toolName": "ls", "toolCallId": "c1" },
        { "role": "tool", "text": "a.txt" },
        { "role": "metadata", "text": "9 tokens" },
        { "role": "narrator", "text": "lost" },
        { "role": "user", "content": ["lost"] },
        7,
    ]);
    folder.rows("a.json", &[json!({ "title": "Greeting", "messages": messages })]);
    let shown = folder.archive("a.json");
    let calls = ["tool_call: {}", "tool: a.txt", "metadata: 9 tokens"];
    assert_eq!(
        turns(&shown),
        [["system: Be brief", "user: Hello", "assistant: Hi"], calls].concat()
    );
    assert_eq!(losses(&shown), ["custom_message_not_imported 3", "unknown_block 1"]);
    assert_eq!(shown["title"], "Greeting");
    assert_eq!(shown["records"][1]["timestamp"], "2026-01-02T03:04:05Z");
    assert_eq!(shown["records"][3]["toolName"], "ls");
}

#[test]
fn an_array_is_named_after_its_first_typed_prompt() {
    let folder = Folder::new("custom");
    let prompts = ["/clear", "<context>", "/etc/hosts is\n  wrong"];
    folder.rows(
        "a.json",
        &[prompts.iter().map(|it| json!({ "role": "user", "text": it })).collect()],
    );
    assert_eq!(folder.session("a.json")["title"], "/etc/hosts is wrong");
}

#[test]
fn other_json_is_skipped_and_a_damaged_conversation_is_refused() {
    let folder = Folder::new("custom");
    let chat = r#"{"title":"Chat","messages":[{"role":"user","text":"Hello"}]}"#;
    folder.write("chat.JSON", chat);
    folder.write("below/chat.json", chat);
    assert_eq!(listed(&folder), ["chat.JSON: Chat"]);
    folder.write("package.json", r#"{"name":"x"}"#);
    folder.write("numbers.json", "[1, 2]");
    folder.write("tsconfig.json", "{ // a comment\n}");
    folder.run("import", &["--all", "--yes"]).succeeds().says("Skipped: 3. Failed: 0");
    folder.import("package.json", &[]).fails().says("neither an array of messages");

    for (text, cause) in [
        (&chat[..40], "cut short at line 1"),
        (&chat.replace("}]", "},]"), "trailing comma at line 1"),
        (" \n", "it is empty"),
    ] {
        folder.write("damaged.json", text);
        folder.run("import", &["--all", "--yes"]).fails().says(cause);
    }
}

#[test]
fn a_document_past_a_limit_is_refused() {
    let folder = Folder::new("custom");
    let file = std::fs::File::create(folder.path.join("large.json")).unwrap();
    file.set_len((64 << 20) + 1).unwrap();
    folder.import("large.json", &[]).fails().says("limit of 64 MiB");
    folder.write("deep.json", format!(r#"{{"messages":{}"#, "[".repeat(100_000)));
    folder.import("deep.json", &[]).fails().says("recursion limit");
}

#[test]
fn it_may_be_saved_in_any_way() {
    let clean = format!("{:#}", json!([{ "role": "user", "text": "PROMPT" }]));
    assert_survives_saving(&Folder::new("custom"), "a.json", &clean);
}

#[test]
fn the_wrong_format_names_the_right_one() {
    let update = json!({ "params": { "update": { "sessionUpdate": "plan" } } });
    let export = json!({ "info": { "id": "ses_1" }, "messages": [{ "info": { "role": "user" } }] });
    let files = [
        ("custom", format!("{:#}", json!([{ "role": "user", "text": "Hello" }]))),
        ("custom", json!({ "messages": [{ "role": "user", "content": "Hello" }] }).to_string()),
        ("opencode", format!("{export:#}")),
        ("opencode", json!([{ "type": "session", "data": { "id": "ses_1" } }]).to_string()),
        ("pi", json!({ "type": "session", "version": 3, "id": "s" }).to_string()),
        ("grok", update.to_string()),
        ("grok", format!("{:#}", json!({ "info": { "id": "s" }, "num_messages": 1 }))),
    ];
    for wrong in ["custom", "opencode", "pi", "grok"] {
        let folder = Folder::new(wrong);
        for (right, text) in files.iter().filter(|(right, _)| *right != wrong) {
            folder.write("a.json", text);
            folder.import("a.json", &[]).fails().says(&format!("use the format `{right}`"));
        }
    }
}
