//! A hook that fails is recorded, and blocks only if it fails closed.

use std::fs;

use serde_json::{Value, json};

use super::{block, fire, hooked, last_record, shell};
use crate::support::{Scratch, assert_has, assert_lacks};

/// An order to the guest, the audit record's outcome, and part of the cause.
const FAILURES: [(&str, &str, &str); 4] = [
    ("error out of ink", "error", "out of ink"),
    ("panic out of ideas", "crashed", "out of ideas"),
    ("spin", "limit", "1 s of time"),
    ("read /etc/hostname", "refused", "/etc/hostname"),
];

fn shell_hook(fail_closed: bool, limits: Value) -> Scratch {
    let hook = json!({"event": "PreToolUse", "name": "shell", "failClosed": fail_closed});
    hooked(json!({"hooks": [hook], "limits": limits}))
}

#[test]
fn by_default_a_failure_blocks_nothing() {
    let scratch = shell_hook(false, json!({"timeoutSeconds": 1}));
    for (order, outcome, cause) in FAILURES {
        shell(&scratch, order).succeeds().never_says("deny");
        let record = last_record(&scratch);
        assert_eq!(record["outcome"], outcome);
        assert_has(&format!("{} {}", record["cause"], record["refused"]), cause);
    }
}

#[test]
fn one_that_fails_closed_blocks_with_the_cause() {
    let scratch = shell_hook(true, json!({"timeoutSeconds": 1}));
    assert_eq!(shell(&scratch, "nothing").text(), "");
    for (order, outcome, cause) in FAILURES {
        let reason = block(shell(&scratch, order));
        assert_has(&reason, cause);
        assert_lacks(&reason, "plugpen grant");
        assert_eq!(last_record(&scratch)["outcome"], outcome);
    }
}

#[test]
fn no_manifest_lets_a_hook_outlast_the_agents_patience() {
    let scratch = shell_hook(true, json!({"timeoutSeconds": 3600}));
    assert_has(&block(shell(&scratch, "spin")), "10 s for a hook");
}

#[test]
fn a_hook_that_the_component_lacks_is_a_failure() {
    let scratch =
        hooked(json!({"hooks": [{"event": "PreToolUse", "name": "gone", "failClosed": true}]}));
    assert_has(&block(shell(&scratch, "nothing")), "no hook `gone`");
}

#[test]
fn a_hook_that_cannot_be_recorded_does_not_run() {
    let scratch = shell_hook(true, json!({}));
    fs::write(scratch.home.join("audit"), "").unwrap();
    let reason = block(shell(&scratch, "block it ran"));
    assert_has(&reason, "audit");
    assert_lacks(&reason, "it ran");
}

#[test]
fn one_that_cannot_start_does_not_keep_an_agent_working_for_ever() {
    let events = [("TeammateIdle", 0), ("TaskCompleted", 0), ("TaskCreated", 2)];
    let hooks = events.map(|(event, _)| json!({"event": event, "failClosed": true}));
    let scratch = hooked(json!({"hooks": hooks}));
    fs::write(scratch.home.join("audit"), "").unwrap();
    for (event, status) in events {
        fire(&scratch, "claude", event, json!({})).exits(status).says("audit");
    }
}
