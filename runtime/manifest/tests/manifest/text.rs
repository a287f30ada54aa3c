//! Text that must not act on a terminal, or hide from a reader.

use plugpen_manifest::text;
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
fn a_head_ends_on_a_whole_character() {
    assert_eq!([2, 3, 4, 99].map(|bytes| text::head("東京", bytes)), ["", "東", "東", "東京"]);
}
