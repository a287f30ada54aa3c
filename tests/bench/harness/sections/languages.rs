//! What a JavaScript or Python component costs: a call to it, and its presence in a server.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::ECHO_PLUGIN;
use super::command::time;
use crate::client::{Call, Client};
use crate::options::Options;
use crate::programs::Programs;
use crate::report::{MICROSECONDS, MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "Node's start, or none";
pub const PLUGINS: [&str; 3] =
    [ECHO_PLUGIN, "tests/bench/plugins/echo-js", "tests/bench/plugins/echo-py"];

const CALLS_PER_ROUND: usize = 500;
const STARTS_PER_ROUND: usize = 20;

pub fn run(programs: &Programs, options: &Options) -> Result<Vec<Row>> {
    let echo = |tool| Call::new(tool, json!({"text": "hello"}), "hello");
    let mut node = programs.node();
    node.args(["-e", "0"]);
    let mut client = Client::start(&mut programs.plugpen_server())?;
    let mut rows = Vec::new();
    for (language, tool) in [("JavaScript", "echo_js_echo"), ("Python", "echo_py_echo")] {
        let times = medians(2, |index| match index {
            0 => client.time(&echo(tool), CALLS_PER_ROUND),
            _ => time(&mut node, ""),
        })?;
        rows.push(
            Row::new(format!("{language}: small call, µs"), &times, MICROSECONDS).at_most(0.02),
        );
        let first = medians(1, |_| first_result(programs, &echo(tool)))?;
        rows.push(Row::new(
            format!("{language}: start to its first result, ms"),
            &first,
            MILLISECONDS,
        ));
    }

    let without = Programs::new(options)?;
    without.install(ECHO_PLUGIN)?;
    let starts = medians(2, |index| {
        let starts = (0..STARTS_PER_ROUND)
            .map(|_| first_result([programs, &without][index], &echo("echo_echo")));
        Ok(starts.sum::<Result<f64>>()? / STARTS_PER_ROUND as f64)
    })?;
    let label = "Start to a Rust tool's result, with both and with neither, ms";
    rows.push(Row::new(label, &starts, MILLISECONDS).at_most(1.05));
    Ok(rows)
}

fn first_result(programs: &Programs, call: &Call) -> Result<f64> {
    let start = Instant::now();
    let mut client = Client::start(&mut programs.plugpen_server())?;
    client.time(call, 1)?;
    Ok(start.elapsed().as_secs_f64())
}
