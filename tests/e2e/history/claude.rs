//! Claude Code's files.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};

use super::{Folder, lost, turns};
use crate::support::{run, write};

const INACTIVE: &str = "inactive_conversation_not_imported";
const INHERITED: &str = "inherited_history_not_loaded";
const DUPLICATE: &str = "duplicate_message_projection";
const SUMMARY: &str = "assistant: [Imported historical compaction summary]";

/// An empty `parent` is none.
fn row(kind: &str, uuid: &str, parent: &str, fields: Value) -> Value {
    let parent = Some(parent).filter(|parent| !parent.is_empty());
    let time = "2026-03-01T10:00:00.000Z";
    with(json!({"parentUuid": parent, "type": kind, "uuid": uuid, "timestamp": time}), fields)
}

fn with(mut row: Value, fields: Value) -> Value {
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}

/// It says its own uuid.
fn user(uuid: &str, parent: &str) -> Value {
    row("user", uuid, parent, json!({"message": {"content": uuid}}))
}

fn reply(uuid: &str, parent: &str) -> Value {
    block(uuid, parent, uuid, json!({"type": "text", "text": uuid}))
}

fn block(uuid: &str, parent: &str, response: &str, block: Value) -> Value {
    let message = json!({"id": response, "content": [block], "usage": {"output_tokens": 1}});
    row("assistant", uuid, parent, json!({"message": message}))
}

fn call(uuid: &str, parent: &str, name: &str) -> Value {
    block(uuid, parent, "m", json!({"type": "tool_use", "id": uuid, "name": name, "input": {}}))
}

fn result(uuid: &str, call: &str, content: Value) -> Value {
    let block = json!({"tool_use_id": call, "type": "tool_result", "content": content});
    let details = json!({"stdout": "x".repeat(600)});
    row("user", uuid, call, json!({"message": {"content": [block]}, "toolUseResult": details}))
}

fn boundary(logical_parent: &str, metadata: Value) -> Value {
    let fields = json!({"subtype": "compact_boundary", "logicalParentUuid": logical_parent});
    with(row("system", "boundary", "", fields), json!({"compactMetadata": metadata}))
}

fn summary() -> Value {
    with(user("gist", "boundary"), json!({"isCompactSummary": true}))
}

fn folder(rows: &[Value]) -> Folder {
    let folder = Folder::new("claude-code");
    folder.rows("s.jsonl", rows);
    folder
}

#[track_caller]
fn session(rows: &[Value]) -> Value {
    folder(rows).session("s.jsonl")
}

fn records(shown: &Value) -> &[Value] {
    shown["records"].as_array().unwrap()
}

/// The last line of each record.
fn said(shown: &Value) -> Vec<&str> {
    records(shown).iter().map(|it| it["text"].as_str().unwrap().lines().last().unwrap()).collect()
}

#[test]
fn a_session_takes_the_live_branch_and_an_archive_takes_every_row() {
    let folder = folder(&[
        json!({"type": "file-history-snapshot", "messageId": "u1"}),
        user("u1", ""),
        row("progress", "hook", "u1", json!({})),
        block("t", "hook", "a1", json!({"type": "thinking", "thinking": "hmm"})),
        reply("a1", "t"),
        user("undone", "a1"),
        with(user("added", "a1"), json!({"isMeta": true})),
        user("u2", "added"),
        with(reply("aside", ""), json!({"isSidechain": true})),
        json!({"type": "from-a-later-version"}),
    ]);
    let shown = folder.session("s.jsonl");
    assert_eq!(turns(&shown), ["user: u1", "assistant: a1", "user: u2"]);
    assert_eq!(shown["records"][0]["timestamp"], "2026-03-01T10:00:00.000Z");
    let codes = [INACTIVE, "thinking_not_imported", "state_rows_not_imported", "unknown_record"];
    assert_eq!(codes.map(|code| lost(&shown, code)), [3, 1, 2, 1]);
    assert_eq!(lost(&shown, "archive_only"), 0);

    let shown = folder.archive("s.jsonl");
    let (metadata, messages): (Vec<_>, Vec<_>) =
        turns(&shown).into_iter().partition(|turn| turn.starts_with("metadata"));
    assert_eq!(
        messages.join(", "),
        "user: u1, assistant: hmm, assistant: a1, user: undone, user: added, user: u2, assistant: aside"
    );
    // Three whole rows, seven linkages and three usages.
    assert_eq!(metadata.len(), 13);
    assert_eq!((lost(&shown, "archive_only"), lost(&shown, "unknown_record")), (1, 1));
}

