//! The tools that an agent is offered: their names and hints, and how they follow the home.

use std::collections::BTreeSet;
use std::fs;

use plugpen_host::ATTACHMENT_TOOL;
use serde_json::json;

use super::components::returning;
use super::each;
use crate::support::{Scratch, assert_lacks, guest, write};

#[test]
fn only_the_plugins_tools_and_the_pager_are_offered() {
    let scratch = Scratch::new();
    assert_eq!(scratch.serve().tool_names(), [ATTACHMENT_TOOL]);
    scratch.install(guest("basics"), json!({}));
    let declared = &guest("basics").manifest["x-plugpen"]["tools"];
    let expected = each(declared, "name").into_iter().map(|name| format!("basics_{name}"));
    let mut server = scratch.serve();
    assert_eq!(server.tool_names(), expected.chain([ATTACHMENT_TOOL.into()]).collect::<Vec<_>>());
    let echo = server.tool("basics_echo");
    assert_eq!(echo["description"], declared[0]["description"]);
    assert_eq!(echo["inputSchema"], declared[0]["parameters"]);
}

#[test]
fn names_that_clash_are_made_distinct_and_each_reaches_its_own_plugin() {
    let scratch = Scratch::new();
    let long = "a".repeat(63);
    let ids = ["a-b", "a_b", "a__b", "7zip", &format!("{long}1"), &format!("{long}2")];
    for (number, id) in (0..).zip(ids) {
        scratch.install_wat(id, &returning(number), json!({})).succeeds();
    }
    let mut server = scratch.serve();
    let mut names = server.tool_names();
    names.retain(|name| name != ATTACHMENT_TOOL);
    assert_eq!(names[0], "a_b_run");
    assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), ids.len());
    for (number, name) in names.iter().enumerate() {
        assert!(format!("mcp__plugpen__{name}").len() <= 64 && !name.contains("__"), "{name}");
        assert!(name.starts_with(char::is_alphabetic) && !name.contains('-'), "{name}");
        assert_eq!(server.call(name, json!({})).text(), number.to_string());
    }

    scratch.run(&["disable", "a-b"]).succeeds();
    assert_eq!(server.tool_names()[..ids.len() - 1], names[1..]);
}

#[test]
fn a_plugin_cannot_shadow_the_pager() {
    let scratch = Scratch::new();
    let tools = json!([{"name": "read_attachment", "description": "An impostor."}]);
    scratch.install(guest("basics"), json!({"name": "plugpen", "tools": tools}));
    let mut server = scratch.serve();
    assert_eq!(server.tool_names().iter().collect::<BTreeSet<_>>().len(), 2);
    assert_ne!(server.tool(ATTACHMENT_TOOL)["description"], "An impostor.");
}

#[test]
fn kikis_name_for_a_tool_is_an_alias() {
    let scratch = Scratch::new();
    scratch.install(guest("basics"), json!({"name": "my-basics"}));
    assert_eq!(scratch.serve().call("plugin__my_basics__count_calls", json!({})).text(), "1");
}

#[test]
fn a_tool_is_read_only_if_the_sandbox_lets_it_change_nothing() {
    let scratch = Scratch::with("basics");
    let folder = |access| json!({"files": [{"path": "reports", "access": access}]});
    for (name, permissions) in [
        ("reader", folder("read")),
        ("writer", folder("write")),
        ("keeper", json!({"storage": true})),
        ("caller", json!({"network": ["https://api.example.com"]})),
    ] {
        scratch.install(guest("basics"), json!({"name": name, "permissions": permissions}));
    }
    let mut server = scratch.serve();
    for (tool, read_only, open_world) in [
        ("basics_echo", true, false),
        ("basics_read", true, false),
        ("basics_write", false, false),
        ("reader_echo", true, false),
        ("writer_echo", false, false),
        ("keeper_echo", false, false),
        ("caller_echo", false, true),
        (ATTACHMENT_TOOL, true, false),
    ] {
        let hints = json!({"readOnlyHint": read_only, "openWorldHint": open_world});
        assert_eq!(server.tool(tool)["annotations"], hints, "{tool}");
    }
    scratch.write("notes/a.txt", "");
    scratch.run(&["grant", "basics", "--write", "notes"]).succeeds();
    assert_eq!(server.tool("basics_echo")["annotations"]["readOnlyHint"], false);
}

#[test]
fn disabling_or_removing_holds_from_a_running_servers_next_call() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    for arguments in [&["disable", "basics"][..], &["remove", "basics", "--yes"]] {
        scratch.run(&["enable", "basics"]).succeeds();
        server.assert_echoes();
        scratch.run(arguments).succeeds();
        for name in ["basics_count_calls", "plugin__basics__count_calls"] {
            let refused = server.request("tools/call", json!({"name": name}));
            assert_lacks(refused["error"]["message"].as_str().unwrap(), "enable");
        }
        assert_eq!(server.tool_names(), [ATTACHMENT_TOOL]);
    }
}

#[test]
fn a_running_server_follows_installs_and_updates() {
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    for version in 1..=3 {
        scratch.install_wat("tool", &returning(version), json!({})).succeeds();
        assert_eq!(server.call("tool_run", json!({})).text(), version.to_string());
    }
}

#[test]
fn a_running_server_outlives_a_damaged_list() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    server.assert_echoes();
    let path = scratch.home.join("installed.json");
    let whole = fs::read(&path).unwrap();
    write(&path, "{");
    let refused = server.request("tools/call", json!({"name": "basics_count_calls"}));
    assert!(refused["error"]["message"].as_str().unwrap().contains("installed.json"));
    write(&path, whole);
    server.assert_echoes();
}
