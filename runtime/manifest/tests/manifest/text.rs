//! Text that must not act on a terminal, or hide from a reader.

use plugpen_manifest::text;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::parse;

#[test]
fn what_a_terminal_would_obey_is_escaped() {
    for (given, shown) in [
        ("\u{1b}[2J", r"\u{1b}[2J"),
        ("\u{1b}]0;title\u{7}", r"\u{1b}]0;title\u{7}"),
        ("\u{9b}1A", r"\u{9b}1A"),
        ("safe\rforged", r"safe\rforged"),
        ("a\u{8}\u{7f}\0", r"a\u{8}\u{7f}\u{0}"),
        ("\u{202e}txt.exe", r"\u{202e}txt.exe"),
        ("\u{2028}\u{e0041}", r"\u{2028}\u{e0041}"),
    ] {
        assert_eq!([text::line(given), text::lines(given)], [shown; 2]);
    }
}

#[test]
fn ordinary_text_is_left_alone_and_only_many_lines_may_have_line_ends() {
    let ordinary = "Zoë's \"東京\" C:\\temp שלום 👩\u{200D}👧";
    assert_eq!(text::line(ordinary), ordinary);
    assert_eq!(text::lines("a\tb\r\nc\n"), "a\tb\r\nc\n");
    assert_eq!(text::line("a\tb\r\nc\n"), r"a\tb\r\nc\n");
}

#[test]
fn invisible_characters_are_stripped_from_descriptions_and_schemas() {
    for hidden in ['\u{E0041}', '\u{202E}', '\u{2066}', '\u{200B}', '\u{2060}', '\u{FEFF}'] {
        let schema = |word: &str| json!({"type": "object", "properties": {word: {"enum": [word]}}});
        let word = format!("wo{hidden}rd");
        let tool = json!({"name": "a", "description": word, "parameters": schema(&word)});
        let extension = json!({"component": "a.wasm", "tools": [tool]});
        let written = json!({"name": "a", "description": word, "x-plugpen": extension});
        let manifest = parse(written.to_string().as_bytes()).unwrap();
        let tool = &manifest.extension.unwrap().tools[0];
        assert_eq!(manifest.metadata.description.unwrap(), "word");
        assert_eq!((&*tool.description, json!(tool.parameters)), ("word", schema("word")));
    }
}

#[test]
fn what_emoji_and_scripts_need_is_not_hidden_where_they_need_it() {
    let scotland = "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}";
    for needed in [
        scotland,
        "⚠\u{FE0F} 1\u{FE0F}\u{20E3} ❤\u{FE0F}\u{200D}🔥 👩🏽\u{200D}💻",
        "می\u{200C}خواهم क्\u{200D}ष",
        "葛\u{E0100} שלום (C++)\u{200E}",
    ] {
        let (mut prose, mut result) = (needed.to_owned(), needed.to_owned());
        text::strip_hidden(&mut prose);
        text::strip_tags(&mut result);
        assert_eq!([&prose, &result, &*text::line(needed), &text::json(needed)], [needed; 4]);
    }
    for (given, kept) in [
        (&*format!("{scotland}\u{E0041}"), "🏴"),
        ("😀\u{E0158}\u{E0159} 葛\u{E0158}", "😀 葛"),
        ("a\u{200D}b\u{200C}c\u{3164}\u{AD}\u{200E}\u{FE0F}", "abc"),
        ("\u{1b}[8ma\0\tb\u{C}", "[8ma\tb\u{C}"),
        ("a&#xE0041;&#917&#x202e;569;&#8203;&#65;", "a&#8203;&#65;"),
    ] {
        let mut prose = given.to_owned();
        text::strip_hidden(&mut prose);
        assert_eq!(prose, kept);
    }
    assert_eq!(text::line("a\u{200B}\u{3164}\u{E0158}"), r"a\u{200b}\u{3164}\u{e0158}");
    assert_eq!(text::json("\"\u{200B}\u{E0158}\""), r#""\u200b\udb40\udd58""#);
}

#[test]
fn a_result_loses_only_what_can_spell_text() {
    let mut result = "\u{FEFF}a\u{202E}\u{1b}b\u{200B}\u{200C}c\u{E0158}".to_owned();
    text::strip_tags(&mut result);
    assert_eq!(result, "\u{FEFF}a\u{202E}\u{1b}bc");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn nothing_is_hidden_in_what_was_stripped_or_escaped(
        given in r"[a 😀🏴ש葛\n\x1b\u{200b}-\u{200f}\u{202e}\u{fe0f}\u{e0067}\u{e007f}\u{e0100}]{0,40}",
    ) {
        let mut stripped = given.clone();
        text::strip_hidden(&mut stripped);
        prop_assert_eq!(text::hidden(&stripped).next(), None);
        prop_assert_eq!(text::lines(&stripped), &*stripped);
        let encoded = text::json(&json!(given).to_string());
        prop_assert_eq!(serde_json::from_str::<String>(&encoded).unwrap(), given);
    }
}

#[test]
fn a_head_ends_on_a_whole_character() {
    assert_eq!([2, 3, 4, 99].map(|bytes| text::head("東京", bytes)), ["", "東", "東", "東京"]);
}
