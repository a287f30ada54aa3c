//! The Matrix example, against a stand-in for a homeserver. `make test-peers` tries a real one.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

use super::example::{self, TOKEN, answer, outline, records_until, send, troubles};
use super::with;
use crate::support::site::{Request, Site, respond};
use crate::support::{Scratch, assert_has, wait_until};

const ROOM: &str = "!team:test";
/// The most events in one answer, so that a burst leaves a gap.
const PAGE: usize = 5;

/// One room's events. A token is an index into them, and so is an event's id after its `$`.
type Timeline = (Mutex<Vec<Value>>, Condvar);

struct Matrix {
    scratch: Scratch,
    site: Site,
    timeline: Arc<Timeline>,
}

impl Matrix {
    fn bound() -> Self {
        let timeline = Arc::<Timeline>::default();
        let shared = timeline.clone();
        let site = Site::answering(move |request, out| serve(&shared, request, out));
        let settings = [("homeserver", &*site.origin), ("inviters", "@eve:test, @ann:test")];
        let matrix = Self { scratch: example::installed("matrix", &settings), site, timeline };
        matrix.post([text("long ago")]);
        example::bind(&matrix.scratch, "matrix", ROOM);
        wait_until("it waits for news", || !matrix.requests("since=").is_empty());
        matrix
    }

    fn post(&self, events: impl IntoIterator<Item = Value>) {
        let mut all = self.timeline.0.lock().unwrap();
        for event in events {
            let id = format!("${}", all.len());
            all.push(with(event, json!({"event_id": id, "origin_server_ts": 1})));
        }
        self.timeline.1.notify_all();
    }

    fn requests(&self, part: &str) -> Vec<Arc<Request>> {
        self.site.requests().into_iter().filter(|it| it.target().contains(part)).collect()
    }

    fn sent(&self) -> Vec<Value> {
        self.requests("/send/").iter().map(|it| serde_json::from_slice(&it.body).unwrap()).collect()
    }
}

fn serve((events, changed): &Timeline, request: &Request, out: &mut dyn Write) -> io::Result<()> {
    if request.header("authorization") != [format!("Bearer {TOKEN}")] {
        return answer(out, 401, json!({"errcode": "M_UNKNOWN_TOKEN"}));
    }
    let (path, query) = request.target().split_once('?').unwrap_or((request.target(), ""));
    let token = |key| query.split('&').find_map(|it| it.strip_prefix(key)?.parse::<usize>().ok());
    let mut events = events.lock().unwrap();
    let missing = json!({"errcode": "M_NOT_FOUND"});
    let body = match path.split('/').skip(4).collect::<Vec<_>>()[..] {
        ["account", "whoami"] => json!({"user_id": "@bot:test"}),
        ["sync"] => {
            let since = token("since=").unwrap_or(0);
            events = changed.wait_while(events, |events| events.len() <= since).unwrap();
            let start = since.max(events.len().saturating_sub(PAGE));
            let timeline = json!({
                "events": events[start..], "limited": start > since, "prev_batch": start.to_string(),
            });
            let name = state("m.room.name", "", json!({"name": "Team"}));
            let summary = json!({"m.joined_member_count": 3});
            let room =
                json!({"timeline": timeline, "state": {"events": [name]}, "summary": summary});
            let invitation = |sender: &str| {
                let event = state("m.room.member", "@bot:test", json!({"membership": "invite"}));
                json!({"invite_state": {"events": [with(event, json!({"sender": sender}))]}})
            };
            let mut rooms = json!({"join": {ROOM: room}});
            if since == 0 {
                rooms["invite"] =
                    json!({"!a:test": invitation("@ann:test"), "!b:test": invitation("@mal:test")});
            }
            json!({"next_batch": events.len().to_string(), "rooms": rooms})
        }
        ["rooms", ROOM, "messages"] => match token("from=").zip(token("to=")) {
            Some((from, to)) => {
                let end = to.min(from + PAGE);
                json!({"chunk": events[from..end], "end": (end < to).then(|| end.to_string())})
            }
            None => json!({"chunk": events.iter().rev().collect::<Vec<_>>()}),
        },
        ["rooms", ROOM, "event", "$trap"] => return answer(out, 500, json!({})),
        ["rooms", ROOM, "event", id] => events[id[1..].parse::<usize>().unwrap()].clone(),
        ["rooms", ROOM, "state", kind, ""] if events.iter().any(|it| it["type"] == kind) => {
            json!({})
        }
        ["rooms", ROOM, "send", "m.room.message", _] => {
            match serde_json::from_slice::<Value>(&request.body).unwrap()["body"].as_str() {
                Some("muted") => return answer(out, 403, json!({"errcode": "M_FORBIDDEN"})),
                Some("busy") => return answer(out, 429, json!({"retry_after_ms": 1})),
                Some("gateway") => return respond(out, 502, &[], "<html>"),
                _ => json!({"event_id": "$sent"}),
            }
        }
        ["rooms", _, "join"] => json!({}),
        ["upload"] => json!({"content_uri": "mxc://test/new"}),
        ["media", "download", "test", "there"] => return respond(out, 200, &[], "bytes"),
        _ => return answer(out, 404, missing),
    };
    answer(out, 200, body)
}

fn event(kind: &str, content: Value) -> Value {
    json!({"type": kind, "sender": "@ann:test", "content": content})
}

fn state(kind: &str, key: &str, content: Value) -> Value {
    with(event(kind, content), json!({"state_key": key}))
}

fn message(body: &str, more: Value) -> Value {
    event("m.room.message", with(json!({"msgtype": "m.text", "body": body}), more))
}

