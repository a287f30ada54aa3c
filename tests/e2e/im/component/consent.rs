//! An adapter and `messages` are each agreed to, and the manifest must fit the component.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::im::with;
use crate::support::{Scratch, assert_has, guest};

fn package(scratch: &Scratch, name: &str, extension: Value) -> PathBuf {
    let merged = with(guest(name).manifest["x-plugpen"].clone(), extension);
    scratch.package(guest(name), json!({"x-plugpen": merged}))
}

fn adapters(patch: Value) -> Value {
    let adapter = guest("relay").manifest["x-plugpen"]["imAdapters"][0].clone();
    json!({"imAdapters": [with(adapter, patch)]})
}

#[test]
fn the_preview_shows_an_adapter_and_it_needs_no_trust() {
    let scratch = Scratch::new();
    let folder = package(&scratch, "relay", json!({}));
    scratch.install_from(&folder, &[]).exits(3).says("adapter `line`").never_says("--trust");
    scratch.install_from(&folder, &["--allow"]).succeeds();
    let info = scratch.info("relay");
    assert_eq!(info["access"], "sandboxed");
    assert_has(&info["permissions"].to_string(), "bring in and send out chat messages");
    scratch.run(&["info", "relay"]).says("IM adapters");
}

#[test]
fn an_update_with_more_waits_and_one_with_less_does_not() {
    let (scratch, outward) = (Scratch::new(), adapters(json!({"inbound": false})));
    let update = |extension| scratch.install_from(&package(&scratch, "relay", extension), &[]);
    scratch.install_from(&package(&scratch, "relay", json!({})), &["--allow"]).succeeds();
    update(outward.clone()).succeeds();
    update(json!({})).exits(3).says("bring in");
    update(adapters(json!({"inbound": false, "id": "other"}))).exits(3).says("adapter `other`");
    let sending = with(outward, json!({"permissions": {"messages": true}}));
    update(sending).exits(3).says("send messages to the chats");
}

#[test]
fn a_listed_adapter_must_be_exported() {
    let scratch = Scratch::new();
    let folder = package(&scratch, "net", adapters(json!({})));
    scratch.install_from(&folder, &["--allow"]).fails().says("exports no imAdapters");
    let folder = package(&scratch, "relay", json!({"imAdapters": []}));
    scratch.install_from(&folder, &["--allow"]).succeeds().says("lists none of the component's");
}
