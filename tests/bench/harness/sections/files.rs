//! Reading many small files inside one MCP call.

use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::client::{Call, Client};
use crate::options::Options;
use crate::programs::Programs;
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

const FOLDER: &str = "files";
const FILES: usize = 1_000;
const FILE_BYTES: usize = 4_096;
const CALLS_PER_ROUND: usize = 20;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let folder = programs.workspace().join(FOLDER);
    fs::create_dir(&folder)?;
    for number in 0..FILES {
        fs::write(folder.join(format!("{number}.txt")), [b'x'; FILE_BYTES])?;
    }

    let mut clients = [
        Client::start(&mut programs.plugpen_server())?,
        Client::start(&mut programs.node_server("io.js"))?,
    ];
    let contenders = [(0, "files_read_each"), (0, "files_read_bulk"), (1, "read_each")];
    let times = medians(contenders.len(), |index| {
        let (client, tool) = contenders[index];
        let arguments = json!({ "folder": FOLDER, "count": FILES });
        clients[client].time(&Call::new(tool, arguments, FILES * FILE_BYTES), CALLS_PER_ROUND)
    })?;

    let (each, bulk, node) = (times[0], times[1], times[2]);
    let row = |way, time| {
        let label = format!("{FILES} files of {FILE_BYTES} bytes by {way}, ms");
        Row::new(label, &[time, node], MILLISECONDS)
    };
    Ok(vec![row("std::fs", each).at_most(1.5), row("the bulk read", bulk).at_most(0.5)])
}
