//! Reads a response's body: whole, or as server-sent events.

use std::time::Duration;

use reqwest::Response;

use crate::proxy::fault::{Fault, MAX_MESSAGE_BYTES};
use crate::proxy::lines::Lines;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Event {
    pub name: String,
    pub data: Vec<u8>,
}

/// What is needed to go on with a stream on a new connection.
#[derive(Default)]
pub(super) struct Position {
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
}

pub(super) struct Events {
    lines: Lines,
    event: Event,
    id: Option<String>,
    pub position: Position,
}

impl Events {
    pub fn new(position: Position) -> Self {
        Self { lines: Lines::new(MAX_MESSAGE_BYTES), event: Event::default(), id: None, position }
    }

    /// `None` once the connection has ended, in whatever way.
    pub async fn next(&mut self, response: &mut Response) -> Result<Option<Event>, Fault> {
        loop {
            // A server that sends without pause must not hold up the others.
            tokio::task::consume_budget().await;
            if let Some(event) = self.take()? {
                return Ok(Some(event));
            }
            let Ok(Some(chunk)) = response.chunk().await else { return Ok(None) };
            self.lines.room().extend_from_slice(&chunk);
        }
    }

    fn take(&mut self) -> Result<Option<Event>, Fault> {
        while let Some(line) = self.lines.take() {
            let line = line.map_err(|_| Fault::too_large())?;
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
            if line.is_empty() {
                self.position.last_id = self.id.take().or(self.position.last_id.take());
                let mut event = std::mem::take(&mut self.event);
                if event.data.pop().is_some() {
                    return Ok(Some(event));
                }
                continue;
            }
            let mut parts = line.splitn(2, |&byte| byte == b':');
            let (field, value) = (parts.next(), parts.next().unwrap_or_default());
            let value = value.strip_prefix(b" ").unwrap_or(value);
            let text = || String::from_utf8_lossy(value).into_owned();
            match field.unwrap_or_default() {
                b"data" if self.event.data.len() + value.len() > MAX_MESSAGE_BYTES => {
                    return Err(Fault::too_large());
                }
                b"data" => {
                    self.event.data.extend_from_slice(value);
                    self.event.data.push(b'\n');
                }
                b"event" => self.event.name = text(),
                b"id" => self.id = Some(text()),
                b"retry" => self.position.retry = text().parse().ok().map(Duration::from_millis),
                _ => {}
            }
        }
        Ok(None)
    }
}

/// The whole body, if it has at most `max_bytes` once it is unpacked.
pub(crate) async fn body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    let cut = |_| Fault::Broken("broke off its answer".into());
    while let Some(chunk) = response.chunk().await.map_err(cut)? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            let mib = max_bytes >> 20;
            return Err(Fault::Limit(format!("fixed limit of {mib} MiB for a message")));
        }
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_split_and_either_line_end_give_the_same_events(sent in prop::collection::vec("[a: \n]{0,9}", 1..5), end in "\r?\n", size in 1..30usize) {
            let written = sent.iter().enumerate().map(|(id, data)| format!(": hello\nid: {id}\ndata: {}\n\n", data.replace('\n', "\ndata: ")));
            let stream = format!("\u{FEFF}{}id: unfinished\n", written.collect::<String>()).replace('\n', &end);
            let (mut events, mut got) = (Events::new(Position::default()), Vec::new());
            for piece in stream.as_bytes().chunks(size) {
                events.lines.room().extend(piece);
                while let Some(event) = events.take().unwrap() {
                    got.push(String::from_utf8(event.data).unwrap());
                }
            }
            prop_assert_eq!(events.position.last_id, Some((sent.len() - 1).to_string()));
            prop_assert_eq!(got, sent);
        }
    }
}
