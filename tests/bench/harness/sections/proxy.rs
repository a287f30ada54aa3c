//! What plugpen adds to a call of a plugin's own MCP server, beside a whole call of a Wasm tool.

use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::client::{Call, Client};
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MICROSECONDS, Row};
use crate::rounds::medians;

/// Each row's label says what it is compared with.
pub const PEER: &str = "Baseline";
const TEXT: &str = "hello";
const CALLS_PER_ROUND: usize = 5_000;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let mut direct = programs.node_server("echo.js");
    let arguments: Vec<_> = direct.get_args().map(|word| word.to_string_lossy()).collect();
    let server = json!({"command": "node", "args": arguments});
    let package = programs.workspace().join("relay");
    fs::create_dir(&package)?;
    let manifest = json!({"name": "relay", "mcpServers": {"echo": server}});
    fs::write(package.join("kimi.plugin.json"), manifest.to_string())?;
    output_of(programs.plugpen(&["install", "--trust", "--enable"]).arg(package))?;
    output_of(&mut programs.plugpen(&["mcp", "list", "--check"]))?;

    let mut clients = [
        (Client::start(&mut programs.plugpen_server())?, "relay_echo"),
        (Client::start(&mut direct)?, "echo"),
        (Client::start(&mut programs.plugpen_server())?, "echo_echo"),
    ];
    let times = medians(clients.len(), |index| {
        let (client, tool) = &mut clients[index];
        client.time(&Call::new(tool, json!({"text": TEXT}), TEXT), CALLS_PER_ROUND)
    })?;
    let (proxied, direct, wasm) = (times[0], times[1], times[2]);
    Ok(vec![
        Row::new("Proxied call, beside the direct one, µs", &[proxied, direct], MICROSECONDS),
        Row::new("Time added, beside a Wasm call, µs", &[proxied - direct, wasm], MICROSECONDS)
            .at_most(1.0),
    ])
}
