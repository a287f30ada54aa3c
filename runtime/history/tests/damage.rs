//! Damages a constructed conversation of Pi, Grok Build, OpenCode and custom JSON at random.

use std::fs;

use plugpen_history::{Error, FORMATS, Mode, Native, Wanted};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// A format, a file's name, and the values on its lines.
fn samples() -> Vec<(&'static str, &'static str, Value)> {
    let text = json!({ "id": "p", "messageID": "m", "type": "text", "text": "é" });
    let state =
        json!({ "status": "error", "input": {}, "error": { "message": "x" }, "content": [text] });
    let parts = json!([text, { "id": "q", "type": "tool", "state": state }]);
    let info = json!({ "id": "m", "role": "user", "time": { "created": 1 } });
    let session = json!({ "id": "ses", "revert": { "messageID": "n" } });
    let flat = json!([{ "id": "m", "type": "assistant", "content": parts }, { "id": "n", "type": "user", "files": [{}] }]);
    let nested = json!([{ "info": info, "parts": parts }]);
    let reverted = json!({ "id": "ses", "revert": { "messageID": "m", "partID": "q" } });
    let prompt = json!({ "sessionUpdate": "user_message_chunk", "content": text, "_meta": { "promptIndex": 0 } });
    let call = json!({ "sessionUpdate": "tool_call", "toolCallId": "c", "status": "failed", "content": [{ "content": text }] });
    let rewind = json!({ "sessionUpdate": "rewind_marker", "target_prompt_index": 0 });
    let updates = [&prompt, &call, &rewind, &prompt, &prompt, &call]
        .map(|update| json!({ "timestamp": 1, "params": { "sessionId": "s", "update": update } }));
    let summary = json!({ "info": { "id": "s" }, "num_messages": 6 });
    vec![
        (
            "custom",
            "a.json",
            json!([{ "title": "t", "messages": [{ "role": "user", "text": "é" }] }]),
        ),
        ("opencode", "a.json", json!([{ "info": reverted, "messages": nested }])),
        ("opencode", "a.json", json!([{ "info": session, "messages": flat }])),
        (
            "opencode",
            "a.json",
            json!([[
                { "type": "session", "data": { "id": "ses" } },
                { "type": "message", "data": info },
                { "type": "part", "data": text },
            ]]),
        ),
        ("grok", "updates.jsonl", json!(updates)),
        (
            "grok",
            "a.grok.json",
            json!([{ "schema": "session-migrate.grok.v1", "summary": summary, "updates": updates }]),
        ),
        (
            "pi",
            "a.jsonl",
            json!([
                { "type": "session", "version": 3, "id": "s", "cwd": "/", "timestamp": "t" },
                { "type": "message", "id": "m", "parentId": null, "message": { "role": "user", "content": parts } },
                { "type": "compaction", "id": "n", "parentId": "m", "summary": "x" },
                { "type": "context_edit", "id": "o", "parentId": "n", "targetId": "m", "replacement": { "content": parts } },
            ]),
        ),
    ]
}

/// The pointers to all that is inside `value`.
fn places(value: &Value) -> Vec<String> {
    let children: Vec<(String, _)> = match value {
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.keys().cloned().zip(fields.values()).collect(),
        _ => Vec::new(),
    };
    let within = |(key, child): (String, _)| {
        places(child).into_iter().chain([String::new()]).map(move |rest| format!("/{key}{rest}"))
    };
    children.into_iter().flat_map(within).collect()
}

fn lines(rows: &Value) -> Vec<u8> {
    rows.as_array().unwrap().iter().flat_map(|row| format!("{row}\n").into_bytes()).collect()
}

/// Lists and reads a file, holding each answer against the contract. Returns how many records it has.
fn read(id: &str, name: &str, bytes: &[u8]) -> Result<usize, Error> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(name), bytes)?;
    fs::write(folder.path().join("summary.json"), r#"{"info":{"id":"s"}}"#)?;
    let format = FORMATS.iter().find(|format| format.id == id).unwrap();
    let source = Native::new(format, folder.path().canonicalize()?, true);
    source.discover(None).check().unwrap();
    let wanted = Wanted { external_id: &source.name(name)?, mode: Mode::Session };
    let probe = source.probe(wanted)?;
    probe.check(format.version).unwrap();
    let page = source.parse(wanted, &probe.revision, None).unwrap();
    page.check().unwrap();
    assert_eq!(page.cursor, None);
    Ok(page.records.len())
}

#[test]
fn the_samples_are_sound_before_they_are_damaged() {
    let counts =
        samples().into_iter().map(|(id, name, rows)| read(id, name, &lines(&rows)).unwrap());
    assert_eq!(counts.collect::<Vec<_>>(), [1, 1, 3, 1, 3, 3, 2]);
}

fn odd_values() -> Vec<Value> {
    let all = json!([
        null,
        true,
        0,
        1,
        -1,
        i64::MAX,
        u64::MAX,
        1e300,
        "",
        "m",
        "n",
        "😀".repeat(300),
        [],
        [7],
        {}
    ]);
    all.as_array().unwrap().clone()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_damage_is_read_to_its_end_or_refused(
        (id, name, mut rows) in select(samples()),
        changes in prop::collection::vec((any::<Index>(), select(odd_values())), 0..4),
        tear in prop::option::weighted(0.3, any::<(Index, Vec<u8>)>()),
    ) {
        for (place, value) in changes {
            let place = place.get(&places(&rows)).clone();
            *rows.pointer_mut(&place).unwrap() = value;
        }
        let mut bytes = lines(&rows);
        if let Some((at, noise)) = tear {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + 40), noise);
        }
        let outcome = read(id, name, &bytes);
        prop_assert!(matches!(outcome, Ok(_) | Err(Error::Refused(_) | Error::Empty(_))));
    }
}
