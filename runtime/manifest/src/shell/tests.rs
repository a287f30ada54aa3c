use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn traced(text: &str) -> Vec<String> {
    let script = Script::trace(text, &[("0", "/p/hooks/run.sh")], &["start".into()]);
    let lines = script.commands.iter().map(|it| without_marks(&it.words.join(" ")).into_owned());
    lines.filter(|line| !line.is_empty()).collect()
}

#[test]
fn a_trace_tells_commands_from_patterns_and_data() {
    assert_eq!(
        traced("case $x in\n a|sudo) one;;\n (*) two ;; esac; three"),
        ["one", "two", "three"]
    );
    assert_eq!(traced("list=(sudo 'a b'\n c); [[ $x =~ (a|b) || -z $y ]]").len(), 1);
    assert_eq!(traced("cat <<'A'\n$(no)\nA\ncat <<B\nno $(yes)\nB"), ["cat", "cat", "yes"]);
    assert_eq!(traced("x=$((1 << 2))\nnext").last().unwrap(), "next");
    assert_eq!(traced(r"$'\x63\165rl' ${A:-b}"), ["curl b"]);
}

#[test]
fn a_trace_works_out_paths_and_calls() {
    let wrapper = r#"D="$(cd "$(dirname "$0")" && pwd)"; bash "$D/$1" "${0%/*}""#;
    assert_eq!(traced(wrapper).last().unwrap(), "bash /p/hooks/start /p/hooks");
    assert_eq!(traced("f() { get \"$1\"; f; }\nf a"), ["get start", "f", "f a", "get a", "f"]);
}

#[test]
fn a_trace_says_what_feeds_a_command() {
    let Script { commands, .. } = Script::trace("x=$(a)\nb \"$x\" |\n c || d", &[], &[]);
    let named = |name| commands.iter().find(|it| it.words.first().is_some_and(|it| it == name));
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| named(name).unwrap());
    assert_eq!(whole_stream(&b.words[1]), a.to);
    assert_eq!((Some(c.from), c.to, d.from), (b.to, None, STANDARD_INPUT));
    assert_eq!([a.offset, b.offset, c.offset], [4, 7, 17]);
}

#[test]
fn a_trace_adds_to_a_variable_without_copying_it() {
    assert_eq!(traced(r#"a=c; a+=u; a="${a}r"; a=$a"l -s"; a+=(b); $a"#), ["curl -s b"]);
    let calls = "note 'one more case that has failed'\n".repeat(3000);
    let script = format!("log=; note() {{ all+=(\"$1\"); log=\"$log $1\"; }}\n{calls}");
    assert!(!Script::trace(&script, &[], &[]).is_partial);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_to_its_end(text in r#"([ a=é~/\n#;&|<>(){}$`'"\\\x00-]|sh -c|eval|<<|case a in |esac|\[\[ |a\(\) \{ |; \}|\$\{){0,40}"#) {
        for script in [Script::read(&text, &[("HOME", "/h")]), Script::trace(&text, &[], &[])] {
            for command in &script.commands {
                prop_assert!(command.depth > 0 && text.is_char_boundary(command.offset));
                prop_assert!(command.from.max(command.to.unwrap_or(0)) <= script.last_stream);
            }
        }
    }

    #[test]
    fn quoted_words_stay_words(words in prop::collection::vec(r#"[ a=é\n#;&|<>()$`'"\\]{0,8}"#, 0..4)) {
        let line = format!("echo {}", shlex::try_join(words.iter().map(String::as_str)).unwrap());
        for script in [Script::read(&line, &[]), Script::trace(&line, &[], &[])] {
            prop_assert_eq!(script.commands.len(), 1);
            prop_assert_eq!(&script.commands[0].words[1..], &words[..]);
        }
    }
}
