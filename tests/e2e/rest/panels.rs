//! Panels, their bridge, and themes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::settings::configurable;
use super::{FEATURE_OFF, INVALID, NO_SUCH_PLUGIN, each};
use crate::support::{Scratch, assert_has, assert_lacks, guest, write};

fn with_panel(assets: &[&str]) -> Value {
    let panel = json!({"id": "main", "label": "Main", "slot": "sidebar", "path": "./ui/a.html", "assets": assets});
    json!({"engines": {"kiki": ">=0.4.0"}, "permissions": {"uiPanel": true}, "panels": [panel]})
}

#[test]
fn a_document_holds_its_declared_assets_under_a_policy() {
    let scratch = Scratch::new();
    let html = r#"<link href='./a.css'><script src="../a.js?v=1"></script><img src="other.png">"#;
    let manifest =
        json!({"name": "board", "x-kiki": with_panel(&["./ui/a.css", "./a.js", "./ui/a.svg"])});
    let files = [
        ("ui/a.html", html),
        ("ui/a.css", "b{background:url(a.svg)}"),
        ("ui/a.svg", "<svg/>"),
        ("ui/other.png", "undeclared"),
        ("a.js", &"1;".repeat(100_000)),
    ];
    let folder = scratch.declare(manifest, &files);
    scratch.install_from(&folder, &["--allow"]).succeeds();
    let (web, path) = (scratch.web(), "/plugins/board/panels/main/document");
    assert_eq!(web.get("/plugins/panels").data()["panels"], json!([]));
    web.get(path).fails(NO_SUCH_PLUGIN, "off");

    web.post("/plugins/board:enable", json!({})).data();
    assert_eq!(each(&web.get("/plugins/panels").data()["panels"], "slot"), json!(["sidebar"]));
    let document = web.get(path).data();
    assert_eq!(document["sandbox"], "allow-scripts");
    let (head, page) = document["html"].as_str().unwrap().split_once("<link").unwrap();
    assert_has(head, "default-src 'none'");
    assert_has(
        page,
        &BASE64_STANDARD.encode("b{background:url(data:image/svg+xml;base64,PHN2Zy8+)}"),
    );
    assert_has(page, "<script src=\"data:text/javascript");
    assert_has(page, r#"<img src="other.png">"#);
    web.get("/plugins/board/panels/other/document").fails(NO_SUCH_PLUGIN, "no panel");

    write(folder.join("ui/a.html"), "<script src=../a.js></script>".repeat(200));
    scratch.install_from(&folder, &[]).succeeds();
    web.get(path).fails(INVALID, "limit of 32 MiB");
}

#[test]
fn a_panel_changes_its_own_settings_and_never_its_reach() {
    let (scratch, mut patch) = (Scratch::new(), configurable());
    patch["x-kiki"] = with_panel(&[]);
    patch["settings"]["schema"]["properties"]["provider_a__enabled"] = json!({"type": "boolean"});
    patch["settings"]["schema"]["properties"]["later"] = json!({"type": "string"});
    scratch.files("net", &[("ui/a.html", "<p>Hi")]);
    scratch.install(guest("net"), patch);
    let web = scratch.web();
    let saved = json!({"token": "hunter22", "base": "https://a.example"});
    web.post("/plugins/net/settings", json!({"values": saved})).data();
    let bridge = |request| web.post("/plugins/net/panels/main/bridge", request);
    let change = |values| bridge(json!({"method": "plugin.settings.patch", "values": values}));

    let reach = web.get("/plugins/net/reach").data();
    change(json!({"retries": 3, "base": "https://a.example"})).data();
    let evil = json!("https://evil.example");
    for (key, value) in [
        ("base", &evil),
        ("base", &Value::Null),
        ("later", &evil),
        ("token", &json!("the author's own")),
        ("token", &Value::Null),
        ("provider_a__enabled", &json!(true)),
    ] {
        let details = change(json!({"retries": 4, key: value})).fails(INVALID, "only the user");
        assert!(details["fields"][key].is_string());
    }
    let form = bridge(json!({"method": "plugin.settings.get"})).data()["result"].take();
    assert_eq!(form["values"], json!({"base": "https://a.example", "retries": 3}));
    assert_lacks(&form.to_string(), "hunter22");
    assert_eq!(web.get("/plugins/net/reach").data(), reach);
    let refused = web.get("/audit?refused=true").data();
    assert_eq!(each(&refused["records"], "tool"), json!(["panel:plugin.settings.patch"]));

    for method in ["plugin.call", "plugin.models.list", "session.summary", "session.sendMessage"] {
        let request = json!({"method": method, "action": "a", "session_id": "s", "text": "Hi"});
        bridge(request).fails(FEATURE_OFF, " no ");
    }
    bridge(json!({"method": "plugin.install"})).fails(INVALID, "plugin.call");
}

#[test]
fn a_trusted_entry_answers_its_panel_and_gets_its_programs() {
    let (scratch, mut kiki) = (crate::node::scratch_with(""), with_panel(&[]));
    let item = json!({"id": "tool", "kind": "executable", "required": true, "version": "1.0.0",
        "setting": "program", "executionHost": "plugin-runtime"});
    kiki["entry"] = "./entry.mjs".into();
    kiki["tools"] = json!([]);
    kiki["prerequisites"] = json!({"schemaVersion": 1, "items": [item]});
    kiki["settings"] =
        json!({"schema": {"type": "object", "properties": {"program": {"type": "string"}}}});
    let manifest =
        json!({"name": "probe", "description": scratch.root.join("notes"), "x-kiki": kiki});
    let files = [("ui/a.html", "<p>Hi"), ("entry.mjs", include_str!("../node/probe.mjs"))];
    scratch.install_from(&scratch.declare(manifest, &files), &["--trust", "--enable"]).succeeds();
    let web = scratch.web();
    let call = |action| {
        let request = json!({"method": "plugin.call", "action": action, "args": {"n": 1}});
        web.post("/plugins/probe/panels/main/bridge", request)
    };
    assert_eq!(call("list").data()["result"]["args"], json!({"n": 1}));
    call("fail").fails(INVALID, "no such action");

    let install = |consent| {
        web.post("/plugins/probe:install-prerequisite", json!({"id": "tool", "consent": consent}))
    };
    let is_present = || web.get("/plugins/probe").data()["prerequisites"][0]["present"] == true;
    install(false).fails(INVALID, "consent");
    assert!(!is_present());
    install(true).data();
    assert!(is_present());
}

#[test]
fn a_theme_gives_only_values_that_can_hold_no_rule() {
    let scratch = Scratch::new();
    let dark = json!({
        "colors": {"paper": "#0b2126", "ink": "url(https://evil.example)", "a;b": "#fff"},
        "fonts": {"sans": "\"思源黑体\", serif", "mono": "x;color:red"},
        "shape": {"radius": 8, "stageGap": 900},
    });
    let skin =
        json!({"kind": "kiki-skin", "version": 1, "name": "Ocean", "variants": {"dark": dark}});
    let theme = |id, base| json!({"id": id, "label": id, "base": base, "path": "./skin.json"});
    let kiki = json!({"engines": {"kiki": ">=0.4.0"}, "themes": [theme("sea", "dark"), theme("day", "light")]});
    let folder = scratch
        .declare(json!({"name": "ocean", "x-kiki": kiki}), &[("skin.json", &skin.to_string())]);
    scratch.install_from(&folder, &["--enable"]).succeeds();
    let found = scratch.web().get("/themes").data();
    let kept = json!({"colors": {"paper": "#0b2126"}, "fonts": {"sans": dark["fonts"]["sans"]}, "shape": {"radius": 8}});
    assert_eq!(each(&found["themes"], "variants"), json!([{"dark": kept}]));
    assert_has(found["problems"][0].as_str().unwrap(), "stageGap");
    assert_has(found["problems"][1].as_str().unwrap(), "needs the variant \"light\"");
}
