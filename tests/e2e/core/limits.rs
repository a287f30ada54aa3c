//! A guest that uses something up fails that one call, and is told which limit and what to do.

use serde_json::{Value, json};

use super::each;
use crate::support::{Scratch, Server, assert_has, assert_lacks, guest};

/// Checks that a call of `greedy` fails with all of `words`, and that the next one works.
#[track_caller]
fn assert_stopped(server: &mut Server, tool: &str, arguments: Value, words: &[&str]) {
    let message = server.call(&format!("greedy_{tool}"), arguments).error();
    for part in words {
        assert_has(&message, part);
    }
    server.assert_pongs();
}

#[test]
fn the_deadline_ends_a_loop_and_a_sleep() {
    let scratch = Scratch::with_limits(json!({"timeoutSeconds": 2}));
    let mut server = scratch.serve();
    let words = ["limit of 2 s", "x-plugpen.limits.timeoutSeconds"];
    assert_eq!(server.call("greedy_sleep", json!({"milliseconds": 20})).text(), "awake");
    assert_stopped(&mut server, "spin", json!({}), &words);
    assert_stopped(&mut server, "sleep", json!({"milliseconds": 3_600_000}), &words);
    scratch.call("greedy", "spin", json!({})).fails().says(words[1]);
}

#[test]
fn recursion_ends_at_the_limit_of_either_stack() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    for (tool, advice) in [("recurse", "use a loop"), ("recurse_with_buffers", "stack-size")] {
        assert_stopped(&mut server, tool, json!({"depth": u32::MAX}), &["limit", "stack", advice]);
        server.call(&format!("greedy_{tool}"), json!({"depth": 100})).text();
    }
}

#[test]
fn a_panic_shows_the_guests_message() {
    let scratch = Scratch::with("greedy");
    let arguments = json!({"message": "row 7 has no key"});
    assert_stopped(
        &mut scratch.serve(),
        "panic",
        arguments.clone(),
        &["row 7 has no key", "lib.rs"],
    );
    let outcome = scratch.call_json("greedy", "panic", arguments);
    assert_eq!(outcome["outcome"], "crashed");
    assert_lacks(each(&outcome["content"], "text")[0], "RUST_BACKTRACE");
}

#[test]
fn a_long_panic_still_shows_how_its_message_begins() {
    let scratch = Scratch::with("greedy");
    let message = format!("row 7 has no key: {}", "cell, ".repeat(2000));
    assert_stopped(
        &mut scratch.serve(),
        "panic",
        json!({"message": message}),
        &["row 7 has no key"],
    );
}

#[test]
fn memory_is_capped_by_default_and_the_manifest_can_raise_it() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    let words = ["limit of 256 MiB", "x-plugpen.limits.memoryMiB"];
    assert_stopped(&mut server, "eat", json!({"mib": 300}), &words);
    assert_eq!(server.call("greedy_eat", json!({"mib": 200})).text(), "200");
    scratch.install(guest("greedy"), json!({"limits": {"memoryMiB": 400}}));
    assert_eq!(server.call("greedy_eat", json!({"mib": 300})).text(), "300");
}

#[test]
fn a_flood_of_any_output_ends_at_its_limit() {
    let scratch = Scratch::with_limits(json!({"outputMiB": 1}));
    let mut server = scratch.serve();
    let words = ["limit of 1 MiB of output", "x-plugpen.limits.outputMiB"];
    for (channel, kib) in [
        ("result", 1100),
        ("error", 1100),
        ("stdout", u32::MAX),
        ("stderr", u32::MAX),
        ("log", u32::MAX),
    ] {
        assert_stopped(&mut server, "flood", json!({"channel": channel, "kib": kib}), &words);
    }
    let exactly = server.call("greedy_flood", json!({"channel": "result", "kib": 1024})).text();
    assert_has(&exactly, "of 1048576 bytes");
}

