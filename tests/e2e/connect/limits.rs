//! `serve --agent` applies an agent's tool limits.

use serde_json::json;

use crate::support::{Scratch, Server};

fn serve_as(limits: &str) -> (Scratch, Server) {
    let scratch = Scratch::with("basics");
    let agent = format!("---\ndescription: Careful\n{limits}\n---\nTake care.");
    let files = [("agents/careful.md", &*agent), ("skills/brew/SKILL.md", "Steep it.")];
    scratch.install_files("tea", &files, &[]);
    let mut server = Server::start(&mut scratch.command(&["serve", "--agent", "careful"]));
    server.initialize("2025-11-25");
    (scratch, server)
}

#[track_caller]
fn is_refused(server: &mut Server, name: &str) {
    assert!(server.tools().iter().all(|tool| tool["name"] != name));
    let answer = server.request("tools/call", json!({"name": name, "arguments": {"text": "a"}}));
    assert!(answer["error"]["message"].as_str().unwrap().contains("may not use"), "{answer}");
}

#[test]
fn only_the_tools_on_its_list_are_served() {
    let (scratch, mut server) = serve_as("tools: Read, plugin__basics__echo");
    let names: Vec<_> = server.tools().into_iter().map(|mut tool| tool["name"].take()).collect();
    assert_eq!(names, ["basics_echo", "plugpen_read_attachment"]);
    assert_eq!(server.call("basics_echo", json!({"text": "a"})).text(), "a");
    is_refused(&mut server, "plugpen_skill");
    scratch.run(&["serve", "--agent", "nobody"]).fails().says("nobody");
}

#[test]
fn a_disallowed_tool_cannot_be_called_by_any_of_its_names() {
    let (_scratch, mut server) = serve_as("disallowedTools: mcp__plugpen__basics_*");
    is_refused(&mut server, "basics_echo");
    is_refused(&mut server, "plugin__basics__echo");
    assert!(server.call("plugpen_skill", json!({"name": "brew"})).text().contains("Steep it."));
}
