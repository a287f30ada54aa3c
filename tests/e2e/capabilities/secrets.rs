//! A secret goes to one place at one origin, and comes back nowhere.

use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::contents;
use super::network::{Net, reaching};
use super::settings::{schema, secret_setting};
use crate::support::site::{Request, Site, greet, gzip, redirect, respond, stream};
use crate::support::{assert_has, assert_lacks, guest};

const SECRET: &str = "tok/Zq7Marker+x=";
const IN_A_URL: &str = "tok%2FZq7Marker%2Bx%3D";

/// The patch that sends `token` to the first of `sites`, in `place`.
fn sending(mut place: Value, sites: &[&Site]) -> Value {
    let mut patch = reaching(sites);
    place["origin"] = json!(sites[0].origin);
    patch["permissions"]["secrets"] = json!({"token": place});
    patch["settings"] = schema(json!({"token": secret_setting()}), &[]);
    patch
}

fn holding_the_secret(patch: Value) -> Net {
    let net = Net::patched(patch);
    net.set("token", SECRET);
    net
}

fn bearer() -> Value {
    json!({"header": "Authorization", "value": "Bearer {}"})
}

fn every_place() -> [Value; 4] {
    [
        bearer(),
        json!({"basic": "user:{}"}),
        json!({"query": "key"}),
        json!({"pathPrefix": "/bot{}"}),
    ]
}

/// Whether `text` holds the secret: plain, URL-encoded, or in base64 at any alignment.
fn betrays(text: &str) -> bool {
    let in_base64 = |skipped| STANDARD.encode(&SECRET[skipped..skipped + 12]);
    text.contains("Zq7Marker") || (0..3).any(|skipped| text.contains(&in_base64(skipped)))
}

#[track_caller]
fn assert_clean(text: &str) {
    assert!(!betrays(text), "the secret is in:\n{text}");
}

/// Checks what the user can list, and every file but the store.
#[track_caller]
fn assert_nothing_kept(net: &Net) {
    assert_clean(&net.scratch.run(&["audit"]).text());
    assert_clean(&net.scratch.run(&["logs", "net"]).text());
    let mut files = contents(&net.scratch.root);
    files.retain(|_, bytes| {
        bytes.as_ref().is_some_and(|bytes| betrays(&String::from_utf8_lossy(bytes)))
    });
    let names: Vec<_> = files.keys().map(|path| path.file_name().unwrap()).collect();
    assert_eq!(names, ["secrets.json"]);
}

/// Sends the request's head back, in the way that the end of its path asks for.
fn echo(request: &Request, out: &mut dyn Write) -> io::Result<()> {
    let head = &request.head;
    let header = format!("x-echo: {}", head.replace("\r\n", " "));
    let pause = |_: &&[u8]| std::thread::sleep(Duration::from_millis(1));
    match request.target().split('?').next().unwrap().rsplit('/').next().unwrap() {
        "bytes" => stream(out, head.as_bytes().chunks(1).inspect(pause)),
        "gzip" => gzip(out, head.as_bytes()),
        "base64" => respond(out, 200, &[], STANDARD.encode(SECRET)),
        "unauthorized" => respond(out, 401, &[&header], head),
        "garbage" => write!(out, "{header}\r\n\r\n"),
        "silent" => Ok(()),
        _ => respond(out, 200, &[&header], head),
    }
}

#[test]
fn a_header_is_set_and_the_guest_cannot_override_it() {
    let site = Site::new();
    let basic = format!("Basic {}", STANDARD.encode(format!("user:{SECRET}")));
    let places = [
        (bearer(), "authorization", format!("Bearer {SECRET}")),
        (json!({"header": "X-Key"}), "x-key", SECRET.into()),
        (json!({"basic": "user:{}"}), "authorization", basic),
    ];
    for (place, name, expected) in places {
        let mut net = holding_the_secret(sending(place, &[&site]));
        let headers = json!([[name, "mine"], [name, "mine too"], ["x-copy", "{}"]]);
        net.send(json!({"url": site.url("/{}?a={}"), "method": "POST", "headers": headers, "body": "{}"}));
        let request = site.last_request();
        assert_eq!(request.header(name), [&expected]);
        assert_clean(&request.head.replacen(&expected, "", 1));
        assert_eq!(request.body, b"{}");
    }
}

