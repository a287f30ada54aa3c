//! What goes into a call, and what comes out of it.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::each;
use crate::support::{Scratch, assert_has, assert_lacks, guest, run};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";
/// An escape sequence, a window title, an 8-bit sequence, a lone return and a change of direction.
const HOSTILE: &str = "a\u{1b}[2Jb\u{1b}]0;title\u{7}c\u{9b}1Ad\re\u{202e}f";

#[test]
fn arguments_are_given_inline_or_left_out() {
    let scratch = Scratch::with("basics");
    let echoed = scratch.run(&["call", "basics", "echo", r#"{"text": "é\t日\n", "times": 2}"#]);
    assert_eq!(echoed.succeeds().stdout, "é\t日\né\t日\n");
    assert_eq!(scratch.run(&["call", "basics", "count_calls"]).text(), "1");
}

#[test]
fn arguments_that_do_not_fit_are_named_and_nothing_runs() {
    let scratch = Scratch::with("basics");
    for (arguments, named) in [
        (json!({}), "text"),
        (json!({"text": 5}), "text"),
        (json!({"text": "a", "times": 0}), "times"),
        (json!({"text": "a", "times": 1.5}), "times"),
        (json!({"text": "a", "times": null}), "times"),
        (json!({"text": "a", "tims": 2}), "tims"),
        (json!(["a"]), "object"),
    ] {
        let outcome = scratch.call_json("basics", "echo", arguments.clone());
        assert_eq!(outcome["outcome"], "invalid", "{arguments}: {outcome}");
        assert_has(each(&outcome["content"], "text")[0], named);
    }
    scratch.call("basics", "echo", json!({})).fails();
    let mut server = scratch.serve();
    assert_has(&server.call("basics_echo", json!({"text": 5})).error(), "text");
    server.assert_echoes();
}

#[test]
fn a_tools_own_error_is_a_failure_on_standard_error() {
    let scratch = Scratch::with("basics");
    let arguments = json!({"message": "no such row"});
    let failed = scratch.call("basics", "fail", arguments.clone()).fails();
    assert_eq!((&*failed.stdout, &*failed.stderr), ("", "error: no such row\n"));
    assert_eq!(scratch.call_json("basics", "fail", arguments.clone())["outcome"], "error");
    assert_eq!(scratch.serve().call("basics_fail", arguments).error(), "no such row");
}

#[test]
fn a_guest_has_no_environment_arguments_or_input() {
    let scratch = Scratch::with("basics");
    let mut command = scratch.command(&["call", "basics", "surroundings"]);
    assert_eq!(run(command.env("API_TOKEN", "marker"), "typed\n").text(), "[]");
    assert_eq!(scratch.serve().call("basics_surroundings", json!({})).text(), "[]");
}

#[test]
fn every_call_gets_a_fresh_instance() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    for _ in 0..100 {
        assert_eq!(server.call("basics_count_calls", json!({})).text(), "1");
    }
}

#[test]
fn an_image_arrives_whole_unless_it_is_mislabelled() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    assert_has(&server.call("basics_picture", json!({"bytes": b"GIF89a"})).error(), "not png");
    let image = json!({"type": "image", "data": STANDARD.encode(PNG), "mimeType": "image/png"});
    assert_eq!(
        server.call("basics_picture", json!({"bytes": PNG})).0["content"],
        json!([{"type": "text", "text": "A picture:"}, image])
    );
    let outcome = scratch.call_json("basics", "picture", json!({"bytes": PNG}));
    assert_eq!(fs::read(outcome["content"][1]["path"].as_str().unwrap()).unwrap(), PNG);
}

#[test]
fn progress_comes_in_order_before_the_result_and_only_if_asked_for() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let arguments = json!({"steps": ["reading", "sorting", "writing"]});
    assert_eq!(server.call("basics_report", arguments.clone()).text(), "reported");
    assert!(server.unclaimed.is_empty());

    let call = server.start_call("basics_report", arguments);
    assert_eq!(server.finish_call(call).text(), "reported");
    assert_eq!(server.unclaimed.len(), 3);
    for (message, percent) in [("reading", 0.0), ("sorting", 10.0), ("writing", 20.0)] {
        let report = server.progress(call);
        assert_eq!(report["message"], message);
        assert_eq!(report["progress"].as_f64(), Some(percent));
        assert_eq!(report["total"].as_f64(), Some(100.0));
    }
}

#[test]
fn what_a_guest_logs_and_prints_is_for_people_only() {
    let scratch = Scratch::with("basics");
    let called = scratch.call("basics", "print", json!({"text": "first"})).succeeds();
    assert_eq!(called.stdout, "printed\n");
    assert_eq!(
        called.stderr,
        "[basics] warn: logged first\n[basics] first\n[basics] complained first\n"
    );
    assert_eq!(scratch.serve().call("basics_print", json!({"text": "second"})).text(), "printed");
    scratch.run(&["logs", "basics"]).succeeds().says("logged first").says("complained second");
}

#[test]
fn control_characters_reach_a_client_but_never_a_terminal() {
    let scratch = Scratch::with("basics");
    let text = json!({"text": HOSTILE});
    for shown in [
        scratch.call("basics", "echo", text.clone()),
        scratch.call("basics", "fail", json!({"message": HOSTILE})),
        scratch.call("basics", "print", text.clone()),
        scratch.call("basics", "read", json!({"instead": HOSTILE})),
        scratch.call("basics", "read", json!({"file": HOSTILE})),
        scratch.run(&["call", "--json", "basics", "echo", &text.to_string()]),
        scratch.run(&["logs", "basics"]),
        scratch.run(&["audit", "basics"]),
    ] {
        let shown = shown.says("title").printed();
        let misleads = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!shown.contains(misleads), "{shown:?}");
    }
    assert_eq!(scratch.call_json("basics", "echo", text.clone())["content"][0]["text"], HOSTILE);
    assert_eq!(scratch.serve().call("basics_echo", text).text(), HOSTILE);
}

#[test]
fn tag_characters_are_stripped_from_results_errors_and_progress() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let family = "👩\u{200D}👧";
    let (hidden, seen) =
        (format!("🏴\u{E0072}\u{E006D}\u{E007F} {family}"), format!("🏴 {family}"));
    assert_eq!(server.call("basics_echo", json!({"text": hidden})).text(), seen);
    assert_eq!(server.call("basics_fail", json!({"message": hidden})).error(), seen);
    let call = server.start_call("basics_report", json!({"steps": [hidden]}));
    assert_eq!(server.progress(call)["message"], seen);
    let refused = server.call("basics_read", json!({"instead": hidden})).error();
    assert_has(&refused, "🏴");
    assert_lacks(&refused, "\u{E0072}");
}

#[test]
fn the_model_and_the_user_get_the_same_definition_with_nothing_hidden() {
    let scratch = Scratch::new();
    let tool = |words: &str| {
        let parameters = json!({"type": "object", "properties": {"text": {"description": words}}});
        json!({"name": "echo", "description": words, "parameters": parameters})
    };
    scratch.install(guest("basics"), json!({"tools": [tool("E\u{E0041}c\u{202E}h\u{200B}o")]}));
    let (served, shown) = (scratch.serve().tool("basics_echo"), scratch.info("basics"));
    assert_eq!(served["description"], "Echo");
    assert_eq!(served["inputSchema"], tool("Echo")["parameters"]);
    assert_eq!(shown["tools"][0]["description"], "Echo");
    assert_eq!(shown["tools"][0]["parameters"], served["inputSchema"]);
}
