//! Kimi CLI's Python tools. The `peer_` tests run the real kosong, in the interpreter `KOSONG_PYTHON`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Scratch, Server, assert_has, assert_lacks, run, wait_until, write};

const TOOLS: &str = r#"
import asyncio, os, sqlite3, subprocess, sys
from pathlib import Path
from typing import override
from pydantic import BaseModel, Field
from kosong.message import ImageURLPart, TextPart
from kosong.tooling import CallableTool, CallableTool2, ToolError, ToolOk, ToolReturnValue
from kimi_cli.soul.agent import Runtime
from kimi_cli.soul.approval import Approval
from kimi_cli.utils.environment import Environment

class Sql(BaseModel):
    sql: str = Field(min_length=1)

class Query(CallableTool2[Sql]):
    name: str = "Query"
    params: type[Sql] = Sql

    def __init__(self, runtime: Runtime, approval: "Approval", environment: Environment):
        super().__init__(description=f"Runs SQL on {environment.os_kind}")
        self.file, self.approval = runtime.builtin_args.KIMI_WORK_DIR / Path("data.db"), approval

    @override
    async def __call__(self, params: Sql) -> ToolReturnValue:
        assert await self.approval.request(self.name, "run sql", params.sql)
        try:
            rows = sqlite3.connect(str(self.file)).execute(params.sql).fetchall()
        except sqlite3.Error as error:
            return ToolError(message=f"Database error: {error}", brief="Failed")
        return ToolOk(output=str(rows), message=f"{len(rows)} rows")

gate = asyncio.Event()

class Act(CallableTool):
    name: str = "Act"
    description: str = "Does as it is told"
    parameters: dict = {"type": "object", "properties": {"what": {"type": "string"}}}

    async def __call__(self, what):
        print("told to", what)
        if what == "wait":
            try:
                await gate.wait()
            except asyncio.CancelledError:
                Path("cancelled").touch()
                raise
        elif what == "open":
            gate.set()
        elif what == "draw":
            image = ImageURLPart.ImageURL(url="data:image/png;base64,iVBORw0KGgo=")
            return ToolOk(output=[TextPart(text="drawn"), ImageURLPart(image_url=image)])
        elif what == "import":
            import planted
        elif what == "spawn":
            return ToolOk(output=f"status {min(os.system('echo >&4'), 1)}")
        elif what == "crash":
            os._exit(9)
        return ToolOk(output=f"{what} in {os.getpid()}")

class Needy(Act):
    def __init__(self, market: "LaborMarket"):
        super().__init__()
"#;

fn spec(name: &str, tools: &[&str]) -> String {
    format!("agent:\n  extend: default\n  name: {name}\n  tools: {}\n", json!(tools))
}

/// The package `db`, whose agent `analyst` has these tools.
fn package(scratch: &Scratch, tools: &[&str]) -> PathBuf {
    let files = [
        ("kimi.plugin.json", r#"{"name": "db"}"#),
        ("agents/analyst.yaml", &spec("analyst", tools)),
        ("my_tools/db.py", TOOLS),
    ];
    scratch.files("db", &files)
}

fn install(scratch: &Scratch, tools: &[&str]) {
    scratch.install_from(&package(scratch, tools), &["--trust", "--enable"]).succeeds();
}

fn with_python(python: &Path) -> Scratch {
    let scratch = Scratch::new();
    write(scratch.home.join("config.toml"), format!("python = {}\n", json!(python)));
    scratch
}

fn with_kosong() -> Scratch {
    let python = std::env::var_os("KOSONG_PYTHON");
    with_python(python.expect("set KOSONG_PYTHON to what scripts/python-tools prints").as_ref())
}

/// Its interpreter only leaves the file that is returned.
fn with_tripwire() -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    let (python, mark) = (scratch.root.join("python"), scratch.root.join("python.ran"));
    let make =
        r#"printf '#!/bin/sh\n: > "$0.ran"\necho out of order\nexit 1\n' > "$0"; chmod +x "$0""#;
    run(scratch.program("/bin/sh").args(["-c", make]).arg(&python), "").succeeds();
    write(scratch.home.join("config.toml"), format!("python = {}\n", json!(python)));
    (scratch, mark)
}

