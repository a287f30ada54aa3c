//! `audit --suggest`. Its advice is followed, and then the same calls must give the same results.

use std::future::ready;
use std::net::Ipv4Addr;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use plugpen_host::{Host, Options};
use serde_json::{Value, json};

use crate::support::site::Site;
use crate::support::{Scratch, guest, run, write};

fn folders(all: &[(&str, &str)]) -> Value {
    all.iter().map(|(path, access)| json!({"path": path, "access": access})).collect()
}

fn holding(id: &str, permissions: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.install(guest(id), json!({"permissions": permissions}));
    scratch
}

#[track_caller]
fn suggestion(scratch: &Scratch, id: &str) -> Value {
    scratch.run(&["audit", id, "--suggest", "--json"]).succeeds().json()
}

#[track_caller]
fn steps(scratch: &Scratch, steps: &Value) -> String {
    scratch.call("files", "run", json!({"steps": steps})).text()
}

/// Gives the commands to a shell, as they are printed. Returns how many there were.
#[track_caller]
fn narrow(scratch: &Scratch, id: &str) -> usize {
    let printed = scratch.run(&["audit", id, "--suggest"]).text();
    let commands: Vec<_> = printed.lines().filter(|it| it.starts_with("  plugpen ")).collect();
    let folder = Path::new(env!("CARGO_BIN_EXE_plugpen")).parent().unwrap();
    run(scratch.program("/bin/sh").arg("-e").env("PATH", folder), commands.join("\n")).succeeds();
    commands.len()
}

#[test]
fn folders_narrow_to_what_was_used_in_each_workspace() {
    let held = json!({"files": folders(&[(".", "write"), ("idle", "read")]), "storage": true});
    let mut scratch = holding("files", held.clone());
    let odd = "it's $(odd)";
    for path in ["docs/a.md", "top.txt", "looked/at.txt", "private/a"] {
        scratch.write(path, "text");
    }
    write(scratch.sibling.join(odd).join("a"), "text");
    let first = json!([
        ["read", "docs/a.md"],
        ["read", "docs/missing"],
        ["read", "top.txt"],
        ["describe", "looked/at.txt"],
        ["canonicalize", "docs/a.md"],
        ["make-folders", "out"],
        ["write", "out/b", "text"],
        ["list", "/.plugpen/package"],
        ["read", ".env"],
    ]);
    let calls =
        [(scratch.sibling.clone(), json!([["list", odd]])), (scratch.workspace.clone(), first)];
    let replay = |scratch: &mut Scratch| {
        calls.each_ref().map(|(workspace, call)| {
            scratch.workspace = workspace.clone();
            steps(scratch, call)
        })
    };
    let results = replay(&mut scratch);
    let found = suggestion(&scratch, "files");
    let read = |path| (path, "read");
    let expected = [read("docs"), read(odd), read("looked"), ("out", "write"), read("top.txt")];
    assert_eq!(found["permissions"], json!({"files": folders(&expected)}));
    assert_eq!(
        (&found["calls"], &found["refused"][0]["reason"]),
        (&json!(2), &json!("secret-file"))
    );

    assert_eq!(narrow(&scratch, "files"), 7);
    assert_eq!(replay(&mut scratch), results);
    let beyond =
        json!([["read", "private/a"], ["write", "docs/b", ""], ["list", "/.plugpen/storage"]]);
    assert_eq!(steps(&scratch, &beyond).matches("!PermissionDenied").count(), 3);
    assert_eq!(suggestion(&scratch, "files")["unused"], json!([]));

    scratch.run(&["grant", "files", "--reset"]).succeeds();
    scratch.install(guest("files"), json!({"permissions": found["permissions"]}));
    assert_eq!(replay(&mut scratch), results);
}

#[test]
fn a_call_with_more_paths_than_its_record_lists_is_still_covered() {
    let scratch = holding("files", json!({"files": folders(&[(".", "read")]), "storage": true}));
    let paths = (0..200).map(|n| format!("src/{n}/a")).chain(["last/a".into()]);
    let paths: Vec<_> = paths.inspect(|path| drop(scratch.write(path, "x"))).collect();
    let bulk = [vec!["size-bulk".into()], paths].concat();
    let call = json!([bulk, ["list", "/.plugpen/storage"]]);
    let result = steps(&scratch, &call);
    scratch.run(&["audit", "--json"]).says("omitted");
    let files = folders(&[("last", "read"), ("src", "read")]);
    assert_eq!(
        suggestion(&scratch, "files")["permissions"],
        json!({"files": files, "storage": true})
    );
    narrow(&scratch, "files");
    assert_eq!(steps(&scratch, &call), result);
}

