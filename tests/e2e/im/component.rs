//! The adapter of the guest `relay`, which does what each frame from the test's server says.

mod consent;
mod limits;
mod messages;

use serde_json::{Value, json};

use crate::support::sockets::{Peer, SocketSite};
use crate::support::{Scratch, assert_has, assert_lacks, guest, wait_until};

const SECRET: &str = "Zq7Marker-secret";

/// A home with `relay/line` connected, and its chat bound to the session `s`.
struct Line {
    scratch: Scratch,
    site: SocketSite,
    /// It has said that it waits, and that has been read.
    listener: Peer,
}

impl Line {
    fn new() -> Self {
        Self::with(json!({}), json!({}))
    }

    /// By default the host sends the secret to the site.
    fn with(permissions: Value, limits: Value) -> Self {
        let (scratch, site) = (Scratch::new(), SocketSite::new());
        let secrets = json!({"token": {"origin": site.origin, "header": "x-key"}});
        let all = super::with(json!({"network": [site.origin], "secrets": secrets}), permissions);
        scratch.install(guest("relay"), json!({"permissions": all, "limits": limits}));
        for (key, value) in [("url", &*site.url), ("token", SECRET)] {
            scratch.run(&["settings", "relay", "set", key, value]).succeeds();
        }
        scratch.im("connect relay/line").succeeds();
        scratch.im("bind relay/line chat --session s").succeeds();
        Self { listener: listener(&site), scratch, site }
    }

    /// Gives the listener a step of its own for `order`, and waits until that is on the disk.
    #[track_caller]
    fn order(&mut self, order: &str) {
        self.listener.send(order);
        assert_eq!(self.listener.text(), "ready");
    }

    /// Expects `order` to end the connection for `cause`, and waits for the next connection.
    #[track_caller]
    fn is_ended_by(&mut self, order: &str, cause: &str) {
        let before = self.log().len();
        self.listener.send(order);
        std::mem::replace(&mut self.listener, listener(&self.site)).wait_for_end();
        assert_has(&self.log()[before..], cause);
    }

    fn send(&self, text: &str) -> Value {
        self.scratch.im_with("send --session s --json", &[text]).json()["channels"][0].take()
    }

    fn log(&self) -> String {
        self.scratch.run(&["logs", "relay"]).succeeds().stdout
    }

    fn audit(&self) -> Vec<Value> {
        let lines = self.scratch.run(&["audit", "relay", "--json"]).text();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
fn listener(site: &SocketSite) -> Peer {
    let mut peer = site.accept();
    assert_eq!((peer.text().as_str(), peer.handshake.uri().path()), ("ready", "/listen"));
    peer
}

#[test]
fn it_sends_while_it_waits_and_keeps_both_instances() {
    let mut line = Line::new();
    line.order("say one");
    assert_eq!(line.send("two")["status"], "delivered");
    let mut sender = line.site.accept();
    line.send("three");
    assert_eq!([sender.text(), sender.text()], ["two", "three"]);
    line.order("say four");
    assert_eq!(line.scratch.recorded_texts("s"), ["one", "two", "three", "four"]);
    assert!(!line.site.has_visitor());

    line.scratch.im("disconnect relay/line").succeeds();
    [line.listener, sender].into_iter().for_each(Peer::wait_for_end);
}

#[test]
fn it_never_holds_its_token() {
    let mut line = Line::new();
    assert_eq!(line.listener.handshake.headers()["x-key"], SECRET);
    line.order(&format!("show <{SECRET}>"));
    wait_until("it has logged what it sees", || line.log().contains("info:"));
    let seen: String = line.log().chars().rev().collect();
    assert_has(&seen, &format!("<{}> {{\"url\":", "*".repeat(SECRET.len())));
    assert_lacks(&seen, "Marker");
}

#[test]
fn a_revealed_secret_is_masked_in_short_and_long_messages_and_in_the_log() {
    let mut line = Line::with(json!({"secrets": {"token": "reveal"}}), json!({}));
    line.order("spill 0");
    line.order("spill 300000");
    let masked = format!("<{}>", "*".repeat(SECRET.len()));
    let texts = line.scratch.recorded_texts("s");
    assert_eq!(Vec::from_iter(texts.iter().map(|text| text.trim())), [&masked; 2]);
    wait_until("both are logged", || line.log().matches(&masked).count() == 2);
}

#[test]
fn its_log_and_its_use_are_written_while_it_waits_but_not_for_each_step() {
    let mut line = Line::new();
    wait_until("its use is recorded", || !line.audit().is_empty());
    (0..20).for_each(|number| line.order(&format!("say {number}")));
    line.order("log still here");
    wait_until("its log is written", || line.log().contains("im:line info: still here"));
    let [record] = &line.audit()[..] else { panic!("{:?}", line.audit()) };
    assert_eq!(record["tool"], "im:line");
    assert_eq!(record["used"], json!([{"origin": line.site.origin}]));
    assert_eq!(record["needs"]["secrets"], json!(["token"]));
}

#[test]
fn it_has_no_folder_and_no_other_origin_and_a_refusal_is_named() {
    let (files, other) = (json!([{"path": ".", "access": "read"}]), SocketSite::new());
    let mut line = Line::with(json!({"files": files}), json!({}));
    let file = line.scratch.write("notes.txt", "private words");
    line.scratch.run(&["grant", "relay", "--read", file.to_str().unwrap()]).succeeds();
    line.listener = listener(&line.site);
    line.order("read /.plugpen/package/kimi.plugin.json");
    line.is_ended_by(&format!("read {}", file.display()), "refused reading");
    let connect = format!("connect {}", other.url);
    line.is_ended_by(&connect, &format!("refused contacting {}", other.origin));
    assert!(!other.has_visitor());
    assert_lacks(&line.log(), "private words");

    let records = line.audit();
    let refused = records.iter().flat_map(|record| record["refused"].as_array().unwrap());
    let allow = format!("plugpen grant relay --origin {}", other.origin);
    assert_eq!(Vec::from_iter(refused.map(|it| it["allow"].as_str())), [None, Some(&*allow)]);
    line.scratch.run(&Vec::from_iter(allow.split(' ').skip(1))).succeeds();
    line.listener = listener(&line.site);
    line.order(&connect);
    other.accept();
}
