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
fn a_nested_value_may_have_a_colon_and_other_values_keep_their_text() {
    let keys = |yaml: &str| read(format!("---\n{yaml}\n---\n")).map(|it| json!(it.keys));
    let nested =
        "arguments:\n  - name: Where: here\n    about: A path (default: .)\n    required: false";
    let argument =
        json!({"name": "Where: here", "about": "A path (default: .)", "required": false});
    assert_eq!(keys(nested), Ok(json!({"arguments": [argument]})));
    for sound in [
        "a: |\n  b: c: d\n\n  - e: f: g\nh: 1",
        "a:\n  - b: >-\n      c: d: e\n    f: 1\n  - |\n    g: h: i",
        "a:\n  |\n  b: c: d",
        "a: \"b\n  c: d: e\" # f",
        "a: &x [\n  1,\n]\nb:\n  c: *x",
    ] {
        let mut expected = keys(sound).unwrap();
        expected["arguments"] = json!([argument]);
        assert_eq!(keys(&format!("{sound}\n{nested}")), Ok(expected), "{sound}");
    }
    assert_eq!(keys("a: Use when: late\n  or early"), Ok(json!({"a": "Use when: late or early"})));
    let examples = "a: Examples:\n\n<example>\nuser: \"Hi\"\n</example>\n\ntools: Read";
    let text = "Examples:\n<example>\nuser: \"Hi\"\n</example>";
    assert_eq!(keys(examples), Ok(json!({"a": text, "tools": "Read"})));
    for unclear in
        ["a: b: c\n  tools: Read", "a: b: c\n<example>\ntools: Read", "a:\n  Use when: b: c"]
    {
        assert!(keys(unclear).unwrap_err().contains("invalid YAML"), "{unclear}");
    }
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
    fn a_slip_elsewhere_changes_no_sound_value(yaml in "a:( |\n |\n  |\n  - |b: |c:|\\||>|\"|x| #){0,12}\n") {
        let read = |last: &str| Document::parse(&format!("---\n{yaml}z: {last}\n---\n"));
        let lenient = read("y: y");
        if parse_yaml(&format!("{yaml}z: 'y: y'")).is_ok() {
            prop_assert_eq!(lenient, read("'y: y'"));
        }
    }

    #[test]
    fn a_generated_files_text_cannot_add_a_key(value in "(\n|---|: |hooks|\"|\\\\|#|'| |\u{85}|\u{2028}){0,12}", body in "(---\n|a: b\n|x){0,5}") {
        let keys = Map::from_iter([("description".to_owned(), json!(value))]);
        let written = Document { keys: Some(keys), body: body.trim().into() };
        let read = Document::parse(&written.to_file()).unwrap();
        prop_assert_eq!((read.keys, read.body), (written.keys, written.body));
    }
}