#[test]
fn the_folders_of_many_calls_are_folded_into_a_list_that_a_manifest_takes() {
    let scratch = holding("files", json!({"files": folders(&[(".", "read"), ("out", "write")])}));
    let mut server = scratch.serve();
    for number in 0..100 {
        let call = json!({"steps": [["make-folders", format!("out/{number}")]]});
        server.call("files_run", call).text();
    }
    assert_eq!(suggestion(&scratch, "files")["permissions"]["files"], folders(&[("out", "write")]));
}

#[test]
fn a_file_argument_needs_no_folder_and_no_command_takes_it_away() {
    let scratch =
        holding("basics", json!({"files": folders(&[("docs", "read"), ("idle", "write")])}));
    scratch.write("docs/a", "text");
    let call = || scratch.call("basics", "read", json!({"file": "docs/a"})).text();
    call();
    let found = suggestion(&scratch, "basics");
    assert_eq!(found["permissions"], json!({}));
    assert_eq!(found["unused"][0]["commands"], json!([]));
    assert_eq!(found["unused"][1]["commands"], json!(["plugpen revoke basics --read ./idle"]));
    narrow(&scratch, "basics");
    assert_eq!(call(), "text");
}

#[test]
fn the_users_own_grants_and_revocations_are_kept() {
    let scratch = holding("files", json!({"files": folders(&[(".", "write")])}));
    let outside = write(scratch.sibling.join("a"), "text");
    for path in [".env", "docs/a", "closed/a"] {
        scratch.write(path, "text");
    }
    let sibling = scratch.sibling.to_str().unwrap();
    scratch.run(&["grant", "files", "--read", ".env", "--write", sibling]).succeeds();
    let call = json!([["read", "docs/a"], ["read", ".env"], ["read", outside]]);
    let (result, closed) = (steps(&scratch, &call), json!([["read", "closed/a"]]));
    steps(&scratch, &closed);
    scratch.run(&["revoke", "files", "--read", "closed"]).succeeds();
    let granted = json!([{"read": sibling}, {"read": scratch.workspace.join(".env")}]);
    assert_eq!(suggestion(&scratch, "files")["granted"], granted);
    narrow(&scratch, "files");
    assert_eq!(steps(&scratch, &call), result);
    for beyond in [closed, json!([["write", outside, ""]])] {
        assert!(steps(&scratch, &beyond).contains("!PermissionDenied"));
    }
}

