//! A tool for each thing that a call can use up.

use std::fs::File;
use std::hint::black_box;
use std::time::Duration;

use plugpen_sdk::{ReadFile, Result, bail, export, log, progress, tool};

/// Answer at once.
#[tool]
fn ping() -> &'static str {
    "pong"
}

/// Report that the call has begun, and then compute for ever.
#[tool]
fn spin() {
    progress("spinning", None);
    loop {
        black_box(());
    }
}

/// Report that the call has begun, and then sleep.
#[tool]
fn sleep(milliseconds: u32) -> &'static str {
    progress("sleeping", None);
    std::thread::sleep(Duration::from_millis(milliseconds.into()));
    "awake"
}

/// Recurse this deep, with no frame in linear memory.
#[tool]
fn recurse(depth: u32) -> String {
    fn descend(depth: u32) -> u32 {
        if depth == 0 { 0 } else { descend(depth - 1).rotate_left(1) ^ depth }
    }
    descend(depth).to_string()
}

/// Recurse this deep, with a large frame in linear memory.
#[tool]
fn recurse_with_buffers(depth: u32) -> String {
    fn descend(depth: u32) -> u8 {
        let buffer = black_box([depth as u8; 4096]);
        if depth == 0 { 0 } else { descend(depth - 1) ^ black_box(&buffer)[0] }
    }
    descend(depth).to_string()
}

/// Panic with this message.
#[tool]
fn panic(message: String) {
    panic!("{message}")
}

/// Send this many lines of 1 KiB to `result`, `error`, `stdout`, `stderr`, `log` or `progress`.
#[tool]
fn flood(channel: String, kib: u32) -> Result<String> {
    let line = "x".repeat(1023) + "\n";
    let send: fn(&str) = match channel.as_str() {
        "result" => return Ok(line.repeat(kib as usize)),
        "error" => bail!(line.repeat(kib as usize)),
        "stdout" => |line| print!("{line}"),
        "stderr" => |line| eprint!("{line}"),
        "log" => |line| log::info(line),
        "progress" => |line| progress(line.repeat(2), None),
        _ => bail!("there is no such channel"),
    };
    (0..kib).for_each(|_| send(&line));
    Ok("flooded".into())
}

/// Hold this much memory, taken a MiB at a time.
#[tool]
fn eat(mib: u32) -> String {
    let blocks: Vec<_> = (0..mib).map(|_| black_box(Vec::<u8>::with_capacity(1 << 20))).collect();
    blocks.len().to_string()
}

/// Hold this many timers.
#[tool]
fn hold_handles(count: u32) -> String {
    let timers = (0..count).map(|_| wasip2::clocks::monotonic_clock::subscribe_duration(1));
    black_box(timers.collect::<Vec<_>>()).len().to_string()
}

/// Open the file this many times, closing it in between or not.
#[tool]
fn open_many(file: ReadFile, count: u32, close: bool) -> Result<String> {
    let mut held = Vec::new();
    for _ in 0..count {
        let opened = File::open(&file)?;
        held.extend((!close).then_some(opened));
    }
    Ok(count.to_string())
}

/// Add this many headers of 1 KiB to one set.
#[tool]
fn add_headers(count: u32) -> Result<String> {
    let headers = wasip2::http::types::Fields::new();
    for _ in 0..count {
        headers.append("x-padding", &[b'x'; 1024])?;
    }
    Ok(count.to_string())
}

/// Ask for this many random bytes at once.
#[tool]
fn random(bytes: u32) -> String {
    wasip2::random::random::get_random_bytes(bytes.into()).len().to_string()
}

export!(
    ping,
    spin,
    sleep,
    recurse,
    recurse_with_buffers,
    panic,
    flood,
    eat,
    hold_handles,
    open_many,
    add_headers,
    random
);
