//! A skill's other files.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{SKILL_TOOL, names, skill, with_kit};
use crate::support::{Scratch, assert_has, assert_lacks, write};

#[test]
fn a_skills_files_are_listed_and_read_through_the_tool_and_as_resources() {
    let scratch = with_kit(&[
        ("skills/pdf/SKILL.md", "Fill forms."),
        ("skills/pdf/references/all forms.md", "Every field."),
        ("skills/pdf/icon.png", "\0PNG"),
        ("skills/private/SKILL.md", &skill("disable-model-invocation: true", "Not for models.")),
    ]);
    let mut server = scratch.serve();
    let mut read = |file| server.call(SKILL_TOOL, json!({"name": "pdf", "file": file})).text();
    assert_has(&read(""), "It has icon.png, references/all forms.md");
    assert_eq!(read("."), "icon.png\nreferences/all forms.md");
    assert_eq!(read("./references/all forms.md"), "Every field.");
    assert_has(&read("icon.png"), "not text");

    let listed = &server.result("resources/list", json!({}))["resources"];
    assert_eq!(names(listed), ["pdf", "pdf/icon.png", "pdf/references/all forms.md"]);
    let mut read = |index: usize| {
        server.result("resources/read", json!({"uri": listed[index]["uri"]}))["contents"][0].take()
    };
    assert_has(read(0)["text"].as_str().unwrap(), "Fill forms.");
    assert_eq!(read(1)["blob"], "AFBORw==");
    assert_eq!(read(2)["text"], "Every field.");
    for uri in [
        "skill://private/SKILL.md",
        "skill://private/./SKILL.md",
        "skill://pdf/%2E%2E/private/SKILL.md",
        "file:///a",
    ] {
        assert_eq!(server.request("resources/read", json!({"uri": uri}))["error"]["code"], -32002);
    }
}

#[test]
fn nothing_outside_the_folder_is_read_and_no_secret_within_it() {
    let scratch = Scratch::new();
    let folder = scratch.user_home.join(".agents/skills/my skill");
    let outside = write(scratch.user_home.join(".agents/skills/other.txt"), "PRIVATE");
    write(folder.join("SKILL.md"), "Text.");
    let notes = write(folder.join("notes.txt"), "Notes.");
    write(folder.join("site.pem"), "PRIVATE");
    symlink(write(folder.join(".env"), "PRIVATE"), folder.join("env.txt")).unwrap();
    symlink(&outside, folder.join("link.txt")).unwrap();
    write(scratch.user_home.join(".agents/skills/flat.md"), "Flat.");
    let mut server = scratch.serve();
    let mut read = |name, file| server.call(SKILL_TOOL, json!({"name": name, "file": file}));
    assert_eq!(read("my skill", ".").text(), "notes.txt");
    assert_eq!(read("my skill", notes.to_str().unwrap()).text(), "Notes.");
    for file in [
        "../other.txt",
        outside.to_str().unwrap(),
        "link.txt",
        ".env",
        "env.txt",
        "site.pem",
        "gone.md",
    ] {
        assert_lacks(&read("my skill", file).error(), "PRIVATE");
    }
    assert_has(&read("flat", "other.txt").error(), "no files of its own");
}

#[test]
fn an_agent_without_skills_gets_none_as_resources() {
    let scratch = Scratch::new();
    write(scratch.home.join("skills/pdf/SKILL.md"), "Text.");
    for (tools, has_skills) in [("Skill", true), ("Read", false)] {
        write(scratch.home.join("agents/a.md"), format!("---\ntools: {tools}\n---\nWork."));
        let (mut server, _) = super::serve_as(&scratch, "any", &["--agent", "a"]);
        let listed = server.result("resources/list", json!({}));
        assert_eq!(listed["resources"] != json!([]), has_skills);
        let read = server.request("resources/read", json!({"uri": "skill://pdf/SKILL.md"}));
        assert_eq!(read.get("result").is_some(), has_skills);
    }
}
