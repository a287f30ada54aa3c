//! Settings forms.

use serde_json::{Value, json};

use super::{INVALID, NO_SUCH_PLUGIN};
use crate::support::{Scratch, assert_has, assert_lacks, guest};

/// A patch for the guest `net`, which sends its secret to the origin in `base`.
pub fn configurable() -> Value {
    let properties = json!({
        "base": {"type": "string"},
        "token": {"type": "string", "secret": true},
        "retries": {"type": "number", "integer": true, "maximum": 5, "group": "more"},
    });
    let base = json!({"setting": "base"});
    json!({
        "settings": {"schema": {"type": "object", "properties": properties, "required": ["token"]}},
        "permissions": {"network": [base], "secrets": {"token": {"origin": base, "header": "X-Key"}}},
    })
}

#[test]
fn a_form_is_saved_whole_or_not_at_all_and_gives_no_secret_back() {
    let scratch = Scratch::new();
    scratch.install(guest("net"), configurable());
    let web = scratch.web();
    let save = |values| web.post("/plugins/net/settings", json!({"values": values}));
    let empty = web.get("/plugins/net/settings").data();
    assert_eq!((&empty["missing"], &empty["origins"]), (&json!(["token"]), &json!(["base"])));
    assert_eq!(empty["schema"]["schema"]["properties"]["retries"]["group"], "more");

    let refused = save(json!({"token": "hunter22", "retries": 9, "base": "nowhere"}));
    assert_lacks(&refused.0.to_string(), "hunter22");
    let fields = refused.fails(INVALID, "retries")["fields"].take();
    assert_eq!(Vec::from_iter(fields.as_object().unwrap().keys()), ["base", "retries"]);
    save(json!({"token": "hunter22", "colour": "red"})).fails(INVALID, "no such setting");
    save(json!({"base": 7})).fails(INVALID, "text");
    assert_eq!(web.get("/plugins/net/settings").data(), empty);

    let saved =
        save(json!({"token": "hunter22", "retries": 2, "base": "https://a.example"})).data();
    assert_eq!(saved["values"], json!({"base": "https://a.example", "retries": 2}));
    assert_eq!(saved["secretsConfigured"], json!(["token"]));
    let reach = web.get("/plugins/net/reach").data();
    assert_eq!(reach["secrets"][0]["origin"], "https://a.example");
    assert_lacks(&json!([saved, reach, web.get("/plugins/net").data()]).to_string(), "hunter22");
    assert_has(&scratch.run(&["settings", "net"]).text(), "https://a.example");

    let cleared = save(json!({"token": null})).data();
    assert_eq!(
        (&cleared["secretsConfigured"], &cleared["values"]["retries"]),
        (&json!([]), &json!(2))
    );
    web.get("/plugins/other/settings").fails(NO_SUCH_PLUGIN, "other");
}
