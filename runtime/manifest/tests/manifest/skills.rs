//! Skills and commands: what is found, how arguments are filled in, and what is taken out.

use plugpen_manifest::Manifest;
use plugpen_manifest::skills::{
    Expansion, Found, MAX_ARGUMENT_BYTES, Numbering, disarm, disarm_template, has_commands,
    join_arguments, split_arguments, uri,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::package;

const KIMI: (&str, &str) =
    ("kimi.plugin.json", r#"{"name": "a", "skills": "./skills", "commands": "./commands"}"#);
const CLAUDE: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "a"}"#);

fn found(files: &[(&str, &str)]) -> Found {
    let root = package(files);
    let manifest = Manifest::load(root.path()).unwrap();
    Found::in_package(&manifest, &manifest.declared[0], root.path())
}

fn names(found: &Found) -> Vec<&str> {
    found.skills.iter().chain(&found.commands).map(|skill| skill.name.as_str()).collect()
}

fn try_expand(numbering: Numbering, text: &str, arguments: &str) -> Result<String, String> {
    let (names, variables) = (["file".into(), "file-kind".into()], [("DIR", "/a $0".into())]);
    Expansion { arguments: Some(arguments), names: &names, numbering, variables: &variables }
        .apply(text)
}

fn expand(text: &str, arguments: &str) -> String {
    try_expand(Numbering::FromZero, text, arguments).unwrap()
}

#[test]
fn a_skill_loads_if_its_meaning_is_clear() {
    let found = found(&[
        KIMI,
        ("skills/bare/SKILL.md", "# Sorts mail\nMore."),
        (
            "skills/colon/SKILL.md",
            "\u{FEFF}---\r\nname: Colon\r\ndescription: Use when: late\r\n---\r\nA",
        ),
        ("skills/lower/skill.md", "---\ntype: Standard\nwhen_to_use: Always.\n---\nB"),
        ("skills/number/SKILL.md", "---\nname: 2024\nargument-hint: [file]\n---\n"),
        ("skills/flat.md", "Flat."),
        ("skills/bare.md", "Notes on the folder of this name."),
        ("skills/README.md", "About these skills."),
    ]);
    assert_eq!(found.problems, [""; 0]);
    assert_eq!(names(&found), ["bare", "Colon", "lower", "2024", "flat"]);
    let descriptions = Vec::from_iter(found.skills[..3].iter().map(|it| it.description.as_str()));
    assert_eq!(descriptions, ["Sorts mail", "Use when: late", "B When to use: Always."]);
    assert_eq!(found.skills[3].argument_hint.as_deref(), Some("[file]"));
}

#[test]
fn a_broken_file_is_named_and_costs_only_itself() {
    let long = format!("---\nname: {}\n---\n", "n".repeat(200));
    let found = found(&[
        KIMI,
        ("skills/a/SKILL.md", "---\nname: good\n---\nA"),
        ("skills/b/SKILL.md", "---\nname: GOOD\n---\nB"),
        ("skills/c/SKILL.md", "---\nname: open\n"),
        ("skills/d/SKILL.md", "---\ntype: banana\n---\n"),
        ("skills/e/SKILL.md", &long),
        ("skills/f/SKILL.md", "---\ntype: flow\n---\nNo diagram."),
        ("commands/bad.md", "---\n- a\n---\n"),
        ("commands/git/push.md", "Push."),
    ]);
    assert_eq!(names(&found), ["good", "f", "git/push"]);
    assert!(!found.skills[1].is_flow);
    let causes = [
        "skills/b/SKILL.md: has the name \"GOOD\", as skills/a/SKILL.md does",
        "skills/c/SKILL.md: opens its frontmatter",
        "skills/d/SKILL.md: has the unknown type \"banana\"",
        "skills/e/SKILL.md: needs a \"name\"",
        "skills/f/SKILL.md: there is no diagram",
        "commands/bad.md: has frontmatter that is not",
    ];
    assert_eq!(found.problems.len(), causes.len(), "{:?}", found.problems);
    for (problem, cause) in found.problems.iter().zip(causes) {
        assert!(problem.starts_with(cause), "{problem}");
    }
}

#[test]
fn only_a_skill_that_says_so_has_sub_skills() {
    let found = found(&[
        KIMI,
        ("skills/big/SKILL.md", "---\nmetadata:\n  has-sub-skill: true\n---\n"),
        ("skills/big/one/SKILL.md", ""),
        ("skills/big/parts/two/SKILL.md", "---\nname: big.two\n---\n"),
        ("skills/small/SKILL.md", ""),
        ("skills/small/example/SKILL.md", ""),
    ]);
    assert_eq!(names(&found), ["big", "big.one", "big.two", "small"]);
    assert_eq!(found.skills[2].parent.as_deref(), Some("big"));
}

#[test]
fn a_claude_command_counts_from_one_unless_it_is_written_for_zero() {
    for (manifest, text, numbering) in [
        (CLAUDE, "Review $1 for $2, at $0.50 a line.", Numbering::FromOne),
        (CLAUDE, "Review $1.\n```sh\necho $0\n```", Numbering::FromOne),
        (CLAUDE, "Move $0 to $1.", Numbering::FromZero),
        (CLAUDE, "Move $ARGUMENTS[0] to $1.", Numbering::FromZero),
        (CLAUDE, "---\narguments: from\n---\nMove $from to $1.", Numbering::FromZero),
        (KIMI, "Move $0 to $1.", Numbering::None),
    ] {
        let found = found(&[manifest, ("commands/a.md", text)]);
        assert_eq!(found.commands[0].numbering, numbering, "{text}");
    }
    let text = "Review $1 for $2: !`gh pr view $1` !`awk '{print $2}'`";
    assert_eq!(
        try_expand(Numbering::FromOne, text, "7 ann").unwrap(),
        "Review 7 for ann: !`gh pr view 7` !`awk '{print $2}'`"
    );
    assert_eq!(try_expand(Numbering::None, "$0 $ARGUMENTS", "a").unwrap(), "$0 a");
}

#[test]
fn a_command_that_counts_from_one_is_filled_in_code_but_not_in_a_quoted_program() {
    let text = "See `legacy/@`.\n```sh\n# Don't skip @, it's big\n\
                awk -F' ' '{print $1}' 'legacy/@' | perl -pe 's/(a)/$1/' >@\n```";
    let filled = try_expand(Numbering::FromOne, &text.replace('@', "$1"), "app").unwrap();
    assert_eq!(filled, text.replace('@', "app"));
}

#[test]
fn each_placeholder_is_filled_once() {
    for (text, arguments, expected) in [
        ("Fix $ARGUMENTS.", " a  'b c' ", "Fix a  'b c'."),
        ("$0|$1|$2", "a 'b c' \"\"", "a|b c|"),
        ("$0 and $2, then $1", "a b c", "a and c, then b"),
        ("`cat $ARGUMENTS[1] $file`", "a b", "`cat b a`"),
        ("$file-kind $file $files $file[0]", "a b", "b a $files $file[0]"),
        ("[$ARGUMENTS][$ARGUMENTS[3]][$file][$1]", "", "[][][][$1]"),
        ("$ARGUMENTSX ${DIR} ${OTHER} $DIR", "", "$ARGUMENTSX /a $0 ${OTHER} $DIR"),
        ("$0 $ARGUMENTS", "$1 $$ $& ${DIR}", "$1 $1 $$ $& ${DIR}"),
        ("$0|$1|$2", "don't \"touch it\" 5\"", "don't|touch it|5\""),
        ("No place.", "a b", "No place.\n\nARGUMENTS: a b"),
        ("Only $0.", "a b", "Only a.\n\nARGUMENTS: a b"),
    ] {
        assert_eq!(expand(text, arguments), expected);
    }
}

#[test]
fn code_and_prices_stay_and_the_arguments_still_arrive() {
    for text in [
        "Run `awk '{print $1}'`.",
        "```sh\necho $0 $1\n```",
        "~~~\necho $1\n~~~",
        "Run:\n\n    echo $1",
        "<steps>\n```\necho $1\n```\n</steps>",
        "- Step\n  ```\n  echo $2\n  ```",
        "It is $0.30, or $1,000 for all.",
        "It costs $1.",
        "That is $1 per call, $1/month or $1 a year.",
        "The budget is $5, or $20.",
        "Write \\$1 for the second.",
    ] {
        assert_eq!(expand(text, ""), text);
        assert_eq!(expand(text, "a b c d e f"), format!("{text}\n\nARGUMENTS: a b c d e f"));
    }
}

#[test]
fn arguments_and_their_repeats_are_bounded() {
    let most = "a".repeat(MAX_ARGUMENT_BYTES);
    assert_eq!(expand("$0", &most), most);
    let refusal = |text: &str, all: &str| try_expand(Numbering::FromZero, text, all).unwrap_err();
    assert!(refusal("$0", &format!("{most}a")).contains("at most 256 KiB"));
    assert!(refusal(&"$ARGUMENTS ".repeat(50_000), &most).contains("limit of 4 MiB"));
}

#[test]
fn a_command_is_taken_out_and_what_resembles_one_is_not() {
    for text in ["A !`rm x` B", "A\n```!\nrm x\n```\nB", "A\n```md\n- !`rm x`\n```\nB"] {
        let safe = disarm(text);
        assert!(has_commands(text) && !safe.contains("rm x"), "{safe}");
        assert!(safe.starts_with('A') && safe.ends_with('B'), "{safe}");
    }
    let script = "const a = `\nHi!`;\nkeep();\nconst b = `x`;";
    assert_eq!(disarm(script), script.replace('!', "! "));
    assert_eq!(disarm("A:!`rm x`B"), "A:! `rm x`B");
    let text = "Use `println!` and `vec!`. Done!";
    assert!(!has_commands(text));
    assert_eq!(disarm(text), "Use `println! ` and `vec! `. Done!");
}

fn pieces(all: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    prop::collection::vec(select(all.to_vec()), 0..16).prop_map(|parts| parts.concat())
}

fn markdown() -> impl Strategy<Value = String> {
    pieces(&[
        "!",
        "`",
        "```",
        "\n",
        " ",
        "$",
        "$0",
        "$1",
        "$ARGUMENTS",
        "[0]",
        "[",
        "$file",
        "${DIR}",
        "{",
        "}",
        "é",
        "'",
        "\\",
        "<",
        "a",
        "9",
    ])
}

fn can_run(text: &str) -> bool {
    ["!`", "```!", "!{"].iter().any(|mark| text.contains(mark))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_argument_arrives_as_it_was_typed(text in markdown(), tails in prop::collection::vec(pieces(&["$0", "$ARGUMENTS", "${DIR}", "$$", "`"]), 0..4)) {
        let tokens: Vec<_> = tails.iter().enumerate().map(|(index, tail)| format!("@{index}{tail}@")).collect();
        let filled = expand(&text, &tokens.join(" "));
        prop_assert!(tokens.iter().all(|token| filled.contains(token)), "{filled}");
    }

    #[test]
    fn a_text_with_no_placeholder_is_unchanged(text in "[^$]*") {
        prop_assert_eq!(expand(&text, ""), text);
    }

    #[test]
    fn a_code_block_keeps_its_numbers(code in pieces(&["$0", "$1", "$2", " ", "\n", "!", "'", "<a>"])) {
        let block = format!("```sh\n{code}\n```");
        let filled = expand(&format!("Take $0.\n{block}"), "a b c");
        prop_assert_eq!(filled, format!("Take a.\n{block}\n\nARGUMENTS: a b c"));
    }

    #[test]
    fn joined_arguments_split_as_they_were(tokens in prop::collection::vec("[a '\"\\\\\n]{0,6}", 0..5)) {
        prop_assert_eq!(split_arguments(&join_arguments(&tokens)), tokens);
    }

    #[test]
    fn nothing_runs_in_a_disarmed_text(text in markdown(), arguments in markdown()) {
        prop_assert!(!can_run(&disarm(&expand(&text, &arguments))));
    }

    #[test]
    fn nothing_runs_in_a_disarmed_template_whose_placeholders_are_blank(text in markdown()) {
        let blanks = ["$ARGUMENTS[0]", "$ARGUMENTS", "$0", "$1", "$file"];
        let filled = blanks.iter().fold(disarm_template(&text), |text, it| text.replace(it, ""));
        prop_assert!(!can_run(&filled), "{filled}");
    }

    #[test]
    fn an_address_names_what_it_was_made_from(skill in ".+", file in prop::option::of(".+")) {
        prop_assert_eq!(uri::parse(&uri::of(&skill, file.as_deref())), Some((skill, file)));
    }
}
