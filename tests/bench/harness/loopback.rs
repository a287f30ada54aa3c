//! A keep-alive HTTP server that costs next to nothing, so that the clients are what is timed.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub const BODY: &str = r#"{"status":"ok","items":[1,2,3]}"#;

/// Answers every request with [`BODY`], until the process ends.
pub struct Loopback {
    pub origin: String,
    requests: Arc<AtomicUsize>,
}

impl Loopback {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server =
            Self { origin: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for connection in listener.incoming() {
                let requests = requests.clone();
                // A connection that fails shows as a failed call, so its error is not needed.
                thread::spawn(move || answer(&connection?, &requests));
            }
        });
        Ok(server)
    }

    /// How many requests arrived since this was last asked.
    pub fn take_request_count(&self) -> usize {
        self.requests.swap(0, Ordering::SeqCst)
    }
}

fn answer(mut connection: &TcpStream, requests: &AtomicUsize) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let response = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{BODY}",
        BODY.len()
    );
    let mut reader = BufReader::new(connection);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 {
        // Every request is a GET, which ends with its headers.
        if line == b"\r\n" {
            requests.fetch_add(1, Ordering::SeqCst);
            connection.write_all(response.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}