#[test]
fn links_and_planted_names_give_advice_that_is_plain_and_works() {
    let scratch = holding("files", json!({"files": folders(&[(".", "read")])}));
    let planted = "docs/a\n  plugpen remove files\x1b[2J/b";
    scratch.write(planted, "text");
    let call = json!([["read", planted], ["write", planted, ""]]);
    let result = steps(&scratch, &call);
    scratch
        .run(&["audit", "files", "--suggest"])
        .never_says("\x1b")
        .never_says("\n  plugpen remove");
    assert_eq!(suggestion(&scratch, "files")["permissions"]["files"], folders(&[("docs", "read")]));

    symlink("real", scratch.workspace.join("link")).unwrap();
    scratch.write("real/a", "text");
    let linked = json!([["read", "link/a"]]);
    steps(&scratch, &linked);
    narrow(&scratch, "files");
    let permissions = suggestion(&scratch, "files")["permissions"].take();
    for _ in 0..2 {
        assert_eq!(steps(&scratch, &call).contains("text"), result.contains("text"));
        assert_eq!(steps(&scratch, &linked), r#"["text"]"#);
        scratch.install(guest("files"), json!({"permissions": permissions}));
    }
}

#[test]
fn origins_and_secrets_count_only_when_used() {
    let (scratch, [site, saved, idle]) = (Scratch::new(), [(); 3].map(|()| Site::new()));
    let (secret, by_setting) =
        (json!({"type": "string", "secret": true}), json!({"setting": "base"}));
    let properties =
        json!({"base": {"type": "string"}, "sent": secret, "idle": secret, "token": secret});
    let sent = json!({"origin": by_setting, "header": "X-Key"});
    let permissions = json!({
        "network": [site.named("*.a.test"), site.origin, by_setting, idle.origin],
        "secrets": {"sent": sent, "idle": {"origin": idle.origin, "query": "key"}, "token": "reveal"},
    });
    let settings = json!({"schema": {"type": "object", "properties": properties}});
    scratch.install(guest("net"), json!({"permissions": permissions, "settings": settings}));
    for (key, value) in
        [("base", &*saved.origin), ("sent", "one-1"), ("idle", "two-2"), ("token", "three-3")]
    {
        scratch.run(&["settings", "net", "set", key, value]).succeeds();
    }
    let mut options = Options::new(&scratch.home, &scratch.workspace);
    options.resolver = Some(Arc::new(|_| Box::pin(ready(Ok(vec![Ipv4Addr::LOCALHOST.into()])))));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let host = Host::open(options).unwrap();
    let reaches = |url: &str| {
        !runtime.block_on(host.call("net", "send", json!({"url": url}))).unwrap().is_error()
    };
    assert!(reaches(&site.named("used.a.test")) && reaches(&saved.origin));
    assert!(!reaches(&site.named("b.test")));
    let network = json!([site.origin, site.named("used.a.test"), by_setting]);
    let expected = json!({"network": network, "secrets": {"sent": sent}});
    assert_eq!(suggestion(&scratch, "net")["permissions"], expected);

    scratch.call("net", "surroundings", json!({})).succeeds();
    assert_eq!(suggestion(&scratch, "net")["permissions"]["secrets"]["token"], "reveal");
    let here = ["revoke", "net", "--origin", &site.named("used.a.test"), "--scope", "workspace"];
    scratch.run(&here).succeeds();
    assert_eq!(suggestion(&scratch, "net")["unused"][0]["commands"], json!([]));
    scratch.run(&["grant", "net", "--reset"]).succeeds();
    assert_eq!(narrow(&scratch, "net"), 4);
    assert!(reaches(&site.named("used.a.test")) && reaches(&saved.origin));
    assert_eq!(saved.last_request().header("x-key"), ["one-1"]);
    assert!(!reaches(&site.named("other.a.test")) && !reaches(&idle.origin));
}

#[test]
fn only_calls_of_this_source_and_period_count() {
    let permissions = json!({"files": folders(&[(".", "read")])});
    let scratch = holding("files", permissions.clone());
    scratch.run(&["audit", "files", "--suggest"]).succeeds().says("No recorded call");
    steps(&scratch, &json!([["list", "early"]]));
    let between = Timestamp::now().to_string();
    steps(&scratch, &json!([["list", "late"]]));
    for (option, folder) in [("--until", "early"), ("--since", "late")] {
        let found =
            scratch.run(&["audit", "files", "--suggest", "--json", option, &between]).json();
        assert_eq!(found["permissions"]["files"], folders(&[(folder, "read")]));
    }
    let other = scratch.root.join("other source");
    let package = scratch.package(guest("files"), json!({"permissions": permissions}));
    std::fs::rename(package, &other).unwrap();
    scratch.install_from(&other, &["--allow"]).succeeds();
    let found = suggestion(&scratch, "files");
    assert_eq!((&found["calls"], &found["permissions"]), (&json!(0), &Value::Null));
    scratch.run(&["audit", "--suggest"]).exits(2);
    scratch.run(&["audit", "absent", "--suggest"]).fails();
}

#[test]
fn a_plugin_with_full_access_is_told_that_nothing_is_recorded() {
    let scratch = Scratch::new();
    let manifest = r#"{"name": "wide", "mcpServers": {"main": {"command": "true"}}}"#;
    let package = scratch.files("wide", &[("kimi.plugin.json", manifest)]);
    scratch.install_from(&package, &["--trust"]).succeeds();
    scratch
        .run(&["audit", "wide", "--suggest"])
        .succeeds()
        .says("Nothing that it does is recorded");
}
