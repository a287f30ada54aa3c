//! Messages that are one to a line, in both directions.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::io::Errno;
use serde::Serialize;
use tokio::net::unix::pipe;

/// A pipe's capacity. The buffers shrink back to twice this after a large message.
const BUFFER_BYTES: usize = 64 << 10;

/// Cuts bytes that arrive in any pieces into lines, and never holds much over one of the longest.
#[derive(Default)]
pub struct Lines {
    max_bytes: usize,
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// How far there is known to be no line end.
    searched: usize,
    /// The rest of a line that was too long is being dropped.
    skipping: bool,
}

/// A line was over the limit, and is dropped.
#[derive(Debug, PartialEq, Eq)]
pub struct TooLong;

impl Lines {
    /// For lines of up to `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    /// The next line without its line feed, or `None` until more has been added.
    pub fn take(&mut self) -> Option<Result<&[u8], TooLong>> {
        loop {
            let found =
                memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
            let (line, was_skipping) =
                (self.start..found.unwrap_or(self.buffer.len()), self.skipping);
            let too_long = !was_skipping && line.len() > self.max_bytes;
            self.skipping = found.is_none() && (was_skipping || too_long);
            self.searched = line.end + usize::from(found.is_some());
            if found.is_some() || self.skipping {
                self.start = self.searched;
            }
            if too_long {
                return Some(Err(TooLong));
            }
            found?;
            if !was_skipping {
                return Some(Ok(&self.buffer[line]));
            }
        }
    }

    /// Whether [`take`](Self::take) has looked at all that was added.
    pub fn is_drained(&self) -> bool {
        self.searched == self.buffer.len()
    }

    /// The buffer, to be appended to.
    pub fn room(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        (self.searched, self.start) = (self.searched - self.start, 0);
        if self.buffer.is_empty() {
            self.buffer.shrink_to(2 * BUFFER_BYTES);
        }
        self.buffer.reserve(BUFFER_BYTES);
        &mut self.buffer
    }

    /// The last line counts even without a line end.
    pub fn end(&mut self) {
        self.buffer.push(b'\n');
    }
}

/// Writes lines of JSON. They are queued whole and in order, so a sender that gives up tears none.
pub struct Outbox {
    stream: OwnedFd,
    /// The queued bytes, and how many of them have been written.
    queue: Mutex<(Vec<u8>, usize)>,
    waiting: tokio::sync::Mutex<()>,
}

impl Outbox {
    /// A pipe or a socket must be in non-blocking mode.
    pub fn new(stream: OwnedFd) -> Arc<Self> {
        Arc::new(Self { stream, queue: Mutex::default(), waiting: tokio::sync::Mutex::default() })
    }

    /// Returns whether everything has been written. If not, [`drain`](Self::drain) writes the rest.
    pub fn push(&self, message: &impl Serialize) -> io::Result<bool> {
        let mut queue = self.queue.lock();
        serde_json::to_writer(&mut queue.0, message)?;
        queue.0.push(b'\n');
        drop(queue);
        self.write_some()
    }

    /// Like [`push`](Self::push), with a task for the rest. Whatever reads from the other end finds
    /// out if that has gone.
    pub(crate) fn send(self: &Arc<Self>, message: &impl Serialize) {
        if matches!(self.push(message), Ok(false))
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(self.clone().drain());
        }
    }

    pub(crate) fn queued_bytes(&self) -> usize {
        self.queue.lock().0.len()
    }

    fn write_some(&self) -> io::Result<bool> {
        let (bytes, written) = &mut *self.queue.lock();
        while *written < bytes.len() {
            let write = || rustix::io::write(&self.stream, &bytes[*written..]);
            match rustix::io::retry_on_intr(write) {
                Ok(count) => *written += count,
                Err(Errno::AGAIN) => return Ok(false),
                Err(error) => return Err(error.into()),
            }
        }
        bytes.clear();
        bytes.shrink_to(2 * BUFFER_BYTES);
        *written = 0;
        Ok(true)
    }

    /// The stream is watched only while it is full. Otherwise each read at its other end would wake us.
    pub async fn drain(self: Arc<Self>) -> io::Result<()> {
        let _only_watcher = self.waiting.lock().await;
        while !self.write_some()? {
            pipe::Sender::from_owned_fd_unchecked(self.stream.try_clone()?)?.writable().await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_split_gives_each_line_once(sent in prop::collection::vec("[ab]{0,12}", 1..8), size in 1..20usize) {
            let (mut lines, mut got) = (Lines::new(8), Vec::new());
            for piece in (sent.join("\n") + "\n").as_bytes().chunks(size) {
                lines.room().extend(piece);
                while let Some(line) = lines.take() {
                    got.push(line.map(<[u8]>::to_vec));
                }
            }
            let expected = sent.into_iter().map(|line| if line.len() > 8 { Err(TooLong) } else { Ok(line.into()) });
            prop_assert_eq!(got, expected.collect::<Vec<_>>());
        }
    }
}
