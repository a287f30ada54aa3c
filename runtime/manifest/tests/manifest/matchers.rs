//! Hook matchers, and the table of built-in tools.

use plugpen_manifest::hooks::{BuiltinTool, Matcher, Vocabulary, fits_wildcards};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn matcher(pattern: &str) -> Matcher {
    pattern.to_owned().try_into().unwrap()
}

#[test]
fn a_matcher_is_unanchored_unless_it_is_one_of_claude_codes_lists() {
    for (pattern, subject, anywhere, as_list) in [
        ("", "Bash", true, true),
        ("*", "Bash", true, true),
        ("Edit|Write", "Write", true, true),
        ("Edit|Write", "TodoWrite", true, false),
        ("Edit, Write", "Write", false, true),
        ("bash", "Bash", false, false),
        ("^Edit$", "MultiEdit", false, false),
        ("mcp__.*__write", "mcp__files__write_all", true, true),
        ("^(?!Read)", "Read", false, false),
        ("^(?!Read)", "Bash", true, true),
        (r"task\.completed", "task.completed", true, true),
    ] {
        assert_eq!(matcher(pattern).is_match(subject), anywhere, "{pattern} {subject}");
        assert_eq!(
            matcher(pattern).is_match_of_whole_names(subject),
            as_list,
            "{pattern} {subject}"
        );
    }
    assert!(fits_wildcards("git * main", "git push main") && !fits_wildcards("git *", "a git b"));
}

#[test]
fn a_search_that_would_never_end_counts_as_a_match() {
    let pattern = matcher(r"^((a|aa)+)\1(?=b)c");
    assert!(!pattern.is_match("aaaa"));
    assert!(pattern.is_match(&"a".repeat(200)));
}

#[test]
fn an_invalid_matcher_costs_only_its_hook_and_is_named() {
    let manifest = crate::manifest(json!({"hooks": [
        {"event": "PreToolUse", "matcher": "Edit(", "command": "a"},
        {"event": "PreToolUse", "matcher": "*", "command": "b"},
    ]}));
    assert_eq!(manifest.declared[0].hooks.len(), 1);
    let message = &manifest.warnings[0].message;
    assert!(message.contains("hooks[0].matcher: is not a regular expression"), "{message}");
}

#[test]
fn every_name_of_a_built_in_tool_leads_back_to_it() {
    use Vocabulary::*;
    for tool in BuiltinTool::all() {
        for vocabulary in [Claude, Kimi, KimiCli, Codex, Gemini, OpenCode] {
            assert!(tool.names_in(vocabulary).all(|name| BuiltinTool::named(name) == Some(tool)));
        }
    }
    let edit = BuiltinTool::named("replace").unwrap();
    assert_eq!((edit.canonical(), edit.key_in("filePath", OpenCode, Kimi)), ("Edit", "path"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    /// The brackets make it a pattern that has to be compiled.
    #[test]
    fn the_short_cut_agrees_with_the_regular_expression(
        choices in prop::collection::vec(r"\^?(a|b|\.\*){0,4}\$?", 1..3),
        subject in "[ab\n]{0,5}",
    ) {
        let pattern = choices.join("|");
        let compiled = matcher(&format!("(?:{pattern})"));
        prop_assert_eq!(matcher(&pattern).is_match(&subject), compiled.is_match(&subject));
    }
}