#[test]
fn a_query_parameter_is_set_and_the_guest_cannot_override_or_move_it() {
    let site = Site::new();
    let mut net = holding_the_secret(sending(json!({"query": "key"}), &[&site]));
    let cases = [
        ("/a", "/a?"),
        ("/a?q=1&key=mine&%6Bey=mine&r=2", "/a?q=1&r=2&"),
        ("/a?note=", "/a?note=&"),
        ("/a?note=1#", "/a?note=1&"),
    ];
    for (path, start) in cases {
        net.call("send_raw", json!({"authority": site.address, "path": path})).text();
        assert_eq!(site.last_request().target(), format!("{start}key={IN_A_URL}"));
    }
}

#[test]
fn a_path_prefix_is_set_and_the_guest_cannot_climb_out_of_it() {
    let site = Site::new();
    let mut net = holding_the_secret(sending(json!({"pathPrefix": "/bot{}"}), &[&site]));
    for path in ["/getMe?a=1", "/../getMe?a=1", "/%2e%2E/getMe?a=1", "/x/../../getMe?a=1"] {
        net.call("send_raw", json!({"authority": site.address, "path": path})).text();
        assert_eq!(site.last_request().target(), format!("/bot{IN_A_URL}/getMe?a=1"));
    }
}

#[test]
fn the_guest_chooses_among_the_declared_path_prefixes_and_no_others() {
    let site = Site::new();
    let place = json!({"pathPrefix": ["/bot{}", "/file/bot{}"]});
    let mut net = holding_the_secret(sending(place, &[&site]));
    for (path, sent) in [
        ("/getMe", "/bot{}/getMe"),
        ("/file/bot/a.jpg", "/file/bot{}/a.jpg"),
        ("/file/bottle/a.jpg", "/bot{}/file/bottle/a.jpg"),
        ("/echo/file/bot/a", "/bot{}/echo/file/bot/a"),
        ("/file/bot/../../echo", "/bot{}/echo"),
    ] {
        net.call("send_raw", json!({"authority": site.address, "path": path})).text();
        assert_eq!(site.last_request().target(), sent.replace("{}", IN_A_URL));
    }
}

#[test]
fn only_the_bound_origin_gets_it_even_after_a_redirect() {
    for place in every_place() {
        let other = Site::new();
        let elsewhere = other.origin.clone();
        // As a site that has moved does, it repeats the path and the query.
        let bound = Site::answering(move |request, out| {
            redirect(out, &format!("{elsewhere}{}", request.target()))
        });
        let mut net = holding_the_secret(sending(place, &[&bound, &other]));
        net.reaches(&other.origin);
        net.reaches(&bound.url("/page"));
        assert!(betrays(&bound.last_request().head));
        assert_eq!(other.requests().len(), 2);
        other.requests().iter().for_each(|request| assert_clean(&request.head));
    }
}

#[test]
fn a_secret_bound_to_a_setting_goes_only_to_the_saved_origin() {
    let (default, saved) = (Site::new(), Site::new());
    let mut patch = sending(bearer(), &[&default, &saved]);
    patch["permissions"]["secrets"]["token"]["origin"] = json!({"setting": "baseUrl"});
    let base_url = json!({"type": "string", "default": default.origin});
    patch["settings"]["schema"]["properties"]["baseUrl"] = base_url;
    let mut net = holding_the_secret(patch);
    net.reaches(&default.origin);
    assert_clean(&default.last_request().head);
    net.set("baseUrl", &saved.origin);
    net.reaches(&saved.origin);
    assert!(betrays(&saved.last_request().head));
}

#[test]
fn the_guest_never_holds_it() {
    let site = Site::answering(echo);
    for place in every_place() {
        let mut net = holding_the_secret(sending(place, &[&site]));
        assert_eq!(net.surroundings(), json!({"settings": {}, "environment": [], "arguments": []}));
        for path in ["/whole", "/bytes", "/gzip", "/base64"] {
            let response = net.send(json!({"url": site.url(path)}));
            assert!(betrays(&site.last_request().head));
            assert_has(&response, "********");
            assert_clean(&response);
        }
    }
}

#[test]
fn an_echo_cannot_be_had_in_pieces_or_in_an_encoding_that_hides_it() {
    let site = Site::answering(|request, out| match request.target() {
        "/encoded" => respond(out, 200, &["content-encoding: br"], "unreadable"),
        _ => greet(request, out),
    });
    let mut net = holding_the_secret(sending(bearer(), &[&site]));
    net.call("send", json!({"url": site.url("/encoded")})).error();
    let headers = json!([["range", "bytes=0-3"], ["accept-encoding", "br"]]);
    assert_has(&net.send(json!({"url": site.origin, "headers": headers})), "hello");
    let request = site.last_request();
    assert!(request.header("range").is_empty());
    assert_eq!(request.header("accept-encoding"), ["gzip"]);
}

