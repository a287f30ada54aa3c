//! What a server itself costs: its start, a call that does no work, and its memory.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use crate::client::{Call, Client};
use crate::machine::memory_mib;
use crate::options::Options;
use crate::programs::Programs;
use crate::report::{MICROSECONDS, MILLISECONDS, Row};
use crate::rounds::medians;

const SMALL_TEXT: &str = "hello";
const SMALL_CALLS_PER_ROUND: usize = 5_000;
const LARGE_CALLS_PER_ROUND: usize = 500;

struct Server<'a> {
    command: Command,
    tool: &'a str,
    argument: &'a str,
}

impl Server<'_> {
    fn echo(&self, text: &str) -> Call {
        Call::new(self.tool, json!({ self.argument: text }), text)
    }

    fn time_to_first_result(&mut self) -> Result<f64> {
        let call = self.echo(SMALL_TEXT);
        let start = Instant::now();
        let mut client = Client::start(&mut self.command)?;
        client.time(&call, 1)?;
        Ok(start.elapsed().as_secs_f64())
    }
}

pub fn run(programs: &Programs, options: &Options) -> Result<Vec<Row>> {
    let mut servers = servers(programs, options);
    let count = servers.len();

    // First, so that what a profiler leaves behind is from the long-lived server.
    let start = medians(count, |index| servers[index].time_to_first_result())?;

    let mut clients = (servers.iter_mut())
        .map(|server| Client::start(&mut server.command))
        .collect::<Result<Vec<_>>>()?;
    let mut time_calls = |text: &str, calls| {
        medians(count, |index| clients[index].time(&servers[index].echo(text), calls))
    };
    let small = time_calls(SMALL_TEXT, SMALL_CALLS_PER_ROUND)?;
    let large = time_calls(&large_text(), LARGE_CALLS_PER_ROUND)?;
    let memory = medians(count, |index| memory_mib(clients[index].process_id()))?;

    Ok(vec![
        Row::new("Small call, µs", &small, MICROSECONDS).at_most(0.9),
        Row::new("Start to first result, ms", &start, MILLISECONDS).at_most(1.0 / 40.0),
        Row::new("32 KiB call, µs", &large, MICROSECONDS).at_most(1.0),
        Row::new("Memory after the calls, MiB", &memory, 1.0).at_most(1.0 / 6.0),
    ])
}

fn servers<'a>(programs: &Programs, options: &'a Options) -> Vec<Server<'a>> {
    let server = |command, tool, argument| Server { command, tool, argument };
    let mut servers = vec![
        server(programs.plugpen_server(), "echo_echo", "text"),
        server(programs.node_server("echo.js"), "echo", "text"),
    ];
    if let [program, arguments @ ..] = options.other.as_slice() {
        let mut command = Command::new(program);
        command.args(arguments);
        servers.push(server(command, &options.other_tool, &options.other_argument));
    }
    servers
}

/// Lines of text, since what tools return has newlines, and JSON must escape them.
pub fn large_text() -> String {
    let line = "A line of ordinary text, about as long as those in source files.\n";
    line.chars().cycle().take(32 * 1024).collect()
}
