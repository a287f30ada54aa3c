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
    total_bytes: u64,
    end_of_errors: Vec<u8>,
}

impl Log {
    pub fn append(&mut self, bytes: &[u8], limits: Limits) -> Result<(), Failure> {
        self.total_bytes += bytes.len() as u64;
        let fitting = &bytes[..bytes.len().min(MAX_LOG_BYTES - self.kept.len())];
        for line in fitting.split_inclusive(|&byte| byte == b'\n').take(MAX_LOG_LINES - self.lines)
        {
            self.kept.extend_from_slice(line);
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

    pub fn take(&mut self) -> String {
        let Self { kept, total_bytes, .. } = std::mem::take(self);
        let mut text = String::from_utf8_lossy(&kept).into_owned();
        if let cut @ 1.. = total_bytes - kept.len() as u64 {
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
        let log = &mut self.journal.entries().log;
        if self.is_error {
            log.remember_error(&bytes);
        }
        log.append(&bytes, self.limits).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_LOG_BYTES)
    }
}
