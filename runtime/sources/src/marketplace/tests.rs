use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;

use super::{Entry, Marketplace, Place, Tier, catalogue};
use crate::{Reach, Source};

const WEB: &str = "https://plugins.example/list/marketplace.json";
const GITHUB: &str = "https://github.com/acme/tools/tree/main";

fn read(location: &str, catalogue: Value) -> Marketplace {
    let place = Place::remote(location).unwrap();
    catalogue::parse(location, &catalogue.to_string(), &place).unwrap()
}

/// The entry, or why it was skipped.
fn entry(location: &str, value: Value) -> Result<Entry, String> {
    let mut marketplace = read(location, json!({"plugins": [value]}));
    marketplace.entries.pop().ok_or_else(|| marketplace.warnings.concat())
}

#[test]
fn kiki_entries_take_every_alias() {
    let value = json!({
        "id": "pdf", "name": "PDF", "shortDescription": "Reads", "tier": "curated",
        "downloadUrl": "../pdf.zip", "sha256": "A".repeat(64), "websiteURL": "https://a.example",
        "localizations": {"zh": {"description": "文档提取"}},
    });
    let entry = entry(WEB, value).unwrap();
    assert_eq!(entry.source.to_string(), "https://plugins.example/pdf.zip");
    assert_eq!((entry.tier, entry.sha256.clone()), (Tier::Curated, Some("a".repeat(64))));
    assert_eq!(entry.display_name, "PDF");
    assert!(entry.matches("reads 文档") && !entry.matches("reads writes"));
}

#[test]
fn claude_code_sources_become_github_urls() {
    let cases = [
        (json!("./"), "acme/tools/tree/main"),
        (json!("./plugins/a"), "acme/tools/tree/main/plugins/a"),
        (json!({"source": "github", "repo": "a/b"}), "a/b/tree/HEAD"),
        (
            json!({"source": "url", "url": "git@github.com:a/b.git", "ref": "v1", "sha": "abc"}),
            "a/b/tree/abc",
        ),
        (
            json!({"source": "git-subdir", "url": "a/b", "ref": "x/y", "path": "./z"}),
            "a/b/tree/x%2Fy/z",
        ),
    ];
    for (source, path) in cases {
        let entry = entry(GITHUB, json!({"name": "a", "source": source})).unwrap();
        assert_eq!(entry.source.to_string(), format!("https://github.com/{path}"));
    }
    let rooted =
        json!({"metadata": {"pluginRoot": "./all"}, "plugins": [{"name": "a", "source": "a"}]});
    assert_eq!(read(GITHUB, rooted).entries[0].source.to_string(), format!("{GITHUB}/all/a"));
}

#[test]
fn a_bad_entry_is_skipped_with_its_cause() {
    let cases = [
        (WEB, json!(7), "no \"id\""),
        (WEB, json!({"id": "a"}), "no \"source\""),
        (WEB, json!({"id": "a", "source": "a.zip", "sha256": "12"}), "64 hex"),
        (WEB, json!({"id": "a", "source": "a.zip", "type": "theme"}), "its type"),
        (WEB, json!({"id": "a", "source": "//10.0.0.1/a.zip"}), "public"),
        (WEB, json!({"id": "a", "source": "oci://localhost:5000/a"}), "public"),
        (WEB, json!({"name": "a", "source": "./a"}), "repository instead"),
        (GITHUB, json!({"name": "a", "source": "../a"}), "inside the repository"),
        (GITHUB, json!({"name": "a", "source": "/a"}), "this machine"),
        (
            GITHUB,
            json!({"name": "a", "source": {"source": "url", "url": "https://a.example/a.git"}}),
            "not on GitHub",
        ),
    ];
    for (location, value, cause) in cases {
        let warning = entry(location, value).unwrap_err();
        assert!(warning.contains(cause), "{warning}");
    }
    let twice = json!({"plugins": [{"id": "a", "url": "1.zip"}, {"id": "a", "url": "2.zip"}]});
    assert!(read(WEB, twice).warnings[0].contains("entry 2 (a) was skipped"));
}

proptest! {
    #![proptest_config(crate::tests::seeded())]

    #[test]
    fn a_remote_catalogue_never_gains_this_machine(
        location in prop::sample::select(vec![WEB, GITHUB]),
        source in "( |file:|FILE:|https:|oci:|~)?[/\\\\]{0,3}(\\.\\.|tmp|localhost|0x7f.1|a\\.example)(/a|/a\\.zip)?",
    ) {
        let own = ["plugins.example", "raw.githubusercontent.com"];
        let is_confined = |url: &Url, reach| {
            reach == Reach::PublicOnly || url.domain().is_some_and(|host| own.contains(&host))
        };
        match entry(location, json!({"id": "a", "source": source})).map(|entry| entry.source) {
            Ok(Source::Url(url, reach)) => prop_assert!(url.scheme() == "https" && is_confined(&url, reach)),
            Ok(Source::Oci(artifact, reach)) => prop_assert!(is_confined(artifact.api(), reach)),
            Ok(source) => prop_assert!(matches!(source, Source::GitHub(_))),
            Err(warning) => prop_assert!(warning.contains("was skipped")),
        }
    }
}
