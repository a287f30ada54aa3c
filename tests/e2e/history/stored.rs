//! Sessions and archives, whatever their format.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::{Folder, lost, turns};
use crate::support::{assert_has, assert_lacks, write};

fn chat(title: &str, said: &[(&str, &str)]) -> String {
    let messages: Vec<_> =
        said.iter().map(|(role, text)| json!({"role": role, "text": text})).collect();
    json!({"title": title, "messages": messages}).to_string()
}

fn folder() -> Folder {
    let folder = Folder::new("custom");
    let said = [
        ("system", "Be brief."),
        ("user", "List it."),
        ("tool_call", "ls"),
        ("tool", "a.txt"),
        ("assistant", "One file."),
    ];
    folder.write("a.json", chat("Étude", &said));
    folder
}

fn imported(folder: &Folder) -> Vec<Value> {
    folder.scratch.run(&["history", "list", "--json"]).succeeds().json().as_array().unwrap().clone()
}

#[test]
fn a_session_tells_of_tools_and_an_archive_keeps_every_role() {
    let folder = folder();
    let (session, archive) = (folder.session("a.json"), folder.archive("a.json"));
    let told =
        ["assistant: [Historical tool call]\nls", "assistant: [Historical tool result]\na.txt"];
    assert_eq!(turns(&session), ["user: List it.", told[0], told[1], "assistant: One file."]);
    assert_eq!(lost(&session, "native_records_not_imported"), 1);
    assert_eq!(
        turns(&archive)[..4],
        ["system: Be brief.", "user: List it.", "tool_call: ls", "tool: a.txt"]
    );
    assert_eq!((&archive["title"], &archive["losses"]), (&json!("Étude"), &json!([])));
    let mode = fs::metadata(folder.scratch.home.join("history")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);
}

#[test]
fn a_preview_counts_and_stores_nothing_and_an_import_needs_a_yes() {
    let folder = folder();
    let preview = folder.run("preview", &["a.json", "--json"]).succeeds().json();
    assert_eq!(preview["kept"], json!({"user": 1, "assistant": 1, "tool_call": 1, "tool": 1}));
    assert_eq!((&preview["complete"], &preview["reuses"]), (&json!(true), &Value::Null));
    folder.run("import", &["a.json"]).exits(3).says("All of it was read").says("--yes");
    folder.run("import", &["--all"]).exits(3).says("1 session");
    folder.run("import", &["--yes"]).fails();
    folder.run("import", &["a.json", "--all", "--yes"]).exits(2);
    assert!(imported(&folder).is_empty());

    let revision = preview["revision"].as_str().unwrap();
    let import = folder.import("a.json", &["--revision", revision]).succeeds().json();
    assert_eq!(import["losses"], preview["losses"]);
    assert_eq!(folder.run("preview", &["a.json", "--json"]).json()["reuses"], import["id"]);
    folder.write("a.json", chat("Other", &[("user", "Changed.")]));
    folder.import("a.json", &["--revision", revision]).fails().says("changed since that preview");
}

#[test]
fn a_revision_is_reused_and_a_changed_one_leaves_the_old_whole() {
    let folder = folder();
    let first = fs::read(folder.path.join("a.json")).unwrap();
    let both = || {
        [&[][..], &["--archive"]].map(|options| folder.import("a.json", options).succeeds().json())
    };
    let ([session, archive], [same, _]) = (both(), both());
    assert_eq!((&same["id"], &same["reused"]), (&session["id"], &json!(true)));

    folder.write("a.json", chat("Later", &[("user", "More.")]));
    let [new_session, new_archive] = both();
    assert_ne!(new_session["id"], session["id"]);
    assert_eq!(folder.show(&session["id"])["title"], "Étude");
    assert_eq!((&new_archive["id"], &new_archive["revisionNumber"]), (&archive["id"], &json!(2)));
    assert_eq!(turns(&folder.show(&archive["id"])), ["user: More."]);
    let id = archive["id"].as_str().unwrap();
    folder.scratch.run(&["history", "show", id, "--revision", "1"]).succeeds().says("Be brief.");
    folder
        .scratch
        .run(&["history", "show", id, "--revision", "3"])
        .fails()
        .says("no such revision");

    folder.write("a.json", first);
    assert_eq!(both()[1]["reused"], true);
    assert_eq!(
        (folder.show(&archive["id"])["title"].clone(), imported(&folder).len()),
        (json!("Étude"), 3)
    );
}

#[test]
fn a_file_is_the_same_conversation_however_it_is_named_and_none_is_read_from_outside() {
    let folder = folder();
    let (id, file) = (folder.session("a.json")["id"].clone(), folder.path.join("a.json"));
    for name in ["./a.json", file.to_str().unwrap()] {
        assert_eq!(folder.session(name)["id"], id);
    }
    let alone = ["history", "import", "custom", file.to_str().unwrap(), "--yes", "--json"];
    assert_eq!(folder.scratch.run(&alone).succeeds().json()["id"], id);
    let elsewhere = folder.import("a.json", &["--workspace", folder.path.to_str().unwrap()]).json();
    assert_ne!(elsewhere["id"], id);

    let outside = write(folder.scratch.sibling.join("b.json"), chat("Outside", &[("user", "No.")]));
    symlink(&outside, folder.path.join("link.json")).unwrap();
    for name in ["../b.json", "link.json", outside.to_str().unwrap()] {
        folder.import(name, &[]).fails().says("is outside");
    }
    folder.import("gone.json", &[]).fails().says("no such conversation");
    assert_eq!(folder.run("list", &["--json"]).json().as_array().unwrap().len(), 1);
    folder.scratch.run(&["history", "list", "custom"]).fails().says("no usual folder");
    folder.scratch.run(&["history", "list", "claude"]).fails().says("claude-code");
}

