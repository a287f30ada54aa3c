//! What the daemon spends on jobs that wait, on a large artifact, and around a script.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::command::time;
use crate::loopback::Loopback;
use crate::machine::{memory_mib, peak_of, processor_seconds};
use crate::options::Options;
use crate::programs::{Programs, output_of};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "The script alone";
pub const EXAMPLE: &str = "plugins-examples/openai-media";

const PENDING_JOBS: usize = 500;
const WATCHED: Duration = Duration::from_secs(20);
const ARTIFACT_BYTES: usize = 500_000_000;
/// It is polled again after the longest pause.
const ACCEPT: &str = r#"echo '{"state": "pending", "retryAfterMs": 60000, "handle": {"version": 1, "data": {}}}' > "$0""#;
const SPEAK: &str = r#"head -c "$1" /dev/zero > "$0""#;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let run = |words: &[&str]| output_of(&mut programs.plugpen(words));
    let add = ["media", "sources", "add-script", "--kind", "tts", "--trust"];
    run(&[&add[..], &["zeros", "--", "sh", "-c", SPEAK, "{output}", "{text}"]].concat())?;
    run(
        &[&add[..], &["slow", "--protocol", "json", "--", "sh", "-c", ACCEPT, "{result}"]].concat()
    )?;
    let service = Loopback::answering(vec![7; ARTIFACT_BYTES], "audio/mpeg")?;
    run(&["settings", "openai-media", "set", "baseUrl", &service.origin])?;
    let status: Value = serde_json::from_str(&run(&["daemon", "start", "--json"])?)?;
    let rows =
        measure(programs, status["pid"].as_u64().context("the daemon did not start")? as u32);
    run(&["daemon", "stop"]).and(rows)
}

fn generate(programs: &Programs, provider: &str, text: usize) -> Command {
    let request = json!({"kind": "tts", "text": text.to_string(), "voice": "any"}).to_string();
    programs.plugpen(&["media", "generate", &request, "--provider", provider, "--model", "any"])
}

fn measure(programs: &Programs, daemon: u32) -> Result<Vec<Row>> {
    let mut alone = Command::new("sh");
    alone.args(["-c", SPEAK]).arg(programs.workspace().join("alone")).arg("1000");
    let times = medians(2, |index| match index {
        0 => time(&mut generate(programs, "script-zeros", 1000), "succeeded"),
        _ => time(&mut alone, ""),
    })?;
    let mut rows =
        vec![Row::new("`media generate` of a small file by a script, ms", &times, MILLISECONDS)];

    for (provider, label) in [("script-zeros", "a script"), ("speech", "a component, over HTTP")] {
        let (mut command, start) = (generate(programs, provider, ARTIFACT_BYTES), Instant::now());
        let peak = peak_of(command.args(["--request-id", provider]), Some(daemon))?;
        rows.push(Row::new(
            format!("500 MB from {label}, s"),
            &[start.elapsed().as_secs_f64()],
            1.0,
        ));
        let label = "Peak memory of the command, the daemon and its children, MiB";
        rows.push(Row::new(label, &[peak], 1.0 / f64::from(1 << 20)).below(64.0));
        let job: Value = serde_json::from_str(&output_of(
            generate(programs, provider, ARTIFACT_BYTES).args(["--request-id", provider]),
        )?)?;
        let saved = job["artifacts"][0]["saved_to"].as_str().context("the job has no file")?;
        ensure!(fs::metadata(saved)?.len() == ARTIFACT_BYTES as u64, "{saved} is not whole");
        fs::remove_file(saved)?;
    }

    (0..PENDING_JOBS).try_for_each(|_| {
        output_of(generate(programs, "script-slow", 0).arg("--background")).map(drop)
    })?;
    sleep(Duration::from_secs(2));
    let jobs = output_of(&mut programs.plugpen(&["media", "jobs"]))?;
    ensure!(jobs.matches("pending").count() == PENDING_JOBS, "not every job is pending");
    let before = processor_seconds(daemon)?;
    sleep(WATCHED);
    let share = (processor_seconds(daemon)? - before) / WATCHED.as_secs_f64();
    rows.push(Row::new("500 pending jobs between polls, % of a core", &[share], 100.0).below(1.0));
    rows.push(Row::new("The daemon's memory with them, MiB", &[memory_mib(daemon)?], 1.0));
    Ok(rows)
}
