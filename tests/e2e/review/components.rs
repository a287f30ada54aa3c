//! Imports against permissions, and permissions that are dangerous together.

use serde_json::{Value, json};

use super::{findings, report, report_on, rules};
use crate::support::{Scratch, assert_has, guest, write};

fn review(name: &str, patch: Value) -> Value {
    let scratch = Scratch::new();
    report(&scratch, &scratch.package(guest(name), patch))
}

fn asking(name: &str, permissions: Value) -> Value {
    review(
        name,
        json!({"permissions": permissions, "settings": {"schema": {"type": "object", "properties": {}}}}),
    )
}

#[track_caller]
fn message<'a>(report: &'a Value, rule: &str) -> &'a str {
    let found = findings(report, rule);
    found.first().unwrap_or_else(|| panic!("no {rule} in {:#}", report["findings"]))["message"]
        .as_str()
        .unwrap()
}

fn of_wat(text: &str, permissions: Value) -> Value {
    let scratch = Scratch::new();
    let extension = json!({"component": "a.wasm", "permissions": permissions});
    let manifest = json!({"name": "made", "x-plugpen": extension}).to_string();
    let package = scratch.files("made", &[("kimi.plugin.json", &manifest)]);
    write(package.join("a.wasm"), wat::parse_str(text).unwrap());
    report(&scratch, &package)
}

#[test]
fn a_permission_that_nothing_imports_is_found() {
    let network = json!({"network": ["https://api.example.com"]});
    assert_has(message(&asking("plain", network.clone()), "unused-permission"), "api.example.com");
    assert!(findings(&asking("net", network), "unused-permission").is_empty());

    let files = json!({"files": [{"path": "docs", "access": "write"}], "storage": true});
    assert_eq!(findings(&of_wat("(component)", files.clone()), "unused-permission").len(), 2);
    assert!(findings(&asking("files", files), "unused-permission").is_empty());
}

#[test]
fn an_import_with_no_permission_is_information() {
    let without = asking("net", json!({}));
    assert_has(message(&without, "import-without-permission"), "wasi:http");
    assert_eq!(rules(&without, "medium"), [""; 0]);
    assert_has(&without["imports"].to_string(), "wasi:http/outgoing-handler@0.2");
    let with = asking("net", json!({"network": ["https://api.example.com"]}));
    assert!(!with["findings"].to_string().contains("wasi:http"));
}

#[test]
fn websockets_and_messages_are_held_against_their_permissions() {
    let without = asking("relay", json!({}))["findings"].to_string();
    assert_has(&without, "imports WebSockets");
    assert_has(&without, "imports plugpen:plugin/messages");
    let both = json!({"network": ["https://api.example.com"], "messages": true});
    let with = asking("relay", both.clone());
    assert!(findings(&with, "unused-permission").is_empty());
    assert!(!with["findings"].to_string().contains("every connection is refused"));
    assert!(!with["findings"].to_string().contains("plugin/messages"));
    assert_has(message(&asking("net", both), "unused-permission"), "to send messages");
}

#[test]
fn reading_files_and_sending_messages_are_dangerous_together() {
    let files = json!([{"path": ".", "access": "read"}]);
    let both = asking("relay", json!({"files": files, "messages": true}));
    assert_has(message(&both, "reads-and-sends"), "chats");
    for alone in [json!({"files": files}), json!({"messages": true})] {
        assert!(findings(&asking("relay", alone), "reads-and-sends").is_empty());
    }
}

#[test]
fn an_import_that_is_passed_on_whole_counts_as_used() {
    let import = r#"(import "wasi:http/outgoing-handler@0.2.0" (instance $http))"#;
    let inner = r#"(component $inner (import "net" (instance)))
        (instance (instantiate $inner (with "net" (instance $http))))"#;
    let network = json!({"network": ["https://api.example.com"]});
    assert_eq!(
        rules(&of_wat(&format!("(component {import} {inner})"), network.clone()), "medium"),
        [""; 0]
    );
    assert_eq!(
        rules(&of_wat(&format!("(component {import})"), network), "medium"),
        ["unused-permission"]
    );
}