#[test]
fn the_named_leaf_holds_until_more_turns_follow() {
    let named = |leaf: &str| json!({"type": "last-prompt", "leafUuid": leaf});
    let rows = [user("u", ""), reply("a", "u"), reply("b", "u")];
    assert_eq!(said(&session(&[&rows[..], &[named("a")]].concat())), ["u", "a"]);
    let later = session(&[&rows[..], &[named("a"), user("more", "a")]].concat());
    assert_eq!(said(&later), ["u", "a", "more"]);
    let missing = session(&[&rows[..], &[named("gone")]].concat());
    assert_eq!((said(&missing), lost(&missing, INHERITED)), (vec!["u", "b"], 1));
}

#[test]
fn parallel_calls_keep_every_result_with_its_tools_name() {
    let image = json!({"type": "image", "source": {"media_type": "image/png", "data": "AA=="}});
    let shown = session(&[
        user("u", ""),
        call("c1", "u", "Read"),
        call("c2", "c1", "Grep"),
        result("r2", "c2", json!([{"type": "text", "text": "second"}, image])),
        result("again", "c1", json!("superseded")),
        result("r1", "c1", json!("<persisted-output>\nfirst")),
        reply("a", "r1"),
    ]);
    assert_eq!(said(&shown), ["u", "{}", "{}", "second", "first", "a"]);
    let names: Vec<_> = records(&shown)[1..5].iter().map(|it| &it["toolName"]).collect();
    assert_eq!(names, ["Read", "Grep", "Grep", "Read"]);
    let codes = [
        INACTIVE,
        "attachment_not_imported",
        "external_tool_output_not_loaded",
        "tool_result_details_not_imported",
    ];
    assert_eq!(codes.map(|code| lost(&shown, code)), [1, 1, 1, 2]);
}

#[test]
fn a_dangling_link_goes_on_from_the_row_before() {
    let rows = [user("u1", "gone"), reply("a1", "u1"), user("u2", "lost")];
    let shown = session(&[&rows[..], &[boundary("absent", json!({})), summary()]].concat());
    assert_eq!((said(&shown), lost(&shown, INHERITED)), (vec!["u1", "a1", "u2", "gist"], 3));
    assert_eq!(turns(&shown)[3], format!("{SUMMARY}\ngist"));
}

#[test]
fn rows_without_uuids_keep_the_files_order() {
    let bare = |kind: &str| json!({"type": kind, "message": {"content": "hi"}});
    assert_eq!(turns(&session(&[bare("user"), bare("assistant")])), ["user: hi", "assistant: hi"]);
}

#[test]
fn a_repeated_uuid_is_kept_once_and_costs_no_turn() {
    let hook = row("progress", "hook", "u1", json!({}));
    let (first, second) = (reply("a1", "hook"), user("u2", "hook"));
    let shown = session(&[user("u1", ""), hook.clone(), first.clone(), hook, second, first]);
    assert_eq!((said(&shown), lost(&shown, DUPLICATE)), (vec!["u1", "a1", "u2"], 2));
}

