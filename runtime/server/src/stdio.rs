//! Lines on standard input and output, without the thread pool that Tokio's own handles go through.

use std::future::Future;
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use plugpen_host::Host;
use plugpen_host::proxy::{Lines, Outbox, TooLong};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcResponse, ServerJsonRpcMessage, ServerResult};
use rmcp::transport::Transport;
use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
use rustix::stdio::{stdin, stdout};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::unix::pipe;
use tokio::task::JoinSet;

use crate::calls::{Direct, Running};
use crate::frames::{self, Frame};

/// Far more than a model can write in one call.
const MAX_LINE_BYTES: usize = 16 << 20;

pub(crate) struct Stdio {
    input: Box<dyn AsyncRead + Send + Unpin>,
    lines: Lines,
    ended: bool,
    output: Arc<Outbox>,
    host: Host,
    /// Whether `initialize` has been answered.
    initialized: bool,
    /// The call that is being run here, and not by rmcp.
    call: Option<Direct>,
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
            lines: Lines::new(MAX_LINE_BYTES),
            ended: false,
            output: Outbox::new(stdout().try_clone_to_owned()?),
            call: None,
            host,
            initialized: false,
            background,
            _modes: [input_mode, output_mode],
        })
    }

    async fn read(input: &mut (impl AsyncRead + Unpin), lines: &mut Lines, ended: &mut bool) {
        *ended = input.read_buf(lines.room()).await.unwrap_or(0) == 0;
        if *ended {
            lines.end();
        }
    }

    fn next_frame(&mut self) -> Option<Frame> {
        let too_long = |TooLong| Frame::Malformed(frames::too_long(MAX_LINE_BYTES));
        Some(self.lines.take()?.map_or_else(too_long, frames::parse))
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
            let answer = if let Some(call) = &mut self.call {
                let Self { input, lines, ended, .. } = self;
                let more_input = async {
                    if lines.is_drained() && !*ended {
                        Self::read(input, lines, ended).await;
                    }
                };
                let answer = call.answer_before(more_input).await;
                let call = self.call.take()?;
                match answer {
                    Some(answer) => answer,
                    None => return Some(call.hand_over()),
                }
            } else {
                match self.next_frame() {
                    Some(Frame::Message(message)) if !self.initialized => return Some(message),
                    Some(Frame::Message(mut message)) => {
                        let Some(running) = Running::direct(&self.host, &mut message) else {
                            return Some(message);
                        };
                        self.call = Some(Direct { message, running });
                        continue;
                    }
                    Some(Frame::Malformed(answer)) => answer,
                    Some(Frame::Ignored) => continue,
                    None if self.ended => {
                        self.background.abort_all();
                        return None;
                    }
                    None => {
                        Self::read(&mut self.input, &mut self.lines, &mut self.ended).await;
                        continue;
                    }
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
