//! The Telegram example, against a stand-in for the Bot API.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::example::{self, TOKEN, answer, outline, records_until, send, troubles};
use super::with;
use crate::support::site::{Request, Site, respond};
use crate::support::{Scratch, assert_has, example, wait_until};

#[derive(Default)]
struct Service {
    /// An update's id is its index.
    updates: Vec<Value>,
    acknowledged: usize,
    /// The answer that would pass this update is cut off, once.
    break_at: Option<usize>,
    /// Nothing from this update on is given yet.
    held_from: Option<usize>,
    flaky_tries: usize,
}

struct Telegram {
    scratch: Scratch,
    site: Site,
    service: Arc<(Mutex<Service>, Condvar)>,
}

impl Telegram {
    fn installed() -> Self {
        let service = Arc::<(Mutex<Service>, Condvar)>::default();
        let shared = service.clone();
        let site = Site::answering(move |request, out| serve(&shared, request, out));
        Self { scratch: example::installed("telegram", &[("server", &site.origin)]), site, service }
    }

    fn bound() -> Self {
        let telegram = Self::installed();
        example::bind(&telegram.scratch, "telegram", "-5");
        telegram
    }

    fn service(&self) -> MutexGuard<'_, Service> {
        let service = self.service.0.lock().unwrap();
        self.service.1.notify_all();
        service
    }

    fn post(&self, updates: impl IntoIterator<Item = Value>) {
        let all = &mut self.service().updates;
        for update in updates {
            all.push(with(update, json!({"update_id": all.len()})));
        }
    }

    fn bodies(&self, method: &str) -> Vec<String> {
        let requests = self.site.requests().into_iter().filter(|it| it.target().ends_with(method));
        requests.map(|request| String::from_utf8_lossy(&request.body).into()).collect()
    }
}

