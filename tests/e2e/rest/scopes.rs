//! Where a plugin is on, and what it can reach.

use serde_json::{Value, json};

use super::{INVALID, NO_SUCH_PLUGIN, NOT_FOUND, each};
use crate::support::site::Site;
use crate::support::{Scratch, guest};

#[test]
fn a_session_comes_before_a_workspace_and_both_after_the_master_switch() {
    let scratch = Scratch::new();
    scratch.install_from(&scratch.declare(json!({"name": "notes"}), &[]), &[]).succeeds();
    let web = scratch.web();
    let choose = |target: &Value, choice| {
        web.post(
            "/plugins/usage",
            json!({"target": target, "plugin_id": "notes", "override": choice}),
        )
    };
    let reason = |query: &str| {
        web.get(&format!("/plugins/usage{query}")).data()["plugins"][0]["reason"].take()
    };
    let is_on = |options: &[&str]| {
        scratch.run(&[&["info", "notes", "--json"], options].concat()).json()["enabled"] == true
    };
    let (elsewhere, session) =
        (json!({"workspace_id": scratch.sibling}), json!({"session_id": "s"}));
    assert_eq!(reason("?plugin_id=notes"), "global_disabled");
    assert_eq!(web.get("/plugins/usage?plugin_id=other").data()["plugins"], json!([]));

    let usage = choose(&elsewhere, "on").data();
    assert_eq!(usage["plugins"][0]["effective"], true);
    assert!(is_on(&["--workspace", scratch.sibling.to_str().unwrap()]) && !is_on(&[]));
    let by_id = format!("?workspace_id={}", usage["target"]["workspace_id"].as_str().unwrap());
    assert_eq!(reason(&by_id), Value::Null);

    web.post("/plugins/notes:enable", json!({})).data();
    assert_eq!(choose(&session, "off").data()["plugins"][0]["reason"], "session_disabled");
    assert!(is_on(&[]) && !is_on(&["--session", "s"]));
    assert_eq!(web.get("/workspaces").data()["sessions"], json!(["s"]));
    assert_eq!(choose(&session, "inherit").data()["plugins"][0]["effective"], true);

    web.post("/plugins/notes:disable", json!({})).data();
    assert_eq!(reason(&by_id), "home_disabled");
    choose(&session, "on").fails(INVALID, "off everywhere");
    web.post("/plugins/notes:reset", json!({})).data();
    choose(&session, "on").data();

    choose(&json!({"session_id": ""}), "on").fails(INVALID, "session id");
    choose(&json!({"workspace_id": "."}), "on").fails(NOT_FOUND, "absolute");
    choose(&json!({"workspace_id": "/", "session_id": "s"}), "on").fails(INVALID, "either");
    let stranger = json!({"target": session, "plugin_id": "other", "override": "on"});
    web.post("/plugins/usage", stranger).fails(NO_SUCH_PLUGIN, "other");
}

#[test]
fn a_grant_and_a_revocation_show_in_the_reach_and_hold_for_calls() {
    let (scratch, site) = (Scratch::new(), Site::new());
    scratch.install(
        guest("net"),
        json!({"permissions": {"files": [{"path": "in", "access": "read"}]}}),
    );
    let web = scratch.web();
    let send = || scratch.call("net", "send", json!({"url": site.url("/")}));
    let change = |effect, permission: &Value| {
        web.post("/plugins/net/grants", json!({"effect": effect, "permission": permission}))
    };
    let reach = web.get("/plugins/net/reach").data();
    let folder = json!({"path": scratch.workspace.join("in"), "declared": "./in", "mode": "read", "revoked": false});
    assert_eq!((&reach["files"], &reach["origins"]), (&json!([folder]), &json!([])));
    send().fails();
    let refusals = web.get("/audit?refused=true").data()["records"][0]["refused"].take();
    assert_eq!(each(&refusals, "origin"), json!([site.origin]));
    assert!(refusals[0]["allow"].as_str().unwrap().starts_with("plugpen grant net --origin"));

    let origin = json!({"origin": site.origin});
    assert_eq!(each(&change("grant", &origin).data()["origins"], "revoked"), json!([false]));
    send().succeeds();
    assert_eq!(each(&change("revoke", &origin).data()["origins"], "revoked"), json!([true]));
    send().fails();
    change("grant", &json!({"read": scratch.home})).fails(INVALID, "cannot be granted");
    change("grant", &json!({"write": " "})).fails(INVALID, "empty");
    change("grant", &json!({"origin": "example.com/x"})).fails(INVALID, "permission");
    assert_eq!(web.post("/plugins/net/grants/reset", json!({})).data(), reach);

    change("grant", &origin).data();
    let plan = web.post("/plugins/net:preview-update", json!({})).data();
    assert_eq!(each(&plan["keptGrants"], "permission"), json!([origin]));
}
