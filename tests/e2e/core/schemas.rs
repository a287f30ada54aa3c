//! Validation runs outside the sandbox, on a schema that the plugin wrote.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, guest};

/// Installs `greedy` with `schema` as the parameters of `ping`, and a short deadline.
fn install(scratch: &Scratch, schema: Value) -> Run {
    let tools = json!([{"name": "ping", "description": "Answer.", "parameters": schema}]);
    let patch = json!({"tools": tools, "limits": {"timeoutSeconds": 2}});
    scratch.install_from(&scratch.package(guest("greedy"), patch), &["--enable"])
}

#[test]
fn one_that_is_not_json_schema_is_refused_at_install() {
    let scratch = Scratch::new();
    let typed = |name| install(&scratch, json!({"properties": {"text": {"type": name}}}));
    typed("words").fails().says("x-plugpen.tools[0].parameters");
    typed("string").succeeds();
}

#[test]
fn one_whose_references_multiply_is_refused_at_install() {
    let scratch = Scratch::new();
    let doubling = |levels: usize| {
        let mut schema = json!({"$ref": format!("#/$defs/{levels}"), "$defs": {"0": {}}});
        for level in 1..=levels {
            let below = json!({"$ref": format!("#/$defs/{}", level - 1)});
            schema["$defs"][level.to_string()] = json!({"allOf": [below, below]});
        }
        install(&scratch, schema)
    };
    doubling(30).fails().says("x-plugpen.tools[0]").says("simplify the schema");
    doubling(3).succeeds();
    scratch.serve().assert_pongs();
}

#[test]
fn one_that_is_only_itself_does_not_overflow_the_hosts_stack() {
    let scratch = Scratch::new();
    install(&scratch, json!({"$ref": "#"})).succeeds();
    scratch.serve().assert_pongs();
}

#[test]
fn a_slow_check_ends_at_the_deadline_and_holds_up_nobody() {
    let scratch = Scratch::with("basics");
    let checks: Vec<_> = (0..10_000).map(|bound| json!({"minimum": -bound})).collect();
    install(&scratch, json!({"properties": {"numbers": {"items": {"allOf": checks}}}})).succeeds();
    let mut server = scratch.serve();
    server.assert_echoes();
    let slow = server.start_call("greedy_ping", json!({"numbers": vec![1; 1_000_000]}));
    server.assert_echoes();
    assert!(server.unclaimed.is_empty(), "{:?}", server.unclaimed);
    assert_has(&server.finish_call(slow).error(), "x-plugpen.limits.timeoutSeconds");
    server.assert_pongs();
    assert_eq!(server.close(), Some(0));
}

/// Listing why each alternative fails would double the work at every level.
#[test]
fn a_mistake_deep_within_recursive_alternatives_is_found_in_time() {
    let scratch = Scratch::new();
    let branch = json!({"type": "object", "properties": {"next": {"$ref": "#"}}});
    install(&scratch, json!({"anyOf": [branch, branch]})).succeeds();
    let ending_in = |leaf| (0..60).fold(leaf, |inner, _| json!({"next": inner}));
    assert_eq!(scratch.call("greedy", "ping", ending_in(json!({}))).text(), "pong");
    scratch.call("greedy", "ping", ending_in(json!(1))).fails().says("invalid arguments");
}

/// Checking each of two identical parts afresh would double the work at every level.
#[test]
fn a_deep_value_is_accepted_by_a_doubly_recursive_schema_in_time() {
    let scratch = Scratch::new();
    let part = json!({"type": "object", "properties": {"next": {"$ref": "#"}}});
    install(&scratch, json!({"allOf": [part, part]})).succeeds();
    let deep = (0..60).fold(json!({}), |inner, _| json!({"next": inner}));
    assert_eq!(scratch.call("greedy", "ping", deep).text(), "pong");
}

#[test]
fn patterns_share_one_budget() {
    let scratch = Scratch::new();
    let with = |count: usize, pattern: &str| {
        let parts: Vec<_> =
            (0..count).map(|n| json!({"pattern": format!("{pattern}{n}")})).collect();
        install(&scratch, json!({"properties": {"text": {"anyOf": parts}}}))
    };
    with(513, "a").fails().says("512 patterns");
    with(200, "(a{100}){150}").fails().says("too large");
    with(2, "(a{100}){150}").succeeds();
    with(200, "^[a-z]+-").succeeds();
}
