//! Lines on standard input and output, without the thread pool that Tokio's own handles go through.

use std::future::Future;
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use parking_lot::Mutex;
use plugpen_host::Host;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcRequest, JsonRpcResponse, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::transport::Transport;
use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
use rustix::io::Errno;
use rustix::stdio::{stdin, stdout};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::unix::pipe;
use tokio::task::JoinSet;

use crate::calls;
use crate::frames::{self, Frame};

/// Far more than a model can write in one call.
const MAX_LINE_BYTES: usize = 16 << 20;
/// A pipe's capacity. The buffers shrink back to this after a large message.
const BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct Stdio {
    input: Box<dyn AsyncRead + Send + Unpin>,
    lines: Lines,
    output: Arc<Output>,
    host: Host,
    /// Whether `initialize` has been answered.
    initialized: bool,
    /// What runs only for as long as there is input.
    background: JoinSet<()>,
    _modes: [Option<NonBlocking>; 2],
}

/// Puts a stream's mode back afterwards, as other programs may share the stream.
struct NonBlocking(BorrowedFd<'static>, OFlags);

impl NonBlocking {
    /// Agents hand a server pipes or sockets. A file or a terminal is left as it is.
    fn set(stream: BorrowedFd<'static>) -> io::Result<Option<Self>> {
        if !matches!(
            FileType::from_raw_mode(fstat(stream)?.st_mode),
            FileType::Fifo | FileType::Socket
        ) {
            return Ok(None);
        }
        let before = fcntl_getfl(stream)?;
        fcntl_setfl(stream, before | OFlags::NONBLOCK)?;
        Ok(Some(Self(stream, before)))
    }
}

impl Drop for NonBlocking {
    fn drop(&mut self) {
        fcntl_setfl(self.0, self.1).ok();
    }
}

impl Stdio {
    pub fn open(host: Host, background: JoinSet<()>) -> io::Result<Self> {
        let (input_mode, output_mode) = (NonBlocking::set(stdin())?, NonBlocking::set(stdout())?);
        let input: Box<dyn AsyncRead + Send + Unpin> = match input_mode {
            Some(_) => {
                Box::new(pipe::Receiver::from_owned_fd_unchecked(stdin().try_clone_to_owned()?)?)
            }
            None => Box::new(tokio::io::stdin()),
        };
        Ok(Self {
            input,
            lines: Lines::default(),
            output: Arc::default(),
            host,
            initialized: false,
            background,
            _modes: [input_mode, output_mode],
        })
    }

    fn answer_at_once(&self, message: &mut ClientJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let ClientJsonRpcMessage::Request(JsonRpcRequest {
            id,
            request: ClientRequest::CallToolRequest(call),
            ..
        }) = message
        else {
            return None;
        };
        Some(match self.initialized.then(|| calls::answer_at_once(&self.host, call))?? {
            Ok(result) => ServerJsonRpcMessage::response(result, id.clone()),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id.clone())),
        })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ServerJsonRpcMessage::Response(JsonRpcResponse {
            result: ServerResult::InitializeResult(_),
            ..
        }) = message
        {
            self.initialized = true;
        }
        let unfinished =
            self.output.push(&message).map(|done| (!done).then(|| self.output.clone()));
        async move {
            match unfinished? {
                Some(output) => Box::pin(output.drain()).await,
                None => Ok(()),
            }
        }
    }

    /// rmcp drops this future whenever something else happens, so all its state is in `self`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let answer = match self.lines.next() {
                Some(Frame::Message(mut message)) => match self.answer_at_once(&mut message) {
                    Some(answer) => answer,
                    None => return Some(message),
                },
                Some(Frame::Malformed(answer)) => answer,
                Some(Frame::Ignored) => continue,
                None if self.lines.ended => {
                    self.background.abort_all();
                    return None;
                }
                None => {
                    if self.input.read_buf(self.lines.room()).await.ok()? == 0 {
                        self.lines.end();
                    }
                    continue;
                }
            };
            if !self.output.push(&answer).ok()? {
                tokio::spawn(self.output.clone().drain());
            }
            // A client that sends calls without pause must not starve those that are under way.
            tokio::task::consume_budget().await;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.clone().drain().await
    }
}

#[derive(Default)]
struct Lines {
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// How far there is known to be no line end.
    searched: usize,
    /// The rest of a line that was too long is being dropped.
    skipping: bool,
    ended: bool,
}

impl Lines {
    fn next(&mut self) -> Option<Frame> {
        let found =
            memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
        let end = found.unwrap_or(self.buffer.len());
        let frame = match found {
            _ if self.skipping => found.map(|_| Frame::Ignored),
            _ if end - self.start > MAX_LINE_BYTES => {
                Some(Frame::Malformed(frames::too_long(MAX_LINE_BYTES)))
            }
            Some(_) => Some(frames::parse(&self.buffer[self.start..end])),
            None => None,
        };
        self.skipping = found.is_none() && (self.skipping || frame.is_some());
        self.searched = found.map_or(end, |end| end + 1);
        if found.is_some() || self.skipping {
            self.start = self.searched;
        }
        frame
    }

    fn room(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        (self.searched, self.start) = (self.searched - self.start, 0);
        if self.buffer.is_empty() {
            self.buffer.shrink_to(2 * BUFFER_BYTES);
        }
        self.buffer.reserve(BUFFER_BYTES);
        &mut self.buffer
    }

    /// The last line counts even without a line end.
    fn end(&mut self) {
        self.buffer.push(b'\n');
        self.ended = true;
    }
}

/// Messages are queued whole and in order, so a sender that gives up cannot tear one.
#[derive(Default)]
struct Output {
    /// The queued bytes, and how many of them have been written.
    queue: Mutex<(Vec<u8>, usize)>,
    waiting: tokio::sync::Mutex<()>,
}

impl Output {
    /// Returns whether everything has been written.
    fn push(&self, message: &ServerJsonRpcMessage) -> io::Result<bool> {
        let mut queue = self.queue.lock();
        serde_json::to_writer(&mut queue.0, message)?;
        queue.0.push(b'\n');
        drop(queue);
        self.write_some()
    }

    fn write_some(&self) -> io::Result<bool> {
        let (bytes, written) = &mut *self.queue.lock();
        while *written < bytes.len() {
            match rustix::io::retry_on_intr(|| rustix::io::write(stdout(), &bytes[*written..])) {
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

    /// The stream is watched only while it is full. Otherwise each read by the client would wake us.
    async fn drain(self: Arc<Self>) -> io::Result<()> {
        let _only_watcher = self.waiting.lock().await;
        while !self.write_some()? {
            pipe::Sender::from_owned_fd_unchecked(stdout().try_clone_to_owned()?)?
                .writable()
                .await?;
        }
        Ok(())
    }
}
