//! Importing Claude Code's conversations, beside a Node script that only hashes and parses them.
//! Memory and the list are beside their budgets.

mod sessions;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use self::sessions::{Sessions, Shape};
use crate::machine::peak_memory;
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "Node or budget";

const IMPORTED_BYTES: u64 = 500_000_000;
const LARGEST_BYTES: u64 = 1_000_000_000;
const MOST_MEMORY: f64 = 200e6;
const LISTED: usize = 10_000;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let sessions = &mut Sessions::new()?;
    let mut rows = Vec::from(import_all(programs, sessions)?);
    for (shape, label) in [(Shape::Coding, "coding"), (Shape::Chat, "short turns")] {
        rows.push(import_largest(programs, sessions, shape, label)?);
    }
    rows.push(list(programs, sessions)?);
    Ok(rows)
}

fn import(programs: &Programs, folder: &Path, home: &Path) -> Command {
    let mut command = programs.plugpen(&["history", "import", "claude-code"]);
    command.arg(folder).args(["--all", "--yes", "--json"]).env("PLUGPEN_HOME", home);
    command
}

fn import_all(programs: &Programs, sessions: &mut Sessions) -> Result<[Row; 2]> {
    let folder = TempDir::new_in(programs.workspace())?;
    let (mut messages, mut bytes) = (Vec::new(), 0);
    while bytes < IMPORTED_BYTES {
        // Most conversations are short, and a few are long.
        let size = [100_000, 300_000, 600_000, 2_000_000, 5_000_000][messages.len() % 5];
        let path = folder.path().join(format!("{}.jsonl", messages.len()));
        messages.push(sessions.write(&path, Shape::Coding, size)?);
        bytes += path.metadata()?.len();
    }
    let times = medians(3, |index| {
        let home = TempDir::new_in(programs.workspace())?;
        let mut command = import(programs, folder.path(), home.path());
        if index == 1 {
            command.arg("--archive");
        } else if index == 2 {
            command = programs.node_server("history.js");
            command.arg(folder.path());
        }
        let start = Instant::now();
        let printed = output_of(&mut command)?;
        let elapsed = start.elapsed();
        let is_whole = match index {
            0 => messages_of(&printed)? == messages.iter().sum::<u64>(),
            1 => messages_of(&printed)? > messages.iter().sum::<u64>(),
            _ => printed.lines().count() == messages.len(),
        };
        ensure!(is_whole, "not every message was read");
        Ok(elapsed.as_secs_f64())
    })?;
    Ok([(0, "sessions"), (1, "archives")].map(|(index, kind)| {
        let label = format!("Import {} {kind}, {} MB, ms", messages.len(), bytes / 1_000_000);
        Row::new(label, &[times[index], times[2]], MILLISECONDS).at_most(0.5)
    }))
}

fn messages_of(printed: &str) -> Result<u64> {
    let conversations: Vec<Value> = serde_json::from_str(printed)?;
    Ok(conversations.iter().filter_map(|it| it["messages"].as_u64()).sum())
}

fn import_largest(
    programs: &Programs,
    sessions: &mut Sessions,
    shape: Shape,
    label: &str,
) -> Result<Row> {
    let scratch = TempDir::new_in(programs.workspace())?;
    let (folder, home) = (scratch.path().join("project"), scratch.path().join("home"));
    fs::create_dir(&folder)?;
    let messages = sessions.write(&folder.join("largest.jsonl"), shape, LARGEST_BYTES)?;
    let peak = peak_memory(&mut import(programs, &folder, &home))?;
    let stored =
        output_of(programs.plugpen(&["history", "list", "--json"]).env("PLUGPEN_HOME", home))?;
    ensure!(messages_of(&stored)? == messages, "not every message was imported");
    let label = format!("Peak memory for a 1 GB session of {label}, {messages} messages, MB");
    Ok(Row::new(label, &[peak, MOST_MEMORY], 1e-6).at_most(1.0))
}

fn list(programs: &Programs, sessions: &mut Sessions) -> Result<Row> {
    let folder = TempDir::new_in(programs.workspace())?;
    for number in 0..LISTED {
        let project = folder.path().join(format!("project-{}", number % 100));
        fs::create_dir_all(&project)?;
        // A list reads only the ends of a file, so larger ones would cost no more.
        sessions.write(&project.join(format!("{number}.jsonl")), Shape::Coding, 70_000)?;
    }
    let times = medians(1, |_| {
        let mut command = programs.plugpen(&["history", "list", "claude-code", "--json"]);
        let start = Instant::now();
        let printed = output_of(command.arg(folder.path()))?;
        let elapsed = start.elapsed();
        ensure!(printed.matches(sessions::REQUEST).count() == LISTED, "a title is missing");
        Ok(elapsed.as_secs_f64())
    })?;
    let label = format!("List {LISTED} conversations with their titles, ms");
    Ok(Row::new(label, &[times[0], 1.0], MILLISECONDS).at_most(1.0))
}
