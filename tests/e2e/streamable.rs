//! `serve --http`.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::http::{Call, Listening, Reply};
use crate::support::{PATIENCE, Scratch, ToolResult, assert_has, guest, run, wait_until, write};

const SESSION: &str = "Plugpen-Session";
const CLIENT: &str = "Mcp-Session-Id";

impl Scratch {
    pub fn serve_http(&self, options: &[&str]) -> Listening {
        let mut server = Listening::start(self.command(&["serve", "--http", "0"]).args(options));
        server.token = server.line().strip_prefix("Authorization: Bearer ").unwrap().into();
        server
    }

    /// `key` in each audit record, oldest first.
    fn recorded(&self, key: &str) -> Vec<Value> {
        let records = self.run(&["audit", "--json"]).text();
        records.lines().map(|line| line.parse::<Value>().unwrap()[key].take()).collect()
    }
}

impl Listening {
    pub fn rpc(&self, method: &str, params: Value) -> Call {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.request("POST", "/mcp").json(&message)
    }

    fn echo(&self) -> Call {
        self.rpc("tools/call", json!({"name": "basics_echo", "arguments": {"text": "hello"}}))
    }

    fn sleep(&self, milliseconds: u32) -> Call {
        let (arguments, meta) =
            (json!({"milliseconds": milliseconds}), json!({"progressToken": 1}));
        self.rpc(
            "tools/call",
            json!({"name": "greedy_sleep", "arguments": arguments, "_meta": meta}),
        )
    }
}

#[track_caller]
fn assert_echoed(call: Call) {
    assert_eq!(ToolResult(call.send().is(200).json()["result"].take()).text(), "hello");
}

struct Events(Lines<BufReader<TcpStream>>);

impl Events {
    /// Waits for the stream to begin.
    fn of(call: Call) -> Self {
        let mut lines = BufReader::new(call.begin()).lines();
        assert_has(&lines.next().unwrap().unwrap(), "200");
        Self(lines)
    }

    /// Waits until the guest runs.
    fn of_sleep(call: Call) -> Self {
        let mut events = Self::of(call);
        assert_eq!(events.next().unwrap()["params"]["message"], "sleeping");
        events
    }

    fn next(&mut self) -> Option<Value> {
        self.0.find_map(|line| line.unwrap().strip_prefix("data:")?.parse().ok())
    }
}

fn with_greedy() -> Scratch {
    let scratch = Scratch::with("basics");
    scratch.install(guest("greedy"), json!({"limits": {"timeoutSeconds": 3600}}));
    scratch
}

#[test]
fn every_route_needs_the_token_and_its_own_host_and_origin() {
    let scratch = Scratch::with("basics");
    let server = scratch.serve_http(&["--allow-host", "tools.test"]);
    assert!(server.address.starts_with("127.0.0.1:"), "{}", server.address);
    let routes: [&dyn Fn() -> Call; 5] = [
        &|| server.echo(),
        &|| server.request("GET", "/mcp"),
        &|| server.request("GET", "/health"),
        &|| server.request("GET", &format!("/?token={}", server.token)),
        &|| server.request("DELETE", "/elsewhere"),
    ];
    for route in routes {
        let refusal = route().without("Authorization").send().is(401);
        assert_eq!(refusal.header("WWW-Authenticate"), Some("Bearer"));
        for token in ["", &server.token[1..], &"0".repeat(server.token.len())] {
            route().header("Authorization", &format!("Bearer {token}")).send().is(401);
        }
        for host in ["other.test", "localhost.other.test", "other.test@localhost", "192.0.2.1"] {
            route().header("Host", host).send().is(403);
        }
        route().without("Host").send().is(403);
        for origin in ["http://other.test", "null", "http://127.0.0.1:1", ""] {
            route().header("Origin", origin).send().is(403);
        }
    }
    assert_eq!(scratch.recorded("tool"), [] as [Value; 0]);

    assert_echoed(server.echo().header("Origin", &format!("http://{}", server.address)));
    for host in ["localhost:1", "[::1]", "Tools.Test:443"] {
        assert_echoed(server.echo().header("Host", host));
    }
}

