//! A server that is a child process.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::timeout;

use super::child::{self, Outputs, Process};
use super::fault::{Fault, MAX_MESSAGE_BYTES};
use super::filter::Filter;
use super::lines::{Lines, TooLong};
use super::peer::{Link, Peer};

const MAX_PRINTED_LINE_BYTES: usize = 1 << 20;
/// For what is still in its pipes when it exits. A child of its own may hold them open for ever.
const TIME_TO_FLUSH: Duration = Duration::from_millis(250);

pub(super) fn start(
    command: Command,
    filter: Arc<Filter>,
    roots: Value,
) -> Result<(Arc<Peer>, Process), Fault> {
    let program = command.as_std().get_program().to_owned();
    let (process, outputs) = child::start(command).map_err(|error| {
        Fault::Setup(format!("{program:?} or its folder cannot be used: {error}"))
    })?;
    let peer = Peer::new(Link::Pipe(Arc::downgrade(&process.input)), filter, Some(roots));
    tokio::spawn(attend(peer.clone(), outputs));
    Ok((peer, process))
}

/// Reads both streams until the server ends, and then says how it did.
async fn attend(peer: Arc<Peer>, Outputs { stdout, stderr, mut child }: Outputs) {
    // A task of its own, so that an answer wakes nothing else.
    let reader = peer.clone();
    let mut reading = tokio::spawn(each_line(stdout, MAX_MESSAGE_BYTES, move |line| match line {
        Ok(line) => reader.receive(line),
        // There is no telling which call it answers.
        Err(TooLong) => reader.fail_waiting(&Fault::too_large()),
    }));
    let filter = peer.filter.clone();
    let mut logging = tokio::spawn(each_line(stderr, MAX_PRINTED_LINE_BYTES, move |line| {
        filter.log(line.unwrap_or(b"[a line that is too long to log]"));
    }));
    tokio::select! {
        _ = &mut reading => {}
        _ = child.wait() => drop(timeout(TIME_TO_FLUSH, &mut reading).await),
    }
    let (status, _) =
        tokio::join!(timeout(TIME_TO_FLUSH, child.wait()), timeout(TIME_TO_FLUSH, &mut logging));
    reading.abort();
    logging.abort();
    let ended = match status {
        Ok(Ok(status)) => format!("has ended ({status})"),
        _ => "has closed its output".into(),
    };
    peer.close(Fault::Broken(ended + &peer.filter.last_words()));
}

async fn each_line(
    mut stream: impl AsyncRead + Unpin,
    max_bytes: usize,
    mut take: impl FnMut(Result<&[u8], TooLong>),
) {
    let (mut lines, mut has_ended) = (Lines::new(max_bytes), false);
    while !has_ended {
        has_ended = stream.read_buf(lines.room()).await.unwrap_or(0) == 0;
        if has_ended {
            lines.end();
        }
        while let Some(line) = lines.take() {
            take(line);
            // A server that prints without pause must not hold up the others.
            tokio::task::consume_budget().await;
        }
    }
}
