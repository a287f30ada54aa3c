//! Listing, configuring and choosing sources.

use serde_json::{Value, json};

use super::{Studio, image, speech};
use crate::support::run;

fn listed(studio: &Studio, options: &str) -> Vec<String> {
    let all = studio.media(&format!("sources --json {options}")).succeeds().json();
    let line =
        |it: &Value| format!("{} {}", it["id"].as_str().unwrap(), it["state"].as_str().unwrap());
    all.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_group_has_its_own_settings_and_switch_and_listing_starts_nothing() {
    let studio = Studio::new();
    assert_eq!(listed(&studio, ""), ["studio/acme unconfigured", "studio/paint ready"]);
    assert_eq!(listed(&studio, "--kind image"), ["studio/paint ready"]);
    assert_eq!(listed(&studio, "--search ACME --state unconfigured").len(), 1);
    studio.generate(speech("Hi"), "").fails().says("media sources set studio/acme apiKey");
    studio.media("sources set acme apiKey the-key").succeeds().never_says("the-key");
    studio.media("sources set acme colour red").fails().says("no such setting");
    studio.media("sources show acme --json").succeeds().never_says("the-key");
    assert!(!studio.home.join("daemon").exists() && !studio.home.join("runners").exists());

    let mut request = speech("Hi");
    request["options"] = json!({"code": "throw new Error(context.settings.apiKey)"});
    studio.generate(request, "").fails().never_says("the-key");
    assert_eq!(
        studio.steps("submit")[0]["settings"],
        json!({"baseUrl": "https://acme.example", "apiKey": "the-key"})
    );

    for (verb, state) in [("disable", "disabled"), ("remove", "removed")] {
        studio.media(&format!("sources {verb} acme")).succeeds();
        assert_eq!(listed(&studio, ""), [&format!("studio/acme {state}"), "studio/paint ready"]);
        studio.generate(speech("Hi"), "--provider acme-talk").fails().says("cannot be used");
    }
    studio.media("sources restore acme").succeeds();
    studio.generate(speech("Hi"), "").succeeds();
    let mut request = speech("Hi");
    request["options"] = json!({"code": "return later(`return done(file('a', 'the-key'))`)"});
    assert_eq!(super::content(&studio.generate(request, "").succeeds().json()), "the-key");
    studio.media("voices acme-talk").succeeds().says("ann");
    studio.media("voices paint").fails().says("does not answer `voices`");
    assert_eq!(studio.media("models paint --json").json()["models"][0]["id"], "one");
}

#[test]
fn a_group_takes_over_the_settings_of_the_plugin_that_it_replaces() {
    let studio = Studio::new();
    let properties =
        json!({"apiKey": {"type": "string", "secret": true}, "model": {"type": "string"}});
    let settings = json!({"schema": {"type": "object", "properties": properties}});
    studio.install_as("old-acme", json!({"settings": settings, "mediaSources": []}));
    for (key, value) in [("apiKey", "old-key"), ("model", "old")] {
        studio.run(&["settings", "old-acme", "set", key, value]).succeeds();
    }
    assert_eq!(listed(&studio, ""), ["studio/acme ready", "studio/paint ready"]);
    studio.media("sources unset acme model").succeeds();
    studio.generate(speech("Hi"), "").succeeds();
    assert_eq!(
        studio.steps("submit")[0]["settings"],
        json!({"baseUrl": "https://acme.example", "apiKey": "old-key"})
    );
    studio.run(&["disable", "old-acme"]).succeeds();
    assert_eq!(listed(&studio, "--kind tts"), ["studio/acme disabled"]);
}

#[test]
fn among_several_it_takes_only_the_one_that_is_named_or_the_default() {
    let studio = Studio::new();
    studio.install_as("other", json!({}));
    let request = || image("return done(file('a'))");
    studio
        .generate(request(), "")
        .fails()
        .says("studio/paint")
        .says("other/paint")
        .says("--provider");
    studio.generate(request(), "--provider paint").fails().says("whole id");
    studio.generate(speech("Hi"), "--provider other/paint").fails().says("takes no tts");
    studio.media("sources default tts other/paint").fails();
    assert!(studio.steps("submit").is_empty());

    studio.media("sources default image other/paint").succeeds();
    studio.media("sources").succeeds().says("image (default)");
    assert_eq!(studio.generate(request(), "").json()["provider"], "other/paint");
    studio.run(&["disable", "other", "--scope", "workspace"]).succeeds();
    studio.generate(request(), "").fails().says("other/paint");
    studio.media("sources default image --reset").succeeds();
    assert_eq!(studio.generate(request(), "").json()["provider"], "studio/paint");
}

#[test]
fn a_model_may_list_sources_and_neither_change_them_nor_run_jobs() {
    let studio = Studio::new();
    for (command, status) in [
        ("plugpen media sources", 0),
        ("plugpen media voices paint", 0),
        ("plugpen media sources add-script a --kind tts --trust -- sh", 2),
        ("plugpen media sources enable paint", 2),
        ("plugpen media generate {}", 2),
        ("cat $PLUGPEN_HOME/media/secrets.json", 2),
        ("cp $PLUGPEN_HOME/media/files/0a/1b.png .", 0),
    ] {
        let event = json!({"session_id": "s", "cwd": studio.workspace, "tool_name": "Bash", "tool_input": {"command": command}});
        run(&mut studio.command(&["hook", "PreToolUse", "--agent", "claude"]), event.to_string())
            .exits(status);
    }
}
