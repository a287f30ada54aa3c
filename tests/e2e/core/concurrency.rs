//! Calls do not hold one another up. The order of the replies shows it, never a clock.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Scratch, Server, guest, wait_until};

const CALLS_OF_ONE_PLUGIN: usize = 8;
const CALLS_IN_ALL: usize = 32;

/// No call ends by itself while a test runs.
fn no_deadline() -> Value {
    json!({"timeoutSeconds": 3600})
}

fn an_hour() -> Value {
    json!({"milliseconds": 3_600_000})
}

/// Starts `count` calls, and waits until the guest of each is running.
fn occupy(server: &mut Server, tool: &str, arguments: Value, count: usize) -> Vec<u64> {
    let calls: Vec<_> = (0..count).map(|_| server.start_call(tool, arguments.clone())).collect();
    for &call in &calls {
        server.progress(call);
    }
    calls
}

#[track_caller]
fn assert_nothing_else_came(server: &Server) {
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
}

/// The `outcome` of each recorded call, oldest first.
fn outcomes(scratch: &Scratch) -> Vec<Value> {
    let records = scratch.run(&["audit", "--json"]).text();
    records.lines().map(|line| line.parse::<Value>().unwrap()["outcome"].take()).collect()
}

#[test]
fn while_three_calls_spin_a_fourth_is_answered() {
    let scratch = Scratch::with_limits(no_deadline());
    let mut server = scratch.serve();
    occupy(&mut server, "greedy_spin", json!({}), 3);
    server.assert_pongs();
    server.tool("greedy_ping");
    assert_nothing_else_came(&server);
}

#[test]
fn a_saturated_plugin_waits_its_turn_while_another_answers() {
    let scratch = Scratch::with_limits(no_deadline());
    scratch.install(guest("basics"), json!({}));
    let mut server = scratch.serve();
    let running = occupy(&mut server, "greedy_sleep", an_hour(), CALLS_OF_ONE_PLUGIN);
    let waiting: Vec<_> =
        (0..2 * CALLS_IN_ALL).map(|_| server.start_call("greedy_ping", json!({}))).collect();
    server.assert_echoes();
    server.assert_echoes();
    assert_nothing_else_came(&server);

    server.cancel(running[0]);
    for call in waiting {
        assert_eq!(server.finish_call(call).text(), "pong");
    }
}

#[test]
fn calls_are_capped_overall_and_one_that_gets_no_turn_is_told_so() {
    let scratch = Scratch::with_limits(json!({"timeoutSeconds": 2}));
    let mut server = scratch.serve();
    let mut running = Vec::new();
    for index in 0..CALLS_IN_ALL / CALLS_OF_ONE_PLUGIN {
        let name = format!("busy{index}");
        scratch.install(guest("greedy"), json!({"name": name, "limits": no_deadline()}));
        running = occupy(&mut server, &format!("{name}_sleep"), an_hour(), CALLS_OF_ONE_PLUGIN);
    }
    let refused = server.call("greedy_ping", json!({})).error();
    assert!(refused.contains("32 in all") && refused.contains("call again"), "{refused}");
    server.cancel(running[0]);
    server.assert_pongs();
}

#[test]
fn a_cancelled_call_is_not_answered_and_gives_its_turn_back() {
    let scratch = Scratch::with_limits(no_deadline());
    let mut server = scratch.serve();
    for (tool, arguments) in [("greedy_spin", json!({})), ("greedy_sleep", an_hour())] {
        for call in occupy(&mut server, tool, arguments, CALLS_OF_ONE_PLUGIN) {
            server.cancel(call);
        }
        server.assert_pongs();
    }
    let cancelled = || outcomes(&scratch).iter().filter(|outcome| *outcome == "cancelled").count();
    wait_until("every cancelled call is recorded", || cancelled() == 2 * CALLS_OF_ONE_PLUGIN);
    server.assert_pongs();
    assert_nothing_else_came(&server);
}

#[test]
fn cancelling_a_call_that_is_over_or_unknown_does_no_harm() {
    let scratch = Scratch::with("greedy");
    let mut server = scratch.serve();
    let call = server.start_call("greedy_ping", json!({}));
    server.finish_call(call);
    server.cancel(call);
    server.cancel(9999);
    server.assert_pongs();
    assert_nothing_else_came(&server);
}

#[test]
fn a_server_ends_with_its_input_even_while_a_guest_spins() {
    let scratch = Scratch::with_limits(no_deadline());
    let mut server = scratch.serve();
    occupy(&mut server, "greedy_spin", json!({}), 1);
    assert_eq!(server.close(), Some(0));
    assert_eq!(outcomes(&scratch), ["cancelled"]);
}

#[test]
fn a_server_that_is_told_to_stop_records_its_running_calls() {
    let scratch = Scratch::with_limits(no_deadline());
    let mut server = scratch.serve();
    occupy(&mut server, "greedy_spin", json!({}), 1);
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
    wait_until("the server exits", || server.process.try_wait().unwrap().is_some());
    assert_eq!(outcomes(&scratch), ["cancelled"]);
}
