use serde_json::{Value, json};

use super::{Chat, private, with};
use crate::support::{assert_has, wait_until, write};

fn send(chat: &Chat, text: &str, more: &[&str]) -> Value {
    chat.scratch.im_with("send --session s --json", &[&[text], more].concat()).json()
}

#[test]
fn a_send_has_a_receipt_and_is_in_the_history_once() {
    let chat = Chat::bound(json!({}));
    let receipt = send(&chat, "hello\nthere", &["--reply-to", "m1", "--mention", "ann"]);
    assert_eq!(
        (&receipt["delivery"], &receipt["channels"][0]["message_ids"]),
        (&json!("delivered"), &json!(["s1"]))
    );
    let sent = &chat.notes("sent")[0];
    assert_eq!(sent["identity"], json!({"chatId": "ann", "senderId": "ann", "topicId": "0"}));
    assert_eq!((&sent["replyToMessageId"], &sent["mentionIds"]), (&json!("m1"), &json!(["ann"])));

    let echo =
        with(private("ann", "hello\nthere"), json!({"isSelf": true, "sourceMessageId": "s1"}));
    chat.deliver(&[echo]).unwrap();
    assert_eq!(chat.scratch.recorded_texts("s"), ["hello\nthere"]);
    assert_has(&chat.scratch.run(&["audit", "chat"]).stdout, "im:bot");
    chat.scratch.im_with("send --session s", &[" "]).fails().says("neither text nor");
}

#[test]
fn a_request_id_holds_across_restarts() {
    let chat = Chat::bound(json!({}));
    let first = send(&chat, "report", &["--request-id", "r"]);
    chat.scratch.kill_daemon();
    let again = send(&chat, "report", &["--request-id", "r"]);
    assert_eq!(
        (&again["deduplicated"], &again["message_id"]),
        (&json!(true), &first["message_id"])
    );
    chat.scratch.im("send other --session s --request-id r").fails().says("something else");
    send(&chat, "report", &[]);
    assert_eq!(chat.sent_texts(), ["report", "report"]);
}

#[test]
fn an_unknown_outcome_is_never_sent_again() {
    let chat = Chat::bound(json!({}));
    let hang = "!await new Promise(() => {})";
    let mut command =
        chat.scratch.command(&["im", "send", hang, "--session", "s", "--request-id", "cut"]);
    let mut sending = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until("it has left", || chat.notes("sent").len() == 1);
    chat.scratch.kill_daemon();
    assert!(!sending.wait().unwrap().success());
    assert_eq!(send(&chat, hang, &["--request-id", "cut"])["delivery"], "pending");

    for (id, text) in
        [("threw", "!throw new Error('cut off')"), ("odd", "!return {status: 'sent'}")]
    {
        for _ in 0..2 {
            let receipt = send(&chat, text, &["--request-id", id]);
            assert_eq!(
                (&receipt["delivery"], &receipt["channels"][0]["status"]),
                (&json!("pending"), &json!("unknown"))
            );
        }
    }
    assert_eq!(chat.notes("sent").len(), 3);
}

#[test]
fn only_a_stated_rate_limit_is_retried_and_at_most_twice() {
    let chat = Chat::bound(json!({}));
    let limited = "{status: 'failed', errorKind: 'rate_limited', retryAfterMs: 50}";
    for (code, status, tries) in [
        (format!("context.count < 3 ? {limited} : {{status: 'delivered'}}"), "delivered", 3),
        (limited.into(), "failed", 3),
        ("{status: 'failed', errorKind: 'rate_limited'}".into(), "failed", 1),
        ("{status: 'failed', retryAfterMs: 1}".into(), "failed", 1),
        ("{status: 'partial', errorKind: 'rate_limited', retryAfterMs: 1}".into(), "partial", 1),
    ] {
        let before = chat.notes("sent").len();
        assert_eq!(send(&chat, &format!("!return {code}"), &[])["channels"][0]["status"], status);
        assert_eq!(chat.notes("sent").len() - before, tries, "{code}");
    }
}

#[test]
fn a_long_text_is_cut_to_fit_and_sent_at_the_adapters_pace() {
    let chat = Chat::bound(json!({"textLimit": 10, "minSendIntervalMs": 100}));
    send(&chat, "one two three\nfour 😀😀😀😀😀😀", &[]);
    assert_eq!(chat.sent_texts(), ["one two ", "three\n", "four 😀😀", "😀😀😀😀"]);
    let times: Vec<_> = chat.notes("sent").iter().map(|it| it["at"].as_i64().unwrap()).collect();
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= 99), "{times:?}");
}

#[test]
fn a_slow_chat_holds_up_no_other() {
    let chat = Chat::bound(json!({"minSendIntervalMs": 60_000}));
    chat.scratch.im("bind chat/bot bob --session other").succeeds();
    send(&chat, "first", &[]);
    let mut waiting =
        chat.scratch.command(&["im", "send", "second", "--session", "s"]).spawn().unwrap();
    chat.scratch.im("send quick --session other").succeeds();
    assert_eq!(chat.sent_texts(), ["first", "quick"]);
    waiting.kill().and(waiting.wait()).unwrap();
}

#[test]
fn what_an_adapter_lacks_is_in_the_receipt() {
    let media = json!([{"kind": "file", "maxBytes": 5}]);
    let chat = Chat::bound(json!({"supportsReply": false, "mediaCapabilities": media}));
    let channel = send(&chat, "yes", &["--reply-to", "m1"])["channels"][0].take();
    assert_eq!(
        (&channel["status"], &channel["unsupported"]),
        (&json!("unsupported"), &json!(["reply"]))
    );
    assert!(chat.notes("sent").is_empty());

    let [small, large] =
        ["12345", "123456"].map(|text| write(chat.scratch.sibling.join(text), text));
    let files = ["--attach", large.to_str().unwrap(), "--attach", small.to_str().unwrap()];
    assert_eq!(send(&chat, "files", &files)["channels"][0]["status"], "partial");
    let sent = chat.notes("sent");
    assert_eq!(
        (sent.len(), &sent[1]["bytes"], &sent[1]["mediaType"]),
        (2, &json!("12345"), &json!("text/plain"))
    );
}

#[test]
fn a_disconnect_lets_a_running_send_end_and_keeps_its_receipt() {
    let chat = Chat::bound(json!({}));
    let slow = "!await new Promise((end) => setTimeout(end, 1000)); return {status: 'delivered'}";
    std::thread::scope(|scope| {
        let sending = scope.spawn(|| send(&chat, slow, &["--request-id", "r"]));
        wait_until("it has left", || chat.notes("sent").len() == 1);
        chat.scratch.im("disconnect chat/bot").succeeds();
        assert_eq!(sending.join().unwrap()["delivery"], "delivered");
    });
    assert_eq!(send(&chat, slow, &["--request-id", "r"])["deduplicated"], true);
}
