//! Compiles a component in a child process, since a hostile one can make that take any time and
//! memory. The child reads the component, and answers with a line of JSON and then the code.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use plugpen_sandbox::{Engine, Exports};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::config::{self, Config};

/// The first argument with which [`Options::compiler`](crate::Options::compiler) is started.
pub const COMPILER_VERB: &str = "compile-component";

pub(crate) type Compiled = (Vec<u8>, Exports);

/// Is the child process: call it when started with [`COMPILER_VERB`] and these two numbers.
pub fn run_compiler(max_bytes: u64, max_cpu_seconds: u64) -> io::Result<()> {
    plugpen_review::limit_this_process(max_bytes, max_cpu_seconds)?;
    let mut component = Vec::new();
    io::stdin().read_to_end(&mut component)?;
    let (code, answer) = match compile_here(&component) {
        Ok((code, exports)) => (code, Ok(exports)),
        Err(problem) => (Vec::new(), Err(problem)),
    };
    let mut output = io::stdout().lock();
    writeln!(output, "{}", serde_json::to_string(&answer)?)?;
    output.write_all(&code)?;
    output.flush()
}

fn compile_here(component: &[u8]) -> Result<Compiled, String> {
    Engine::compile(component).map_err(|error| error.to_string())
}

/// Without a `program` to start, this compiles on a thread, where only the deadline applies.
pub(crate) async fn compile(
    component: Vec<u8>,
    program: Option<&Path>,
    config: &Config,
) -> Result<Compiled, String> {
    let compiling = async {
        match program {
            Some(program) => compile_in_child(&component, program, config).await,
            None => tokio::task::spawn_blocking(move || compile_here(&component))
                .await
                .map_err(|error| error.to_string())?,
        }
    };
    let seconds = config.compile_seconds;
    tokio::time::timeout(Duration::from_secs_f64(seconds), compiling).await.map_err(|_| {
        format!(
            "compiling it reached the limit of {seconds} s; raise compile_seconds in config.toml"
        )
    })?
}

async fn compile_in_child(
    component: &[u8],
    program: &Path,
    config: &Config,
) -> Result<Compiled, String> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let limits = [config::bytes(config.compile_mib), (config.compile_seconds as u64 + 2) * cores];
    let broken =
        |error: io::Error| format!("the compiler {} could not be run: {error}", program.display());
    let mut child = Command::new(program)
        .arg(COMPILER_VERB)
        .args(limits.map(|limit| limit.to_string()))
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .map_err(broken)?;
    if let Some(mut input) = child.stdin.take() {
        // If the child has died, its status says more than a broken pipe does.
        input.write_all(component).await.ok();
    }
    let mut output = child.wait_with_output().await.map_err(broken)?;
    let Some(line_end) = memchr::memchr(b'\n', &output.stdout).filter(|_| output.status.success())
    else {
        return Err(format!(
            "the compiler stopped ({}), most likely at its limit of {} MiB; raise compile_mib in config.toml",
            output.status, config.compile_mib
        ));
    };
    let code = output.stdout.split_off(line_end + 1);
    let answer: Result<Exports, String> =
        serde_json::from_slice(&output.stdout).map_err(|error| broken(error.into()))?;
    Ok((code, answer?))
}
