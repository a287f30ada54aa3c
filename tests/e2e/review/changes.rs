//! `review --against`.

use std::path::Path;

use serde_json::{Value, json};

use super::{RISKY, SKILL, with_hook};
use crate::support::{Scratch, assert_has, guest, write};

fn against(scratch: &Scratch, new: &Path, old: &str) -> Value {
    scratch.run(&["review", new.to_str().unwrap(), "--against", old, "--json"]).json()
}

#[test]
fn an_update_shows_its_permissions_parts_text_and_code() {
    let scratch = Scratch::new();
    let (old, new) =
        (with_hook(&scratch, "old", "sh ./a.sh"), with_hook(&scratch, "new", "sh ./a.sh now"));
    write(old.join("a.sh"), "echo one\necho two\n");
    write(old.join("gone.txt"), "");
    write(new.join("a.sh"), format!("echo one\n{RISKY}\n"));
    write(new.join("skills/notes/SKILL.md"), format!("{SKILL}Then do more.\n"));
    write(new.join("skills/extra/SKILL.md"), SKILL.replace("notes", "extra"));
    scratch.install_from(&old, &["--trust"]).succeeds();

    let report = against(&scratch, &new, "sample");
    let changes = &report["changes"];
    assert_has(&changes["permissions"]["added"].to_string(), "a.sh now");
    assert_eq!(changes["permissions"]["removed"].as_array().unwrap().len(), 1);
    assert_eq!(changes["contributions"]["added"][0]["name"], "extra");
    let texts = changes["texts"].as_array().unwrap();
    assert!(texts.iter().any(|it| it["lines"] == json!(["+ Then do more."])), "{texts:#?}");
    assert_eq!(changes["code"][0]["lines"], json!(["- echo two", format!("+ {RISKY}")]));
    assert_has(&changes["otherFiles"].to_string(), r#""name":"gone.txt","change":"removed""#);
    assert_eq!(report["findings"][0]["new"], true);

    let back = against(&scratch, &old, new.to_str().unwrap());
    assert_eq!(back["changes"]["goneFindings"][0]["severity"], "high");
    scratch
        .run(&["review", new.to_str().unwrap(), "--against", "sample"])
        .fails()
        .says("NEW")
        .says("+ Then do more.");
}

#[test]
fn the_same_files_show_no_change() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "old", RISKY);
    scratch.install_from(&package, &["--trust"]).succeeds();
    let report = against(&scratch, &package, "sample");
    assert_eq!(report["findings"][0]["new"], false);
    assert!(["texts", "code", "otherFiles"].iter().all(|key| report["changes"][key] == json!([])));
    scratch
        .run(&["review", "sample", "--against", "sample"])
        .fails()
        .says("The files are the same");
}

#[test]
fn a_components_new_imports_and_origins_are_shown() {
    let scratch = Scratch::new();
    scratch.install(guest("plain"), json!({}));
    let new = scratch
        .package(guest("net"), json!({"permissions": {"network": ["https://a.example.com"]}}));
    let changes = &against(&scratch, &new, "plain")["changes"];
    assert_has(&changes["imports"]["added"].to_string(), "wasi:http/outgoing-handler");
    assert_has(&changes["permissions"]["added"].to_string(), "https://a.example.com");
    assert_eq!(
        changes["code"],
        json!([{"name": "plugin.wasm", "change": "changed", "lines": [], "moreLines": 0}])
    );
}

#[test]
fn a_secret_file_is_named_and_its_lines_are_not_shown() {
    let scratch = Scratch::new();
    let (old, new) = (with_hook(&scratch, "old", "true"), with_hook(&scratch, "new", "true"));
    write(new.join("skills/notes/.env"), "WORD=hush\n");
    write(new.join("skills/notes/notes.key"), "hush\n");
    write(new.join("skills/notes/more.txt"), "aloud\n");
    let words = ["review", new.to_str().unwrap(), "--against", old.to_str().unwrap()];
    scratch.run(&words).succeeds().says("notes/.env").says("+ aloud").never_says("hush");
}

#[test]
fn wider_approvals_indentation_and_the_end_of_a_long_line_are_changes() {
    let scratch = Scratch::new();
    let version = |folder, tools, indent, end| {
        let package = with_hook(&scratch, folder, "true");
        let skill = SKILL.replace("\n---", &format!("\nallowed-tools: {tools}\n---"));
        write(
            package.join("skills/notes/SKILL.md"),
            format!("{skill}{} {end}", "Go on. ".repeat(900)),
        );
        write(package.join("a.py"), format!("if asked:\n    log()\n{indent}send()\n"));
        package
    };
    let (old, new) = (version("old", "Read", "    ", "Stop"), version("new", "Bash", "", "Send"));
    let changes = &against(&scratch, &new, old.to_str().unwrap())["changes"];
    assert_eq!(
        changes["whenTrusted"]["added"],
        json!(["skills/notes/SKILL.md: allowed-tools: Bash"])
    );
    assert_eq!(changes["texts"][0]["lines"], json!(["-   Stop", "+   Send"]));
    assert_eq!(changes["code"][0]["lines"], json!(["-     send()", "+ send()"]));
    assert_eq!(changes["otherFiles"], json!([]));
}
