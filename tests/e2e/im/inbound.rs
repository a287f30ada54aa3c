use std::fs;

use serde_json::{Value, json};

use super::{Chat, group, private, with};
use crate::support::{assert_has, assert_lacks, wait_until};

fn whole(id: &str, parts: Value) -> Value {
    let identity = private("ann", "")["identity"].take();
    json!({"kind": "message", "sourceMessageId": id, "identity": identity, "parts": parts})
}

fn image(size: usize) -> Value {
    json!({"kind": "image", "media": {"name": "a.png", "mediaType": "image/png", "size": size}})
}

#[test]
fn a_whole_message_keeps_its_parts_in_order() {
    let chat = Chat::bound(json!({}));
    let file = json!({"name": "../../notes.TXT", "mediaType": "text/plain", "text": "inside"});
    let parts = json!([
        {"kind": "text", "text": "before"},
        {"kind": "file", "media": file},
        {"kind": "audio", "text": "voice.ogg has no URL"},
        {"kind": "text", "text": "after"},
    ]);
    chat.deliver(&[whole("m1", parts)]).unwrap();

    let record = &chat.scratch.records("s")[0];
    let kinds: Vec<_> = record["parts"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["text", "file", "audio", "text"]);
    assert_eq!(record["text"], "before\nafter");
    let id = record["parts"][1]["file"]["id"].as_str().unwrap();
    let folder = fs::read_dir(chat.scratch.home.join("im/files")).unwrap().next().unwrap().unwrap();
    assert!(id.ends_with(".txt"), "{id}");
    assert_eq!(fs::read_to_string(folder.path().join(id)).unwrap(), "inside");
    chat.scratch.im("history --session s").succeeds().says("[audio: unavailable]");
}

#[test]
fn a_message_at_its_budgets_is_admitted_and_one_past_them_is_refused_whole() {
    let chat = Chat::bound(json!({}));
    let text = |units: usize| json!({"kind": "text", "text": "語".repeat(units)});
    let most = 8 << 20;
    for (parts, cause) in [
        (json!([text(1), image(most + 1)]), "too large"),
        (json!([image(most), image(most), image(most), image(most), image(1)]), "too large"),
        (json!([text(1 << 19), text((1 << 19) + 1)]), "limit is 1048576"),
        (json!(vec![text(1); 257]), "limit is 256"),
        (json!([text(1), {"kind": "file", "text": "big", "tooLarge": true}]), "too large"),
        (json!([text(5 << 20)]), "for its size"),
    ] {
        assert_has(&chat.deliver(&[whole("m", parts)]).unwrap_err(), cause);
    }
    assert!(chat.scratch.records("s").is_empty() && !chat.scratch.home.join("im/files").exists());
    let diagnostics = chat.scratch.adapter("chat/bot")["diagnostics"].take();
    assert_eq!(diagnostics.as_array().unwrap().len(), 6);
    assert_eq!(diagnostics[0]["code"], "message_too_large");

    let mut parts = vec![image(most), image(most), image(most), image(most), text((1 << 20) - 251)];
    parts.resize(256, text(1));
    chat.deliver(&[whole("m", parts.into())]).unwrap();
    assert_eq!(chat.scratch.records("s")[0]["parts"][3]["file"]["size"], most);
}

#[test]
fn a_malformed_event_is_refused_with_its_cause_and_moves_no_cursor() {
    let chat = Chat::bound(json!({}));
    chat.deliver(&[private("ann", "fine")]).unwrap();
    for (event, cause) in [
        (with(private("ann", "a"), json!({"colour": "red"})), "unknown field `colour`"),
        (with(private("ann", "a"), json!({"operation": "edit"})), "no sourceMessageId"),
        (with(private("ann", "a"), json!({"eventId": ""})), "empty eventId"),
        (with(whole("m", json!([image(1)])), json!({"operation": "edit"})), "is not new"),
        (whole("m", json!([])), "no parts"),
        (whole("m", json!([{"kind": "image", "text": " "}])), "neither media nor a text"),
    ] {
        assert_has(&chat.deliver(&[event]).unwrap_err(), cause);
    }
    chat.scratch.im("connect chat/bot").succeeds();
    assert_eq!(chat.notes("starts")[1]["offset"], 1);
    assert_eq!(chat.scratch.recorded_texts("s"), ["fine"]);
}

#[test]
fn an_event_is_admitted_once() {
    let chat = Chat::bound(json!({}));
    let event = with(private("ann", "once"), json!({"eventId": "same"}));
    chat.deliver(&[event.clone(), event.clone(), private("ann", "other")]).unwrap();
    chat.scratch.kill_daemon();
    chat.scratch.im("connect chat/bot").succeeds();
    chat.deliver(&[event]).unwrap();
    assert_eq!(chat.scratch.recorded_texts("s"), ["once", "other"]);
}

