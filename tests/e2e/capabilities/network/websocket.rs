//! WebSockets, tried by the tools of the guest `relay`.

use serde_json::{Value, json};
use tungstenite::Message;
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};

use super::super::last_record;
use super::{Net, seen};
use crate::support::site::{Site, redirect};
use crate::support::sockets::{Peer, SocketSite};
use crate::support::{Authority, Scratch, ToolResult, assert_has, assert_lacks, guest, write};

const SECRET: &str = "Zq7Marker-secret";

fn relay(patch: Value) -> Net {
    let scratch = Scratch::new();
    scratch.install(guest("relay"), patch);
    Net { server: scratch.serve(), scratch }
}

fn reaching(origin: &str) -> Value {
    json!({"permissions": {"network": [origin]}})
}

/// What the guest saw while the server played `part`.
#[track_caller]
fn exchange(net: &mut Net, site: &SocketSite, arguments: Value, part: impl FnOnce(Peer)) -> String {
    seen(&try_exchange(net, site, arguments, part).text())
}

#[track_caller]
fn try_exchange(
    net: &mut Net,
    site: &SocketSite,
    mut arguments: Value,
    part: impl FnOnce(Peer),
) -> ToolResult {
    arguments["url"] = json!(format!("{}/feed?a=1", site.url));
    let call = net.server.start_call("relay_exchange", arguments);
    part(site.accept());
    net.server.finish_call(call)
}

#[track_caller]
fn failure(net: &mut Net, arguments: Value) -> String {
    net.server.call("relay_exchange", arguments).error()
}

#[test]
fn frames_go_both_ways_and_pings_are_answered() {
    let site = SocketSite::new();
    let mut net = relay(reaching(&site.origin));
    let arguments = json!({"texts": ["héllo"], "headers": [["x-name", "ann"]]});
    let saw = exchange(&mut net, &site, arguments, |mut peer| {
        assert_eq!(peer.handshake.uri(), "/feed?a=1");
        assert_eq!(peer.handshake.headers()["x-name"], "ann");
        assert_eq!(peer.text(), "héllo");
        peer.send(Message::Ping("there?".into()));
        assert_eq!(peer.read(), Message::Pong("there?".into()));
        peer.send("one");
        peer.send(b"two".to_vec());
        peer.close();
    });
    assert_eq!(saw, "one\nbytes two\nClosed");
    let record = last_record(&net.scratch);
    assert_eq!(record["used"], json!([{"origin": site.origin}]));
    assert_eq!(record["needs"]["origins"], json!([site.origin]));
}

#[test]
fn a_wait_can_time_out_and_a_dropped_socket_is_closed() {
    let site = SocketSite::new();
    let mut net = relay(reaching(&site.origin));
    let says_goodbye = |mut peer: Peer| assert!(peer.read().is_close());
    assert_eq!(exchange(&mut net, &site, json!({"timeout_ms": 10}), says_goodbye), "Quiet");
}

#[test]
fn wss_needs_a_trusted_certificate_and_the_https_origin() {
    let authority = Authority::new("trusted");
    let site = SocketSite::secure(authority.server(&["127.0.0.1"]));
    let mut net = relay(reaching(&site.origin));
    assert_has(&failure(&mut net, json!({"url": site.url})), "certificate");
    let plain = site.url.replace("wss", "ws");
    assert_has(&failure(&mut net, json!({"url": plain})), "refused contacting http://");
    assert!(!site.has_visitor());

    let roots = write(net.scratch.root.join("roots.pem"), authority.pem());
    net.serve_with(&[("SSL_CERT_FILE", roots.to_str().unwrap())]);
    let saw = exchange(&mut net, &site, json!({}), |mut peer| {
        peer.send("private");
        peer.close();
    });
    assert_eq!(saw, "private\nClosed");
}

#[test]
fn another_origin_is_refused_and_a_redirect_is_not_followed() {
    let other = Site::new();
    let elsewhere = other.origin.clone();
    let moved = Site::answering(move |_, out| redirect(out, &elsewhere));
    let mut net = relay(reaching(&moved.origin));
    let url = |site: &Site| json!({"url": site.origin.replace("http", "ws")});
    assert_has(&failure(&mut net, url(&other)), &format!("refused contacting {}", other.origin));
    assert_eq!(last_record(&net.scratch)["outcome"], "refused");
    assert_has(&failure(&mut net, url(&moved)), "302");
    assert_has(&failure(&mut net, json!({"url": moved.origin})), "ws:// or wss://");
    assert_eq!(other.connections(), 0);
}

