use serde_json::{Value, json};

use super::{Chat, group, private, with};
use crate::support::{Run, Server, assert_has, assert_lacks, run, write};

fn serve(chat: &Chat, session: &str) -> Server {
    let mut server = Server::start(&mut chat.scratch.command(&["serve", "--session", session]));
    server.initialize("2025-06-18");
    server
}

fn run_code(chat: &Chat, session: &str, code: &str) -> Run {
    let mut command = chat.scratch.command(&["call", "chat", "run", "-", "--session", session]);
    run(&mut command, json!({"code": code}).to_string())
}

#[test]
fn only_a_bound_session_is_served_the_tools() {
    let chat = Chat::bound(json!({}));
    let (mut bound, mut other) = (serve(&chat, "s"), serve(&chat, "other"));
    let has_it = |server: &mut Server| server.tools().iter().any(|it| it["name"] == "SendMessage");
    assert!(has_it(&mut bound) && !has_it(&mut other));
    for tool in ["SendMessage", "ReadMessageHistory"] {
        let arguments = if tool == "SendMessage" { json!({"text": "hi"}) } else { json!({}) };
        let refusal = other.call(tool, arguments.clone()).error();
        assert_has(&refusal, "no chat is bound");
        assert_lacks(&refusal, "plugpen im");
        assert_has(
            &bound.call(tool, arguments).text(),
            if tool == "SendMessage" { "delivered" } else { "\nhi\n" },
        );
    }
}

#[test]
fn an_attachment_comes_only_from_the_workspace_or_the_session() {
    let chat = Chat::bound(json!({}));
    chat.scratch.im("bind chat/bot bob --session other").succeeds();
    let media = json!({"name": "a.txt", "mediaType": "text/plain", "text": "received"});
    chat.deliver(&[with(private("ann", ""), json!({"kind": "file", "media": media}))]).unwrap();
    let file_id = chat.scratch.records("s")[0]["parts"][0]["file"]["id"].clone();
    chat.scratch.write("report.md", "written");
    chat.scratch.write(".env", "secret");
    let outside = write(chat.scratch.sibling.join("notes"), "secret");
    std::os::unix::fs::symlink(&outside, chat.scratch.workspace.join("link")).unwrap();

    let mut server = serve(&chat, "s");
    for refused in [json!({"path": ".env"}), json!({"path": outside}), json!({"path": "link"})] {
        assert_has(
            &server.call("SendMessage", json!({"attachments": [refused]})).error(),
            "refused reading",
        );
    }
    for (session, id) in [("other", &file_id), ("s", &json!("../../chats.json"))] {
        let refusal = serve(&chat, session)
            .call("SendMessage", json!({"attachments": [{"file_id": id}]}))
            .error();
        assert_has(&refusal, "no file with the file_id");
    }
    server
        .call("SendMessage", json!({"attachments": [{"path": "report.md"}, {"file_id": file_id}]}))
        .text();
    let sent: Vec<_> = chat.notes("sent").iter().map(|it| it["bytes"].clone()).collect();
    assert_eq!(sent, ["written", "received"]);
}

#[test]
fn a_node_tools_batch_stops_at_its_first_failure() {
    let chat = Chat::bound(json!({}));
    let texts = ["one", "!return {status: 'failed'}", "three"].map(|text| json!({"text": text}));
    let code =
        format!("return context.messages.send({})", json!({"request_id": "r", "messages": texts}));
    for _ in 0..2 {
        let receipt = run_code(&chat, "s", &code).succeeds().json();
        let fates: Vec<_> =
            receipt["messages"].as_array().unwrap().iter().map(|it| &it["delivery"]).collect();
        assert_eq!(fates, ["delivered", "undeliverable", "not_sent"]);
    }
    assert_eq!(chat.notes("sent").len(), 2);
    run_code(&chat, "other", &code).fails().says("no chat is bound");
    let both = "return context.messages.send({text: 'a', messages: [{text: 'b'}]})";
    run_code(&chat, "s", both).fails().says("has both");

    run_code(&chat, "s", "globalThis.kept = context.messages").succeeds();
    run_code(&chat, "s", "await kept.send({text: 'late'})").fails().says("only while");
}

