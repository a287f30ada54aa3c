//! Sources that run in Node: a plugin's, and the custom script.

use serde_json::{Value, json};

use super::Folder;
use crate::node::scratch_with;
use crate::support::{Run, write};

const SOURCE: &str = include_str!("source.mjs");

fn folder(format: &str) -> Folder {
    let scratch = scratch_with("");
    Folder { path: scratch.sibling.clone(), scratch, format: format.into() }
}

fn install(folder: &Folder, activation: Option<&str>, consent: &str) -> Run {
    let schema = json!({"type": "object", "properties": {"cup": {"type": "string"}}});
    let mut kiki = json!({
        "engines": {"kiki": "^0.4.0"},
        "entry": "./entry.mjs",
        "settings": {"schemaVersion": 1, "schema": schema},
        "sessionSources": [{"schemaVersion": 1, "id": "tea", "label": "Tea", "formatVersion": "v1"}],
    });
    activation.iter().for_each(|activation| kiki["activation"] = json!(activation));
    let manifest = json!({"name": "pot", "version": "1.0.0", "x-kiki": kiki}).to_string();
    let files = [("kimi.plugin.json", manifest.as_str()), ("entry.mjs", SOURCE)];
    folder.scratch.install_from(&folder.scratch.files("pot", &files), &[consent, "--enable"])
}

/// What `parse` was given for its second page.
fn given(shown: &Value) -> Value {
    serde_json::from_str(shown["records"][1]["text"].as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs Node"]
fn peer_an_entry_or_an_app_gets_kikis_inputs_only_once_trusted() {
    for activation in [None, Some("app")] {
        let folder = folder("pot/tea");
        install(&folder, activation, "--allow").exits(3);
        folder.import("chat", &[]).fails();
        install(&folder, activation, "--trust").succeeds();
        folder.scratch.run(&["settings", "pot", "set", "cup", "blue"]).succeeds();
        assert_eq!(folder.run("list", &["--json"]).succeeds().json().as_array().unwrap().len(), 5);

        let shown = folder.session("chat");
        assert_eq!(shown["title"], "Tea \u{FFFD}");
        assert_eq!(shown["records"][0]["text"], "cut \u{FFFD} \u{E0041}");
        let mut input = json!({
            "pluginId": "pot", "sourceId": "tea", "home": folder.path, "externalId": "chat",
            "revision": "r1", "cursor": "next",
        });
        let context = json!({"settings": {"cup": "blue"}});
        assert_eq!(given(&folder.archive("chat")), json!({"input": input, "context": context}));
        input["mode"] = "native-session".into();
        assert_eq!(given(&shown)["input"], input);

        let audit = folder.scratch.run(&["audit", "pot", "--json"]).text();
        assert_eq!(audit.matches(r#""tool":"source:tea""#).count(), 3, "one for each command");
        folder.scratch.run(&["disable", "pot"]).succeeds();
        folder.import("chat", &[]).fails();
        folder.scratch.run(&["daemon", "stop"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn peer_a_malformed_answer_names_its_field_and_costs_only_its_conversation() {
    let folder = folder("pot/tea");
    install(&folder, None, "--trust").succeeds();
    let all = folder.run("import", &["--all", "--yes", "--json"]).fails();
    assert_eq!(all.json().as_array().unwrap().len(), 1);
    all.says("role: the source's answer to `parse` is malformed: records[0].role: unknown variant")
        .says("missing field `cursor`")
        .says("it is not an object")
        .says("no tea left");
    folder.import("exit", &[]).fails().says("has ended");
}

#[test]
#[ignore = "needs Node"]
fn peer_a_script_runs_only_with_trust_and_its_bytes_are_in_the_revision() {
    let folder = folder("custom");
    let script = folder.scratch.root.join("my reader.mjs");
    let ran = folder.scratch.root.join("ran");
    write(&script, format!("{SOURCE}(await import('node:fs')).writeFileSync('ran', '');"));
    let options = ["--script", script.to_str().unwrap(), "--trust"];
    folder.import("chat", &options[..2]).exits(3).says("not sandboxed");
    assert!(!ran.exists());

    let first = folder.import("chat", &options).succeeds().json();
    assert!(ran.exists());
    let given = given(&folder.show(&first["id"]));
    assert_eq!(given["input"]["revision"], "r1");
    assert_eq!(given["context"], json!({"settings": {"customScript": script}}));
    assert_eq!(folder.import("chat", &options).succeeds().json()["reused"], true);
    folder.scratch.run(&["audit", "plugpen", "--json"]).says("my reader.mjs");

    write(&script, SOURCE);
    assert_ne!(folder.import("chat", &options).succeeds().json()["revision"], first["revision"]);
    write(&script, SOURCE.replace("export const probe", "const probe"));
    folder.import("chat", &options).fails().says("exports no function probe");
    write(&script, "export function (");
    folder.import("chat", &options).fails().says("SyntaxError");
    folder.import("chat", &["--script", "missing.mjs", "--trust"]).fails().says("missing.mjs");
}

/// Four messages in pages of `size`. `crash` ends the process, and `flaky` fails past its first page.
fn paging(folder: &Folder, size: usize, fails: bool) {
    let entry = format!(
        r#"const definition = {{ schemaVersion: 1, id: "tea", label: "Tea", formatVersion: "v1" }};
        const pause = (ms) => new Promise((done) => setTimeout(done, ms));
        export const register = (api) => api.registerSessionSource(definition, {{
          discover: () => ({{ entries: ["crash", "slow"].map((id) => ({{ externalId: id, title: id }})), cursor: null }}),
          probe: ({{ home }}) => ({{ revision: "1", title: "", formatVersion: "v1", status: "partial", losses: [], totalBytes: 0, sourceHome: home }}),
          async parse({{ externalId, cursor }}) {{
            await pause(externalId === "slow" ? 300 : 50);
            if (externalId === "crash") process.exit(1);
            if (cursor && {fails}) throw new Error("torn");
            const page = Number(cursor ?? 0), ids = ["a", "b", "c", "d"].slice(page * {size}, (page + 1) * {size});
            const records = ids.map((id) => ({{ id, part: 0, role: "user", text: id }}));
            return {{ records, cursor: ids.includes("d") ? null : String(page + 1), losses: [], bytesRead: 0 }};
          }},
        }});"#
    );
    install(folder, None, "--trust").succeeds();
    let package = folder.scratch.files("pot", &[("entry.mjs", &entry)]);
    folder.scratch.install_from(&package, &["--trust"]).succeeds();
}

#[test]
#[ignore = "needs Node"]
fn peer_an_updated_source_is_not_resumed_at_its_old_cursor() {
    let folder = folder("pot/tea");
    paging(&folder, 1, true);
    folder.import("flaky", &[]).fails().says("torn");
    paging(&folder, 2, false);
    assert_eq!(
        super::turns(&folder.session("flaky")),
        ["user: a", "user: b", "user: c", "user: d"]
    );
}

#[test]
#[ignore = "needs Node"]
fn peer_a_conversation_that_ends_the_process_fails_no_other() {
    let folder = folder("pot/tea");
    paging(&folder, 4, false);
    let imported =
        folder.run("import", &["--all", "--yes", "--json"]).fails().says("error: crash").json();
    assert_eq!(imported[0]["externalId"], "slow");
}
