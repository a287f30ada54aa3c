use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Note, Noted, pieces, scan, scan_pieces};

/// Statements that try to mislead the skimmer, with uses among them.
const STATEMENTS: &[&str] = &[
    "fetch('https://a.example/;}');",
    "const NAME = /[/}'\"`];/g.test(x) ? 1 / 2 : x++ / 3;",
    "function NAME(fetch) { fetch(1); var a = 1, b = 2, c = eval(x), d = 4; return a; }",
    "if (x) /}/.test(y); else process.env.A;",
    "do x(); while (process.env.B);",
    "x = `;}${ { a: `${process.env.C}`, b, c, d }.a }`;",
    "// ; } '\n",
    "/* ; } ` */",
    "(function () { fetch(q); })();!function () { eval(r) }();",
    "x = [1, 2, fetch('https://b.example'), 3, { a, b: eval(y), c, d }];",
    "class NAME { a = 1; b = process.env.D; c() { eval(z); } }",
    "switch (x) { case 1: y(); z(); break; default: process.env.E; z(); }",
    "let NAME = 1\nconst NAME_ = process.env.F\n;",
    "for (let a = 0, b = 1, c = 2; a < b; a++) { y(), z(), eval(w), v(); u(); }",
];

fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn places(notes: Vec<Noted>) -> Vec<(Note, Option<usize>, usize)> {
    notes.into_iter().map(|noted| (noted.note, noted.line, noted.count)).collect()
}

#[test]
fn a_row_of_wrapped_functions_is_cut() {
    assert_eq!(pieces::cut(&"(function () {})();".repeat(100), 190).len(), 9);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pieces_give_the_notes_of_the_whole(
        statements in prop::collection::vec(prop::sample::select(STATEMENTS), 1..12),
        piece_bytes in 1..120_usize,
    ) {
        let named = statements.iter().enumerate().map(|(n, it)| it.replace("NAME", &format!("n{n}")));
        let source = format!("(function () {{\n{}\n}})()", named.collect::<Vec<_>>().join("\n"));
        let pieces = pieces::cut(&source, piece_bytes);
        let in_pieces = scan_pieces("a.js", &source, &pieces, &mut Vec::new());
        prop_assert_eq!(in_pieces.map(places), Some(places(scan("a.js", &source, &mut Vec::new()))));
    }

    #[test]
    fn any_text_is_cut_and_read_without_a_panic(
        source in r#"([(){}\[\];,/*'"`$\\ \n.=é]|eval|var |\$piece\$|fetch|x){0,60}"#,
        piece_bytes in 1..10_usize,
    ) {
        scan_pieces("a.js", &source, &pieces::cut(&source, piece_bytes), &mut Vec::new());
        scan("a.ts", &source, &mut Vec::new());
    }
}
