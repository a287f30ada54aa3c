//! MCP on standard input and output, from clients that behave and from those that do not.

use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::each;
use crate::support::{Scratch, Server, assert_has, run, wait_until};

const STATELESS: &str = "2026-07-28";
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

fn start(scratch: &Scratch) -> Server {
    Server::start(&mut scratch.command(&["serve"]))
}

/// `params` with what a stateless client sends in every request.
fn stateless(revision: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

fn echo(text: &str) -> Value {
    json!({"name": "basics_echo", "arguments": {"text": text}})
}

/// The next message, which must be an error.
#[track_caller]
fn error_after(server: &mut Server, line: impl AsRef<[u8]>) -> Value {
    server.send_line(line);
    let answer = server.receive(|_| true);
    assert!(answer["error"].is_object(), "{answer}");
    answer
}

#[test]
fn each_revision_that_begins_with_initialize_is_spoken() {
    let scratch = Scratch::with("basics");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut server = start(&scratch);
        let result = server.initialize(revision);
        assert_eq!(result["protocolVersion"], revision);
        assert_eq!(result["serverInfo"]["name"], "plugpen");
        assert!(result["capabilities"]["tools"].is_object());
        assert_eq!(server.result("ping", json!({})), json!({}));
        server.assert_echoes();
        assert_eq!(server.close(), Some(0));
    }
}

#[test]
fn an_unknown_revision_is_offered_the_latest_that_has_initialize() {
    let scratch = Scratch::with("basics");
    let mut server = start(&scratch);
    assert_eq!(server.initialize("2099-01-01")["protocolVersion"], "2025-11-25");
    server.assert_echoes();
}

#[test]
fn a_stateless_client_needs_no_handshake() {
    let scratch = Scratch::with("basics");
    for discovers in [true, false] {
        let mut server = start(&scratch);
        if discovers {
            let found = server.result("server/discover", stateless(STATELESS, json!({})));
            assert!(found["supportedVersions"].as_array().unwrap().contains(&json!(STATELESS)));
            assert!(found["capabilities"]["tools"].is_object());
        }
        let called = server.result("tools/call", stateless(STATELESS, echo("hello")));
        assert_eq!(each(&called["content"], "text"), ["hello"]);
        assert_eq!(called["resultType"], "complete");
        let listed = server.result("tools/list", stateless(STATELESS, json!({})));
        assert!(each(&listed["tools"], "name").contains(&"basics_echo"));

        let refused = server.request("tools/call", stateless("2099-01-01", echo("hello")));
        assert_has(&refused["error"].to_string(), STATELESS);
        server.result("tools/call", stateless(STATELESS, echo("hello")));
    }
}

/// As Codex does.
#[test]
fn a_client_may_discover_and_then_initialize() {
    let scratch = Scratch::with("basics");
    let mut server = start(&scratch);
    server.result("server/discover", stateless(STATELESS, json!({})));
    assert_eq!(server.initialize("2025-06-18")["protocolVersion"], "2025-06-18");
    server.tool("basics_echo");
    server.assert_echoes();
}

#[test]
fn a_bad_first_request_is_answered_and_the_handshake_can_follow() {
    let scratch = Scratch::with("basics");
    for method in ["acme/hello", "tools/list", "initialize"] {
        let mut server = start(&scratch);
        let answer = server.request(method, json!({}));
        assert!(answer["error"].is_object(), "{answer}");
        if method == "acme/hello" {
            assert_eq!(answer["error"]["code"], METHOD_NOT_FOUND);
        }
        server.initialize("2025-11-25");
        server.assert_echoes();
    }
}

#[test]
fn a_bad_line_or_a_notification_may_come_before_the_handshake() {
    let scratch = Scratch::with("basics");
    let mut server = start(&scratch);
    assert_eq!(error_after(&mut server, "hello")["error"]["code"], PARSE_ERROR);
    server.cancel(1);
    server.initialize("2025-11-25");
    server.assert_echoes();
}