#[test]
fn failures_leave_it_in_no_error_log_or_record() {
    let site = Site::answering(echo);
    let waiting = every_place().map(|place| {
        let mut patch = sending(place, &[&site]);
        patch["limits"] = json!({"timeoutSeconds": 3});
        let mut net = holding_the_secret(patch);
        let call = net.server.start_call("net_download", json!({"url": site.url("/silent")}));
        (net, call)
    });
    for (mut net, call) in waiting {
        let timeout = net.server.finish_call(call).error();
        assert_has(&timeout, "timeoutSeconds");
        assert_clean(&timeout);
        let fail =
            |path| net.scratch.call("net", "download", json!({"url": site.url(path)})).fails();
        assert_clean(&fail("/unauthorized").says("401").says("********").printed());
        assert_clean(&fail("/garbage").printed());
        net.scratch.run(&["logs", "net"]).says("401");
        assert_nothing_kept(&net);
    }
    assert_eq!(site.requests().iter().filter(|request| betrays(&request.head)).count(), 12);
}

#[test]
fn a_revealed_secret_reaches_the_guest_and_is_masked_in_all_that_it_says() {
    let site = Site::new();
    let mut patch = sending(bearer(), &[&site]);
    patch["permissions"]["secrets"]["token"] = json!("reveal");
    let mut net = holding_the_secret(patch);
    assert_eq!(net.surroundings()["settings"]["token"], SECRET);
    net.reaches(&site.origin);
    assert_clean(&site.last_request().head);
    for (fail, last_word) in [(false, "returned"), (true, "failed")] {
        let printed = net.scratch.call("net", "spill", json!({"fail": fail})).printed();
        for start in ["printed ", "complained ", "logged ", "opened-", &format!("{last_word} ")] {
            assert_has(&printed, &format!("{start}****"));
        }
        assert_clean(&printed);
    }
    let call = net.server.start_call("net_spill", json!({"fail": false}));
    assert_clean(&net.server.finish_call(call).text());
    assert_clean(&format!("{:?}", net.server.unclaimed));
    assert_nothing_kept(&net);
}

#[test]
fn it_outlives_an_update_but_passes_to_no_other_plugin_or_source() {
    let site = Site::new();
    let mut patch = sending(bearer(), &[&site]);
    let mut net = holding_the_secret(patch.clone());
    patch["version"] = json!("2.0.0");
    let source = net.scratch.install(guest("net"), patch.clone());
    net.reaches(&site.origin);
    assert!(betrays(&site.last_request().head));

    patch["name"] = json!("twin");
    net.scratch.install(guest("net"), patch);
    net.server.call("twin_send", json!({"url": site.origin})).text();
    assert_clean(&site.last_request().head);

    let elsewhere = net.scratch.root.join("elsewhere");
    fs::rename(source, &elsewhere).unwrap();
    net.scratch.install_from(&elsewhere, &["--allow", "--enable"]).succeeds();
    net.reaches(&site.origin);
    assert_clean(&site.last_request().head);
    assert_lacks(&net.scratch.run(&["settings", "net"]).text(), "saved");
}

#[test]
fn its_use_can_be_revoked_and_granted_again() {
    let site = Site::new();
    let mut net = holding_the_secret(sending(bearer(), &[&site]));
    for (verb, is_sent) in [("revoke", false), ("grant", true)] {
        net.scratch.run(&[verb, "net", "--secret", "token"]).succeeds();
        net.reaches(&site.origin);
        assert_eq!(betrays(&site.last_request().head), is_sent, "after {verb}");
    }
    net.scratch.run(&["grant", "net", "--secret", "other"]).fails().says("other");
}

#[test]
fn an_update_cannot_move_it_or_uncover_it_without_consent() {
    let (bound, other) = (Site::new(), Site::new());
    let original = sending(bearer(), &[&bound, &other]);
    let mut net = holding_the_secret(original.clone());
    let mut revealing = original;
    revealing["permissions"]["secrets"]["token"] = json!("reveal");
    let moving = sending(json!({"query": "key"}), &[&bound, &other]);
    for update in [revealing, moving, sending(bearer(), &[&other, &bound])] {
        net.scratch.install_from(&net.scratch.package(guest("net"), update), &[]).exits(3);
    }
    net.reaches(&bound.origin);
    assert!(betrays(bound.last_request().header("authorization")[0]));

    let ordinary = json!({"settings": schema(json!({"token": {"type": "string"}}), &[])});
    net.scratch.install(guest("net"), ordinary);
    assert_eq!(net.surroundings()["settings"], json!({}));
    assert_clean(&net.scratch.run(&["settings", "net"]).text());
}
