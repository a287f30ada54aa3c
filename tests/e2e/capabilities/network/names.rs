//! Host names, through the library, where a stub takes the place of the system's resolver.

use std::future::ready;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, mpsc};

use plugpen_host::{Host, Options, Outcome, Reason};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::seen;
use crate::support::site::{Site, greet, respond};
use crate::support::sockets::SocketSite;
use crate::support::{Scratch, assert_has, guest, wait_until, write};

/// The stub has no answer for this name. Every other is at the address of the tests' own sites.
const UNKNOWN: &str = "unknown.test";

struct Embedded {
    host: Host,
    runtime: Runtime,
    looked_up: Arc<Mutex<Vec<String>>>,
    scratch: Scratch,
}

impl Embedded {
    fn new(scratch: Scratch, origins: &[&str]) -> Self {
        scratch.install(guest("net"), json!({"permissions": {"network": origins}}));
        let looked_up = Arc::<Mutex<Vec<String>>>::default();
        let mut options = Options::new(&scratch.home, &scratch.workspace);
        let names = looked_up.clone();
        options.resolver = Some(Arc::new(move |name| {
            let answer = match name.as_str() {
                UNKNOWN => Err(io::Error::other("no such name")),
                _ => Ok(vec![Ipv4Addr::LOCALHOST.into()]),
            };
            names.lock().unwrap().push(name);
            Box::pin(ready(answer))
        }));
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        Self { host: Host::open(options).unwrap(), runtime, looked_up, scratch }
    }

    fn get(&self, url: &str) -> Outcome {
        self.runtime.block_on(self.host.call("net", "send", json!({"url": url}))).unwrap()
    }

    #[track_caller]
    fn reaches(&self, url: &str) {
        let outcome = self.get(url);
        assert!(!outcome.is_error(), "{url}: {outcome:?}");
        assert_has(&seen(&outcome.text()), "\n\nhello");
    }

    #[track_caller]
    fn is_refused(&self, url: &str, reason: Reason) {
        let outcome = self.get(url);
        let reasons: Vec<_> = outcome.denials.iter().map(|denial| denial.refusal.reason).collect();
        assert!(outcome.is_error() && reasons == [reason], "{url}: {outcome:?}");
    }

    fn looked_up(&self) -> Vec<String> {
        self.looked_up.lock().unwrap().clone()
    }
}

#[test]
fn a_name_must_match_before_it_is_looked_up() {
    let site = Site::new();
    let granted = [site.named("*.site.test"), site.named("exact.test")];
    let net = Embedded::new(Scratch::new(), &[&granted[0], &granted[1], &site.origin]);
    for name in ["site.test", "badsite.test", "a.site.test.bad.test", "a.exact.test", "localhost"] {
        net.is_refused(&site.named(name), Reason::NotGranted);
    }
    assert_eq!((net.looked_up().len(), site.connections()), (0, 0));
    for name in ["a.site.test", "a.b.site.test", "EXACT.test", "exact.test."] {
        net.reaches(&site.named(name));
    }
}

#[test]
fn a_name_is_looked_up_once_for_each_connection() {
    let site = Site::answering(|request, out| match request.target() {
        "/last" => respond(out, 200, &["connection: close"], "hello"),
        _ => greet(request, out),
    });
    let origin = site.named("site.test");
    let net = Embedded::new(Scratch::new(), &[&origin, &site.origin]);
    for path in ["/", "/", "/last", "/"] {
        net.reaches(&format!("{origin}{path}"));
    }
    assert_eq!(net.looked_up(), ["site.test"; 2]);
    assert_eq!(site.connections(), 2);
    assert_eq!(site.last_request().header("host"), [origin.trim_start_matches("http://")]);
}

/// An embedder's runtime stands still between calls, so it has not seen the connection end.
#[test]
fn a_kept_connection_that_the_server_has_closed_is_replaced() {
    let (hang_up, told) = mpsc::channel();
    let told = Mutex::new(told);
    let site = Site::answering(move |request, out| {
        greet(request, out)?;
        told.lock().unwrap().recv().ok();
        Err(io::ErrorKind::TimedOut.into())
    });
    let net = Embedded::new(Scratch::new(), &[&site.origin]);
    for _ in 0..5 {
        net.reaches(&site.origin);
        hang_up.send(()).unwrap();
        wait_until("the site has hung up", || site.is_idle());
    }
}

#[test]
fn a_name_leads_to_a_private_address_only_if_that_address_and_port_are_granted() {
    let (site, other) = (Site::new(), Site::new());
    let origin = site.named("site.test");
    let net = Embedded::new(Scratch::new(), &[&origin, &other.origin]);
    net.is_refused(&origin, Reason::PrivateAddress);
    assert_eq!(site.connections(), 0);
    assert_has(net.get(&origin).denials[0].allow.as_ref().unwrap(), &site.origin);

    net.scratch.run(&["grant", "net", "--origin", &site.origin]).succeeds();
    net.reaches(&origin);
    // The connection is still open, and must not outlive the grant.
    net.scratch.run(&["revoke", "net", "--origin", &site.origin]).succeeds();
    net.is_refused(&origin, Reason::PrivateAddress);
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn a_websocket_is_under_the_same_rule_for_private_addresses() {
    let (site, net) = (SocketSite::new(), Embedded::new(Scratch::new(), &[]));
    let named = |address: &str| address.replace("127.0.0.1", "site.test");
    net.scratch.install(guest("relay"), json!({"permissions": {"network": [named(&site.origin)]}}));
    let open = || {
        let arguments = json!({"url": named(&site.url), "count": 1, "keep": true});
        net.runtime.block_on(net.host.call("relay", "open", arguments)).unwrap()
    };
    assert_eq!(open().denials[0].refusal.reason, Reason::PrivateAddress);
    assert!(!site.has_visitor());
    net.scratch.run(&["grant", "relay", "--origin", &site.origin]).succeeds();
    assert_eq!(open().text(), "opened");
    assert_eq!(net.looked_up(), ["site.test"; 2]);
}

#[test]
fn localhost_spells_out_the_loopback_address() {
    let site = Site::new();
    let net = Embedded::new(Scratch::new(), &[&site.named("localhost")]);
    net.is_refused(&site.origin, Reason::NotGranted);
    net.reaches(&site.named("localhost"));
    assert_eq!(net.looked_up(), ["localhost"]);
}

#[test]
fn a_name_that_does_not_resolve_is_an_error_and_not_a_refusal() {
    let site = Site::new();
    let net = Embedded::new(Scratch::new(), &[&site.named(UNKNOWN), &site.origin]);
    let outcome = net.get(&site.named(UNKNOWN));
    assert!(outcome.is_error() && outcome.denials.is_empty(), "{outcome:?}");
    assert_has(&outcome.text(), UNKNOWN);
    net.reaches(&site.origin);
}

#[test]
fn a_configured_proxy_is_used_under_the_same_rules() {
    let (proxy, site, scratch) = (Site::new(), Site::new(), Scratch::new());
    write(scratch.home.join("config.toml"), format!("proxy = {:?}", proxy.origin));
    let (remote, private) = (site.named(UNKNOWN), site.named("site.test"));
    let net = Embedded::new(scratch, &[&remote, &private]);
    net.is_refused(&site.named("other.test"), Reason::NotGranted);
    net.is_refused(&private, Reason::PrivateAddress);
    assert_eq!(proxy.connections(), 0);
    net.reaches(&format!("{remote}/page"));
    assert_eq!(proxy.last_request().target(), format!("{remote}/page"));
    assert_eq!(site.connections(), 0);
}
