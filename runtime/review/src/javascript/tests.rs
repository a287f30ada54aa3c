//! An embedding program has no parser to start, so the binary cannot test this.

use std::fs;

use super::check;
use crate::finding::Findings;
use crate::tree::Tree;

/// How many uses there are, and why any part was not read.
fn without_a_child(name: &str, source: &str) -> (usize, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    let (tree, mut findings) = (Tree::list(folder.path(), None).unwrap(), Findings::default());
    let code = check(&[name.into()], None, &tree, None, &mut findings);
    let found = findings.0.values().flat_map(|of_rule| &of_rule.listed);
    (code.uses.len(), found.map(|found| found.message.as_str()).collect())
}

#[test]
fn a_small_file_is_read_and_others_are_findings() {
    assert_eq!(without_a_child("a.js", "fetch(x)"), (1, String::new()));
    assert!(without_a_child("a.js", &"fetch(x);".repeat(8_000)).1.contains("over 64 KiB"));
    assert!(without_a_child("a.js", &"(a=".repeat(5_000)).1.contains("too many parentheses"));
    assert!(without_a_child("a.ts", "fetch(x)").1.contains("TypeScript"));
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    assert_eq!(without_a_child("a.js", &format!("{}fetch(x)", "!".repeat(65_000))).0, 1);
    for opener in ["[", "f(", "{", "`${"] {
        let source = opener.repeat(65_000 / opener.len());
        assert!(without_a_child("a.js", &source).1.contains("does not parse"));
    }
}
