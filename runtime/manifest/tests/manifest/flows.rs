//! Flow diagrams: what they are read as, what is refused, and the walk.

use plugpen_manifest::flow::{Flow, FlowError, Step, StepError};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn parse(language: &str, diagram: &str) -> Result<Flow, FlowError> {
    Flow::parse(&format!("# Title\n\n```{language}\n{diagram}\n```\n"))
}

/// Every path from `step`, with a step that is met again cut short.
fn paths<'a>(flow: &'a Flow, step: Step<'a>, seen: &mut Vec<&'a str>) -> String {
    let (node, text, branches) = match step {
        Step::End => return "END".into(),
        Step::Task { node, text } => (node, text, Vec::new()),
        Step::Decision { node, text, branches } => (node, text, branches),
    };
    if seen.contains(&node) {
        return format!("^{text}");
    }
    seen.push(node);
    let mut after = |choice| paths(flow, flow.next(node, choice).unwrap(), seen);
    if branches.is_empty() {
        return format!("{text} / {}", after(None));
    }
    let each: Vec<_> = branches.iter().map(|one| format!("{one}: {}", after(Some(one)))).collect();
    format!("{text} <{}>", each.join(" | "))
}

fn read(language: &str, diagram: &str) -> String {
    let flow = parse(language, diagram).unwrap_or_else(|error| panic!("{diagram}\n{error}"));
    paths(&flow, flow.first(), &mut Vec::new())
}

const REVIEW: &str = "flowchart TD
    A([BEGIN]) --> B[Review the change]
    B --> C{Good enough?}
    C -->|Yes| D([END])
    C -- Not yet --> E[Fix it]
    E --> B";

#[test]
fn a_flow_is_walked_one_step_at_a_time() {
    let flow = parse("mermaid", REVIEW).unwrap();
    assert_eq!(flow.first(), Step::Task { node: "B", text: "Review the change" });
    let question =
        Step::Decision { node: "C", text: "Good enough?", branches: vec!["Yes", "Not yet"] };
    assert_eq!(flow.next("B", Some("ignored")), Ok(question.clone()));
    assert_eq!(flow.at("c"), Ok(question));
    assert_eq!(flow.next("C", Some(" \"not  YET\"")), Ok(Step::Task { node: "E", text: "Fix it" }));
    assert_eq!(flow.next("C", Some("yes")), Ok(Step::End));

    let again = Err(StepError::ChoiceNeeded(vec!["Yes".into(), "Not yet".into()]));
    assert_eq!(flow.next("C", None), again);
    assert_eq!(flow.next("C", Some("Not")), again);
    assert_eq!(flow.next("Z", None), Err(StepError::UnknownNode("Z".into())));
}

#[test]
fn branches_that_differ_only_in_case_need_an_exact_choice() {
    let flow = parse("d2", "BEGIN -> q\nq -> END: ok\nq -> q: OK").unwrap();
    assert_eq!(flow.next("q", Some("ok")), Ok(Step::End));
    assert!(flow.next("q", Some("Ok")).is_err());
}

#[test]
fn the_first_diagram_counts_however_it_is_saved() {
    let clean = parse("mermaid", REVIEW).unwrap();
    let example = "````markdown\n```mermaid\nnot this\n```\n````\n";
    for text in [
        format!("{example}~~~ Mermaid title\n{REVIEW}\n~~~\n```d2\nnor this\n```"),
        format!("```mermaid\n\n{REVIEW}\n```").replace('\n', "\r\n"),
        format!("1. Follow this:\n```mermaid\n{REVIEW}\n```").replace('\n', "\n   "),
    ] {
        assert_eq!(Flow::parse(&text).as_ref(), Ok(&clean), "{text}");
    }
    assert!(Flow::parse(example).unwrap_err().to_string().contains("no diagram"));
}

