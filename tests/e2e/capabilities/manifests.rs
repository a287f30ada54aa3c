//! Permissions that are written wrongly, or only unusually.

use serde_json::{Value, json};

use super::files::{Files, folder};
use super::network::Net;
use super::settings::{schema, secret_setting};
use super::text;
use crate::support::site::Site;
use crate::support::{Run, Scratch, guest};

#[track_caller]
fn rejection(scratch: &Scratch, patch: Value) -> Run {
    let outcome = scratch.install_from(&scratch.package(guest("net"), patch), &["--allow"]).fails();
    assert_eq!(scratch.run(&["list", "--json"]).json(), json!([]));
    outcome
}

#[test]
fn a_malformed_origin_is_an_error_that_shows_the_right_form() {
    let scratch = Scratch::new();
    let origins = [
        "api.site.test",
        "https://site.test/v1",
        "https://user@site.test",
        "https://site.test:port",
        "ftp://site.test",
        "https://a.*.test",
        "https://*",
        "*",
        "",
    ];
    for origin in origins {
        rejection(&scratch, json!({"permissions": {"network": [origin]}}))
            .says("permissions.network[0]")
            .says("\"https://api.example.com\"");
    }
}

#[test]
fn a_path_outside_the_workspace_is_an_error_that_shows_the_right_form() {
    let scratch = Scratch::new();
    for path in ["..", "../sibling", "docs/../../sibling", text(&scratch.sibling), "~/docs"] {
        rejection(&scratch, json!({"permissions": folder(path, "read")}))
            .says("permissions.files[0].path")
            .says("\"reports\"");
    }
    rejection(&scratch, json!({"permissions": folder("docs", "execute")})).says("write");
}

#[test]
fn a_secret_needs_one_origin_and_one_place() {
    let scratch = Scratch::new();
    let origin = "https://site.test";
    let uses = [
        (json!({"origin": origin}), "one place"),
        (json!({"origin": origin, "header": "X-Key", "query": "key"}), "one place"),
        (json!({"origin": origin, "header": "Host"}), "Authorization"),
        (json!({"origin": origin, "header": "X-Key", "value": "Bearer"}), "Bearer {}"),
        (json!({"origin": "https://*.site.test", "header": "X-Key"}), "wildcard"),
    ];
    for (usage, advice) in uses {
        let patch = json!({
            "settings": schema(json!({"token": secret_setting()}), &[]),
            "permissions": {"network": [origin], "secrets": {"token": usage}},
        });
        rejection(&scratch, patch).says("secrets.token").says(advice);
    }
}

#[test]
fn a_trailing_slash_or_a_capital_letter_is_accepted() {
    let site = Site::new();
    let origin = format!("HTTP://{}/", site.address);
    Net::patched(json!({"permissions": {"network": [origin]}})).reaches(&site.origin);
    Files::with(folder("./Reports/", "write")).does(&["write", "Reports/a.txt", "a"]);
}
