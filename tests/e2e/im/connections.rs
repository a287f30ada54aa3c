use serde_json::json;

use super::{Chat, private};
use crate::support::{assert_has, wait_until};

#[test]
fn an_adapter_runs_only_while_it_is_connected_and_on() {
    let chat = Chat::installed(json!({}), json!({}));
    let (scratch, state) = (&chat.scratch, || chat.scratch.adapter("chat/bot")["state"].take());
    scratch.im("bind chat/bot ann --session s").succeeds();
    assert_eq!((state(), chat.notes("starts").len()), (json!("disconnected"), 0));
    scratch.im("send hello --session s").fails().says("not connected");

    scratch.im("connect chat").succeeds().says("chat/bot is connected, as bot");
    let start = &chat.notes("starts")[0];
    assert_eq!(
        (&start["instanceId"], &start["messageLimits"]["parts"]),
        (&json!("plugin:chat/bot"), &json!(256))
    );
    assert_has(start["early"].as_str().unwrap(), "has not resolved");
    chat.deliver(&[private("ann", "one")]).unwrap();

    scratch.run(&["disable", "chat"]).succeeds();
    wait_until("it has stopped", || chat.notes("stops") == [json!({"aborted": true})]);
    assert_eq!(state(), "stopped");
    scratch.run(&["enable", "chat"]).succeeds();
    chat.deliver(&[private("ann", "two")]).unwrap();
    assert_eq!(scratch.recorded_texts("s"), ["one", "two"]);

    scratch.im("disconnect chat/bot").succeeds();
    assert_eq!((state(), chat.notes("stops").len()), (json!("disconnected"), 2));
    wait_until("the daemon has ended", || {
        scratch.run(&["daemon", "status"]).stdout.contains("stopped")
    });
}

#[test]
fn a_failed_start_is_stopped_explained_and_tried_again() {
    let chat = Chat::installed(json!({}), json!({}));
    chat.scratch.run(&["settings", "chat", "set", "account", "broken"]).succeeds();
    chat.scratch.im("connect chat/bot").fails().says("the token is wrong");
    wait_until("it is tried again", || chat.notes("stops").len() >= 2);
    chat.scratch.run(&["settings", "chat", "unset", "account"]).succeeds();
    wait_until("it is connected", || chat.scratch.adapter("chat/bot")["state"] == "connected");
    assert_has(&chat.scratch.run(&["logs", "chat"]).stdout, "the token is wrong");
    chat.scratch.im("connect chat/other").fails().says("write chat/bot");
}

#[test]
fn a_crashed_adapter_goes_on_from_its_cursor() {
    let chat = Chat::bound(json!({}));
    chat.deliver(&[private("ann", "one")]).unwrap();
    // A tool shares the adapter's process.
    let pid =
        chat.scratch.call("chat", "run", json!({"code": "return process.pid"})).succeeds().json();
    assert_eq!(pid, chat.notes("starts")[0]["pid"]);
    chat.scratch.call("chat", "run", json!({"code": "process.exit(3)"})).fails();
    chat.deliver(&[private("ann", "two")]).unwrap();
    assert_eq!(chat.notes("starts")[1]["offset"], 1);
    assert_eq!(chat.scratch.recorded_texts("s"), ["one", "two"]);
}

#[test]
fn an_account_has_one_listener_and_any_number_of_senders() {
    let chat = Chat::connected();
    chat.install("second", json!({}), json!({}));
    chat.scratch.im("connect second/bot").fails().says("account_in_use: chat/bot");
    chat.install("outward", json!({"inbound": false}), json!({}));
    chat.scratch.im("connect outward/bot").succeeds();
    assert_eq!(chat.scratch.adapter("chat/bot")["state"], "connected");

    chat.scratch.im("disconnect chat/bot").succeeds();
    wait_until("the second takes over", || {
        chat.scratch.adapter("second/bot")["state"] == "connected"
    });
}

#[test]
fn another_account_gets_neither_the_cursor_nor_the_bindings() {
    let chat = Chat::bound(json!({}));
    chat.deliver(&[private("ann", "one")]).unwrap();
    chat.scratch.run(&["settings", "chat", "set", "account", "other"]).succeeds();
    wait_until("it has started from the beginning", || {
        chat.notes("starts").len() == 3 && chat.scratch.adapter("chat/bot")["state"] == "connected"
    });
    assert!(chat.notes("starts")[2]["offset"].is_null());
    chat.deliver(&[private("ann", "two")]).unwrap();
    assert_eq!(chat.scratch.recorded_texts("s"), ["one"]);
    chat.scratch.im("send hello --session s").fails().says("another account");
    assert_has(&chat.scratch.im("list").stdout, "bind it again");
}

#[test]
fn a_listener_keeps_its_account_through_an_update() {
    let chat = Chat::connected();
    chat.install("second", json!({}), json!({}));
    chat.scratch.im("connect second/bot").fails();
    chat.install("chat", json!({"label": "Newer"}), json!({}));
    wait_until("it has started again", || chat.notes("starts").len() >= 3);
    wait_until("it is connected", || chat.scratch.adapter("chat/bot")["state"] == "connected");
    assert_eq!(chat.scratch.adapter("second/bot")["state"], "account_in_use");
}

#[test]
fn a_damaged_or_removed_file_costs_no_message() {
    let chat = Chat::bound(json!({}));
    let path = chat.scratch.home.join("im/chats.json");
    let sound = std::fs::read_to_string(&path).unwrap();
    crate::support::write(&path, sound.replace("\"sender\":", "\"Sender\":"));
    chat.post(&[private("ann", "one")]);
    chat.scratch.run(&["doctor"]).fails().says("missing field `sender`");
    crate::support::write(&path, format!("\u{FEFF}{}", sound.replace('\n', "\r\n")));
    chat.deliver(&[private("ann", "two")]).unwrap();
    assert_eq!((chat.scratch.recorded_texts("s").len(), chat.notes("starts").len()), (2, 1));

    for ending in ["", "-wal", "-shm"] {
        std::fs::remove_file(chat.scratch.home.join(format!("im/im.sqlite{ending}"))).unwrap();
    }
    chat.post(&[private("ann", "three")]);
    wait_until("it is in the new file", || {
        chat.scratch.recorded_texts("s").contains(&"three".into())
    });
}
