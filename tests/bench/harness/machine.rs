//! What the benchmark needs from Linux: one core, and memory figures.

use std::fs;
use std::process::{self, Command, Stdio};
use std::time::Duration;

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

/// The processor time that a process has used, to the kernel's tick of 10 ms.
pub fn processor_seconds(process: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = status.rsplit(") ").next().unwrap_or_default();
    let user_and_system = after_name.split(' ').skip(11).take(2).map(str::parse::<f64>);
    Ok(user_and_system.sum::<Result<f64, _>>()? / 100.0)
}

/// Runs `command`, and returns the most bytes that it and its descendants held together.
pub fn peak_memory(command: &mut Command) -> Result<f64> {
    peak_of(command, None)
}

/// Like [`peak_memory`], with the process `beside` and its descendants too.
pub fn peak_of(command: &mut Command, beside: Option<u32>) -> Result<f64> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        let all = beside.into_iter().chain([child.id()]);
        peak = peak.max(all.map(|process| resident_kib(&process.to_string())).sum());
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(peak as f64 * 1024.0)
}

/// A process that has just ended counts as none.
fn resident_kib(process: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let own =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    let children = children.map(|list| list.split_whitespace().map(resident_kib).sum::<u64>());
    own.and_then(|kib| kib.parse().ok()).unwrap_or(0) + children.sum::<u64>()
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
