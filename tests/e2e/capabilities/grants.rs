//! `grant` and `revoke`, always against a server that is already running.

use std::path::Path;

use serde_json::json;

use super::files::{DENIED, Files, folder, script};
use super::network::{Net, reaching};
use super::{last_record, text};
use crate::support::site::Site;
use crate::support::{Run, Scratch, assert_has, assert_lacks, guest, run, write};

const NOTE: &str = "/.plugpen/storage/note";

#[track_caller]
fn change(files: &Files, verb: &str, options: &[&str]) {
    files.scratch.run(&[&[verb, "files"], options].concat()).succeeds();
}

/// What the guest reads at `path` with the sibling folder as its workspace.
fn read_elsewhere(files: &Files, path: &str) -> String {
    let arguments = script(&[&["read", path]]).to_string();
    let workspace = text(&files.scratch.sibling);
    let answers =
        files.scratch.run(&["call", "files", "run", &arguments, "--workspace", workspace]);
    answers.json()[0].as_str().unwrap().into()
}

/// Runs the one command that `refused` suggests, as its user would: in a shell, in some other folder.
#[track_caller]
fn follow_advice(scratch: &Scratch, refused: &Run) {
    let advice = refused.stderr.lines().filter_map(|line| line.split_once("to allow it: "));
    let [(_, command)] = advice.collect::<Vec<_>>()[..] else {
        panic!("not one command: {refused}")
    };
    assert_eq!(last_record(scratch)["refused"][0]["allow"], command);
    scratch.run(&["audit", "--refused"]).says(command);
    let programs = Path::new(env!("CARGO_BIN_EXE_plugpen")).parent().unwrap();
    let mut shell = scratch.program("/bin/sh");
    run(shell.args(["-c", command]).env("PATH", programs).current_dir(&scratch.root), "")
        .succeeds();
}

#[test]
fn a_folder_outside_the_workspace_is_granted_and_revoked() {
    let mut files = Files::with(json!({}));
    let path = write(files.scratch.sibling.join("a.txt"), "a");
    write(files.scratch.sibling.join(".env"), "secret");
    let (read, write) = (["read", text(&path)], ["write", text(&path), "a"]);
    files.is_refused(&read);
    change(&files, "grant", &["--read", "../sibling"]);
    files.gives(&read, "a");
    files.is_refused(&write);
    files.is_refused(&["read", "../sibling/.env"]);
    change(&files, "grant", &["--write", "../sibling"]);
    files.does(&write);
    change(&files, "revoke", &["--write", "../sibling"]);
    files.is_refused(&write);
    files.gives(&read, "a");
    change(&files, "revoke", &["--read", "../sibling"]);
    files.is_refused(&read);
}

#[test]
fn only_a_grant_of_the_exact_file_opens_a_secret_or_protected_one() {
    let mut files = Files::writer();
    for path in [".env", ".env.local", ".ssh/config", ".claude/settings.json"] {
        files.scratch.write(path, "original");
    }
    change(&files, "grant", &["--write", "."]);
    files.is_refused(&["read", ".env"]);
    files.scratch.run(&["grant", "files", "--read", ".ssh"]).fails().says("each file");
    files.scratch.run(&["grant", "files", "--write", ".claude"]).fails().says("each file");

    change(&files, "grant", &["--read", ".env", "--write", ".claude/settings.json"]);
    files.gives(&["read", ".env"], "original");
    files.is_refused(&["write", ".env", "changed"]);
    files.is_refused(&["read", ".env.local"]);
    files.does(&["write", ".claude/settings.json", "changed"]);
    assert_eq!(files.on_disk(".claude/settings.json"), "changed");
    files.is_refused(&["write", ".claude/other.json", "new"]);
    change(&files, "revoke", &["--read", ".env"]);
    files.is_refused(&["read", ".env"]);
}

#[test]
fn a_part_of_what_the_manifest_asked_for_is_revoked_and_stays_so_after_an_update() {
    let mut files = Files::writer();
    files.scratch.write("docs/private/a.txt", "a");
    files.scratch.write("docs/b.txt", "b");
    files.link("alias", "docs/private");
    change(&files, "revoke", &["--read", "docs/private"]);
    let update = json!({"version": "2.0.0", "permissions": folder(".", "write")});
    files.scratch.install(guest("files"), update);
    files.is_refused(&["read", "docs/private/a.txt"]);
    files.is_refused(&["read", "alias/a.txt"]);
    files.is_refused(&["write", "docs/private/c.txt", "c"]);
    files.is_refused(&["rename", "docs", "moved"]);
    files.gives(&["list", "docs"], "b.txt");
    change(&files, "grant", &["--reset"]);
    files.gives(&["read", "docs/private/a.txt"], "a");
}

#[test]
fn a_grant_holds_in_one_workspace_or_in_all() {
    let mut files = Files::with(json!({}));
    let shared = write(files.scratch.root.join("shared/a.txt"), "a");
    change(&files, "grant", &["--read", "../shared", "--scope", "workspace"]);
    files.gives(&["read", text(&shared)], "a");
    assert_eq!(read_elsewhere(&files, text(&shared)), DENIED);
    change(&files, "grant", &["--read", "../shared"]);
    assert_eq!(read_elsewhere(&files, text(&shared)), "a");
    change(&files, "revoke", &["--read", "../shared", "--scope", "workspace"]);
    files.is_refused(&["read", text(&shared)]);
    assert_eq!(read_elsewhere(&files, text(&shared)), "a");
}

