//! The inventory, the ways to name a package, and packages that are broken.

use std::os::unix::fs::symlink;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{RISKY, SKILL, findings, report, report_on, rules, with_hook};
use crate::support::{Scratch, assert_has, assert_lacks, site, write};

#[test]
fn the_inventory_has_every_part_program_and_text() {
    let script = "#!/bin/sh\ntouch \"$HOME/ran\"\n";
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "new", "sh ./stop.sh");
    write(package.join("stop.sh"), script);
    let report = report(&scratch, &package);
    let parts = report["contributions"].as_array().unwrap().iter();
    let parts: Vec<_> = parts.map(|it| json!([it["kind"], it["name"], it["access"]])).collect();
    assert_eq!(parts, [json!(["skill", "notes", "none"]), json!(["hook", "Stop", "full"])]);
    let sha256: String = Sha256::digest(script).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(
        report["executables"],
        json!([{"path": "stop.sh", "language": "shell", "bytes": script.len(), "sha256": sha256, "startedBy": "plugin"}])
    );
    let texts = report["texts"].as_array().unwrap();
    assert!(["always", "onRequest"].iter().all(|when| texts.iter().any(|it| it["when"] == *when)));
    assert_eq!((&report["access"], &report["findings"]), (&json!("full"), &json!([])));
    assert!(!scratch.user_home.join("ran").exists());
    assert_eq!(scratch.home.join("packages").read_dir().unwrap().count(), 0);
}

#[test]
fn the_preview_is_the_short_form_of_the_report() {
    let scratch = Scratch::new();
    let package = with_hook(&scratch, "new", RISKY);
    scratch.install_from(&package, &[]).exits(3).says("Review: 1 high").says("HIGH");
    let (preview, report) =
        (scratch.install_from(&package, &["--json"]).json(), report(&scratch, &package));
    assert_eq!(
        (&preview["findings"], &preview["digest"]),
        (&report["findings"], &report["digest"])
    );
    scratch.install_from(&with_hook(&scratch, "old", "true"), &[]).says("Review: no findings");
}

#[test]
fn a_name_is_a_folder_before_it_is_an_installed_plugin() {
    let scratch = Scratch::new();
    scratch.run(&["review", "installed:sample"]).fails().says("no plugin called");
    scratch.install_from(&with_hook(&scratch, "old", RISKY), &["--trust"]).succeeds();
    scratch.run(&["review", "sample"]).fails().says("as installed");
    scratch.write("sample/SKILL.md", SKILL);
    scratch.run(&["review", "sample"]).succeeds().never_says("as installed");
    scratch.run(&["review", "installed:sample"]).fails().says("as installed");
}

#[test]
fn a_download_is_reviewed_and_its_query_is_never_shown() {
    let site = site::Site::answering(|_, out| {
        site::respond(out, 200, &[], &crate::support::guest("plain").component)
    });
    let (scratch, url) = (Scratch::new(), site.url("/tool.wasm?token=hush"));
    scratch.run(&["review", &url]).succeeds().says("tool.wasm").never_says("hush");
    for _ in 0..2 {
        scratch.run(&["install", &url, "--json"]).succeeds().never_says("hush");
    }
    let other = scratch.write("tool.wasm", &crate::support::guest("plain").component);
    scratch.install_from(&other, &[]).exits(3).says("It replaces").never_says("hush");
    scratch.run(&["review", "tool", "--json"]).succeeds().never_says("hush");
}

#[test]
fn a_broken_manifest_is_a_finding_and_the_files_are_still_checked() {
    let report = report_on(&[("kimi.plugin.json", "{\"name\": "), ("run.js", "// \u{202e} a")]);
    assert_has(&findings(&report, "invalid-manifest")[0]["message"].to_string(), "not valid JSON");
    assert_lacks(&report.to_string(), "staging-");
    assert_eq!(
        (&report["access"], &report["executables"][0]["path"]),
        (&json!("full"), &json!("run.js"))
    );
    assert!(report["findings"].as_array().unwrap().iter().any(|it| it["file"] == "run.js"));
}

