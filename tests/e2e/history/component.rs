//! Session sources in a component: what they can reach, and how they are stopped.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::{Folder, lost, turns};
use crate::support::site::Site;
use crate::support::{Run, Scratch, assert_has, assert_lacks, example, guest, write};

fn scripted(patch: Value) -> Folder {
    let folder = Folder::new("scripted/orders");
    folder.scratch.install(guest("scripted"), patch);
    folder
}

/// Imports a conversation of one order. Its name keeps it from being reused for another.
fn obey(folder: &Folder, order: &str) -> Run {
    let name = format!("{}.txt", std::fs::read_dir(&folder.path).unwrap().count());
    folder.write(&name, order);
    folder.import(&name, &[])
}

#[track_caller]
fn answer(folder: &Folder, order: &str) -> String {
    turns(&folder.show(&obey(folder, order).succeeds().json()["id"])).concat()
}

fn audit(scratch: &Scratch) -> Vec<Value> {
    let lines = scratch.run(&["audit", "--json"]).succeeds().text();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_source_is_shown_and_needs_consent() {
    let scratch = Scratch::new();
    let package = scratch.package(guest("unruly"), json!({}));
    let consent = "read the folder that you choose for an import";
    scratch.install_from(&package, &[]).exits(3).says(consent).says("faults");
    let review = scratch.run(&["review", package.to_str().unwrap()]);
    review.succeeds().says(consent).says("faults");
    scratch.install_from(&package, &["--allow"]).succeeds();
    scratch.run(&["info", "unruly"]).succeeds().says("faults");
    let list = || scratch.run(&["history", "formats"]).succeeds();
    list().never_says("unruly/faults");
    scratch.run(&["enable", "unruly"]).succeeds();
    list().says("unruly/faults");
}

#[test]
fn a_manifest_and_its_component_must_agree_on_sources() {
    let scratch = Scratch::new();
    let listed = &guest("unruly").manifest["x-plugpen"];
    let package = scratch.package(guest("basics"), json!({"x-plugpen": listed}));
    scratch.install_from(&package, &["--allow"]).fails().says("exports no sessionSources");
    let unlisted = json!({"x-plugpen": {"component": "./plugin.wasm"}});
    let package = scratch.package(guest("unruly"), unlisted);
    scratch.install_from(&package, &["--allow"]).fails().says("lists none of the component's");
}

#[test]
fn long_conversations_and_lists_arrive_whole_from_one_instance_with_one_audit_record() {
    let folder = scripted(json!({}));
    (0..120).for_each(|number| drop(folder.write(&format!("{number}.txt"), "count")));
    folder.write("long.txt", "say hello\n".repeat(300) + "long 100000");
    let all = folder.run("import", &["--all", "--yes", "--json"]).succeeds().json();
    assert_eq!(all.as_array().unwrap().len(), 121);
    assert_eq!(all[120]["home"], json!(folder.path));
    let long = turns(&folder.show(&all[120]["id"]));
    assert!(long.len() == 301 && long[300] == format!("user: {}", "é😀\n".repeat(100_000)));
    folder.scratch.run(&["history", "search", "--text", "120"]).succeeds().says(".txt");
    let records = audit(&folder.scratch);
    assert_eq!(records.len(), 1);
    assert_eq!([&records[0]["tool"], &records[0]["outcome"]], ["source:orders", "ok"]);
    assert_has(&records[0]["used"].to_string(), "their files");
    assert_eq!(answer(&folder, "count"), "user: 1");
}

#[test]
fn a_source_has_none_of_what_the_plugins_tools_have() {
    let site = Site::new();
    let folder = scripted(json!({"permissions": {
        "files": [{"path": ".", "access": "write"}], "network": [site.url("")],
        "storage": true, "secrets": {"token": "reveal"},
    }}));
    let scratch = &folder.scratch;
    let granted = write(scratch.sibling.join("granted/a.md"), "granted");
    scratch.run(&["grant", "scripted", "--write", scratch.sibling.to_str().unwrap()]).succeeds();
    for order in [
        format!("read {}", scratch.write("a.md", "mine").display()),
        format!("read {}", granted.display()),
        format!("write {}", folder.path.join("new.md").display()),
        format!("get {}", site.url("/")),
        "write /.plugpen/storage/kept".into(),
    ] {
        let connections = site.connections();
        obey(&folder, &order).fails().says("plugpen refused");
        assert_eq!(site.connections(), connections);
        let record = audit(scratch).pop().unwrap();
        assert_eq!(record["outcome"], "refused");
        assert_lacks(&record.to_string(), "plugpen grant");
        scratch.call("scripted", "obey", json!({"order": order})).succeeds();
    }
    scratch.run(&["settings", "scripted", "set", "name", "Ada"]).succeeds();
    scratch.run(&["settings", "scripted", "set", "token", "a-long-secret"]).succeeds();
    scratch.call("scripted", "obey", json!({"order": "settings"})).succeeds().says("true");
    assert_eq!(answer(&folder, "settings"), "user: Some(\"Ada\") false");
    assert_eq!(answer(&folder, "print private words"), "user: printed");
    scratch.run(&["logs", "scripted"]).never_says("private words");
}

#[test]
fn a_source_reads_its_folder_and_package_but_no_secret_or_link_out() {
    let folder = scripted(json!({}));
    let outside = write(folder.scratch.sibling.join("outside.md"), "outside");
    folder.write("deep/inner.md", "inner");
    folder.write(".env", "KEY=1");
    symlink("deep/inner.md", folder.path.join("near")).unwrap();
    symlink(outside, folder.path.join("far")).unwrap();
    assert_eq!(answer(&folder, "read deep/inner.md"), "user: inner");
    assert_eq!(answer(&folder, "read near"), "user: inner");
    assert_has(&answer(&folder, "read /.plugpen/package/kimi.plugin.json"), "orders-v1");
    for order in ["read far", "read ../outside.md", "read .env", "write deep/inner.md"] {
        obey(&folder, order).fails().says("plugpen refused");
    }
    assert_eq!(std::fs::read_to_string(folder.path.join("deep/inner.md")).unwrap(), "inner");
    let deep = folder.path.join("deep");
    folder.scratch.run(&["revoke", "scripted", "--read", deep.to_str().unwrap()]).succeeds();
    obey(&folder, "read deep/inner.md").fails().says("revoked");
}

#[test]
fn a_folder_that_holds_too_much_is_refused() {
    let Folder { scratch, path, .. } = scripted(json!({}));
    let list =
        |path: &Path| scratch.run(&["history", "list", "scripted/orders", path.to_str().unwrap()]);
    let [export, keys] = ["export", ".ssh"].map(|name| scratch.user_home.join(name));
    write(export.join("a.txt"), "say hello");
    write(keys.join("a.txt"), "say hello");
    symlink(&scratch.user_home, path.join("link")).unwrap();
    list(&export).succeeds().says("a.txt");
    for wide in [&scratch.user_home, &scratch.root, &path.join("link")] {
        list(wide).fails().says("your home or above it");
    }
    list(&scratch.home).fails().says("plugpen's own home");
    list(&keys).fails().says("hold secrets");
}

#[test]
fn a_step_that_traps_or_passes_a_limit_costs_only_its_conversation() {
    let folder = scripted(json!({"limits": {"timeoutSeconds": 3, "memoryMiB": 32}}));
    let orders =
        ["panic oh dear", "allocate 8", "spin", "allocate 64", "no such order", "say last"];
    for (number, order) in orders.into_iter().enumerate() {
        folder.write(&format!("{number}.txt"), order);
    }
    let run = folder.run("import", &["--all", "--yes", "--json"]).fails();
    let titles: Vec<_> =
        run.json().as_array().unwrap().iter().map(|it| it["title"].clone()).collect();
    assert_eq!(titles, ["1.txt", "5.txt"]);
    run.says("oh dear").says("3 s of time").says("32 MiB of memory").says("4.txt: no such order");
    let mut outcomes: Vec<_> =
        audit(&folder.scratch).iter().map(|it| it["outcome"].to_string()).collect();
    outcomes.retain(|outcome| !matches!(outcome.as_str(), "\"ok\"" | "\"error\""));
    outcomes.sort();
    assert_eq!(outcomes, ["\"crashed\"", "\"limit\"", "\"limit\""]);
}

#[test]
fn a_source_that_breaks_the_contract_is_stopped() {
    let folder = Folder::new("unruly/faults");
    folder.scratch.install(guest("unruly"), json!({}));
    folder.run("list", &[]).fails().says("repeated a cursor");
    for (id, cause) in [
        ("repeats", "repeated a cursor"),
        ("65x1", "65 records in a page"),
        ("1x49153", "record text that is over the limit"),
        ("11x49152", "bytes in a page"),
        ("1x20000000", "16 MiB of output"),
        ("changes", "changed while it was being read"),
        ("unsupported", "cannot read it"),
    ] {
        folder.import(id, &[]).fails().says(cause);
    }
    let stored = folder.scratch.run(&["history", "list", "--json"]).succeeds().json();
    assert_eq!(stored, json!([]));
    assert_eq!(turns(&folder.session("64x1")).len(), 64);
    assert_eq!(turns(&folder.session("10x49152")).len(), 10);
}

#[test]
fn the_chatgpt_example_imports_an_export_larger_than_its_memory() {
    let folder = Folder::new("chatgpt-history/export");
    folder.scratch.install(example("chatgpt-history"), json!({"limits": {"memoryMiB": 16}}));
    folder.run("list", &[]).fails().says("unzip the export");
    let chat = |id: usize, answer: &str| {
        let node = |parent: &str, role: &str, text: &str| {
            json!({"parent": parent, "message": {"author": {"role": role}, "create_time": 1700000000.25,
                "content": {"content_type": "text", "parts": [text]}}})
        };
        let mapping = json!({
            "root": {"parent": null, "message": null}, "q": node("root", "user", "Why?"),
            "old": node("q", "assistant", &"x".repeat(1 << 20)), "a": node("q", "assistant", answer),
        });
        json!({"title": "Why", "mapping": mapping, "current_node": "a", "conversation_id": format!("c{id}")})
    };
    let many: Value = (0..20).map(|id| chat(id, "Because.")).collect();
    folder.write("conversations-000.json", many.to_string());
    folder.write("conversations-001.json", json!([chat(20, "Because.")]).to_string());
    let import = || folder.run("import", &["--all", "--archive", "--yes", "--json"]);
    let shown = folder.show(&import().succeeds().json()[20]["id"]);
    assert_eq!(turns(&shown), ["user: Why?", "assistant: Because."]);
    assert_eq!(shown["records"][0]["timestamp"], "2023-11-14T22:13:20.250Z");
    assert_eq!(lost(&shown, "inactive_branch_not_imported"), 1);

    folder.write("conversations-001.json", format!("[{}, {{\"title\": \"To", chat(20, "No.")));
    let again = import().fails().says("conversations-001.json is cut off").json();
    assert_eq!([&again[19]["reused"], &again[20]["reused"]], [true, false]);
    assert_eq!(turns(&folder.show(&again[20]["id"]))[1], "assistant: No.");
}
