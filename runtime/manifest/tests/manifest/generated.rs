//! What holds for any input. The seed is fixed, so that a failure repeats.

use std::path::Component;

use plugpen_manifest::{InnerPath, Origin, Severity, text};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{COMPLETE, EVERY_PART, keys, manifest, parse};

/// The JSON pointer of everything within `value`.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        Value::Object(members) => members.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let below = children.iter().flat_map(|(key, child)| pointers(child, &format!("{own}/{key}")));
    below.chain([own.to_owned()]).collect()
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        let key = select(&["$ref", "name", "path", "setting", "type", "\u{1b}"][..]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            (key, inner).prop_map(|(key, member)| json!({key: member})),
        ]
    })
}

fn any_text() -> impl Strategy<Value = String> {
    r"[a#$./{}é\x00-\x1f\x7f-\x9f\u{202e}\u{e0041}]{0,8}"
}

fn assert_accepted_or_explained(bytes: &[u8]) {
    let Err(refusal) = parse(bytes) else { return };
    assert!(refusal.0.iter().any(|item| item.severity == Severity::Error));
    for line in refusal.to_string().split('\n') {
        assert!(
            line.starts_with("kimi.plugin.json: ") && !line.contains(char::is_control),
            "{line:?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_manifest_with_any_value_replaced_is_accepted_or_explained(at: Index, value in any_json()) {
        let mut manifest: Value = COMPLETE.parse().unwrap();
        let pointer = at.get(&pointers(&manifest, "")).clone();
        *manifest.pointer_mut(&pointer).unwrap() = value;
        assert_accepted_or_explained(manifest.to_string().as_bytes());
    }

    #[test]
    fn no_request_is_lost_without_a_diagnostic(at: Index, value in any_json()) {
        let mut changed: Value = EVERY_PART.parse().unwrap();
        let pointer = at.get(&pointers(&changed, "")).clone();
        // These say that there is nothing, which is not a fault.
        prop_assume!(!value.is_null() && value != json!([]) && !pointer.contains("/headers"));
        *changed.pointer_mut(&pointer).unwrap() = value;
        assert_accepted_or_explained(changed.to_string().as_bytes());
        if let Ok(changed) = parse(changed.to_string().as_bytes()) && changed.warnings.is_empty() {
            prop_assert_eq!(keys(&changed).len(), keys(&parse(EVERY_PART.as_bytes()).unwrap()).len());
        }
    }

    #[test]
    fn hooks_share_a_key_only_if_they_are_the_same(
        parts in prop::array::uniform4(r#"(a|:|"|\}|\{"matcher":"a"\}){1,2}"#),
    ) {
        let [first, second] = [&parts[..2], &parts[2..]].map(|hook| {
            keys(&manifest(json!({"hooks": [{"event": "Stop", "matcher": hook[0], "command": hook[1]}]})))
        });
        prop_assert_eq!(first == second, parts[..2] == parts[2..]);
    }

    #[test]
    fn a_manifest_with_any_byte_replaced_is_accepted_or_explained(at: Index, byte: u8) {
        let mut bytes = COMPLETE.as_bytes().to_vec();
        *at.get_mut(&mut bytes) = byte;
        assert_accepted_or_explained(&bytes);
    }

    #[test]
    fn an_accepted_path_only_descends(written in r"(a|é|\.|\.\.|/|\\|~|:| ){0,8}") {
        if let Ok(path) = InnerPath::try_from(written) {
            let mut parts = path.as_path().components();
            prop_assert!(parts.all(|part| matches!(part, Component::Normal(_))));
        }
    }

    #[test]
    fn an_accepted_origin_is_what_the_user_is_shown(
        written in r"(http|HTTPS)://(\*\.)?(a|B|é|\.|\.|0|127|0x|@|:|:80|/|\*|%2e|\[::1\]){1,6}",
    ) {
        if let Ok(origin) = written.parse::<Origin>() {
            prop_assert_eq!(origin.to_string().parse(), Ok(origin));
        }
    }

    #[test]
    fn a_wildcard_includes_exactly_the_names_below_it(
        labels in prop::collection::vec("[ab]{1,2}", 1..5),
    ) {
        let wildcard: Origin = "https://*.a.b".parse().unwrap();
        let name = Origin::of_text(&format!("https://{}", labels.join("."))).unwrap();
        let is_below = matches!(&labels[..], [_, .., a, b] if a == "a" && b == "b");
        prop_assert_eq!(wildcard.includes(&name), is_below);
    }

    #[test]
    fn escaping_leaves_no_control_character_and_keeps_what_json_means(given in any_text()) {
        let encoded = text::json(&json!(given).to_string());
        prop_assert!(!text::line(&given).contains(char::is_control));
        prop_assert!(!encoded.contains(char::is_control));
        prop_assert_eq!(encoded.parse::<Value>().unwrap(), json!(given));
    }
}