#[test]
fn a_circle_is_refused_unless_a_compaction_kept_its_tail() {
    let rows = |metadata| {
        [
            user("old", ""),
            boundary("tail", metadata),
            summary(),
            user("head", "gist"),
            reply("tail", "head"),
        ]
    };
    let kept =
        json!({"preservedSegment": {"anchorUuid": "gist", "headUuid": "head", "tailUuid": "tail"}});
    assert_eq!(said(&session(&rows(kept))), ["gist", "head", "tail"]);

    let circle = folder(&rows(json!({})));
    circle.import("s.jsonl", &[]).fails().says("line 2 leads round in a circle").says("archive");
    assert!(turns(&circle.archive("s.jsonl")).contains(&"system: gist".into()));
    folder(&[user("self", "self")]).import("s.jsonl", &[]).fails().says("line 1");
}

#[test]
fn a_compaction_is_kept_when_the_next_prompt_follows_its_tail() {
    let kept = boundary("tail", json!({"preservedMessages": {"uuids": ["tail"]}}));
    let shown = session(&[user("u", ""), reply("tail", "u"), kept, summary(), user("v", "tail")]);
    assert_eq!(said(&shown), ["u", "tail", "gist", "v"]);
}

#[test]
fn prompts_typed_during_a_turn_are_the_users() {
    let queued = |prompt: Value, mode: &str| {
        let attachment = json!({"type": "queued_command", "prompt": prompt, "commandMode": mode});
        json!({"type": "attachment", "attachment": attachment})
    };
    let operation = |operation: &str, text: &str| json!({"type": "queue-operation", "operation": operation, "content": text});
    let shown = session(&[
        user("u", ""),
        operation("enqueue", "twice"),
        operation("remove", "twice"),
        row("attachment", "q", "u", queued(json!("twice"), "prompt")),
        queued(json!([{"type": "text", "text": "no uuid"}]), "prompt"),
        queued(json!("done"), "task-notification"),
        operation("remove", "<task-notification>done"),
        with(operation("remove", "absorbed"), json!({"reason": "absorbed_mid_turn"})),
        operation("enqueue", "taken back"),
        operation("popAll", "taken back"),
        operation("enqueue", "/exit"),
        operation("enqueue", "only enqueued"),
        json!({"type": "queue-operation", "operation": "remove"}),
        operation("enqueue", "still waiting"),
        reply("a", "q"),
    ]);
    assert_eq!(said(&shown), ["u", "twice", "no uuid", "absorbed", "only enqueued", "a"]);
    assert!(records(&shown)[..5].iter().all(|record| record["role"] == "user"));
    assert_eq!((lost(&shown, DUPLICATE), lost(&shown, "state_rows_not_imported")), (1, 8));
}

#[test]
fn a_reply_beside_failed_requests_is_kept_unless_the_path_has_its_own() {
    let error = row("system", "e", "u", json!({"subtype": "api_error"}));
    let rows = [user("u", ""), reply("beside", "u"), error];
    assert_eq!(said(&session(&[&rows[..], &[user("v", "e")]].concat())), ["u", "beside", "v"]);
    assert_eq!(said(&session(&[&rows[..], &[reply("own", "e")]].concat())), ["u", "own"]);
}

