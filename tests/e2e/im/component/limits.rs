//! Limits hold for each step, and what ends an instance costs nothing else.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::{Line, listener};
use crate::support::assert_has;

#[test]
fn a_trap_a_spin_and_a_lost_socket_each_lead_to_a_new_listener() {
    let mut line = Line::with(json!({}), json!({"timeoutSeconds": 1}));
    line.order("say one");
    line.is_ended_by("panic it broke", "it broke");
    line.is_ended_by("spin", "limit of 1 s");
    line.listener.close();
    line.listener = listener(&line.site);
    line.order("say two");
    assert_eq!(line.scratch.recorded_texts("s"), ["one", "two"]);
    let audit = line.audit();
    let ends = audit.iter().map(|record| &record["outcome"]).filter(|it| *it != "ok");
    assert_eq!(Vec::from_iter(ends), ["crashed", "limit", "error"]);
}

#[test]
fn a_listener_that_spins_holds_up_neither_sends_nor_its_own_end() {
    let mut line = Line::with(json!({}), json!({"timeoutSeconds": 3600}));
    line.listener.send("spin");
    assert_eq!(line.send("hello")["status"], "delivered");
    line.scratch.im("disconnect relay/line").succeeds();
    line.listener.wait_for_end();
}

#[test]
fn a_sender_that_fails_has_an_unknown_outcome_and_is_replaced() {
    let mut line = Line::with(json!({}), json!({"timeoutSeconds": 1}));
    for (text, cause) in [("panic it broke", "it broke"), ("spin", "limit of 1 s")] {
        let receipt = line.send(text);
        assert_eq!(receipt["status"], "unknown");
        assert_has(receipt["detail"].as_str().unwrap(), cause);
    }
    assert_eq!(line.send("hello")["status"], "delivered");
    assert_eq!(line.site.accept().text(), "hello");
    line.order("say the listener lives");
}

#[test]
fn waiting_is_not_counted_and_each_step_has_the_whole_of_each_limit() {
    let limits = json!({
        "timeoutSeconds": 1, "requests": 1, "transferMiB": 1, "writeMiB": 1, "newFiles": 1, "outputMiB": 1,
    });
    let mut line = Line::with(json!({"storage": true}), limits);
    sleep(Duration::from_millis(1500));
    line.order("nothing");
    for number in 0..3 {
        line.order(&format!("log {}", "x".repeat(600 << 10)));
        line.order(&format!("write /.plugpen/storage/{number}"));
        line.order(&format!("connect {}", line.site.url));
        line.site.accept();
    }
    line.is_ended_by(&"x".repeat((1 << 20) + 1), "limits.transferMiB");
}

#[test]
fn the_largest_message_arrives_and_a_larger_one_is_refused_alone() {
    let mut line = Line::new();
    for order in ["attach 32", "attach 40", "say after"] {
        line.order(order);
    }
    let texts = line.scratch.recorded_texts("s");
    assert!(texts.len() == 2 && texts[0].starts_with("attach 32"), "{texts:?}");
    assert_eq!(line.scratch.adapter("relay/line")["diagnostics"][0]["code"], "message_too_large");
    line.is_ended_by("attach 65", "limits.outputMiB");
}
