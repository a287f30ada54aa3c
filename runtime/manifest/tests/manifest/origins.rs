//! How an origin may be written, and which requests it stands for.

use plugpen_manifest::Origin;

fn allows(granted: &str, url: &str) -> bool {
    let granted: Origin = granted.parse().unwrap();
    Origin::of_text(url).is_some_and(|requested| granted.includes(&requested))
}

#[test]
fn spellings_of_one_origin_are_equal() {
    for (written, canonical) in [
        ("HTTPS://API.Example.COM", "https://api.example.com"),
        ("https://example.com/", "https://example.com"),
        ("https://example.com.", "https://example.com"),
        ("https://example.com:443", "https://example.com"),
        ("http://example.com:443", "http://example.com:443"),
        ("https://*.Example.com./", "https://*.example.com"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("http://[0:0:0:0:0:0:0:1]:8080", "http://[::1]:8080"),
    ] {
        assert_eq!(written.parse::<Origin>().unwrap().to_string(), canonical);
    }
}

#[test]
fn what_is_not_plainly_one_origin_is_refused() {
    for written in [
        "",
        "*",
        "example.com",
        "https://",
        "ftp://example.com",
        "https://example.com/api",
        "https://example.com?a",
        "https://example.com:65536",
        "https://example.com:*",
        "https://user@example.com",
        "https://example.com@other.example",
        r"https://example.com\@other.example",
        "https://*",
        "https://*.com",
        "https://*example.com",
        "https://a.*.example.com",
        "https://*.*.example.com",
        "https://.example.com",
        "http://*.127.0.0.1",
    ] {
        assert!(written.parse::<Origin>().is_err(), "{written:?}");
    }
}

#[test]
fn scheme_host_and_port_must_all_match() {
    let granted = "https://example.com";
    for url in ["https://example.com/a?b", "https://EXAMPLE.com.:443/"] {
        assert!(allows(granted, url), "{url}");
    }
    for url in [
        "http://example.com",
        "http://example.com:443",
        "https://example.com:8443",
        "https://www.example.com",
        "https://notexample.com",
        "https://example.com.other.example",
        "https://example.com..",
        "https://example.com@other.example",
        "https://other.example@example.com",
        "https://other.example/example.com",
        "https://ex\u{430}mple.com",
    ] {
        assert!(!allows(granted, url), "{url}");
    }
}

#[test]
fn a_wildcard_stops_at_a_label_boundary() {
    let granted = "https://*.example.com";
    for url in ["https://a.example.com", "https://a.b.example.com."] {
        assert!(allows(granted, url), "{url}");
    }
    for url in [
        "https://example.com",
        "https://.example.com",
        "https://notexample.com",
        "https://a.example.com.other.example",
        "http://a.example.com",
        "https://a.example.com:8443",
    ] {
        assert!(!allows(granted, url), "{url}");
    }
}

#[test]
fn an_address_is_granted_only_as_people_write_it_and_is_recognised_in_any_spelling() {
    for disguise in ["2130706433", "0177.0.0.1", "0x7f.0.0.1", "0x7f000001", "127.1"] {
        let written = format!("http://{disguise}:8080");
        assert!(written.parse::<Origin>().unwrap_err().contains("127.0.0.1;"), "{written}");
        assert!(allows("http://127.0.0.1:8080", &written), "{written}");
        assert!(!allows("http://127.0.0.2:8080", &written), "{written}");
    }
}
