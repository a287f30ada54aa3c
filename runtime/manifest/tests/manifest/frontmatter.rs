//! Frontmatter.

use std::fs;

use plugpen_manifest::frontmatter::{Document, parse_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, json};

fn read(bytes: impl AsRef<[u8]>) -> Result<Document, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Document::read(file.path())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "---\nname: brew\n---\nOne.\nTwo.\n";
    let wide: Vec<_> =
        format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        format!("\u{FEFF}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("\n\n{clean}\n"),
        clean.replace("---", "--- "),
    ];
    assert_eq!(read(clean).unwrap().text("name"), Some("brew"));
    for bytes in saved.map(String::into_bytes).into_iter().chain([wide]) {
        assert_eq!(read(&bytes), read(clean), "{bytes:?}");
    }
    assert!(read(b"---\nname: caf\xe9\n---").unwrap_err().contains("UTF-8"));
}

#[test]
fn invalid_yaml_loads_only_if_its_meaning_is_clear() {
    let document =
        read("---\ndescription: Use when: thirsty\nargument-hint: [a] [b]\n---\n").unwrap();
    assert_eq!(document.text("description"), Some("Use when: thirsty"));
    assert_eq!(document.text("argumentHint"), Some("[a] [b]"));
    assert!(read("---\nname: a\nname: b\n---\n").unwrap_err().contains("duplicate"));
    assert!(read("---\nname: a\n  b: c\n---\n").unwrap_err().contains("line 3"));
    assert!(read("---\nname: a\n").unwrap_err().contains("never closes"));
}

#[test]
fn yaml_cannot_grow_without_bound() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs = "a0: &a0 x\n".to_owned() + &(1..12).map(level).collect::<String>();
    let wide = format!(
        "a: &a {}\nb: &b [{}]\nc: [{}]\n",
        "x".repeat(16_000),
        "*a,".repeat(60),
        "*b,".repeat(60)
    );
    for yaml in [laughs, wide, "[".repeat(5000), "a".repeat(40_000)] {
        assert!(parse_yaml(&yaml).is_err(), "{}", &yaml[..20]);
    }
    assert_eq!(parse_yaml("a: &a [1]\nb: *a"), Ok(json!({"a": [1], "b": [1]})));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_generated_files_text_cannot_add_a_key(value in "(\n|---|: |hooks|\"|\\\\|#|'| |\u{85}|\u{2028}){0,12}", body in "(---\n|a: b\n|x){0,5}") {
        let keys = Map::from_iter([("description".to_owned(), json!(value))]);
        let written = Document { keys: Some(keys), body: body.trim().into() };
        let read = Document::parse(&written.to_file()).unwrap();
        prop_assert_eq!((read.keys, read.body), (written.keys, written.body));
    }
}
