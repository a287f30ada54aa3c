//! The OneBot example, against a stand-in for a forward WebSocket.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::protocol::{Role, WebSocket};

use super::example::{self, TOKEN, outline, records_until, send, troubles};
use crate::support::site::Site;
use crate::support::{Scratch, assert_has, wait_until};

#[derive(Default)]
struct Service {
    /// The connections that have gone through a listener's start.
    listeners: Vec<TcpStream>,
    sent: Vec<Value>,
}

struct OneBot {
    scratch: Scratch,
    origin: String,
    service: Arc<Mutex<Service>>,
}

impl OneBot {
    fn installed() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let service = Arc::<Mutex<Service>>::default();
        let shared = service.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let service = shared.clone();
                thread::spawn(move || serve(&stream, &service));
            }
        });
        Self { scratch: example::installed("onebot", &[("server", &origin)]), origin, service }
    }

    fn post(&self, events: &[Value]) {
        let stream = self.service.lock().unwrap().listeners.last().unwrap().try_clone().unwrap();
        let mut socket = WebSocket::from_raw_socket(stream, Role::Server, None);
        events.iter().for_each(|event| socket.send(event.to_string().into()).unwrap());
    }
}

fn check_token(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    match request.headers().get("authorization") {
        Some(value) if *value == *format!("Bearer {TOKEN}") => Ok(response),
        _ => Err(Response::builder().status(403).body(None).unwrap()),
    }
}

/// Ends with the connection.
fn serve(stream: &TcpStream, service: &Mutex<Service>) -> Option<()> {
    let mut socket = tungstenite::accept_hdr(stream, check_token).ok()?;
    loop {
        let Ok(call) = serde_json::from_slice::<Value>(&socket.read().ok()?.into_data()) else {
            continue;
        };
        let mut service = service.lock().unwrap();
        let (code, data) = match call["action"].as_str()? {
            "get_login_info" => (0, json!({"user_id": 99})),
            "get_group_list" => (0, json!([{"group_id": 5, "group_name": "Team"}])),
            "get_friend_list" => {
                service.listeners.push(stream.try_clone().ok()?);
                (0, json!([{"user_id": 5, "nickname": "Ann"}]))
            }
            _ => {
                service.sent.push(call["params"].clone());
                match call["params"]["message"][0]["data"]["text"].as_str() {
                    Some("cut") => return None,
                    Some("malformed") => (1400, Value::Null),
                    Some("slow") => (1200, Value::Null),
                    _ => (0, json!({"message_id": -500})),
                }
            }
        };
        let heartbeat = json!({"post_type": "meta_event", "meta_event_type": "heartbeat"});
        for frame in [heartbeat, json!({"retcode": code, "data": data, "echo": call["echo"]})] {
            socket.send(frame.to_string().into()).ok()?;
        }
    }
}

/// From 7, in the group 5.
fn message(id: i32, message: Value) -> Value {
    json!({
        "post_type": "message", "message_type": "group", "time": 1, "self_id": 99, "user_id": 7,
        "group_id": 5, "message_id": id, "message": message, "sender": {"nickname": "Bo", "card": ""},
    })
}

