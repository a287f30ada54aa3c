//! A command that serves HTTP, and a client that sends exactly the headers it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{PATIENCE, excerpt, wait_until};

/// A running `plugpen web` or `plugpen serve --http`, which is killed when dropped.
pub struct Listening {
    pub process: Child,
    pub first_line: String,
    /// Such as `127.0.0.1:8080`.
    pub address: String,
    pub token: String,
    output: BufReader<ChildStdout>,
}

pub struct Call {
    address: String,
    start: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

pub struct Reply {
    pub status: u16,
    head: String,
    pub body: Vec<u8>,
}

impl Listening {
    /// Takes the address from the URL in the first line, and the token from its query, if any.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (first_line, address, token) = Default::default();
        let mut server = Self { process, first_line, address, token, output };
        server.first_line = server.line();
        let url = url::Url::parse(&server.first_line).expect("the first line is a URL");
        server.address = url.authority().into();
        server.token = url.query().unwrap_or_default().replace("token=", "");
        server
    }

    /// The next line of its output.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    /// A request with the right `Host` and token.
    pub fn request(&self, method: &str, path: &str) -> Call {
        // With 1.0 a reply has no chunks, and ends with the connection.
        let (address, start) = (self.address.clone(), format!("{method} {path} HTTP/1.0"));
        Call { address, start, headers: Vec::new(), body: Vec::new() }
            .header("Host", &self.address)
            .header("Authorization", &format!("Bearer {}", self.token))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request("GET", path).send()
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.request("POST", path).json(&body).send()
    }

    pub fn terminate(&self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
    }

    /// Its exit status, once it has ended.
    pub fn wait(&mut self) -> Option<i32> {
        wait_until("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap().code()
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Call {
    /// Replaces any header of that name.
    pub fn header(self, name: &str, value: &str) -> Self {
        let mut call = self.without(name);
        call.headers.push((name.into(), value.into()));
        call
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        self
    }

    pub fn json(self, body: &Value) -> Self {
        self.body(body.to_string()).header("Content-Type", "application/json")
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        let length = self.body.len().to_string();
        self.header("Content-Length", &length)
    }

    /// Sends it, and leaves the reply unread.
    pub fn begin(self) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let head = format!("{}\r\n{}\r\n", self.start, headers.collect::<String>());
        // A refusal may come before all is sent.
        stream.write_all(&[head.as_bytes(), &self.body].concat()).ok();
        stream
    }

    pub fn send(self) -> Reply {
        Reply::read(self.begin())
    }
}

impl Reply {
    pub fn read(mut stream: impl Read) -> Self {
        let mut bytes = Vec::new();
        // A server that left part of the request unread resets the connection after its reply.
        stream.read_to_end(&mut bytes).ok();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").expect("the server answers");
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", excerpt(&self.text()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("{error}: {} {}", self.status, excerpt(&self.text())))
    }
}
