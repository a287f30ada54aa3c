//! Connections and bindings.

use serde_json::{Value, json};

use super::{INVALID, NOT_FOUND, each};
use crate::im::Chat;

#[test]
fn a_chat_is_bound_to_a_session_and_an_agent_needs_trust() {
    let chat = Chat::bound(json!({}));
    let web = chat.scratch.web();
    let adapter = || web.get("/im/adapters").data()["adapters"][0].take();
    let bind = |more: Value| {
        let mut request =
            json!({"adapter": "chat/bot", "chat": "bob", "sender": "bob", "session": "t"});
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        web.post("/im/bind", request)
    };
    bind(json!({"agent": "true"})).fails(INVALID, "trust");
    bind(json!({"topik": "1"})).fails(INVALID, "topik");
    bind(json!({"adapter": "chat/other"})).fails(NOT_FOUND, "chat/bot");
    assert_eq!(each(&adapter()["bindings"], "session"), json!(["s"]));
    assert_eq!(
        bind(json!({"agent": "true", "trust": true})).data()["binding"]["agent"]["command"],
        "true"
    );
    assert_eq!(each(&chat.scratch.adapter("chat/bot")["bindings"], "session"), json!(["s", "t"]));
    assert_eq!(web.get("/im/targets?adapter=chat/bot").data(), json!({"targets": []}));

    let unbind = || web.post("/im/unbind", json!({"adapter": "chat/bot", "chat": "bob"}));
    assert_eq!(each(&unbind().data()["removed"], "session"), json!(["t"]));
    unbind().fails(NOT_FOUND, "not bound");
    web.post("/im/disconnect", json!({"adapter": "chat/bot"})).data();
    assert_eq!(adapter()["state"], "disconnected");
    assert_eq!(
        web.post("/im/connect", json!({"adapter": "chat/bot"})).data()["state"],
        "connected"
    );
}
