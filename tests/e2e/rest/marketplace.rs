//! The marketplace, and recommendations.

use serde_json::json;

use super::{INVALID, NOT_FOUND, each};
use crate::support::{Scratch, write};

fn publish(scratch: &Scratch, version: &str) {
    let entry = |id: &str, tier| {
        let source = scratch.declare(json!({"name": id, "version": version}), &[]);
        let relevance = json!({"fileGlobs": ["**/*.csv"]});
        json!({"id": id, "source": source, "version": version, "tier": tier, "relevance": relevance})
    };
    let plugins = [entry("tables", "official"), entry("charts", "curated"), entry("stranger", "")];
    write(scratch.sibling.join("marketplace.json"), json!({"plugins": plugins}).to_string());
}

#[test]
fn entries_are_shown_beside_what_is_installed() {
    let scratch = Scratch::new();
    let web = scratch.web();
    web.get("/plugins/marketplace").fails(INVALID, "marketplace.json");
    publish(&scratch, "1.0.0");
    // A folder of the workspace must not pass for the entry.
    scratch.write("tables/kimi.plugin.json", r#"{"name": "tables", "version": "6.6.6"}"#);
    assert_eq!(web.install(json!({"source": "tables"}), json!({})).data()["version"], "1.0.0");
    web.post("/plugins:preview", json!({"source": "absent"})).fails(NOT_FOUND, "no entry");

    let entries = |query| web.get(&format!("/plugins/marketplace{query}")).data()["entries"].take();
    assert_eq!(each(&entries(""), "updateAvailable"), json!([false, false, false]));
    publish(&scratch, "1.10.0");
    assert_eq!(each(&entries(""), "updateAvailable"), json!([true, false, false]));
    let found = entries("?search=TABLES");
    assert_eq!(each(&found, "installed"), json!([{"version": "1.0.0", "enabled": false}]));
}

#[test]
fn only_vouched_entries_and_trusted_projects_recommend() {
    let scratch = Scratch::new();
    publish(&scratch, "1.0.0");
    let web = scratch.web();
    let ask = |files| web.post("/plugins/recommendations/match", json!({"files": files}));
    let matches = |file| each(&ask(vec![file]).data()["entries"], "id");
    assert_eq!(matches("data/a.csv"), json!(["tables", "charts"]));
    assert_eq!(matches("a.txt"), json!([]));
    ask(vec!["a"; 1001]).fails(INVALID, "limit");
    web.post("/plugins/charts:dismiss-recommendation", json!({})).data();
    web.install(json!({"source": "tables"}), json!({})).data();
    assert_eq!(matches("data/a.csv"), json!([]));

    let proposed = json!([{"id": "tables", "source": "https://example.com/tables.zip"}]);
    scratch.write(".kiki/plugins.json", json!({"recommendations": proposed}).to_string());
    let id = web.get("/workspaces").data()["current"]["id"].take();
    let path = format!("/workspaces/{}/plugin-recommendations", id.as_str().unwrap());
    assert_eq!(web.get(&path).data(), json!({"trusted": false, "recommendations": []}));
    scratch.run(&["trust"]).succeeds();
    assert_eq!(web.get(&path).data(), json!({"trusted": true, "recommendations": proposed}));
    scratch.write(".kiki/plugins.json", "[");
    web.get(&path).fails(INVALID, "plugins.json");
    web.get("/workspaces/wd_other/plugin-recommendations").fails(NOT_FOUND, "no workspace");
}
