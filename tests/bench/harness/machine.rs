//! What the benchmark needs from Linux: one core, and memory figures.

use std::fs;
use std::process::{self, Command};

use anyhow::{Context, Result};

use crate::programs::output_of;

/// The cores that this process may use, as a list such as `0-1`.
pub fn allowed_cores() -> Result<String> {
    field("/proc/self/status", "Cpus_allowed_list")
}

/// Confines this process, and all that it starts from now on, to `cores`.
pub fn pin_to(cores: &str) -> Result<()> {
    output_of(Command::new("taskset").args(["-acp", cores, &process::id().to_string()])).map(drop)
}

pub fn processor() -> Result<String> {
    // Arm kernels give no model name.
    field("/proc/cpuinfo", "model name").or_else(|_| Ok(std::env::consts::ARCH.to_owned()))
}

/// The proportional set size of a process and its descendants, in MiB.
pub fn memory_mib(process: u32) -> Result<f64> {
    let size = field(&format!("/proc/{process}/smaps_rollup"), "Pss")?;
    let mut total = size.trim_end_matches(" kB").parse::<f64>()? / 1024.0;
    for child in children(process)? {
        total += memory_mib(child)?;
    }
    Ok(total)
}

fn children(parent: u32) -> Result<Vec<u32>> {
    let is_child = |process: &u32| {
        field(&format!("/proc/{process}/status"), "PPid").is_ok_and(|id| id.parse() == Ok(parent))
    };
    Ok(fs::read_dir("/proc")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(is_child)
        .collect())
}

/// The value on a file's `name: value` line.
fn field(path: &str, name: &str) -> Result<String> {
    fs::read_to_string(path)
        .with_context(|| format!("cannot read {path}; the benchmark needs Linux"))?
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim().to_owned())
        .with_context(|| format!("{path} has no {name}"))
}