fn segment(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

#[test]
fn segments_and_codes_become_ordered_parts_and_a_dropped_socket_is_opened_again() {
    let (onebot, media) = (OneBot::installed(), Site::new());
    let scratch = &onebot.scratch;
    scratch.run(&["grant", "onebot", "--origin", &media.origin]).succeeds();
    example::bind(scratch, "onebot", "group:5");
    scratch.im("targets").succeeds().says("Team").says("private:5");
    let image = |url: String| segment("image", json!({"file": "a.png", "url": url}));
    let words = |text: &str| segment("text", json!({"text": text}));
    let (own, voice) = (format!("{}/send_msg", onebot.origin), segment("record", json!({})));
    let recall = json!({
        "post_type": "notice", "notice_type": "group_recall", "time": 2, "self_id": 99, "user_id": 7,
        "group_id": 5, "message_id": 4,
    });
    onebot.post(&[
        message(1, json!([words("a"), image(media.url("/a")), words("[CQ:at,qq=99]")])),
        message(2, json!("[CQ:reply,id=1][CQ:at,qq=99] &#91;b&#93;[CQ:face,id=1]")),
        message(3, json!([segment("at", json!({"qq": "all"})), image(own), voice])),
        message(4, json!("oops")),
        recall,
        super::with(
            message(5, json!("from a friend")),
            json!({"message_type": "private", "user_id": 5}),
        ),
        message(6, json!("before")),
    ]);
    records_until(scratch, "before");
    let dropped = onebot.service.lock().unwrap().listeners.pop().unwrap();
    dropped.shutdown(Shutdown::Both).unwrap();
    wait_until("it is back", || !onebot.service.lock().unwrap().listeners.is_empty());
    onebot.post(&[message(6, json!("before")), message(7, json!("after"))]);

    let records = records_until(scratch, "after");
    let facts =
        records.iter().map(|it| json!([outline(it), it["mentioned"], it["replyToMessageId"]]));
    let astray = "image a.png is unavailable: its address is not one of a media server";
    let expected = json!([
        [["text a", "image a.png", "text [CQ:at,qq=99]"], null, null],
        [["text @99 [b][face]"], true, "1"],
        [["text @all", astray, "audio record is unavailable: it has no address"], null, null],
        [[], null, null],
        [["text before"], null, null],
        [["text after"], null, null],
    ]);
    assert_eq!(facts.collect::<Value>(), expected);
    let stranger = Site::new();
    onebot.post(&[message(8, json!([image(stranger.url("/a")), words("elsewhere")]))]);
    assert_has(&outline(&records_until(scratch, "elsewhere")[6])[0], "not allowed");
    assert_eq!((stranger.connections(), troubles(scratch, "onebot").len()), (0, 0));
    assert_eq!(media.last_request().header("authorization"), [""; 0]);
}

#[test]
fn a_code_in_a_text_stays_text_and_a_doubtful_send_is_unknown() {
    let onebot = OneBot::installed();
    let scratch = &onebot.scratch;
    example::bind(scratch, "onebot", "group:5");
    let receipt = send(scratch, "[CQ:at,qq=all]", &["--reply-to", "1", "--mention", "7"]);
    assert_eq!(receipt["message_ids"], json!(["-500"]));
    let segments = [
        segment("reply", json!({"id": "1"})),
        segment("at", json!({"qq": "7"})),
        segment("text", json!({"text": " "})),
        segment("text", json!({"text": "[CQ:at,qq=all]"})),
    ];
    assert_eq!(send(scratch, "everyone", &["--mention", "all"])["status"], "failed");
    let expected = json!({"message_type": "group", "group_id": 5, "message": segments});
    assert_eq!(onebot.service.lock().unwrap().sent, [expected]);

    for (text, status) in [("malformed", "failed"), ("slow", "unknown"), ("cut", "unknown")] {
        assert_eq!(send(scratch, text, &[])["status"], status, "{text}");
    }
    assert_eq!(onebot.service.lock().unwrap().sent.len(), 4);
    send(
        scratch,
        "see",
        &["--attach", scratch.write("a.png", b"\x89PNG\r\n\x1a\n").to_str().unwrap()],
    );
    let sent = onebot.service.lock().unwrap().sent.pop().unwrap();
    assert_eq!(
        sent["message"],
        json!([segment("image", json!({"file": "base64://iVBORw0KGgo="}))])
    );
}

#[test]
fn a_wrong_token_is_named() {
    let OneBot { scratch, .. } = &OneBot::installed();
    scratch.run(&["settings", "onebot", "set", "token", "another-token"]).succeeds();
    scratch.im("connect onebot/bot").fails().says("setting `token`");
}
