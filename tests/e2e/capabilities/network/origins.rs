//! Only ordinary HTTP requests leave, and only for a granted origin.

use std::io::ErrorKind;
use std::net::UdpSocket;

use serde_json::{Value, json};

use super::{Net, reaching};
use crate::support::site::{Site, greet, redirect, respond};
use crate::support::{assert_has, guest};

#[test]
fn without_a_grant_there_is_no_connection() {
    let site = Site::new();
    let mut net = Net::patched(json!({}));
    net.is_refused(&site.origin, &site.origin);
    assert_eq!(site.connections(), 0);
    net.scratch.install(guest("net"), reaching(&[&site]));
    net.reaches(&site.origin);
}

#[test]
fn a_request_and_its_response_arrive_whole() {
    let site = Site::answering(|_, out| respond(out, 418, &["x-answer: yes"], "short and stout"));
    let mut net = Net::patched(reaching(&[&site]));
    let response = net.send(json!({
        "url": site.url("/a%20b?q=1&r=%2F"),
        "method": "PUT",
        "headers": [["x-question", "tea"]],
        "body": "leaves",
    }));
    assert_eq!(response, "418\nx-answer: yes\ncontent-length: 15\n\nshort and stout");
    let request = site.last_request();
    assert_has(&request.head, "PUT /a%20b?q=1&r=%2F HTTP/1.1");
    assert_eq!(request.header("host"), [site.address.to_string()]);
    assert_eq!(request.header("x-question"), ["tea"]);
    assert_eq!(request.body, b"leaves");
}

#[test]
fn the_scheme_and_the_port_must_match() {
    let (granted, other) = (Site::new(), Site::new());
    let mut net = Net::patched(reaching(&[&granted]));
    let secure = format!("https://{}", granted.address);
    net.is_refused(&other.origin, &other.origin);
    net.is_refused(&secure, &secure);
    for (user, host) in [(&granted, &other), (&other, &granted)] {
        let authority = format!("{}@{}", user.address, host.address);
        net.call("send_raw", json!({"authority": authority})).error();
    }
    // Joined to the authority as text, this path would make it a user name.
    let path = format!("@{}/", other.address);
    net.call("send_raw", json!({"authority": granted.address, "path": path})).error();
    assert_eq!((granted.connections(), other.connections()), (0, 0));
    net.reaches(&granted.origin);
}

#[test]
fn each_hop_of_a_redirect_is_checked_and_a_loop_ends() {
    let (granted, other) = (Site::new(), Site::new());
    let start = Site::answering(|request, out| match request.target().split_once('?') {
        Some((_, location)) => redirect(out, location),
        None if request.target() == "/loop" => redirect(out, "/loop"),
        None => greet(request, out),
    });
    let mut net = Net::patched(reaching(&[&start, &granted]));
    assert_has(&net.call("send", json!({"url": start.url("/loop")})).error(), "redirects");
    assert_eq!(start.requests().len(), 11);

    net.is_refused(&start.url(&format!("/?{}", other.origin)), &other.origin);
    let unfollowed = json!({"authority": start.address, "path": format!("/?{}", granted.origin)});
    assert_eq!(net.call("send_raw", unfollowed).text(), "302");
    assert_eq!((granted.connections(), other.connections()), (0, 0));
    net.reaches(&start.url(&format!("/?{}", granted.origin)));
    assert_eq!(granted.requests().len(), 1);
}

#[test]
fn there_are_no_sockets_or_look_ups_even_for_a_granted_address() {
    let (site, udp) = (Site::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut net = Net::patched(reaching(&[&site]));
    let addresses = json!({"tcp": site.address, "udp": udp.local_addr().unwrap()});
    let result = net.call("sockets", addresses).text();
    let (worked, refusals) = result.split_once('\n').unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(worked).unwrap(),
        json!({"connect": false, "listen": false, "datagram": false, "lookUp": false})
    );
    ["TCP", "UDP", "look-up"].into_iter().for_each(|what| assert_has(refusals, what));
    udp.set_nonblocking(true).unwrap();
    assert_eq!(udp.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(site.connections(), 0);
    net.reaches(&site.origin);
}

#[test]
fn tunnels_host_overrides_and_line_breaks_are_never_sent() {
    let (site, other) = (Site::new(), Site::new());
    let mut net = Net::patched(reaching(&[&site]));
    let attempts = [
        ("method", json!("CONNECT")),
        ("method", json!("connect")),
        ("method", json!("TRACE")),
        ("method", json!("GET / HTTP/1.1\r\nx:")),
        ("path", json!("/ HTTP/1.1\r\nx: y")),
        ("headers", json!([["Host", other.address]])),
        ("headers", json!([["upgrade", "websocket"]])),
        ("headers", json!([["transfer-encoding", "chunked"]])),
        ("headers", json!([["x-note", "a\r\nx-injected: b"]])),
        ("headers", json!([["x-note", "a\nx-injected: b"]])),
        ("headers", json!([["x-note: a\r\nx-injected", "b"]])),
    ];
    for (part, value) in attempts {
        let error = net.call("send_raw", json!({"authority": site.address, part: value})).error();
        assert_eq!(site.connections(), 0, "{part} {value}: {error}");
    }
    let ordinary =
        json!({"authority": site.address, "method": "PURGE", "headers": [["x-note", "a"]]});
    assert_eq!(net.call("send_raw", ordinary).text(), "200");
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_body_cannot_run_past_its_declared_length_into_a_second_request() {
    let site = Site::new();
    let mut net = Net::patched(reaching(&[&site]));
    let declaring = |length: usize| {
        let headers = json!([["content-length", length.to_string()]]);
        json!({"authority": site.address, "method": "POST", "headers": headers, "body_mib": 1})
    };
    net.call("send_raw", declaring(1)).error();
    assert_eq!(net.call("send_raw", declaring(1 << 20)).text(), "200");
    assert!(site.requests().iter().all(|request| request.head.starts_with("POST / ")));
}
