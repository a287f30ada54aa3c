//! Limits on what only a hand-written component can ask for.

use serde_json::{Value, json};

use super::components::{beside, returning, running};
use crate::support::{Scratch, assert_has};

const ONE: &str = "(i32.const 1)";
const PAGES_IN_A_MIB: u32 = 16;

/// Checks that `component` is refused with all of `words`, at install or else at each kind of call.
#[track_caller]
fn assert_stopped(scratch: &Scratch, component: &str, limits: Value, words: &[&str]) {
    let installed = scratch.install_wat("over", component, limits);
    let mut messages = vec![installed.stderr];
    if installed.status == Some(0) {
        scratch.install_wat("next", &returning(1), json!({})).succeeds();
        let mut server = scratch.serve();
        // A server takes instances from a pool, and a single call does not.
        messages = vec![
            server.call("over_run", json!({})).error(),
            scratch.call_run("over").fails().stderr,
        ];
        assert_eq!(server.call("next_run", json!({})).text(), "1");
    }
    for message in messages {
        words.iter().for_each(|part| assert_has(&message, part));
    }
}

#[track_caller]
fn assert_runs(scratch: &Scratch, component: &str, limits: Value) {
    scratch.install_wat("under", component, limits).succeeds();
    assert_eq!(scratch.serve().call("under_run", json!({})).text(), "1");
}

#[test]
fn the_deadline_covers_a_start_function_which_install_does_not_run() {
    let scratch = Scratch::new();
    let starting = |body| running(&format!("(func $start {body}) (start $start)"), ONE);
    let (endless, limits) = (starting("(loop br 0)"), json!({"timeoutSeconds": 1}));
    scratch.install_wat("over", &endless, limits.clone()).succeeds();
    assert_stopped(&scratch, &endless, limits, &["limit of 1 s", "timeoutSeconds"]);
    assert_runs(&scratch, &starting("nop"), json!({}));
}

#[test]
fn the_deadline_ends_endless_tail_calls() {
    let endless = running("(func $again (result i32) return_call $again)", "(call $again)");
    assert_stopped(&Scratch::new(), &endless, json!({"timeoutSeconds": 1}), &["timeoutSeconds"]);
}

#[test]
fn memories_are_summed() {
    let scratch = Scratch::new();
    let four_of = |mib: u32| running(&format!("(memory {})", mib * PAGES_IN_A_MIB).repeat(4), ONE);
    assert_stopped(&scratch, &four_of(65), json!({}), &["limit of 256 MiB", "memoryMiB"]);
    assert_runs(&scratch, &four_of(64), json!({}));
}

#[test]
fn memories_are_summed_as_they_grow_and_across_instances() {
    let scratch = Scratch::new();
    let other = "(core module $other (memory 32)) (core instance (instantiate $other))";
    let growing = |pages: u32| {
        let refused = format!("(i32.lt_s (memory.grow (i32.const {pages})) (i32.const 0))");
        beside(other, "(memory 0)", &format!("(if {refused} (then unreachable)) {ONE}"))
    };
    let limits = json!({"memoryMiB": 4});
    assert_stopped(&scratch, &growing(33), limits.clone(), &["limit of 4 MiB", "memoryMiB"]);
    assert_runs(&scratch, &growing(32), limits);
}

#[test]
fn the_numbers_of_memories_and_tables_are_capped() {
    let scratch = Scratch::new();
    for (field, most, named) in
        [("(memory 1)", 4, "4 memories"), ("(table 1 funcref)", 8, "8 tables")]
    {
        let holding = |count| running(&field.repeat(count), ONE);
        assert_stopped(&scratch, &holding(most + 1), json!({}), &["fixed limit", named]);
        assert_runs(&scratch, &holding(most), json!({}));
    }
}

#[test]
fn table_elements_are_capped_and_summed() {
    let scratch = Scratch::new();
    let grow = "(table.grow (ref.null func) (i32.const 1000))";
    for over in [
        running("(table 1000000000 funcref)", ONE),
        running(&"(table 150000 funcref)".repeat(2), ONE),
        running(
            "(table 0 funcref)",
            &format!("(loop (br_if 0 (i32.ge_s {grow} (i32.const 0)))) unreachable"),
        ),
    ] {
        assert_stopped(&scratch, &over, json!({}), &["fixed limit", "200000 table elements"]);
    }
    assert_runs(&scratch, &running(&"(table 100000 funcref)".repeat(2), ONE), json!({}));
}

#[test]
fn nested_instances_are_capped() {
    let scratch = Scratch::new();
    let doubled = |levels| {
        let mut inner = "(core module $leaf (func)) (core instance (instantiate $leaf))".to_owned();
        for _ in 0..levels {
            inner =
                format!("(component $part {inner}) {}", "(instance (instantiate $part))".repeat(2));
        }
        beside(&inner, "", ONE)
    };
    assert_stopped(&scratch, &doubled(9), json!({}), &["fixed limit", "256", "instances"]);
    assert_runs(&scratch, &doubled(7), json!({}));
}

#[test]
fn proposals_that_no_toolchain_needs_fail_validation() {
    let scratch = Scratch::new();
    for (field, named) in [
        ("(memory 1 1 shared)", "threads must be enabled"),
        ("(memory i64 1)", "memory64 must be enabled"),
        ("(type (struct))", "gc"),
        ("(tag)", "exceptions proposal"),
    ] {
        scratch.install_wat("over", &running(field, ONE), json!({})).fails().says(named);
    }
    let simd = "(i32x4.extract_lane 0 (v128.const i32x4 1 2 3 4))";
    assert_runs(&scratch, &running("(memory 1 1)", simd), json!({}));
}

#[test]
fn a_trap_is_a_crash_of_that_call_only() {
    let dividing = running("", "(i32.div_s (i32.const 1) (i32.const 0))");
    assert_stopped(&Scratch::new(), &dividing, json!({}), &["crashed", "divide by zero"]);
}

/// Nothing on the way back out is the start of a function or of a loop.
#[test]
fn the_deadline_ends_the_way_out_of_a_deep_recursion() {
    let work =
        "(f64.store (i32.const 0) (f64.sqrt (f64.div (f64.const 7) (f64.load (i32.const 0)))))";
    let component = running(
        &format!(
            r#"(memory 1) (global $left (mut i32) (i32.const 10000))
            (func $down
                (global.set $left (i32.sub (global.get $left) (i32.const 1)))
                (if (global.get $left) (then (call $down)))
                {})"#,
            work.repeat(40_000)
        ),
        "(f64.store (i32.const 0) (f64.const 3)) (call $down) (i32.const 1)",
    );
    assert_stopped(&Scratch::new(), &component, json!({"timeoutSeconds": 1}), &["timeoutSeconds"]);
}
