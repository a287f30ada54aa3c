//! Listing, searching and installing from catalogues.

use std::fs;

use serde_json::{Value, json};

use super::Machine;
use super::github::REPOSITORY;
use super::package::{Package, sha256};
use super::web::{Page, Web};
use crate::support::{Run, assert_has, run, write};

const OFFICIAL: &str = "https://x-t-e-r.github.io/kiki-plugins/marketplace.json";

fn catalogue(entries: Value) -> String {
    json!({"plugins": entries}).to_string()
}

#[track_caller]
fn ids(listing: Run) -> Vec<String> {
    let entries = listing.succeeds().json()["entries"].take();
    entries.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap().into()).collect()
}

impl Machine {
    /// Lists a version of `notes` in the official catalogue, and returns the URL of its zip.
    fn publish(&self, version: &str) -> String {
        let (name, zip) = (format!("notes-{version}.zip"), Package::new("notes", version).zip());
        let entry = json!({"id": "notes", "source": name, "sha256": sha256(&zip)});
        self.internet.put(OFFICIAL, catalogue(json!([entry])));
        self.internet.put(&OFFICIAL.replace("marketplace.json", &name), zip)
    }
}

#[test]
fn an_id_installs_with_the_listed_checksum_and_updates_with_the_catalogue() {
    let machine = Machine::new();
    let zip = machine.publish("1.0.0");
    machine.internet.put(&zip, Package::new("notes", "6.6.6").zip());
    machine.refuses("notes", &[]).says("checksum");
    machine.refuses("unlisted", &[]).says("plugpen marketplace");

    machine.publish("1.0.0");
    machine.install("notes", &["--enable"]).succeeds();
    machine.publish("1.1.0");
    machine.run(&["update"]).succeeds();
    assert_eq!(machine.info("notes")["version"], "1.1.0");
}

#[test]
fn the_source_is_the_command_then_the_environment_then_the_configuration() {
    let machine = Machine::new();
    let listing = |id: &str| {
        let entries = json!([{"id": id, "source": REPOSITORY}]);
        machine.internet.put(&format!("https://plugins.example/{id}.json"), catalogue(entries))
    };
    machine.publish("1.0.0");
    let mut command = machine.command(&["marketplace", "--json"]);
    assert_eq!(ids(run(&mut command, "")), ["notes"]);
    let configuration = format!("marketplace = {:?}", listing("configured"));
    write(machine.scratch.home.join("config.toml"), configuration);
    assert_eq!(ids(run(&mut command, "")), ["configured"]);
    command.env("PLUGPEN_MARKETPLACE_URL", listing("environment"));
    assert_eq!(ids(run(&mut command, "")), ["environment"]);
    assert_eq!(ids(run(command.arg(listing("typed")), "")), ["typed"]);
}

#[test]
fn search_needs_every_word_and_a_bad_entry_is_only_reported() {
    let machine = Machine::new();
    let entries = json!([
        {"id": "pdf", "source": REPOSITORY, "description": "Reads documents\u{1b}[2J"},
        {"id": "broken"},
        {"id": "word", "url": REPOSITORY, "keywords": ["Documents", "office"]},
    ]);
    machine.internet.put(OFFICIAL, catalogue(entries));
    let search = |words| ids(machine.run(&["marketplace", "--json", "--search", words]));
    assert_eq!(search("DOCUMENT"), ["pdf", "word"]);
    assert_eq!(search("office documents"), ["word"]);
    assert!(search("video").is_empty());
    machine.run(&["marketplace"]).succeeds().says("(broken) was skipped").never_says("\u{1b}");
}

#[test]
fn the_last_good_copy_serves_when_the_answer_is_missing_or_broken() {
    let machine = Machine::new();
    machine.run(&["marketplace"]).fails().says("404");
    machine.publish("1.0.0");
    machine.run(&["marketplace"]).succeeds().never_says("offline");
    for page in [Page::Status(503), Page::Body("<html>".into()), Page::CutOff(1000)] {
        machine.internet.set(OFFICIAL, page);
        assert_eq!(ids(machine.run(&["marketplace", "--json"]).says("using the copy")), ["notes"]);
    }
    machine.install("notes", &[]).succeeds().says("using the copy");
    machine.run(&["marketplace", "https://plugins.example/other.json"]).fails();

    for copy in fs::read_dir(machine.scratch.home.join("marketplaces")).unwrap() {
        fs::write(copy.unwrap().path(), "{").unwrap();
    }
    machine.run(&["marketplace"]).fails().says("cut off");
}