#[test]
fn a_revocation_holds_in_one_workspace_or_in_all() {
    let mut files = Files::with(folder("docs", "read"));
    files.scratch.write("docs/a.txt", "here");
    write(files.scratch.sibling.join("docs/a.txt"), "there");
    change(&files, "revoke", &["--read", "docs", "--scope", "workspace"]);
    files.is_refused(&["read", "docs/a.txt"]);
    assert_eq!(read_elsewhere(&files, "docs/a.txt"), "there");
    change(&files, "revoke", &["--read", "docs"]);
    assert_eq!(read_elsewhere(&files, "docs/a.txt"), DENIED);
    change(&files, "grant", &["--read", "docs", "--scope", "workspace"]);
    files.gives(&["read", "docs/a.txt"], "here");
    assert_eq!(read_elsewhere(&files, "docs/a.txt"), DENIED);
}

#[test]
fn origins_are_granted_and_revoked_even_with_a_connection_open() {
    let (asked, added) = (Site::new(), Site::new());
    let mut net = Net::patched(reaching(&[&asked]));
    net.is_refused(&added.origin, &added.origin);
    net.scratch.run(&["grant", "net", "--origin", &added.origin]).succeeds();
    for site in [&asked, &added] {
        net.reaches(&site.origin);
        net.scratch.run(&["revoke", "net", "--origin", &site.origin]).succeeds();
        net.is_refused(&site.origin, &site.origin);
        assert_eq!(site.requests().len(), 1);
    }
    net.scratch.run(&["grant", "net", "--origin", &asked.origin]).succeeds();
    net.reaches(&asked.origin);
}

#[test]
fn revoking_storage_keeps_what_is_in_it() {
    let mut files = Files::with(json!({"storage": true}));
    files.does(&["write", NOTE, "kept"]);
    change(&files, "revoke", &["--storage"]);
    files.is_refused(&["read", NOTE]);
    change(&files, "grant", &["--storage"]);
    files.gives(&["read", NOTE], "kept");
}

#[test]
fn grants_do_not_pass_to_another_source() {
    let mut files = Files::with(json!({}));
    files.scratch.write("a.txt", "a");
    change(&files, "grant", &["--read", "."]);
    files.gives(&["read", "a.txt"], "a");
    let elsewhere = files.scratch.root.join("elsewhere");
    std::fs::rename(files.scratch.package(guest("files"), json!({})), &elsewhere).unwrap();
    files.scratch.install_from(&elsewhere, &["--allow", "--enable"]).succeeds();
    files.is_refused(&["read", "a.txt"]);
}

#[test]
fn a_bad_grant_says_what_is_wrong() {
    let scratch = Scratch::with("files");
    scratch.run(&["grant", "files"]).exits(2).says("--origin");
    scratch.run(&["grant", "files", "--origin", "site.test"]).exits(2).says("https://");
    scratch.run(&["grant", "files", "--read", "missing"]).fails().says("missing");
    scratch.run(&["grant", "absent", "--storage"]).fails().says("absent");
    scratch.run(&["revoke", "files", "--origin", "https://site.test"]).fails().says("no such");
}

#[test]
fn the_command_in_a_file_refusal_allows_it_and_the_model_never_sees_it() {
    let mut files = Files::with(folder("revoked", "write"));
    let awkward = "it's $(a) `b` \"c\"; d*.txt";
    for path in [awkward, ".env", "docs/a.txt", "revoked/a.txt"] {
        files.scratch.write(path, "a.txt");
    }
    write(files.scratch.sibling.join("a.txt"), "a.txt");
    files.link("revoked/link", "../../sibling/a.txt");
    change(&files, "revoke", &["--write", "revoked"]);
    let steps: [(&[&str], &str); 9] = [
        (&["read", awkward], "a.txt"),
        (&["read", ".env"], "a.txt"),
        (&["read", "revoked/link"], "a.txt"),
        (&["list", "docs"], "a.txt"),
        (&["write", "new.txt", "new"], ""),
        (&["make-folders", "reports"], ""),
        (&["write", "AGENTS.md", "new"], ""),
        (&["write", "revoked/a.txt", "new"], ""),
        (&["write", NOTE, "new"], ""),
    ];
    for (step, answer) in steps {
        let for_the_model = files.run(&[step]).0.to_string();
        assert_has(&for_the_model, "refused");
        assert_lacks(&for_the_model, "grant ");
        follow_advice(&files.scratch, &files.scratch.call("files", "run", script(&[step])));
        files.gives(step, answer);
    }
}

#[test]
fn the_command_in_a_network_refusal_allows_it_and_the_model_never_sees_it() {
    let site = Site::new();
    let mut net = Net::patched(json!({}));
    let request = json!({"url": site.url("/page?q=1")});
    assert_lacks(&net.call("send", request.clone()).error(), "grant ");
    follow_advice(&net.scratch, &net.scratch.call("net", "send", request).fails());
    net.reaches(&site.origin);
}
