//! Waits on the loopback address for the browser to come back from a login.

use std::collections::HashMap;
use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

pub(super) const PATH: &str = "/callback";
const MAX_REQUEST_BYTES: u64 = 64 << 10;
const MAX_CONNECTIONS: usize = 64;

pub(super) type Query = HashMap<String, String>;

/// The query of the first request that has `state`. Any program can send others, so they end nothing.
pub(super) async fn wait(listener: &TcpListener, state: &str) -> io::Result<Query> {
    // Browsers open connections that they never use.
    let mut visits = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if visits.len() < MAX_CONNECTIONS => {
                let visit = answer(accepted?.0, state.to_owned());
                visits.spawn(tokio::time::timeout(super::PATIENCE, visit));
            }
            Some(visit) = visits.join_next() => if let Ok(Ok(Some(query))) = visit {
                return Ok(query);
            },
        }
    }
}

async fn answer(mut stream: TcpStream, state: String) -> Option<Query> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let query = first.split(' ').nth(1)?.strip_prefix(PATH).and_then(|rest| rest.strip_prefix('?'));
    let query: Query =
        url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect();
    let is_ours = query.get("state") == Some(&state);
    let (status, words) = match is_ours {
        true => ("200 OK", "You can close this page, and go back to the terminal."),
        false => ("400 Bad Request", "This is not the login that plugpen is waiting for."),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncache-control: no-store\r\n\
         connection: close\r\ncontent-length: {}\r\n\r\n{words}",
        words.len()
    );
    // The login counts even if the browser has gone.
    stream.write_all(response.as_bytes()).await.ok();
    is_ours.then_some(query)
}
