//! A WebSocket that carries both calls and events. The host adds the token to its handshake.

use std::time::{Duration, Instant};

use plugpen_sdk::http::Url;
use plugpen_sdk::websocket::{Error, Frame, Socket};
use plugpen_sdk::{Result, bail, ensure};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(25);

pub struct Link {
    socket: Socket,
    calls: u64,
    /// What came while an answer was awaited.
    early: Vec<String>,
}

impl Link {
    pub fn open(server: &Url) -> Result<Self> {
        match Socket::connect(server.as_str().replacen("http", "ws", 1)) {
            Err(error @ Error::Rejected(401 | 403)) => bail!("{error}. Check the setting `token`"),
            socket => Ok(Self { socket: socket?, calls: 0, early: Vec::new() }),
        }
    }

    /// The whole answer, whatever its `status`.
    pub fn call(&mut self, action: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        let mut request = json!({"action": action, "echo": self.calls});
        request["params"] = params;
        self.socket.send(request.to_string())?;
        let (start, mut answer) = (Instant::now(), None);
        loop {
            let left = PATIENCE.saturating_sub(start.elapsed());
            ensure!(!left.is_zero(), "the server did not answer `{action}` in time");
            for text in self.texts(Some(left))? {
                match serde_json::from_str::<Value>(&text) {
                    Ok(json) if json["echo"] == self.calls => answer = Some(json),
                    _ => self.early.push(text),
                }
            }
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }

    /// Waits for events, and gives the JSON of all that have arrived.
    pub fn events(&mut self) -> Result<Vec<String>> {
        if self.early.is_empty() { self.texts(None) } else { Ok(std::mem::take(&mut self.early)) }
    }

    fn texts(&self, timeout: Option<Duration>) -> Result<Vec<String>> {
        let texts = self.socket.receive(timeout)?.into_iter().filter_map(|frame| match frame {
            Frame::Text(text) => Some(text),
            Frame::Binary(bytes) => String::from_utf8(bytes).ok(),
        });
        Ok(texts.collect())
    }
}
