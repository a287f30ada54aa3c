//! Calls over streamable HTTP, from many connections at once.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::echo::large_text;
use crate::client::{Call, FIRST_ID};
use crate::options::Options;
use crate::programs::Programs;
use crate::report::{MILLISECONDS, Row};
use crate::rounds::{median_after_warm_up, medians};

const CONNECTIONS: usize = 64;
const ROUND: Duration = Duration::from_millis(700);
const TOKEN: &str = "a-token-for-the-benchmark-and-nothing-else";
const WITH_INITIALIZE: &str = "MCP-Protocol-Version: 2025-11-25";
const STATELESS: &str =
    "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: echo_echo";

struct Server {
    process: Child,
    address: String,
}

/// What one round sends to one server.
struct Load<'a> {
    server: &'a Server,
    call: Call,
    headers: &'a str,
}

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let ours = Server::start(programs.plugpen_server().args(["--http", "0"]))?;
    let node = Server::start(&mut programs.node_server("echo-http.js"))?;
    let load = |server, tool, text: &str| Load {
        server,
        call: Call::new(tool, json!({ "text": text }), text),
        headers: WITH_INITIALIZE,
    };
    let large = large_text();
    let loads = [
        load(&ours, "echo_echo", "hello"),
        load(&node, "echo", "hello"),
        load(&ours, "echo_echo", "hello").in_stateless_revision()?,
        load(&ours, "echo_echo", &large),
        load(&node, "echo", &large),
    ];
    let mut slowest = vec![Vec::new(); loads.len()];
    let rates = medians(loads.len(), |index| {
        let (rate, ninety_ninth) = loads[index].round()?;
        slowest[index].push(ninety_ninth);
        Ok(rate)
    })?;
    let slowest: Vec<_> = slowest.into_iter().map(median_after_warm_up).collect();
    let cases = [("Small", 0, 1), ("Small, on 2026-07-28", 2, 1), ("32 KiB", 3, 4)];
    let rows = cases.into_iter().flat_map(|(label, ours, node)| {
        let (rates, slowest) = ([rates[ours], rates[node]], [slowest[ours], slowest[node]]);
        [
            Row::new(format!("{label}: calls a second"), &rates, 1.0).at_least(3.0),
            Row::new(format!("{label}: 99th percentile, ms"), &slowest, MILLISECONDS).at_most(1.0),
        ]
    });
    Ok(rows.collect())
}

impl Server {
    fn start(command: &mut Command) -> Result<Self> {
        let process = command.env("PLUGPEN_TOKEN", TOKEN).stdout(Stdio::piped()).spawn()?;
        let mut server = Self { process, address: String::new() };
        let output = server.process.stdout.take().context("the server has no output")?;
        let url = BufReader::new(output).lines().next().context("the server printed no URL")??;
        server.address = url.trim_start_matches("http://").trim_end_matches("/mcp").into();
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Load<'_> {
    fn in_stateless_revision(mut self) -> Result<Self> {
        let mut request: Value = serde_json::from_slice(&self.call.request)?;
        request["params"]["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "plugpen-bench", "version": "0"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        self.call.request = serde_json::to_vec(&request)?;
        Ok(Self { headers: STATELESS, ..self })
    }

    /// Calls a second, and the 99th percentile of their times in seconds.
    fn round(&self) -> Result<(f64, f64)> {
        let streams = (0..CONNECTIONS).map(|_| TcpStream::connect(&self.server.address));
        let streams = streams.collect::<Result<Vec<_>, _>>()?;
        let start = Instant::now();
        let times = thread::scope(|scope| {
            let calling = |stream| scope.spawn(move || self.call_until(stream, start + ROUND));
            let callers: Vec<_> = streams.into_iter().map(calling).collect();
            let ended =
                callers.into_iter().map(|it| it.join().map_err(|_| anyhow!("it panicked"))?);
            ended.collect::<Result<Vec<_>>>()
        })?;
        let (elapsed, mut times) = (start.elapsed(), times.concat());
        times.sort();
        let rate = times.len() as f64 / elapsed.as_secs_f64();
        Ok((rate, times[times.len() * 99 / 100].as_secs_f64()))
    }

    fn call_until(&self, stream: TcpStream, end: Instant) -> Result<Vec<Duration>> {
        stream.set_nodelay(true)?;
        let head = format!(
            "POST /mcp HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {TOKEN}\r\n{}\r\n\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n",
            self.server.address,
            self.headers,
            self.call.request.len()
        );
        let request = [head.as_bytes(), &self.call.request].concat();
        let (mut replies, mut times, mut checked) = (BufReader::new(&stream), Vec::new(), None);
        while Instant::now() < end {
            let start = Instant::now();
            (&stream).write_all(&request)?;
            let body = read_body(&mut replies)?;
            times.push(start.elapsed());
            if checked.as_ref() != Some(&body) {
                self.call.check(FIRST_ID, str::from_utf8(&body)?)?;
                checked = Some(body);
            }
        }
        Ok(times)
    }
}

fn read_body(replies: &mut impl BufRead) -> Result<Vec<u8>> {
    let (mut line, mut length) = (String::new(), None);
    while line != "\r\n" {
        line.clear();
        ensure!(replies.read_line(&mut line)? > 0, "the server closed the connection");
        line.make_ascii_lowercase();
        length = length.or(line.strip_prefix("content-length:").map(|it| it.trim().parse()));
    }
    let mut body = vec![0; length.context("a reply has no Content-Length")??];
    replies.read_exact(&mut body)?;
    Ok(body)
}