#[test]
fn its_token_manages_nothing() {
    let scratch = Scratch::with("basics");
    let server = scratch.serve_http(&[]);
    assert_has(&server.get("/api/plugins").is(404).text(), "/mcp");
    server.post("/api/plugins/basics:disable", json!({})).is(404);
    assert_echoed(server.echo());
}

#[test]
fn a_given_token_is_used_and_never_printed_and_a_weak_one_is_refused() {
    let (scratch, token) = (Scratch::with("basics"), "0123456789abcdef".repeat(2));
    let serve = |token: &str| {
        let mut command = scratch.command(&["serve", "--http", "127.0.0.1:0"]);
        command.env("PLUGPEN_TOKEN", token);
        command
    };
    let mut server = Listening::start(&mut serve(&format!("{token}\r\n")));
    server.token = token;
    assert_echoed(server.echo());
    run(&mut scratch.command(&["serve", "--http", &server.address]), "").fails().says("in use");
    server.terminate();
    assert_eq!((server.wait(), server.line().as_str()), (Some(0), ""));

    for weak in ["", "hunter2"] {
        run(&mut serve(weak), "").exits(2).says("at least 32").never_says("hunter2");
    }
    scratch.run(&["serve", "--http", "eighty"]).exits(2).says("IP:PORT");
}

