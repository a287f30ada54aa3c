//! A plugin can be used only while all that it depends on can.

use serde_json::json;

use super::machine::{Machine, served};
use crate::support::Run;

#[track_caller]
fn install_needing(machine: &Machine, id: &str, needed: &str, range: &str) -> Run {
    let patch = json!({"x-plugpen": {"dependencies": {needed: range}}});
    machine.install(&machine.release_with(id, 1, patch), &["--enable"]).succeeds()
}

#[track_caller]
fn assert_unusable(machine: &Machine, id: &str, cause: &str) {
    machine.call_run(id).fails().says(cause);
    machine.run(&["info", id]).succeeds().says(cause);
    assert_eq!(machine.info(id)["state"], "error");
}

#[test]
fn a_missing_dependency_is_named_and_never_installed() {
    let machine = Machine::new();
    let base = machine.release("base", 1);
    install_needing(&machine, "app", "base", "^1.0.0").says("base").says("not installed");
    machine.run(&["update", "--trust"]).succeeds();
    assert_unusable(&machine, "app", "not installed");
    assert_eq!(machine.ids(), ["app"]);
    machine.install(&base, &["--enable"]).succeeds();
    machine.assert_runs("app", 1);
}

#[test]
fn ranges_are_npms() {
    let machine = Machine::new();
    let base = |version| {
        let source = machine.text_release("base", 1, json!({"version": version}));
        machine.install(&source, &["--enable"]).succeeds();
    };
    for (range, inside, outside) in [
        // For Cargo, this would mean `^1.2.0`.
        ("1.2.0", "1.2.0", "1.2.1"),
        ("^0.4.1", "0.4.9", "0.5.0"),
        ("1.x || >=3 <4", "3.5.0", "2.0.0"),
        ("1.0.0 - 1.4", "1.4.9", "1.5.0"),
        (">=1.0.0", "2.0.0", "2.0.0-beta.1"),
        ("*", "0.0.1", "latest"),
    ] {
        install_needing(&machine, "app", "base", range);
        base(inside);
        assert_eq!(machine.call_run("app").text(), "1");
        base(outside);
        machine.call_run("app").fails().says(outside);
    }
}

#[test]
fn a_dependency_must_be_on_where_the_call_is_made() {
    let machine = Machine::with(&["base"]);
    install_needing(&machine, "app", "base", "1");
    machine.run(&["disable", "base", "--scope", "workspace"]).succeeds();
    assert_unusable(&machine, "app", "plugpen enable base --scope workspace");
    assert_eq!(machine.run(&["call", "app", "run", "{}", "--workspace", "../sibling"]).text(), "1");
}

#[test]
fn a_running_server_follows_a_dependency_of_a_dependency() {
    let machine = Machine::with(&["base"]);
    install_needing(&machine, "middle", "base", "^1");
    install_needing(&machine, "app", "middle", "^1");
    let mut server = machine.serve();
    assert_eq!(server.call("app_run", json!({})).text(), "1");

    machine.update_to("base", 2);
    assert_unusable(&machine, "app", "2.0.0");
    assert!(!served(&mut server).contains(&"app_run".into()));
    machine.run(&["rollback", "base"]).succeeds();
    assert_eq!(server.call("app_run", json!({})).text(), "1");

    machine.run(&["disable", "base"]).succeeds();
    let answer = server.request("tools/call", json!({"name": "app_run", "arguments": {}}));
    assert!(answer["error"].is_object() || answer["result"]["isError"] == true, "{answer}");
    assert!(!answer.to_string().contains("plugpen enable"), "the model was told: {answer}");
}

#[test]
fn a_cycle_fails_only_the_plugins_that_lead_into_it() {
    let machine = Machine::with(&["apart"]);
    for (id, needed) in [("a", "b"), ("b", "a"), ("outer", "a")] {
        install_needing(&machine, id, needed, "*");
    }
    assert_unusable(&machine, "a", "a -> b -> a");
    assert_unusable(&machine, "outer", "a -> b -> a");
    machine.assert_runs("apart", 1);
    machine.update_to("b", 1);
    machine.assert_runs("outer", 1);
}

#[test]
fn kikis_dependencies_count_as_well() {
    let machine = Machine::new();
    let kiki = json!({"engines": {"kiki": ">=0.4.3"}, "dependencies": {"base": "^1"}});
    let source = machine.release_with("app", 1, json!({"x-kiki": kiki}));
    machine.install(&source, &["--enable"]).succeeds();
    assert_unusable(&machine, "app", "base");
    machine.install(&machine.release("base", 1), &["--enable"]).succeeds();
    machine.assert_runs("app", 1);
}
