//! A keep-alive HTTP server that costs next to nothing, so that the clients are what is timed.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub const BODY: &str = r#"{"status":"ok","items":[1,2,3]}"#;

/// Answers every request alike, until the process ends.
pub struct Loopback {
    pub origin: String,
    requests: Arc<AtomicUsize>,
}

impl Loopback {
    pub fn start() -> io::Result<Self> {
        Self::answering(BODY.into(), "application/json")
    }

    pub fn answering(body: Vec<u8>, kind: &str) -> io::Result<Self> {
        let head = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let response = Arc::new([head.into_bytes(), body].concat());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server =
            Self { origin: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for connection in listener.incoming() {
                let (requests, response) = (requests.clone(), response.clone());
                // A connection that fails shows as a failed call, so its error is not needed.
                thread::spawn(move || answer(&connection?, &response, &requests));
            }
        });
        Ok(server)
    }

    /// How many requests arrived since this was last asked.
    pub fn take_request_count(&self) -> usize {
        self.requests.swap(0, Ordering::SeqCst)
    }
}

fn answer(mut connection: &TcpStream, response: &[u8], requests: &AtomicUsize) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 {
        // No request has a body with a blank line.
        if line == b"\r\n" {
            requests.fetch_add(1, Ordering::SeqCst);
            connection.write_all(response)?;
        }
        line.clear();
    }
    Ok(())
}