#[test]
fn mermaid_is_read_as_it_is_drawn() {
    for (diagram, expected) in [
        ("BEGIN --> A --> B --> END", "A / B / END"),
        (
            "graph LR;BEGIN-->a-b;a-b-.->c;c==>d;d---e;e---->f;f --x END;",
            "a-b / c / d / e / f / END",
        ),
        ("BEGIN-->Q--one-->A;Q-. two .->B;A & B --> END", "Q <one: A / END | two: B / END>"),
        ("BEGIN --> Q ==a-b==> END\nQ --> |\"x|y\"| Q", "Q <a-b: END | x|y: ^Q>"),
        ("BEGIN --> graph\ngraph --> style\nstyle[Lint] --> end", "graph / Lint / END"),
        ("BEGIN --> 检查 --> END %% --> X\nBEGIN --> 检查\n检查 ~~~ X", "检查 / END"),
        ("BEGIN --> Q\nQ -->|no| X[Give up]\nQ -->|yes| END", "Q <no: Give up / END | yes: END>"),
        ("BEGIN -->|new| A --> END\nBEGIN -->|old| END", "BEGIN <new: A / END | old: END>"),
        (
            "---\ntitle: T\n---\n%%{init: {\n}}%%\nflowchart\naccTitle: a --> b\nsubgraph S [Part]\n\
             direction LR\nA:::hot --> END\nend\nclassDef hot fill:#f00; BEGIN --> A[Go]:::hot\n\
             click A \"https://example.com/;-->\"",
            "Go / END",
        ),
    ] {
        assert_eq!(read("mermaid", diagram), expected, "{diagram}");
    }
}

