//! The skill tool and prompts.

use serde_json::{Value, json};

use super::{SKILL_TOOL, install, menu, names, prompt, serve_as, skill, with_kit};
use crate::support::{Scratch, Server, assert_has, assert_lacks};

#[test]
fn with_no_texts_no_tool_is_served_for_them_until_a_plugin_brings_some() {
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    assert_eq!(names(&server.tools().into()), ["plugpen_read_attachment"]);
    assert_eq!(server.result("prompts/list", json!({}))["prompts"], json!([]));
    install(&scratch, "kit", json!({}), &[("skills/plan/SKILL.md", "Plan.")]);
    for list in ["tools", "prompts", "resources"] {
        server.receive(|it| it["method"] == format!("notifications/{list}/list_changed"));
    }
    assert_eq!(names(&server.tools().into()), [SKILL_TOOL, "plugpen_read_attachment"]);
    assert_eq!(server.tools()[0]["annotations"]["readOnlyHint"], true);
    assert_eq!(server.close(), Some(0));
}

#[test]
fn the_model_and_the_user_each_get_only_what_is_meant_for_them() {
    let scratch = with_kit(&[
        ("skills/both/SKILL.md", &skill("has-sub-skill: true", "Body.")),
        ("skills/both/part/SKILL.md", "Body."),
        ("skills/model/SKILL.md", &skill("user-invocable: false", "Body.")),
        ("skills/user/SKILL.md", &skill("disableModelInvocation: true", "Body.")),
        ("skills/neither/SKILL.md", &skill("type: reference", "Body.")),
        ("commands/ship.md", &skill("argument-hint: <tag>", "Body.")),
        ("commands/wipe.md", &skill("disable-model-invocation: true", "Body.")),
    ]);
    let mut server = scratch.serve();
    let menu = menu(&mut server).unwrap();
    assert_eq!(
        menu.split_once('\n').unwrap().1,
        "- both: Does a job.\n- model: Does a job.\n- /kit:ship <tag>: Does a job."
    );
    let prompts = &server.result("prompts/list", json!({}))["prompts"];
    assert_eq!(names(prompts), ["kit:ship", "kit:wipe", "both", "both.part", "user"]);
    assert_has(&server.call(SKILL_TOOL, json!({"name": "both"})).text(), "- kit:both.part");
    for (name, for_model, for_user) in [
        ("both.part", true, true),
        ("model", true, false),
        ("user", false, true),
        ("neither", false, false),
        ("kit:ship", true, true),
        ("kit:wipe", false, true),
        ("missing", false, false),
    ] {
        let loaded = server.call(SKILL_TOOL, json!({"name": name})).0.to_string();
        assert_eq!(loaded.contains("Body."), for_model, "{loaded}");
        let started = server.request("prompts/get", json!({"name": name})).to_string();
        assert_eq!(started.contains("Body."), for_user, "{started}");
    }
}

#[test]
fn arguments_arrive_through_the_tool_and_through_a_prompt() {
    let scratch = with_kit(&[
        ("skills/move/SKILL.md", &skill("arguments: from to", "Move [$from] to [$to].")),
        ("commands/move.md", "Command $ARGUMENTS."),
    ]);
    let mut server = scratch.serve();
    let mut load = |name| server.call(SKILL_TOOL, json!({"name": name, "arguments": "'a b' c"}));
    assert_has(&load("move").text(), "Move [a b] to [c].");
    assert_has(&load("kit:move").text(), "Move [a b] to [c].");
    assert_eq!(load("/kit:move").text(), "Command 'a b' c.");
    let listed = server.result("prompts/list", json!({}));
    assert_eq!(names(&listed["prompts"][1]["arguments"]), ["from", "to", "arguments"]);
    assert_has(&prompt(&mut server, "move", json!({"to": "it's c"})), "Move [] to [it's c].");
    assert_has(&prompt(&mut server, "move", json!({"arguments": "a b"})), "Move [a] to [b].");
    assert_eq!(prompt(&mut server, "kit:move", json!({"arguments": "a"})), "Command a.");
    for wrong in [json!({"name": 7}), json!({"nmae": "move"}), json!({"file": "a.md"})] {
        assert_has(&server.call(SKILL_TOOL, wrong).error(), "invalid arguments");
    }
    assert_eq!(server.request("prompts/get", json!({}))["error"]["code"], -32602);
}

#[test]
fn a_thousand_skills_keep_the_description_short_and_can_all_be_found() {
    let texts =
        (0..1000).map(|n| (format!("skills/job-{n:03}/SKILL.md"), format!("Handles topic{n}x.")));
    let texts: Vec<_> = texts.collect();
    let scratch = with_kit(&Vec::from_iter(texts.iter().map(|(path, text)| (&**path, &**text))));
    for (client, bytes) in [("claude-code", 1500..=2000), ("kimi-code", 5000..=6000)] {
        let menu = menu(&mut serve_as(&scratch, client, &[]).0).unwrap();
        assert!(bytes.contains(&menu.len()), "{client}: {}", menu.len());
        assert_has(&menu, "with \"search\"");
    }
    let mut server = scratch.serve();
    let found = server.call(SKILL_TOOL, json!({"search": "TOPIC987X handles"})).text();
    assert!(found.starts_with("- job-987: Handles topic987x.\n"), "{found}");
    assert_has(&server.call(SKILL_TOOL, json!({"search": "absent"})).text(), "Nothing was found");
    let mut offset = 0;
    while offset < 1000 {
        let page = server.call(SKILL_TOOL, json!({"offset": offset})).text();
        assert!(page.starts_with(&format!("- job-{offset:03}:")), "{page}");
        offset += page.matches("- job-").count();
        assert_eq!(page.contains(&format!("\"offset\": {offset}.")), offset < 1000);
    }
    let first = server.result("resources/list", json!({}));
    let second = server.result("resources/list", json!({"cursor": first["nextCursor"]}));
    assert_eq!(second["resources"][0]["name"], "job-100");
}

#[test]
fn a_stateless_client_is_known_by_its_requests_and_gets_its_own_manifests_texts() {
    let scratch = Scratch::new();
    let files = [
        (".claude-plugin/plugin.json", r#"{"name": "kit", "skills": "./for-claude"}"#),
        ("for-claude/theirs/SKILL.md", "Text."),
        ("SKILL.md", "Text."),
    ];
    install(&scratch, "kit", json!({"systemPrompt": "For Kimi."}), &files);
    let ask = |client: &str, method: &str| -> Value {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        Server::start(&mut scratch.command(&["serve"])).result(method, json!({"_meta": meta}))
    };
    assert_eq!(names(&ask("claude-code", "prompts/list")["prompts"]), ["theirs"]);
    assert_eq!(names(&ask("other", "prompts/list")["prompts"]), ["kit"]);
    assert_has(&ask("other", "server/discover").to_string(), "For Kimi.");
    assert_lacks(&ask("claude-code", "server/discover").to_string(), "For Kimi.");
}
