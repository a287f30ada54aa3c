//! Walking a flow skill through its tool.

use serde_json::json;

use super::{SKILL_TOOL, menu, names, prompt, serve_as, skill, with_kit};
use crate::support::{Scratch, assert_has, assert_lacks, write};

const FLOW_TOOL: &str = "plugpen_flow";
const MERMAID: &str = "```mermaid\nflowchart TD\nA([BEGIN]) --> B[Review $0]\nB --> C{Is it good?}\n\
                       C -->|yes| D([END])\nC -->|no| B\n```";

fn with_flow(keys: &str, diagram: &str) -> Scratch {
    with_kit(&[("skills/review/SKILL.md", &skill(&format!("type: flow\n{keys}"), diagram))])
}

/// The walk's id and the step's text.
#[track_caller]
fn step(answer: &str) -> (String, String) {
    let (_, rest) = answer.split_once("<flow-step flow=\"review\" walk=\"").expect(answer);
    let (walk, rest) = rest.split_once("\">\n").unwrap();
    (walk.into(), rest.split_once("\n</flow-step>").unwrap().0.into())
}

#[test]
fn a_flow_is_walked_a_step_at_a_time_and_a_wrong_choice_repeats_the_question() {
    let scratch = with_flow("", MERMAID);
    let loaded = scratch.serve().call(SKILL_TOOL, json!({"name": "review", "arguments": "a.rs"}));
    let (walk, first) = step(&loaded.text());
    assert_eq!(first, "Review a.rs");
    // The walk outlasts the server that began it.
    let mut server = scratch.serve();
    let mut choose = |choice| server.call(FLOW_TOOL, json!({"walk": walk, "choice": choice}));
    let question = choose(None).text();
    assert_eq!(step(&question).1, "Is it good?\n\nARGUMENTS: a.rs");
    assert_has(&question, "- yes\n- no");
    for wrong in [None, Some("perhaps")] {
        assert_has(&choose(wrong).error(), &question);
    }
    assert_eq!(step(&choose(Some("No")).text()).1, first);
    choose(None).text();
    assert_has(&choose(Some("yes")).text(), "reached its end");
    assert_has(&choose(None).error(), "no such walk");
    assert_has(&server.call(FLOW_TOOL, json!({"walk": "../installed"})).error(), "no such walk");
}

#[test]
fn a_walk_that_goes_round_for_ever_is_stopped() {
    let scratch =
        with_flow("", "```d2\nBEGIN -> again\nagain -> again: more\nagain -> END: done\n```");
    let mut server = scratch.serve();
    let (walk, _) = step(&server.call(FLOW_TOOL, json!({"name": "review"})).text());
    let mut go_on = || server.call(FLOW_TOOL, json!({"walk": walk, "choice": "more"}));
    (0..1000).for_each(|_| drop(go_on().text()));
    assert_has(&go_on().error(), "limit of 1000 moves");
}

#[test]
fn a_flow_that_only_the_user_starts_goes_on_through_the_tool() {
    let scratch = with_flow("disable-model-invocation: true", MERMAID);
    let mut server = scratch.serve();
    assert_eq!(names(&server.tools().into()), [FLOW_TOOL, "plugpen_read_attachment"]);
    assert_has(&server.call(FLOW_TOOL, json!({"name": "review"})).error(), "only the user");
    let (walk, _) = step(&prompt(&mut server, "review", json!({})));
    assert_has(&server.call(FLOW_TOOL, json!({"walk": walk})).text(), "Is it good?");
    scratch.run(&["disable", "kit"]).succeeds();
    server.call(FLOW_TOOL, json!({"walk": walk, "choice": "no"})).error();
}

#[test]
fn an_invalid_flow_is_named_and_loads_as_an_ordinary_skill() {
    let scratch = with_flow("", &MERMAID.replace("END", "Stop"));
    let diagnostics = scratch.info("kit")["diagnostics"].to_string();
    assert_has(&diagnostics, "skills/review/SKILL.md");
    assert_has(&diagnostics, "END");
    let mut server = scratch.serve();
    assert_eq!(names(&server.tools().into()), [SKILL_TOOL, "plugpen_read_attachment"]);
    assert_lacks(&server.call(SKILL_TOOL, json!({"name": "review"})).text(), FLOW_TOOL);
    assert_has(&server.call(FLOW_TOOL, json!({"name": "review"})).error(), "not a flow");
}

#[test]
fn a_flow_in_the_clients_own_folder_is_offered_since_the_client_cannot_walk_it() {
    let scratch = Scratch::new();
    write(scratch.user_home.join(".agents/skills/review/SKILL.md"), skill("type: flow", MERMAID));
    assert_has(&menu(&mut serve_as(&scratch, "kimi-code", &[]).0).unwrap(), "- review:");
}

#[test]
fn a_step_takes_a_later_argument_and_keeps_a_price() {
    let diagram = "Check $0 against $1.\n".to_owned() + &MERMAID.replace("$0", "$3, not $9");
    let arguments = json!({"name": "review", "arguments": "a b c d e f g h i j"});
    let loaded = with_flow("", &diagram).serve().call(SKILL_TOOL, arguments).text();
    assert_has(&step(&loaded).1, "Review d, not $9");
}
