//! A WebSocket server on the loopback address, which hands each connection to the test.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tungstenite::handshake::server::{Request, Response};
use tungstenite::{Message, WebSocket};

use super::PATIENCE;

pub trait Stream: Read + Write + Send {}

impl<S: Read + Write + Send> Stream for S {}

pub struct SocketSite {
    /// The `http://` or `https://` form, as a permission has it.
    pub origin: String,
    /// The `ws://` or `wss://` form.
    pub url: String,
    peers: Receiver<Peer>,
}

/// The server's end of one connection.
pub struct Peer {
    pub handshake: Request,
    pub socket: WebSocket<Box<dyn Stream>>,
}

impl SocketSite {
    pub fn new() -> Self {
        Self::start(None)
    }

    pub fn secure(tls: ServerConfig) -> Self {
        Self::start(Some(Arc::new(tls)))
    }

    fn start(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let rest =
            format!("{}://{}", tls.as_ref().map_or("", |_| "s"), listener.local_addr().unwrap());
        let (arrivals, peers) = channel();
        thread::spawn(move || {
            while let Ok((socket, _)) = listener.accept() {
                socket.set_nodelay(true).ok();
                socket.set_read_timeout(Some(PATIENCE)).ok();
                let stream: Box<dyn Stream> = match tls.clone() {
                    Some(tls) => {
                        Box::new(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket))
                    }
                    None => Box::new(socket),
                };
                let mut handshake = Request::default();
                let keep = |request: &Request, response: Response| {
                    handshake = request.clone();
                    Ok(response)
                };
                let accepted = tungstenite::accept_hdr(stream, keep).ok();
                accepted.and_then(|socket| arrivals.send(Peer { handshake, socket }).ok());
            }
        });
        Self { origin: format!("http{rest}"), url: format!("ws{rest}"), peers }
    }

    #[track_caller]
    pub fn accept(&self) -> Peer {
        self.peers.recv_timeout(PATIENCE).expect("a client connects")
    }

    /// Whether a handshake has ended that the test has not accepted.
    pub fn has_visitor(&self) -> bool {
        self.peers.try_recv().is_ok()
    }
}

impl Peer {
    #[track_caller]
    pub fn send(&mut self, message: impl Into<Message>) {
        self.socket.send(message.into()).unwrap();
    }

    #[track_caller]
    pub fn read(&mut self) -> Message {
        self.socket.read().unwrap()
    }

    /// The next text or bytes, as text.
    #[track_caller]
    pub fn text(&mut self) -> String {
        loop {
            let message = self.read();
            if !message.is_ping() {
                return message.to_text().unwrap().into();
            }
        }
    }

    /// Reads until the client has gone.
    pub fn wait_for_end(mut self) {
        while self.socket.read().is_ok() {}
    }

    pub fn close(mut self) {
        self.socket.close(None).ok();
        self.socket.read().ok();
    }
}
