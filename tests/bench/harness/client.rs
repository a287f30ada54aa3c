//! An MCP client that adds as little as it can to the time of a call.
//!
//! While the clock runs it only writes prepared requests and keeps the replies. It parses and
//! checks every one of them afterwards.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::programs::describe;

/// Long enough for a profiler to write its data once the server has ended.
const EXIT_GRACE: Duration = Duration::from_secs(10);

/// Ids all have this many digits, so that the next one can be written over the last.
const ID_DIGITS: usize = 9;
pub const FIRST_ID: usize = 10_usize.pow(ID_DIGITS as u32 - 1);
const BEFORE_ID: &str = r#"{"jsonrpc":"2.0","id":"#;

/// A tool call, and the text that it must return.
pub struct Call {
    pub request: Vec<u8>,
    expected: String,
}

impl Call {
    pub fn new(tool: &str, arguments: Value, expected: impl ToString) -> Self {
        let parameters = json!({ "name": tool, "arguments": arguments });
        Self { request: request("tools/call", &parameters), expected: expected.to_string() }
    }

    pub fn check(&self, id: usize, line: &str) -> Result<()> {
        let reply: Value = serde_json::from_str(line)?;
        let result = &reply["result"];
        let has_expected_text = result["content"][0]["text"].as_str().is_some_and(|text| {
            // Some hosts wrap a tool's value in JSON of their own.
            text == self.expected
                || serde_json::from_str(text).is_ok_and(|value| holds(&value, &self.expected))
        });
        ensure!(
            reply["id"] == id && result["isError"] != true && has_expected_text,
            "expected {:.80} for request {id}, but got: {line:.600}",
            self.expected
        );
        Ok(())
    }
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(|value| holds(value, text)),
        value => value == text,
    }
}

fn request(method: &str, parameters: &Value) -> Vec<u8> {
    format!("{BEFORE_ID}{FIRST_ID},\"method\":\"{method}\",\"params\":{parameters}}}\n").into()
}

/// A running server that has finished the handshake.
pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    next_id: usize,
    replies: Vec<u8>,
}

impl Client {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut server = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
            .with_context(|| format!("cannot start {}", describe(command)))?;
        let output = server.stdout.take().context("the server has no output")?;
        let mut client = Self {
            server,
            output: BufReader::with_capacity(64 * 1024, output),
            next_id: FIRST_ID,
            replies: Vec::new(),
        };
        (client.initialize())
            .with_context(|| format!("no handshake with {}", describe(command)))?;
        Ok(client)
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    /// Makes the call `count` times, each after the last reply, and returns the mean in seconds.
    pub fn time(&mut self, call: &Call, count: usize) -> Result<f64> {
        let mut request = call.request.clone();
        let first_id = self.next_id;
        self.replies.clear();

        let start = Instant::now();
        for _ in 0..count {
            self.exchange(&mut request)?;
        }
        let elapsed = start.elapsed();

        for (id, line) in (first_id..).zip(str::from_utf8(&self.replies)?.lines()) {
            call.check(id, line)?;
        }
        Ok(elapsed.as_secs_f64() / count as f64)
    }

    fn initialize(&mut self) -> Result<()> {
        let parameters = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": { "name": "plugpen-bench", "version": "0" },
        });
        self.exchange(&mut request("initialize", &parameters))?;
        let reply: Value = serde_json::from_slice(&self.replies)?;
        ensure!(reply["result"].is_object(), "it answered {reply}");
        self.send(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
    }

    /// Sends a request under a new id, and appends its reply to `replies`.
    fn exchange(&mut self, request: &mut [u8]) -> Result<()> {
        let mut digits = &mut request[BEFORE_ID.len()..][..ID_DIGITS];
        write!(digits, "{}", self.next_id)?;
        self.next_id += 1;
        self.send(request)?;

        let start = self.replies.len();
        loop {
            let length = self.output.read_until(b'\n', &mut self.replies)?;
            ensure!(length > 0, "the server ended without answering");
            if is_reply(&self.replies[start..]) {
                return Ok(());
            }
            self.replies.truncate(start);
        }
    }

    fn send(&mut self, line: &[u8]) -> Result<()> {
        let input = self.server.stdin.as_mut();
        Ok(input.context("the server has no input")?.write_all(line)?)
    }
}

/// Tells a reply from a notification. Only `jsonrpc` and `id` can precede the key that decides.
fn is_reply(line: &[u8]) -> bool {
    let head = &line[..line.len().min(64)];
    let has = |key: &[u8]| head.windows(key.len()).any(|window| window == key);
    has(b"\"result\":") || has(b"\"error\":")
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let deadline = Instant::now() + EXIT_GRACE;
        while matches!(self.server.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        if let Err(error) = self.server.kill().and_then(|()| self.server.wait()) {
            eprintln!("cannot stop a server: {error}");
        }
    }
}