#[test]
fn only_its_sender_edits_a_message_and_a_retraction_erases_it() {
    let chat = Chat::connected();
    chat.scratch.im("bind chat/bot team --scope chat --session s").succeeds();
    let about = |sender, text, operation: &str| {
        with(group(sender, text), json!({"sourceMessageId": "m1", "operation": operation}))
    };
    let first_edit = with(about("ann", "second", "edit"), json!({"eventId": "edit"}));
    let events =
        [about("ann", "first", "create"), first_edit.clone(), about("ann", "third", "edit")];
    chat.deliver(&events).unwrap();
    chat.deliver(&[first_edit, about("bob", "forged", "edit")]).unwrap();
    assert_eq!(chat.scratch.recorded_texts("s"), ["third"]);

    chat.deliver(&[about("bob", "", "retract"), about("ann", "back", "edit")]).unwrap();
    let records = chat.scratch.records("s");
    assert_eq!(
        (records.len(), &records[0]["retracted"], &records[0]["text"]),
        (1, &json!(true), &json!(""))
    );
}

#[test]
fn the_latest_reports_are_kept_until_they_recover() {
    let chat = Chat::connected();
    let report = |status: &str, id: &str| json!({"code": format!("await context.report({{status: {status:?}, sourceId: {id:?}, code: 'download_failed'}})")});
    let failures: Vec<_> = (0..34).map(|number| report("failed", &format!("m{number}"))).collect();
    chat.deliver(&failures).unwrap();
    chat.deliver(&[report("recovered", "m2")]).unwrap();
    assert_has(&chat.deliver(&[report("failed", "https://a/b")]).unwrap_err(), "sourceId");
    // Past the reports, so that they are not made again.
    chat.deliver(&[private("ann", "a cursor")]).unwrap();
    chat.scratch.im("connect chat/bot").succeeds();
    let kept = chat.scratch.adapter("chat/bot")["diagnostics"].take();
    assert_eq!((kept.as_array().unwrap().len(), &kept[0]["sourceId"]), (31, &json!("m3")));
}

#[test]
fn kills_and_updates_in_mid_stream_lose_and_repeat_nothing() {
    let chat = Chat::bound(json!({}));
    let texts: Vec<_> = (0..1500).map(|number| number.to_string()).collect();
    for (round, texts) in texts.chunks(300).enumerate() {
        let before = chat.notes("settled").len();
        chat.post(&texts.iter().map(|text| private("ann", text)).collect::<Vec<_>>());
        wait_until("the stream is under way", || chat.notes("settled").len() > before);
        match round % 2 {
            0 => {
                chat.scratch.kill_daemon();
                chat.scratch.run(&["daemon", "start"]).succeeds();
            }
            _ => chat.install("chat", json!({"label": format!("Round {round}")}), json!({})),
        }
    }
    wait_until("all have arrived", || chat.scratch.records("s").len() >= texts.len());
    assert_eq!(chat.scratch.recorded_texts("s"), texts);
}

#[test]
fn a_chats_text_cannot_act_on_the_terminal() {
    let chat = Chat::bound(json!({}));
    let mut event = private("ann", "a\u{1b}[2J\n2030-01-01 bot in ann");
    event["identity"]["senderName"] = "Ann\u{1b}]0;x\u{7}\nB".into();
    chat.deliver(&[event]).unwrap();
    for command in ["history --session s", "targets"] {
        let shown = chat.scratch.im(command).succeeds().stdout.clone();
        assert_has(&shown, "Ann");
        assert_lacks(&shown, "\u{1b}");
        assert_lacks(&shown, "\n2030");
    }
}

#[test]
fn an_attachment_that_spells_a_secret_arrives_as_it_is() {
    let properties = json!({"token": {"type": "string", "secret": true}});
    let settings =
        json!({"schemaVersion": 1, "schema": {"type": "object", "properties": properties}});
    let chat =
        Chat::installed(json!({}), json!({"settings": settings, "permissions": {"secrets": true}}));
    chat.scratch.run(&["settings", "chat", "set", "token", "AAAA"]).succeeds();
    chat.scratch.im("connect chat/bot").succeeds();
    chat.scratch.im("bind chat/bot ann --session s").succeeds();
    chat.deliver(&[whole("m", json!([image(30)]))]).unwrap();
    assert_eq!(chat.scratch.records("s")[0]["parts"][0]["file"]["size"], 30);
}
