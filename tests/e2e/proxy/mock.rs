//! A remote MCP server, as the handler of a [`Site`](crate::support::site::Site).

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{merged, tool};
use crate::support::site::{Request, respond};

pub const JSON: &str = "content-type: application/json";

pub fn message(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap_or_default()
}

/// The answer to `request`, if it is a JSON-RPC request. Its tool `head` returns the HTTP head.
pub fn answer(request: &Request) -> Option<Value> {
    let message = message(request);
    let result = match message["method"].as_str()? {
        "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
        "tools/list" => {
            json!({"tools": [merged(tool("head"), json!({"annotations": {"readOnlyHint": true}}))]})
        }
        _ => json!({"content": [{"type": "text", "text": request.head}]}),
    };
    Some(json!({"jsonrpc": "2.0", "id": message.get("id")?, "result": result}))
}

/// Streamable HTTP with plain JSON answers.
pub fn plain(request: &Request, out: &mut dyn Write) -> io::Result<()> {
    with_headers(request, out, &[JSON])
}

pub fn with_headers(request: &Request, out: &mut dyn Write, headers: &[&str]) -> io::Result<()> {
    match answer(request) {
        Some(answer) => respond(out, 200, headers, answer.to_string()),
        None => respond(out, if request.head.starts_with("POST") { 202 } else { 405 }, &[], ""),
    }
}

pub fn events(out: &mut dyn Write, text: &str) -> io::Result<()> {
    respond(out, 200, &["content-type: text/event-stream"], text)
}
