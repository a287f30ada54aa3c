use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Folder, lost, turns};
use crate::support::{run, write};

const ID: &str = "01990000-0000-7000-8000-000000000001";
const NAME: &str =
    "sessions/2026/01/02/rollout-2026-01-02T03-04-05-01990000-0000-7000-8000-000000000001.jsonl";
const TIME: &str = "2026-01-02T03:04:05.000Z";

fn row(kind: &str, payload: Value) -> Value {
    json!({"timestamp": TIME, "type": kind, "payload": payload})
}

fn header(history_mode: &str) -> Value {
    row("session_meta", json!({"id": ID, "history_mode": history_mode}))
}

fn item(payload: Value) -> Value {
    row("response_item", payload)
}

fn response(role: &str, text: &str) -> Value {
    item(
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn event(kind: &str, text: &str) -> Value {
    row("event_msg", json!({"type": kind, "message": text}))
}

fn completed(item: Value) -> Value {
    row("event_msg", json!({"type": "item_completed", "item": item}))
}

fn rollback(count: u64) -> Vec<Value> {
    vec![row("event_msg", json!({"type": "thread_rolled_back", "num_turns": count}))]
}

/// As legacy history has it.
fn turn(prompt: &str, reply: &str) -> Vec<Value> {
    vec![
        response("user", prompt),
        event("user_message", prompt),
        event("agent_message", reply),
        response("assistant", reply),
    ]
}

fn legacy(parts: &[Vec<Value>]) -> Folder {
    let folder = Folder::new("codex");
    folder.rows(NAME, &[vec![header("legacy")], parts.concat()].concat());
    folder
}

fn messages(shown: &Value) -> Vec<String> {
    turns(shown).into_iter().filter(|turn| !turn.starts_with("metadata")).collect()
}

#[test]
fn a_session_has_each_message_once_and_an_archive_has_all() {
    let work = vec![
        item(json!({"type": "reasoning", "encrypted_content": "x",
            "summary": [{"type": "summary_text", "text": "Hm"}]})),
        item(json!({"type": "function_call", "name": "shell", "call_id": "c", "arguments": "ls"})),
        item(json!({"type": "function_call_output", "call_id": "c", "output": [
            {"type": "input_text", "text": "a"}, {"type": "input_image", "image_url": "data:"}]})),
        item(json!({"type": "web_search_call", "action": {"query": "q"}})),
        item(json!({"type": "ghost_snapshot"})),
        row("world_state", json!({})),
        row("compacted", json!({"message": "So far"})),
        row("compacted", json!({"message": "", "replacement_history": []})),
    ];
    let context = vec![response("developer", "Rules"), response("user", "<skill>s</skill>")];
    let folder = legacy(&[context, turn("Go", "Going"), work]);

    let session = folder.session(NAME);
    let expected = [
        "user: Go",
        "assistant: Going",
        "assistant: [Historical tool call: shell]\nls",
        "assistant: [Historical tool result: shell]\na",
        "assistant: [Historical tool call: web_search]\n{\"query\":\"q\"}",
        "assistant: [Imported historical compaction summary]\nSo far",
    ];
    assert_eq!(turns(&session), expected);
    assert_eq!(
        (&session["title"], &session["records"][0]["timestamp"]),
        (&json!("Go"), &json!(TIME))
    );
    for (code, count) in [
        ("state_rows_not_imported", 1),
        ("native_records_not_imported", 2),
        ("duplicate_message_projection", 2),
        ("thinking_not_imported", 1),
        ("tool_output_blocks_not_imported", 1),
        ("unknown_response", 1),
        ("unknown_record", 1),
        ("compaction_state_not_imported", 2),
    ] {
        assert_eq!(lost(&session, code), count, "{code}");
    }

    let archive = folder.archive(NAME);
    let expected = [
        "system: Rules",
        "system: <skill>s</skill>",
        "user: Go",
        "user: Go",
        "assistant: Going",
        "assistant: Going",
        "assistant: Hm",
        "tool_call: ls",
        "tool: a",
        "tool_call: {\"query\":\"q\"}",
        "system: So far",
    ];
    assert_eq!(messages(&archive), expected);
    assert_eq!(lost(&archive, "encrypted_reasoning"), 1);
    assert_eq!(lost(&archive, "attachment_not_imported"), 1);
}

#[test]
fn repeats_and_events_without_a_response_stay_in_their_places() {
    let alone = vec![event("user_message", "yes"), event("agent_message", "One")];
    let apart = vec![
        response("user", "a\r\nb"),
        response("assistant", "Four"),
        event("user_message", "a\nb\n"),
    ];
    let folder = legacy(&[alone, turn("yes", "Two"), turn("yes", "Three"), apart]);
    let texts = ["yes", "One", "yes", "Two", "yes", "Three", "a\r\nb", "Four"];
    let expected = ["user", "assistant"].iter().cycle().zip(texts);
    let expected: Vec<_> = expected.map(|(role, text)| format!("{role}: {text}")).collect();
    assert_eq!(turns(&folder.session(NAME)), expected);
}

#[test]
fn a_prompt_with_an_image_comes_once() {
    let text = |text| json!({"type": "input_text", "text": text});
    let image = json!({"type": "input_image", "image_url": "data:image/png;base64,AA"});
    let content = [text("<image name=[Image #1]>"), image, text("</image>"), text("What is it?")];
    let prompt = item(json!({"type": "message", "role": "user", "content": content}));
    let session = legacy(&[vec![prompt, event("user_message", "What is it?")]]).session(NAME);
    assert_eq!(turns(&session), ["user: What is it?"]);
    assert_eq!(lost(&session, "attachment_not_imported"), 1);
}

#[test]
fn a_message_needs_a_role_and_no_type() {
    let rows = vec![item(json!({"role": "user", "content": "Hi"})), item(json!({"content": "x"}))];
    let session = legacy(&[rows]).session(NAME);
    assert_eq!(turns(&session), ["user: Hi"]);
    assert_eq!(lost(&session, "unknown_response"), 1);
}

#[test]
fn a_typed_prompt_that_looks_injected_is_still_the_users() {
    let session = legacy(&[turn("# AGENTS.md is stale", "Fixed")]).session(NAME);
    assert_eq!(turns(&session), ["user: # AGENTS.md is stale", "assistant: Fixed"]);
}

#[test]
fn rollbacks_add_up_and_injected_context_is_no_turn() {
    let mut event_first = turn("Two", "2");
    event_first.swap(0, 1);
    let injected = vec![response("user", "<turn_aborted>x</turn_aborted>")];
    let folder = legacy(&[
        turn("Wrong", "0"),
        rollback(9),
        turn("One", "1"),
        event_first,
        turn("Three", "3"),
        injected,
        rollback(1),
        rollback(0),
        rollback(1),
        turn("Two", "again"),
    ]);
    let session = folder.session(NAME);
    assert_eq!(turns(&session), ["user: One", "assistant: 1", "user: Two", "assistant: again"]);
    assert_eq!(session["title"], "One");
    assert_eq!(lost(&session, "reverted_history_not_imported"), 7);
    assert!(turns(&folder.archive(NAME)).contains(&"user: Three".into()));
}

#[test]
fn paginated_history_is_read_in_file_order() {
    let said = |kind, block, text| {
        completed(json!({"type": kind, "content": [{"type": block, "text": text}]}))
    };
    let mut rows = [
        row(
            "session_meta",
            json!({"history_mode": "paginated", "history_base": {"thread_id": ID}}),
        ),
        response("user", "Plan it"),
        said("UserMessage", "text", "Plan it"),
        said("AgentMessage", "Text", "Here"),
        completed(json!({"type": "Plan", "text": "1. Do it"})),
        response("assistant", "Here <proposed_plan>1. Do it</proposed_plan>"),
        response("user", "No"),
        said("UserMessage", "text", "No"),
        rollback(1).remove(0),
    ];
    for (row, ordinal) in rows.iter_mut().zip([26, 27, 28, 28, 27, 30, 31, 32, 33]) {
        row["ordinal"] = ordinal.into();
    }
    let folder = Folder::new("codex");
    folder.rows(NAME, &rows);
    let session = folder.session(NAME);
    assert_eq!(turns(&session), ["user: Plan it", "assistant: Here", "assistant: 1. Do it"]);
    assert_eq!(lost(&session, "paginated_provider_context_not_imported"), 3);
    assert_eq!(lost(&session, "inherited_history_not_loaded"), 1);
}

#[test]
fn a_history_mode_that_is_not_clear_can_only_be_archived() {
    for (mode, cause) in [("paginated", "differs from the first"), ("new", "is neither")] {
        let folder = legacy(&[turn("Hi", "Hello"), vec![header(mode)]]);
        folder.import(NAME, &[]).fails().says("line 6").says(cause).says("as an archive");
        assert_eq!(messages(&folder.archive(NAME)).len(), 4);
    }
}

#[test]
fn items_without_an_envelope_are_read() {
    let folder = Folder::new("codex");
    let rows = [
        json!({"id": ID, "timestamp": TIME, "instructions": null}),
        json!({"record_type": "state"}),
        response("user", "<environment_context>/</environment_context>")["payload"].take(),
        response("user", "Hi")["payload"].take(),
        json!({"type": "local_shell_call", "call_id": "c", "action": ["ls"]}),
        json!({"type": "function_call_output", "call_id": "c", "output": {"content": "a"}}),
    ];
    folder.rows("old.jsonl", &rows);
    let expected = [
        "user: Hi",
        "assistant: [Historical tool call: local_shell]\n[\"ls\"]",
        "assistant: [Historical tool result: local_shell]\n{\"content\":\"a\"}",
    ];
    assert_eq!(turns(&folder.session("old.jsonl")), expected);
}

#[test]
fn damage_costs_only_the_rows_that_it_touches() {
    let folder = Folder::new("codex");
    let half = event("user_message", "a\u{2028}HALF").to_string().replace("HALF", "\\ud83d");
    let (whole, last) = (event("agent_message", "After"), event("agent_message", "BYTE"));
    let text = format!(
        "\u{feff}{}\r\n\r\n{half}\r\n[1]\n{{\"timestamp\":\"20\0\0{whole}\n{last}\n{{\"type\":\"ev",
        header("legacy")
    );
    let (before, after) = text.split_once("BYTE").unwrap();
    folder.write(NAME, [before.as_bytes(), b"\xFF", after.as_bytes()].concat());
    let session = folder.session(NAME);
    let expected = ["user: a\u{2028}\u{fffd}", "assistant: After", "assistant: \u{fffd}"];
    assert_eq!(turns(&session), expected);
    assert_eq!(lost(&session, "bad_jsonl"), 3);
}

#[test]
fn a_compressed_rollout_is_the_same_one() {
    let folder = legacy(&[turn("Hi", "Hello")]);
    let (plain, packed_name) = (folder.path.join(NAME), format!("{NAME}.zst"));
    let bytes = fs::read(&plain).unwrap();
    let packed = zstd::encode_all(&bytes[..], 3).unwrap();
    let listed = || {
        let all = folder.run("list", &["--json"]).succeeds().json();
        all.as_array().unwrap().iter().map(|it| it["externalId"].clone()).collect::<Vec<_>>()
    };

    // Half written, as it is while both exist.
    folder.write(&packed_name, &packed[..packed.len() / 2]);
    assert_eq!(listed(), [NAME]);
    let first = folder.import(&packed_name, &[]).succeeds().json();
    let hash: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(first["revision"], hash);

    fs::remove_file(plain).unwrap();
    folder.import(&packed_name, &[]).fails().says("cannot be read");
    folder.write(&packed_name, packed);
    assert_eq!(listed(), [packed_name]);
    let second = folder.import(NAME, &[]).succeeds().json();
    assert_eq!((&second["id"], &second["revision"]), (&first["id"], &first["revision"]));
    assert_eq!(turns(&folder.show(&second["id"])), ["user: Hi", "assistant: Hello"]);
}

#[test]
fn a_title_is_the_latest_name_or_else_the_first_request() {
    let from_editor = "# Context from my IDE setup:\n\n## My request for Codex:\nFix\nit";
    let start = [turn("/review", "Fine"), turn(from_editor, "Done")].concat();
    let has_title = |folder: &Folder, title: &str| {
        assert_eq!(folder.run("list", &["--json"]).succeeds().json()[0]["title"], title);
        assert_eq!(folder.run("preview", &[NAME, "--json"]).succeeds().json()["title"], title);
    };
    has_title(&legacy(std::slice::from_ref(&start)), "Fix it");

    let named = row("event_msg", json!({"type": "thread_name_updated", "thread_name": "Event"}));
    let folder = legacy(&[vec![named], start]);
    has_title(&folder, "Event");

    let entry = |id, name| json!({"id": id, "thread_name": name, "updated_at": TIME});
    folder.rows("session_index.jsonl", &[entry(ID, "Old"), entry(ID, "New"), entry("x", "Other")]);
    has_title(&folder, "New");
}

#[test]
fn the_usual_home_is_imported_without_its_other_files() {
    let scratch = Folder::new("codex").scratch;
    let rollout = format!("{}\n{}\n", header("legacy"), event("user_message", "Hi"));
    let (usual, chosen) = (scratch.user_home.join(".codex"), scratch.sibling.join("chosen"));
    for (home, variable, names) in [
        (&usual, "".into(), &[NAME, "archived_sessions/a.jsonl"][..]),
        (&chosen, chosen.clone(), &[NAME]),
    ] {
        names.iter().for_each(|name| drop(write(home.join(name), &rollout)));
        for other in ["history.jsonl", "session_index.jsonl", "log/a.jsonl", "skills/a/b.jsonl"] {
            write(home.join(other), "{\"text\":\"x\"}\n");
        }
        let mut command = scratch.command(&["history", "import", "codex", "--all", "-y", "--json"]);
        let imported = run(command.env::<_, PathBuf>("CODEX_HOME", variable), "").succeeds();
        assert_eq!(
            (imported.json().as_array().unwrap().len(), &*imported.stderr),
            (names.len(), "")
        );
    }
}

#[test]
fn what_is_no_rollout_is_refused_by_name() {
    let mut folder = legacy(&[turn("Hi", "Hello")]);
    folder.rows("exec.jsonl", &[json!({"type": "thread.started", "thread_id": ID})]);
    folder.import("exec.jsonl", &[]).fails().says("codex exec --json");
    folder.rows("history.jsonl", &[json!({"session_id": ID, "ts": 1, "text": "Hi"})]);
    folder.import("history.jsonl", &["--archive"]).fails().says("`sessions` folder");
    folder.write("empty.jsonl", "\n");
    folder.import("empty.jsonl", &[]).fails().says("it is empty");
    folder.format = "kimi-code".into();
    folder.import(NAME, &[]).fails().says("use the format `codex`");
}

#[test]
#[ignore = "needs PLUGPEN_CORPUS"]
fn corpus_every_rollout_has_the_turns_that_codex_showed() {
    let mut folder = Folder::new("codex");
    folder.path = PathBuf::from(env::var_os("PLUGPEN_CORPUS").unwrap()).join("history/codex");
    let files: Vec<_> = fs::read_dir(&folder.path).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(files.len() >= 5);
    for file in files {
        let (name, text) = (file.to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let rows: Vec<Value> = text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        let archive = folder.archive(name);
        let items = rows.iter().filter(|row| row["type"] == "response_item");
        let kinds: Vec<_> = items.map(|row| row["payload"]["type"].as_str().unwrap()).collect();
        for (role, ending) in [("tool_call: ", "_call"), ("tool: ", "_output")] {
            let kept = turns(&archive).iter().filter(|turn| turn.starts_with(role)).count();
            assert_eq!(kept, kinds.iter().filter(|kind| kind.ends_with(ending)).count(), "{name}");
        }
        if name.ends_with("type-catalogue.jsonl") {
            folder.import(name, &[]).fails().says("history_mode");
            continue;
        }
        let shown = rows.iter().filter_map(|row| {
            let text = row["payload"]["message"].as_str()?;
            Some(match row["payload"]["type"].as_str() {
                Some("user_message") => format!("user: {text}"),
                Some(_) => format!("assistant: {text}"),
                None => format!("assistant: [Imported historical compaction summary]\n{text}"),
            })
        });
        let session = folder.session(name);
        let mut said = turns(&session);
        said.retain(|turn| !turn.starts_with("assistant: [Historical tool "));
        assert_eq!(said, shown.collect::<Vec<_>>(), "{name}");
        assert_eq!(
            lost(&session, "inherited_history_not_loaded"),
            u64::from(name.contains("child"))
        );
    }
}
