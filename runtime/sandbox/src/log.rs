//! A guest's log, which its standard output and error also feed. Nothing reaches the host's own.

use std::sync::Arc;

use bytes::Bytes;
use plugpen_manifest::{Limit, Limits};
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::{Failure, Journal};

/// More than a person reads of one call.
const MAX_LOG_BYTES: usize = 64 << 10;
const MAX_LOG_LINES: usize = 1000;
/// Holds a panic's message, or the end of a traceback.
const LAST_WORDS_BYTES: usize = 2 << 10;

/// How Rust's report of a panic begins.
pub(crate) const PANIC_MARK: &str = "panicked at";

#[derive(Default)]
pub(crate) struct Log {
    kept: Vec<u8>,
    lines: usize,
    dropped_bytes: usize,
    /// In this call or step, whether or not they were kept.
    total_bytes: u64,
    end_of_errors: Vec<u8>,
}

impl Log {
    pub fn append(&mut self, bytes: &[u8], limits: Limits) -> Result<(), Failure> {
        self.total_bytes += bytes.len() as u64;
        self.dropped_bytes += bytes.len();
        let fitting = &bytes[..bytes.len().min(MAX_LOG_BYTES - self.kept.len())];
        for line in fitting.split_inclusive(|&byte| byte == b'\n').take(MAX_LOG_LINES - self.lines)
        {
            self.kept.extend_from_slice(line);
            self.dropped_bytes -= line.len();
            self.lines += usize::from(line.ends_with(b"\n"));
        }
        if self.total_bytes > limits.bytes(Limit::Output) {
            return Err(Failure::Limit(Limit::Output, limits));
        }
        Ok(())
    }

    /// Keeps the start of the last panic, or else the end of what was printed.
    fn remember_error(&mut self, bytes: &[u8]) {
        let kept = &mut self.end_of_errors;
        if let Some(start) = memchr::memmem::rfind(bytes, PANIC_MARK.as_bytes()) {
            kept.clear();
            kept.extend_from_slice(&bytes[start..]);
        } else {
            kept.extend_from_slice(bytes);
        }
        if kept.starts_with(PANIC_MARK.as_bytes()) {
            kept.truncate(LAST_WORDS_BYTES);
        } else {
            kept.drain(..kept.len().saturating_sub(LAST_WORDS_BYTES));
        }
    }

    /// The end of standard error, less Rust's advice to set a variable that a guest cannot have.
    pub fn last_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.end_of_errors);
        let lines: Vec<_> =
            text.lines().filter(|line| !line.contains("RUST_BACKTRACE=1")).collect();
        lines.join("\n").trim().to_owned()
    }

    pub fn begin_step(&mut self) {
        self.total_bytes = 0;
        self.end_of_errors.clear();
    }

    /// Makes room for more. The guest may still be running.
    pub fn take(&mut self) -> String {
        self.lines = 0;
        let mut text = String::from_utf8_lossy(&std::mem::take(&mut self.kept)).into_owned();
        if let cut @ 1.. = std::mem::take(&mut self.dropped_bytes) {
            text += &format!("\n[log cut: {cut} more bytes were dropped]\n");
        }
        text
    }
}

/// The guest's standard output or error.
#[derive(Clone)]
pub(crate) struct Printer {
    pub journal: Arc<Journal>,
    pub limits: Limits,
    pub is_error: bool,
}

impl IsTerminal for Printer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printer {
    /// Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}

impl OutputStream for Printer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if self.is_error {
            self.journal.entries().log.remember_error(&bytes);
        }
        self.journal.log(&bytes, self.limits).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_LOG_BYTES)
    }
}
