//! A peer with one message to a line: a child process, or the daemon.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::timeout;

use super::child::{self, Outputs, Process};
use super::fault::{Fault, MAX_MESSAGE_BYTES};
use super::filter::Filter;
use super::lines::{Lines, Outbox, TooLong};
use super::peer::{Link, Peer};

const MAX_PRINTED_LINE_BYTES: usize = 1 << 20;
/// For what is still in its pipes when it exits. A child of its own may hold them open for ever.
pub(crate) const TIME_TO_FLUSH: Duration = Duration::from_millis(250);

pub(crate) fn start(
    command: Command,
    filter: Arc<Filter>,
    roots: Option<Value>,
) -> Result<(Arc<Peer>, Process), Fault> {
    let program = command.as_std().get_program().to_owned();
    let (process, outputs) = child::start(command).map_err(|error| {
        Fault::Setup(format!("{program:?} or its folder cannot be used: {error}"))
    })?;
    let peer = Peer::new(Link::Pipe(Arc::downgrade(&process.input)), filter, roots);
    tokio::spawn(attend(peer.clone(), outputs));
    Ok((peer, process))
}

/// For the other end of a socket. The peer can send while the second part is held.
pub(crate) fn attach(
    socket: UnixStream,
    filter: Arc<Filter>,
) -> io::Result<(Arc<Peer>, Arc<Outbox>)> {
    socket.set_nonblocking(true)?;
    let output = Outbox::new(socket.try_clone()?.into());
    let peer = Peer::new(Link::Pipe(Arc::downgrade(&output)), filter, None);
    let (input, reader) = (tokio::net::UnixStream::from_std(socket)?, peer.clone());
    tokio::spawn(async move {
        read_messages(input, reader.clone()).await;
        reader.close(Fault::Broken("was cut off, as the daemon has stopped".into()));
    });
    Ok((peer, output))
}

async fn read_messages(input: impl AsyncRead + Unpin, peer: Arc<Peer>) {
    each_line(input, MAX_MESSAGE_BYTES, |line| match line {
        Ok(line) => peer.receive(line),
        // There is no telling which call it answers.
        Err(TooLong) => peer.fail_waiting(&Fault::too_large()),
    })
    .await;
}

/// Reads both streams until the server ends, and then says how it did.
async fn attend(peer: Arc<Peer>, Outputs { stdout, stderr, mut child }: Outputs) {
    // A task of its own, so that an answer wakes nothing else.
    let mut reading = tokio::spawn(read_messages(stdout, peer.clone()));
    let mut logging = tokio::spawn(log_lines(stderr, peer.filter.clone()));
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

pub(crate) async fn log_lines(stream: impl AsyncRead + Unpin, filter: Arc<Filter>) {
    each_line(stream, MAX_PRINTED_LINE_BYTES, |line| {
        filter.log(line.unwrap_or(b"[a line that is too long to log]"));
    })
    .await;
}

pub(crate) async fn each_line(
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
