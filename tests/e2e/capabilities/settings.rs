//! Settings, from the `settings` command to the guest.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::files_holding;
use super::network::Net;
use crate::support::site::Site;
use crate::support::{assert_has, run};

/// The manifest's `settings`.
pub fn schema(properties: Value, required: &[&str]) -> Value {
    json!({"schema": {"type": "object", "properties": properties, "required": required}})
}

pub fn secret_setting() -> Value {
    json!({"type": "string", "secret": true})
}

fn with_revealed_token() -> Net {
    Net::patched(json!({
        "settings": schema(json!({"token": secret_setting()}), &["token"]),
        "permissions": {"secrets": {"token": "reveal"}},
    }))
}

#[test]
fn values_have_their_types_and_defaults_and_hold_from_the_next_call() {
    let properties = json!({
        "title": {"type": "string"},
        "loud": {"type": "boolean", "default": false},
        "size": {"type": "number", "integer": true, "minimum": -5, "maximum": 9, "default": 3},
        "order": {"type": "string", "enum": ["newest", "oldest"]},
    });
    let mut net = Net::patched(json!({"settings": schema(properties, &[])}));
    assert_eq!(net.surroundings()["settings"], json!({"loud": false, "size": 3}));
    for (key, value) in [("title", "42"), ("loud", "true"), ("size", "-2"), ("order", "oldest")] {
        net.set(key, value);
    }
    let misfits = [("loud", "maybe"), ("size", "10"), ("size", "1.5"), ("order", "random")];
    for (key, value) in misfits {
        net.scratch.run(&["settings", "net", "set", key, value]).fails().says(key);
    }
    net.scratch.run(&["settings", "net", "set", "titel", "x"]).fails().says("title");
    let saved = json!({"title": "42", "loud": true, "size": -2, "order": "oldest"});
    assert_eq!(net.surroundings()["settings"], saved);
    net.scratch.run(&["settings", "net"]).succeeds().says("size = -2");
    net.scratch.run(&["settings", "net", "unset", "size"]).succeeds();
    assert_eq!(net.surroundings()["settings"]["size"], 3);
}

#[test]
fn a_missing_required_setting_names_the_command() {
    let properties = json!({"project": {"type": "string"}, "token": secret_setting()});
    let mut net = Net::patched(json!({
        "settings": schema(properties, &["project", "token"]),
        "permissions": {"secrets": {"token": "reveal"}},
    }));
    let failure = net.scratch.call("net", "surroundings", json!({})).fails();
    failure.says("plugpen settings net set project").says("plugpen settings net set token -");
    net.set("project", "pen");
    assert_has(&net.call("surroundings", json!({})).error(), "plugpen settings net set token");
    run(&mut net.scratch.command(&["settings", "net", "set", "token", "-"]), "typed\n").succeeds();
    assert_eq!(net.surroundings()["settings"], json!({"project": "pen", "token": "typed"}));
}

#[test]
fn an_origin_comes_from_the_saved_value_and_never_from_the_default() {
    let (default, saved) = (Site::new(), Site::new());
    let mut net = Net::patched(json!({
        "settings": schema(json!({"baseUrl": {"type": "string", "default": default.origin}}), &[]),
        "permissions": {"network": [{"setting": "baseUrl"}]},
    }));
    net.is_refused(&default.origin, &default.origin);
    net.scratch.run(&["settings", "net", "set", "baseUrl", "no url"]).fails().says("https://");
    net.set("baseUrl", &saved.url("/api/v1"));
    net.reaches(&saved.origin);
    net.is_refused(&default.origin, &default.origin);
    net.scratch.run(&["settings", "net", "unset", "baseUrl"]).succeeds();
    net.is_refused(&saved.origin, &saved.origin);
    assert_eq!(default.connections(), 0);
}

#[test]
fn a_secret_is_never_printed_and_is_kept_in_one_owner_only_file() {
    let net = with_revealed_token();
    let commands: [&[&str]; 4] = [
        &["settings", "net", "set", "token", "Zq7Marker"],
        &["settings", "net"],
        &["info", "net"],
        &["list"],
    ];
    for command in commands {
        net.scratch.run(command).succeeds().never_says("Zq7Marker");
        net.scratch.run(&[&["--json"], command].concat()).succeeds().never_says("Zq7Marker");
    }
    net.scratch.run(&["settings", "net", "set", "token", "Zq7"]).fails().never_says("Zq7");
    net.scratch.run(&["settings", "net", "set", "Zq7Marker", "token"]).fails().never_says("Zq7");

    let [store] = files_holding(&net.scratch.root, "Zq7Marker").try_into().unwrap();
    for path in [&*store, store.parent().unwrap()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    net.scratch.run(&["settings", "net", "unset", "token"]).succeeds();
    assert!(files_holding(&net.scratch.root, "Zq7Marker").is_empty());
}

#[test]
fn a_secret_can_come_from_a_variable_and_is_then_not_stored() {
    let mut net = with_revealed_token();
    let mut naming =
        net.scratch.command(&["settings", "net", "set", "token", "--env", "API_TOKEN"]);
    run(naming.env("API_TOKEN", "Zq7Marker"), "").succeeds().never_says("Zq7Marker");
    assert_has(&net.call("surroundings", json!({})).error(), "API_TOKEN");
    net.serve_with(&[("API_TOKEN", "Zq7Marker")]);
    let expected = json!({"settings": {"token": "Zq7Marker"}, "environment": [], "arguments": []});
    assert_eq!(net.surroundings(), expected);
    assert_eq!(
        net.call("spill", json!({"fail": false})).0["content"][0]["text"],
        "returned *********"
    );
    assert!(files_holding(&net.scratch.root, "Zq7Marker").is_empty());
}
