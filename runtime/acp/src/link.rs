//! JSON-RPC with one request in flight. A line is read only when the last has been dealt with, so
//! an agent that prints without pause fills its own pipe and none of our memory.

use agent_client_protocol::v1::schema::{RequestPermissionRequest, SessionNotification};
use agent_client_protocol::{
    ErrorCode, JsonRpcMessage, JsonRpcRequest, JsonRpcResponse, RawJsonRpcError, RawJsonRpcId,
    RawJsonRpcMessage, RawJsonRpcParams, RawJsonRpcResponse,
};
use serde_json::{Value, json};

use crate::{Error, permission};

const MAX_ERROR_BYTES: usize = 2048;

/// The agent's standard input and output. Its errors read on from the words "the agent".
pub trait Wire: Send {
    /// Queues a message as one line.
    fn send(&mut self, message: &Value);

    /// The next line, of a bounded length. Dropping the future must lose nothing.
    fn receive(&mut self) -> impl Future<Output = Result<Vec<u8>, String>> + Send;
}

pub(crate) enum Incoming {
    /// To the request in flight.
    Response(Result<Value, Error>),
    Update(Box<SessionNotification>),
    Asks(RawJsonRpcId, Box<RequestPermissionRequest>),
    /// It no longer waits for the answer to this request of its own.
    Withdraws(RawJsonRpcId),
    /// A sign of life, and no more.
    Other,
}

pub(crate) struct Link<W> {
    wire: W,
    last_id: i64,
}

impl<W: Wire> Link<W> {
    pub fn new(wire: W) -> Self {
        Self { wire, last_id: 0 }
    }

    pub fn request(&mut self, request: &impl JsonRpcRequest) -> Result<(), Error> {
        self.last_id += 1;
        self.send(request, json!({"jsonrpc": "2.0", "id": self.last_id}))
    }

    pub fn notify(&mut self, notification: &impl JsonRpcMessage) -> Result<(), Error> {
        self.send(notification, json!({"jsonrpc": "2.0"}))
    }

    fn send(&mut self, message: &impl JsonRpcMessage, mut frame: Value) -> Result<(), Error> {
        let message = message
            .to_untyped_message()
            .map_err(|error| Error::Broken(format!("cannot be sent a message: {error}")))?;
        (frame["method"], frame["params"]) = (message.method.into(), message.params);
        self.wire.send(&frame);
        Ok(())
    }

    pub fn respond(&mut self, id: RawJsonRpcId, result: Value) {
        self.wire.send(&json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    /// For use outside a turn: updates are dropped, and nothing is permitted.
    pub async fn ask<R: JsonRpcRequest>(&mut self, request: R) -> Result<R::Response, Error> {
        self.request(&request)?;
        loop {
            if let Some(response) = self.pass().await? {
                return parse(response?);
            }
        }
    }

    /// Deals with one message outside a turn, and returns it if it is the response.
    pub async fn pass(&mut self) -> Result<Option<Result<Value, Error>>, Error> {
        match self.next().await? {
            Incoming::Response(response) => return Ok(Some(response)),
            Incoming::Asks(id, asked) => {
                self.respond(id, permission::outcome(&asked.options, false))
            }
            _ => {}
        }
        Ok(None)
    }

    /// Skips lines that are no message, since launchers and shells print banners.
    pub async fn next(&mut self) -> Result<Incoming, Error> {
        loop {
            let line = self.wire.receive().await.map_err(Error::Broken)?;
            if let Ok(message) = serde_json::from_str(&whole_characters(&line)) {
                return Ok(self.sort(message));
            }
        }
    }

    fn sort(&mut self, message: RawJsonRpcMessage) -> Incoming {
        let value =
            |params: Option<RawJsonRpcParams>| params.map_or(Value::Null, |p| p.into_value());
        match message {
            RawJsonRpcMessage::Response(response) if *response.id() != self.last_id.into() => {
                Incoming::Other
            }
            RawJsonRpcMessage::Response(RawJsonRpcResponse::Result { result, .. }) => {
                Incoming::Response(Ok(result))
            }
            RawJsonRpcMessage::Response(RawJsonRpcResponse::Error { error, .. }) => {
                Incoming::Response(Err(failure(&error)))
            }
            RawJsonRpcMessage::Notification(note) if &*note.method == "$/cancel_request" => {
                serde_json::from_value(value(note.params)["requestId"].clone())
                    .map_or(Incoming::Other, Incoming::Withdraws)
            }
            RawJsonRpcMessage::Notification(note) => {
                SessionNotification::parse_message(&note.method, &value(note.params))
                    .map_or(Incoming::Other, |update| Incoming::Update(update.into()))
            }
            RawJsonRpcMessage::Request(request) => {
                match RequestPermissionRequest::parse_message(
                    &request.method,
                    &value(request.params),
                ) {
                    Ok(asked) => Incoming::Asks(request.id, asked.into()),
                    Err(error) => {
                        let error = RawJsonRpcError::new(error.code.into(), error.message);
                        self.wire
                            .send(&json!({"jsonrpc": "2.0", "id": request.id, "error": error}));
                        Incoming::Other
                    }
                }
            }
        }
    }
}

pub(crate) fn parse<R: JsonRpcResponse>(result: Value) -> Result<R, Error> {
    // Some agents answer `null` where every member is optional.
    let result = if result.is_null() { json!({}) } else { result };
    R::from_json("", result)
        .map_err(|_| Error::Broken("gave a response that is not the protocol's".into()))
}

fn failure(error: &RawJsonRpcError) -> Error {
    if error.code == ErrorCode::AUTH_REQUIRED.value() {
        return Error::NeedsLogin;
    }
    let mut words = match error.data.value() {
        Some(data) => format!("{} {data}", error.message),
        None => error.message.clone(),
    };
    words.truncate(words.floor_char_boundary(MAX_ERROR_BYTES));
    Error::Failed(words)
}

/// A line of JSON with each half of an emoji replaced. JavaScript leaves one in text that it cuts,
/// and JSON's readers refuse it. If that message were skipped, a request could wait for ever.
pub fn whole_characters(line: &[u8]) -> String {
    let mut line = String::from_utf8_lossy(line).into_owned();
    let unit = |line: &str, at: usize| {
        u16::from_str_radix(line.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut from = 0;
    while let Some(at) = line.get(from..).and_then(|rest| Some(from + rest.find('\\')?)) {
        from = at + 2;
        match (unit(&line, at), unit(&line, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => from = at + 12,
            (Some(0xD800..=0xDFFF), _) => line.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_of_javascript_is_read(units in prop::collection::vec(prop::sample::select(&[0x5c_u16, 0x75, 0xe9, 0xd83d, 0xde00][..]), 0..12)) {
            let spell = |&unit: &u16| match unit {
                0x5c => "\\\\".into(),
                0x75 | 0xe9 => String::from_utf16_lossy(&[unit]),
                _ => format!("\\u{unit:04x}"),
            };
            let line = format!("\"{}\"", units.iter().map(spell).collect::<String>());
            let read: String = serde_json::from_str(&whole_characters(line.as_bytes())).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }

        #[test]
        fn noise_keeps_its_length(line in r"[\\ud8c0é+]{0,24}") {
            prop_assert_eq!(whole_characters(line.as_bytes()).len(), line.len());
        }
    }
}
