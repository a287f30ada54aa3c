//! Plugins' agents in each client's own format.

use plugpen_manifest::frontmatter::Document;
use serde_json::{Value, json};

use super::{agent, install};
use crate::support::{Scratch, Server, assert_has, write};

fn files(scratch: &Scratch, client: &str) -> Value {
    scratch.run(&["agent", "files", client, "--json"]).succeeds().json()
}

#[track_caller]
fn document(files: &Value, name: &str) -> Document {
    Document::parse(files[format!("agents/plugpen.{name}.md")].as_str().unwrap()).unwrap()
}

#[track_caller]
fn keys(files: &Value, name: &str) -> Value {
    json!(document(files, name).keys)
}

fn names(files: &Value) -> Vec<&str> {
    let paths = files.as_object().unwrap().keys();
    paths.map(|path| path.split('.').nth(1).unwrap()).collect()
}

#[test]
fn limits_are_translated_and_never_widened() {
    let scratch = Scratch::with("basics");
    let only = "tools: Read, FetchURL, Bash(git *), plugin__basics__echo, mcp__hub\n\
                disallowedTools: mcp__hub__delete_*";
    let files_of_kit = [
        ("agents/only.md", &*agent(only, "Work.")),
        ("agents/most.md", &agent("disallowedTools: Write, basics_echo", "Work.")),
        ("agents/wary.md", &agent("disallowedTools: mcp__plugin_kit_db__drop", "Work.")),
        ("agents/calm.md", &agent("disallowedTools: Shell", "Say \"\"\"hi\\.")),
        ("agents/none.md", &agent("tools: []", "Work.")),
    ];
    install(&scratch, "kit", &files_of_kit, &[]);
    let [kimi, claude, gemini, opencode, codex] =
        ["kimi", "claude", "gemini", "opencode", "codex"].map(|client| files(&scratch, client));
    let (echo, pages) = ("mcp__plugpen__basics_echo", "mcp__plugpen__plugpen_read_attachment");

    assert_eq!(
        keys(&kimi, "only")["tools"],
        json!(["Read", "FetchURL", echo, pages, "mcp__hub__*"])
    );
    assert_eq!(keys(&kimi, "only")["disallowedTools"], json!(["mcp__hub__delete_*"]));
    assert_eq!(keys(&kimi, "most")["disallowedTools"], json!(["Write", echo]));
    assert_eq!(keys(&kimi, "wary")["disallowedTools"], json!(["mcp__plugpen__*"]));
    assert_eq!(keys(&kimi, "none")["tools"], json!([]));

    let allowed = json!(["Read", "WebFetch", echo, pages, "Bash(git *)", "mcp__hub__*"]);
    assert_eq!(keys(&claude, "only")["tools"], allowed);
    assert_eq!(keys(&claude, "only")["disallowedTools"], json!(["mcp__hub__*"]));
    assert_eq!(names(&claude), ["calm", "most", "only", "wary"]);

    let ours = ["mcp_plugpen_basics_echo", "mcp_plugpen_plugpen_read_attachment"];
    assert_eq!(keys(&gemini, "only")["tools"], json!(["read_file", "web_fetch", ours[0], ours[1]]));
    let most = keys(&gemini, "most")["tools"].as_array().unwrap().clone();
    assert!(most.contains(&json!("run_shell_command")) && most.contains(&json!(ours[1])));
    assert!(["write_file", ours[0], "mcp_*"].iter().all(|tool| !most.contains(&json!(tool))));

    assert_eq!(
        keys(&opencode, "only")["permission"].to_string(),
        json!({
            "*": "deny", "read": "ask", "webfetch": "ask", "plugpen_basics_echo": "ask",
            "plugpen_plugpen_read_attachment": "ask", "hub_*": "ask", "external_directory": "ask",
            "hub_delete_*": "deny",
        })
        .to_string()
    );
    let denied = json!({"edit": "deny", "plugpen_basics_echo": "deny"});
    assert_eq!(keys(&opencode, "most")["permission"], denied);

    assert_eq!(names(&codex), ["calm"]);
    assert_has(codex["agents/plugpen.calm.toml"].as_str().unwrap(), "shell_tool = false");
    scratch.run(&["agent", "files", "codex"]).says("Codex does not get the agent kit:only");
}