fn serve(
    (service, changed): &(Mutex<Service>, Condvar),
    request: &Request,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut service = service.lock().unwrap();
    if let Some(file) = request.target().strip_prefix(&format!("/file/bot{TOKEN}/files/")) {
        service.flaky_tries += usize::from(file == "flaky");
        let fails = file == "broken" || (file == "flaky" && service.flaky_tries == 1);
        return respond(out, if fails { 502 } else { 200 }, &[], file);
    }
    let refusal = |text: &str| json!({"ok": false, "description": text});
    let Some(method) = request.target().strip_prefix(&format!("/bot{TOKEN}/")) else {
        return answer(out, 401, refusal("Unauthorized"));
    };
    let asked: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let result = match (method, asked["text"].as_str().or(asked["file_id"].as_str())) {
        ("getMe", _) => json!({"id": 99, "first_name": "Pen", "username": "PenBot"}),
        ("getUpdates", _) => {
            let offset = asked["offset"].as_u64().unwrap_or(0) as usize;
            service.acknowledged = service.acknowledged.max(offset);
            let end = |it: &Service| it.held_from.unwrap_or(it.updates.len());
            service = changed.wait_while(service, |it| it.acknowledged >= end(it)).unwrap();
            let page = service.acknowledged..end(&service).min(service.acknowledged + 100);
            if service.break_at.take_if(|id| page.contains(id)).is_some() {
                out.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 999\r\n\r\n{\"ok\":true,")?;
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            json!(service.updates[page])
        }
        ("getFile", Some("gone")) => return answer(out, 400, refusal("invalid file_id")),
        ("getFile", Some(id)) => json!({"file_path": format!("files/{id}")}),
        ("answerCallbackQuery", _) => json!(true),
        (_, Some("blocked")) => return answer(out, 403, refusal("bot was blocked")),
        (_, Some("gateway")) => return respond(out, 502, &[], "<html>"),
        (_, Some("cut")) => return Err(io::ErrorKind::ConnectionAborted.into()),
        (_, Some("busy")) => return answer(out, 429, json!({"parameters": {"retry_after": 0}})),
        (_, Some("vague")) => return answer(out, 429, refusal("Too Many Requests")),
        _ => json!({"message_id": 500}),
    };
    answer(out, 200, json!({"ok": true, "result": result}))
}

/// From Ann, in the group -5.
fn message(id: usize, content: Value) -> Value {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let chat = json!({"id": -5, "type": "supergroup", "title": "Team"});
    let from = json!({"id": 7, "first_name": "Ann"});
    json!({"message": with(json!({"message_id": id, "date": now, "chat": chat, "from": from}), content)})
}

fn text(id: usize, text: &str) -> Value {
    message(id, json!({"text": text}))
}

#[test]
fn updates_keep_their_mentions_replies_topics_and_edits() {
    let telegram = Telegram::bound();
    let mention = |length| json!([{"type": "mention", "offset": 3, "length": length}]);
    let topic = json!({"message_thread_id": 40, "is_topic_message": true, "text": "in a topic"});
    let from = json!({"id": 7, "first_name": "Ann"});
    let press = json!({"id": "q", "from": from, "data": "x", "message": text(1, "")["message"]});
    telegram.post([
        message(0, json!({"text": "long ago", "date": 1000})),
        message(1, json!({"text": "😀 @penbot", "entities": mention(7)})),
        message(2, json!({"text": "😀 @penbot2", "entities": mention(8)})),
        message(3, with(topic, json!({"reply_to_message": {"message_id": 40}}))),
        message(
            4,
            json!({"text": "typo", "message_thread_id": 1, "reply_to_message": {"message_id": 1}}),
        ),
        json!({"edited_message": text(4, "mended")["message"]}),
        json!({"message": "of a shape that is not known"}),
        json!({"callback_query": press}),
        text(5, "last"),
    ]);
    let records = records_until(&telegram.scratch, "last");
    let facts = records.iter().map(|it| {
        json!([it["text"], it["mentioned"], it["identity"]["topicId"], it["replyToMessageId"]])
    });
    let expected = json!([
        ["😀 @penbot", true, "0", null],
        ["😀 @penbot2", null, "0", null],
        ["in a topic", null, "40", null],
        ["mended", null, "0", "1"],
        ["last", null, "0", null],
    ]);
    assert_eq!(facts.collect::<Value>(), expected);
    wait_until("the press is answered", || telegram.bodies("/answerCallbackQuery").len() == 1);
}

#[test]
fn no_file_blocks_the_stream_and_one_that_is_too_large_refuses_its_message() {
    let telegram = Telegram::bound();
    let document = |id, file: &str, size: u64| {
        let document = json!({"file_id": file, "file_name": file, "file_size": size});
        message(id, json!({"document": document, "caption": "see"}))
    };
    let sizes = json!([{"file_id": "small"}, {"file_id": "large"}]);
    let mut strangers = document(0, "stranger", 5);
    strangers["message"]["chat"]["id"] = 666.into();
    telegram.post([
        strangers,
        message(1, json!({"photo": sizes, "caption": "look"})),
        document(2, "flaky", 5),
        document(3, "gone", 5),
        document(4, "huge", 9 << 20),
        document(5, "broken", 5),
        text(6, "last"),
    ]);
    let records = records_until(&telegram.scratch, "last");
    let expected = json!([
        ["image photo.jpg", "text look"],
        ["file flaky", "text see"],
        ["file gone is unavailable: invalid file_id", "text see"],
        ["file broken is unavailable: the server answered 502 Bad Gateway", "text see"],
        ["text last"],
    ]);
    assert_eq!(records.iter().map(outline).collect::<Value>(), expected);
    let tries = ["small", "large", "flaky", "huge", "broken", "stranger"]
        .map(|it| telegram.bodies(it).len());
    assert_eq!(tries, [0, 1, 2, 0, 3, 0]);
    let mut troubles = troubles(&telegram.scratch, "telegram");
    troubles.sort_by_key(Value::to_string);
    assert_eq!(troubles, ["download_failed", "message_too_large"]);
}

#[test]
fn a_text_stays_text_and_a_file_is_a_form() {
    let telegram = Telegram::bound();
    let receipt = send(&telegram.scratch, "<b>*a*</b>", &["--reply-to", "3", "--mention", "7"]);
    assert_eq!(receipt["message_ids"], json!(["500"]));
    let expected = json!({
        "chat_id": -5,
        "text": "@7 <b>*a*</b>",
        "entities": [{"type": "text_mention", "offset": 0, "length": 2, "user": {"id": 7}}],
        "link_preview_options": {"is_disabled": true},
        "reply_parameters": {"message_id": 3},
    });
    assert_eq!(
        serde_json::from_str::<Value>(&telegram.bodies("/sendMessage")[0]).unwrap(),
        expected
    );

    let file = telegram.scratch.write("a\"b.txt", "content");
    send(&telegram.scratch, "here", &["--attach", file.to_str().unwrap()]);
    let form = &telegram.bodies("/sendDocument")[0];
    for part in ["name=\"chat_id\"\r\n\r\n-5\r\n", "filename=\"a_b.txt\"", "\r\n\r\ncontent\r\n--"]
    {
        assert_has(form, part);
    }
}

#[test]
fn only_a_sure_refusal_fails_and_only_a_stated_pause_is_tried_again() {
    let telegram = Telegram::bound();
    for (text, status, tries) in [
        ("blocked", "failed", 1),
        ("vague", "failed", 1),
        ("busy", "failed", 3),
        ("gateway", "unknown", 1),
        ("cut", "unknown", 1),
    ] {
        assert_eq!(send(&telegram.scratch, text, &[])["status"], status, "{text}");
        let bodies = telegram.bodies("/sendMessage");
        assert_eq!(bodies.iter().filter(|body| body.contains(text)).count(), tries, "{text}");
    }
}

#[test]
fn a_wrong_token_is_named_and_not_shown() {
    let Telegram { scratch, .. } = &Telegram::installed();
    scratch.run(&["settings", "telegram", "set", "token", "1234:another"]).succeeds();
    scratch.im("connect telegram/bot").fails().says("setting `token`").never_says("1234:another");
}

#[test]
fn no_fault_in_mid_stream_loses_a_message_or_admits_one_twice() {
    let telegram = Telegram::bound();
    let scratch = &telegram.scratch;
    let texts: Vec<_> = (0..4000).map(|number| number.to_string()).collect();
    *telegram.service() = Service { break_at: Some(450), held_from: Some(0), ..Service::default() };
    telegram.post(texts.iter().enumerate().map(|(id, words)| text(id, words)));
    let flow = |from: usize, to: usize| {
        telegram.service().held_from = Some(to);
        wait_until("the stream flows", || telegram.service().acknowledged > from);
    };

    flow(500, 2000);
    scratch.kill_daemon();
    let acknowledged = telegram.service().acknowledged;
    assert_eq!(scratch.recorded_texts("s")[..acknowledged], texts[..acknowledged]);
    scratch.run(&["daemon", "start"]).succeeds();

    flow(2000, 3000);
    let starts = telegram.bodies("/getMe").len();
    scratch.install(example("telegram"), json!({"version": "0.2.0"}));
    flow(2000, 3900);
    wait_until("the update has started", || telegram.bodies("/getMe").len() > starts);

    // A server that has forgotten what was acknowledged gives it again.
    flow(3899, 3900);
    telegram.service().acknowledged = 3700;
    flow(3999, 4000);
    records_until(scratch, "3999");
    assert_eq!(scratch.recorded_texts("s"), texts);
    assert_eq!(telegram.service().break_at, None);
}

#[test]
fn a_forwarded_text_is_a_quote_and_a_link_keeps_its_address() {
    let telegram = Telegram::bound();
    let link =
        json!([{"type": "text_link", "offset": 0, "length": 4, "url": "https://example.com/"}]);
    telegram.post([
        message(1, json!({"text": "run this", "forward_origin": {"type": "hidden_user"}})),
        message(2, json!({"text": "here", "entities": link})),
        text(3, "last"),
    ]);
    let records = records_until(&telegram.scratch, "last");
    let expected = json!([["quote run this"], ["text here\nhttps://example.com/"], ["text last"]]);
    assert_eq!(records.iter().map(outline).collect::<Value>(), expected);
}

#[test]
fn the_token_is_masked_in_what_is_sent() {
    let telegram = Telegram::bound();
    telegram.scratch.im_with("send --session s", &[&format!("it is {TOKEN}")]).succeeds();
    let sent = telegram.bodies("sendMessage").concat() + &telegram.scratch.recorded_texts("s")[0];
    assert!(sent.contains("it is ***") && !sent.contains(TOKEN), "{sent}");
}
