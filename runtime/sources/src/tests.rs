//! How sources are read. What needs a server runs through the binary, in `tests/e2e/sources`.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Error, Source};

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

fn parse(text: &str) -> Result<Option<Source>, Error> {
    Source::parse(text, Path::new("/nonexistent"))
}

#[test]
fn identity_ignores_the_version() {
    let digest = format!("oci://ghcr.io/a/b:v1@sha256:{}", "0".repeat(64));
    let cases = [
        (" https://www.github.com/Acme/Tools.git/ ", "github.com/acme/tools"),
        ("https://github.com/acme/tools/releases/tag/a/v1", "github.com/acme/tools"),
        ("https://github.com/acme/tools/commit/abc1234?diff=split#top", "github.com/acme/tools"),
        ("https://github.com/acme/tools/tree/main/My%20Notes/", "github.com/acme/tools/My Notes"),
        ("https://github.com/acme/tools/tree/a%2Fb/c", "github.com/acme/tools/c"),
        ("https://github.com.example/acme/tools", "https://github.com.example/acme/tools"),
        ("HTTPS://Example.com:443/a.zip?v=1#top", "https://example.com/a.zip?v=1"),
        ("oci://GHCR.io/a/b", "oci://ghcr.io/a/b"),
        ("oci://[::1]:5000/a:v1", "oci://[::1]:5000/a"),
        (&digest, "oci://ghcr.io/a/b"),
    ];
    for (text, identity) in cases {
        assert_eq!(parse(text).unwrap().unwrap().identity(), identity);
    }
}

#[test]
fn refusals_name_the_cause_and_no_password() {
    let cases = [
        ("", "empty"),
        ("ftp://example.com/a.zip", "not supported"),
        ("http://example.com/a.zip", "not HTTPS"),
        ("http://localhost.example.com/a.zip", "not HTTPS"),
        ("https://me:hunter2@example.com/a.zip", "password"),
        ("https://me:hunter2@/a.zip", "not valid"),
        ("oci://me:hunter2@ghcr.io/a", "docker login"),
        ("oci://ghcr.io", "not valid"),
        ("oci://ghcr.io/Upper", "lower case"),
        ("oci://ghcr.io/a/../b", "not valid"),
        ("oci://ghcr.io/a@sha256:short", "not valid"),
        ("https://github.com/a/b/tree/main/x%2F..%2F..%2Fy", "inside the repository"),
        ("https://github.com/a/b/tree/..%2F..%2Fc", "not the name of a branch"),
        ("file://elsewhere/a.zip", "on this machine"),
        ("./missing", "cannot find"),
    ];
    for (text, cause) in cases {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{text}: {message}");
    }
}

#[test]
fn a_word_is_a_path_only_if_it_exists() {
    let folder = tempfile::tempdir().unwrap();
    let base = folder.path().canonicalize().unwrap();
    assert_eq!(Source::parse("notes", &base).unwrap(), None);
    fs::create_dir(base.join("notes")).unwrap();
    assert_eq!(Source::parse("notes", &base).unwrap(), Some(Source::Path(base.join("notes"))));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_text_of_a_source_parses_back(
        start in "https://github.com/[aB]/b(.git)?/(tree/|releases/tag/|commit/)?|https://a.b/|oci://a.b(:5)?/",
        rest in "([abé ./:@?#%\\\\]|%2F|%25|%2e|%0a|/a){0,8}",
    ) {
        if let Ok(Some(source)) = parse(&format!("{start}{rest}")) {
            prop_assert_eq!(parse(&source.to_string()).unwrap(), Some(source));
        }
    }
}