#[test]
fn only_a_local_catalogue_may_name_this_machine() {
    let (machine, private) = (Machine::new(), Web::loopback());
    let zip = Package::new("notes", "1.0.0").zip();
    let path = write(machine.scratch.user_home.join("notes.zip"), &zip);
    let entries = catalogue(json!([
        {"id": "file", "source": format!("file://{}", path.display())},
        {"id": "home", "source": "~/notes.zip"},
        {"id": "path", "source": path},
        {"id": "web", "source": private.put("/notes.zip", zip)},
    ]));
    machine.internet.put(OFFICIAL, entries.clone());
    assert_eq!(ids(machine.run(&["marketplace", "--json"])), ["path"]);
    for id in ["file", "home", "path", "web"] {
        machine.refuses(id, &[]);
    }
    assert_eq!(private.site.connections(), 0);

    let own = private.put("/marketplace.json", entries.clone());
    machine.install("web", &["--marketplace", &own]).succeeds();
    machine.scratch.write("team/marketplace.json", entries);
    for id in ["file", "home", "path", "web"] {
        // Each entry holds a plugin of another name, which may not displace one that is installed.
        machine.install(id, &["--marketplace", "team"]).fails().says("would replace yours");
        machine.run(&["remove", "notes", "--yes"]).succeeds();
        machine.install(id, &["--marketplace", "team"]).succeeds();
    }
}

#[test]
fn a_claude_code_folder_loads_as_people_save_it() {
    let machine = Machine::new();
    let text = catalogue(json!([{"name": "notes", "source": "./plugins/notes"}]));
    let utf16 =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    machine.scratch.write("team/.claude-plugin/marketplace.json", utf16);
    let manifest = json!({"name": "notes", "version": "1.0.0"}).to_string();
    machine.scratch.write("team/plugins/notes/.claude-plugin/plugin.json", manifest);
    machine.install("notes", &["--marketplace", "team"]).succeeds();
    run(machine.command(&["update"]).current_dir(&machine.scratch.sibling), "").succeeds();
    machine.run(&["marketplace", "team/plugins"]).fails().says("has no marketplace.json");
}

#[test]
fn a_repository_lists_its_own_folders_at_the_commit_that_was_read() {
    let machine = Machine::new();
    let pinned = machine.push("old", Package::new("pinned", "0.1.0").under("tools/pinned"));
    let commit = machine.push("HEAD", Package::new("notes", "1.0.0").under("plugins/notes"));
    machine.run(&["marketplace", REPOSITORY]).fails().says("has no marketplace.json");
    let url = format!("{REPOSITORY}.git");
    let source = json!({"source": "git-subdir", "url": url, "path": "tools/pinned", "sha": pinned});
    let entries = json!([
        {"name": "notes", "source": "./plugins/notes"},
        {"name": "pinned", "source": source},
        {"name": "packaged", "source": {"source": "npm", "package": "notes"}},
    ]);
    let raw = format!("https://raw.githubusercontent.com/acme/tools/{commit}");
    machine.internet.put(&format!("{raw}/.claude-plugin/marketplace.json"), catalogue(entries));

    let listing = machine.run(&["marketplace", REPOSITORY, "--json"]).succeeds().json();
    assert_has(listing["entries"][0]["source"].as_str().unwrap(), &commit);
    assert_has(listing["warnings"][0].as_str().unwrap(), "npm");
    for (id, version) in [("notes", "1.0.0"), ("pinned", "0.1.0")] {
        machine.install(id, &["--marketplace", REPOSITORY]).succeeds();
        assert_eq!(machine.info(id)["version"], version);
    }
}