#[test]
fn a_mermaid_label_is_the_text_in_any_shape() {
    let shapes = ["((x))", "(((x)))", "([x])", "[[x]]", "[(x)]", "{{x}}", ">x]", "[/x/]", " [x]"];
    let quoted = ["((\"x\"))", "[\\\"x\"/]", "@{ shape: rect, label: \"x\" }"];
    for (shape, label) in shapes.into_iter().chain(quoted).map(|shape| (shape, "x")).chain([
        ("[a > b --> c; it's 5%% & more]", "a > b --> c; it's 5%% & more"),
        ("(call f(x))", "call f(x)"),
        ("[(a) or (b)]", "(a) or (b)"),
        ("[/review it]", "/review it"),
        ("[\"a\" is wrong]", "\"a\" is wrong"),
        (r#"["say \"]\" to \d"]"#, r#"say "]" to \d"#),
        ("[\"one<br/>#quot;two#quot;\nthree\"]", "one\n\"two\"\nthree"),
    ]) {
        assert_eq!(
            read("mermaid", &format!("BEGIN --> A{shape} --> END")),
            format!("{label} / END")
        );
    }
}

#[test]
fn d2_is_read_as_it_is_drawn() {
    for (diagram, expected) in [
        ("BEGIN -> a -> b -> END; a: Don't stop; b: 'x # y' # note", "Don't stop / x # y / END"),
        ("BEGIN->q->END: yes\nq <- Q: no", "q <yes: END | no: ^q>"),
        (
            "BEGIN -> run tests -> \\\n  link -> END\nlink: a -> b; then c",
            "run tests / a -> b; then c / END",
        ),
        (
            "BEGIN -> a -> END\na: |md\n  # Do\n\n    | x |\n|\na.shape: page",
            "# Do\n\n  | x | / END",
        ),
        (
            "BEGIN -> a -> b -> END\na.label: Use ${x}\nb: {label: |md Two |}",
            "Use ${x} / Two / END",
        ),
        ("BEGIN -> g.a\ng: Group {\n a: One {shape: oval}\n a -> b -> _.END\n}", "One / b / END"),
        (
            "direction: right\nvars: {x: END}\n\"\"\"\na -> b\n\"\"\"\n*.style.fill: red\n\
             BEGIN -> a.txt -> END: {style: {stroke: \"#f00\"}}\n(BEGIN -> a.txt)[0].style.opacity: 1",
            "a.txt / END",
        ),
    ] {
        assert_eq!(read("d2", diagram), expected, "{diagram}");
    }
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let mermaid = [
        ("A -> ", "id is expected"),
        ("run tests --> END", "put text in brackets"),
        ("A[open --> END", "add ]"),
        ("A[\"open] --> END", "quote is never closed"),
        ("A -->|open END", "end it with |"),
        ("A -- END", "end it with -->"),
        ("A <--> END", "backwards"),
        ("click Save --> END", "holds an arrow"),
        ("A[one]; A[two]", "already has the label \"one\""),
        ("A[ ]", "empty label"),
        ("B --> S; subgraph S; end", "S is a subgraph"),
        ("B([End])", "both END and B"),
    ];
    let d2 = [
        ("A -- END", "no single direction"),
        ("A <-> END", "no single direction"),
        ("A[text] -> END", "id is expected"),
        ("A: \"x\" y", "text after"),
        ("A: use {x} here", "text after"),
        ("A: text -> END", "meant as an arrow"),
        ("A -> B.shape", "not a node"),
        ("(A -> END)[0]: null", "write each node"),
        ("A: {", "never closed"),
        ("}", "closes nothing"),
        ("A: |md\ntext |\nB: |md\nmore\n|", "never closed"),
    ];
    for (language, cases) in [("mermaid", &mermaid[..]), ("d2", &d2)] {
        for (line, cause) in cases {
            let error = parse(language, &format!("BEGIN -> A -> END\n{line}")).unwrap_err();
            let message = error.to_string();
            assert!(
                message.starts_with("line 2 of") && message.contains(cause),
                "{line}: {message}"
            );
        }
    }
}

#[test]
fn a_diagram_that_is_no_flow_is_refused() {
    let many = |count| (0..count).map(|n| format!("n{n}")).collect::<Vec<_>>().join(" & ");
    for (diagram, cause) in [
        ("A --> END", "no node labelled BEGIN"),
        ("BEGIN --> A", "no node labelled END"),
        ("BEGIN --> A\nB --> END", "no path leads"),
        ("BEGIN --> A -->|x| END\nA --> B", "has no label"),
        ("BEGIN --> A -->|x| END & B", "two are labelled \"x\""),
        (&many(1001), "1000 nodes"),
        (&format!("{0} --> {0}", many(64)), "4000 arrows"),
        (&"%% long\n".repeat(40_000), "256 KiB"),
    ] {
        let message = parse("mermaid", diagram).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(parse("d2", &"a: {".repeat(17)).unwrap_err().problem.contains("16 nested"));
}

const PIECES: &[&str] = &[
    "BEGIN", "END", "A", "é", "label", "end", "style", "subgraph", " ", "\n", ";", "-->", "->",
    "--", "<-", "-.", "==", "~~~", "|", "|md", "[", "]", "(", ")", "{", "}", "\"", "'", "\\", "/",
    ":", "&", "%%", "#", ".", "_.", "@", "${", ">", "*", "\u{1b}", "\u{a0}",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_diagram_is_walkable_or_explained(
        language in select(&["mermaid", "d2"][..]),
        pieces in prop::collection::vec(select(PIECES), 0..12),
    ) {
        match parse(language, &format!("BEGIN -> A -> END\nA{}", pieces.concat())) {
            Ok(flow) => prop_assert!(paths(&flow, flow.first(), &mut Vec::new()).contains("END")),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }

    #[test]
    fn both_languages_keep_every_step_and_label(
        labels in prop::collection::vec(r#"[xé][x >|;'"{}()\[\]%:&\\-]{0,8}x"#, 1..6),
        separator in select(&["\n", ";", " ;\n\n"][..]),
    ) {
        let ids: Vec<_> = (0..labels.len()).map(|n| format!("n{n}")).collect();
        let write = |arrow: &str, node: fn(&str, String) -> String| {
            let nodes = ids.iter().zip(&labels).map(|(id, label)| node(id, format!("{label:?}")));
            let chain = format!("BEGIN{arrow}{}{arrow}END", ids.join(arrow));
            nodes.chain([chain]).collect::<Vec<_>>().join(separator)
        };
        let expected = format!("{} / END", labels.join(" / "));
        prop_assert_eq!(&read("mermaid", &write("-->", |id, text| format!("{id}[{text}]"))), &expected);
        prop_assert_eq!(&read("d2", &write("->", |id, text| format!("{id}: {text}"))), &expected);
    }
}
