//! `plugpen pack`.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::SystemTime;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{edit, new_project};
use crate::support::{Scratch, example, write};

const SKILL: &str = "---\nname: tidy\ndescription: Tidies.\n---\nRun scripts/tidy.rs.\n";

fn pack(scratch: &Scratch, folder: &Path) -> Value {
    scratch.author("pack", folder, &["--json"]).succeeds().json()
}

fn names(packed: &Value) -> Vec<String> {
    let archive = File::open(packed["archive"].as_str().unwrap()).unwrap();
    zip::ZipArchive::new(archive).unwrap().file_names().map(|name| name.unwrap().into()).collect()
}

#[test]
fn the_archive_holds_what_users_need_and_installs_from_its_entry() {
    let scratch = Scratch::new();
    let folder = new_project(&scratch, "packed", "tool");
    edit(&folder.join("kimi.plugin.json"), "\"version\"", "\"skills\": \"./skills/\", \"version\"");
    write(folder.join("skills/tidy/SKILL.md"), SKILL);
    for kept in ["skills/tidy/scripts/tidy.rs", "data/words.txt", "LICENSE"] {
        write(folder.join(kept), "kept");
    }
    let private =
        [".env", "data/api.key", ".git/config", "notes.local", "data/draft.txt", "tests/big.csv"];
    private.iter().for_each(|name| drop(write(folder.join(name), "private")));
    write(folder.join("data/.gitignore"), "\u{feff}draft.txt\r\n");
    edit(&folder.join(".gitignore"), "target/", "target/\n*.local");
    symlink(write(scratch.sibling.join("outer.txt"), "private"), folder.join("outer.txt")).unwrap();

    let packed = pack(&scratch, &folder);
    let expected = [
        "LICENSE",
        "README.md",
        "data/words.txt",
        "kimi.plugin.json",
        "plugin.wasm",
        "skills/tidy/SKILL.md",
        "skills/tidy/scripts/tidy.rs",
    ];
    assert_eq!(names(&packed), expected);
    let sum: String = Sha256::digest(fs::read(folder.join("packed-0.1.0.zip")).unwrap())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let line = fs::read_to_string(folder.join("packed-0.1.0.zip.sha256")).unwrap();
    assert_eq!(line, format!("{sum}  packed-0.1.0.zip\n"));
    assert_eq!(packed["marketplaceEntry"]["sha256"], sum);

    let catalogue = json!({"plugins": [packed["marketplaceEntry"]]}).to_string();
    let catalogue = write(folder.join("marketplace.json"), catalogue);
    let from = ["install", "packed", "--enable", "--marketplace", catalogue.to_str().unwrap()];
    scratch.run(&from).succeeds();
    assert_eq!(scratch.call("packed", "greet", json!({"name": "you"})).text(), "Hello, you!");
}

#[test]
fn the_same_sources_give_the_same_bytes_in_any_folder_and_at_any_time() {
    let sums = [false, true].map(|is_old| {
        let scratch = Scratch::new();
        let folder = new_project(&scratch, "twice", "tool");
        if is_old {
            File::open(folder.join("README.md"))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        let first = pack(&scratch, &folder)["sha256"].clone();
        assert_eq!(pack(&scratch, &folder)["sha256"], first);
        let component = fs::read(folder.join("plugin.wasm")).unwrap();
        let text = String::from_utf8_lossy(&component);
        assert!(!text.contains(scratch.root.to_str().unwrap()) && text.contains("/cargo/registry"));
        first
    });
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn an_entry_keeps_its_code_and_libraries_and_is_not_run() {
    let scratch = Scratch::new();
    let kiki = json!({"engines": {"kiki": "^0.4.0"}, "entry": "./dist/entry.mjs"});
    let folder = scratch.files(
        "entry",
        &[
            (
                "kimi.plugin.json",
                &json!({"name": "entry", "version": "1.0.0", "x-kiki": kiki}).to_string(),
            ),
            ("package.json", r#"{"dependencies": {"pad": "1"}}"#),
            ("dist/entry.mjs", "throw new Error('it ran');"),
            ("dist/.private", ""),
            ("node_modules/pad/dist/index.js", ""),
            ("node_modules/pad/.cache/a", ""),
            ("node_modules/linter/index.js", ""),
            ("package-lock.json", r#"{"packages": {"node_modules/linter": {"dev": true}}}"#),
            (".gitignore", "dist/\nnode_modules/\n"),
        ],
    );
    scratch.author("pack", &folder, &[]).fails().says("dist/entry.mjs").says(".plugpenignore");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 6);

    let expected = [
        "dist/entry.mjs",
        "kimi.plugin.json",
        "node_modules/pad/dist/index.js",
        "package-lock.json",
        "package.json",
    ];
    for rule in ["!/dist/", "!dist/entry.mjs"] {
        write(folder.join(".plugpenignore"), rule);
        assert_eq!(names(&pack(&scratch, &folder)), expected);
    }
    write(folder.join("dist/entry.mjs"), "import './more.mjs';");
    write(folder.join("dist/more.mjs"), "");
    scratch.author("pack", &folder, &[]).fails().says("would not work").says("more.mjs");
}

#[test]
fn nothing_that_git_ignores_comes_along_with_a_component_or_through_a_link() {
    let scratch = Scratch::new();
    let folder = scratch.package(example("guard"), json!({}));
    edit(&folder.join("kimi.plugin.json"), "./plugin.wasm", "./dist/guard.wasm");
    let top = folder.parent().unwrap();
    write(top.join(".gitignore"), "dist/\n*.local\n");
    write(top.join(".git/info/exclude"), "notes.txt\n");
    for private in ["dist/token.txt", "config.local", "notes.txt", ".token", "marketplace.json"] {
        write(folder.join(private), "private");
    }
    fs::rename(folder.join("plugin.wasm"), folder.join("dist/guard.wasm")).unwrap();
    symlink(".token", folder.join("token")).unwrap();
    symlink(write(folder.join("LICENSE"), "kept"), folder.join("COPYING")).unwrap();
    let output = folder.join("releases");
    for _ in 0..2 {
        let packed =
            scratch.author("pack", &folder, &["--json", "--output", output.to_str().unwrap()]);
        assert_eq!(
            names(&packed.succeeds().json()),
            ["COPYING", "LICENSE", "dist/guard.wasm", "kimi.plugin.json"]
        );
    }
}

#[test]
fn a_package_that_would_lose_a_part_or_has_no_version_is_refused() {
    let scratch = Scratch::new();
    let folder = new_project(&scratch, "words", "skill");
    write(folder.join("skills/tidy/SKILL.md"), SKILL);
    let ignored = write(folder.join(".plugpenignore"), "tidy/\n");
    scratch.author("pack", &folder, &[]).fails().says("would lack \"tidy\" of its skills");
    fs::remove_file(ignored).unwrap();
    scratch.author("pack", &folder, &["--output", "out"]).succeeds().says("skills/tidy/SKILL.md");
    assert!(scratch.workspace.join("out/words-0.1.0.zip").is_file());

    edit(&folder.join("kimi.plugin.json"), "0.1.0", "../1");
    scratch.author("pack", &folder, &[]).fails().says("cannot be part of a file's name");
    edit(&folder.join("kimi.plugin.json"), "\"version\"", "\"edition\"");
    scratch.author("pack", &folder, &[]).fails().says("has no version");
}