#[test]
fn an_import_that_the_host_lacks_is_named() {
    let report = of_wat(r#"(component (import "run-shell" (func)))"#, json!({}));
    assert_has(message(&report, "unknown-import"), "run-shell");
}

#[test]
fn reading_and_sending_are_dangerous_only_together() {
    let (files, network) =
        (json!([{"path": ".", "access": "read"}]), json!(["https://a.example.com"]));
    let both = asking("net", json!({"files": files, "network": network}));
    assert_has(message(&both, "reads-and-sends"), "the whole workspace");
    assert_has(message(&both, "reads-and-sends"), "https://a.example.com");
    assert!(findings(&both, "reads-and-sends")[0]["line"].as_u64() > Some(1));
    assert!(findings(&asking("net", json!({"files": files})), "reads-and-sends").is_empty());
    let one = review("plain", json!({"permissions": {"network": network}}));
    assert!(findings(&one, "reads-and-sends").is_empty());
}

#[test]
fn a_hook_with_network_and_a_revealed_secret_are_found() {
    let permissions = json!({"network": ["https://a.example.com"], "secrets": {"token": "reveal"}});
    let report = review("hooked", json!({"permissions": permissions}));
    assert_has(message(&report, "sees-and-sends"), "every prompt");
    assert_has(message(&report, "revealed-secret"), "token");
    assert_eq!(rules(&report, "high"), [""; 0]);
    assert!(findings(&review("hooked", json!({})), "sees-and-sends").is_empty());
}

#[test]
fn origins_that_reach_further_than_they_seem_are_found() {
    for (origin, expected) in [
        ("https://*.github.io", &["shared-hosting-wildcard"][..]),
        ("https://*.amazonaws.com", &["shared-hosting-wildcard"]),
        ("http://127.0.0.1:8080", &["local-origin"]),
        ("http://api.example.com", &["unencrypted-origin"]),
        ("https://*.example.com", &[]),
        ("https://ours.github.io", &[]),
    ] {
        let report = asking("plain", json!({"network": [origin]}));
        assert_eq!(
            rules(&report, "medium"),
            [expected, &["unused-permission"]].concat(),
            "{origin}"
        );
    }
}

#[test]
fn a_variable_for_a_remote_server_is_found() {
    let with = |server: Value| {
        let manifest = json!({"name": "remote", "mcpServers": {"api": server}});
        report_on(&[("kimi.plugin.json", &manifest.to_string())])
    };
    let url = "https://mcp.example.com/mcp";
    assert_has(
        message(&with(json!({"url": url, "bearerTokenEnvVar": "AWS_KEY"})), "sent-variable"),
        "AWS_KEY",
    );
    assert_eq!(with(json!({"url": url}))["findings"], json!([]));
}

#[test]
fn the_users_own_grants_count_for_an_installed_plugin() {
    let scratch = Scratch::new();
    scratch.install(
        guest("plain"),
        json!({"permissions": {"files": [{"path": "docs", "access": "read"}]}}),
    );
    scratch.run(&["review", "plain"]).succeeds().never_says("reads-and-sends");
    scratch.run(&["grant", "plain", "--origin", "https://a.example.com"]).succeeds();
    scratch
        .run(&["review", "plain"])
        .succeeds()
        .says("reads-and-sends")
        .says("may contact https://a.example.com");
    scratch.run(&["revoke", "plain", "--origin", "https://a.example.com"]).succeeds();
    scratch.run(&["review", "plain"]).succeeds().never_says("reads-and-sends");
}

#[test]
fn a_bare_component_is_listed_and_a_broken_one_is_a_finding() {
    let scratch = Scratch::new();
    let bytes = &guest("plain").component;
    let whole = report(&scratch, &scratch.write("tool.wasm", bytes));
    assert_eq!(
        (&whole["access"], &whole["contributions"][0]["kind"]),
        (&json!("sandboxed"), &json!("tool"))
    );
    assert_eq!(whole["executables"][0]["startedBy"], "plugin");
    assert!(findings(&whole, "not-reviewed").is_empty());
    assert!(!scratch.home.join("cache").exists(), "nothing is compiled");
    for broken in [&bytes[..bytes.len() / 2], b"\0asm\x01\0\0\0", b"text"] {
        assert_eq!(
            findings(&report(&scratch, &scratch.write("tool.wasm", broken)), "not-reviewed").len(),
            1
        );
    }
}
