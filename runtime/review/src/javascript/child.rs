//! The process that parses. It reads a line with its memory limit, and then answers each line that names
//! a file with a line of notes. All lines are JSON.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::{fs, thread};

use oxc_allocator::Allocator;
use plugpen_manifest::text;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::parsers::TIME_FOR_ALL;
use super::scan::{Noted, scan};

/// The first argument with which the program that parses JavaScript is started.
pub const PARSER_VERB: &str = "parse-javascript";

/// Deeper than Node itself can nest.
const STACK_BYTES: usize = 48 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// In the package.
    pub path: String,
    pub place: OsString,
}

/// Is that child process: call it when started with [`PARSER_VERB`].
pub fn run_parser() -> io::Result<()> {
    let parsing = thread::Builder::new().stack_size(STACK_BYTES).spawn(answer_requests)?;
    parsing.join().map_err(|_| io::Error::other("the parser panicked"))?
}

/// For a child process that works on hostile input. It never raises a limit, and allows no core dump.
///
/// The parent keeps the deadline. The limit on processor time is for when that has been killed.
pub fn limit_this_process(max_bytes: u64, max_cpu_seconds: u64) -> io::Result<()> {
    for (resource, most) in
        [(Resource::Data, max_bytes), (Resource::Cpu, max_cpu_seconds), (Resource::Core, 0)]
    {
        let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    Ok(())
}

fn answer_requests() -> io::Result<()> {
    let mut lines = io::stdin().lines();
    let Some(max_bytes) = lines.next() else { return Ok(()) };
    limit_this_process(serde_json::from_str(&max_bytes?)?, TIME_FOR_ALL.as_secs() + 2)?;
    let (mut output, mut allocators) = (BufWriter::new(io::stdout().lock()), Vec::new());
    for line in lines {
        let request: Request = serde_json::from_str(&line?)?;
        serde_json::to_writer(&mut output, &request.answer(&mut allocators))?;
        writeln!(output)?;
        output.flush()?;
    }
    Ok(())
}

impl Request {
    pub fn answer(&self, allocators: &mut Vec<Allocator>) -> Vec<Noted> {
        self.with_source(|source| scan(&self.path, source, allocators))
    }

    pub fn with_source(&self, work: impl FnOnce(&str) -> Vec<Noted>) -> Vec<Noted> {
        match fs::read(&self.place) {
            // Node, too, runs a file with stray bytes in it.
            Ok(bytes) => {
                work(&text::decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes)))
            }
            Err(error) => vec![Noted::unread(format!("it could not be read: {error}"))],
        }
    }
}
