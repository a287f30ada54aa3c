//! Previews, consent, updates and removal.

use serde_json::{Value, json};

use super::{INVALID, NO_SUCH_PLUGIN, NOT_FOUND, each};
use crate::support::{Scratch, assert_has, assert_lacks, guest, write};

const SKILL: &str = "---\nname: deploy\ndescription: Deploys.\n---\nNow: !`date`\n";

fn remote(version: &str, origins: &[&str]) -> Value {
    let servers = origins.iter().enumerate().map(|(n, url)| (format!("s{n}"), json!({"url": url})));
    let servers: serde_json::Map<_, _> = servers.collect();
    json!({"name": "remote", "version": version, "skills": "./skills", "mcpServers": servers})
}

#[test]
fn what_is_installed_is_what_was_previewed_and_agreed_to() {
    let scratch = Scratch::new();
    let permissions = json!({"network": ["https://api.example.com"], "files": [{"path": "out", "access": "write"}]});
    let folder = scratch.package(guest("net"), json!({"permissions": permissions}));
    let web = scratch.web();
    let plan = web.post("/plugins:preview", json!({"source": folder})).data();
    assert_eq!((&plan["needs"], &plan["consentRequired"]), (&json!("allow"), &json!(true)));
    assert_eq!(each(&plan["asks"], "topic"), json!(["files", "network"]));
    assert_eq!(each(&plan["asks"], "target"), json!(["./out", "https://api.example.com"]));
    assert_has(&plan["contributions"].to_string(), "tool:send");

    let install = |consent| {
        let fingerprint = &plan["fingerprint"];
        web.post(
            "/plugins",
            json!({"source": folder, "fingerprint": fingerprint, "consent": consent}),
        )
    };
    install(false).fails(INVALID, "needs consent");
    let extra = write(folder.join("extra.txt"), "swapped in");
    install(true).fails(INVALID, "preview it again");
    assert_eq!(web.get("/plugins").data()["plugins"], json!([]));

    std::fs::remove_file(extra).unwrap();
    let summary = install(true).data();
    assert_eq!((&summary["enabled"], &summary["source"]), (&json!(false), &json!("local-path")));
    assert_eq!(web.get("/plugins/net").data()["digest"], plan["digest"]);
    assert_eq!(scratch.info("net")["digest"], plan["digest"]);

    web.post("/plugins:preview", json!({"source": "../sources/net"})).fails(INVALID, "absolute");
    web.post("/plugins:preview", json!({"source": folder.join("no")}))
        .fails(NOT_FOUND, "no folder");
}

#[test]
fn consent_is_trust_only_where_the_plan_said_so() {
    let scratch = Scratch::new();
    let mut manifest = remote("1.0.0", &["https://a.example/mcp"]);
    let folder = scratch.declare(manifest.clone(), &[("skills/deploy/SKILL.md", SKILL)]);
    let web = scratch.web();
    let skill = || scratch.run(&["skill", "show", "deploy"]).text();
    web.install(json!({"source": folder}), json!({"consent": true, "defaultEnabled": true})).data();
    assert_lacks(&skill(), "!`date`");

    let earlier = web.post("/plugins/remote:preview-update", json!({})).data();
    assert_eq!((&earlier["unchanged"], &earlier["needs"]), (&json!(true), &json!("nothing")));
    manifest["hooks"] = json!([{"event": "Stop", "command": "true"}]);
    scratch.declare(manifest, &[]);
    let agree = |plan: &Value| {
        web.post(
            "/plugins/remote:update",
            json!({"fingerprint": plan["fingerprint"], "consent": true}),
        )
    };
    agree(&earlier).fails(INVALID, "preview it again");
    let plan = web.post("/plugins/remote:preview-update", json!({})).data();
    assert_eq!(plan["needs"], "trust");
    assert_eq!(agree(&plan).data()["access"], "full");
    assert_has(&skill(), "!`date`");
}

