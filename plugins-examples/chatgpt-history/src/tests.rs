//! Every export here is constructed.

use std::fs;

use plugpen_sdk::history::{Item, Mode, Source};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Export, branch, scan};

fn said(role: &str, text: &str) -> Value {
    json!({"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}})
}

/// One branch, whose nodes are numbered from the root.
fn chain(id: &str, messages: &[Value]) -> Value {
    let mut mapping = json!({"0": {"message": null, "parent": null}});
    for (index, message) in messages.iter().enumerate() {
        mapping[(index + 1).to_string()] = json!({"message": message, "parent": index.to_string()});
    }
    json!({"title": format!("Chat {id}"), "mapping": mapping, "current_node": messages.len().to_string(), "id": id})
}

fn lines(json: impl AsRef<[u8]>, mode: Mode) -> Vec<String> {
    let line = |item| match item {
        Item::Message(it) => {
            let tool = it.tool_name.map(|name| format!(" {name}")).unwrap_or_default();
            Some(format!("{:?}{tool}: {}", it.role, it.text).replace("Role::", ""))
        }
        Item::Lost(loss, count) => (count > 0).then(|| format!("{count} {}", loss.code)),
    };
    branch::items(json.as_ref(), mode).unwrap().into_iter().filter_map(line).collect()
}

fn open(files: &[(&str, String)]) -> (TempDir, Export) {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let export = Export::open(folder.path()).unwrap();
    (folder, export)
}

fn ids(export: &mut Export) -> Vec<String> {
    export.list().unwrap().into_iter().map(|it| it.external_id).collect()
}

#[test]
fn only_the_current_branch_is_kept_even_if_it_is_cut_or_circles() {
    let mut chat = chain("a", &[said("user", "one"), said("assistant", "two")]);
    chat["mapping"]["old"] = json!({"message": said("assistant", "old"), "parent": "1"});
    let kept = ["1 inactive_branch_not_imported", "User: one", "Assistant: two"];
    assert_eq!(lines(chat.to_string(), Mode::Session), kept);
    for parent in ["gone", "2", "1"] {
        chat["mapping"]["1"]["parent"] = parent.into();
        let expected = [&["1 broken_parent_link"], &kept[..]].concat();
        assert_eq!(lines(chat.to_string(), Mode::Session), expected);
    }
    chat["mapping"]["1"]["parent"] = "0".into();
    chat["mapping"]["2"]["message"]["create_time"] = 5.5.into();
    for end in [Value::Null, "gone".into()] {
        chat["current_node"] = end;
        let expected = [&["1 current_node_missing"], &kept[..]].concat();
        assert_eq!(lines(chat.to_string(), Mode::Session), expected);
    }
}

#[test]
fn each_kind_of_message_is_kept_or_counted() {
    let image = |file: &str| json!({"content_type": "image_asset_pointer", "asset_pointer": format!("sediment://{file}")});
    let messages = [
        said("system", ""),
        json!({"author": {"role": "user"}, "content": {"content_type": "user_editable_context", "user_profile": "A cook", "user_instructions": "Be brief"}}),
        json!({"author": {"role": "user"}, "metadata": {"attachments": [{"id": "f1", "name": "pie.png"}]},
            "content": {"content_type": "multimodal_text", "parts": [image("f1"), image("f2"), "What", {"content_type": "audio_transcription", "text": "is it?"}, 7]}}),
        json!({"author": {"role": "assistant"}, "content": {"content_type": "thoughts", "thoughts": [{"summary": "Looking", "content": "Round"}]}}),
        json!({"author": {"role": "assistant"}, "recipient": "python", "content": {"content_type": "code", "text": "1+1"}}),
        json!({"author": {"role": "tool", "name": "python"}, "content": {"content_type": "execution_output", "text": "2"},
            "metadata": {"aggregate_result": {"messages": [{"message_type": "stream"}, {"message_type": "image"}]}}}),
        json!({"author": {"role": "assistant"}, "content": {"content_type": "hologram", "rays": 3}}),
        said("critic", "No"),
        said("assistant", "A pie.\u{e200}cite\u{e202}turn0search1\u{e201} Enjoy."),
    ];
    let chat = chain("a", &messages).to_string();
    let mut expected = [
        "1 empty_message_not_imported",
        "System: A cook\nBe brief",
        "2 attachment_not_imported",
        "1 unknown_block",
        "Metadata: [Attachment not imported: pie.png]",
        "Metadata: [Attachment not imported: image]",
        "User: What\nis it?",
        "1 thinking_not_imported",
        "ToolCall python: 1+1",
        "1 attachment_not_imported",
        "Metadata: [Attachment not imported: image]",
        "Tool python: 2",
        "1 unknown_content",
        "1 unknown_content",
        "1 citation_not_imported",
        "Assistant: A pie. Enjoy.",
    ];
    assert_eq!(lines(&chat, Mode::Session), expected);
    expected[7] = "Metadata: Looking\nRound";
    assert_eq!(lines(&chat, Mode::Archive), expected);
}

#[test]
fn half_an_emoji_and_a_bad_byte_cost_one_character() {
    let chat = chain("X", &[said("user", "X")]).to_string();
    let half = chat.replace("[\"X", r#"["\ud83d\ude00\\ud83d\ud83d"#).replace("Chat X", r"\udc00");
    assert_eq!(lines(&half, Mode::Session), ["User: 😀\\ud83d\u{fffd}"]);
    assert_eq!(scan::entries(half.as_bytes(), "f").unwrap()[0].title, "\u{fffd}");
    let bad: Vec<_> = chat.bytes().map(|byte| if byte == b'X' { 0xff } else { byte }).collect();
    assert_eq!(lines(bad, Mode::Session), ["User: \u{fffd}"]);
}

#[test]
fn split_files_are_read_however_they_were_saved_and_damage_costs_only_what_follows_it() {
    let [a, b, c] = ["a", "b", "c"].map(|id| chain(id, &[said("user", id)]));
    let (_folder, mut export) = open(&[
        ("conversations-000.json", format!("[{a}, {}", &b.to_string()[..40])),
        ("Conversations-001.JSON", format!("\u{feff}{:#}\n", json!([c])).replace('\n', "\r\n")),
        ("conversations.json", format!("[{a},{}]", chain("a", &[]))),
        ("shared_conversations.json", "[{}]".into()),
    ]);
    let ids = ids(&mut export);
    assert_eq!(ids.len(), 4, "{ids:?}");
    assert!(ids[..2] == ["c", "a"] && ids[3].starts_with("a~"), "{ids:?}");
    assert_eq!(export.probe("c").unwrap().title, "Chat c");
    let problem = export.probe(&ids[2]).unwrap_err().to_string();
    assert!(problem.starts_with("conversations-000.json is cut off at byte"), "{problem}");
}

#[test]
fn a_revision_changes_only_with_its_own_conversation() {
    let file = |text: &str| json!([chain("a", &[said("user", text)]), chain("b", &[])]).to_string();
    let (folder, mut export) = open(&[("conversations.json", file("one"))]);
    let mut revisions = || ["a", "b"].map(|id| export.probe(id).unwrap().revision);
    let before = revisions();
    fs::write(folder.path().join("conversations.json"), file("another")).unwrap();
    let after = revisions();
    assert!(before[0] != after[0] && before[1] == after[1]);
}

#[test]
fn conversations_may_span_and_outgrow_the_window() {
    let sizes = [3 << 20, 2 << 20, 9 << 20, 10];
    let chats = sizes.map(|size| chain(&size.to_string(), &[said("user", &"x".repeat(size))]));
    let (_folder, mut export) = open(&[("conversations.json", json!(chats).to_string())]);
    for (id, size) in ids(&mut export).into_iter().zip(sizes) {
        let last = export.read(&id, Mode::Session).unwrap().last().unwrap().unwrap();
        assert!(matches!(last, Item::Message(message) if message.text.len() == size));
    }
    assert_eq!(ids(&mut export).len(), sizes.len());
}

#[test]
fn a_file_that_is_cut_anywhere_is_called_cut_off_and_no_damage_panics() {
    let mut message = said("user", "é \u{1}");
    message["create_time"] = json!(-1.5e300);
    let file = json!([chain("a", &[message])]).to_string().into_bytes();
    for at in 0..file.len() {
        let last = scan::entries(&file[..at], "f").unwrap().pop().unwrap();
        assert!(last.span.is_err_and(|problem| problem.contains("cut off")), "{at}");
        let mut damaged = file.clone();
        damaged[at] = b"\"\\{]\xff0"[at % 6];
        scan::entries(&*damaged, "f").unwrap();
        branch::items(&damaged[1..file.len() - 1], Mode::Archive).ok();
    }
}