#[test]
fn damage_costs_only_what_is_damaged() {
    let [first, second, third, fourth] =
        [user("u1", ""), reply("a1", "u1"), user("u2", "a1"), reply("a2", "u2")];
    let half = r#"{"type":"user","uuid":"h","parentUuid":"a2","message":{"content":"cut \ud83d"}}"#;
    let deep = format!(r#"{{"type":"progress","data":{}}}"#, "[".repeat(100_000));
    let text = format!(
        "\u{feff}{first}\r\n\r\n{second}{third}\n42\n{{\"type\":\"us{fourth}\n{deep}\n{half}\n"
    );
    let bad = b"{\"type\":\"user\",\"uuid\":\"b\",\"parentUuid\":\"h\",\"message\":{\"content\":\"\xff\xe2\x80\xa8!\"}}\n{\"ty";
    let folder = Folder::new("claude-code");
    folder.write("s.jsonl", [text.as_bytes(), bad].concat());
    let shown = folder.session("s.jsonl");
    assert_eq!(said(&shown), ["u1", "a1", "u2", "a2", "cut \u{fffd}", "\u{fffd}\u{2028}!"]);
    assert_eq!((lost(&shown, "bad_jsonl"), lost(&shown, INHERITED)), (4, 0));
    assert_eq!(lost(&folder.archive("s.jsonl"), "bad_jsonl"), 4);

    folder.write("notes.jsonl", "not JSON\n");
    for mode in [&[][..], &["--archive"]] {
        folder.import("notes.jsonl", mode).fails().says("none of its lines is a JSON object");
    }
}

#[test]
fn a_subagents_file_is_only_an_archive() {
    let folder = folder(&[with(user("task", ""), json!({"isSidechain": true}))]);
    folder.import("s.jsonl", &[]).fails().says("only a subagent's turns");
    assert_eq!(turns(&folder.archive("s.jsonl"))[0], "user: task");
}

#[test]
fn the_title_is_the_users_own_then_the_models_then_a_typed_prompt() {
    let mut rows = vec![
        user("<command-name>/clear</command-name>", ""),
        with(user("added", ""), json!({"isMeta": true})),
        user("Fix\nthe build", ""),
        reply(&"long ".repeat(40_000), ""),
    ];
    for (title, row) in [
        ("Fix the build", user("later", "")),
        ("Made up", json!({"type": "ai-title", "aiTitle": "Made up"})),
        ("Mine", json!({"type": "custom-title", "customTitle": "Mine"})),
        ("Mine", json!({"type": "ai-title", "aiTitle": "Made up again"})),
    ] {
        rows.push(row);
        let folder = folder(&rows);
        assert_eq!(folder.run("list", &["--json"]).succeeds().json()[0]["title"], title);
        assert_eq!(folder.session("s.jsonl")["title"], title);
    }
}

#[test]
fn the_usual_folder_is_found_and_the_tools_other_files_are_passed_over() {
    let Folder { scratch, path: chosen, .. } = &Folder::new("claude-code");
    let home = scratch.user_home.join(".claude");
    for name in ["projects/p/s", "history", "plugins/p/sample", "projects/p/s/subagents/journal"] {
        write(home.join(format!("{name}.jsonl")), user("hi", "").to_string());
    }
    write(chosen.join("projects/history.jsonl"), user("hi", "").to_string());
    let list = |more: &[&str]| {
        scratch.command(&[&["history", "list", "claude-code", "--json"], more].concat())
    };
    for (command, path) in [
        (&mut list(&[]), "p/s.jsonl"),
        (&mut list(&[home.to_str().unwrap()]), "projects/p/s.jsonl"),
        (list(&[]).env("CLAUDE_CONFIG_DIR", chosen), "history.jsonl"),
    ] {
        assert_eq!(
            run(command, "").succeeds().json(),
            json!([{"externalId": path, "title": "hi"}])
        );
    }
}

/// What a file's messages hold, in its order, as `role: text`.
fn recorded(rows: &[Value], is_archive: bool) -> Vec<String> {
    let mut turns = Vec::new();
    for row in rows.iter().filter(|row| row["type"] == "user" || row["type"] == "assistant") {
        let (role, content) = (row["type"].as_str().unwrap(), &row["message"]["content"]);
        let own = [json!({"type": "text", "text": content})];
        for block in content.as_array().map_or(&own[..], |blocks| blocks) {
            let said = |key: &str| block[key].as_str().filter(|text| !text.is_empty());
            turns.extend(match block["type"].as_str().unwrap_or_default() {
                _ if row["isCompactSummary"] == true && is_archive => None,
                _ if row["isCompactSummary"] == true => {
                    said("text").map(|it| format!("{SUMMARY}\n{it}"))
                }
                _ if row["isMeta"] == true && !is_archive => None,
                "text" => block["text"].as_str().map(|text| format!("{role}: {text}")),
                "thinking" if is_archive => said("thinking").map(|text| format!("{role}: {text}")),
                "tool_use" | "server_tool_use" => Some(format!("tool_call: {}", block["input"])),
                "tool_result" => {
                    let parts = block["content"].as_array().into_iter().flatten();
                    let parts: Vec<_> = parts.filter_map(|part| part["text"].as_str()).collect();
                    Some(format!("tool: {}", said("content").unwrap_or(&parts.join("\n"))))
                }
                _ => None,
            });
        }
    }
    turns
}

/// Its turns, without a session's labels for tools, and with a call's input spelled in one way.
fn imported(shown: &Value) -> Vec<String> {
    let unlabelled = |turn: String| match turn.split_once('\n') {
        Some((label, text)) if label.starts_with("assistant: [Historical tool") => {
            format!("{}: {text}", if label.contains("tool call") { "tool_call" } else { "tool" })
        }
        _ => turn,
    };
    let plain = |turn: String| match turn.strip_prefix("tool_call: ") {
        Some(input) => format!("tool_call: {}", serde_json::from_str::<Value>(input).unwrap()),
        None => turn,
    };
    let is_turn = |turn: &String| !turn.starts_with("metadata") && !turn.starts_with("system");
    turns(shown).into_iter().filter(is_turn).map(unlabelled).map(plain).collect()
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_claude_code_file_imports_with_its_own_turns() {
    let corpus = PathBuf::from(env::var_os("PLUGPEN_CORPUS").expect("PLUGPEN_CORPUS is set"));
    let folder = Folder { path: corpus.join("history/claude-code"), ..Folder::new("claude-code") };
    let files: Vec<_> = fs::read_dir(&folder.path).unwrap().map(Result::unwrap).collect();
    assert!(files.len() >= 6);
    for file in files {
        let name = &file.file_name().into_string().unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        let rows: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        let (session, archive) = (folder.session(name), folder.archive(name));
        let torn = rows.iter().filter(|row| !row.is_object()).count() as u64;
        assert_eq!([&session, &archive].map(|it| lost(it, "bad_jsonl")), [torn; 2], "{name}");
        let (all, mut kept) = (recorded(&rows, true), imported(&archive));
        // These two are rows side by side, with repeated uuids, and not one conversation.
        if ["type-catalogue.jsonl", "odd-rows.jsonl"].contains(&&**name) {
            assert!(lost(&session, DUPLICATE) > 0, "{name}");
            let queued: Vec<_> = rows.iter().map(|row| &row["attachment"]["prompt"]).collect();
            let is_queued =
                |it: &String| queued.iter().any(|prompt| *prompt == &it["user: ".len()..]);
            let mut all = all;
            [&mut all, &mut kept].into_iter().for_each(|turns| turns.retain(|it| !is_queued(it)));
            assert_eq!(kept, all, "{name}");
        } else {
            assert_eq!(kept, all, "{name}");
            assert_eq!(imported(&session), recorded(&rows, false), "{name}");
        }
        if name == "missing-parent.jsonl" {
            assert_eq!(lost(&session, INHERITED), 1);
        }
    }
}

#[test]
fn an_undone_prompt_is_no_title_and_a_broken_copy_hides_no_prompt() {
    let shown =
        session(&[user("undone", ""), reply("a", "undone"), user("real", ""), reply("b", "real")]);
    assert_eq!((said(&shown), &shown["title"]), (vec!["real", "b"], &json!("real")));
    let broken = row("user", "two", "a", json!({"message": "error"}));
    let shown = session(&[user("one", ""), reply("a", "one"), broken, user("two", "a")]);
    assert_eq!(said(&shown), ["one", "a", "two"]);
}

#[test]
fn a_folder_of_another_format_is_named() {
    let mut folder = folder(&[user("one", "")]);
    folder.run("list", &[]).succeeds().never_says("looks like");
    folder.format = "codex".into();
    folder.run("list", &[]).succeeds().says("looks like Claude Code");
    folder.format = "opencode".into();
    folder.run("import", &["--all", "--yes"]).fails().says("looks like Claude Code");
}
