//! Levels of access, and the keys that an update is compared by.

use std::collections::HashSet;

use plugpen_manifest::AccessLevel;
use serde_json::json;

use crate::{keys, manifest};

#[test]
fn a_plugins_level_is_that_of_its_highest_part() {
    let remote = json!({"url": "https://example.com"});
    for (parts, level) in [
        (json!({"skills": "./skills", "systemPrompt": "Hello.", "hooks": []}), AccessLevel::None),
        (json!({"x-plugpen": {"component": "a.wasm"}}), AccessLevel::Sandboxed),
        (json!({"mcpServers": {"a": remote}}), AccessLevel::Sandboxed),
        (json!({"mcpServers": {"a": remote, "b": {"command": "b"}}}), AccessLevel::Full),
        (json!({"hooks": [{"event": "Stop", "command": "a"}]}), AccessLevel::Full),
        (json!({"x-kiki": {"entry": "./a.mjs"}}), AccessLevel::Full),
    ] {
        assert_eq!(manifest(parts.clone()).access(), level, "{parts}");
    }
}

#[test]
fn an_entry_beside_a_component_does_not_count() {
    let manifest = manifest(json!({
        "x-plugpen": {"component": "a.wasm"},
        "x-kiki": {"entry": "./a.mjs", "activation": "app", "tools": [{"name": "a", "description": "A."}]},
    }));
    assert_eq!((manifest.access(), keys(&manifest)), (AccessLevel::Sandboxed, vec![]));
    assert!(manifest.kiki.unwrap().tools.is_empty());
}

#[test]
fn whatever_changes_what_a_server_runs_changes_its_key() {
    let servers = [
        json!({"command": "a b"}),
        json!({"command": "a", "args": ["b"]}),
        json!({"command": "a", "args": ["b c"]}),
        json!({"command": "a", "args": ["b", "c"]}),
        json!({"command": "a", "args": ["b"], "env": {"NODE_OPTIONS": "-r x"}}),
        json!({"command": "a", "args": ["b"], "cwd": "./other"}),
    ];
    let all = servers.iter().flat_map(|it| keys(&manifest(json!({"mcpServers": {"a": it}}))));
    assert_eq!(all.collect::<HashSet<_>>().len(), servers.len());
}

#[test]
fn a_new_name_or_timeout_asks_for_nothing_new() {
    let [old, new] = [("a", 5), ("b", 9)].map(|(name, timeout)| {
        keys(&manifest(json!({
            "hooks": [{"event": "Stop", "command": "a", "timeout": timeout}],
            "mcpServers": {name: {"command": "a", "toolTimeoutMs": timeout}},
        })))
    });
    assert_eq!((old.len(), &old), (2, &new));
}