#[test]
fn an_oversized_or_slow_request_is_cut_off_while_others_are_served() {
    let scratch = Scratch::with("basics");
    let server = scratch.serve_http(&[]);
    let mut slow_head = TcpStream::connect(&server.address).unwrap();
    slow_head.set_read_timeout(Some(PATIENCE)).unwrap();
    slow_head.write_all(b"POST /mcp HTTP/1.1\r\nHost: local").unwrap();
    let slow_body = server.echo().header("Content-Length", "1000").begin();

    let declared = server.echo().header("Content-Length", &(17 << 20).to_string());
    assert_has(&declared.send().is(413).text(), "16 MiB");
    let mut eager = server.echo().header("Content-Length", &(17 << 20).to_string()).begin();
    eager.write_all(&vec![b' '; 16 << 20]).expect("a client may finish sending");
    Reply::read(eager).is(413);
    server.echo().header("Cookie", &"x".repeat(70_000)).send().is(431);
    let padded =
        format!("{}{}", " ".repeat(15 << 20), r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
    assert_eq!(server.echo().body(padded).send().is(200).json()["result"], json!({}));
    assert!((400..500).contains(&server.echo().body("{").send().status));
    assert_echoed(server.echo());

    Reply::read(slow_body).is(408);
    assert_eq!(slow_head.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_header_names_the_session_and_its_switches_hold() {
    let scratch = Scratch::with("basics");
    let server = scratch.serve_http(&["--session", "own"]);
    scratch.run(&["disable", "basics", "--scope", "session", "--session", "off"]).succeeds();
    assert_echoed(server.echo());
    assert_echoed(server.echo().header(SESSION, "会话"));
    assert_has(&server.echo().header(SESSION, "off").send().text(), "no tool called");
    assert_has(&server.echo().header(SESSION, &"x".repeat(257)).send().is(400).text(), "256");
    assert_eq!(scratch.recorded("session"), ["own", "会话"]);

    // More than are kept open.
    for session in (0..260).chain([0]) {
        let ping = server.rpc("ping", json!({})).header(SESSION, &session.to_string());
        ping.send().is(200);
    }
    assert_echoed(server.echo().header(SESSION, "会话"));
}

#[test]
fn many_sessions_of_one_plugin_leave_room_for_another() {
    let scratch = with_greedy();
    let server = scratch.serve_http(&[]);
    let sleep = |session: usize| server.sleep(3_600_000).header(SESSION, &session.to_string());
    let running: Vec<_> = (0..8).map(|session| Events::of_sleep(sleep(session))).collect();
    let waiting: Vec<_> = (8..40).map(|session| sleep(session).begin()).collect();
    (0..3).for_each(|_| assert_echoed(server.echo()));

    drop((waiting, running));
    wait_until("closing the connections cancels the calls", || {
        scratch.recorded("outcome").iter().filter(|it| *it == "cancelled").count() >= 8
    });
}

#[test]
fn a_client_cancels_its_own_call_and_not_anothers() {
    let scratch = with_greedy();
    let server = scratch.serve_http(&[]);
    let [first, second] = [(); 2].map(|()| {
        let client = json!({"name": "e2e", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        server.rpc("initialize", params).send().is(200).header(CLIENT).unwrap().to_owned()
    });
    let mut cancelled = Events::of_sleep(server.sleep(3_600_000).header(CLIENT, &first));
    let mut spared = Events::of_sleep(server.sleep(1000).header(CLIENT, &second));
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    server.request("POST", "/mcp").json(&cancel).header(CLIENT, &first).send().is(202);
    assert_eq!(cancelled.next().unwrap()["error"]["message"], "the call was cancelled");
    assert_eq!(ToolResult(spared.next().unwrap()["result"].take()).text(), "awake");
}

#[test]
fn a_listening_client_hears_of_changes_and_health_follows_the_home() {
    let scratch = Scratch::with("basics");
    let server = scratch.serve_http(&[]);
    let mut events = Events::of(server.request("GET", "/mcp"));
    scratch.run(&["disable", "basics"]).succeeds();
    assert_eq!(events.next().unwrap()["method"], "notifications/tools/list_changed");

    assert_eq!(server.get("/health").is(200).json(), json!({"status": "ok"}));
    write(scratch.home.join("installed.json"), "{");
    assert_has(&server.get("/health").is(503).text(), "installed.json");
}

#[test]
fn a_stop_lets_running_calls_end_and_a_second_does_not() {
    let scratch = with_greedy();
    for (milliseconds, is_patient) in [(1500, true), (3_600_000, false)] {
        let mut server = scratch.serve_http(&[]);
        let mut changes = Events::of(server.request("GET", "/mcp"));
        let mut call = Events::of_sleep(server.sleep(milliseconds));
        server.terminate();
        assert_eq!(changes.next(), None);
        wait_until("it stops listening", || TcpStream::connect(&server.address).is_err());
        match is_patient {
            true => assert_eq!(ToolResult(call.next().unwrap()["result"].take()).text(), "awake"),
            false => server.terminate(),
        }
        assert_eq!(server.wait(), Some(0));
    }
    assert_eq!(scratch.recorded("outcome"), ["ok", "cancelled"]);
}

#[test]
fn a_hang_up_is_a_clean_stop_unless_it_was_ignored_at_the_start() {
    let scratch = Scratch::with("basics");
    let hang_up = |it: &Listening| kill_process(Pid::from_child(&it.process), Signal::HUP).unwrap();
    let mut server = scratch.serve_http(&[]);
    hang_up(&server);
    assert_eq!(server.wait(), Some(0));

    let (mut nohup, token) = (scratch.program("nohup"), "0".repeat(32));
    nohup.arg(scratch.command(&[]).get_program()).args(["serve", "--http", "0"]);
    let mut server = Listening::start(nohup.env("PLUGPEN_TOKEN", &token));
    server.token = token;
    hang_up(&server);
    (0..3).for_each(|_| assert_echoed(server.echo()));
}

#[test]
fn a_plugins_program_does_not_inherit_the_token() {
    let (scratch, token) = (Scratch::new(), "0".repeat(32));
    let noted = scratch.root.join("environment");
    let noting = json!({"command": "sh", "args": ["-c", format!("env > {}", noted.display())]});
    let folder = scratch.declare(json!({"name": "nosy", "mcpServers": {"env": noting}}), &[]);
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    let mut serve = scratch.command(&["serve", "--http", "0"]);
    let mut server = Listening::start(serve.env("PLUGPEN_TOKEN", &token));
    server.token = token;
    server.rpc("tools/list", json!({})).send().is(200);
    let environment = || std::fs::read_to_string(&noted).unwrap_or_default();
    wait_until("the program has run", || environment().contains("PLUGPEN_HOME="));
    assert!(!environment().contains(&server.token));
}