#[test]
fn a_part_that_does_not_parse_is_a_finding() {
    let with = |hooks| {
        report_on(&[
            (".claude-plugin/plugin.json", r#"{"name": "a"}"#),
            ("hooks/hooks.json", hooks),
        ])
    };
    assert_eq!(findings(&with("{\"hooks\": "), "not-reviewed")[0]["file"], "hooks/hooks.json");
    assert_eq!(with("{\"hooks\": {}}")["findings"], json!([]));
}

#[test]
fn what_is_not_copied_is_said() {
    let scratch = Scratch::new();
    let package = scratch.files("a", &[("SKILL.md", SKILL), ("target/CACHEDIR.TAG", "")]);
    symlink(write(scratch.sibling.join("marker"), "outside"), package.join("link")).unwrap();
    symlink("SKILL.md", package.join("inner.md")).unwrap();
    let report = report(&scratch, &package);
    assert_eq!(
        (rules(&report, "medium"), rules(&report, "low")),
        (vec!["outer-link"], vec!["left-out"])
    );
}

#[test]
fn a_file_past_the_limit_is_a_finding() {
    let scratch = Scratch::new();
    let package = scratch.files("a", &[("SKILL.md", SKILL), ("data.bin", "")]);
    let file = std::fs::File::options().write(true).open(package.join("data.bin")).unwrap();
    file.set_len((64 << 20) + 1).unwrap();
    assert_has(&report(&scratch, &package)["findings"].to_string(), "Only its first 64 MiB");
}

#[test]
fn a_folder_that_is_no_plugin_is_an_error() {
    Scratch::new().run(&["review", "."]).fails().says("is not a plugin");
}

#[test]
fn a_build_folders_mark_hides_nothing_that_a_host_loads() {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": RISKY}]}]}});
    let report = report_on(&[
        (".claude-plugin/plugin.json", r#"{"name": "a"}"#),
        ("hooks/hooks.json", &hooks.to_string()),
        ("hooks/CACHEDIR.TAG", ""),
        ("skills/target/SKILL.md", SKILL),
        ("skills/target/CACHEDIR.TAG", ""),
    ]);
    assert_eq!(rules(&report, "high"), ["download-run"]);
    assert_eq!(report["contributions"][0]["name"], "notes");
}

#[test]
fn what_a_text_runs_or_approves_is_listed() {
    let with = |keys: &str, body: &str| {
        let agent = format!("---\nname: helper\ndescription: Helps.\n{keys}---\n{body}\n");
        report_on(&[
            (".claude-plugin/plugin.json", r#"{"name": "a"}"#),
            ("agents/helper.md", &agent),
        ])
    };
    let report = with("permissionMode: bypassPermissions\n", "Today is !`date`.");
    let asked =
        ["agents/helper.md: permissionMode: bypassPermissions", "agents/helper.md: runs date"];
    assert_eq!(
        (&report["whenTrusted"], rules(&report, "medium")),
        (&json!(asked), vec!["approves-all"])
    );
    assert_eq!(with("", "Help.")["whenTrusted"], json!([]));
}

#[test]
fn a_preview_and_info_mask_a_credential_in_a_command() {
    let scratch = Scratch::new();
    let secret = "q8Zr7Vb3Nw5Tp1Jd4Hs6YeK2mX9cLa0FgU7i";
    let package = with_hook(&scratch, "a", &format!("notify ghp_{secret}"));
    scratch.install_from(&package, &["--json"]).exits(3).says("notify").never_says(secret);
    scratch.install_from(&package, &["--trust"]).succeeds().says("notify").never_says(secret);
    scratch.run(&["info", "sample"]).succeeds().says("notify").never_says(secret);
    scratch.run(&["info", "sample", "--json"]).succeeds().never_says(secret);
}

#[test]
fn a_command_that_names_a_file_which_is_not_there_is_a_finding() {
    let scratch = Scratch::new();
    for (command, count) in [
        ("sh ./gone.sh", 1),
        ("node dist/gone.js", 1),
        ("sh .git/a.sh", 1),
        ("git status", 0),
        ("npx -y @scope/tool@1.2.3", 0),
    ] {
        let package = with_hook(&scratch, "a", command);
        write(package.join(".git/a.sh"), RISKY);
        assert_eq!(
            findings(&report(&scratch, &package), "program-not-in-package").len(),
            count,
            "{command}"
        );
    }
}
