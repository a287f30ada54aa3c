//! The forms of a report, and what a package cannot put into them.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{RISKY, with_hook};
use crate::support::{Scratch, assert_has, assert_lacks, repository, run, write};

const HOSTILE: &str = "\x1b[2J\x1b]0;t\x07\u{9b}\r\nNo findings.\n<script>![i](http://example.com/i) </pre> `|\u{202e}";

fn hostile(scratch: &Scratch) -> PathBuf {
    let hooks = [json!({"event": "Stop", "command": format!("{RISKY} # {HOSTILE}")})];
    let manifest = json!({"name": "sample", "version": HOSTILE, "description": HOSTILE, "hooks": hooks, "systemPrompt": HOSTILE});
    let name = format!("{}.sh", HOSTILE.replace('/', ""));
    scratch.files("hostile", &[("kimi.plugin.json", &manifest.to_string()), (&name, HOSTILE)])
}

fn strings(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

#[test]
fn a_packages_text_stays_text_in_every_form() {
    let scratch = Scratch::new();
    let (new, old) = (hostile(&scratch), with_hook(&scratch, "old", "true"));
    let review = |form| {
        let words = ["review", new.to_str().unwrap(), "--against", old.to_str().unwrap(), form];
        scratch.run(&words).fails()
    };
    let (terminal, markdown) = (review("--all").stdout, review("--markdown").stdout);
    let (json, sarif) = (review("--json").json(), review("--sarif").json());
    for text in [&terminal, &markdown, &strings(&json), &strings(&sarif)] {
        assert_has(text, "example");
        assert!(!text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'), "{text}");
        assert_lacks(text, "\nNo findings");
    }
    for markup in ["<script", "![", "]("] {
        assert_has(&terminal, markup);
        assert_lacks(&markdown, markup);
    }
    assert_eq!(markdown.matches("<pre").count(), markdown.matches("</pre>").count());
    for result in sarif["runs"][0]["results"].as_array().unwrap() {
        assert_lacks(&result["message"]["text"].as_str().unwrap().replace("\\]", ""), "](");
    }
}

#[test]
fn a_terminal_gets_colour_and_lines_that_fit() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "a", &format!("{RISKY} # {}", "长x".repeat(90)));
    let on_terminal = |setting: &str| {
        let line = format!(
            "stty cols 60; {setting} '{}' review '{}'",
            env!("CARGO_BIN_EXE_plugpen"),
            package.display()
        );
        run(scratch.program("script").args(["-qec", &line, "/dev/null"]), "").fails().stdout
    };
    assert_has(&on_terminal("TERM=xterm"), "\x1b[1;31m");
    let plain = on_terminal("NO_COLOR=1");
    assert_lacks(&plain, "\x1b");
    assert_has(&plain, "evidence and not");
    for line in plain.lines() {
        assert!(line.chars().count() + line.matches('长').count() <= 60, "{line}");
    }
}

#[test]
fn a_flood_is_counted_and_hides_no_other_finding() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "a", RISKY);
    for number in 0..300 {
        std::os::unix::fs::symlink("nowhere", package.join(format!("link-{number}"))).unwrap();
    }
    let source = package.to_str().unwrap();
    scratch
        .run(&["review", source])
        .fails()
        .says("1 high")
        .says("which --all shows")
        .never_says("link-150");
    scratch.run(&["review", source, "--all"]).fails().says("link-150").says("There are 100 more");
}

#[test]
fn the_manual_explains_every_rule() {
    let (scratch, page) = (Scratch::new(), repository().join("docs/review-rules.md"));
    let printed = scratch.run(&["review", "--rules"]).succeeds().stdout;
    if std::env::var_os("BLESS").is_some() {
        write(&page, &printed);
    }
    assert!(fs::read_to_string(page).unwrap() == printed, "run this test with BLESS=1");
    let rules = scratch.run(&["review", "--rules", "--json"]).json();
    let ids: HashSet<_> =
        rules.as_array().unwrap().iter().map(|rule| rule["id"].as_str()).collect();
    assert_eq!(ids.len(), printed.matches("\n### ").count());
}
