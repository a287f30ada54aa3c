//! Calls from the library, beside a bare exchange of JSON lines with a Node child.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MICROSECONDS, MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "Bare Node";
const ENTRY: &str = "tests/bench/node/entry";
const SIZES: [(&str, usize, u32); 2] = [("small", 5, 10_000), ("32 KiB", 32 << 10, 500)];

/// The seconds of a first call, and of a later one.
type Times = [f64; 2];

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    output_of(&mut programs.plugpen(&["install", ENTRY, "--trust", "--enable"]))?;
    let compare = |which: usize, bytes, calls| {
        medians(3, |contender| {
            Ok(match contender {
                0 => through_library(programs, "node-echo", bytes, calls)?[which],
                1 => bare(programs, bytes, calls)?[which],
                _ => through_library(programs, "echo", bytes, calls)?[which],
            })
        })
    };
    let first = compare(0, 5, 1)?;
    let mut rows =
        vec![Row::new("Node entry, first call, ms", &first[..2], MILLISECONDS).at_most(1.2)];
    for (size, bytes, calls) in SIZES {
        let times = compare(1, bytes, calls)?;
        rows.push(
            Row::new(format!("Node entry, {size} call, µs"), &times[..2], MICROSECONDS)
                .at_most(1.2),
        );
        rows.push(Row::new(
            format!("Component, {size} call, µs"),
            &[times[2], times[1]],
            MICROSECONDS,
        ));
    }
    Ok(rows)
}

fn through_library(programs: &Programs, id: &str, bytes: usize, calls: u32) -> Result<Times> {
    let printed = output_of(programs.library().args([id, &bytes.to_string(), &calls.to_string()]))?;
    let (first, later) = printed.trim().split_once(' ').context("it printed no times")?;
    Ok([first.parse()?, later.parse()?])
}

fn bare(programs: &Programs, bytes: usize, calls: u32) -> Result<Times> {
    let (text, began) = ("x".repeat(bytes), Instant::now());
    let mut node =
        programs.node_server("lines.js").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) =
        node.stdin.take().zip(node.stdout.take()).context("it has no pipes")?;
    let mut lines = BufReader::with_capacity(64 << 10, output).lines();
    let mut time = |calls: u32, start: Instant| {
        for id in 0..calls {
            let request = json!({"id": id, "args": {"text": text}}).to_string() + "\n";
            input.write_all(request.as_bytes())?;
            let answer: Value = serde_json::from_str(&lines.next().context("it has ended")??)?;
            ensure!(answer["result"]["output"] == *text, "it answered: {answer}");
        }
        Ok(start.elapsed().as_secs_f64() / f64::from(calls))
    };
    let first = time(1, began)?;
    time(calls, Instant::now())?;
    let later = time(calls, Instant::now())?;
    drop(input);
    node.wait()?;
    Ok([first, later])
}
