//! How requests travel: on kept connections, over TLS, and past the environment's proxies.

use serde_json::json;

use super::{Net, reaching};
use crate::support::site::Site;
use crate::support::{Authority, assert_has, guest, write};

#[test]
fn a_connection_is_kept_between_calls_and_not_shared_between_plugins() {
    let site = Site::new();
    let mut net = Net::patched(reaching(&[&site]));
    let mut twin = reaching(&[&site]);
    twin["name"] = json!("twin");
    net.scratch.install(guest("net"), twin);
    (0..3).for_each(|_| net.reaches(&site.origin));
    assert_eq!(site.connections(), 1);
    for tool in ["twin_send", "net_send", "twin_send"] {
        net.server.call(tool, json!({"url": site.origin})).text();
    }
    assert_eq!((site.connections(), site.requests().len()), (2, 6));
}

#[test]
fn https_needs_a_trusted_certificate_for_that_host() {
    let authority = Authority::new("trusted");
    let (good, misnamed) = (authority.site("127.0.0.1"), authority.site("other.test"));
    let stranger = Authority::new("stranger").site("127.0.0.1");
    let mut net = Net::patched(reaching(&[&good, &misnamed, &stranger]));
    assert_has(&net.call("send", json!({"url": good.origin})).error(), "certificate");
    assert!(good.requests().is_empty());

    let roots = write(net.scratch.root.join("roots.pem"), authority.pem());
    net.serve_with(&[("SSL_CERT_FILE", roots.to_str().unwrap())]);
    for site in [&misnamed, &stranger] {
        assert_has(&net.call("send", json!({"url": site.origin})).error(), "not trusted");
        assert!(site.requests().is_empty());
    }
    let before = good.connections();
    (0..2).for_each(|_| net.reaches(&good.origin));
    assert_eq!(good.connections(), before + 1);
}

#[test]
fn proxy_variables_are_ignored() {
    let (site, proxy) = (Site::new(), Site::new());
    let mut net = Net::patched(reaching(&[&site]));
    let names =
        ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
    net.serve_with(&names.map(|name| (name, proxy.origin.as_str())));
    net.reaches(&site.origin);
    assert_eq!((site.connections(), proxy.connections()), (1, 0));
}
