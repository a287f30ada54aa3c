//! Which addresses count as public.

use plugpen_manifest::is_public;

#[test]
fn each_special_class_is_not_public_from_its_first_address_to_its_last() {
    for (class, addresses) in [
        ("unspecified", "0.0.0.0 0.255.255.255 ::"),
        ("loopback", "127.0.0.0 127.255.255.255 ::1"),
        (
            "private",
            "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255",
        ),
        ("link-local", "169.254.0.0 169.254.255.255 fe80:: febf:ffff::"),
        ("carrier NAT", "100.64.0.0 100.127.255.255"),
        ("multicast", "224.0.0.0 239.255.255.255 ff00:: ff0e::1"),
        ("reserved", "240.0.0.0 255.255.255.255 192.0.0.1 198.18.0.0 198.19.255.255"),
        ("documentation", "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 3fff::1"),
        ("unique-local", "fc00:: fdff:ffff::"),
        ("site-local", "fec0::1"),
        ("IPv4-mapped", "::ffff:127.0.0.1 ::ffff:10.0.0.1"),
        ("IPv4-compatible", "::127.0.0.1"),
        ("NAT64", "64:ff9b::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1"),
        ("6to4", "2002:7f00:1:: 2002:a00:1:: 192.88.99.1"),
        ("Teredo", "2001::1"),
    ] {
        for address in addresses.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address} is {class}");
        }
    }
}

#[test]
fn the_neighbours_of_those_classes_are_public() {
    let neighbours = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 \
        128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 \
        192.169.0.0 223.255.255.255 2001:200:: 2003:: ::ffff:11.0.0.0 64:ff9b::11.0.0.0";
    for address in neighbours.split(' ') {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}
