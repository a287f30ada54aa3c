//! What a call can send, receive and wait for.

use std::io::{self, Write};
use std::time::Duration;
use std::{iter, thread};

use serde_json::{Value, json};

use super::{Net, reaching};
use crate::capabilities::{last_record, records};
use crate::support::site::{Request, Site, greet, gzip, redirect, respond, stream};
use crate::support::{assert_has, wait_until};

const MIB: usize = 1 << 20;

fn misbehave(request: &Request, out: &mut dyn Write) -> io::Result<()> {
    let piece = &[b'x'; 64 << 10][..];
    let pause = |_: &&[u8]| thread::sleep(Duration::from_millis(50));
    match request.target() {
        "/silent" => Ok(()),
        "/endless" => stream(out, iter::repeat(piece)),
        "/drip" => stream(out, iter::repeat(&piece[..1]).inspect(pause)),
        "/large" => stream(out, iter::repeat_n(piece, 32 * MIB / piece.len())),
        "/piece" => respond(out, 200, &[], piece),
        "/gzip" => gzip(out, b"hello"),
        "/bomb" => gzip(out, &vec![0; 2 * MIB]),
        "/hop" => redirect(out, "/"),
        "/cut" => {
            out.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nhalf")?;
            Err(io::ErrorKind::ConnectionAborted.into())
        }
        _ => greet(request, out),
    }
}

fn limited(limits: Value) -> (Net, Site) {
    let site = Site::answering(misbehave);
    let mut patch = reaching(&[&site]);
    patch["limits"] = limits;
    (Net::patched(patch), site)
}

#[test]
fn bodies_larger_than_the_guests_memory_stream_both_ways() {
    let (mut net, site) = limited(json!({"memoryMiB": 8}));
    let received = net.call("download", json!({"url": site.url("/large")})).text();
    assert_eq!(received, (32 * MIB).to_string());
    let upload = json!({"authority": site.address, "method": "POST", "body_mib": 32});
    assert_eq!(net.call("send_raw", upload).text(), "200");
    assert_eq!(site.last_request().body.len(), 32 * MIB);
    let start = json!({"url": site.url("/drip"), "stop_at": 3});
    assert_eq!(net.call("download", start).text(), "3");
}

#[test]
fn bodies_are_capped_in_total_and_after_decompression() {
    let (mut net, site) = limited(json!({"transferMiB": 1}));
    let excesses = [
        ("download", json!({"url": site.url("/endless")})),
        ("download", json!({"url": site.url("/bomb")})),
        ("download", json!({"url": site.url("/piece"), "times": 17})),
        ("send_raw", json!({"authority": site.address, "method": "POST", "body_mib": 2})),
    ];
    for (tool, arguments) in excesses {
        assert_has(&net.call(tool, arguments).error(), "transferMiB");
        net.reaches(&site.url("/gzip"));
    }
    let just_enough = json!({"url": site.url("/piece"), "times": 16});
    assert_eq!(net.call("download", just_enough).text(), MIB.to_string());
}

#[test]
fn requests_are_counted_with_their_redirects() {
    let (mut net, site) = limited(json!({"requests": 3}));
    for (path, times) in [("/", 4), ("/hop", 2)] {
        let before = site.requests().len();
        let error = net.call("download", json!({"url": site.url(path), "times": times})).error();
        assert_has(&error, "limits.requests");
        assert_eq!(site.requests().len() - before, 3);
    }
    assert_eq!(net.call("download", json!({"url": site.origin, "times": 3})).text(), "15");
}

#[test]
fn the_deadline_ends_a_silent_server_and_a_slow_drip() {
    let (mut net, site) = limited(json!({"timeoutSeconds": 3}));
    let calls = ["/silent", "/drip"]
        .map(|path| net.server.start_call("net_download", json!({"url": site.url(path)})));
    for call in calls {
        assert_has(&net.server.finish_call(call).error(), "timeoutSeconds");
    }
    wait_until("both connections are closed", || site.is_idle());
    net.reaches(&site.origin);
}

#[test]
fn cancelling_a_request_closes_it_and_is_recorded() {
    let (mut net, site) = limited(json!({"timeoutSeconds": 3600}));
    let call = net.server.start_call("net_download", json!({"url": site.url("/silent")}));
    wait_until("the request arrives", || site.requests().len() == 1);
    net.server.cancel(call);
    wait_until("the connection is closed", || site.is_idle());
    wait_until("the call is recorded", || records(&net.scratch, &[]).len() == 1);
    let record = last_record(&net.scratch);
    assert_eq!(record["outcome"], "cancelled");
    assert_eq!(record["used"], json!([{"origin": site.origin}]));
    net.reaches(&site.origin);
}

#[test]
fn a_body_that_is_cut_short_is_an_error() {
    let (mut net, site) = limited(json!({}));
    assert_has(&net.call("download", json!({"url": site.url("/cut")})).error(), "closed early");
    net.reaches(&site.origin);
}

#[test]
fn adding_headers_forever_is_stopped_by_their_size() {
    let (mut net, site) = limited(json!({}));
    let error = net.call("add_headers_forever", json!({})).error();
    net.reaches(&site.origin);
    assert_has(&error, "header");
    assert_eq!(records(&net.scratch, &[])[0]["outcome"], "limit");
}

#[test]
fn a_download_that_passes_its_limit_leaves_the_old_file() {
    let site = Site::answering(misbehave);
    let mut patch = reaching(&[&site]);
    patch["limits"] = json!({"transferMiB": 1});
    patch["permissions"]["files"] = json!([{"path": ".", "access": "write"}]);
    let mut net = Net::patched(patch);
    let file = net.scratch.write("saved", "original");
    let mut save = |path| net.call("save", json!({"url": site.url(path), "path": "saved"}));
    assert_has(&save("/endless").error(), "transferMiB");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "original");
    save("/gzip").text();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "hello");
}