#[test]
fn an_app_sends_only_by_a_current_route() {
    let chat = Chat::installed(json!({}), json!({"activation": "app"}));
    let ask =
        |code: &str| run_code(&chat, "any", &format!("return app.im.{code}")).succeeds().json();
    assert_eq!(ask("capabilities()"), json!({"outbound": false, "inbound": false}));
    chat.scratch.im("connect chat/bot").succeeds();
    chat.scratch.im("bind chat/bot ann --session s").succeeds();
    let route = ask("listRoutes()")[0].take();
    assert_eq!(route["providerId"], "plugin:chat/bot");
    let send = |revision: &Value| {
        let request = json!({
            "channelId": route["channelId"], "routeRevision": revision, "accountRef": "a", "idempotencyKey": "k", "text": "done",
        });
        ask(&format!("send({request})"))["status"].take()
    };
    let statuses = [
        send(&json!("0".repeat(64))),
        send(&route["routeRevision"]),
        send(&route["routeRevision"]),
    ];
    assert_eq!(statuses, ["failed", "accepted", "accepted"]);
    assert_eq!(chat.sent_texts(), ["done"]);
}

#[test]
fn the_records_come_in_pages() {
    let chat = Chat::bound(json!({}));
    chat.deliver(&["a", "b", "c"].map(|text| private("ann", text))).unwrap();
    let mut server = serve(&chat, "s");
    let first = server.call("ReadMessageHistory", json!({"limit": 2})).text();
    let (page, next) = first.split_once("call ReadMessageHistory with ").unwrap();
    assert!(page.contains("\nb\n") && page.contains("\nc\n") && !page.contains("\na\n"), "{page}");
    let last = server.call("ReadMessageHistory", serde_json::from_str(next).unwrap()).text();
    assert!(last.contains("\na\n") && last.ends_with("no more."), "{last}");
    assert_has(&server.call("ReadMessageHistory", json!({"limit": 51})).error(), "1 to 50");
}

#[test]
fn the_platforms_history_needs_a_whole_chat_and_stays_within_it() {
    let chat = Chat::connected();
    let read = |rows: &[Value]| {
        let rows: Vec<_> =
            rows.iter().map(|row| with(row.clone(), json!({"sourceMessageId": "m"}))).collect();
        let page = json!({"status": "ok", "messages": rows, "order": "reverse_chronological", "coverage": "unknown", "end": "unknown"});
        write(chat.service.join("history"), format!("return {page}"));
        chat.scratch.im("history --platform --limit 2 --json --session s")
    };
    chat.scratch.im("bind chat/bot team --sender ann --session s").succeeds();
    read(&[]).fails().says("only one sender");
    chat.scratch.im("bind chat/bot team --scope chat --session s").succeeds();
    let page = read(&[group("ann", "new"), group("bob", "old")]).succeeds().json();
    assert_eq!((&page["messages"][0]["text"], &page["end"]), (&json!("old"), &json!("unknown")));
    read(&[private("bob", "private")]).fails().says("another chat");
    assert_has(&read(&vec![group("bob", "a"); 3]).fails().stderr, "limit is 2");
}

#[test]
fn the_model_cannot_bind_or_read_chats_from_its_shell() {
    let chat = Chat::installed(json!({}), json!({}));
    let home = chat.scratch.home.display();
    for (command, status) in [
        ("plugpen im bind chat/bot eve --session s --agent sh --trust".to_owned(), 2),
        ("plugpen --session s im send hi".into(), 2),
        (format!("cat {home}/im/im.sqlite"), 2),
        (format!("cat {home}/im/files/a/*"), 2),
        (format!("cat {home}/im/files/a/b.txt"), 0),
        ("plugpen im --help".into(), 0),
    ] {
        let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        run(
            &mut chat.scratch.command(&["hook", "PreToolUse", "--agent", "claude"]),
            payload.to_string(),
        )
        .exits(status);
    }
}