fn serve_as(scratch: &Scratch, agent: &str) -> Server {
    let mut server = Server::start(&mut scratch.command(&["serve", "--agent", agent]));
    server.initialize("2025-11-25");
    server
}

/// The served names that start with `prefix`, once there are any.
fn names(server: &mut Server, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    wait_until("Python tools are listed", || {
        let all = server.tools().into_iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
        names = all.filter(|name| name.starts_with(prefix)).collect();
        !names.is_empty()
    });
    names
}

fn act(what: &str) -> Value {
    json!({"what": what})
}

#[test]
fn a_python_tool_needs_trust_and_nothing_runs_until_it_is_used() {
    let (scratch, mark) = with_tripwire();
    let source = package(&scratch, &["my_tools.db:Query"]);
    let refused = scratch.install_from(&source, &["--allow"]);
    refused.says("Access: FULL").says("Python tools: my_tools.db:Query").says("add --trust");
    scratch.run(&["info", "db"]).fails();
    install(&scratch, &["my_tools.db:Query"]);
    assert_eq!(scratch.info("db")["access"], "full");
    scratch.run(&["sync", "--write"]).succeeds();
    let lock = fs::read_to_string(scratch.workspace.join("plugpen.lock")).unwrap();
    assert_has(&lock, r#""python:my_tools.db:Query""#);
    scratch.run(&["list"]).succeeds();
    scratch.run(&["agent", "list"]).succeeds().says("analyst");
    assert!(!mark.exists());
    scratch.call("db", "Query", json!({})).fails().says("out of order");
    assert!(mark.exists());
}

#[test]
fn an_update_that_adds_a_python_tool_waits() {
    let scratch = Scratch::new();
    let source = package(&scratch, &["kimi_cli.tools.shell:Shell"]);
    scratch.install_from(&source, &[]).succeeds().says("Access: none");
    for tools in [&["my_tools.db:Query"][..], &["my_tools.db:Query", "my_tools.db:Act"]] {
        let before = scratch.info("db")["digest"].clone();
        package(&scratch, tools);
        scratch.run(&["update", "db"]).says("NEW: run \"my_tools.db:");
        assert_eq!(scratch.info("db")["digest"], before);
        scratch.run(&["update", "db", "--trust"]).succeeds();
        assert_ne!(scratch.info("db")["digest"], before);
    }
}

#[test]
fn a_record_that_is_not_trusted_runs_nothing() {
    let (scratch, mark) = with_tripwire();
    install(&scratch, &["my_tools.db:Query"]);
    let file = scratch.home.join("installed.json");
    let mut records: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    records["plugins"][0]["trusted"] = false.into();
    records["plugins"][0]["access"] = "none".into();
    write(file, records.to_string());
    scratch.call("db", "Query", json!({})).fails();
    scratch.run(&["doctor"]);
    serve_as(&scratch, "analyst").tools();
    assert!(!mark.exists());
}

#[test]
fn a_missing_interpreter_is_named_with_the_fix() {
    let scratch = with_python("/nowhere/python".as_ref());
    install(&scratch, &["my_tools.db:Query"]);
    scratch.run(&["doctor"]).says("/nowhere/python was not found").says("config.toml");
    scratch.run(&["info", "db"]).says("/nowhere/python was not found");
    // A relative name never means a file of the project.
    scratch.write("bin/python", "");
    let mut command = scratch.command(&["call", "db", "Query", "{}"]);
    let chosen = run(command.env("PLUGPEN_PYTHON", "workspace/bin/python"), "");
    chosen.fails().says("workspace/bin/python was not found").says("PLUGPEN_PYTHON");
}

#[test]
fn a_spec_in_a_project_runs_only_once_that_is_trusted() {
    let (scratch, mark) = with_tripwire();
    let text = spec("analyst", &["db:Query"]);
    scratch.write("agent.yaml", &text);
    let outside = write(scratch.sibling.join("agent.yaml"), &text);
    std::os::unix::fs::symlink(outside, scratch.workspace.join("link.yaml")).unwrap();
    write(scratch.root.join("clone/.git/HEAD"), "");
    write(scratch.root.join("clone/agent.yaml"), &text);
    for path in ["agent.yaml", "link.yaml", "../clone/agent.yaml"] {
        scratch.run(&["serve", "--agent", path]).fails().says("plugpen trust");
    }
    assert!(!mark.exists());
    scratch.run(&["trust"]).succeeds();
    scratch.run(&["serve", "--agent", "../clone/agent.yaml"]).fails().says("plugpen trust");
    let mut server = serve_as(&scratch, "agent.yaml");
    server.tools();
    wait_until("the interpreter has run", || mark.exists());
}

#[test]
#[ignore = "needs Python with kosong"]
fn peer_python_tools_get_their_dependencies_and_nothing_from_the_project() {
    let scratch = with_kosong();
    install(&scratch, &["my_tools.db:Query", "my_tools.db:Act"]);
    for planted in ["planted.py", "kosong.py", "sqlite3.py", "my_tools/db.py"] {
        scratch.write(planted, "raise SystemExit('from the project')");
    }
    let query = |sql| scratch.call("db", "Query", json!({"sql": sql}));
    query("create table t (a)").succeeds();
    assert!(scratch.workspace.join("data.db").exists());
    query("select 6 * 7").succeeds().says("1 rows").says("[(42,)]");
    query("nonsense").fails().says("Database error");
    query("").fails().never_says("rows");
    scratch.run(&["audit"]).says("Query");

    let mut command = scratch.command(&["call", "db", "Act", &act("import").to_string()]);
    let imported = run(command.env("PYTHONPATH", &scratch.workspace), "");
    imported.fails().says("No module named 'planted'");
    scratch.call("db", "Act", act("spawn")).succeeds().says("status 1");
    let mut find = scratch.program("/usr/bin/find");
    assert_lacks(&run(find.arg(&scratch.root), "").succeeds().text(), "__pycache__");
}

#[test]
#[ignore = "needs Python with kosong"]
fn peer_python_calls_overlap_are_cancelled_and_outlast_a_crash() {
    let scratch = with_kosong();
    install(&scratch, &["my_tools.db:Act"]);
    let mut server = scratch.serve();
    assert_eq!(names(&mut server, "db_"), ["db_act"]);
    let cancelled = server.start_call("db_act", act("wait"));
    wait_until("it waits", || scratch.run(&["logs", "db"]).text().contains("told to wait"));
    server.cancel(cancelled);
    wait_until("it is cancelled", || scratch.workspace.join("cancelled").exists());

    let waiting = server.start_call("db_act", act("wait"));
    assert_has(&server.call("db_act", act("open")).text(), "open in");
    assert_has(&server.finish_call(waiting).text(), "wait in");
    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="});
    assert_eq!(server.call("db_act", act("draw")).0["content"][1], image);
    assert_has(&server.call("db_act", act("crash")).error(), "told to crash");

    let text = server.call("db_act", act("rest")).text();
    let probe = format!("kill -0 {}", text.rsplit(' ').next().unwrap());
    let is_alive =
        || scratch.program("/bin/sh").args(["-c", &probe]).output().unwrap().status.success();
    assert!(is_alive());
    server.process.kill().unwrap();
    wait_until("Python has ended", || !is_alive());
}

#[test]
#[ignore = "needs Python with kosong"]
fn peer_python_a_bad_class_costs_only_itself() {
    let scratch = with_kosong();
    let other = [
        ("agents/broken.py", "def ("),
        ("agents/own.py", "from my_tools.db import Query"),
        ("agents/z/own.py", "from my_tools.db import Act"),
        ("agents/z/second.yaml", &spec("second", &["own:Act"])),
    ];
    scratch.files("db", &other);
    let bad = ["absent:X", "broken:X", "my_tools.db:Typo", "my_tools.db:Sql", "my_tools.db:Needy"];
    install(&scratch, &[&bad[..], &["own:Query"]].concat());
    scratch.call("db", "Query", json!({"sql": "select 1"})).succeeds();
    for command in [&["doctor"][..], &["info", "db"]] {
        let printed = scratch.run(command).says("No module named 'absent'").says("SyntaxError");
        let printed = printed.says("has no Typo").says("is not a tool").says("LaborMarket");
        printed.says("another module called own");
    }

    // The same interpreter, without its packages.
    let bare = scratch.root.join("bare");
    let mut venv = scratch.program(&std::env::var("KOSONG_PYTHON").unwrap());
    run(venv.args(["-m", "venv", "--without-pip"]).arg(&bare), "").succeeds();
    let mut doctor = scratch.command(&["doctor"]);
    run(doctor.env("PLUGPEN_PYTHON", bare.join("bin/python")), "").says("cannot import kosong");
}

#[test]
#[ignore = "needs Python with kosong"]
fn peer_python_an_agent_is_served_only_its_own_tools() {
    let scratch = with_kosong();
    let others = [
        ("agents/actor.yaml", &*spec("actor", &["my_tools.db:Act"])),
        ("agents/plain.md", "---\ndescription: Has every tool\n---\nHelp."),
    ];
    scratch.files("db", &others);
    install(&scratch, &["my_tools.db:Query"]);
    let mut analyst = serve_as(&scratch, "analyst");
    assert_eq!(names(&mut analyst, "db_"), ["db_query"]);
    let refused = analyst.request("tools/call", json!({"name": "db_act", "arguments": act("x")}));
    assert_has(&refused.to_string(), "may not use");
    assert_lacks(&json!(serve_as(&scratch, "plain").tools()).to_string(), "db_");
    let files = scratch.run(&["agent", "files", "claude"]).succeeds().text();
    assert_eq!(files.matches("mcp__plugpen__db_query").count(), 1, "{files}");

    // The user's own spec names the same class, which is then theirs and not the plugin's.
    let own = "agent: {tools: ['my_tools.db:Act', 'my_tools.db:Typo']}";
    let file = write(scratch.home.join("agents/mine.yaml"), own);
    write(scratch.home.join("agents/my_tools/db.py"), TOOLS);
    for agent in ["mine", file.to_str().unwrap()] {
        let mut mine = serve_as(&scratch, agent);
        assert_eq!(names(&mut mine, "agent_"), ["agent_mine_act"]);
        assert_lacks(&json!(mine.tools()).to_string(), "db_act");
        assert_has(&mine.call("agent_mine_act", act("rest")).text(), "rest in");
    }
    scratch.run(&["doctor"]).says("mine.yaml").says("has no Typo");
    assert_lacks(&json!(scratch.serve().tools()).to_string(), "agent_mine");

    write(scratch.home.join("agents/later.yaml"), "agent: {tools: ['front:Act']}");
    write(scratch.home.join("agents/front.py"), "from back import Act");
    let mut broken = serve_as(&scratch, "later");
    assert_lacks(&json!(broken.tools()).to_string(), "agent_later");
    wait_until("it is withheld", || scratch.run(&["doctor"]).printed().contains("'back'"));
    write(scratch.home.join("agents/back.py"), TOOLS);
    let mut mended = serve_as(&scratch, "later");
    wait_until("it is served", || json!(mended.tools()).to_string().contains("agent_later_act"));
}
