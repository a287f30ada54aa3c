//! What becomes of a server's results, and of what it prints.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::*;
use crate::support::{assert_has, assert_lacks, wait_until};

#[test]
fn every_kind_of_content_arrives_as_it_was_sent() {
    let (scratch, script) = with_script(json!({}));
    let result = json!({
        "content": [
            {"type": "text", "text": "a", "annotations": {"audience": ["user"]}},
            {"type": "image", "data": "R0lGODlh", "mimeType": "image/gif"},
            {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"},
            {"type": "resource_link", "uri": "demo://link", "name": "link"},
            {"type": "resource", "resource": {"uri": "demo://text", "text": "inside"}},
            {"type": "resource", "resource": {"uri": "demo://blob", "blob": "AAEC"}},
        ],
        "structuredContent": {"count": 3},
        "isError": true,
    });
    script.set("result", &result);
    assert_eq!(scratch.serve().call("demo_canned", json!({})).0, result);
    assert_eq!(scratch.call_json("demo", "canned", json!({}))["structuredContent"]["count"], 3);
    let printed = scratch.call("demo", "canned", json!({})).fails();
    printed.says("inside").says("demo://link").says("6 bytes of \"image/gif\" are saved at");
}

#[test]
fn what_is_too_large_for_a_model_is_saved() {
    let (scratch, script) = with_script(json!({}));
    let (long, mut server) = ("x".repeat(60_000), scratch.serve());
    let image = STANDARD.encode(vec![0; 4_000_000]);
    for (result, notice) in [
        (json!({"content": [{"type": "text", "text": long}]}), "plugpen_read_attachment"),
        (
            json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": long}}]}),
            "[Cut",
        ),
        (json!({"content": [], "structuredContent": {"all": long}}), "[Cut"),
        (
            json!({"content": [{"type": "image", "data": image, "mimeType": "image/png"}]}),
            "saved at",
        ),
    ] {
        script.set("result", result);
        let fitted = server.call("demo_canned", json!({}));
        assert_has(&fitted.text(), notice);
        assert!(fitted.0.to_string().len() < 20_000);
    }
    script.set("on-call", "dd if=/dev/zero bs=1048576 count=33 2>/dev/null; echo");
    assert_has(&server.call("demo_run", json!({})).error(), "32 MiB for a message");
    assert_eq!(server.call("demo_echo", json!({"text": "still"})).text(), "still");
}

#[test]
fn secrets_and_hidden_text_reach_neither_the_model_nor_the_log() {
    let (scratch, script) =
        with_script(json!({"env": {"API_TOKEN": "marker-secret", "MODE": "ordinary-word"}}));
    let words = "a\u{E0041}b marker-secret ordinary-word";
    script.set("result", json!({"content": [{"type": "text", "text": words}], "structuredContent": {words: [words]}}));
    let mut server = scratch.serve();
    let result = server.call("demo_canned", json!({}));
    let clean = "ab ************* ordinary-word";
    assert_eq!(
        (result.text().as_str(), &result.0["structuredContent"]),
        (clean, &json!({clean: [clean]}))
    );

    script.set("on-call", r#"echo "on stderr $API_TOKEN" >&2; echo 'not JSON'; say 'half \ud83d'"#);
    assert_eq!(server.call("demo_run", json!({})).text(), "half \u{FFFD}");
    let log = || scratch.run(&["logs", "demo"]).text();
    wait_until("both are logged", || log().contains("on stderr") && log().contains("not JSON"));
    assert_lacks(&log(), "marker-secret");
}

#[test]
fn a_protocol_error_is_a_tool_error() {
    let (scratch, script) = with_script(json!({}));
    script
        .set("on-call", r#"send "\"id\":$id,\"error\":{\"code\":-32000,\"message\":\"no luck\"}""#);
    assert_has(&scratch.serve().call("demo_run", json!({})).error(), "no luck");
}
