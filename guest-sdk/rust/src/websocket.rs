//! A blocking WebSocket client for the origins that the plugin was granted.
//!
//! ```no_run
//! use plugpen_sdk::websocket::{Frame, Socket};
//!
//! let socket = Socket::connect("wss://example.com/feed")?;
//! socket.send("subscribe")?;
//! for frame in socket.receive(None)? {
//!     if let Frame::Text(text) = frame {
//!         println!("{text}");
//!     }
//! }
//! # Ok::<(), plugpen_sdk::Error>(())
//! ```
//!
//! `ws://` needs the origin's `http://` form, and `wss://` its `https://` one. The host adds that
//! origin's secrets to the handshake, and answers pings.

use std::fmt;
use std::time::Duration;

use crate::__private::extra_bindings::plugpen::plugin::websocket::{self as wit, SocketError};
use crate::IN_SANDBOX;

pub use wit::Frame;

/// An open connection, which closes when it is dropped. An instance may hold 8.
#[derive(Debug)]
pub struct Socket(wit::Socket);

impl Socket {
    /// Follows no redirect, and fails in a native test.
    pub fn connect(url: impl AsRef<str>) -> Result<Self, Error> {
        Self::connect_with_headers(url, &[])
    }

    /// As [`connect`](Self::connect), with these headers in the handshake.
    pub fn connect_with_headers(
        url: impl AsRef<str>,
        headers: &[(&str, &str)],
    ) -> Result<Self, Error> {
        if !IN_SANDBOX {
            return Err(Error::Failed("a native test has no host to open it".into()));
        }
        let headers: Vec<_> =
            headers.iter().map(|&(key, text)| (key.into(), text.into())).collect();
        Ok(Self(wit::Socket::connect(url.as_ref(), &headers)?))
    }

    /// Sends a string as text, or a `Vec<u8>` as bytes, and returns when it is written.
    pub fn send(&self, frame: impl Into<Frame>) -> Result<(), Error> {
        Ok(self.0.send(&frame.into())?)
    }

    /// Waits for a frame, and gives it with those that have arrived behind it. There are none if
    /// `timeout` passes first.
    pub fn receive(&self, timeout: impl Into<Option<Duration>>) -> Result<Vec<Frame>, Error> {
        let milliseconds = |time: Duration| time.as_millis().try_into().unwrap_or(u32::MAX);
        Ok(self.0.receive(timeout.into().map(milliseconds))?)
    }
}

impl From<String> for Frame {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Frame {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Vec<u8>> for Frame {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Binary(bytes)
    }
}

/// Why a socket cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The plugin may not reach that origin.
    Denied,
    /// The server answered the handshake with this HTTP status.
    Rejected(u16),
    /// The server closed it.
    Closed,
    /// Anything else, in words.
    Failed(String),
}

impl From<SocketError> for Error {
    fn from(error: SocketError) -> Self {
        match error {
            SocketError::Denied => Self::Denied,
            SocketError::Rejected(status) => Self::Rejected(status),
            SocketError::Closed => Self::Closed,
            SocketError::Failed(cause) => Self::Failed(cause),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Denied => write!(out, "the plugin is not allowed to open that WebSocket"),
            Self::Rejected(status) => write!(out, "the server refused the WebSocket with {status}"),
            Self::Closed => write!(out, "the server closed the WebSocket"),
            Self::Failed(cause) => write!(out, "the WebSocket failed: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
