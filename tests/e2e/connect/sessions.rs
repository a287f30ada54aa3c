//! A server is in the session that its agent last gave to a hook.

use serde_json::json;

use crate::support::{Scratch, Server, run};

fn hook(scratch: &Scratch, session: &str) {
    let line =
        format!("'{}' hook SessionStart --agent claude; true", env!("CARGO_BIN_EXE_plugpen"));
    let payload = json!({"session_id": session, "source": "startup"});
    run(scratch.program("/bin/sh").args(["-c", &line]), payload.to_string()).succeeds();
}

fn has_echo(server: &mut Server) -> bool {
    server.tools().iter().any(|tool| tool["name"] == "basics_echo")
}

#[test]
fn a_server_follows_its_agent_from_one_session_to_the_next() {
    let scratch = Scratch::with("basics");
    scratch.run(&["disable", "basics", "--scope", "session", "--session", "second"]).succeeds();
    let mut server = scratch.serve();
    let mut pinned = Server::start(&mut scratch.command(&["serve", "--session", "mine"]));
    pinned.initialize("2025-11-25");

    hook(&scratch, "first");
    server.call("basics_echo", json!({"text": "a"})).text();
    assert_eq!(scratch.run(&["audit", "--json"]).json()["session"], "first");
    hook(&scratch, "second");
    assert!(!has_echo(&mut server) && has_echo(&mut pinned));
    hook(&scratch, "third");
    assert!(has_echo(&mut server));
}
