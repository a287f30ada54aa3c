//! An HTTP server on the loopback address that remembers who came and what they asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::wait_until;

/// Writes a whole response. If it writes nothing, the client is left waiting.
type Handler = dyn Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync;

pub struct Site {
    pub address: SocketAddr,
    pub origin: String,
    visits: Arc<Mutex<Visits>>,
}

#[derive(Clone)]
enum Transport {
    Plain,
    Tls(Arc<ServerConfig>),
    /// TLS, after a `CONNECT` request.
    Tunnel(Arc<ServerConfig>),
}

#[derive(Default)]
struct Visits {
    connected: Vec<SocketAddr>,
    disconnected: Vec<SocketAddr>,
    requests: Vec<Arc<Request>>,
}

pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

pub fn respond(
    out: &mut dyn Write,
    status: u16,
    headers: &[&str],
    body: impl AsRef<[u8]>,
) -> io::Result<()> {
    let body = body.as_ref();
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n", body.len());
    out.write_all(&[head.as_bytes(), body].concat())
}

pub fn redirect(out: &mut dyn Write, location: &str) -> io::Result<()> {
    respond(out, 302, &[&format!("location: {location}")], "")
}

pub fn gzip(out: &mut dyn Write, body: &[u8]) -> io::Result<()> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body)?;
    respond(out, 200, &["content-encoding: gzip"], encoder.finish()?)
}

/// Responds with each piece as a chunk of its own.
pub fn stream<'a>(out: &mut dyn Write, pieces: impl Iterator<Item = &'a [u8]>) -> io::Result<()> {
    out.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
    pieces.chain([&[][..]]).try_for_each(|piece| {
        out.write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())
    })
}

pub fn greet(_: &Request, out: &mut dyn Write) -> io::Result<()> {
    respond(out, 200, &[], "hello")
}

impl Site {
    /// Answers everything with "hello".
    pub fn new() -> Self {
        Self::answering(greet)
    }

    pub fn answering(
        handler: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::start(Arc::new(handler), Transport::Plain)
    }

    pub fn secure(tls: ServerConfig) -> Self {
        Self::start(Arc::new(greet), Transport::Tls(Arc::new(tls)))
    }

    /// A proxy that plays every host behind it itself, and so contacts nothing.
    pub fn proxy(
        tls: ServerConfig,
        handler: impl Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::start(Arc::new(handler), Transport::Tunnel(Arc::new(tls)))
    }

    fn start(handler: Arc<Handler>, transport: Transport) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let scheme = if matches!(transport, Transport::Tls(_)) { "https" } else { "http" };
        let origin = format!("{scheme}://{address}");
        let site = Self { address, origin, visits: Arc::default() };
        let visits = site.visits.clone();
        thread::spawn(move || {
            while let Ok((socket, peer)) = listener.accept() {
                visits.lock().unwrap().connected.push(peer);
                let (handler, transport, visits) =
                    (handler.clone(), transport.clone(), visits.clone());
                thread::spawn(move || {
                    socket.set_nodelay(true).ok();
                    // Every conversation ends with the client going away.
                    transport.serve(socket, &*handler, &visits).ok();
                    visits.lock().unwrap().disconnected.push(peer);
                });
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// Its origin under a host name.
    pub fn named(&self, host: &str) -> String {
        format!("http://{host}:{}", self.address.port())
    }

    /// How many connections it has had. A probe queues behind any that are not yet accepted.
    pub fn connections(&self) -> usize {
        let socket = TcpStream::connect(self.address).unwrap();
        let probe = socket.local_addr().unwrap();
        wait_until("the site accepts", || self.visits.lock().unwrap().connected.contains(&probe));
        let connected = &mut self.visits.lock().unwrap().connected;
        connected.retain(|peer| *peer != probe);
        connected.len()
    }

    pub fn is_idle(&self) -> bool {
        let visits = self.visits.lock().unwrap();
        visits.connected.iter().all(|peer| visits.disconnected.contains(peer))
    }

    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.visits.lock().unwrap().requests.clone()
    }

    #[track_caller]
    pub fn last_request(&self) -> Arc<Request> {
        self.requests().pop().expect("a request has arrived")
    }
}

impl Transport {
    fn serve(
        self,
        mut socket: TcpStream,
        handler: &Handler,
        visits: &Mutex<Visits>,
    ) -> io::Result<()> {
        let tls = match self {
            Self::Plain => return converse(socket, handler, visits),
            Self::Tls(tls) => tls,
            Self::Tunnel(tls) => {
                Request::read(&mut BufReader::new(&socket))?;
                socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                tls
            }
        };
        converse(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket), handler, visits)
    }
}

fn converse(
    socket: impl Read + Write,
    handler: &Handler,
    visits: &Mutex<Visits>,
) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    loop {
        let request = Arc::new(Request::read(&mut socket)?);
        visits.lock().unwrap().requests.push(request.clone());
        handler(&request, socket.get_mut())?;
        socket.get_mut().flush()?;
    }
}

impl Request {
    /// The path and the query.
    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    /// Every value of a header.
    pub fn header(&self, name: &str) -> Vec<&str> {
        let fields = self.head.lines().skip(1).filter_map(|line| line.split_once(": "));
        fields.filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value).collect()
    }

    fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut request = Self { head: String::new(), body: Vec::new() };
        while !request.head.ends_with("\r\n\r\n") {
            request.head += &read_line(input)?;
        }
        if let [length] = request.header("content-length")[..] {
            input.take(length.parse().unwrap()).read_to_end(&mut request.body)?;
        } else if request.header("transfer-encoding") == ["chunked"] {
            while let length @ 1.. = u64::from_str_radix(read_line(input)?.trim(), 16).unwrap() {
                input.take(length).read_to_end(&mut request.body)?;
                read_line(input)?;
            }
            read_line(input)?;
        }
        Ok(request)
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    if line.ends_with('\n') { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