#[test]
fn the_guest_cannot_change_the_handshake_and_the_server_must_complete_it() {
    let site = Site::answering(|_, out| {
        out.write_all(b"HTTP/1.1 101 X\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
    });
    let (mut net, url) = (relay(reaching(&site.origin)), site.origin.replace("http", "ws"));
    for name in ["Host", "Upgrade", "Sec-WebSocket-Extensions", "Content-Length", "a b"] {
        assert_has(&failure(&mut net, json!({"url": url, "headers": [[name, "1"]]})), name);
    }
    assert_eq!(site.connections(), 0);
    assert_has(&failure(&mut net, json!({"url": url})), "not a WebSocket handshake");
}

#[test]
fn a_secret_is_in_the_handshake_and_comes_back_nowhere() {
    let (site, other) = (SocketSite::new(), SocketSite::new());
    for mut place in [json!({"header": "x-key"}), json!({"query": "key"})] {
        place["origin"] = json!(site.origin);
        let network = [&site.origin, &other.origin];
        let mut net =
            relay(json!({"permissions": {"network": network, "secrets": {"token": place}}}));
        net.scratch.run(&["settings", "relay", "set", "token", SECRET]).succeeds();
        let saw = exchange(&mut net, &site, json!({}), |mut peer| {
            assert_has(&format!("{:?}", peer.handshake), SECRET);
            peer.send(format!("is {SECRET}."));
            peer.send(SECRET.as_bytes().to_vec());
            let (start, end) = SECRET.split_at(5);
            peer.send(Message::Frame(Frame::message(start, OpCode::Data(Data::Text), false)));
            peer.send(Message::Frame(Frame::message(end, OpCode::Data(Data::Continue), true)));
            peer.send(Message::Close(Some(CloseFrame {
                code: CloseCode::Policy,
                reason: SECRET.into(),
            })));
            peer.read();
        });
        let masked = "*".repeat(SECRET.len());
        assert_eq!(saw, format!("is {masked}.\nbytes {masked}\n{masked}\nClosed"));
        assert_eq!(last_record(&net.scratch)["needs"]["secrets"], json!(["token"]));
        exchange(&mut net, &other, json!({}), |peer| {
            assert_lacks(&format!("{:?}", peer.handshake), SECRET);
        });
    }
}

#[test]
fn a_message_over_16_mib_ends_the_socket() {
    let site = SocketSite::new();
    let mut net = relay(reaching(&site.origin));
    let saw = exchange(&mut net, &site, json!({}), |mut peer| {
        peer.send("x".repeat(16 << 20));
        // Its header is enough.
        let length = ((16_u64 << 20) + 1).to_be_bytes();
        peer.socket.get_mut().write_all(&[&[0x81, 127][..], &length].concat()).unwrap();
        peer.wait_for_end();
    });
    assert_has(&saw, "16777216 long\nFailed");
    assert_has(&saw, "limit of 16 MiB");
}

#[test]
fn sockets_are_under_the_limits_of_a_call() {
    let site = SocketSite::new();
    let mut patch = reaching(&site.origin);
    patch["limits"] = json!({"transferMiB": 1, "requests": 12});
    let mut net = relay(patch);
    let flood = try_exchange(&mut net, &site, json!({}), |mut peer| {
        (0..2).for_each(|_| peer.send("x".repeat(600 << 10)));
        peer.wait_for_end();
    });
    assert_has(&flood.error(), "transferMiB");

    let mut open = |count: u32, keep: bool| {
        net.server.call("relay_open", json!({"url": site.url, "count": count, "keep": keep}))
    };
    assert_eq!([open(8, true).text(), open(12, false).text()], ["opened"; 2]);
    assert_has(&open(9, true).error(), "8 sockets are open");
    assert_has(&open(13, false).error(), "limits.requests");
}
