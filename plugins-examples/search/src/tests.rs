//! Searches of a small workspace on disk.

use super::*;

fn query(pattern: &str) -> Query<'_> {
    Query { pattern, path: Path::new("."), glob: None, ignore_case: false, max_results: 10 }
}

/// The report, or the error's message. The files' paths start at the workspace.
fn search(query: Query, files: &[(&str, &str)]) -> String {
    let parent = tempfile::tempdir().unwrap();
    let workspace = parent.path().join("workspace");
    std::fs::create_dir(&workspace).unwrap();
    for (name, text) in files {
        let path = workspace.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    query.run(&workspace).unwrap_or_else(|error| error.to_string())
}

const PROJECT: &[(&str, &str)] = &[
    ("../.gitignore", "*.txt\n"),
    (".gitignore", "*.log\n/build/\n"),
    (".git/config", "hit"),
    ("a.txt", "miss\r\nhit\r\n"),
    ("build/b.txt", "hit"),
    ("image.bin", "hit\n\0"),
    ("src/.gitignore", "!keep.log\nlocal.txt\n"),
    ("src/deep/drop.log", "hit"),
    ("src/deep/keep.log", "hit"),
    ("src/local.txt", "hit"),
    ("tests/local.txt", "HIT"),
];

#[test]
fn the_nearest_rules_inside_the_workspace_decide() {
    let found = search(Query { ignore_case: true, ..query("^hit$") }, PROJECT);
    assert_eq!(found, "a.txt:2:hit\nsrc/deep/keep.log:1:hit\ntests/local.txt:1:HIT\n");
}

#[test]
fn a_path_narrows_the_search_and_keeps_its_parents_rules() {
    for (path, expected) in [
        ("src/deep", "src/deep/keep.log:1:hit\n"),
        ("./src/../build", "build/b.txt:1:hit\n"),
        ("src/local.txt", "src/local.txt:1:hit\n"),
        ("tests", "No matches. Files searched: 1.\n"),
        ("..", "\"..\" is outside the workspace"),
        (".git", "`.git` is never searched"),
        ("absent", "cannot search \"absent\""),
    ] {
        assert_eq!(search(Query { path: Path::new(path), ..query("hit") }, PROJECT), expected);
    }
}

#[test]
fn a_glob_selects_files_but_not_ignored_ones() {
    let with = |glob| search(Query { glob: Some(glob), ..query("hit") }, PROJECT);
    assert_eq!(with("*.log"), "src/deep/keep.log:1:hit\n");
    assert_eq!(with("!*.log"), "a.txt:2:hit\n");
}

#[test]
fn a_large_file_is_streamed_and_a_long_line_is_cut_around_its_match() {
    let filler = "é".repeat(200_000);
    let found = search(query("hit"), &[("big", &format!("first\n{filler} hit {filler}\n"))]);
    assert!(found.starts_with("big:2:...é") && found.ends_with("é...\n"), "{found}");
    assert!(found.contains(" hit ") && found.len() < 400, "{found}");
}

#[test]
fn the_report_says_when_results_were_left_out() {
    let lines = |count| search(query("hit"), &[("a", &"hit\n".repeat(count))]);
    assert!(lines(10).ends_with("a:10:hit\n"));
    assert!(lines(11).contains("a:10:hit\n\nMore lines match"));
}

#[test]
fn a_bad_pattern_is_an_error() {
    assert!(search(query("("), &[]).contains("not a regular expression"));
}
