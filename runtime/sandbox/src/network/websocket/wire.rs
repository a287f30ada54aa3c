//! A socket after its handshake. A task of its own reads ahead and keeps it alive, so that pings
//! wake no guest. No error or close reason repeats a word of the server's.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::{Frame, SocketError, failed};

/// For a handshake or a write, and before a quiet server is pinged and then given up on. Routers
/// commonly forget a connection after a minute of silence.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
/// The largest attachment fits in Base64.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// With this much waiting for the guest, the host stops reading and the server has to wait.
const READ_AHEAD_BYTES: usize = 1 << 20;
/// What a frame counts beside its content, so that at most 1,024 wait.
const FRAME_BYTES: usize = 1 << 10;
/// An idle connection keeps this much.
const BUFFER_BYTES: usize = 16 << 10;
/// After a ping or a pong, which no limit of the guest's counts.
const CONTROL_PAUSE: Duration = Duration::from_millis(1);
/// How long the goodbye may take.
const CLOSING: Duration = Duration::from_secs(1);

type Sink<S> = Arc<Mutex<SplitSink<WebSocketStream<S>, Message>>>;
/// A frame with its share of the read-ahead, or why no more will come.
type Arrival = Result<(Frame, OwnedSemaphorePermit), SocketError>;

/// Dropping it closes the socket.
pub(super) struct Wire<S> {
    sink: Sink<S>,
    arrivals: UnboundedReceiver<Arrival>,
    end: Option<SocketError>,
    patience: Duration,
}

impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> Wire<S> {
    /// `held` is dropped once the socket has been closed.
    pub async fn open(stream: S, patience: Duration, held: impl Send + 'static) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(BUFFER_BYTES)
            .write_buffer_size(0)
            .max_write_buffer_size(MAX_MESSAGE_BYTES + BUFFER_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let socket = WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await;
        let ((sink, stream), (queue, arrivals)) = (socket.split(), unbounded_channel());
        let sink = Arc::new(Mutex::new(sink));
        let wire = Self { sink: sink.clone(), arrivals, end: None, patience };
        tokio::spawn(async move {
            let _held = held;
            tokio::select! {
                end = read(stream, &sink, &queue, patience) => drop(queue.send(Err(end))),
                () = queue.closed() => {}
            }
            timeout(CLOSING, async { sink.lock().await.close().await }).await.ok();
        });
        wire
    }

    pub async fn send(&mut self, frame: Frame) -> Result<(), SocketError> {
        if frame.bytes().len() > MAX_MESSAGE_BYTES {
            return Err(too_large());
        }
        let message = match frame {
            Frame::Text(text) => Message::text(text),
            Frame::Binary(bytes) => Message::binary(bytes),
        };
        write(&self.sink, message, self.patience).await
    }

    /// Waits for a frame, and gives all that have arrived. None is lost if the future is dropped.
    pub async fn receive(&mut self) -> Result<Vec<Frame>, SocketError> {
        let mut arrived = Vec::new();
        if self.end.is_none() && self.arrivals.recv_many(&mut arrived, usize::MAX).await == 0 {
            self.end = Some(SocketError::Closed);
        }
        let mut frames = Vec::with_capacity(arrived.len());
        for arrival in arrived {
            match arrival {
                Ok((frame, _)) => frames.push(frame),
                Err(end) => self.end = Some(end),
            }
        }
        self.end.clone().filter(|_| frames.is_empty()).map_or(Ok(frames), Err)
    }
}

async fn write<S: AsyncRead + AsyncWrite + Unpin>(
    sink: &Sink<S>,
    message: Message,
    patience: Duration,
) -> Result<(), SocketError> {
    let written = timeout(patience, async { sink.lock().await.send(message).await }).await;
    written.map_err(|_| failed("the server has stopped reading"))?.map_err(explain)
}

/// Fills `queue`, and says why that ended. The library answers pings as it reads.
async fn read<S: AsyncRead + AsyncWrite + Unpin>(
    mut stream: SplitStream<WebSocketStream<S>>,
    sink: &Sink<S>,
    queue: &UnboundedSender<Arrival>,
    patience: Duration,
) -> SocketError {
    let room = Arc::new(Semaphore::new(READ_AHEAD_BYTES));
    let mut has_pinged = false;
    loop {
        let Ok(next) = timeout(patience, stream.next()).await else {
            if has_pinged {
                return failed("the server answers no ping, so the connection is dead");
            }
            has_pinged = true;
            match write(sink, Message::Ping(Default::default()), patience).await {
                Ok(()) => continue,
                Err(error) => return error,
            }
        };
        has_pinged = false;
        let frame = match next {
            Some(Ok(Message::Text(text))) => Frame::Text(text.as_str().into()),
            Some(Ok(Message::Binary(bytes))) => Frame::Binary(bytes.into()),
            Some(Ok(Message::Close(_))) | None => return SocketError::Closed,
            Some(Err(error)) => return explain(error),
            Some(Ok(_)) => {
                sleep(CONTROL_PAUSE).await;
                continue;
            }
        };
        let share = READ_AHEAD_BYTES.min(frame.bytes().len() + FRAME_BYTES) as u32;
        let Ok(share) = room.clone().acquire_many_owned(share).await else {
            return SocketError::Closed;
        };
        queue.send(Ok((frame, share))).ok();
    }
}

fn too_large() -> SocketError {
    failed(format!("a message is over the fixed limit of {} MiB", MAX_MESSAGE_BYTES >> 20))
}

fn explain(error: Error) -> SocketError {
    match error {
        Error::ConnectionClosed
        | Error::AlreadyClosed
        | Error::Protocol(
            ProtocolError::SendAfterClosing | ProtocolError::ResetWithoutClosingHandshake,
        ) => SocketError::Closed,
        Error::Capacity(_) => too_large(),
        Error::Io(error) => failed(format!("the connection broke: {}", error.kind())),
        Error::WriteBufferFull(_) => failed("the server has stopped reading"),
        _ => failed("the server broke the WebSocket protocol"),
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{DuplexStream, duplex};

    use super::*;

    async fn pair(patience: Duration) -> (Wire<DuplexStream>, WebSocketStream<DuplexStream>) {
        let (near, far) = duplex(BUFFER_BYTES);
        let server = WebSocketStream::from_raw_socket(far, Role::Server, None).await;
        (Wire::open(near, patience, ()).await, server)
    }

    #[tokio::test]
    async fn a_quiet_server_is_pinged_and_one_that_does_not_answer_is_given_up_on() {
        let (mut wire, mut server) = pair(Duration::from_millis(20)).await;
        let end = wire.receive().await;
        assert!(matches!(end, Err(SocketError::Failed(words)) if words.contains("no ping")));
        assert!(server.next().await.unwrap().unwrap().is_ping());
    }

    #[tokio::test]
    async fn a_flood_waits_for_the_guest_and_loses_nothing() {
        let (mut wire, mut server) = pair(PATIENCE).await;
        let flood = tokio::spawn(async move {
            for number in 0..5000 {
                server.send(Message::text(format!("{number:100}"))).await.unwrap();
            }
        });
        sleep(Duration::from_millis(100)).await;
        assert!(!flood.is_finished());
        let mut texts = Vec::new();
        while let Ok(frames) = wire.receive().await {
            assert!(frames.len() <= READ_AHEAD_BYTES / FRAME_BYTES);
            texts.extend(frames.iter().map(|frame| frame.bytes().to_vec()));
        }
        assert!(texts.into_iter().eq((0..5000).map(|it| format!("{it:100}").into_bytes())));
    }
}
