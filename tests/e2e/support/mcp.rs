//! A minimal MCP client over standard input and output, which never waits for ever.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use super::{PATIENCE, Scratch, excerpt, wait_until};

/// A running `plugpen serve`, which is killed when dropped.
pub struct Server {
    pub process: Child,
    input: Box<dyn Write>,
    lines: Receiver<String>,
    /// What arrived while something else was awaited, in order.
    pub unclaimed: VecDeque<Value>,
    last_id: u64,
}

/// The `result` of a `tools/call`.
pub struct ToolResult(pub Value);

impl Scratch {
    /// Starts a server and completes its handshake.
    pub fn serve(&self) -> Server {
        let mut server = Server::start(&mut self.command(&["serve"]));
        server.initialize("2025-11-25");
        server
    }
}

impl Server {
    /// Starts `command` on pipes, and sends nothing.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        Self::connect(process, input, output)
    }

    pub fn connect(
        process: Child,
        input: impl Write + 'static,
        output: impl Read + Send + 'static,
    ) -> Self {
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        Self { process, input: Box::new(input), lines, unclaimed: VecDeque::new(), last_id: 0 }
    }

    /// Returns the server's `result`.
    pub fn initialize(&mut self, revision: &str) -> Value {
        let client = json!({"name": "e2e", "version": "1"});
        let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
        let result = self.result("initialize", params);
        self.notify("notifications/initialized", json!({}));
        result
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.input.write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send_line(request.to_string());
        id
    }

    /// The first message, old or new, that is `wanted`.
    #[track_caller]
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unclaimed.iter().position(&wanted) {
            return self.unclaimed.remove(index).unwrap();
        }
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("the server answers");
            let message: Value = serde_json::from_str(&line).expect("it prints only JSON");
            assert_eq!(message["jsonrpc"], "2.0", "{line}");
            if wanted(&message) {
                return message;
            }
            self.unclaimed.push_back(message);
        }
    }

    /// The whole message that answers `id`.
    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        result_of(self.request(method, params))
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.result("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    /// Starts a call whose progress token is its id, and returns that.
    pub fn start_call(&mut self, name: &str, arguments: Value) -> u64 {
        let meta = json!({"progressToken": self.last_id + 1});
        self.send("tools/call", json!({"name": name, "arguments": arguments, "_meta": meta}))
    }

    /// The `params` of the next progress report of the call `id`.
    #[track_caller]
    pub fn progress(&mut self, id: u64) -> Value {
        self.receive(|message| message["params"]["progressToken"] == id)["params"].take()
    }

    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    #[track_caller]
    pub fn finish_call(&mut self, id: u64) -> ToolResult {
        ToolResult(result_of(self.answer(id)))
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> ToolResult {
        ToolResult(self.result("tools/call", json!({"name": name, "arguments": arguments})))
    }

    /// Ends the server's input, and returns its exit status.
    pub fn close(mut self) -> Option<i32> {
        self.input = Box::new(std::io::sink());
        wait_until("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[track_caller]
fn result_of(mut answer: Value) -> Value {
    assert!(answer.get("result").is_some(), "expected a result: {answer}");
    answer["result"].take()
}

impl ToolResult {
    /// The text of a call that succeeded.
    #[track_caller]
    pub fn text(&self) -> String {
        assert!(self.0["isError"] != true, "the call failed: {}", excerpt(&self.all_text()));
        self.all_text()
    }

    /// The text of a call that failed.
    #[track_caller]
    pub fn error(&self) -> String {
        assert!(self.0["isError"] == true, "the call succeeded: {}", excerpt(&self.all_text()));
        self.all_text()
    }

    fn all_text(&self) -> String {
        let parts = self.0["content"].as_array().unwrap().iter();
        parts.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
    }
}
