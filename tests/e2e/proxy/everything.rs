//! The reference server, `@modelcontextprotocol/server-everything`, over each transport.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use super::*;
use crate::support::{assert_has, repository};

/// It would listen on every interface. This gives it a free port on loopback, and prints that.
const ON_LOOPBACK: &str = "
const { prototype } = require('node:net').Server;
const listen = prototype.listen;
prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => console.log(`port ${this.address().port}`));
};";

struct Listening(Child);

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn program() -> PathBuf {
    let package = "target/node/node_modules/@modelcontextprotocol/server-everything";
    repository().join(package).join("dist/index.js")
}

fn path() -> String {
    std::env::var("PATH").unwrap()
}

fn listen(scratch: &Scratch, transport: &str) -> (Listening, String) {
    let mut node = scratch.program("node");
    node.env("PATH", path()).arg("--require").arg(scratch.write("loopback.cjs", ON_LOOPBACK));
    node.arg(program()).arg(transport).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = Listening(node.spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = lines.find_map(|line| Some(line.strip_prefix("port ")?.to_owned())).unwrap();
    std::thread::spawn(move || lines.count());
    (server, format!("http://127.0.0.1:{port}"))
}

fn exercise(scratch: &Scratch, entry: Value) -> Server {
    install(scratch, "all", json!({"everything": entry}));
    let mut server = scratch.serve();
    await_tool(&mut server, "all_echo", true);
    assert_eq!(server.call("all_echo", json!({"message": "hi"})).text(), "Echo: hi");
    assert_has(&server.call("all_get_sum", json!({"a": 2, "b": 3})).text(), "is 5");
    assert_has(&server.call("all_get_sum", json!({"a": "2"})).error(), "invalid arguments");
    for (name, arguments, kind) in [
        ("all_get_tiny_image", json!({}), "image"),
        ("all_get_resource_links", json!({}), "resource_link"),
        ("all_get_resource_reference", json!({"resourceType": "Blob"}), "resource"),
    ] {
        let result = server.call(name, arguments).0;
        assert!(
            result["content"].as_array().unwrap().iter().any(|part| part["type"] == kind),
            "{result}"
        );
    }
    let weather = server.call("all_get_structured_content", json!({"location": "Chicago"})).0;
    assert!(weather["structuredContent"]["temperature"].is_number(), "{weather}");

    let long = "all_trigger_long_running_operation";
    let cancelled = server.start_call(long, json!({"duration": 100, "steps": 1000}));
    server.progress(cancelled);
    server.cancel(cancelled);
    let finished = server.start_call(long, json!({"duration": 0.2, "steps": 2}));
    assert_eq!(server.progress(finished)["progress"], 50.0);
    assert_has(&server.finish_call(finished).text(), "completed");

    assert_eq!(scratch.call("all", "echo", json!({"message": "there"})).text(), "Echo: there");
    let withheld = remembered(scratch)["withheld"].take();
    assert!(
        withheld.as_array().unwrap().iter().all(|tool| tool["name"] == "simulate-research-query"),
        "{withheld}"
    );
    server
}

#[test]
#[ignore = "needs Node and the packages that `make test-peers` installs"]
fn peer_the_reference_server_works_over_stdio() {
    let scratch = Scratch::new();
    let entry = json!({"command": "node", "args": [program(), "stdio"], "env": {"PATH": path()}});
    let mut server = exercise(&scratch, entry);
    await_tool(&mut server, "all_get_roots_list", true);
    let roots = server.call("all_get_roots_list", json!({})).text();
    assert_has(&roots, scratch.workspace.to_str().unwrap());
}

#[test]
#[ignore = "needs Node and the packages that `make test-peers` installs"]
fn peer_the_reference_server_works_over_streamable_http() {
    let scratch = Scratch::new();
    let (_node, origin) = listen(&scratch, "streamableHttp");
    exercise(&scratch, json!({"url": format!("{origin}/mcp")}));
}

#[test]
#[ignore = "needs Node and the packages that `make test-peers` installs"]
fn peer_the_reference_server_works_over_sse() {
    let scratch = Scratch::new();
    let (_node, origin) = listen(&scratch, "sse");
    exercise(&scratch, json!({"transport": "sse", "url": format!("{origin}/sse")}));
}