#[test]
fn an_update_shows_its_difference_and_can_be_undone() {
    let scratch = Scratch::new();
    let (a, b) = ("https://a.example/mcp", "https://b.example/mcp");
    let folder = scratch.declare(remote("1.0.0", &[a]), &[("skills/deploy/SKILL.md", SKILL)]);
    scratch.install_from(&folder, &["--allow"]).succeeds();
    let web = scratch.web();
    web.post("/plugins/remote:rollback", json!({})).fails(NOT_FOUND, "no earlier version");
    scratch
        .declare(remote("2.0.0", &[b]), &[("skills/deploy/SKILL.md", &format!("{SKILL}Twice\n"))]);

    let plan = web.post("/plugins/remote:preview-update", json!({})).data();
    assert_eq!(each(&plan["asks"], "new"), json!([true]));
    assert_eq!(each(&plan["dropped"], "target"), json!(["https://a.example"]));
    assert_has(&plan["difference"]["texts"].to_string(), "+ Twice");
    let report =
        web.post("/review", json!({"source": folder, "against": "installed:remote"})).data();
    assert_eq!(report["changes"]["texts"], plan["difference"]["texts"]);

    let update = |consent| {
        let agreement = json!({"fingerprint": plan["fingerprint"], "consent": consent});
        web.post("/plugins/remote:update", agreement)
    };
    update(false).fails(INVALID, "needs consent");
    let earlier = update(true).data()["rollback"].take();
    assert_eq!((&earlier["version"], &earlier["access"]), (&json!("1.0.0"), &json!("sandboxed")));
    let roll_back = || web.post("/plugins/remote:rollback", json!({"digest": earlier["digest"]}));
    roll_back().data();
    roll_back().fails(INVALID, "was changed after this was shown");
    assert_eq!(web.get("/plugins/remote").data()["version"], "1.0.0");

    let switch =
        |server| web.post("/plugins/remote/mcp", json!({"server": server, "enabled": false}));
    switch("other").fails(NOT_FOUND, "s0");
    assert_eq!(each(&switch("s0").data()["servers"], "enabled"), json!([false]));
    assert_eq!(web.get("/plugins").data()["plugins"][0]["enabledMcpServerCount"], 0);
    web.post("/plugins/remote:remove", json!({"deleteData": true})).data();
    web.post("/plugins/remote:remove", json!({})).fails(NO_SUCH_PLUGIN, "remote");
}

#[test]
fn a_summary_has_kikis_fields_and_markup_stays_text() {
    let scratch = Scratch::new();
    let command = json!({"name": "draft", "description": "Drafts.", "prompt": "Write <b>it</b>"});
    let manifest = json!({
        "name": "usage", "icon": "./icon.svg", "skills": "./skills",
        "interface": {"displayName": "<script>写作"},
        "x-kiki": {"engines": {"kiki": ">=0.4.0"}, "commands": [command]},
    });
    let folder = scratch.declare(manifest, &[("icon.svg", "<svg/>"), ("skills/d/SKILL.md", SKILL)]);
    let web = scratch.web();
    let summary = web.install(json!({"source": folder}), json!({"defaultEnabled": true})).data();
    assert_eq!(summary["displayName"], "<script>写作");
    assert_eq!(summary["icon"], "data:image/svg+xml;base64,PHN2Zy8+");
    assert_eq!((&summary["skillCount"], &summary["commandCount"]), (&json!(1), &json!(1)));
    assert_eq!(web.get("/plugins/usage/icon").data()["icon"], summary["icon"]);
    assert_eq!(each(&web.get("/plugins?icons=false").data()["plugins"], "icon"), json!([null]));
    let detail = web.get("/plugins/%75sage").data();
    assert_eq!(detail["manifestKind"], "kimi-plugin-root");
    assert_eq!(detail["manifest"]["kiki"]["commands"][0], command);
    let commands = web.get("/plugins/commands").data();
    assert_eq!(each(&commands["commands"], "prompt"), json!(["Write <b>it</b>"]));

    write(format!("{}/kimi.plugin.json", detail["root"].as_str().unwrap()), "{");
    web.post("/plugins:reload", json!({})).data();
    assert_eq!(web.get("/plugins").data()["plugins"][0]["state"], "error");
    assert_has(&web.get("/plugins/%75sage").data()["diagnostics"].to_string(), "not valid JSON");
}
