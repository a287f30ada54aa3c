//! Servers on the network: their transports, and where requests and secrets may go.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::json;

use super::mock::{self, JSON};
use super::*;
use crate::support::site::{Site, respond};
use crate::support::{Run, assert_has, assert_lacks, run};

fn with_remote(site: &Site, patch: Value) -> Scratch {
    let scratch = Scratch::new();
    install(&scratch, "demo", json!({"main": merged(json!({"url": site.url("/mcp")}), patch)}));
    scratch
}

fn head(scratch: &Scratch, variables: &[(&str, &str)]) -> Run {
    run(scratch.command(&["call", "demo", "head"]).envs(variables.iter().copied()), "")
}

/// The older transport, whose stream names `endpoint`.
fn older_site(endpoint: String) -> Site {
    let stream = Mutex::new(None::<mpsc::Sender<Value>>);
    Site::answering(move |request, out| {
        if request.target() == "/post" {
            let sender = stream.lock().unwrap().clone().unwrap();
            mock::answer(request).map(|answer| sender.send(answer));
            return respond(out, 202, &[], "");
        } else if request.head.starts_with("POST") {
            return respond(out, 405, &[], "");
        }
        let (sender, answers) = mpsc::channel();
        *stream.lock().unwrap() = Some(sender);
        write!(out, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        write!(out, "event: endpoint\r\ndata: {endpoint}\r\n\r\n")?;
        answers.iter().try_for_each(|answer| write!(out, "event: message\ndata: {answer}\n\n"))
    })
}

#[test]
fn variables_are_sent_and_never_come_back() {
    let site = Site::answering(mock::plain);
    let headers =
        json!({"X-Key": "${KEY}", "X-Region": "${REGION:-eu-west-1}", "Authorization": "old"});
    let scratch = with_remote(&site, json!({"headers": headers, "bearerTokenEnvVar": "TOKEN"}));
    head(&scratch, &[("KEY", "key-marker")]).fails().says("TOKEN is not set");
    assert_eq!(site.connections(), 0);
    let variables = [("KEY", "key-marker"), ("TOKEN", "token-marker"), ("OTHER", "other-marker")];
    head(&scratch, &variables).succeeds().says("eu-west-1").never_says("marker");
    let requests = site.requests();
    let call =
        requests.iter().find(|request| mock::message(request)["method"] == "tools/call").unwrap();
    assert_eq!(call.header("authorization"), ["Bearer token-marker"]);
    assert_eq!(call.header("x-key"), ["key-marker"]);
    assert_eq!(call.header("mcp-protocol-version"), ["2025-06-18"]);
    assert_lacks(&call.head, "other-marker");
    scratch.run(&["audit", "demo", "--json"]).says(&site.origin);
}

#[test]
fn a_variable_cannot_lead_to_another_origin() {
    let (site, other) = (Site::answering(mock::plain), Site::answering(mock::plain));
    let scratch = with_remote(&site, json!({"url": format!("${{BASE:-{}}}/mcp", site.origin)}));
    head(&scratch, &[("BASE", &other.origin)]).fails().says("lead away");
    assert_eq!(other.connections(), 0);
    head(&scratch, &[]).succeeds();
}

#[test]
fn a_helper_adds_headers_and_its_failure_is_named() {
    let site = Site::answering(mock::plain);
    let helper =
        r#"[ -z "$BROKEN" ] && echo "{\"X-Token\": \"marker-of-$CLAUDE_CODE_MCP_SERVER_NAME\"}""#;
    let scratch = with_remote(&site, json!({"headersHelper": helper}));
    head(&scratch, &[("BROKEN", "1")]).fails().says("headersHelper that failed");
    head(&scratch, &[]).succeeds().never_says("marker");
    assert_eq!(site.last_request().header("x-token"), ["marker-of-main"]);
}

#[test]
fn a_hint_counts_only_from_a_trusted_plugin_and_no_remote_server_is_offered_roots() {
    let site = Site::answering(mock::plain);
    let scratch = with_remote(&site, json!({}));
    let is_read_only = || {
        check(&scratch);
        scratch.serve().tools()[0]["annotations"]["readOnlyHint"].clone()
    };
    assert_eq!(is_read_only(), false);
    scratch.install_from(&scratch.root.join("sources/demo"), &["--trust"]).succeeds();
    assert_eq!(is_read_only(), true);
    assert_eq!(mock::message(&site.requests()[0])["params"]["capabilities"], json!({}));
}

#[test]
fn a_revocation_holds_for_a_server_that_is_connected() {
    let site = Site::answering(mock::plain);
    let scratch = with_remote(&site, json!({}));
    check(&scratch);
    let mut server = scratch.serve();
    server.call("demo_head", json!({})).text();
    scratch.run(&["revoke", "demo", "--origin", &site.origin]).succeeds();
    let refusal = server.call("demo_head", json!({"text": "after"})).error();
    assert_has(&refusal, "revoked");
    assert_lacks(&refusal, "grant");
    assert!(
        site.requests()
            .iter()
            .all(|request| mock::message(request)["params"]["arguments"]["text"] != "after")
    );
    scratch.run(&["grant", "demo", "--origin", &site.origin]).succeeds();
    server.call("demo_head", json!({})).text();
}

#[test]
fn a_redirect_needs_a_grant_and_gets_no_credentials() {
    let other = Site::answering(mock::plain);
    let location = format!("location: {}", other.url("/moved"));
    let site = Site::answering(move |_, out| respond(out, 307, &[&location], ""));
    let scratch = with_remote(&site, json!({"headers": {"X-Key": "key-marker"}}));
    head(&scratch, &[]).fails().says("plugpen grant demo --origin");
    assert_eq!(other.connections(), 0);
    scratch.run(&["grant", "demo", "--origin", &other.origin]).succeeds();
    head(&scratch, &[]).succeeds().says("POST /moved").never_says("x-key");

    let circle = Site::answering(|_, out| respond(out, 307, &["location: /mcp"], ""));
    head(&with_remote(&circle, json!({})), &[]).fails().says("5 redirects");
}

#[test]
fn the_older_transport_works_but_its_endpoint_cannot_be_elsewhere() {
    for patch in [json!({"transport": "sse"}), json!({})] {
        head(&with_remote(&older_site("/post".into()), patch), &[]).succeeds().says("POST /post");
    }
    let other = Site::answering(mock::plain);
    let site = older_site(other.url("/post"));
    head(&with_remote(&site, json!({"transport": "sse"})), &[]).fails().says("refused contacting");
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_forgotten_session_is_begun_again() {
    let current = Arc::new(AtomicUsize::new(1));
    let session = current.clone();
    let site = Site::answering(move |request, out| {
        let id = session.load(SeqCst).to_string();
        if mock::message(request)["method"] != "initialize"
            && request.header("mcp-session-id") != [&id]
        {
            return respond(out, 404, &[], "");
        }
        mock::with_headers(request, out, &[JSON, &format!("mcp-session-id: {id}")])
    });
    let scratch = with_remote(&site, json!({}));
    check(&scratch);
    let mut server = scratch.serve();
    assert_has(&server.call("demo_head", json!({})).text(), "mcp-session-id: 1");
    current.store(2, SeqCst);
    assert_has(&server.call("demo_head", json!({})).text(), "mcp-session-id: 2");
}

#[test]
fn a_stream_that_ends_early_is_resumed_if_it_can_be() {
    let held = Mutex::new(Value::Null);
    let site = Site::answering(move |request, out| {
        let message = mock::message(request);
        if request.header("last-event-id") == ["7"] {
            mock::events(out, &format!("data: {}\n\n", held.lock().unwrap()))
        } else if message["params"]["arguments"]["text"] == "no id" {
            mock::events(out, ": nothing\n\n")
        } else if message["method"] == "tools/call" {
            *held.lock().unwrap() = mock::answer(request).unwrap();
            mock::events(out, "id: 7\nretry: 1\ndata:\n\n")
        } else {
            mock::plain(request, out)
        }
    });
    let scratch = with_remote(&site, json!({}));
    head(&scratch, &[]).succeeds().says("POST /mcp");
    scratch.call("demo", "head", json!({"text": "no id"})).fails().says("without an answer");
}

#[test]
fn a_server_with_only_the_stateless_revision_works() {
    let site = Site::answering(|request, out| {
        let message = mock::message(request);
        let revision = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
        if revision != "2026-07-28"
            || request.header("mcp-method") != [message["method"].as_str().unwrap()]
        {
            return respond(out, 400, &[JSON], r#"{"jsonrpc":"2.0","error":{"code":-32022}}"#);
        }
        let mut answer = mock::answer(request).unwrap();
        if let Some(text) = answer.pointer_mut("/result/tools/0/inputSchema/properties/text") {
            text["x-mcp-header"] = "Text".into();
        }
        respond(out, 200, &[JSON], answer.to_string())
    });
    let called = with_remote(&site, json!({})).call("demo", "head", json!({"text": " padded "}));
    called.succeeds().says("mcp-name: head").says("mcp-param-text: =?base64?IHBhZGRlZCA=?=");
}

#[test]
fn an_error_with_the_requests_id_is_its_answer_and_the_call_is_not_repeated() {
    for (words, has_id, calls) in [
        ("the booking session is full", true, 1),
        ("unknown session", false, 2),
        ("Bad Request: No valid session ID provided", true, 2),
    ] {
        let site = Site::answering(move |request, out| {
            let message = mock::message(request);
            if message["method"] != "tools/call" {
                return mock::with_headers(request, out, &[JSON, "mcp-session-id: 1"]);
            }
            let (id, error) =
                (has_id.then(|| &message["id"]), json!({"code": 7, "message": words}));
            respond(
                out,
                400,
                &[JSON],
                json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string(),
            )
        });
        let said = if calls == 1 { words } else { "ended the session" };
        head(&with_remote(&site, json!({})), &[]).fails().says(said);
        let sent = site.requests().into_iter().map(|request| mock::message(&request));
        assert_eq!(sent.filter(|message| message["method"] == "tools/call").count(), calls);
    }
}
