//! Importing conversations, and reading them.

use serde_json::{Value, json};

use super::{INVALID, NOT_FOUND, each};
use crate::support::{Scratch, assert_has, write};

#[test]
fn a_conversation_is_previewed_imported_read_in_pages_and_handed_on() {
    let scratch = Scratch::new();
    let texts = ["Hello".into(), "秋".repeat(100_000), "Bye".into()];
    let messages = texts.map(|text: String| json!({"role": "user", "text": text}));
    write(
        scratch.sibling.join("a.json"),
        json!({"title": "Greeting", "messages": messages}).to_string(),
    );
    let (web, home) = (scratch.web(), &scratch.sibling);
    assert_has(&web.get("/history/formats").data().to_string(), "claude-code");
    let list = |format| web.get(&format!("/history/list?format={format}&home={}", home.display()));
    assert_eq!(each(&list("custom").data()["conversations"], "externalId"), json!(["a.json"]));
    list("other").fails(NOT_FOUND, "claude-code");

    let preview =
        web.post("/history/preview", json!({"format": "custom", "home": home, "path": "a.json"}));
    let preview = preview.data();
    assert_eq!(preview["kept"], json!({"user": 3}));
    let import = |key: &str, value: &Value| {
        web.post(
            "/history/import",
            json!({"format": "custom", "home": home, "paths": ["a.json"], key: value}),
        )
    };
    import("script", &json!("/reader.mjs")).fails(INVALID, "script");
    assert_has(&import("revision", &json!("older")).data()["failed"].to_string(), "has changed");
    let id = import("revision", &preview["revision"]).data()["imported"][0]["id"].take();

    let found = |query| web.get(&format!("/history/conversations?{query}")).data();
    assert_eq!(each(&found("search=bye&text=true")["conversations"], "id"), json!([id]));
    assert_eq!(found("search=bye")["total"], 0);
    assert_eq!(found("offset=1"), json!({"total": 1, "conversations": []}));
    let path = format!("/history/conversations/{}", id.as_str().unwrap());
    let first = web.get(&format!("{path}?limit=2")).data();
    assert_eq!(each(&first["messages"], "cutBytes"), json!([0, 37_857]));
    let last = web.get(&format!("{path}?from={}", first["next"])).data();
    assert_eq!((each(&last["messages"], "text"), &last["next"]), (json!(["Bye"]), &Value::Null));

    let handed = web.post(&format!("{path}/continue"), json!({})).data();
    assert_eq!(handed["workspace"], json!(scratch.workspace));
    let archive = import("mode", &json!("archive")).data()["imported"][0]["id"].take();
    let of_archive = format!("/history/conversations/{}/continue", archive.as_str().unwrap());
    web.post(&of_archive, json!({})).fails(INVALID, "archive");
    web.post(&format!("{path}/remove"), json!({})).data();
    web.get(&path).fails(NOT_FOUND, id.as_str().unwrap());
}