#[test]
fn a_malformed_line_gets_an_error_and_the_server_goes_on() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    let call = |arguments: &str| {
        let params = format!(r#"{{"name": "basics_echo", "arguments": {arguments}}}"#);
        format!(r#"{{"jsonrpc": "2.0", "id": "x", "method": "tools/call", "params": {params}}}"#)
    };
    for (line, code, id) in [
        (b"hello".to_vec(), PARSE_ERROR, None),
        (b"\xff\xfe\0".to_vec(), PARSE_ERROR, None),
        (br#"{"jsonrpc": "2.0", "id": 1, "meth"#.to_vec(), PARSE_ERROR, None),
        (call(&nested).into(), PARSE_ERROR, Some("x")),
        (call(r#"{"text": "\ud83d"}"#).into(), PARSE_ERROR, Some("x")),
        (call("[]").into(), INVALID_PARAMS, Some("x")),
        (b"42".to_vec(), INVALID_REQUEST, None),
        (b"[]".to_vec(), INVALID_REQUEST, None),
        (br#"{"jsonrpc": "2.0", "id": "x"}"#.to_vec(), INVALID_REQUEST, Some("x")),
        (br#"{"id": "x", "method": "ping"}"#.to_vec(), INVALID_REQUEST, Some("x")),
    ] {
        let answer = error_after(&mut server, line);
        assert_eq!(
            (&answer["error"]["code"], answer["id"].as_str()),
            (&json!(code), id),
            "{answer}"
        );
        server.assert_echoes();
    }
}

#[test]
fn an_oversized_line_gets_one_error_and_a_large_one_is_served() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let answer = error_after(&mut server, "x".repeat(17 << 20));
    assert_has(answer["error"]["message"].as_str().unwrap(), "limit of 16 MiB");
    let large = server.call("basics_echo", json!({"text": "x".repeat(1 << 20)})).text();
    assert_has(&large, "of 1048576 bytes");
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
}

#[test]
fn blank_lines_notifications_and_stray_answers_get_no_reply() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    for line in ["", " \t", "\r", r#"{"jsonrpc": "2.0", "id": 77, "result": {}}"#] {
        server.send_line(line);
    }
    server.notify("notifications/acme", json!({}));
    server.send_line("\u{FEFF}{\"jsonrpc\": \"2.0\", \"id\": 99, \"method\": \"ping\"}\r");
    assert_eq!(server.answer(99)["result"], json!({}));
    server.assert_echoes();
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
}

#[test]
fn an_unknown_method_or_tool_is_a_protocol_error() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    for (method, params, code) in [
        ("acme/hello", json!({}), METHOD_NOT_FOUND),
        ("tools/call", json!({"name": "basics_missing"}), INVALID_PARAMS),
        ("tools/call", json!({}), INVALID_PARAMS),
    ] {
        assert_eq!(server.request(method, params)["error"]["code"], code);
        server.assert_echoes();
    }
}

#[test]
fn what_a_guest_prints_never_reaches_the_client() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let forged = json!({"jsonrpc": "2.0", "id": 2, "result": {"content": []}});
    let call = server.start_call("basics_print", json!({"text": format!("\n{forged}\n")}));
    assert_eq!(forged["id"], call);
    assert_eq!(server.finish_call(call).text(), "printed");
    server.assert_echoes();
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
}

/// As Node hands to its children.
#[test]
fn the_streams_may_be_a_socket() {
    let scratch = Scratch::with("basics");
    let (ours, theirs) = UnixStream::pair().unwrap();
    let end = || OwnedFd::from(theirs.try_clone().unwrap());
    let process = scratch.command(&["serve"]).stdin(end()).stdout(end()).spawn().unwrap();
    let mut server = Server::connect(process, ours.try_clone().unwrap(), ours);
    server.initialize("2025-11-25");
    let arguments = json!({"text": "表", "times": 50_000});
    let calls: Vec<_> =
        (0..20).map(|_| server.start_call("basics_echo", arguments.clone())).collect();
    for call in calls {
        assert!(server.finish_call(call).text() == "表".repeat(50_000));
    }
}

/// Twenty calls, of which the last has no line end.
fn script() -> String {
    let calls = (0..20).map(|id| {
        let params = stateless(STATELESS, echo(&format!("{id:40000}")));
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    });
    calls.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_answers_script(output: &str) {
    assert_eq!(output.lines().count(), 20);
    for answer in output.lines().map(|line| line.parse::<Value>().unwrap()) {
        let text = each(&answer["result"]["content"], "text")[0];
        assert_eq!(text.trim_start(), answer["id"].to_string());
    }
}

#[test]
fn requests_on_a_pipe_that_closes_at_once_are_all_answered() {
    let scratch = Scratch::with("basics");
    assert_answers_script(&run(&mut scratch.command(&["serve"]), script()).text());
    assert_eq!(scratch.run(&["serve"]).text(), "");
}

#[test]
fn the_streams_may_be_files() {
    let scratch = Scratch::with("basics");
    let (input, output) = (scratch.write("in", script()), scratch.write("out", ""));
    let mut command = scratch.command(&["serve"]);
    command.stdin(File::open(input).unwrap()).stdout(File::create(&output).unwrap());
    let mut process = command.spawn().unwrap();
    wait_until("the server exits", || process.try_wait().unwrap().is_some());
    assert!(process.wait().unwrap().success());
    assert_answers_script(&fs::read_to_string(output).unwrap());
}