#[test]
fn a_long_log_is_cut_and_marked() {
    let scratch = Scratch::with("greedy");
    for channel in ["stdout", "stderr", "log"] {
        let outcome =
            scratch.call_json("greedy", "flood", json!({"channel": channel, "kib": 1000}));
        assert_eq!(each(&outcome["content"], "text"), ["flooded"]);
        let log = outcome["log"].as_str().unwrap();
        assert_has(log, "[log cut: ");
        assert!(log.len() < 65 << 10, "{channel}: {}", log.len());
    }
}

#[test]
fn a_log_of_many_short_lines_is_cut_too() {
    let scratch = Scratch::with("basics");
    let outcome = scratch.call_json("basics", "print", json!({"text": "\n".repeat(10_000)}));
    let log = outcome["log"].as_str().unwrap();
    assert_has(log, "[log cut: ");
    assert!(log.lines().count() < 1010);
}

#[test]
fn a_flood_of_progress_is_thinned_and_cut() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    let call = server.start_call("greedy_flood", json!({"channel": "progress", "kib": 20_000}));
    assert_eq!(server.finish_call(call).text(), "flooded");
    let reports: Vec<_> = server.unclaimed.iter().map(|message| &message["params"]).collect();
    // The server's own rate, kept up for the whole time limit, stays below this.
    assert!((1..5000).contains(&reports.len()), "{}", reports.len());
    assert!(reports.iter().all(|report| report["message"].as_str().unwrap().len() <= 1024));
    assert!(reports.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
}

#[test]
#[cfg(target_os = "linux")]
fn the_hosts_memory_stays_flat_under_floods() {
    let scratch = Scratch::with_limits(json!({"outputMiB": 64, "timeoutSeconds": 100}));
    let mut server = scratch.serve();
    let status = format!("/proc/{}/status", server.process.id());
    let peak_kib = || -> u64 {
        let status = std::fs::read_to_string(&status).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    server.assert_pongs();
    let before = peak_kib();
    for channel in ["stdout", "stderr", "log", "progress"] {
        let call = server.start_call("greedy_flood", json!({"channel": channel, "kib": 40 << 10}));
        assert_eq!(server.finish_call(call).text(), "flooded");
    }
    assert!(peak_kib() < before + (20 << 10), "from {before} to {} KiB", peak_kib());
}

#[test]
fn handles_are_capped() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    let words = ["limit of 1024 open handles", "close"];
    assert_stopped(&mut server, "hold_handles", json!({"count": 1_000_000}), &words);
    assert_eq!(server.call("greedy_hold_handles", json!({"count": 500})).text(), "500");
}

#[test]
fn open_files_are_capped_and_closed_ones_do_not_count() {
    let scratch = Scratch::with("greedy");
    scratch.write("a.txt", "a");
    let mut server = scratch.serve();
    let opening = |count, close| json!({"file": "a.txt", "count": count, "close": close});
    let words = ["limit of 128 open files", "close"];
    assert_stopped(&mut server, "open_many", opening(129, false), &words);
    assert_eq!(server.call("greedy_open_many", opening(128, false)).text(), "128");
    assert_eq!(server.call("greedy_open_many", opening(2000, true)).text(), "2000");
}

#[test]
fn headers_are_capped() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    assert_eq!(server.call("greedy_add_headers", json!({"count": 30})).text(), "30");
    assert_stopped(&mut server, "add_headers", json!({"count": u32::MAX}), &["limit", "64 KiB"]);
}

#[test]
fn a_request_for_random_bytes_is_capped() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    assert_eq!(server.call("greedy_random", json!({"bytes": 4096})).text(), "4096");
    assert_stopped(&mut server, "random", json!({"bytes": 1 << 30}), &["limit", "random"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_with_little_address_space_still_runs_and_caps_its_guests() {
    let scratch = Scratch::with("greedy");
    let mut limited = scratch.program("sh");
    limited.args(["-c", r#"ulimit -v 4000000 && exec "$0" serve"#, env!("CARGO_BIN_EXE_plugpen")]);
    let mut server = Server::start(&mut limited);
    server.initialize("2025-11-25");
    assert_eq!(server.call("greedy_eat", json!({"mib": 200})).text(), "200");
    assert_stopped(&mut server, "eat", json!({"mib": 300}), &["x-plugpen.limits.memoryMiB"]);
}
