//! Makes requests, and reports all that it can see.
//!
//! The host masks secrets in results too, which would hide that a guest had held one. So what this
//! guest saw is returned backwards.

mod raw;

use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};

use plugpen_sdk::{Json, Result, bail, export, http, log, progress, settings, tool};
use serde_json::{Value, json};
use wasip2::sockets::instance_network::instance_network;
use wasip2::sockets::ip_name_lookup::resolve_addresses;

fn backwards(seen: &str) -> String {
    seen.chars().rev().collect()
}

/// Send a request, and return its status, headers and body, backwards.
#[tool]
fn send(
    url: String,
    method: Option<String>,
    #[serde(default)] headers: Vec<Vec<String>>,
    #[serde(default)] body: String,
) -> Result<String> {
    let mut request = http::Request::builder().method(method.as_deref().unwrap_or("GET")).uri(url);
    for header in headers {
        request = request.header(&header[0], &header[1]);
    }
    let response = http::send(request.body(body)?)?;
    let mut seen = format!("{}\n", response.status().as_u16());
    for (name, value) in response.headers() {
        seen += &format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()));
    }
    Ok(backwards(&format!("{seen}\n{}", response.text()?)))
}

/// Stream bodies, and count their bytes. A status outside 2xx is an error that quotes the body.
#[tool]
fn download(url: String, times: Option<u32>, stop_at: Option<u64>) -> Result<String> {
    let mut bytes = 0;
    for _ in 0..times.unwrap_or(1) {
        let response = http::get(&url)?;
        if !response.status().is_success() {
            let problem = format!(
                "{} {:?} {}",
                response.status(),
                response.headers().clone(),
                response.text()?
            );
            log::error(&problem);
            bail!(problem);
        }
        bytes += io::copy(&mut response.take(stop_at.unwrap_or(u64::MAX)), &mut io::sink())?;
    }
    Ok(bytes.to_string())
}

/// Stream a body into a file.
#[tool]
fn save(url: String, path: String) -> Result<()> {
    io::copy(&mut http::get(&url)?, &mut std::fs::File::create(path)?)?;
    Ok(())
}

/// Return the settings, environment and arguments as JSON, backwards.
#[tool]
fn surroundings() -> Result<String> {
    let seen = json!({
        "settings": settings::<Value>()?,
        "environment": Vec::from_iter(std::env::vars()),
        "arguments": Vec::from_iter(std::env::args()),
    });
    Ok(backwards(&seen.to_string()))
}

/// Put the setting `token` everywhere that a careless plugin might.
#[tool]
fn spill(fail: bool) -> Result<String> {
    let token = settings::<Value>()?["token"].as_str().unwrap_or("hidden").to_owned();
    println!("printed {token}");
    eprintln!("complained {token}");
    log::info(format!("logged {token}"));
    progress(format!("reported {token}"), None);
    std::fs::read(format!("opened-{token}")).ok();
    if fail {
        bail!("failed {token}");
    }
    Ok(format!("returned {token}"))
}

/// Try each use of sockets against these addresses, and say whether it worked.
#[tool]
fn sockets(tcp: String, udp: String) -> Result<Json<Value>> {
    let (tcp, udp): (SocketAddr, SocketAddr) = (tcp.parse()?, udp.parse()?);
    let any_port = SocketAddr::new(tcp.ip(), 0);
    Ok(Json(json!({
        "connect": TcpStream::connect(tcp).is_ok(),
        "listen": TcpListener::bind(any_port).is_ok(),
        "datagram": UdpSocket::bind(any_port).and_then(|socket| socket.send_to(b"x", udp)).is_ok(),
        // An address, so that not even a faulty host would ask a name server.
        "lookUp": resolve_addresses(&instance_network(), &tcp.ip().to_string()).is_ok(),
    })))
}

export!(
    save,
    send,
    download,
    surroundings,
    spill,
    sockets,
    raw::send_raw,
    raw::add_headers_forever
);