fn text(body: &str) -> Value {
    message(body, json!({}))
}

#[test]
fn it_joins_only_for_its_inviters_and_lists_its_rooms() {
    let matrix = Matrix::bound();
    let joins = matrix.requests("/join");
    assert!(joins.iter().map(|it| it.target()).eq(["/_matrix/client/v3/rooms/!a:test/join"]));
    matrix.scratch.im("targets").succeeds().says(ROOM).says("Team");
}

#[test]
fn events_keep_their_threads_replies_and_files_and_only_the_sender_edits() {
    let matrix = Matrix::bound();
    let related = |relation| json!({"m.relates_to": relation});
    let quoted = json!({"event_id": "$1"});
    let thread = json!({"rel_type": "m.thread", "event_id": "$1", "is_falling_back": true, "m.in_reply_to": quoted});
    let edit = |body: &str| {
        let new = json!({"m.new_content": {"msgtype": "m.text", "body": body}});
        message("*", with(new, related(json!({"rel_type": "m.replace", "event_id": "$2"}))))
    };
    let image =
        |url| message("look", json!({"msgtype": "m.image", "filename": "a.png", "url": url}));
    matrix.post([
        message("hello", json!({"m.mentions": {"user_ids": ["@bot:test"]}})),
        message("typo", related(thread)),
        message("> <@ann:test> hello\n\nagain", related(json!({"m.in_reply_to": quoted}))),
        edit("mended"),
        with(edit("forged"), json!({"sender": "@mal:test"})),
        event("m.room.message", json!({"body": ["malformed"]})),
        image("mxc://test/there"),
        image("mxc://test/../../../v3/account/whoami"),
        with(text("mine"), json!({"sender": "@bot:test"})),
    ]);
    let facts = records_until(&matrix.scratch, "mine").into_iter().map(|it| {
        let topic = &it["identity"]["topicId"];
        json!([outline(&it), it["mentioned"], topic, it["replyToMessageId"], it["isSelf"]])
    });
    let astray = "image a.png is unavailable: its address is not an mxc:// one";
    let expected = json!([
        [["text hello"], true, "0", null, null],
        [["text mended"], null, "$1", null, null],
        [["text again"], null, "0", "$1", null],
        [["image a.png", "text look"], null, "0", null, null],
        [[astray, "text look"], null, "0", null, null],
        [["text mine"], null, "0", null, true],
    ]);
    assert_eq!(facts.collect::<Value>(), expected);
    matrix
        .scratch
        .im("history --platform --session s")
        .succeeds()
        .says("long ago")
        .never_says("forged");

    // The server carries out the first redaction, and not the others.
    matrix.timeline.0.lock().unwrap()[2]["content"] = json!({});
    let redaction = |id| event("m.room.redaction", json!({"redacts": id}));
    matrix.post([redaction("$2"), redaction("$3"), redaction("$trap"), text("last")]);
    let records = records_until(&matrix.scratch, "last");
    assert_eq!((&records[1]["retracted"], &records[2]["text"]), (&json!(true), &json!("again")));
}

#[test]
fn what_was_said_while_the_daemon_was_dead_arrives_once_and_in_order() {
    let matrix = Matrix::bound();
    let texts: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    matrix.post(texts[..100].iter().map(|body| text(body)));
    wait_until("it is in the gap", || matrix.requests("dir=f").len() > 2);
    matrix.scratch.kill_daemon();
    matrix.post(texts[100..].iter().map(|body| text(body)));
    matrix.scratch.run(&["daemon", "start"]).succeeds();
    records_until(&matrix.scratch, "199");
    assert_eq!(matrix.scratch.recorded_texts("s"), texts);
}

#[test]
fn a_send_alerts_only_whom_it_mentions_and_its_receipt_is_exact() {
    let matrix = Matrix::bound();
    let file = matrix.scratch.write("a.txt", "content");
    let options =
        ["--reply-to", "$0", "--mention", "@ann:test", "--attach", file.to_str().unwrap()];
    assert_eq!(send(&matrix.scratch, "@room <b>", &options)["status"], "delivered");
    let expected = json!({
        "msgtype": "m.text",
        "body": "@room <b>",
        "m.mentions": {"user_ids": ["@ann:test"]},
        "m.relates_to": {"m.in_reply_to": {"event_id": "$0"}},
    });
    let sent = matrix.sent();
    assert_eq!((&sent[0], &sent[1]["url"]), (&expected, &json!("mxc://test/new")));
    assert_eq!(matrix.requests("/upload")[0].body, b"content");

    for (text, status, tries) in
        [("muted", "failed", 1), ("busy", "failed", 3), ("gateway", "unknown", 1)]
    {
        assert_eq!(send(&matrix.scratch, text, &[])["status"], status, "{text}");
        assert_eq!(matrix.sent().iter().filter(|it| it["body"] == text).count(), tries, "{text}");
    }
}

#[test]
fn an_encrypted_room_is_reported_and_gets_no_plain_text() {
    let matrix = Matrix::bound();
    let secret = event("m.room.encrypted", json!({"ciphertext": "x"}));
    matrix.post([state("m.room.encryption", "", json!({})), secret]);
    wait_until("it is reported", || troubles(&matrix.scratch, "matrix") == ["hydrate_failed"]);
    let receipt = send(&matrix.scratch, "hello", &[]);
    assert_has(receipt["detail"].as_str().unwrap(), "the room is encrypted");
    assert_eq!((&receipt["status"], matrix.sent().len()), (&json!("failed"), 0));
    matrix.scratch.im("connect matrix/bot").succeeds();
    matrix.scratch.im("targets").succeeds().says("encrypted");
}
