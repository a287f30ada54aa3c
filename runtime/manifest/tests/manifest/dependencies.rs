//! Dependencies and their ranges.

use plugpen_manifest::VersionRange;
use serde_json::json;

use crate::manifest;

#[test]
fn ranges_are_read_as_npm_reads_them() {
    for (range, inside, outside) in [
        ("1.2.3", "1.2.3", "1.2.4"),
        ("^0.4.0", "0.4.3", "0.5.0"),
        ("1.x || >=3", "3.1.0", "2.0.0"),
        ("1.0.0 - 1.5", "1.5.9", "1.6.0"),
        (">=1", "1.0.0", "2.0.0-beta.1"),
        ("", "0.0.1", "latest"),
        ("*", "1.2.0", "1.2"),
        ("*", "1.2.3+build", "1.2.3.4"),
        ("*", "v1.2.3", ""),
    ] {
        let range = VersionRange::try_from(range.to_owned()).unwrap();
        assert!(range.matches(inside) && !range.matches(outside), "{range}: {inside}, {outside}");
    }
}

#[test]
fn a_plugin_named_under_both_keys_must_satisfy_both() {
    let manifest = manifest(json!({
        "x-plugpen": {"component": "a.wasm", "dependencies": {"a": "^1", "b": "2"}},
        "x-kiki": {"engines": {"kiki": "*"}, "dependencies": {"a": ">=1.5", "b": "2", "c": "3"}},
    }));
    let ranges: Vec<_> = manifest.dependencies.values().collect();
    assert_eq!(Vec::from_iter(ranges.iter().map(ToString::to_string)), ["^1 and >=1.5", "2", "3"]);
    assert_eq!(["1.4.0", "1.5.0", "2.0.0"].map(|it| ranges[0].matches(it)), [false, true, false]);
}
