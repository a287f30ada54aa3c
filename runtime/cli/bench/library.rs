//! Times calls through the library for `make bench`, which gives it a home with the plugin in it.
//!
//! Usage: `library-bench WORKSPACE ID TEXT_BYTES CALLS`. It prints the seconds that the first call
//! took, and then those of a later one.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use plugpen_host::{Host, Options};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [workspace, id, bytes, calls] = &words[..] else { bail!("run this with `make bench`") };
    let (text, calls) = ("x".repeat(bytes.parse()?), calls.parse()?);
    let home = std::env::var_os("PLUGPEN_HOME").context("PLUGPEN_HOME is not set")?;
    let host = Host::open(Options::new(home, workspace))?;
    let time = async |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            let outcome = host.call(id, "echo", json!({"text": text})).await?;
            ensure!(outcome.text() == text, "it answered: {}", outcome.text());
        }
        Ok(start.elapsed().as_secs_f64() / f64::from(calls))
    };
    let first = time(1).await?;
    // Lets Node's JIT settle.
    time(calls).await?;
    println!("{first} {}", time(calls).await?);
    host.shut_down().await;
    Ok(())
}