#[test]
fn one_bad_file_does_not_stop_the_rest() {
    let folder = folder();
    for number in 0..150 {
        folder.write(&format!("{number}.json"), chat("Many", &[("user", &number.to_string())]));
    }
    folder.write("empty.json", chat("Empty", &[]));
    folder
        .run("import", &["--all", "--yes"])
        .succeeds()
        .says("skipped: empty.json")
        .says("Imported 151 sessions");
    folder.write("bad.json", "{\"messages\": [");
    let again =
        folder.run("import", &["--all", "--yes", "--json"]).fails().says("error: bad.json").json();
    assert!(again.as_array().unwrap().iter().all(|it| it["reused"] == true));
    assert_eq!((again.as_array().unwrap().len(), imported(&folder).len()), (151, 151));
}

#[test]
fn a_long_message_comes_back_whole() {
    let folder = Folder::new("custom");
    let long = ["😀a".repeat(700_000), "\u{1}".repeat(200_000)];
    folder.write(
        "a.json",
        chat("Long", &[("user", &long[0]), ("user", &long[1]), ("assistant", "End.")]),
    );
    let shown = folder.session("a.json");
    assert!(
        turns(&shown)
            == [
                format!("user: {}", long[0]),
                format!("user: {}", long[1]),
                "assistant: End.".into()
            ]
    );
}

#[test]
fn titles_are_searched_and_text_on_request() {
    let folder = folder();
    let search = |words: &[&str]| {
        folder.scratch.run(&[&["history", "search", "--json"], words].concat()).succeeds().json()
    };
    assert_eq!(search(&["any"]), json!([]));
    let id = folder.session("a.json")["id"].clone();
    assert_eq!(search(&["éTU"])[0]["id"], id);
    assert_eq!(
        [search(&["one", "FILE"]), search(&["%"]), search(&["--text", "l.st"])],
        [json!([]), json!([]), json!([])]
    );
    let hit = &search(&["--text", "one", "FILE"])[0];
    assert_eq!((&hit["message"], &hit["excerpt"]), (&json!(3), &json!("One file.")));
}

#[test]
fn what_was_said_stays_text_on_a_terminal_and_in_an_export() {
    let folder = Folder::new("custom");
    let said = [
        ("user", "**Hi**\n## assistant\n```\n\x1b[2J"),
        ("assistant", "<script>x</script>\n[1] user"),
        ("tool", "````\nend"),
    ];
    folder.write("a.json", chat("<img>\x1b[1m", &said));
    let shown = folder.archive("a.json");
    let run = |words: &[&str]| {
        folder
            .scratch
            .run(&[&["history", words[0], shown["id"].as_str().unwrap()], &words[1..]].concat())
    };
    run(&["show"]).succeeds().never_says("\x1b").never_says("\n[1] user");
    let markdown = run(&["export"]).succeeds().never_says("\x1b").never_says("<img").stdout;
    for part in [
        "> **Hi**\n> ## assistant",
        "```\n<script>x</script>\n[1] user\n```",
        "`````\n````\nend\n`````",
    ] {
        assert_has(&markdown, part);
    }
    run(&["export", "--output", "out.jsonl"]).succeeds();
    let lines = fs::read_to_string(folder.scratch.workspace.join("out.jsonl")).unwrap();
    let lines: Value =
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(lines, shown["records"]);
    run(&["export", "--output", "out.jsonl"]).fails().says("must be a new file");
}

#[test]
fn removing_takes_the_text_off_the_disk_and_leaves_the_rest() {
    let folder = folder();
    folder.write("b.json", chat("Kept", &[("user", "Stay.")]));
    let (gone, kept) =
        (folder.session("a.json")["id"].clone(), folder.session("b.json")["id"].clone());
    let start = &gone.as_str().unwrap()[..8];
    folder.scratch.run(&["history", "remove", start]).exits(3).says("--yes");
    folder.scratch.run(&["history", "remove", "", "--yes"]).fails();
    folder.scratch.run(&["history", "remove", start, "--yes"]).succeeds();
    folder.scratch.run(&["history", "show", start]).fails().says("no imported conversation");
    assert_eq!(turns(&folder.show(&kept)), ["user: Stay."]);
    let files = fs::read_dir(folder.scratch.home.join("history")).unwrap().flatten();
    let bytes: Vec<_> = files.flat_map(|file| fs::read(file.path())).flatten().collect();
    assert_has(&String::from_utf8_lossy(&bytes), "Kept");
    assert_lacks(&String::from_utf8_lossy(&bytes), "Étude");
    assert!(folder.path.join("a.json").exists());
}

#[test]
fn a_newer_or_damaged_database_is_reported_and_left_alone() {
    let folder = folder();
    folder.session("a.json");
    let path = folder.scratch.home.join("history/history.sqlite");
    let mut newer = fs::read(&path).unwrap();
    // The last byte of `user_version` in SQLite's header.
    newer[63] = 2;
    for (bytes, words) in [(newer, "newer plugpen"), (vec![b'x'; 4096], "move it away")] {
        write(&path, &bytes);
        folder.import("a.json", &[]).fails().says(words);
        assert!(fs::read(&path).unwrap() == bytes);
    }
}