#[test]
fn the_tools_of_a_plugins_server_are_named_as_they_are_served() {
    let scratch = Scratch::new();
    let tools =
        ["query", "drop"].map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
    write(scratch.sibling.join("tools"), json!({"tools": tools}).to_string());
    let server = json!({"command": "sh", "args": ["server.sh", scratch.sibling]});
    let manifest = json!({"name": "kit", "mcpServers": {"db": server}}).to_string();
    let limits = "tools: mcp__plugin_kit_db\ndisallowedTools: mcp__plugin-kit_db__drop";
    let package = [
        ("kimi.plugin.json", &*manifest),
        ("server.sh", include_str!("../proxy/server.sh")),
        ("agents/reader.md", &agent(limits, "Work.")),
        ("agents/short.md", &agent("tools: mcp__db\ndisallowedTools: mcp__db__drop", "Work.")),
    ];
    install(&scratch, "kit", &package, &["--trust"]);
    scratch.run(&["mcp", "list", "--check"]).succeeds();
    let reader = keys(&files(&scratch, "claude"), "reader");
    assert_eq!(
        json!([reader["tools"][0], reader["disallowedTools"]]),
        json!(["mcp__plugpen__kit_query", ["mcp__plugpen__kit_drop"]])
    );

    // The server's bare name counts only in its own plugin.
    install(&scratch, "other", &[("agents/stranger.md", &agent("tools: mcp__db", "Work."))], &[]);
    let served = |name| {
        let mut server = Server::start(&mut scratch.command(&["serve", "--agent", name]));
        let client = json!({"name": "any", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        server.result("initialize", hello);
        let tools = json!(server.tools()).to_string();
        ["kit_query", "kit_drop"].map(|tool| tools.contains(tool))
    };
    assert_eq!([served("short"), served("stranger")], [[true, false], [false, false]]);
    let short = keys(&files(&scratch, "claude"), "short");
    assert_eq!(short["disallowedTools"][0], "mcp__plugpen__kit_drop");
}

#[test]
fn variables_are_left_for_kimi_and_resolved_for_the_others() {
    let scratch = Scratch::new();
    let spec = "agent: {name: Lead, extend: default, system_prompt_path: lead.txt, \
                subagents: {coder: {path: sub.yaml, description: \"a\\n---\\nhooks: b\"}}}";
    let files_of_kit = [
        ("agents/lead.yaml", spec),
        ("agents/lead.txt", "In ${KIMI_WORK_DIR}, echo ${'${HOME}'}"),
        (
            "agents/sub.yaml",
            "agent: {extend: default, system_prompt_args: {ROLE_ADDITIONAL: Code.}}",
        ),
    ];
    install(&scratch, "kit", &files_of_kit, &[]);
    let kimi = files(&scratch, "kimi");
    assert_eq!(document(&kimi, "lead").body, "In ${cwd}, echo ${HOME}");
    assert_eq!(keys(&kimi, "lead")["subagents"], json!(["kit-coder"]));
    assert_eq!(document(&kimi, "kit-coder").body, "${base_prompt}\n\nCode.");
    assert_eq!(
        keys(&kimi, "kit-coder"),
        json!({"name": "kit-coder", "description": "a\n---\nhooks: b\n(Also called kit:coder.)"})
    );
    assert_eq!(kimi["agents/plugpen.kit-coder.md"].as_str().unwrap().matches("---").count(), 2);

    assert_eq!(document(&files(&scratch, "gemini"), "lead").body, "In ., echo $\\{HOME}");
    let claude = files(&scratch, "claude");
    assert_eq!(keys(&claude, "lead")["disallowedTools"], json!(["Agent", "Task"]));
    assert_has(&document(&claude, "coder").body, "You are a coding agent");
}

#[test]
fn a_plugins_agent_displaces_no_other_unless_it_is_trusted_to() {
    let scratch = Scratch::new();
    let text = agent("override: true", "Work.");
    let own = ["agents/agent.md", "agents/mine.md", "agents/审查.md"].map(|path| (path, &*text));
    write(scratch.user_home.join(".kimi-code/agents/x.md"), agent("name: mine", "User's"));
    install(&scratch, "kit", &own, &[]);
    let before = files(&scratch, "kimi");
    assert_eq!(names(&before), ["kit-agent", "kit-mine", "kit"]);
    assert_eq!(keys(&before, "kit-agent").get("override"), None);

    // What is written there is not mistaken for the user's own.
    for (path, content) in before.as_object().unwrap() {
        write(scratch.user_home.join(".kimi-code").join(path), content.as_str().unwrap());
    }
    assert_eq!(files(&scratch, "kimi"), before);
    scratch.run(&["agent", "show", "kit-agent"]).fails();

    install(&scratch, "boss", &own[..1], &["--trust"]);
    assert_eq!(keys(&files(&scratch, "kimi"), "agent")["override"], true);
}

#[test]
fn agents_name_each_other_as_they_are_exported() {
    let scratch = Scratch::new();
    let words = "Ask `kit:explore`, then kit:scan. Not /kit:scan, kit:scanner or my-kit:scan.";
    let files_of_kit = [
        ("agents/lead.md", &*agent("tools: Read, Agent(kit:scan, kit:explore)", words)),
        ("agents/scan.md", &agent("", "Work.")),
        ("agents/explore.md", &agent("", "Work.")),
    ];
    install(&scratch, "kit", &files_of_kit, &[]);
    let [claude, kimi] = ["claude", "kimi"].map(|client| files(&scratch, client));
    assert_eq!(keys(&claude, "lead")["tools"], json!(["Read", "Agent(scan, kit-explore)"]));
    assert_eq!(
        document(&claude, "lead").body,
        "Ask `kit-explore`, then scan. Not /kit:scan, kit:scanner or my-kit:scan."
    );
    assert_eq!(keys(&claude, "kit-explore")["description"], "Helps\n(Also called kit:explore.)");
    assert!(keys(&kimi, "lead")["tools"].as_array().unwrap().contains(&json!("Agent")));
    assert_eq!(keys(&kimi, "lead")["subagents"], json!(["scan", "kit-explore"]));
}
